"""The command as a whole process, start-up included."""

import subprocess
import sys
import time
from pathlib import Path

import sacrebleu

import fastbleu as fb
from benchmarks import workload
from benchmarks.corpora import paragraphs
from benchmarks.measures import sacrebleu_peer


def printed(program, hypotheses, references, env=None):
    command = [Path(sys.executable).with_name(program), references, "-i", hypotheses, "-bw9"]
    return subprocess.run(command, capture_output=True, check=True, text=True, env=env).stdout


def files_of(name, sides):
    return [workload.write_lines(f"{name}-{side}.txt", lines) for side, lines in enumerate(sides)]


def test_a_million_lines(race):
    hypotheses, references = workload.pairs(workload.scaled(1_000_000))
    files = files_of("million", [hypotheses, references])
    assert printed("fastbleu", *files) == f"{fb.bleu(hypotheses, references).score:.9f}\n"
    race(
        "BLEU, 1M-line files, whole process",
        lambda: printed("fastbleu", *files),
        reads=files,
        peers=[
            sacrebleu_peer(race, fb.BLEU(), sacrebleu.BLEU, hypotheses, [references], 40_000, 150)
        ],
    )


def test_one_test_set(race, tmp_path):
    files = files_of("test-set", paragraphs(workload.scaled(1000), 1, 4))
    expected = printed("fastbleu", *files)
    start = time.perf_counter()
    assert printed("fastbleu", *files, env={"NUMBA_CACHE_DIR": tmp_path}) == expected
    first_run_seconds = time.perf_counter() - start
    peer = race.peer(
        "the `sacrebleu` command", lambda: printed("sacrebleu", *files), expected.__eq__, target=0.7
    )
    race(
        "BLEU, one test set of 1,000 paragraphs, whole process",
        lambda: printed("fastbleu", *files),
        reads=files,
        peers=[peer],
        first_run_seconds=first_run_seconds,
    )
