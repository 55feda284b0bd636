"""jiwer's own call on lists of strings, through the adapter."""

import jiwer
import pytest

from benchmarks import workload
from fastbleu.compat import jiwer as adapter


@pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")
def test_wer_through_the_adapter(race):
    sides = hypotheses, references = workload.pairs(workload.scaled(300_000))
    count = workload.scaled(15_000)
    sliced = references[:count], hypotheses[:count]
    expected = adapter.wer(*sliced)
    peer = race.peer(
        "jiwer",
        lambda: jiwer.wer(*sliced),
        lambda rate: rate == expected,
        count / len(hypotheses),
        target=30,
    )
    race(
        "`jiwer.wer` through the adapter, 300k pairs",
        lambda: adapter.wer(references, hypotheses),
        reads=sides,
        peers=[peer],
    )
