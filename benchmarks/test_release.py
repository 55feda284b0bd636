"""This checkout against the last release, each in a process of its own: nothing may be slower."""

import json
import os
import sys
from pathlib import Path

import pandas as pd
import pytest

import fastbleu as fb
from benchmarks import workload
from benchmarks.other_python import interpreter
from tests.support.generated import edited

RELEASE = os.environ.get("FASTBLEU_RELEASE")

pytestmark = pytest.mark.skipif(not RELEASE, reason="--release names no checkout to compare with")

SETUP = """
import subprocess, sys
import fastbleu as fb

def command(*arguments):
    program = [sys.executable, "-P", "-m", "fastbleu", *arguments, "-bw9"]
    return subprocess.run(program, capture_output=True, check=True).stdout
"""


def strings(count):
    hypotheses, references = workload.pairs(workload.scaled(count))
    return {"hypotheses": hypotheses, "references": references}


def files(count):
    return {name: workload.write_lines(name, lines) for name, lines in strings(count).items()}


def json_lines(count):
    pairs = zip(*strings(count).values(), strict=True)
    records = (json.dumps({"h": ours, "r": theirs}, ensure_ascii=False) for ours, theirs in pairs)
    return {"table": workload.write_lines("rows.jsonl", records)}


def csv(count):
    path = workload.write_lines("rows.csv", [])
    pd.DataFrame(dict(zip("hr", strings(count).values(), strict=True))).to_csv(path)
    return {"table": path}


def systems(count):
    hypotheses, references = workload.pairs(2000)
    steps = range(workload.scaled(count, least=3))
    outputs = {f"step{step}": edited(hypotheses, 0.05, step) for step in steps}
    return {"systems": outputs, "references": references}


TABLE = "fb.score_files(table, None, [fb.BLEU()], hyp_column='h', ref_column='r')[0].score"
CASES = {
    "BLEU, 1M pairs": (strings, 1_000_000, "fb.bleu(hypotheses, references).score"),
    "chrF, 200,000 pairs": (strings, 200_000, "fb.chrf(hypotheses, references).score"),
    "TER, 200,000 pairs": (strings, 200_000, "fb.ter(hypotheses, references).score"),
    "BLEU, 500,000 rows of JSON Lines": (json_lines, 500_000, TABLE),
    "BLEU, 500,000 rows of CSV": (csv, 500_000, TABLE),
    "BLEU, 100 calls of 64 pairs": (
        strings,
        6400,
        "[fb.bleu(hypotheses[at : at + 64], references[at : at + 64]).score"
        " for at in range(0, len(hypotheses), 64)]",
    ),
    "BLEU, 5,000 pairs one at a time": (
        strings,
        5000,
        "sum(map(fb.BLEU().sentence_score, hypotheses, references))",
    ),
    "a sweep of 50 systems": (
        systems,
        50,
        "[row['BLEU'] for row in fb.sweep(systems, references).records()]",
    ),
    "the command on 2,000 lines": (files, 2000, "command(references, '-i', hypotheses)"),
}


@pytest.mark.parametrize("case", CASES)
def test_against_the_release(race, case):
    make, count, expression = CASES[case]
    values, checkout = make(count), Path(fb.__file__).parent.parent
    with (
        interpreter(sys.executable, SETUP, values, checkout) as ours,
        interpreter(sys.executable, SETUP, values, RELEASE) as theirs,
    ):
        assert Path(theirs("fb.__file__")).is_relative_to(RELEASE), "it holds no fastbleu"
        theirs(expression)  # loads or compiles its kernels
        agrees = ours(expression).__eq__
        race(
            f"Against the last release: {case}",
            lambda: ours(expression),
            reads=list(values.values()),
            peers=[race.peer("the last release", lambda: theirs(expression), agrees, target=1)],
        )
