"""Lists of references that were saved as text."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastbleu as fb
from tests.support.files import HYPOTHESES, REFERENCES, assert_reads, save, save_table

pytestmark = pytest.mark.usefixtures("small_chunks", "here")

LISTS = [[f"{text} it's", 'a "cat"\\'][: 1 + i % 2] for i, text in enumerate(REFERENCES)]
COLUMNS = {"hyp_column": "h", "ref_column": "r"}


def table(name, ours, theirs):
    return save_table(name, ({"h": h, "r": r} for h, r in zip(ours, theirs, strict=True)))


@pytest.mark.parametrize("spelling", [repr, json.dumps, lambda cell: str(np.array(cell))])
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_each_list_is_its_segments_references(spelling, name):
    path = table(name, HYPOTHESES, map(spelling, LISTS))
    with pytest.warns(fb.InputWarning, match="lists that were saved as text") as notes:
        assert_reads(path, None, (HYPOTHESES, LISTS), **COLUMNS)
    assert len(notes) == 1


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.text().map("a{}a".format), min_size=1), st.sampled_from([repr, json.dumps]))
def test_any_strings_come_back(texts, spelling):
    assert_reads(table("a.jsonl", ["a"], [spelling(texts)]), None, (["a"], [texts]), **COLUMNS)


def test_the_samples_of_lm_evaluation_harness(command):
    sample = {"filtered_resps": ["the cat sat on the mat"], "doc_id": 0, "filter": "none"}
    path = save_table("s.jsonl", [sample | {"target": str(["the cat sat on the mat", "a cat"])}])
    flags = "-i", path, "--hyp-column", "filtered_resps", "--ref-column", "target", "-b"
    assert command(*flags)[:2] == (0, "100.0\n")
    assert float(command(*flags, "--as-is")[1]) < 30


def test_lines_of_lists():
    files = save("hyp.txt", HYPOTHESES), save("ref.txt", LISTS)
    with pytest.warns(fb.InputWarning, match="ref.txt are lists"):
        assert_reads(*files, (HYPOTHESES, LISTS))
    (result,) = fb.score_files(*files, [fb.BLEU()], ref_format="lines")
    assert "nrefs:1" in result.signature


def test_lists_among_the_hypotheses():
    lists = list(map(repr, LISTS))
    with pytest.raises(fb.InputError, match="holds lists"):
        fb.score_files(table("a.csv", lists, REFERENCES), None, [fb.BLEU()], **COLUMNS)
    with pytest.warns(fb.InputWarning, match="brackets and quotes are scored"):
        assert_reads(table("a.csv", lists, lists), None, (lists, lists), **COLUMNS)


@pytest.mark.parametrize(
    "texts",
    [['["Hello"]', "[Music]", "[1] a note"], ["[1, 2]", "[]"], [*REFERENCES, *["['a']"] * 90]],
)
def test_other_brackets_are_text(texts):
    path = save("text.txt", texts)
    assert fb.score_files(path, path, [fb.ChrF()])[0].score == 100
