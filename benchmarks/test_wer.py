"""Word and character error rates from strings, with their four counts."""

import functools

import fastwer
import jiwer
import pytest
import werx

import fastbleu as fb
from benchmarks import workload
from benchmarks.measures import close, extra_megabytes

PAIRS = workload.scaled(300_000)

# The peers count a space beside a Chinese character, which fastbleu by default does not.
cer = functools.partial(fb.cer, as_is=True)


def counts_of(result):
    return result.hits, result.substitutions, result.deletions, result.insertions


def jiwer_peer(race, ours, theirs, hypotheses, references, count, target=None):
    sliced = hypotheses[:count], references[:count]
    expected = counts_of(ours(*sliced))
    return race.peer(
        "jiwer",
        lambda: theirs(*sliced[::-1]),
        lambda result: counts_of(result) == expected,
        count / len(hypotheses),
        target,
    )


def fastwer_peer(race, ours, hypotheses, references, count):
    sliced = hypotheses[:count], references[:count]
    expected = ours(*sliced).score
    return race.peer(
        "fastwer",
        lambda: fastwer.score(*sliced, char_level=ours is cer),
        lambda score: abs(score - expected) < 1e-4,  # it rounds to four decimals
        count / len(hypotheses),
    )


@pytest.fixture(scope="module")
def sides():
    """With plain spaces, since jiwer splits words at no others."""
    return [[" ".join(text.split()) for text in side] for side in workload.pairs(PAIRS)]


def test_wer(race, sides):
    hypotheses, references = sides
    expected = fb.wer(*sides).score
    race(
        "WER, 300k pairs of strings",
        lambda: fb.wer(*sides).score,
        reads=sides,
        peers=[
            jiwer_peer(race, fb.wer, jiwer.process_words, *sides, workload.scaled(15_000), 50),
            race.peer(
                "werx",
                lambda: werx.wer(references, hypotheses),
                lambda rate: close(100 * rate, expected),
                target=5,
            ),
            fastwer_peer(race, fb.wer, *sides, workload.scaled(100_000)),
        ],
    )


def test_cer(race, sides):
    count = workload.scaled(8000)
    race(
        "CER, 300k pairs of strings",
        lambda: cer(*sides).score,
        reads=sides,
        peers=[
            jiwer_peer(race, cer, jiwer.process_characters, *sides, count, 100),
            fastwer_peer(race, cer, *sides, count),
        ],
    )


def test_cer_of_one_recording(race, sides):
    whole = [[" ".join(side[: workload.scaled(800)])] for side in sides]

    def ours():
        return cer(*whole).score

    race(
        "CER, 800 sentences as one segment",
        ours,
        reads=whole,
        peers=[jiwer_peer(race, cer, jiwer.process_characters, *whole, 1)],
        extra_megabytes=extra_megabytes(ours),
    )
