"""`fastbleu perplexity`."""

import gzip
import json
import math
import tracemalloc

import numpy as np
import pyarrow.parquet
import pytest

import fastbleu as fb
from fastbleu import parallel
from tests.support import generated
from tests.support.command import fastbleu

ROWS = [[None, -0.5, -1.5], [-4.0]]


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """The command writes to the descriptor of stdout, which `capsys` would not see."""
    from fastbleu import cli

    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (cli.main(["perplexity", *map(str, arguments)]), *capfd.readouterr())


@pytest.fixture
def report(run):
    def parsed(*arguments):
        status, out, err = run(*arguments, "-f", "json", "-w", 14)
        assert (status, err) == (0, "")
        return json.loads(out)

    return parsed


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        (lambda row: row, []),
        (lambda row: {"id": 1, "LogProbs": row}, []),
        (lambda row: {"token_logprobs": row}, []),
        (lambda row: {"lp": row}, ["--logprob-column", "lp"]),
        (lambda row: {"logprobs": {"tokens": [], "token_logprobs": row}}, []),
        (lambda row: {"logprobs": {"content": [{"logprob": value} for value in row]}}, []),
        (lambda row: {"choices": [{"logprobs": {"token_logprobs": row}}]}, []),
        (
            lambda row: {"choices": [{"logprobs": [-9]}, {"logprobs": row}]},
            ["--logprob-column", "choices.1.logprobs"],
        ),
        (
            lambda row: {"prompt_logprobs": [value and {"5": {"logprob": value}} for value in row]},
            [],
        ),
        (
            lambda row: {
                "prompt_token_ids": [5] * len(row),
                "out": [{"lp": [value and {"4": -0.1, "5": value} for value in row]}],
            },
            ["--logprob-column", "out.0.lp"],
        ),
        (lambda row: row, ["--table-format", "lines"]),
        (lambda row: [value and value / math.log(2) for value in row], ["--base", 2]),
        (lambda row: {"logprobs": sum(row[-2:]), "n": len(row[-2:])}, ["--count-column", "n"]),
    ],
)
def test_json_lines(report, write_lines, shape, options):
    found = report(write_lines("a.jsonl", [json.dumps(shape(row)) for row in ROWS]), *options)
    assert (found["cross_entropy"], found["tokens"]) == (pytest.approx(2), 3)
    assert found["signature"] == fb.perplexity(ROWS).signature


def test_files_as_users_save_them(report, tmp_path):
    text = "\ufeff" + "".join(f"{json.dumps(row)}\r\n\r\n" for row in ROWS)
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    (tmp_path / "b.txt").write_bytes(text.encode("utf-16-le"))
    assert report("a.jsonl.gz")["cross_entropy"] == 2
    assert report("b.txt", "-e", "utf-16")["cross_entropy"] == 2


def test_lines_of_numbers_and_parquet(run, report, write_lines):
    path = write_lines("a.txt", ["None -0.5\t-1.5 \r", "", "-4"])
    assert "--table-format lines" in run(path)[2]
    assert run(path, "--table-format", "lines", "-sl", "-b", "-w", 0)[1].split() == [
        "3",
        "nan",
        "55",
    ]
    wrong = write_lines("b.txt", ["-1", "-1 -0,5"])
    assert "b.txt, line 2, position 1: '-0,5'" in run(wrong, "--table-format", "lines")[2]
    pyarrow.parquet.write_table(pyarrow.table({"logprobs": ROWS, "id": ["x", "y"]}), "a.parquet")
    assert report("a.parquet")["cross_entropy"] == 2
    out = run("a.parquet", "-sl", "--keep-column", "id", "-f", "csv", "-w", 1)[1]
    assert out == "line,score,cross_entropy,tokens,id\n1,2.7,1.0,2,x\n2,54.6,4.0,1,y\n"


def test_a_placeholder_is_refused_with_its_line(run, write_lines, small_chunks):
    path = write_lines("a.jsonl", [*["[-1]"] * 100, *["[-1, -9999.0]"] * 100])
    status, out, err = run(path)
    assert (status, out, "line 101, position 1: -9999" in err, "--as-is" in err) == (
        1,
        "",
        True,
        True,
    )
    assert "|as-is:yes|" in run(path, "--as-is")[1]


def test_a_sum_on_each_line_is_told_to_name_its_count(run, write_lines):
    path = write_lines("a.txt", ["-124.5", "-61", "-207.25"])
    assert "--count-column" in run(path, "--table-format", "lines")[2]


def test_texts_beside_sums_are_not_held(report, write_lines, monkeypatch):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 1 << 15)
    line = json.dumps({"logprobs": -5, "n": 5, "t": "word " * 2000})
    options = ["--count-column", "n", "--hyp-column", "t"]
    report(write_lines("short.jsonl", [line]), *options)
    path = write_lines("long.jsonl", [line] * 400)
    tracemalloc.start()
    assert report(path, *options)["tokens"] == 2000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 2


def test_sentence_scores_and_kept_cells_are_not_held(run, write_lines, monkeypatch):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 1 << 15)
    line = json.dumps({"logprobs": [-1], "t": "word " * 2000})
    options = ["-sl", "--keep-column", "t", "-o", "out.csv"]
    run(write_lines("short.jsonl", [line]), *options)
    path = write_lines("long.jsonl", [line] * 400)
    tracemalloc.start()
    assert run(path, *options)[0] == 0
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 2


def test_sentence_scores_run_on_through_batches_with_no_token(run, write_lines, small_chunks):
    rows = [*[[]] * 100, *([-n, -n] for n in range(100)), *[[None]] * 100]
    path = write_lines("a.jsonl", [json.dumps({"logprobs": r, "n": n}) for n, r in enumerate(rows)])
    found = list(
        map(json.loads, run(path, "-sl", "--keep-column", "n", "-f", "json")[1].splitlines())
    )
    assert [(row["line"], row["n"]) for row in found] == [(n + 1, n) for n in range(300)]
    assert [row["cross_entropy"] for row in found] == [*[None] * 100, *range(100), *[None] * 100]
    status, out, err = run(write_lines("b.jsonl", ["[null]"]), "-sl")
    assert (status, out, "nothing is left to score" in err) == (1, "", True)


def test_a_token_on_each_line_is_told_its_format(run, report, write_lines):
    path = write_lines("a.txt", ["-1", "-3"])
    assert "--table-format lines" in run(path)[2]
    assert report(path, "--table-format", "lines")["cross_entropy"] == 2


def test_stdin_and_sentence_scores():
    done = fastbleu("perplexity", "-sl", "-b", "-w", 2, stdin="[-1]\n[null]\n[-Infinity]\n")
    assert (done.returncode, done.stdout.split()) == (0, ["2.72", "nan", "inf"])


def test_json_output_is_strict_json(run, write_lines):
    out = run(write_lines("a.jsonl", ["[-800]", "[]"]), "-sl", "-f", "json")[1]
    first, second = map(json.loads, out.splitlines())
    assert (first["score"], first["cross_entropy"], second["score"]) == ("inf", 800, None)


def test_arrays_and_texts(report, write_lines):
    arrays = {
        "padded": np.array([[-0.5, -1.5], [-4, 7]], np.float32),
        "lengths": [2, 1],
        "mask": [[True, True], [True, False]],
        "sums": [-2.0, -4.0],
    }
    for name, array in arrays.items():
        np.save(name, array)
    texts = ["a b", "é"]
    lines = [
        json.dumps({"logprobs": row, "t": text}) for row, text in zip(ROWS, texts, strict=True)
    ]
    expected = report(write_lines("a.jsonl", lines), "--hyp-column", "t")
    assert expected["bits_per_byte"] == pytest.approx(6 / 5 / math.log(2))
    given = ["--texts", write_lines("texts.txt", [*texts, ""])]
    assert report("padded.npy", "--lengths", "lengths.npy", *given) == expected
    assert report("padded.npy", "--mask", "mask.npy", *given) == expected
    assert report("sums.npy", "--counts", "lengths.npy", *given) == expected


def test_a_model_equals_the_python_call(report, write_lines):
    train = generated.sentences(40)
    test = [*generated.edited(train[:9]), "Unheard of"]
    model = fb.NGramModel(order=3, smooth_value=0.5, lowercase=True, tokenize="intl")
    expected = model.fit(train).perplexity(test)
    options = ["--train", write_lines("train.txt", train), "--order", 3, "-sv", 0.5, "-lc"]
    found = report(write_lines("test.txt", test), *options, "-tok", "intl")
    assert found["score"] == pytest.approx(expected.score, rel=1e-12)
    assert (found["unknown_words"], found["signature"]) == (1, expected.signature)
    table = write_lines("test.jsonl", [json.dumps({"text": text}) for text in test])
    assert report(table, *options, "-tok", "intl", "--hyp-column", "text") == found


def test_accents_in_two_forms_are_refused_until_normalized(run, report, write_lines):
    files = [write_lines("t.txt", ["cafe\u0301"]), "--train", write_lines("train.txt", ["café"])]
    assert "--normalize NFC" in run(*files)[2]
    assert report(*files, "--normalize", "NFC")["unknown_words"] == 0


def test_blank_lines_and_infinity_are_explained(run, write_lines):
    train, test = write_lines("train.txt", ["a b", "", ""]), write_lines("t.txt", ["a", "", "z"])
    status, out, err = run(test, "--train", train, "-s", "kneser-ney")
    assert (status, " = inf (" in out, "tokens = 5 " in out) == (0, True, True)
    for note in ("ignored 2 blank lines", "has 1 blank line", "1 word unknown"):
        assert note in err


@pytest.mark.parametrize(
    ("last", "options", "message"),
    [
        ("[-1, 0.5]", [], "line 102, position 1: the value is 0.5, but positive"),
        ("[-1, null]", [], "line 102, position 1: the value is None"),
        ("[NaN]", [], "line 102, position 0: the value is NaN"),
        ('["-1"]', [], "line 102, position 0: the value is a string"),
        ("-1.5", [], "line 102 has no list of log-probabilities"),
        ('{"lp": []}', [], "line 102 has no column 'logprobs'; its columns are 'lp'"),
        ('{"logprobs": null}', [], "line 102 has null where"),
        ('{"text": "a"}', [], "or score text with --model"),
        ('{"choices": [{"logprobs": null}]}', [], "set logprobs in the request"),
        ('{"error": {"message": "busy"}}', [], "the request failed"),
        ('{"response": {"body": {"error": {}}}, "error": null}', [], "the request failed"),
        ("[-1,", [], "line 102 is not JSON"),
        ("", ["--hyp-column", "t"], "line 1 has no column 't'"),
        ("", ["--base", "1"], "error: base must be"),
        ("", ["--order", "3"], "--order applies to an n-gram model"),
        ("", ["--mask", "a.jsonl"], "--mask applies to a .npy file"),
        ("", ["--train", "a.jsonl", "--base", "2"], "--base does not apply with --train"),
        ("", ["-o", "a.jsonl"], "also an input"),
    ],
)
def test_a_mistake_gets_one_message(run, write_lines, small_chunks, last, options, message):
    status, out, err = run(write_lines("a.jsonl", [*["[-1]"] * 100, "", last]), *options)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err


@pytest.mark.parametrize("record", ['-1, "n": null', '[-1], "n": 1', '-1, "n": 0', '1, "n": 1'])
def test_a_bad_sum_is_refused_with_its_line(run, write_lines, record):
    path = write_lines("a.jsonl", ['{"logprobs": -1, "n": 1}', f'{{"logprobs": {record}}}'])
    status, _, err = run(path, "--count-column", "n")
    assert (status, "a.jsonl, line 2" in err) == (1, True)


def test_files_of_the_wrong_kind(run, write_lines, tmp_path):
    np.save("objects.npy", np.array([[-1], [-1, -2]], object))
    np.save("whole.npy", np.zeros((9, 9)))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "whole.npy").read_bytes()[:-8])
    (tmp_path / "two.npy").write_bytes((tmp_path / "whole.npy").read_bytes() * 2)
    (tmp_path / "header.npy").write_bytes(b"\x93NUMPY\x01\x00\x04\x00{'a'")
    for path, message in [
        *((name, "not one whole array") for name in ("objects.npy", "cut.npy", "header.npy")),
        (write_lines("empty.npy", []), "not one whole array"),
        ("two.npy", "goes on after its first array"),
        ("missing.npy", "No such file"),
        (write_lines("text.txt", ["a b"]), "--train"),
        (write_lines("test.en", ["a b"]), "--train"),
        (write_lines("empty.jsonl", []), "no segments"),
    ]:
        status, _, err = run(path)
        assert (status, message in err) == (1, True), err


@pytest.mark.parametrize("name", ["rows.csv", "rows.tsv.gz"])
def test_other_tables_are_told_which_formats_serve(command, write_lines, name):
    status, _, err = command("perplexity", write_lines(name, ["logprobs", "-1"]))
    assert status == 1
    assert "read from JSON Lines or .npy" in err
