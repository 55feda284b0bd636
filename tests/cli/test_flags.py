"""The names that `-m` takes, and how flags are spelled."""

import json

import pytest

import fastbleu as fb
from fastbleu.metrics.catalogue import BY_NAME
from tests.support.generated import edited, sentences

REFERENCES = sentences(20)
HYPOTHESES = edited(REFERENCES)


@pytest.fixture
def files(write_lines):
    return write_lines("ref", REFERENCES), "-i", write_lines("hyp", HYPOTHESES)


def test_a_flag_may_be_cut_short_where_no_other_begins_alike(command, files):
    expected = command(*files, "-m", "wer", "--wer-lowercase", "--width", "4")
    assert expected[0] == 0
    assert command(*files, "-mwer", "--wer-lower", "--wi=4") == expected
    status, _, errors = command(*files, "--wer")
    assert status == 2
    assert "--wer-lowercase" in errors


def test_chrf_plus_plus_has_word_order_2_and_may_stand_beside_chrf(command, files):
    output = command(*files, "-m", "chrf", "chrF++", "-cw", "1", "-w", "9")[1]
    assert [(each["name"], each["score"]) for each in json.loads(output)] == [
        (name, pytest.approx(fb.chrf(HYPOTHESES, REFERENCES, word_order=order).score, abs=1e-9))
        for name, order in (("chrF2+", 1), ("chrF2++", 2))
    ]
    assert json.loads(command(*files, "-m", "chrf", "chrf++", "-cw", "2")[1])["name"] == "chrF2++"


def test_a_grid_leaves_chrf_plus_plus_its_word_order(command, files):
    grid = "--grid", "chrf-word-order", "0", "2", "1", "--grid", "chrf-beta", "2", "3"
    report = json.loads(command("sweep", *files, "-m", "chrf++", "chrf", *grid, "-f", "json")[1])
    (row,) = report["rows"]
    assert [(label, row[label]) for label in report["signatures"]] == [
        (result.metric.name, result.score)
        for order in (2, 0, 1)
        for beta in (2, 3)
        for result in [fb.chrf(HYPOTHESES, REFERENCES, word_order=order, beta=beta)]
    ]
    assert "changes none of the metrics" in command("sweep", *files, "-m", "chrf++", *grid)[2]


@pytest.mark.parametrize("subcommand", [[], ["sweep"], ["mbr"]])
def test_an_unknown_metric_is_told_the_known_ones(command, files, subcommand):
    status, _, errors = command(*subcommand, *files[1:], "-m", "bleu", "comet")
    assert status != 0
    assert f"'comet' is not one of {', '.join(BY_NAME)}" in errors
    assert "name files before -m" in command(*subcommand, *files[1:], "-m", "bleu", files[0])[2]


@pytest.mark.parametrize(
    ("metric", "idle", "own"),
    [
        ("wer", "--ter-no-punct", "--wer-no-punct"),
        ("ter", "--wer-no-punct", "--ter-no-punct"),
        ("chrf", "-lc", "--chrf-lowercase"),
        ("bleu", "--chrf-lowercase", "--lowercase"),
    ],
)
def test_another_metrics_flag_names_this_ones(metric, idle, own, command, write_lines):
    files = (
        write_lines("r", ["The cat, we said, sat"]),
        "-i",
        write_lines("h", ["the cat we said sat"]),
        "--as-is",
    )
    _, ignored, warning = command(*files, "-b", idle, "-m", metric)
    assert f"use {own}" in warning
    _, followed, silence = command(*files, "-b", idle, own, "-m", metric)
    assert (followed != ignored, silence) == (True, "")
