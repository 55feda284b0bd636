"""Files scored as they are read: threads, tables, a cluster's overhead, and ten million pairs."""

import json
import math
import random
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import fastbleu as fb
from benchmarks import workload
from benchmarks.measures import gil_share
from fastbleu import parallel
from fastbleu.engine import cluster

# Runs a command and prints its seconds and peak memory. A child's peak starts at that of its
# parent, so the parent must be small.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_BYTES_IN_PEAK_UNIT = 1 if sys.platform == "darwin" else 1024


@pytest.fixture(scope="module")
def sides():
    return workload.pairs(workload.scaled(1_000_000))


@pytest.fixture(scope="module")
def files(sides):
    return [workload.write_lines(f"files-{side}.txt", lines) for side, lines in enumerate(sides)]


@pytest.fixture
def expected(sides, race):
    """Asks for `race`, which silences advice about the text."""
    return fb.bleu(*sides).score


def bleu_of(hypothesis, references, **options):
    return fb.score_files(hypothesis, references, [fb.BLEU()], **options)[0].score


def test_two_workers_against_one(race, files, expected):
    def alone():
        return bleu_of(*files, workers=1)

    assert bleu_of(*files, workers=2) == expected
    race(
        "BLEU, `score_files` on 1M-line files, 2 workers",
        lambda: bleu_of(*files, workers=2),
        reads=files,
        peers=[race.peer("fastbleu, 1 worker", alone, expected.__eq__, target=1.8)],
        gil_share=gil_share(alone),
    )


@pytest.mark.parametrize("kind", ["JSON Lines", "CSV", "Parquet"])
def test_tables(race, sides, expected, tmp_path, kind):
    frame = pd.DataFrame({"prediction": sides[0], "reference": sides[1]})
    path = tmp_path / ("rows.jsonl" if kind == "JSON Lines" else f"rows.{kind.lower()}")
    if kind == "JSON Lines":
        frame.to_json(path, orient="records", lines=True, force_ascii=False)
    else:
        (frame.to_csv if kind == "CSV" else frame.to_parquet)(path)

    def score():
        return bleu_of(path, None, hyp_column="prediction", ref_column="reference")

    assert score() == expected
    race(f"BLEU, `score_files` on 1M rows of {kind}", score, reads=[path])
    path.unlink()


def printed(*arguments):
    command = [sys.executable, "-m", "fastbleu", *map(str, arguments), "-bw9"]
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


def records(**columns):
    encode = json.JSONEncoder(ensure_ascii=False).encode
    rows = zip(*columns.values(), strict=True)
    return (encode(dict(zip(columns, row, strict=True))) for row in rows)


def json_lines(sides, order, files):
    path = workload.write_lines("dump.jsonl", records(id=range(len(order)), h=sides[0], r=sides[1]))
    return [path], ["-i", path, "--hyp-column", "h", "--ref-column", "r"]


def joined_tables(sides, order, files):
    ours = workload.write_lines("h.jsonl", records(id=order, h=[sides[0][i] for i in order]))
    theirs = workload.write_lines("r.jsonl", records(id=range(len(order)), r=sides[1]))
    columns = ["--hyp-column", "h", "--ref-column", "r", "--id-column", "id"]
    return [ours, theirs], [theirs, "-i", ours, *columns]


def fairseq_log(sides, order, files):
    entry = (
        "S-{0}\t{2}\nT-{0}\t{2}\nH-{0}\t-0.41\t{1}\nD-{0}\t-0.41\t{1}\nP-{0}\t" + "-0.1234 " * 20
    )
    log = workload.write_lines(
        "generate.log", (entry.format(i, sides[0][i], sides[1][i]) for i in order)
    )
    return [log], [files[1], "-i", log, "--hyp-format", "fairseq"]


@pytest.mark.parametrize(
    ("title", "write", "slowdown"),
    [
        ("1M rows of JSON Lines", json_lines, 2.5),
        ("1M shuffled rows joined by id", joined_tables, 6),
        ("a fairseq log of 1M hypotheses out of order", fairseq_log, 6),
    ],
    ids=["jsonl", "joined", "fairseq"],
)
def test_against_line_files(race, sides, files, expected, title, write, slowdown):
    order = random.Random(0).sample(range(len(sides[0])), len(sides[0]))
    written, arguments = write(sides, order, files)
    score = f"{expected:.9f}\n"
    assert printed(*arguments) == score
    plain = race.peer(
        "fastbleu, line files",
        lambda: printed(files[1], "-i", files[0]),
        score.__eq__,
        target=1 / slowdown,
    )
    race(f"BLEU, {title}, whole process", lambda: printed(*arguments), reads=written, peers=[plain])
    for path in written:
        path.unlink()


def test_cluster(race, sides, files, expected, monkeypatch):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as local,
        Client(local, set_as_default=False) as client,
    ):
        assert bleu_of(*files, client=client) == expected

        # Pieces of a few lines each leave nothing to time but the tasks themselves.
        small = [
            workload.write_lines(f"tasks-{side}.txt", lines[: workload.scaled(3000, 300)])
            for side, lines in enumerate(sides)
        ]
        pieces = [math.ceil(path.stat().st_size / 2000) for path in small]
        with monkeypatch.context() as patch:
            patch.setattr(parallel, "CHUNK_SIZE", 2000)
            patch.setattr(cluster, "CHUNKS_IN_SHARD", 1)
            bleu_of(*small, client=client)
            start = time.perf_counter()
            bleu_of(*small, client=client)
            task_seconds = (time.perf_counter() - start) / (len(small) + sum(pieces) + min(pieces))

        start = time.perf_counter()
        bleu_of(*files, workers=1)
        rate = len(sides[0]) / (time.perf_counter() - start)
        billion_bytes = 1e9 * files[0].stat().st_size / len(sides[0])
        billion_tasks = 3 * billion_bytes / (cluster.CHUNKS_IN_SHARD * parallel.CHUNK_SIZE)
        race(
            "BLEU, 1M-line files on a Dask cluster of 2 local processes",
            lambda: bleu_of(*files, client=client),
            reads=files,
            peers=[
                race.peer(
                    "fastbleu, 2 threads", lambda: bleu_of(*files, workers=2), expected.__eq__
                )
            ],
            seconds_per_task=task_seconds,
            pairs_per_second=rate,
            billion_scoring_seconds=1e9 / rate / 64,
            billion_overhead_seconds=billion_tasks * task_seconds,
        )


@pytest.fixture(scope="module")
def growing(sides, tmp_path_factory):
    """The pairs once and ten times over. Each line gains a word that no other pair has."""
    folder = tmp_path_factory.mktemp("growing")
    paths = {times: [folder / f"{times}-{side}.txt" for side in (0, 1)] for times in (1, 10)}
    for times, both in paths.items():
        for path, lines in zip(both, sides, strict=True):
            with path.open("w", encoding="utf-8", newline="\n") as file:
                for copy in range(times):
                    file.writelines(f"{line} w{copy}x{i:x}\n" for i, line in enumerate(lines))
    yield paths
    for path in folder.iterdir():
        path.unlink()


@pytest.mark.parametrize(
    ("metric", "sentences"), [("bleu", False), ("bleu", True), ("chrf", False)]
)
def test_ten_million_pairs(race, growing, metric, sentences):
    """The aim is at most 400 MB, and at most 11 times the time of a tenth of the pairs."""

    def run(times):
        hypotheses, references = growing[times]
        command = [sys.executable, "-m", "fastbleu", references, "-i", hypotheses, "-m", metric]
        measuring = [sys.executable, "-c", _MEASURE, *command, *["-sl"] * sentences]
        seconds, peak = subprocess.run(measuring, capture_output=True, check=True).stdout.split()
        return float(seconds), int(peak) * _BYTES_IN_PEAK_UNIT / 1e6

    runs = [run(times) for times in (1, 1, 10, 1)]
    long_seconds, long_megabytes = runs.pop(2)
    seconds, megabytes = np.median(runs, axis=0)
    race(
        f"`-m {metric}{' -sl' * sentences}`, 1M lines with a growing vocabulary, whole process",
        lambda: run(1),
        reads=growing[1],
        peak_megabytes=float(megabytes),
        peak_megabytes_for_10M=long_megabytes,
        time_ratio_for_10M=float(long_seconds / seconds),
    )
