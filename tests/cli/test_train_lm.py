"""`fastbleu train-lm`, `fastbleu perplexity --model`, and the page that joins them."""

import csv
import json
import random
import re
import shlex
import tracemalloc
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest
from distributed import Client, LocalCluster

import fastbleu as fb
from fastbleu import cli, parallel
from fastbleu.language_models import backoff_cluster
from tests.support import generated, wmt22

TRAINING = generated.sentences(80)
TEXTS = [*generated.edited(TRAINING[:40]), "", "=unheard of"]
FIELDS = ["score", "cross_entropy", "tokens", "log10", "unknown_words"]


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """These commands write to the descriptor of stdout, which `capsys` would not see."""
    monkeypatch.chdir(tmp_path)
    return lambda line: (cli.main(shlex.split(line)), *capfd.readouterr())


@pytest.fixture
def expected(write_lines, tmp_path):
    write_lines("train.txt", TRAINING)
    write_lines("t.txt", TEXTS)
    write_lines("t.jsonl", [json.dumps({"t": text, "score": n}) for n, text in enumerate(TEXTS)])
    model = fb.BackoffModel.estimate(TRAINING, 3, discount_fallback=True, lowercase=True)
    model.save(tmp_path / "lm.arpa")
    return model.perplexity(TEXTS)


def test_training_equals_the_python_call(run, expected, write_lines, small_chunks):
    write_lines("a.txt", [f"<s> {text}" for text in TRAINING[:9]])
    write_lines("b.txt", TRAINING[9:])
    options = "--order 3 -lc --discount-fallback"
    status, out, err = run(f"train-lm a.txt b.txt {options} --skip-symbols")
    assert (status, out) == (0, Path("lm.arpa").read_bytes().decode())
    assert "3-grams: " in err
    assert run(f"train-lm train.txt {options} -tok 13a --prune 0 1 -o p.gz -q") == (0, "", "")
    settings = {"discount_fallback": True, "tokenize": "13a", "lowercase": True, "prune": [0, 1]}
    signature = fb.BackoffModel.estimate(TRAINING, 3, **settings).perplexity(TEXTS).signature
    assert signature in run("perplexity t.txt --model p.gz")[1]


def test_the_whole_files_score(run, expected, small_chunks):
    for text in "t.txt", "t.jsonl --hyp-column t":
        found = json.loads(run(f"perplexity {text} --model lm.arpa -f json -w 14")[1])
        for name in "score", "tokens", "unknown_words", "score_without_unknown":
            assert found[name] == pytest.approx(getattr(expected, name), rel=1e-12)
        assert found["signature"] == expected.signature


@pytest.mark.parametrize("form", ["json", "jsonl", "csv", "tsv", "parquet"])
def test_each_texts_score_beside_kept_columns(run, expected, small_chunks, form):
    kept = "--keep-column t --keep-column score --raw-cells -w 12"
    chosen = f"-f {form}" * (form == "jsonl")
    line = f"perplexity t.jsonl --hyp-column t --model lm.arpa -sl {kept} -o out.{form} {chosen}"
    assert run(line)[0] == 0
    if form == "parquet":
        rows = pyarrow.parquet.read_table("out.parquet").to_pylist()
    else:
        lines = Path(f"out.{form}").read_text("utf-8").splitlines()
        tabs = {"delimiter": "\t"} if form == "tsv" else {}
        rows = list(map(json.loads, lines) if "json" in form else csv.DictReader(lines, **tabs))
    assert set(rows[0]) >= {"line", *FIELDS}
    assert [row["t"] for row in rows] == TEXTS
    assert [int(row["line"]) - int(row["input_score"]) for row in rows] == [1] * len(TEXTS)
    assert [float(row["score"]) for row in rows] == pytest.approx(expected.sentence_scores)
    assert [float(row["log10"]) for row in rows] == pytest.approx(expected.sentence_log10)


def test_each_texts_score_as_text(run, expected):
    scores = [f"{score:.4f}" for score in expected.sentence_scores]
    assert run("perplexity t.txt --model lm.arpa -sl -b")[1].split() == scores
    out = run("perplexity t.jsonl --hyp-column t --model lm.arpa -sl --keep-column t")[1]
    assert out.splitlines()[-1].startswith(f"42\tperplexity|{expected.signature} = {scores[-1]} (")
    assert out.endswith("unknown_words = 1)\t=unheard of\n")


def test_memory_does_not_follow_the_text(run, expected, write_lines, monkeypatch):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 1 << 15)
    size = write_lines("long.txt", TRAINING * 1000).stat().st_size
    for line in "perplexity {} --model lm.arpa -sl -b", "train-lm {} --discount-fallback":
        run(line.format("t.txt") + " -o out")
        tracemalloc.start()
        assert run(line.format("long.txt") + " -o out --workers 1")[0] == 0
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < size * 1.5 if "train" in line else peak < size / 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("perplexity t.txt --train lm.arpa", "not a text: score a text with it by --model"),
        ("perplexity t.txt --train lm.bin", "KenLM binary"),
        ("train-lm lm.arpa -o out", "is a language model, not a text"),
        ("perplexity lm.arpa --model t.txt", "t.txt is not an ARPA file"),
        ("perplexity t.txt --model lm.bin", "KenLM binary"),
        ("perplexity t.txt --model lm.arpa --order 2", "--order does not apply with --model"),
        ("perplexity t.txt --model lm.arpa -o out.csv", "add -sl"),
        ("perplexity t.txt --model lm.arpa -o lm.arpa", "also an input"),
        ("perplexity t.txt --train t.txt --scheduler x", "applies to --model"),
        ("train-lm t.txt -o t.txt", "also an input"),
        ("train-lm t.txt -o out", "with --discount-fallback"),
    ],
)
def test_a_mistake_gets_one_message_and_no_file(run, expected, line, message):
    Path("lm.bin").write_bytes(b"mmap lm http://kheafield.com/code format version 5\n\0\0\0\x80?")
    status, out, err = run(line)
    assert (status, out, err.count("\n"), list(Path().glob("out*"))) == (1, "", 1, [])
    assert message in err


@pytest.mark.parametrize(
    "job",
    ["perplexity {} --model lm.arpa", "perplexity {0} --train {0}", "train-lm {} --discount-f"],
)
def test_kaldis_text_file_is_refused_until_its_format_is_named(run, expected, write_lines, job):
    lines = [text for text in TRAINING if text]
    write_lines("plain", lines)
    write_lines("text", [f"spk1-utt{number} {text}" for number, text in enumerate(lines)])
    status, out, err = run(job.format("text"))
    assert (status, out, "keyed" in err) == (1, "", True)
    clean = run(job.format("plain"))[:2]
    assert run(job.format("text --table-format keyed"))[:2] == clean
    assert run(job.format("text --as-is"))[0] == clean[0] == 0


def test_json_lists_the_warnings_and_strict_fails_on_them(run, expected):
    line = "perplexity t.txt --model lm.arpa -f json"
    (warning,) = json.loads(run(line)[1])["warnings"]
    assert "1 blank line" in warning
    assert run(f"{line} --strict")[0] == 1


def test_a_text_named_after_the_thresholds_is_told_to_come_first(run, expected, capfd):
    with pytest.raises(SystemExit):
        run("train-lm --discount-fallback --prune 0 1 train.txt")
    assert "after the text's name" in capfd.readouterr().err
    assert run("train-lm train.txt --discount-fallback --prune 0 1")[0] == 0


@pytest.mark.parametrize("name", ["t.jsonl", "t.csv", "latin.txt"])
def test_python_is_not_told_the_options_of_the_commands(run, expected, write_lines, name):
    write_lines("t.csv", ["t,n", "a,1"])
    Path("latin.txt").write_bytes("größer\n".encode("latin-1"))
    model = fb.BackoffModel.load("lm.arpa")
    for call in model.perplexity, fb.BackoffModel.estimate:
        with pytest.raises(fb.InputError, match=r"pass a generator of texts$"):
            call(Path(name))
    assert " --" in run(f"perplexity {name} --model lm.arpa")[2]
    with Path("t.jsonl").open(encoding="utf-8") as lines:
        assert model.perplexity(json.loads(line)["t"] for line in lines).score == expected.score


def test_calling_the_class_with_a_path_names_load():
    with pytest.raises(fb.InputError, match=r"BackoffModel\.load"):
        fb.BackoffModel("lm.arpa")


def test_a_cluster_gives_the_same_lines_and_loads_the_model_once(run, expected, small_chunks):
    backoff_cluster._loaded.cache_clear()
    options = {"n_workers": 1, "threads_per_worker": 2, "processes": False, "protocol": "tcp"}
    with (
        LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **options) as cluster,
        Client(cluster, set_as_default=False),
    ):
        Path("long.jsonl").write_bytes(Path("t.jsonl").read_bytes() * 9)
        for output in "", "-sl --keep-column t -f csv":
            line = f"perplexity long.jsonl --hyp-column t --model lm.arpa {output}"
            assert run(f"{line} --scheduler {cluster.scheduler_address}")[:2] == run(line)[:2]
    loads = backoff_cluster._loaded.cache_info()
    assert (loads.misses, loads.hits > 2) == (1, True)


@wmt22.needed
def test_the_page_keeps_clean_text_ahead_of_shuffled_and_foreign_text(run, write_lines):
    german, russian = (wmt22.lines(wmt22.reference_files(p, "A")[0]) for p in ("en-de", "en-ru"))
    clean, rng = german[::10], random.Random(0)
    shuffled = [" ".join(rng.sample(text.split(), len(text.split()))) for text in clean]
    write_lines("clean.txt", [text for text in german if text not in clean])
    crawl = [*clean, *shuffled, *russian[::10], "", " "]
    write_lines("crawl.jsonl", [json.dumps({"text": text}) for text in crawl])

    page = (Path(__file__).parents[2] / "docs/backoff-model.md").read_text("utf-8")
    job = page.partition("## In Python")[0].replace("\\\n", "")
    for line in re.findall(r"^\$ fastbleu (.*)", job, re.M):
        assert run(line)[0] == 0
    exec(re.search(r"```python\n(.*?)```", job, re.S)[1], {})

    best = [json.loads(line)["line"] for line in Path("best.jsonl").read_bytes().splitlines()]
    of_clean, of_shuffled, *others = (
        [(n - 1) // len(clean) for n in best].count(k) for k in range(4)
    )
    assert len(best) >= len(crawl) // 3
    assert others == [0, 0]  # no foreign text, and no blank one
    # A short text in any order can beat a long, rare one, so each also meets its own shuffle.
    assert of_clean > 4 * of_shuffled
    scores = [json.loads(line)["score"] for line in Path("scored.jsonl").read_bytes().splitlines()]
    ahead = [
        scores[n] < scores[n + len(clean)] for n, text in enumerate(clean) if text != shuffled[n]
    ]
    assert sum(ahead) > 0.97 * len(ahead)


@wmt22.needed
def test_the_pages_share_of_unknown_words_is_the_best_on_other_text():
    """No model, clean line or foreign line here is one that the test above judges the page by."""

    def lines(pair, reference="A"):
        return wmt22.lines(wmt22.reference_files(pair, reference)[0])

    others = lines("en-de", "B"), lines("en-ja"), lines("en-zh")
    foreign = [text for texts in others for row, text in enumerate(texts) if row % 10]
    limits, mistakes = np.array([1 / 5, 1 / 4, 1 / 3, 2 / 5, 1 / 2, 3 / 5, 2 / 3]), 0
    for english in lines("de-en"), lines("zh-en"):
        clean = english[::10]
        training = [text for text in english if text not in clean]
        words = {"tokenize": "13a", "lowercase": True}
        model = fb.BackoffModel.estimate(training, 1, discount_fallback=True, **words)
        for texts, wanted in (clean, True), (foreign, False):
            result = model.perplexity(texts, as_is=True)
            shares = result.sentence_unknown_words / (result.statistics[:, 1] - 1)
            mistakes += ((shares[:, None] < limits) != wanted).mean(axis=0)
    assert limits[mistakes.argmin()] == 1 / 3
