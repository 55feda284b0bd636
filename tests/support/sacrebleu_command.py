"""The sacrebleu command, run in this process so that a grid of flags stays quick."""

import io
import re
import signal
import sys
from unittest import mock

# Importing the command makes a broken pipe kill the process.
_handler = signal.getsignal(signal.SIGPIPE)
from sacrebleu import sacrebleu as peer  # noqa: E402

signal.signal(signal.SIGPIPE, _handler)


def sacrebleu_output(*arguments, stdin=""):
    """What a successful run prints on stdout, without colours."""
    streams = [io.TextIOWrapper(io.BytesIO(stdin.encode())), io.StringIO()]
    # It reopens stdin and stdout by their descriptors.
    placeholders = [mock.Mock(fileno=lambda number=number: number) for number in (0, 1)]
    with (
        mock.patch.multiple(sys, stdin=placeholders[0], stdout=placeholders[1]),
        mock.patch.object(sys, "argv", ["sacrebleu", *map(str, arguments), "-nc", "-q"]),
        mock.patch.object(peer, "open", lambda number, **_: streams[number], create=True),
        mock.patch("urllib.request.urlopen", side_effect=AssertionError("no downloads")),
    ):
        try:
            peer.main()
        except SystemExit as exit_:
            status = exit_.code
        else:
            status = 0
    assert not status, f"sacrebleu refused {arguments}"
    return streams[1].getvalue()


def without_version(output):
    return re.sub(r'(\|version:|\|v:|"version": ")(fastbleu-)?[\w.]+', r"\1", output)
