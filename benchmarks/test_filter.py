"""`fastbleu filter` beside the command that only scores the same files, as whole processes."""

import subprocess
import sys
from itertools import compress
from pathlib import Path

import pytest

import fastbleu as fb
from benchmarks import measures, workload
from fastbleu import cli

PROGRAM = Path(sys.executable).with_name("fastbleu")
LIMIT = 40


@pytest.mark.parametrize(("name", "metric"), [("chrf", fb.ChrF()), ("bleu", fb.BLEU())])
def test_filter(race, tmp_path, name, metric):
    sides = workload.pairs(workload.scaled(1_000_000))
    hypotheses, references = (
        workload.write_lines(f"filter-{k}", side) for k, side in enumerate(sides)
    )
    scored = [references, "-i", hypotheses, "-m", name, "-q"]
    filtering = list(map(str, ["filter", *scored, "--min", LIMIT, "-o", tmp_path]))
    (result,) = fb.score(*sides, [metric])

    def agrees(done):
        passing = compress(sides[0], result.sentence_scores >= LIMIT)
        kept = (tmp_path / hypotheses.name).read_bytes().decode().split("\n")[:-1]
        return kept == list(passing) and float(done.stdout) == round(result.score, 1)

    def run(*arguments):
        return subprocess.run([PROGRAM, *arguments], capture_output=True, check=True)

    race(
        f"Filter two files of a million lines by {metric.name}, whole process",
        lambda: run(*filtering),
        reads=[hypotheses, references],
        peers=[race.peer("only scoring them", lambda: run(*scored, "-b"), agrees, target=0.5)],
        peak_megabytes=measures.extra_megabytes(lambda: cli.main(filtering)),
    )
