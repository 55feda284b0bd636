"""Whole processes: a sweep of many checkpoints, and a paired test of a few systems."""

import json
import subprocess
import sys

import pytest

from benchmarks import workload
from tests.support.generated import edited

SEGMENTS = workload.scaled(2000, least=200)


def run(*arguments):
    command = [sys.executable, "-m", *map(str, arguments)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def files(systems):
    """The references, and checkpoints that each alter a few words of the workload's output."""
    hypotheses, references = workload.pairs(SEGMENTS)
    return workload.write_lines("sweep/ref.txt", references), [
        workload.write_lines(f"sweep/step{step}/hyp.txt", edited(hypotheses, 0.05, step))
        for step in range(systems)
    ]


def in_order(table):
    return sorted(table["rows"], key=lambda row: int(row["system"].removeprefix("step")))


def test_sweep(race):
    reference, systems = files(workload.scaled(200, least=4))

    def ours():
        return run("fastbleu", "sweep", reference, "-i", *systems, "-f", "json")

    # Every system is timed, since a slice would count sacrebleu's start-up several times.
    def theirs():
        return run("sacrebleu", reference, "-i", *systems, "-w", 8, "--force")

    def agrees(rows):
        expected = [row["BLEU"] for row in in_order(ours())]
        return [float(row["BLEU"]) for row in rows] == pytest.approx(expected, abs=1e-8)

    race(
        f"Sweep of {len(systems)} systems x {SEGMENTS:,} segments, BLEU, whole process",
        ours,
        reads=[reference, *systems],
        peers=[race.peer("sacrebleu", theirs, agrees, target=30)],
    )


def test_randomization(race):
    reference, systems = files(9)
    inputs = [reference, "-i", *systems, "-m", "bleu", "chrf"]

    def ours():
        return run("fastbleu", "sweep", *inputs, "--baseline", "step0", "-f", "json")

    def theirs():
        return run("sacrebleu", *inputs, "--paired-ar", "--force")

    def agrees(rows):
        # sacrebleu leaves out the trials that tie with the real difference; here they are rare.
        return all(
            row[label]["score"] == pytest.approx(own[label], abs=1e-9)
            and 0 <= (own[f"{label} p"] or 0) - (row[label]["p_value"] or 0) < 3.5 / 10_001
            for row, own in zip(rows, in_order(ours()), strict=True)
            for label in ("BLEU", "chrF2")
        )

    race(
        f"9 systems x {SEGMENTS:,} segments, BLEU and chrF, 10,000 randomization trials, "
        "whole process",
        ours,
        reads=[reference, *systems],
        peers=[race.peer("sacrebleu --paired-ar", theirs, agrees, target=10)],
    )
