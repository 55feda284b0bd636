"""`fastbleu filter`."""

import codecs
import csv
import gzip
import io
import json
import sys
import tracemalloc
from itertools import chain, compress
from pathlib import Path

import pyarrow as pa
import pytest
import sacrebleu
from pyarrow import parquet

import fastbleu as fb
from fastbleu import parallel
from tests.support.generated import edited, sentences

REFERENCES = sentences(60)
HYPOTHESES = edited(REFERENCES)
SCORES = [
    sacrebleu.sentence_chrf(h, [r]).score for h, r in zip(HYPOTHESES, REFERENCES, strict=True)
]
LIMIT = sorted(SCORES)[30] - 1e-6
PASSING = [score >= LIMIT for score in SCORES]
SCORED = "ref.txt", "-i", "hyp.txt", "--min", LIMIT


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch, write_lines):
    monkeypatch.chdir(tmp_path)
    write_lines("ref.txt", REFERENCES), write_lines("hyp.txt", HYPOTHESES)


@pytest.fixture
def run(command):
    return lambda *arguments: command("filter", *arguments, "-o", "out")


def written(name):
    return Path("out", name).read_bytes()


def lines_of(name):
    return written(name).decode().split("\n")[:-1]


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("workers", [1, 3])
def test_the_inputs_keep_the_rows_that_pass(run, workers):
    status, out, err = run(*SCORED, "--workers", workers)
    assert (status, out) == (0, "")
    assert f"kept {sum(PASSING)} of 60 rows" in err
    assert 10 < sum(PASSING) < 50
    assert lines_of("ref.txt") == list(compress(REFERENCES, PASSING))
    assert lines_of("hyp.txt") == list(compress(HYPOTHESES, PASSING))


def test_both_limits_count_as_passing_and_an_empty_text_never_passes(run, write_lines):
    write_lines("ref.txt", ["a b", "a b", "a b", "", " ", "a b", "a b"])
    write_lines("hyp.txt", ["a b", "a x", "x y", "", "a", "", "x y z"])
    err = run("ref.txt", "-i", "hyp.txt", "-m", "wer", "--min", 0, "--max", 100)[2]
    assert lines_of("hyp.txt") == ["a b", "a x", "x y"]
    assert "kept 3 of 7 rows (42.9%); 3 had an empty text" in err


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize(
    ("mark", "codec", "named"),
    [
        (b"", "utf-8", "utf-8"),
        (codecs.BOM_UTF8, "utf-8", "utf-8"),
        (b"", "cp1252", "cp1252"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "utf-16"),
        (codecs.BOM_UTF32_LE, "utf-32-le", "utf-32"),
    ],
)
@pytest.mark.parametrize("first_passes", [True, False])
def test_rows_are_copied_byte_for_byte(run, write_lines, mark, codec, named, first_passes):
    passing = [first_passes, *PASSING[1:-1], True]
    write_lines("ref.txt", ["a b"] * 60)
    write_lines("hyp.txt", ["a b" if passes else "x" for passes in passing])
    odd = "é \t" if codec == "cp1252" else "\u010a\u0a05\u2028\r \t"
    rows = [f"{n}{odd * n}\r\n".encode(codec) for n in range(59)] + ["last".encode(codec)]
    Path("src.gz").write_bytes(gzip.compress(mark + b"".join(rows)))
    encodings = "-e", named, "--hyp-encoding", "utf-8", "--ref-encoding", "utf-8"
    assert run("ref.txt", "-i", "hyp.txt", "--min", 50, *encodings, "--files", "src.gz")[0] == 0
    assert gzip.decompress(written("src.gz")) == mark + b"".join(compress(rows, passing))
    assert [path.name for path in Path("out").iterdir()] == ["src.gz"]


@pytest.mark.usefixtures("small_chunks")
def test_tables_keep_all_but_the_rows_that_fail(run):
    def row(*cells):
        csv.writer(text := io.StringIO()).writerow(cells)
        return text.getvalue()

    rows = [row(h, 'two\n"lines"' * (n % 3), REFERENCES[n]) for n, h in enumerate(HYPOTHESES)]
    head = "A title\r\n\r\nh,note,r\r\n"
    Path("both.csv").write_bytes((head + "".join(rows) + ",,\r\n").encode())
    records = [f'{{ "n":{n}.0 }}\n' for n in range(60)]
    Path("meta.jsonl").write_text("\n" + "".join(records))
    table = pa.table({"n": pa.array(range(60), pa.int8()), "l": [[n] for n in range(60)]})
    parquet.write_table(table, "meta.parquet", row_group_size=7)
    columns = "--hyp-column", "h", "--ref-column", "r", "--min", LIMIT
    files = "--files", "both.csv", "meta.jsonl", "meta.parquet"
    status, _, err = run("-i", "both.csv", *columns, *files)
    assert status == 0, err
    assert written("both.csv").decode() == head + "".join(compress(rows, PASSING)) + ",,\r\n"
    assert written("meta.jsonl").decode() == "\n" + "".join(compress(records, PASSING))
    assert parquet.read_table("out/meta.parquet") == table.filter(PASSING)


@pytest.mark.usefixtures("small_chunks")
def test_files_with_ids_keep_their_own_order(run, write_lines):
    ours, theirs = (
        [json.dumps({"id": f"u{n}", "t": text}) for n, text in enumerate(side)]
        for side in (HYPOTHESES, REFERENCES)
    )
    write_lines("hyp.jsonl", ours[::-1]), write_lines("ref.jsonl", theirs)
    columns = "--hyp-column", "t", "--ref-column", "t", "--id-column", "id"
    scored = "ref.jsonl", "-i", "hyp.jsonl", *columns, "--min"
    assert run(*scored, LIMIT, "--files", "hyp.jsonl", "ref.txt")[0] == 0
    assert lines_of("hyp.jsonl") == list(compress(ours, PASSING))[::-1]
    assert lines_of("ref.txt") == list(compress(REFERENCES, PASSING))
    write_lines("few.jsonl", ours[:5])
    assert "few.jsonl lacks the id 'u" in run(*scored, LIMIT, "--files", "few.jsonl")[2]


@pytest.mark.parametrize("line", ["utt-{} some text", "a\tb {}", "{} ||| a ||| 0", '{{"n": {}}}'])
def test_a_file_that_is_only_copied_may_hold_anything(run, write_lines, line):
    lines = list(map(line.format, range(60)))
    assert run(*SCORED, "--files", write_lines("beside.txt", lines))[0] == 0
    assert lines_of("beside.txt") == list(compress(lines, PASSING))


def test_an_n_best_list_keeps_every_line_of_a_segment(run, write_lines):
    pools = [[f"{n} ||| {text} ||| 0", f"{n} ||| x ||| -1"] for n, text in enumerate(HYPOTHESES)]
    write_lines("hyp.txt", chain(*pools))
    assert run(*SCORED, "--hyp-format", "nbest")[0] == 0
    assert lines_of("hyp.txt") == list(chain(*compress(pools, PASSING)))


def test_each_shard_has_its_own_copy_and_stdin_can_be_scored(run, write_lines, monkeypatch):
    write_lines("ref-1.txt", REFERENCES[:25]), write_lines("ref-2.txt", [*REFERENCES[25:], ""])
    stdin = io.TextIOWrapper(io.BytesIO(Path("hyp.txt").read_bytes()))
    monkeypatch.setattr(sys, "stdin", stdin)
    assert run("ref-*.txt", "--min", LIMIT, "--files", "ref-*.txt")[0] == 0
    assert lines_of("ref-1.txt") == list(compress(REFERENCES[:25], PASSING))
    assert lines_of("ref-2.txt") == list(compress(REFERENCES[25:], PASSING[25:]))


def test_a_model_keeps_texts_by_their_perplexity(run, write_lines):
    model = fb.BackoffModel.estimate(["a b c", "a b d", ""], order=2, discount_fallback=True)
    model.save("lm.arpa")
    texts = ["a b c", "", "d c b a", "a b d"]
    clean, blank, shuffled, _ = model.perplexity(texts).sentence_scores
    limit = max(clean, blank) + 1e-6
    assert limit < shuffled
    write_lines("crawl.txt", [*texts, ""])
    assert run("crawl.txt", "--model", "lm.arpa", "--max", limit)[0] == 0
    assert lines_of("crawl.txt") == ["a b c", "a b d"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ref.txt -i hyp.txt", "give --min, --max or both"),
        ("ref.txt -i hyp.txt --min 5 --max 4", "no score is"),
        ("ref.txt -i hyp.txt --min nan", "no score is"),
        ("ref.txt -i hyp.txt --min 5 -m bleu ter", "only one"),
        ("ref.txt -i hyp.txt --max 5 --model lm.arpa", "one file"),
        ("ref.txt --max 5 --model lm.arpa -m bleu", "leave out -m"),
        ("ref.txt --min 5", "stdin is a stream"),
        ("ref.txt -i short.txt --min 5", "short.txt has 59 lines"),
        ("ref.txt -i hyp.txt --min 5 --files ref.txt short.txt", "has 59 lines, but 60 segments"),
        ("ref.txt -i hyp.txt --min 5 --files ref.txt long.txt", "has 61 lines, but 60 segments"),
        ("ref.txt -i hyp.txt --min 5 --files ref.txt long.csv", "has 61 rows, but 60 segments"),
        ("ref.txt -i hyp.txt --min 5 --files absent.txt", "No such file"),
        ("ref.txt -i hyp.txt --min 5 --files array.json", "lines of its own"),
        ("ref.txt -i hyp.txt --min 5 --files hyp.txt out/hyp.txt", "one name"),
        ("ref.txt -i out/hyp.txt --min 5 --files hyp.txt", "also an input"),
        ("-i log --hyp-format fairseq --min 5 --files hyp.txt", "order of the rows"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_no_file(run, write_lines, arguments, message):
    write_lines("short.txt", HYPOTHESES[1:]), write_lines("long.txt", [*HYPOTHESES, "x"])
    write_lines("long.csv", ["n,m", *(f"{n},1" for n in range(61))])
    write_lines("array.json", [json.dumps([{"n": n} for n in range(60)])])
    before = write_lines("out/hyp.txt", HYPOTHESES).read_bytes()
    status, _, err = run(*arguments.split())
    assert (status, message in err) == (1, True), err
    assert [(path.name, path.read_bytes()) for path in Path("out").iterdir()] == [
        ("hyp.txt", before)
    ]


def test_memory_does_not_grow_with_the_files(run, write_lines, monkeypatch):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 1 << 15)
    peaks = []
    for copies in (1, 50, 400):
        write_lines("ref.txt", REFERENCES * copies), write_lines("hyp.txt", HYPOTHESES * copies)
        tracemalloc.start()
        assert run(*SCORED, "--workers", 1)[0] == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize(
    ("options", "ending"),
    [
        ("--min 0.5", f"from {min(SCORES):.1f} to {max(SCORES):.1f}, and higher is better"),
        ("--max 50", "higher is better, so --max keeps the worst rows"),
        ("-m ter --min 50", "lower is better, so --min keeps the worst rows"),
        ("-m ter --min 5 --max 50", "lower is better"),
    ],
)
def test_the_last_line_gives_the_scale_and_the_direction(run, options, ending):
    assert run("ref.txt", "-i", "hyp.txt", *options.split())[2].endswith(f"{ending}\n")


@pytest.mark.parametrize(
    "flags",
    [
        "-m wer --clean whisper --wer-skip-empty --max 500",
        "-m cer --clean whisper --max 5000",
        "-m ter --clean whisper --max 500",
        "-m chrf --clean whisper --min 0",
    ],
)
def test_a_text_that_cleans_to_nothing_never_passes(run, write_lines, flags):
    write_lines("ref.txt", ["Uh.", "Hmm.", "We left.", "We left."])
    write_lines("hyp.txt", ["Thank you.", "Um.", "Um.", "We went."])
    status, _, err = run("ref.txt", "-i", "hyp.txt", *flags.split())
    assert (status, lines_of("hyp.txt")) == (0, ["We went."])
    assert "3 had an empty text" in err
