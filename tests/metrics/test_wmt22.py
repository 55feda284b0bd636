import re
import warnings

import pytest

import fastbleu as fb
from fastbleu.checks.review import Review
from fastbleu.inputs.align import align
from tests.support import wmt22
from tests.support.every_metric import EVERY_METRIC

pytestmark = [wmt22.needed, pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")]


def scored(metric, pair, system, files):
    references = fb.References.from_streams([wmt22.lines(file) for file in files])
    return fb.score(wmt22.lines(wmt22.system_file(pair, system)), references, [metric])[0].score


def test_every_published_bleu():
    published = wmt22.published("bleu")
    assert len(published) == 177
    for pair, system, which, expected in published:
        found = scored(fb.BLEU(), pair, system, wmt22.reference_files(pair, which))
        assert found == pytest.approx(expected, abs=1e-9), (pair, system, which)


@pytest.mark.parametrize("pair", ["de-en", "en-de", "en-ja", "en-ru", "en-zh", "zh-en"])
def test_no_system_is_refused_under_any_metric(pair):
    """Only the review runs, since the counting refuses nothing but sizes."""
    references = fb.References.from_streams(map(wmt22.lines, wmt22.reference_files(pair)))
    with warnings.catch_warnings(record=True, action="always") as caught:
        for path in wmt22.system_files(pair):
            Review(list(EVERY_METRIC.values())).admit(align(wmt22.lines(path), references))
    assert all(re.search("<unk>|empty output|CER does not", str(one.message)) for one in caught)


def test_every_published_chrf():
    published = wmt22.published("chrf")
    assert len(published) == 177
    for pair, system, which, expected in published:
        # The first reference wins a tie, and the Chinese pairs were published with B first.
        files = sorted(wmt22.reference_files(pair, which), reverse="zh" in pair)
        found = scored(fb.ChrF(), pair, system, files)
        assert found == pytest.approx(expected, abs=1e-9), (pair, system, which)
