"""`fastbleu explain -m wer cer`, on one segment and on whole files."""

import csv
import io
import json
import tracemalloc

import pytest

import fastbleu as fb
from fastbleu import parallel
from fastbleu.limits import MAX_SHOWN_STEPS
from tests.support import generated

ONE = "--workers", 1
SAID = ["u1 the cat sat on the mat", "u2 a cat", "u3 so it goes", "u4 the cat"]
HEARD = ["u3 so it goes", "u1 the hat sat on mat", "u4 =1 the hat", "u2 a cat"]


@pytest.fixture
def files(write_lines):
    said, heard = write_lines("said", SAID), write_lines("heard", HEARD)
    return "explain", said, "-i", heard, "--table-format", "keyed", "-m", "wer"


def test_whole_files_give_the_commonest_errors_and_the_worst_segments(command, files):
    status, output, errors = command(*files)
    assert (status, errors) == (0, "")
    assert output.splitlines()[:15] == [
        "Commonest substitutions, reference -> hypothesis",
        "  2  cat -> hat",
        "",
        "Commonest deletions",
        "  1  the",
        "",
        "Commonest insertions",
        "  1  =1",
        "",
        "Segments with the most edits",
        "  u1, line 1: 2 edits for 6 words",
        "  reference        the cat sat on the mat",
        "  hypothesis       the hat sat on *** mat",
        "                       S          D",
        "",
    ]
    assert "u4, line 4" in output
    assert "u2" not in output
    assert "30.77  4 edits for the 4 segments' 13 words" in output
    assert command(*files, "--top", 0, "--worst", 0)[1].startswith("Score")


def test_an_id_picks_one_segment(command, files):
    assert command(*files, "--id", "u4") == command(*files, "--line", 4)
    assert "no segment has the id 'u5'" in command(*files, "--id", "u5")[2]
    assert "have no ids" in command(*files, "--table-format", "lines", "--id", "u1")[2]


def test_csv_has_errors_and_segments_and_no_formula(command, files, tmp_path):
    assert command(*files, "--worst", 1, "-o", tmp_path / "errors.csv") == (0, "", "")
    rows = list(csv.reader(io.StringIO((tmp_path / "errors.csv").read_text())))
    assert [row[:-1] for row in rows] == [
        ["metric", "kind", "reference", "hypothesis", "count", "line", "id", "edits"],
        ["WER", "substitution", "cat", "hat", "2", "", "", ""],
        ["WER", "deletion", "the", "", "1", "", "", ""],
        ["WER", "insertion", "", "'=1", "1", "", "", ""],
        ["WER", "segment", SAID[0][3:], HEARD[1][3:], "", "1", "u1", "2"],
    ]


@pytest.mark.parametrize("name", ["wer", "cer"])
def test_json_agrees_with_align_however_the_files_are_cut(command, write_lines, monkeypatch, name):
    references = generated.sentences(300)
    hypotheses = generated.edited(references)
    aligned = fb.align(hypotheses, references, getattr(fb, name.upper())())
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 5000)
    paths = write_lines("ref", references), "-i", write_lines("hyp", hypotheses)
    found = json.loads(command("explain", *paths, "-m", name, "-f", "json")[1])
    assert (found["score"], found["signature"]) == (aligned.result.score, aligned.result.signature)
    assert {(e["reference"], e["hypothesis"]): e["count"] for e in found["errors"]} == {
        **aligned.substitutions,
        **{(symbol, None): count for symbol, count in aligned.deletions.items()},
        **{(None, symbol): count for symbol, count in aligned.insertions.items()},
    }
    edits = aligned.result.statistics[:, 1:].sum(axis=1)
    worst = sorted(range(300), key=lambda row: -edits[row])[:5]
    assert [(one["line"], list(map(tuple, one["steps"]))) for one in found["worst"]] == [
        (row + 1, aligned[row]) for row in worst
    ]


def test_later_rows_change_the_settings_as_they_do_a_score(command, write_lines):
    said = ["the cat sat on the mat by the door of the house"] * 50_000 + ["今天天气很好"] * 20_000
    heard = [text.replace("很", "真") for text in said]
    files = write_lines("ref", said), "-i", write_lines("hyp", heard), "-m", "wer", "-f", "json"
    found = json.loads(command("explain", *files)[1])
    assert "tok:mixed" in found["signature"]
    assert [list(error.values()) for error in found["errors"]] == [
        ["substitution", "很", "真", 20_000]
    ]


def test_memory_does_not_grow_with_the_files(command, tmp_path):
    peaks = []
    for lines in 100_000, 300_000:
        (tmp_path / "ref").write_text("the cat sat on the mat by the door of the house\n" * lines)
        (tmp_path / "hyp").write_text("the hat sat on the mat by the door of the house\n" * lines)
        tracemalloc.start()
        output = command("explain", tmp_path / "ref", "-i", tmp_path / "hyp", "-m", "wer", *ONE)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert f"{lines:,}  cat -> hat" in output[1]
    assert peaks[1] < 1.3 * peaks[0]


@pytest.mark.parametrize("kind", ["text", "json", "csv"])
def test_no_text_drives_the_terminal(command, write_lines, kind):
    said, heard = write_lines("said", ["u\x1b1 a\x9b b"]), write_lines("heard", ["u\x1b1 \u202e"])
    flags = "--table-format", "keyed", "-m", "wer", "cer", "-f", kind
    status, output, _ = command("explain", said, "-i", heard, *flags)
    assert (status, set(output) & set("\x1b\x9b\u202e")) == (0, set())


def test_a_long_segment_is_wrapped_and_in_a_list_it_is_cut_short(command, write_lines):
    paths = write_lines("ref", ["a b " * 300]), "-i", write_lines("hyp", ["a c " * 300])
    listed, whole = (command("explain", *paths, "-m", "wer", *n)[1] for n in ([], ["-n", 1]))
    assert "(--line 1 shows the rest)" in listed
    assert whole.count(" c") == 300
    assert max(map(len, whole.splitlines())) <= 100


def test_the_columns_line_up(command):
    output = command("explain", "-m", "wer", "so the 猫 sit on mat", "the cat sat on the mat")[1]
    assert output.splitlines()[1:4] == [
        "  reference        ** the cat sat on the mat",
        "  hypothesis       so the 猫  sit on *** mat",
        "                   I      S   S      D",
    ]
    assert "66.67  4 edits for the reference's 6 words" in output


def test_the_metrics_may_stand_before_or_after_the_texts(command, write_lines):
    expected = command("explain", "a b", "a c", "-m", "wer", "cer")
    assert (expected[0], expected[1].count("Alignment")) == (0, 2)
    assert command("explain", "-m", "WER", "cer", "a b", "a c") == expected
    assert command("explain", "a b", "-m", "wer", "cer", "a c") == expected
    hypotheses, references = write_lines("hyp", ["x", "a b"]), write_lines("ref", ["y", "a c"])
    assert command("explain", "-m", "wer", "cer", references, "-i", hypotheses, "-n", 2) == expected


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (["a b", "x", "a c", "a d"], "with reference 2 of 3"),
        (["A, b", "a b", "--wer-lowercase", "--wer-no-punct"], "0 edits"),
        (["a b", ""], "200.00  100 for each inserted word"),
        (["", ""], "both sides are empty"),
    ],
)
def test_special_cases_are_put_in_words(command, arguments, shown):
    assert shown in command("explain", "-m", "wer", *arguments)[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-m", "chrf", "a", "b"], "'chrf' is not one of bleu, overlap, wer, cer"),
        (["-m", "wer", "TER", "a", "b"], "'TER' is not one of"),
        (["-m", "were", "a", "b"], "'were' is not one of"),
        (["-m", "cer", "a" * (MAX_SHOWN_STEPS + 1), "b"], "past the limit"),
        (["a", "b", "-f", "json"], "only as text"),
    ],
)
def test_refusals(command, arguments, cause):
    status, output, errors = command("explain", *arguments)
    assert (bool(status), output) == (True, "")
    assert cause in errors
