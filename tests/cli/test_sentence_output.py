"""Sentence scores from the command, in every format."""

import csv
import datetime
import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastbleu as fb
from fastbleu import parallel
from tests.support import generated
from tests.support.terminal import on_terminal

REFERENCES = [*generated.sentences(150), "", "a b"]
HYPOTHESES = [*generated.edited(REFERENCES[:-2]), "a", ""]
IDS = [f"{number:03}" for number in range(len(REFERENCES))]
TABLE = ["-i", "rows.jsonl", "--hyp-column", "hyp", "--ref-column", "ref", "-sl"]
SUFFIXES = ["jsonl", "csv", "tsv", "parquet"]


@pytest.fixture(autouse=True)
def _files(write_lines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SACREBLEU_FORMAT", raising=False)
    write_lines("ref.txt", REFERENCES)
    write_lines("hyp.txt", HYPOTHESES)
    write_table(hyp=HYPOTHESES, ref=REFERENCES, id=IDS)


def write_table(**columns):
    """Without `hyp` and `ref`, every row is a perfect match."""
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    lines = (json.dumps({"hyp": "a b", "ref": "a b"} | row) + "\n" for row in rows)
    Path("rows.jsonl").write_text("".join(lines))


def read(name):
    """A written table as columns."""
    if name.endswith("parquet"):
        return pq.read_table(name).to_pydict()
    with Path(name).open(encoding="utf-8", newline="") as file:
        if name.endswith("jsonl"):
            rows = [json.loads(line, parse_constant=pytest.fail) for line in file]
            assert {row.pop("format") for row in rows} == {1}
        else:
            rows = list(csv.DictReader(file, delimiter="," if name.endswith("csv") else "\t"))
    return {column: [row[column] for row in rows] for column in rows[0]}


@pytest.fixture
def kept(command):
    """What becomes of these cells in a format."""

    def run(cells, suffix):
        write_table(cell=cells)
        status, _, errors = command(*TABLE, "--keep-column", "cell", "-o", f"out.{suffix}")
        assert status == 0, errors
        return read(f"out.{suffix}")["cell"]

    return run


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.filterwarnings("ignore:.*empty output")
def test_a_table_has_every_line_score_and_kept_cell(command, small_chunks, suffix):
    flags = ["-m", "bleu", "chrf", "overlap", "--keep-column", "id", "-o", f"out.{suffix}"]
    status, output, errors = command(*TABLE, *flags)
    assert (status, output) == (0, "")
    columns = read(f"out.{suffix}")
    assert list(columns) == ["line", "BLEU", "chrF2", "overlapF1", "id"]
    assert list(map(int, columns["line"])) == list(range(1, len(IDS) + 1))
    assert columns["id"] == IDS
    metrics = [fb.BLEU(effective_order=True), fb.ChrF(), fb.Overlap()]
    for result in fb.score(HYPOTHESES, REFERENCES, metrics):
        assert list(map(float, columns[result.metric.name])) == result.sentence_scores.tolist()
        assert f"{result.metric.name}|{result.signature}\n" in errors


@pytest.mark.filterwarnings("ignore:.*empty output")
def test_parquet_holds_its_signatures_and_format_version(command):
    assert command("ref.txt", "-i", "hyp.txt", "-sl", "-q", "-o", "out.PARQUET") == (0, "", "")
    about = json.loads(pq.read_metadata("out.PARQUET").metadata[b"fastbleu"])
    signature = fb.bleu(HYPOTHESES, REFERENCES, effective_order=True).signature
    assert about == {"format": 1, "signatures": {"BLEU": signature}}


def test_a_table_on_stdout_rounds_as_the_text_does(command, monkeypatch):
    monkeypatch.setenv("SACREBLEU_FORMAT", "json")
    job = ["ref.txt", "-i", "hyp.txt", "-sl", "-w", 2]
    header, *rows = command(*job, "-f", "csv")[1].splitlines()
    assert header == "line,BLEU"
    printed = command(*job, "-b", "--line-numbers")[1].splitlines()
    assert [list(map(float, row.split(","))) for row in rows] == [
        list(map(float, line.split("\t"))) for line in printed
    ]


@pytest.mark.parametrize(
    ("flags", "metric"),
    [
        ("--max-order 2", fb.BLEU(max_order=2, effective_order=True)),
        ("--no-effective-order", fb.BLEU(effective_order=False)),
        ("--variant coco", fb.BLEU(variant="coco")),
        ("--variant evaluate", fb.BLEU(variant="evaluate")),
        ("-m overlap --overlap-order 2", fb.Overlap(order=2)),
    ],
)
def test_a_line_of_text_is_the_result_of_that_segment_alone(command, small_chunks, flags, metric):
    references = [[text] * (1 + number % 3) for number, text in enumerate(REFERENCES[:20])]
    write_table(hyp=HYPOTHESES[:20], ref=references)
    alone = [fb.score([h], [r], [metric])[0] for h, r in zip(HYPOTHESES, references, strict=False)]
    assert command(*TABLE, "-w", 3, *flags.split())[1].splitlines() == [
        f"{metric.name}|{result.signature} = {result.score:.3f} {result.details}"
        for result in alone
    ]


def test_text_has_one_line_for_a_segment_whatever_its_cells_hold(command):
    write_table(cell=["two\nlines\t%s", "\x1b[2J", None])
    assert command(*TABLE, "-b", "-m", "bleu", "chrf", "--keep-column", "cell")[1].splitlines() == [
        "1\t100.0\t100.0\ttwo\\nlines\\t%s",
        "2\t100.0\t100.0\t\\x1b[2J",
        "3\t100.0\t100.0\t",
    ]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_awkward_text_survives(kept, suffix):
    cells = [
        'say "no", twice',
        "two\nlines",
        "a\rb",
        "a\tb",
        "007",
        "NA",
        "%d",
        "кот\u2028",
        "-1.5",
    ]
    assert kept(cells, suffix) == cells


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_a_spreadsheet_runs_no_cell_and_no_header(command, kept, suffix):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1"]
    assert kept([*formulas, -3], suffix) == [*(f"'{cell}" for cell in formulas), "-3"]
    write_table(**{"=A1": [1]})
    command(*TABLE, "--keep-column", "=A1", "-o", f"out.{suffix}")
    assert "'=A1" in read(f"out.{suffix}")


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_a_note_counts_the_changed_cells_and_its_flag_keeps_them(command, suffix):
    cells = ["- Yes, please.", "@anna hello", "plain", "-3"]
    write_table(cell=cells)
    job = [*TABLE, "--keep-column", "cell", "-o", f"out.{suffix}"]
    note = command(*job)[2].splitlines()[-1]
    assert "2 kept cells" in note
    assert "--raw-cells" in note
    assert "kept cell" not in command(*job, "--raw-cells")[2]
    assert read(f"out.{suffix}")["cell"] == cells


def test_tsv_leaves_commas_and_quotes_unless_a_spreadsheet_would_misread_them(command):
    def cells(*flags):
        rows = command(*TABLE, "--keep-column", "cell", "-f", "tsv", *flags)[1].splitlines()
        return [row.split("\t", 2)[2] for row in rows[1:]]

    write_table(cell=['a, b; "c"', "a\tb", '"=1+1"'])
    assert cells() == ['a, b; "c"', '"a\tb"', '"""=1+1"""']
    assert cells("--raw-cells") == ['a, b; "c"', '"a\tb"', '"=1+1"']


@pytest.mark.parametrize("form", ["text", "jsonl", "csv"])
def test_no_cell_drives_a_terminal(form):
    write_table(cell=["\x1b[2J\x9b2J\u202e"])
    shown = on_terminal(*TABLE, "--keep-column", "cell", "-f", form)
    assert "2J" in shown
    assert not set(shown) & set("\x1b\x9b\u202e")


@pytest.mark.parametrize("form", ["text", "jsonl", "csv", "tsv"])
def test_no_cell_or_header_drives_a_terminal_at_the_end_of_a_pipe(command, form):
    controls = "\x1b\x7f\x9b\u202e\u2066"
    write_table(**{controls: [f"é{controls}"]})
    job = [*TABLE, "--keep-column", controls, "-f", form]
    _, output, errors = command(*job)
    assert "é" in output
    assert not set(output + errors) & set(controls)
    if form == "jsonl":
        assert json.loads(output)[controls] == f"é{controls}"
    elif form != "text":
        assert "--raw-cells" in errors
        assert f"é{controls}" in command(*job, "--raw-cells")[1]


def test_parquet_is_not_printed_on_a_terminal():
    assert on_terminal(*TABLE, "-f", "parquet", status=1) == ""


@pytest.mark.parametrize(
    ("cells", "in_parquet"),
    [
        ([1, None, 2**62], [1, None, 2**62]),
        ([1, 2.5], [1.0, 2.5]),
        ([True, False], [True, False]),
        ([None, None], [None, None]),
        ([1, "one", True], ["1", "one", "true"]),
        ([2**70], [str(2**70)]),
        ([["a"], {"b": 1}], ['["a"]', '{"b": 1}']),
        (["\ud83d"], ["\\ud83d"]),
    ],
)
def test_kept_cells_keep_their_types(kept, cells, in_parquet):
    assert repr(kept(cells, "jsonl")) == repr(cells)
    assert repr(kept(cells, "parquet")) == repr(in_parquet)


def test_a_bottomless_cell_gets_a_message(command):
    cell = '{"a": ' * 700 + "1" + "}" * 700
    Path("rows.jsonl").write_text(f'{{"hyp": "a", "ref": "a", "cell": {cell}}}')
    status, output, errors = command(*TABLE, "--keep-column", "cell", "-f", "jsonl")
    assert cell in output if status == 0 else "nested too deeply" in errors


def test_json_lines_stay_valid_json(kept):
    assert kept([float("nan"), [{"a": float("inf")}]], "jsonl") == [None, [{"a": None}]]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_date_from_parquet_is_kept_as_text(command, suffix):
    day = datetime.date(2024, 2, 1)
    pq.write_table(pa.table({"hyp": ["a"], "ref": ["a"], "day": [day]}), "rows.parquet")
    command("-i", "rows.parquet", *TABLE[2:], "--keep-column", "day", "-o", f"out.{suffix}")
    assert read(f"out.{suffix}")["day"] == ["2024-02-01"]


@pytest.mark.parametrize(("first", "last"), [(1, "one"), (1, 1.5), (True, 1), (0.5, 2**60 + 1)])
def test_a_column_that_changes_type_is_not_bent_to_fit_parquet(command, small_chunks, first, last):
    write_table(cell=[first] * 1000 + [last])
    status, _, errors = command(*TABLE, "--keep-column", "cell", "-o", "out.parquet")
    assert status == 1
    assert "'cell'" in errors
    assert not Path("out.parquet").exists()


@pytest.mark.parametrize(("first", "last"), [(None, "late"), (0.5, 1), (1, None), (True, None)])
def test_later_cells_that_fit_the_parquet_column_are_kept(kept, small_chunks, first, last):
    cells = [first] * 1000 + [last] * 1000
    assert kept(cells, "parquet") == cells


def test_a_kept_column_never_hides_one_of_ours(command):
    write_table(line=["x"], input_line=["y"], BLEU=["z"], format=["f"])
    names = "line", "input_line", "BLEU", "format"
    keep = [flag for name in names for flag in ("--keep-column", name)]
    assert json.loads(command(*TABLE, *keep, "-f", "jsonl")[1]) == {
        "line": 1,
        "BLEU": 100,
        "input_input_line": "x",
        "input_line": "y",
        "input_BLEU": "z",
        "input_format": "f",
        "format": 1,
    }


@pytest.mark.parametrize("suffix", ["txt", *SUFFIXES])
def test_a_failed_run_leaves_the_older_file(command, write_lines, small_chunks, tmp_path, suffix):
    write_lines("hyp.txt", HYPOTHESES[:100])
    older = write_lines(f"out.{suffix}", ["older"])
    before = set(tmp_path.iterdir())
    assert command("ref.txt", "-i", "hyp.txt", "-sl", "-o", older)[0] == 1
    assert older.read_text() == "older\n"
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize("output", ["hyp.txt", "./ref.txt", "link.txt"])
@pytest.mark.parametrize("hypotheses", ["hyp.txt", "hy?.txt"])
def test_an_input_is_never_replaced(command, output, hypotheses):
    Path("link.txt").symlink_to("hyp.txt")
    before = Path(output).read_bytes()
    status, _, errors = command("ref.txt", "-i", hypotheses, "-sl", "-o", output)
    assert (status, Path(output).read_bytes()) == (1, before)
    assert "also an input" in errors


@pytest.mark.parametrize("suffix", ["txt", "csv", "parquet"])
def test_memory_does_not_grow_with_the_file(command, write_lines, monkeypatch, suffix):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 20_000)

    def peak(copies):
        write_lines("long.txt", REFERENCES * copies)
        job = ["long.txt", "-i", "long.txt", "-sl", "-b", "--workers", 1, "-o", f"out.{suffix}"]
        tracemalloc.start()
        assert command(*job)[0] == 0
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert command("ref.txt", "-i", "hyp.txt", "-sl", "-o", f"out.{suffix}")[0] == 0  # imports
    assert peak(200) < 1.5 * peak(40)


@pytest.mark.parametrize("form", ["text", "csv", "parquet"])
def test_head_ends_quietly(write_lines, form):
    write_lines("long.txt", REFERENCES * 300)
    job = [sys.executable, "-m", "fastbleu", "long.txt", "-i", "long.txt", "-sl", "-f", form]
    with subprocess.Popen(job, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(4)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
