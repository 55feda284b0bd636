"""Mistakes with tables that would give a plausible number, or a message about something else."""

import json
import os
import subprocess
import sys

import pandas as pd
import pytest

from tests.support.generated import edited, sentences

REFERENCES = sentences(40)
ROWS = [{"h": h, "r": r} for h, r in zip(edited(REFERENCES), REFERENCES, strict=True)]
COLUMNS = "--hyp-column", "h", "--ref-column", "r"


@pytest.fixture
def table(write_lines):
    return lambda name, rows=ROWS: write_lines(name, map(json.dumps, rows))


@pytest.mark.parametrize("test", ["--paired-ar", "--paired-bs"])
@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([*ROWS[:-2], ROWS[-1], ROWS[-2]], "c.jsonl has other references than"),
        ([row | {"r": [row["r"], "more"]} for row in ROWS], "c.jsonl has other references than"),
        (ROWS[:-1], "c.jsonl has 39 rows"),
    ],
)
@pytest.mark.usefixtures("small_chunks")
def test_a_paired_test_needs_the_same_rows(command, table, test, rows, cause):
    same = "-i", table("a.jsonl"), table("b.jsonl")
    assert json.loads(command(*same, *COLUMNS, test)[1])[1]["BLEU"]["p_value"] == 1
    status, out, err = command(*same, table("c.jsonl", rows), *COLUMNS, test)
    assert (status, out) == (1, "")
    assert cause in err


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["id,h", *["1,a"] * 40], "line 1 is not JSON"),
        ([json.dumps(list(row.values())) for row in ROWS], "line 1 holds a list"),
    ],
)
def test_another_format_is_named_before_its_length(command, write_lines, lines, cause):
    files = write_lines("ref.txt", REFERENCES), "-i", write_lines("rows.json", lines)
    assert cause in command(*files, "--hyp-column", "h")[2]


def test_a_paired_test_checks_folders_too(command, tmp_path):
    for name, rows in ("a", ROWS), ("b", ROWS[::-1]):
        (tmp_path / name).mkdir()
        pd.DataFrame(rows).to_parquet(tmp_path / name / "0.parquet")
    err = command("-i", tmp_path / "a", tmp_path / "b", *COLUMNS, "--paired-ar")[2]
    assert "other references" in err


def test_num_refs_is_not_silently_ignored(command, table):
    path = table("rows.jsonl")
    for references in [], [path]:
        assert "--num-refs cuts lines" in command(*references, "-i", path, *COLUMNS, "-nr", 2)[2]


def test_a_table_named_without_its_flag_does_not_wait_in_silence(table):
    ours, theirs = pytest.importorskip("pty").openpty()
    os.write(ours, b"\x04" * 8)
    arguments = [sys.executable, "-m", "fastbleu", table("rows.jsonl"), *COLUMNS]
    done = subprocess.run(arguments, stdin=theirs, capture_output=True, timeout=60, check=False)
    os.close(ours)
    os.close(theirs)
    assert b"no -i was given" in done.stderr


def test_a_row_for_each_reference_is_told_of_ids(command, table, write_lines):
    rows = [{"source": f"s{n // 2}", "r": text} for n, text in enumerate(REFERENCES)]
    flags = table("r.jsonl", rows), "-i", write_lines("h.txt", REFERENCES[::2]), "--ref-column", "r"
    assert "--id-column" in command(*flags)[2]
    assert command(*flags, "--id-column", "source", "-b")[1] == "100.0\n"


@pytest.mark.parametrize("margin", [(), ("0.5",)])
def test_the_gate_is_found_in_sweep(command, table, margin):
    assert "fastbleu sweep" in command("-i", table("a"), *COLUMNS, "--fail-if-worse", *margin)[2]
