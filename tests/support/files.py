"""A small corpus, and ways to save it in the current folder and to check what it scores."""

import csv
import json
import random
import warnings
from pathlib import Path

import numpy as np

import fastbleu as fb
from tests.support.generated import edited, sentences

REFERENCES = sentences(40)
HYPOTHESES = [text or "a" for text in edited(REFERENCES)]
SHUFFLED = random.Random(0).sample(range(40), 40)


def save(name, content):
    """Bytes, text, or lines."""
    if not isinstance(content, bytes | str):
        content = "".join(f"{line}\n" for line in content)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def save_table(name, records):
    records = list(records)
    if name.endswith(".parquet"):
        import pyarrow as pa
        import pyarrow.parquet as pq

        Path(name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.Table.from_pylist(records), name, row_group_size=15)
    elif name.endswith(".csv"):
        with Path(name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, records[0])
            writer.writeheader()
            writer.writerows(records)
    else:
        save(
            name,
            json.dumps(records, indent=1) if name.endswith(".json") else map(json.dumps, records),
        )
    return name


def fairseq_log(order=SHUFFLED, kinds="STHDP", hypotheses=HYPOTHESES):
    yield "2024-01-01 10:00:00 | INFO | fairseq_cli.generate | loading model(s)"
    for i in order:
        lines = {
            "S": f"S-{i}\tsource",
            "T": f"T-{i}\t{REFERENCES[i]}",
            "H": f"H-{i}\t-0.41\t{'pie@@ ces' if 'D' in kinds else hypotheses[i]}",
            "D": f"D-{i}\t-0.41\t{hypotheses[i]}",
            "P": f"P-{i}\t-0.1 -0.2",
            "h": f"H-{i}\t-2.5\tthe second best",
            "d": f"D-{i}\t-2.5\tthe second best",
        }
        yield from map(lines.get, kinds)
    yield "Generate test with beam=5: BLEU4 = 30.1"


def score(hypothesis, references, **options):
    return fb.score_files(hypothesis, references, [fb.BLEU()], keep_sentences=True, **options)[0]


def assert_scores(result, hypotheses=HYPOTHESES, references=REFERENCES):
    assert np.array_equal(result.statistics, fb.bleu(hypotheses, references).statistics)


def assert_reads(hypothesis, references, expected, **options):
    """The files count as the lists do, by characters too, with every space included."""
    metrics = [fb.BLEU(), fb.ChrF(whitespace=True), fb.Overlap()]
    results = fb.score_files(hypothesis, references, metrics, keep_sentences=True, **options)
    with warnings.catch_warnings(action="ignore"):
        wanted = fb.score(*expected, metrics)
        for ours, theirs in zip(results, wanted, strict=True):
            assert np.array_equal(ours.statistics, theirs.statistics)
            assert ours.score == theirs.score
    return results
