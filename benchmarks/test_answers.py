"""Exact match, token F1 and ANLS of short answers with several references."""

import math
import statistics

import pytest
from anls import anls_score
from torchmetrics.functional.text import squad

import fastbleu as fb
from benchmarks import workload
from benchmarks.measures import close

QUESTIONS = workload.scaled(300_000)


@pytest.fixture(scope="module")
def sides():
    """The opening words of each pair. No reference cleans to nothing, where the peer differs."""
    hypotheses, references = [], []
    for number, pair in enumerate(zip(*workload.pairs(QUESTIONS), strict=True)):
        ours, theirs = (text.split() for text in pair)
        hypotheses.append(" ".join([*ours[: 1 + number % 4], str(number)]))
        references.append([" ".join([*theirs[:size], str(number)]) for size in (1, 2, 4)])
    return hypotheses, references


def test_exact_match_and_f1(race, sides):
    def ours(count=QUESTIONS):
        sliced = sides if count == QUESTIONS else [side[:count] for side in sides]
        return [result.score for result in fb.score(*sliced, [fb.ExactMatch(), fb.TokenF1()])]

    count = workload.scaled(10_000)
    expected = ours(count)
    predictions = [{"prediction_text": text, "id": i} for i, text in enumerate(sides[0][:count])]
    targets = [{"answers": {"text": golds}, "id": i} for i, golds in enumerate(sides[1][:count])]

    def agrees(found):  # torchmetrics adds up in float32
        theirs = found["exact_match"].item(), found["f1"].item()
        return all(math.isclose(*both, abs_tol=0.01) for both in zip(theirs, expected, strict=True))

    peer = race.peer(
        "torchmetrics", lambda: squad(predictions, targets), agrees, count / QUESTIONS, 50
    )
    race("Exact match and F1, 300,000 answers", ours, reads=sides, peers=[peer])


def test_anls(race, sides):
    count = workload.scaled(5000)
    sliced = [side[:count] for side in sides]
    expected = fb.anls(*sliced).score
    peer = race.peer(
        "anls",
        lambda: statistics.fmean(map(anls_score, *sliced)),
        lambda mean: close(100 * mean, expected),
        count / QUESTIONS,
        50,
    )
    race("ANLS, 300,000 answers", lambda: fb.anls(*sides).score, reads=sides, peers=[peer])
