"""The command, run in this process with one of its streams posing as a terminal."""

import io
import sys
from unittest import mock

from fastbleu import cli


class _Terminal(io.StringIO):
    def isatty(self):
        return True


def on_terminal(*arguments, stream="stdout", status=0):
    """What the command writes to that stream."""
    with mock.patch.object(sys, stream, _Terminal()) as terminal:
        assert cli.main(list(map(str, arguments))) == status
    return terminal.getvalue()
