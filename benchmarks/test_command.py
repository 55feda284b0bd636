"""The command as a whole process, start-up included."""

import compileall
import subprocess
import sys
import time
from pathlib import Path

import sacrebleu

import fastbleu as fb
from benchmarks import workload
from benchmarks.measures import sacrebleu_peer
from tests.support import wmt22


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
            sacrebleu_peer(race, fb.BLEU(), sacrebleu.BLEU, hypotheses, [references], 20_000, 150)
        ],
    )


def test_one_test_set(race, tmp_path):
    """WMT22 de-en, or without it as many lines of the workload."""
    files = [wmt22.system_file("de-en", "JDExploreAcademy"), *wmt22.reference_files("de-en", "A")]
    if not files[0].exists():
        files = files_of("test-set", workload.pairs(1984))
    # pip has done this for the peer, but does not for an editable install.
    compileall.compile_dir(Path(fb.__file__).parent, quiet=1)
    expected = printed("fastbleu", *files)
    start = time.perf_counter()
    assert printed("fastbleu", *files, env={"NUMBA_CACHE_DIR": tmp_path}) == expected
    first_run_seconds = time.perf_counter() - start
    peer = race.peer(
        "the `sacrebleu` command", lambda: printed("sacrebleu", *files), expected.__eq__, target=2
    )
    race(
        "BLEU, one test set of 1,984 lines, whole process",
        lambda: printed("fastbleu", *files),
        reads=files,
        peers=[peer],
        first_run_seconds=first_run_seconds,
    )
