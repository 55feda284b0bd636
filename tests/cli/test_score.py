"""What the command adds to sacrebleu's, what it refuses, and how it behaves as a process."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import fastbleu as fb
from fastbleu import cli
from fastbleu.metrics.catalogue import TEXT_METRICS
from tests.support import generated
from tests.support.command import fastbleu
from tests.support.terminal import on_terminal

REFERENCES = generated.sentences(30)
OTHER_REFERENCES = [f"{text} and then some" for text in generated.edited(REFERENCES, seed=5)]
HYPOTHESES = generated.edited(REFERENCES)
BOTH = list(map(list, zip(REFERENCES, OTHER_REFERENCES, strict=True)))


@pytest.fixture(autouse=True)
def _files(write_lines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("SACREBLEU_FORMAT", "SACREBLEU_SEED", "NO_COLOR", "TERM"):
        monkeypatch.delenv(name, raising=False)
    write_lines("ref.txt", REFERENCES)
    write_lines("ref2.txt", OTHER_REFERENCES)
    write_lines("hyp.txt", HYPOTHESES)
    write_lines("copy.txt", HYPOTHESES)


@pytest.fixture
def feed(monkeypatch):
    def to_stdin(lines):
        data = "".join(f"{line}\n" for line in lines).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))

    return to_stdin


@pytest.mark.parametrize(
    ("flags", "metric"),
    [
        ("--max-order 2", fb.BLEU(max_order=2)),
        ("--weights 0.7,0.3", fb.BLEU(weights=[0.7, 0.3])),
        ("--ref-length shortest", fb.BLEU(ref_length="shortest")),
        ("--effective-order", fb.BLEU(effective_order=True)),
        ("--variant coco", fb.BLEU(variant="coco")),
        ("--variant evaluate -s add-k", fb.BLEU(variant="evaluate", smooth="add-k")),
        ("--normalize nfd", fb.BLEU(normalize="NFD")),
        ("-m chrF --normalize NFD", fb.ChrF(normalize="NFD")),
        ("-m overlap", fb.Overlap()),
        ("-m overlap -lc -l en-zh", fb.Overlap(lowercase=True, tokenize="zh")),
        ("-m overlap --overlap-order 2 --overlap-beta 0.5", fb.Overlap(order=2, beta=0.5)),
        ("--workers 1", fb.BLEU()),
    ],
)
def test_our_own_flags_reach_the_metric(command, flags, metric):
    status, output, errors = command(*f"ref.txt ref2.txt -i hyp.txt -w 20 {flags}".split())
    (expected,) = fb.score(HYPOTHESES, BOTH, [metric])
    printed = json.loads(output)
    assert (status, errors) == (0, "")
    assert (printed["name"], printed["score"]) == (metric.name, expected.score)
    assert printed["signature"] == expected.signature


def test_blank_references_can_be_missing(command, write_lines):
    write_lines("h", ["a b c d"]), write_lines("r", ["a b c d e f g h i"]), write_lines("s", [""])
    _, output, errors = command("r", "s", "-i", "h", "-b")
    assert output == "28.7\n"
    assert "note: segment 1 has a blank reference" in errors
    assert command("r", "s", "-i", "h", "-b", "--blank-ref", "empty") == (0, "100.0\n", "")
    _, output, errors = command("r", "s", "-i", "h", "-w", 2, "--blank-ref", "missing")
    assert (json.loads(output)["score"], json.loads(output)["blank-ref"]) == (28.65, "missing")
    assert not errors


def test_a_table_gives_the_score_of_its_columns(command, write_lines, feed):
    rows = [json.dumps({"p": p, "r": r}) for p, r in zip(HYPOTHESES, BOTH, strict=True)]
    write_lines("rows.jsonl", rows)
    expected = command("ref.txt", "ref2.txt", "-i", "hyp.txt")
    assert command("-i", "rows.jsonl", "--hyp-column", "p", "--ref-column", "r") == expected
    assert command("ref.txt", "ref2.txt", "-i", "rows.jsonl", "--hyp-column", "p") == expected
    feed(rows)
    assert command("--hyp-column", "p", "--ref-column", "r") == expected


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "no references"),
        ("-i hyp.txt ref.txt", "name them first"),
        ("-m bleu ref.txt -i hyp.txt", "name files before -m"),
        ("ref.txt -i absent.txt", "absent.txt: No such file"),
        ("ref.txt -i hyp.txt .", "Is a directory"),
        ("ref.txt -i hyp.txt short.txt", "short.txt has 1 line, but ref.txt has 30"),
        ("ref.txt", "stdin has 0 lines"),
        ("- -i hyp.txt -", "stdin can be read only once"),
        ("ref.txt -i hyp.txt -m bleu comet", "'comet' is not one of bleu, chrf, chrf++"),
        ("-t wmt22 -l en-de", "-t is not supported: fastbleu downloads no test sets"),
        ("--download wmt22", "--download is not supported"),
        ("--list", "--list is not supported"),
        ("ref.txt -i hyp.txt -ol de", "-ol is not supported"),
        ("ref.txt --x\x1b[2J", "--x\\x1b[2J"),
        ("ref.txt -i hyp.txt -l de", "such as en-de"),
        ("ref.txt -i hyp.txt -tok moses", "'13a'"),
        ("ref.txt -i hyp.txt -w -1", "--width"),
        ("ref.txt -i hyp.txt --weights a,b", "such as 0.5,0.5"),
        ("ref.txt -i hyp.txt --max-order 0", "max_order"),
        ("ref.txt -i hyp.txt --workers 0", "workers"),
        ("ref.txt -i hyp.txt hyp.txt", "hyp.txt is given twice"),
        ("ref.txt -i hyp.txt copy.txt -sl", "for one system"),
        ("ref.txt -i hyp.txt copy.txt -ci", "--paired-bs"),
        ("ref.txt -i hyp.txt -pbs", "needs a baseline"),
        ("ref.txt -i hyp.txt hyp.txt -par", "needs a baseline"),
        ("ref.txt -i hyp.txt copy.txt -par -pbs", "not allowed with"),
        ("ref.txt -i hyp.txt copy.txt -par -parn -5", "resamples"),
        ("ref.txt -i hyp.txt -sl -ci", "not --sentence-level"),
        ("ref.txt -i hyp.txt -o scores.csv", "add --sentence-level"),
        ("ref.txt -i hyp.txt --keep-column id", "add --sentence-level"),
        ("ref.txt -i hyp.txt -sl --keep-column id", "needs a table"),
        ("ref.txt -i hyp.txt -sl -o scores.csv.gz", "would not be compressed"),
        ("ref.txt -i hyp.txt -o absent/score.json", "absent/score.json"),
    ],
)
def test_a_mistake_gets_a_message_that_names_it(command, write_lines, feed, flags, cause):
    write_lines("short.txt", ["one line"])
    feed([])
    status, output, errors = command(*flags.split())
    assert status
    assert not output
    assert cause in errors.splitlines()[-1]


@pytest.mark.parametrize("seed", ["soon", "-1"])
def test_a_bad_seed_is_named(command, monkeypatch, seed):
    monkeypatch.setenv("SACREBLEU_SEED", seed)
    status, _, errors = command("ref.txt", "-i", "hyp.txt", "-ci")
    assert status == 1
    assert "SACREBLEU_SEED" in errors


@pytest.mark.parametrize(
    ("flags", "note"),
    [("-m chrf -lc", "--chrf-lowercase"), ("-sv 2", "ignored"), ("-d", "--detail")],
)
def test_a_flag_with_no_effect_is_pointed_out(command, flags, note):
    status, _, errors = command("ref.txt", "-i", "hyp.txt", *flags.split())
    assert status == 0
    assert note in errors


def test_force_silences_only_the_warning_on_tokenized_text(command, write_lines):
    write_lines("spaced.txt", ["the <unk> sat on it .", "so did we .", "and they ."])
    assert "tokenized already" in command("spaced.txt", "-i", "spaced.txt")[2]
    (warning,) = command("spaced.txt", "-i", "spaced.txt", "--force")[2].splitlines()
    assert "<unk>" in warning


@pytest.mark.parametrize("test", ["-pbs", "-par"])
def test_a_system_ties_with_its_copy(command, test):
    _, output, _ = command("ref.txt", "-i", "hyp.txt", "copy.txt", test)
    assert json.loads(output)[1]["BLEU"]["p_value"] == 1


@pytest.mark.parametrize("line", [0, 1, 29])
def test_a_tab_inside_a_hypothesis_on_stdin_is_an_error(command, feed, small_chunks, line):
    lines = list(HYPOTHESES)
    lines[line] = lines[line].replace(" ", "\t", 1)
    feed(lines)
    status, output, errors = command("ref.txt")
    assert (status, output) == (1, "")
    assert f"stdin, line {max(line, 1) + 1} " in errors
    assert "-i FILE" in errors
    feed(lines)
    assert command("ref.txt", "-i", "-") == command("ref.txt", "-i", "hyp.txt")


@pytest.mark.filterwarnings("ignore:.*empty output")
def test_tabs_that_end_a_line_are_spaces_or_empty_hypotheses(command, feed):
    feed(f"{text}\t \t\r" for text in HYPOTHESES)
    assert command("ref.txt") == command("ref.txt", "-i", "hyp.txt")
    systems = [[*HYPOTHESES[:-1], ""], [*REFERENCES[:-2], "", ""]]
    feed(map("\t".join, zip(*systems, strict=True)))
    printed = [record["BLEU"] for record in json.loads(command("ref.txt", "-w", 6)[1])]
    assert printed == [f"{fb.bleu(system, REFERENCES).score:.6f}" for system in systems]


def test_references_from_a_pipe_serve_several_systems(command, small_chunks, tmp_path):
    flags = ["ref2.txt", "-i", "hyp.txt", "ref.txt", "-pbs", "-m", "bleu", "chrf"]
    reading, writing = os.pipe()
    with os.fdopen(reading), os.fdopen(writing, "wb") as pipe:
        pipe.write((tmp_path / "ref.txt").read_bytes())
        pipe.close()
        assert command(f"/dev/fd/{reading}", *flags) == command("ref.txt", *flags)


def test_names_stay_text_in_a_table(command, write_lines):
    names = ["1e5", "0.10", "[a]", "*b_c", "\x1b[2J"]
    for name in names:
        write_lines(name, HYPOTHESES)
    table = command("ref.txt", "-i", *names[:2], "-f", "text")[1]
    assert " 1e5 │" in table
    assert " 0.10 │" in table
    assert "\\x1b[2J" in command("ref.txt", "-i", *names, "-f", "text")[1]
    rows = command("ref.txt", "-i", *names, "-f", "latex")[1].splitlines()
    assert [row.split()[0] for row in rows[6:8]] == ["{}[a]", r"{}*b\_c"]


def test_a_report_goes_to_a_file(command, tmp_path):
    assert command("ref.txt", "-i", "hyp.txt", "-o", "score.json") == (0, "", "")
    assert (tmp_path / "score.json").read_text() == command("ref.txt", "-i", "hyp.txt")[1]


def test_a_cluster_prints_the_same(command):
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, processes=False, **settings) as cluster:
        for flags in ("hyp.txt copy.txt -pbs", "hyp.txt -sl"):
            job = f"ref.txt ref2.txt -i {flags}".split()
            status, output, _ = command(*job, "--scheduler", cluster.scheduler_address)
            assert (status, output) == command(*job)[:2]
        Path("a.csv").write_text("id,h,r\n1,a b,a b\n2,x y,c d\n")
        Path("b.csv").write_text("id,h,r\n2,x y,c d\n1,a b,a b\n")
        Path("labels.txt").write_text("good\nbad\n")
        job = "-i a.csv b.csv --hyp-column h --ref-column r --id-column id --groups labels.txt"
        remote = command(*job.split(), "--scheduler", cluster.scheduler_address)
        assert remote[:2] == (0, command(*job.split())[1])


def modules_loaded_by(*arguments):
    script = (
        "import atexit, sys; from fastbleu import cli; "
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); cli.run()"
    )
    run = [sys.executable, "-c", script, *arguments]
    done = subprocess.run(run, capture_output=True, text=True, check=True)
    return done.stdout, set(done.stderr.split())


def test_help_lists_the_commands_and_loads_no_numba():
    output, modules = modules_loaded_by("--help")
    assert all(f"fastbleu {name}" in output for name in cli.COMMANDS)
    assert "fastbleu.cli.commands.score" in modules
    assert "numba" not in modules


def test_a_plain_run_loads_only_what_it_needs():
    modules_loaded_by("ref.txt", "-i", "hyp.txt")  # fills the cache of kernels
    _, modules = modules_loaded_by("ref.txt", "-i", "hyp.txt")
    assert "llvmlite" in modules
    unneeded = {"tabulate", "tqdm", "pyarrow", "distributed", "regex", "fastbleu.analysis"}
    assert not modules & {*unneeded, "numba", "fastbleu.metrics.catalogue"}


def test_flags_mean_the_same_whether_or_not_every_metric_is_loaded(command):
    job = ["ref.txt", "-i", "hyp.txt", "-b"]
    assert command(*job, "--rouge-sentence-break=a b") == command(*job)
    status, _, error = command(*job, "--c", "x")
    assert status == 2
    assert "--cider-corpus" in error
    # An unknown flag with one dash would be read as a known one and its value.
    others = [flag for kind in TEXT_METRICS for flag in kind.flags]
    own = {flag for kind in (fb.BLEU, fb.ChrF) for flag in kind.flags}
    assert all(one.startswith("--") for flag in set(others) - own for one in flag.spellings)


def test_version(command):
    assert command("-V") == (0, f"fastbleu {fb.__version__}\n", "")


def test_colour_is_for_terminals_that_want_it(monkeypatch):
    job = ["ref.txt", "-i", "hyp.txt", "copy.txt", "-par", "-f", "text"]
    assert "\x1b[31m(p = 1.0000)" in on_terminal(*job)
    assert "\x1b" not in on_terminal(*job, "-nc")
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in on_terminal(*job)


@pytest.mark.parametrize("source", [[], ["-i", "hyp.txt"]])
def test_progress_is_drawn_on_a_terminal_unless_quiet(monkeypatch, feed, source):
    import tqdm.auto

    at_once = tqdm.auto.tqdm
    monkeypatch.setattr(
        tqdm.auto, "tqdm", lambda **options: at_once(**options | {"delay": 0, "ncols": 80})
    )
    feed(HYPOTHESES)
    assert "segments/s" in on_terminal("ref.txt", *source, stream="stderr")
    feed(HYPOTHESES)
    assert on_terminal("ref.txt", *source, "-q", stream="stderr") == ""


def test_the_process_reads_stdin_and_is_silent_in_a_pipe():
    done = fastbleu("ref.txt", "-b", stdin="\n".join(HYPOTHESES))
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == f"{fb.bleu(HYPOTHESES, REFERENCES).score:.1f}\n"


@pytest.mark.parametrize(
    ("redirection", "status", "messages"), [(">&-", 1, 1), (">/dev/full", 1, 1), ("2>&-", 0, 0)]
)
def test_a_stream_that_cannot_be_written_brings_no_traceback(redirection, status, messages):
    if "/dev/full" in redirection and sys.platform != "linux":
        pytest.skip("needs /dev/full")
    line = f'PYTHONUNBUFFERED= "$0" -m fastbleu ref.txt -i hyp.txt {redirection}'
    done = subprocess.run(["sh", "-c", line, sys.executable], capture_output=True, check=False)
    assert (done.returncode, len(done.stderr.splitlines())) == (status, messages)
