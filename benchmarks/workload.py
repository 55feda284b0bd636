"""The text that benchmarks score: a folder of pairs if one is named, else generated sentences."""

import functools
import os
import tempfile
from pathlib import Path

from tests.support import generated

# A folder with hyp.txt and ref.txt, one segment on each line.
PAIRS = os.environ.get("FASTBLEU_PAIRS")

# Shrinks every case, to check quickly that the suite still runs.
SCALE = float(os.environ.get("FASTBLEU_BENCHMARK_SCALE", "1"))

_scratch = tempfile.TemporaryDirectory(prefix="fastbleu-benchmarks-")


def scaled(count, least=20):
    return max(least, int(count * SCALE))


@functools.cache
def pairs(count):
    """`count` distinct hypotheses and their references, as two lists of strings."""
    if PAIRS is None:
        references = generated.sentences(count)
        sides = generated.edited(references), references
        return tuple([f"{text} {number}" for number, text in enumerate(side)] for side in sides)
    sides = tuple(_first_lines(Path(PAIRS, name), count) for name in ("hyp.txt", "ref.txt"))
    assert len(sides[0]) == count, f"{PAIRS} has fewer than {count:,} pairs"
    return sides


def write_lines(name, lines):
    """A file that lasts until the run ends."""
    path = Path(_scratch.name, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("\n".join([*lines, ""]).encode())
    return path


def _first_lines(path, count):
    with path.open(encoding="utf-8", newline="\n") as lines:
        return [line.removesuffix("\n") for _, line in zip(range(count), lines, strict=False)]
