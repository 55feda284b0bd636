"""The command prints what sacrebleu prints, version aside."""

import io
import itertools
import json
import os
import re
import subprocess
import sys

import pytest
from sacrebleu import significance

from tests.support import generated
from tests.support.command import fastbleu
from tests.support.sacrebleu_command import sacrebleu_output, without_version

REFERENCES = generated.sentences(40)
ODD_PAIRS = [
    ("", "nothing was said"),
    ("no match here", "quite other words"),
    ("A B", "a b"),
    ("x", "x"),
    ("said too much  ", ""),
    ("今天 天气很好。", "今天天气不好。"),
]
FILES = {
    "ref.txt": REFERENCES + [reference for _, reference in ODD_PAIRS],
    "ref2.txt": generated.edited(REFERENCES, 0.2, seed=9) + ["a x said"] * 4 + ["", "好"],
    **{
        name: generated.edited(REFERENCES, rate, seed) + [hypothesis for hypothesis, _ in ODD_PAIRS]
        for name, rate, seed in [("a.txt", 0.3, 1), ("b_%.txt", 0.33, 2), ("c.txt", 0.6, 3)]
    },
}
# sacrebleu's TER is slow, so it gets the last of these lines, with their first words. Among so few,
# the line in Chinese would make the test set a mixed one.
FILES |= {
    f"short-{name}": [" ".join(line.split(" ")[:7]) for line in lines[-15:-1]]
    for name, lines in FILES.items()
}
SHORT_SYSTEMS = "-i short-a.txt short-b_%.txt short-c.txt"
SYSTEMS = "ref.txt -i a.txt b_%.txt c.txt"

SCORING = [
    "",
    *("-lc", "--lowercase", "--force"),
    *(f"-tok {name}" for name in ("13a", "intl", "zh", "char", "none")),
    *("--tokenize intl", "-l en-zh", "--language-pair zh-en", "-l en-zh -tok char"),
    *("-l en-ja", "-l en-ko", "-tok ja-mecab -lc"),
    *(f"-s {method}" for method in ("none", "floor", "add-k", "exp")),
    *("-s floor -sv 0.01", "--smooth-method add-k --smooth-value 2", "-s exp -sv 0.5"),
    *(
        f"-m chrf {flags}"
        for flags in (
            *("", "-lc", "-cc 3", "-cw 2", "--chrf-char-order 4 --chrf-word-order 1"),
            *("--chrf-beta 1", "--chrf-beta 3 -cw 2", "--chrf-whitespace", "--chrf-lowercase"),
            "--chrf-eps-smoothing",
        )
    ),
]
TER_FLAGS = ["--ter-case-sensitive", "--ter-normalized", "--ter-no-punct", "--ter-asian-support"]
FORMATS = ["", "-f text", "--format latex"]
STYLES = ["", "-b", "-sh -w 4", "--short --width 0", "--score-only -w 2"]
METRICS = ["", "--metrics chrf", "-m bleu chrf", "-m chrf bleu -cw 2"]


def combined(*choices):
    return [" ".join(filter(None, flags)) for flags in itertools.product(*choices)]


@pytest.fixture(autouse=True)
def _files(write_lines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("SACREBLEU_FORMAT", "SACREBLEU_SEED"):
        monkeypatch.delenv(name, raising=False)
    for name, lines in FILES.items():
        write_lines(name, lines)


@pytest.fixture
def both(command, monkeypatch):
    """Our output and sacrebleu's."""

    def run(flags, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        status, ours, errors = command(*flags.split(), "--blank-ref", "empty")
        assert status == 0, errors
        theirs = sacrebleu_output(*flags.split(), stdin=stdin)
        return comparable(ours), comparable(theirs)

    return run


@pytest.fixture(autouse=True)
def _no_warnings_in_json(monkeypatch):
    """These files have empty lines, and our JSON would list a warning that sacrebleu's has not."""
    monkeypatch.setattr("fastbleu.cli.commands.score.with_warnings", lambda _, text: text)


def comparable(output):
    """The notes under a paired test are in our own words, on as many lines."""
    notes = re.compile(r"^ - Each system is .*?(?=^-+\nMetric signatures)", re.S | re.M)
    return notes.sub(lambda found: "\n" * found[0].count("\n"), without_version(output))


def pasted(*names):
    return "".join("\t".join(row) + "\n" for row in zip(*map(FILES.get, names), strict=True))


@pytest.mark.parametrize("flags", SCORING)
def test_scoring_flags(both, flags):
    for job in ("ref.txt -i a.txt -w 6", "ref.txt ref2.txt --input a.txt -w 6 -sl"):
        ours, theirs = both(f"{job} {flags}")
        assert ours == theirs


@pytest.mark.parametrize("job", ["ref.txt -i a.txt", "ref.txt -i a.txt -ci -cin 20", SYSTEMS])
@pytest.mark.parametrize("metrics", METRICS)
def test_formatting_flags(both, job, metrics):
    for flags in combined(FORMATS, STYLES):
        ours, theirs = both(f"{job} {metrics} {flags}")
        assert ours == theirs, flags


@pytest.mark.parametrize("metric", ["bleu", "chrf"])
def test_formatting_flags_at_sentence_level(both, small_chunks, metric):
    for flags in FORMATS + STYLES:
        ours, theirs = both(f"ref.txt -i a.txt --sentence-level -m {metric} {flags}")
        assert ours == theirs, flags


@pytest.mark.parametrize(
    "flags",
    [
        "--confidence",
        "--confidence --confidence-n 1",
        "-ci -cin 41 -m chrf -w 3",
        "-cin 5",
        "-m bleu bleu",
        "--quiet --no-color",
        "-q -nc -e utf-8",
    ],
)
def test_other_flags_for_one_system(both, flags):
    ours, theirs = both(f"ref.txt ref2.txt -i a.txt {flags}")
    assert ours == theirs


@pytest.mark.parametrize(
    "flags",
    [
        *combined(
            ["-pbs -pbsn 60", "-par -parn 100"],
            ["-f text", "-f latex", "-f text -sh -w 3 -b"],
            ["", "-m chrf bleu"],
        ),
        "--paired-bs -f text",
        "--paired-bs --paired-bs-n 30 -f text --paired-jobs 1",
        "--paired-ar --paired-ar-n 64 -j 1 -m bleu chrf",
        "a.txt -par -parn 50",
    ],
)
def test_paired_tests(both, flags):
    ours, theirs = both(f"{SYSTEMS} {flags}")
    assert ours == theirs


def test_paired_bootstrap_as_json_differs_only_by_sacrebleus_float32(both):
    ours, theirs = map(json.loads, both(f"{SYSTEMS} -pbs -pbsn 60"))
    assert [list(record["BLEU"]) for record in ours] == [list(record["BLEU"]) for record in theirs]
    assert ours == [record | {"BLEU": pytest.approx(record["BLEU"], abs=1e-5)} for record in theirs]


@pytest.mark.parametrize("flags", [*combined(*(["", flag] for flag in TER_FLAGS)), "-lc -tok char"])
def test_ter_flags(both, flags):
    for job in ("short-ref.txt", "short-ref.txt short-ref2.txt short-c.txt -sl"):
        ours, theirs = both(f"{job} -i short-a.txt -m ter -w 9 {flags}")
        assert ours == theirs


@pytest.mark.parametrize("references", ["short-ref.txt", "short-ref.txt short-ref2.txt"])
@pytest.mark.parametrize(
    "job",
    [
        "-i short-a.txt -m ter",
        "-i short-a.txt -m ter -sl",
        "-i short-a.txt -m bleu chrf ter",
        "-i short-a.txt -m ter bleu -ci -cin 20",
        f"{SHORT_SYSTEMS} -m ter chrf",
        f"{SHORT_SYSTEMS} -m ter -par -parn 100",
        f"{SHORT_SYSTEMS} -m bleu ter -pbs -pbsn 60",
    ],
)
def test_ter_in_every_report(both, monkeypatch, references, job):
    # A resample that ties counts for us and not for sacrebleu. With whole edits, many do.
    p_value = significance._compute_p_value
    monkeypatch.setattr(
        significance, "_compute_p_value", lambda gaps, observed: p_value(gaps, observed - 1e-9)
    )
    # sacrebleu fails to write TER's paired bootstrap as JSON.
    styles = ["-f text", "-f text -sh -w 3", "-f latex -b", *([] if "-pbs" in job else ["-sh"])]
    for flags in styles:
        ours, theirs = both(f"{references} {job} {flags}")
        assert ours == theirs, flags


@pytest.mark.parametrize("value", ["text", "JSON", "latex", "nonsense"])
@pytest.mark.parametrize("job", ["ref.txt -i a.txt", f"{SYSTEMS} -f text", "ref.txt -i a.txt -sl"])
def test_the_environment_overrides_the_format(both, monkeypatch, value, job):
    monkeypatch.setenv("SACREBLEU_FORMAT", value)
    ours, theirs = both(job)
    assert ours == theirs


@pytest.mark.parametrize(
    "job", ["ref.txt -i a.txt -ci -cin 50", f"{SYSTEMS} -pbs -pbsn 50", f"{SYSTEMS} -par -parn 50"]
)
def test_the_environment_sets_the_seed(both, monkeypatch, job):
    monkeypatch.setenv("SACREBLEU_SEED", "7")
    ours, theirs = both(f"{job} -f text -w 3")
    assert ours == theirs
    assert "|seed:7|" in ours
    monkeypatch.setenv("SACREBLEU_SEED", "None")
    assert all("|seed:none|" in output for output in both(f"{job} -f text"))


@pytest.mark.parametrize(
    ("systems", "flags"),
    [
        (["a.txt"], ""),
        (["a.txt"], "-sl"),
        (["a.txt"], "-ci -cin 20 -m bleu chrf"),
        (["a.txt", "ref2.txt"], "-f text"),
        (["a.txt", "c.txt", "ref2.txt"], "-m chrf bleu"),
        (["a.txt", "c.txt", "ref2.txt"], "-par -parn 50 -f text"),
    ],
)
def test_systems_on_stdin(both, small_chunks, systems, flags):
    # sacrebleu cannot read an empty hypothesis at the end of a line.
    stdin = pasted(*systems).replace("\t\n", "\tword\n")
    ours, theirs = both(f"ref.txt {flags}", stdin)
    assert ours == theirs


@pytest.mark.parametrize("flags", ["-nr 2", "--num-refs 2 -sl", "-nr 2 -m chrf"])
def test_references_between_tabs(both, tmp_path, flags):
    (tmp_path / "both.txt").write_bytes(
        pasted("ref.txt", "c.txt").replace("\t\n", "\tx\n").encode()
    )
    ours, theirs = both(f"both.txt -i a.txt {flags}")
    assert ours == theirs


def test_another_encoding(both, tmp_path):
    for name in ("ref.txt", "a.txt"):
        (tmp_path / name).write_text(pasted(name), encoding="utf-16")
    ours, theirs = both("ref.txt -i a.txt --encoding utf-16 -w 6")
    assert ours == theirs


def test_the_two_processes_agree_in_a_pipe_whatever_the_locale():
    flags = f"{SYSTEMS} -pbs -pbsn 30 -f text -m bleu chrf".split()
    environment = {"PYTHONIOENCODING": "ascii"}
    theirs = subprocess.run(
        [sys.executable, "-m", "sacrebleu", *flags],
        env=os.environ | environment,
        capture_output=True,
        check=True,
    )
    ours = fastbleu(*flags, env=environment)
    assert comparable(ours.stdout) == comparable(theirs.stdout.decode())
    assert all(line.endswith("1 empty output") for line in ours.stderr.splitlines())
