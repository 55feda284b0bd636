"""The word error rate as it is published: after Whisper's normalizer."""

import jiwer
import kaldialign
import pytest

import fastbleu as fb
from benchmarks import workload
from benchmarks.measures import close
from tests.support import earnings21, whisper_judge

LINES = workload.scaled(120_000)


@pytest.fixture(scope="module")
def sides():
    """The calls' lines again and again, as separate strings. Neither side remembers a line."""
    return [
        [side[row % len(side)].encode().decode() for row in range(LINES)]
        for side in earnings21.sides()
    ]


def peer_on_a_share(race, name, rate_of, sides, target, **options):
    """The peer normalizes and scores the first lines, which at full scale are each line once."""
    normalize = whisper_judge.normalizer("whisper")
    sliced = [side[: workload.scaled(4000)] for side in sides]
    expected = fb.wer(*sliced, clean="whisper", **options).score
    return race.peer(
        name,
        lambda: rate_of(*(list(map(normalize, side)) for side in sliced)),
        lambda rate: close(100 * rate, expected),
        len(sliced[0]) / LINES,
        target,
    )


def jiwer_rate(hypotheses, references):
    return jiwer.wer(references, hypotheses)


def kaldialign_rate(hypotheses, references):
    pairs = [
        (theirs.split(), ours.split()) for ours, theirs in zip(hypotheses, references, strict=True)
    ]
    edits = sum(kaldialign.edit_distance(*pair, merge_compounds=True)["total"] for pair in pairs)
    return edits / sum(len(theirs) for theirs, _ in pairs)


def test_wer_after_whispers_normalizer(race, sides):
    race(
        "WER after Whisper's normalizer, 120k lines of earnings calls",
        lambda: fb.wer(*sides, clean="whisper").score,
        reads=sides,
        peers=[peer_on_a_share(race, "the normalizer and jiwer", jiwer_rate, sides, 50)],
    )


def test_wer_with_merged_compounds(race, sides):
    name = "the normalizer and kaldialign"
    race(
        "WER after Whisper's normalizer with merged compounds, 120k lines of earnings calls",
        lambda: fb.wer(*sides, clean="whisper", merge_compounds=True).score,
        reads=sides,
        peers=[peer_on_a_share(race, name, kaldialign_rate, sides, 30, merge_compounds=True)],
    )
