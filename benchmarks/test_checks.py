"""What choosing the settings and checking the input add to a large call."""

import time

import pytest

import fastbleu as fb
from benchmarks import workload
from benchmarks.corpora import chinese, four_references
from fastbleu.checks.review import Review
from fastbleu.engine.counting import count
from fastbleu.inputs.align import align

MILLION = workload.scaled(1_000_000)


def with_four_references():
    hypotheses, *streams = four_references(MILLION // 5)
    return hypotheses, fb.References.from_streams(streams)


CASES = {
    "BLEU": (fb.BLEU(), lambda: workload.pairs(MILLION)),
    "WER": (fb.WER(), lambda: workload.pairs(MILLION)),
    "BLEU of Chinese": (fb.BLEU(), lambda: chinese(MILLION // 2)),
    "BLEU with four references": (fb.BLEU(), with_four_references),
}


def least_seconds(run):
    def seconds():
        start = time.perf_counter()
        run()
        return time.perf_counter() - start

    return min(seconds() for _ in range(3))


@pytest.mark.parametrize("case", CASES)
def test_share_of_the_review(race, case):
    """The target is under 2%."""
    metric, make = CASES[case]
    hypotheses, references = make()
    corpus = align(hypotheses, references)

    def ours():
        return fb.score(hypotheses, references, [metric])[0]

    (unchecked,) = count(corpus, [ours().metric], keep=False)
    assert unchecked.sums.tolist() == ours().sums.tolist()
    share = least_seconds(lambda: Review([metric]).admit(corpus)) / least_seconds(ours)
    race(f"Choosing and checking, {case}", ours, reads=[hypotheses], review_share=share)
