"""Each way to a corpus score, as a function of hypotheses, references, a metric and a folder."""

import json
import random

import pytest

import fastbleu as fb

_WORDS = "the river grows quietly under an old bridge where we walk home late every evening".split()  # noqa: SIM905


def english(count, changed=None):
    """Plain lines in lower case. In each, the word at `changed` is another one."""
    rng = random.Random(0)
    rows = [rng.sample(_WORDS, rng.randint(6, 12)) for _ in range(count)]
    return [
        " ".join("stone" if at == changed else word for at, word in enumerate(row)) for row in rows
    ]


def _strings(hypotheses, references, metric, folder):
    return fb.score(hypotheses, references, [metric])[0]


def _table(hypotheses, references, metric, folder):
    rows = (json.dumps({"h": h, "r": r}) for h, r in zip(hypotheses, references, strict=True))
    (path := folder / "rows.jsonl").write_text("\n".join(rows))
    return fb.score_files(path, None, [metric], hyp_column="h", ref_column="r")[0]


def _accumulator(hypotheses, references, metric, folder):
    half, total = (len(hypotheses) + 1) // 2, fb.Accumulator(metric)
    total.update(hypotheses[:half], references[:half])
    return total.update(hypotheses[half:], references[half:]).result()


def _sweep(hypotheses, references, metric, folder):
    return fb.sweep({"only": hypotheses}, references, metric)["only"][0]


ROUTES = {"strings": _strings, "table": _table, "accumulator": _accumulator, "sweep": _sweep}

on_every_route = pytest.mark.parametrize("route", ROUTES)
