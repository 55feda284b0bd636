"""In a table, an empty list is a question with no answer, and a null is a missing reference."""

import pandas as pd
import pytest

import fastbleu as fb

pytestmark = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
@pytest.mark.parametrize("lost", [None, [None]])
@pytest.mark.parametrize("path", ["gold", "gold.*"])
def test_a_lost_gold_is_not_taken_for_a_question_with_no_answer(tmp_path, suffix, lost, path):
    def score(golds, others=(None, None, None)):
        frame = pd.DataFrame({"out": ["Paris", "", ""], "gold": golds, "other": others})
        table = tmp_path / f"dump.{suffix}"
        if suffix == "jsonl":
            frame.to_json(table, orient="records", lines=True)
        else:
            frame.to_parquet(table)
        columns = {"hyp_column": "out", "ref_column": [path, "other"]}
        return fb.score_files(table, None, [fb.ExactMatch(as_is=True)], **columns)[0].score

    assert score([["Paris"], [], []]) == 100
    assert score([["Paris"], [], lost], [None, "Rome", "Oslo"]) == pytest.approx(100 / 3)
    with pytest.raises(fb.InputError, match=r"segment 3 .* has no reference"):
        score([["Paris"], [], lost])


def test_an_empty_list_that_was_saved_as_text(tmp_path):
    frame = pd.DataFrame({"out": ["", "Rome", "Paris", "a"], "gold": [[], [], ["Paris"], ["b"]]})
    frame.to_csv(table := tmp_path / "dump.csv")
    columns = {"hyp_column": "out", "ref_column": "gold"}
    assert fb.score_files(table, None, [fb.ExactMatch()], **columns)[0].score == 50
