"""The WMT22 system outputs, references and published scores, found through `FASTBLEU_WMT22`."""

import csv
import functools
import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("FASTBLEU_WMT22", ""))

needed = pytest.mark.skipif(
    "FASTBLEU_WMT22" not in os.environ,
    reason="set FASTBLEU_WMT22 to a copy of wmt-conference/wmt22-news-systems",
)


def system_file(pair, system):
    return FOLDER / f"txt/system-outputs/generaltest2022.{pair}.hyp.{system}.{pair[-2:]}"


def system_files(pair):
    return sorted(FOLDER.glob(f"txt/system-outputs/generaltest2022.{pair}.hyp.*"))


def reference_files(pair, which="all"):
    name = "*" if which == "all" else which
    return sorted(FOLDER.glob(f"txt/references/generaltest2022.{pair}.ref.{name}.*"))


@functools.cache
def lines(path):
    return path.read_bytes().decode().split("\n")[:-1]


def published(metric):
    """(pair, system, references, score) for each published score of "bleu" or "chrf"."""
    with (FOLDER / "scores/automatic-scores.tsv").open(encoding="utf-8") as table:
        return [
            (row["pair"], row["system"], row["metric"].partition("-")[2], float(row["score"]))
            for row in csv.DictReader(table, delimiter="\t")
            if row["metric"].startswith(f"{metric}-")
        ]
