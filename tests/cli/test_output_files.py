"""What every command does with the file after `-o`."""

import json
import os
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from fastbleu.tokenizers import external
from tests.support.generated import edited, sentences

ONE_FILE = ["mbr hyp.txt -n 6", "self-bleu hyp.txt", "perplexity hyp.txt --train ref.txt"]
COMMANDS = ["ref.txt -i hyp.txt", "ref.txt -i hyp.txt -sl", "sweep ref.txt -i hyp.txt", *ONE_FILE]


@pytest.fixture(autouse=True)
def folder(write_lines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines("ref.txt", sentences(6))
    write_lines("hyp.txt", edited(sentences(6)))


def written():
    return {path.name for path in Path().iterdir()} - {"ref.txt", "hyp.txt"}


@pytest.mark.parametrize(
    ("line", "name"),
    [(line, name) for line in COMMANDS for name in ("out.json.gz", "out.XZ", "out.xlsx")]
    + [(line, name) for line in ONE_FILE for name in ("out.csv", "out.parquet")],
)
def test_a_name_that_promises_another_format_is_refused(command, line, name):
    status, out, err = command(*line.split(), "-o", name)
    assert (status, out, err.count("\n"), written()) == (1, "", 1, set())
    assert Path(name).suffix.lower() in err.lower()


@pytest.mark.parametrize("line", COMMANDS)
def test_a_json_name_gets_json(command, line):
    assert command(*line.split(), "-o", "out.JSON")[0] == 0
    first, _ = json.JSONDecoder().raw_decode(Path("out.JSON").read_text(encoding="utf-8"))
    # The main command's JSON for a corpus is sacrebleu's, which has no version.
    assert ("format" in first) == (line != COMMANDS[0])


@pytest.mark.parametrize("line", [line for line in COMMANDS if not line.startswith("mbr")])
def test_every_command_has_the_same_limit_on_decimals(command, line):
    status, out, _ = command(*line.split(), "-w", 100, "-f", "text")
    assert status == 0
    assert re.search(r"\.\d{100}\b", out)
    for width in -1, 101:
        status, _, err = command(*line.split(), "-w", width)
        assert (status, "--width must be a whole number, from 0 to 100" in err) == (1, True)


@pytest.mark.parametrize(
    "line",
    [
        *(f"{line} -tok spm:mine" for line in [*COMMANDS, "train-lm hyp.txt --discount-fallback"]),
        "sweep ref.txt -i hyp.txt --grid tokenize 13a spm:mine",
        "sweep ref.txt -i hyp.txt --scores comet min?",
        "sweep ref.txt -i hyp.txt --baseline mine",
        "sweep ref.txt -i hyp.txt --groups mine",
        "ref.txt -i hyp.txt --groups mine",
        "ref.txt mi* -i hyp.txt",
        "mbr hyp.txt -n 1 -r mine",
        "perplexity hyp.txt --model cut-by-mine.arpa",
        "perplexity hyp.txt --model mine",
        "perplexity hyp.txt --train mine",
        "perplexity hyp.npy --mask mine",
        "train-lm hyp.txt mine",
    ],
)
def test_no_output_replaces_a_file_that_is_read(command, line):
    sentencepiece = pytest.importorskip("sentencepiece")
    with Path("mine").open("wb") as model:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(["a b c"]), model_writer=model, vocab_size=7, minloglevel=2
        )
    before = Path("mine").read_bytes()
    if "arpa" in line:
        making = "train-lm ref.txt -tok spm:mine --discount-fallback -o cut-by-mine.arpa"
        assert command(*making.split())[0] == 0
    external.models_read.clear()
    Path("link").symlink_to("mine")
    status, _, err = command(*line.split(), "-o", "link")
    assert (status, "link is also an input" in err) == (1, True)
    assert Path("mine").read_bytes() == before


@pytest.mark.parametrize(
    "line",
    [
        "ref.txt -i hyp.txt odd.txt",
        "ref.txt -i hyp.txt --groups odd.txt",
        "ref.txt -i hyp.txt --groups odd.txt -f csv",
        "mbr odd.txt -n 2 -f json",
        *(f"sweep ref.txt -i hyp.txt --groups odd.txt -f {kind}" for kind in ("json", "csv")),
        "sweep ref.txt -i hyp.txt odd.txt --changes 9 -f json",
        "sweep ref.txt -i hyp.txt odd.txt --changes 9 -f csv",
    ],
)
def test_no_table_or_json_holds_a_control_character(command, write_lines, line):
    controls = "\x1b\x9b\u202e"
    name = write_lines(f"odd{controls}", [f"{text} {controls}" for text in sentences(6)]).name
    status, out, _ = command(*(name if word == "odd.txt" else word for word in line.split()))
    assert (status, "202e" in out) == (0, True)
    assert not set(out) & set(controls)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_terminated_job_leaves_no_file(name):
    number = getattr(signal, name)
    os.mkfifo("pipe")
    arguments = [sys.executable, "-m", "fastbleu", "ref.txt", "-i", "pipe", "-sl", "-o", "out.csv"]
    heed = partial(signal.signal, number, signal.SIG_DFL)  # the tests may run under nohup
    job = subprocess.Popen(arguments, stderr=subprocess.PIPE, preexec_fn=heed)
    with job, Path("pipe").open("wb"):
        # The job reads its input, so it has begun its output.
        job.send_signal(number)
        assert (job.wait(30), job.stderr.read()) == (128 + number, b"")
    assert written() == {"pipe"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs files without a name")
def test_a_job_that_is_killed_outright_leaves_no_file():
    os.mkfifo("pipe")
    arguments = [sys.executable, "-m", "fastbleu", "ref.txt", "-i", "pipe", "-sl", "-o", "out.csv"]
    with subprocess.Popen(arguments) as job, Path("pipe").open("wb"):
        opened = [link.readlink() for link in Path(f"/proc/{job.pid}/fd").iterdir()]
        assert any(path.parent == Path.cwd() and path.name != "pipe" for path in opened)
        job.kill()
    assert written() == {"pipe"}


@pytest.mark.parametrize(
    ("line", "name"),
    [(line, "out.json") for line in COMMANDS] + [("ref.txt -i hyp.txt -sl", "out.parquet")],
)
def test_a_file_that_runs_out_of_room_is_named_and_the_old_one_stays(command, line, name):
    resource = pytest.importorskip("resource")
    command(*line.split(), "-o", name)
    old, limits = Path(name).read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        status, _, err = command(*line.split(), "-o", name, "-q")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, err.splitlines()[-1]) == (1, f"fastbleu: error: {name}: File too large")
    assert (written(), Path(name).read_bytes()) == ({name}, old)


def test_sentence_scores_stand_in_the_order_given(command):
    def columns(*metrics):
        out = command("ref.txt", "-i", "hyp.txt", "-sl", "-b", "-m", *metrics)[1]
        return list(zip(*map(str.split, out.splitlines()), strict=True))

    assert columns("chrf", "bleu") == columns("chrf") + columns("bleu")
