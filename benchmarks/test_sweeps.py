"""Whole processes: a sweep of many checkpoints, paired tests, and scores by group."""

import json
import subprocess
import sys

import pytest

import fastbleu as fb
from benchmarks import corpora, workload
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

    some = systems[: max(len(systems) // 8, 2)]
    blank = workload.write_lines("sweep/blank.txt", [""] * SEGMENTS)

    def theirs(paths=some):
        return run("sacrebleu", reference, "-i", *paths, "-w", 8, "--force")

    def agrees(rows):
        expected = [row["BLEU"] for row in in_order(ours())[: len(some)]]
        return [float(row["BLEU"]) for row in rows] == pytest.approx(expected, abs=1e-8)

    share = len(some) / len(systems)
    peer = race.peer("sacrebleu", theirs, agrees, share, 30, start_up=lambda: theirs([blank]))
    race(
        f"Sweep of {len(systems)} systems x {SEGMENTS:,} segments, BLEU, whole process",
        ours,
        reads=[reference, *systems],
        peers=[peer],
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


def test_results_table(race):
    """sacrebleu takes most of a minute for each system, so it is timed on two whole ones.

    Its start-up, with its work on the references, is timed on blank output and counted once. Two
    systems have one test between them, so scaling up understates its time a little.
    """
    hypotheses, references = corpora.paragraphs(workload.scaled(1000, least=50), least=1, most=3)
    outputs = [edited(hypotheses, 0.05, step) for step in range(workload.scaled(26, least=3))]
    metrics = ["-m", "bleu", "chrf", "ter", "--chrf-word-order", 2]
    reference = workload.write_lines("table/ref.txt", references)
    systems = [workload.write_lines(f"table/step{at}.txt", own) for at, own in enumerate(outputs)]
    blank = workload.write_lines("table/blank.txt", [""] * len(references))
    labels = workload.write_lines("domains.txt", (f"d{at % 5}" for at in range(len(references))))
    options = [*metrics, "--baseline", "step0", "--groups", labels, "-f", "json"]

    def ours():
        return run("fastbleu", "sweep", reference, "-i", *systems, *options)

    def theirs():
        return run("sacrebleu", reference, "-i", *systems[:2], *metrics, "--paired-ar", "--force")

    def start_up():
        return run("sacrebleu", reference, "-i", blank, *metrics, "--force")

    def agrees(rows):
        # sacrebleu leaves out the trials that tie with the real difference, as TER's often do.
        expected = [row for row in in_order(ours()) if row["group"] is None][:2]
        return all(
            row[label]["score"] == pytest.approx(own[label], abs=1e-9)
            and 0 <= (own[f"{label} p"] or 0) - (row[label]["p_value"] or 0) < most
            for row, own in zip(rows, expected, strict=True)
            for label, most in [("BLEU", 0.03), ("chrF2++", 0.03), ("TER", 0.4)]
        )

    name, share = "sacrebleu --paired-ar, no groups", 2 / len(systems)
    race(
        f"{len(outputs)} systems x {len(references):,} paragraphs, BLEU, chrF++ and TER, 5 groups, "
        "10,000 randomization trials, whole process",
        ours,
        reads=[reference, *systems],
        peers=[race.peer(name, theirs, agrees, share, target=100, start_up=start_up)],
    )


def test_report(race, tmp_path):
    hypotheses, references = corpora.paragraphs(workload.scaled(1000, least=50), least=2, most=5)
    reference = workload.write_lines("report/ref.txt", references)
    systems = [
        workload.write_lines(f"report/step{step}.txt", edited(hypotheses, 0.05, step))
        for step in range(2)
    ]
    sweep = ["fastbleu", "sweep", reference, "-i", *systems, "-f", "json"]
    page = tmp_path / "report.html"

    def ours():
        return run(*sweep, "--report", page)

    def plotted():
        return run(*sweep, "--plot", tmp_path / "plot.png")

    def agrees(table):
        shown = page.read_text(encoding="utf-8")
        return table == ours() and all(f">{row['BLEU']:.2f}<" in shown for row in table["rows"])

    race(
        f"--report on 2 systems x {len(references):,} paragraphs, whole process",
        ours,
        reads=[reference, *systems],
        peers=[race.peer("fastbleu sweep --plot", plotted, agrees, target=1 / 5)],
    )


def test_many_systems_against_a_baseline(race):
    """Time is linear in the systems if ten times as many take ten times as long."""
    hypotheses, references = workload.pairs(200)
    few = {f"step{step}": edited(hypotheses, 0.05, step) for step in range(30)}
    many = few | {f"step{step}": edited(hypotheses, 0.05, step) for step in range(30, 300)}

    def sweep(systems):
        return fb.sweep(systems, references, baseline="step0")

    def agrees(table):
        expected = {row["system"]: row["BLEU p"] for row in sweep(many).records()}
        return all(row["BLEU p"] == expected[row["system"]] for row in table.records())

    race(
        "fb.sweep of 300 systems x 200 segments against a baseline, 10,000 trials",
        lambda: sweep(many),
        reads=list(many.values()),
        peers=[
            race.peer("fastbleu on 30 systems", lambda: sweep(few), agrees, 0.1, target=1 / 1.5)
        ],
    )


def test_group_by(race):
    hypotheses, references = workload.pairs(workload.scaled(1_000_000, least=2000))
    tasks = [f"task{row * 7919 % 1000}" for row in range(len(references))]
    rows = zip(tasks, hypotheses, references, strict=True)
    lines = (json.dumps({"task": t, "hyp": h, "ref": r}, ensure_ascii=False) for t, h, r in rows)
    table = workload.write_lines("tasks.jsonl", lines)
    command = ["fastbleu", "-i", table, "--hyp-column", "hyp", "--ref-column", "ref", "-w", 10]

    def ours():
        return run(*command, "--group-by", "task")

    def agrees(ungrouped):
        whole, first, *others = ours()
        alone = fb.bleu(hypotheses[::1000], references[::1000]).score
        expected = ungrouped["score"], round(alone, 10), 999
        return (whole["score"], first["score"], len(others)) == expected

    race(
        f"--group-by, 1,000 groups in {len(references):,} rows of JSON Lines, whole process",
        ours,
        reads=[table],
        peers=[race.peer("fastbleu without groups", lambda: run(*command), agrees, target=1 / 1.2)],
    )
