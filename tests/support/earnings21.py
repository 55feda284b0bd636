"""Lines of Rev.com's Earnings-21 and a recognizer's output, found through `FASTBLEU_EARNINGS21`."""

import os
from pathlib import Path

import pytest

VARIABLE = "FASTBLEU_EARNINGS21"


def sides():
    """The hypotheses and the references."""
    folder = os.environ.get(VARIABLE) or pytest.skip(f"{VARIABLE} names no hyp.txt and ref.txt")
    return [Path(folder, name).read_text("utf-8").splitlines() for name in ("hyp.txt", "ref.txt")]
