"""A group's score, interval and test are those of its segments alone."""

import csv
import io
import json
import pickle
import statistics
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import fastbleu as fb
from fastbleu.inputs import labels as labels_module
from fastbleu.metrics.catalogue import TEXT_METRICS
from fastbleu.ranking import tabulation
from tests.support.generated import edited, sentences

REFERENCES = [text.encode("ascii", "replace").decode() for text in sentences(60)]
SYSTEMS = {name: edited(REFERENCES, rate, 3) for name, rate in [("a", 0.4), ("b", 0.3), ("c", 0.1)]}
LABELS = ["social", "news", None, "news", "news"] * 12


def only(label, items):
    return [item for item, own in zip(items, LABELS, strict=True) if own == label]


@pytest.mark.parametrize("kind", TEXT_METRICS)
def test_each_group_equals_its_segments_alone(kind):
    (whole,) = fb.score(SYSTEMS["c"], REFERENCES, [kind()])
    groups = whole.by(LABELS)
    assert list(groups) == ["social", "news", None]
    metric = whole.metric if kind is fb.CIDEr else kind()  # with the whole set's frequencies
    for label, result in groups.items():
        (alone,) = fb.score(only(label, SYSTEMS["c"]), only(label, REFERENCES), [metric])
        assert (type(result), repr(result)) == (type(alone), repr(alone))
        assert (result.score, result.signature) == (alone.score, alone.signature)
        assert np.array_equal(result.sentence_scores, alone.sentence_scores)


def test_perplexity_has_groups_too():
    logprobs, texts = [[-1.0, -2.0], [-0.5], [-3.0]], ["a b", "c", "d"]
    groups = fb.perplexity(logprobs, texts=texts).by(["x", "y", "x"])
    assert repr(groups["x"]) == repr(fb.perplexity(logprobs[::2], texts=texts[::2]))


@pytest.mark.parametrize(
    "form",
    [iter, pd.Series, pd.Categorical, pa.array, lambda labels: np.array(labels, object)],
    ids=["iterator", "series", "categorical", "arrow", "array"],
)
def test_labels_in_any_container(form):
    sizes = {
        label: one.segments for label, one in fb.chrf(*[REFERENCES] * 2).by(form(LABELS)).items()
    }
    assert sizes == {"social": 12, "news": 36, None: 12}


def test_every_null_is_one_group_and_numbers_stay_numbers():
    result = fb.chrf(REFERENCES[:6], REFERENCES[:6])
    labels = [float("nan"), None, np.float32("nan"), pd.NA, pd.NaT, np.int8(3)]
    assert [(type(k), v.segments) for k, v in result.by(labels).items()] == [
        (type(None), 5),
        (int, 1),
    ]
    assert list(result.by(np.array([2, 0, 2, 0, 1, 1]))) == [2, 0, 1]
    assert list(result.by([("de", 1)] * 6)) == [("de", 1)]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (LABELS[1:], "59 labels for 60 segments"),
        ([], "0 labels for 60 segments"),
        ("x" * 60, "a label for each segment"),
        ([["news"]] * 60, "cannot be a label"),
        (np.zeros((60, 2)), "one column"),
        (range(60), "limit of 50"),
    ],
)
def test_bad_labels(labels, cause, monkeypatch):
    monkeypatch.setattr(labels_module, "MAX_GROUPS", 50)
    with pytest.raises(fb.InputError, match=cause):
        fb.bleu(SYSTEMS["a"], REFERENCES).by(labels)
    with pytest.raises(fb.InputError, match=cause):
        fb.sweep(SYSTEMS, REFERENCES, groups=labels, keep_going=True)


def test_a_result_without_rows_or_labels_says_what_it_needs():
    result = fb.Accumulator(fb.BLEU()).update(SYSTEMS["a"], REFERENCES).result()
    with pytest.raises(fb.InputError, match="keep_sentences=True"):
        result.by(LABELS)
    with pytest.raises(fb.InputError, match="group_by="):
        result.by()


@pytest.fixture
def table_file(write_lines):
    rows = zip(SYSTEMS["a"], REFERENCES, LABELS, strict=True)
    return write_lines("a.jsonl", (json.dumps({"h": h, "r": r, "g": g}) for h, r, g in rows))


@pytest.mark.parametrize("keep", [False, True])
def test_files_add_up_their_groups_over_chunks(table_file, small_chunks, keep):
    metrics = [fb.BLEU(), fb.TER()]
    options = {"hyp_column": "h", "ref_column": "r", "group_by": "g", "keep_sentences": keep}
    found = fb.score_files(table_file, None, metrics, **options)
    for result, in_memory in zip(found, fb.score(SYSTEMS["a"], REFERENCES, metrics), strict=True):
        groups, expected = pickle.loads(pickle.dumps(result)).by(), in_memory.by(LABELS)
        assert repr(groups) == repr(expected)
        assert bool(result._groups.codes) == keep  # nothing else grows with the segments
        if keep:
            assert np.array_equal(groups["news"].statistics, expected["news"].statistics)


def test_the_limit_on_groups_holds_across_chunks(table_file, small_chunks, monkeypatch):
    monkeypatch.setattr(labels_module, "MAX_GROUPS", 50)
    with pytest.raises(fb.InputError, match="limit of 50"):
        fb.score_files(table_file, None, [fb.BLEU()], hyp_column="h", ref_column="r", group_by="r")


@pytest.mark.parametrize(("room", "keep"), [(1, False), (1 << 27, True)])
@pytest.mark.parametrize("test", ["randomization", "bootstrap"])
def test_a_sweeps_group_is_the_sweep_of_its_segments(test, room, keep, monkeypatch):
    monkeypatch.setattr(tabulation, "_BYTES_WAITING", room)
    numbers = {name: np.random.default_rng(ord(name)).normal(size=60) for name in SYSTEMS}
    options = {"baseline": "b", "test": test, "correction": "holm", "confidence": True}
    options |= {"resamples": 200, "ranks": keep, "lengths": True, "keep_sentences": keep}

    def sweep(part, **more):
        outside = fb.Scores("judge", {name: part(own) for name, own in numbers.items()})
        systems = {name: part(texts) for name, texts in SYSTEMS.items()}
        return fb.sweep(
            systems, part(REFERENCES), [fb.WER(), fb.BLEU(), outside], **options, **more
        )

    table = sweep(list, groups=LABELS)
    assert list(table.groups) == ["social", "news", None]
    for label, group in table.groups.items():
        alone = sweep(lambda items, label=label: only(label, items))
        assert (group.records(), group.signatures) == (alone.records(), alone.signatures)
        assert (group["b"][0]._rows is not None) == keep
    for record, plain in zip(table.records(), sweep(list).records(), strict=False):
        assert record.items() >= plain.items()
    assert str(pickle.loads(pickle.dumps(table))) == str(table)


def test_records_tell_the_whole_from_every_group():
    labels = [None, "", 1, "1", "(no label)"] * 12
    table = fb.sweep({"a": SYSTEMS["a"]}, REFERENCES, groups=labels)
    whole, *groups = csv.DictReader(io.StringIO(table.format("csv")))
    assert (whole["group"], whole["segments"]) == ("", "60")
    assert [row["group"] for row in groups] == [
        "(no label)",
        "(empty)",
        "1",
        "1 #2",
        "(no label) #2",
    ]
    assert {(row["segments"], row["BLEU mean of groups"]) for row in groups} == {("12", "")}
    mean = statistics.mean(float(row["BLEU"]) for row in groups)
    assert float(whole["BLEU mean of groups"]) == pytest.approx(mean, abs=1e-12)
    assert abs(float(whole["BLEU"]) - mean) > 1e-3


def test_few_groups_stand_side_by_side_and_many_one_below_another():
    table = fb.sweep(SYSTEMS, REFERENCES, groups=LABELS)
    header, _, first, *_ = (line.split("|") for line in table.format("markdown").split("\n"))
    cells = {key.strip(): cell.strip(" *") for key, cell in zip(header, first, strict=True)}
    scores = [group["c"][0].score for group in table.groups.values()]
    assert list(cells.items())[3:] == [
        ("social (n=12) BLEU", f"{scores[0]:.2f}"),
        ("news (n=36) BLEU", f"{scores[1]:.2f}"),
        ("(no label) (n=12) BLEU", f"{scores[2]:.2f}"),
        ("All segments (n=60) BLEU", f"{table['c'][0].score:.2f}"),
        ("Mean of groups BLEU", f"{sum(scores) / 3:.2f}"),
    ]
    table = fb.sweep(SYSTEMS, REFERENCES, groups=[f"g{at % 12}" for at in range(60)])
    rows = [" ".join(line.split()) for line in str(table).split("\n")]
    mean = statistics.mean(group["c"][0].score for group in table.groups.values())
    assert f"All segments 60 1 c • {table['c'][0].score:.2f}" in rows
    assert f"g11 5 1 c • {table.groups['g11']['c'][0].score:.2f}" in rows
    assert f"Mean of groups c • {mean:.2f}" in rows


def test_a_plot_has_a_panel_for_each_group():
    table = fb.sweep(SYSTEMS, REFERENCES, [fb.BLEU(), fb.WER()], groups=LABELS)
    panels = table.plot().axes
    titles = ["All segments (n=60)", "social (n=12)", "news (n=36)", "(no label) (n=12)"]
    assert [panel.get_legend().get_title().get_text() for panel in panels] == titles * 2
    drawn = [line.get_xdata()[0] for line in panels[6].lines[:3]]
    assert drawn == [table.groups["news"][name][1].score for name in table]
    with pytest.warns(fb.InputWarning, match="largest 8 of 20 groups"):
        figure = fb.sweep(SYSTEMS, REFERENCES, groups=list(range(20)) * 3).plot()
    assert len(figure.axes) == 9


def test_a_caveat_on_a_corpus_score_comes_with_the_result(write_lines, command):
    answers, gold = ["yes", "no", "Paris"], ["yes", "no", "it is in Paris"]
    path, other = write_lines("answers.txt", answers), write_lines("gold.txt", gold)
    for scored in [
        lambda: fb.bleu(answers, gold),
        lambda: fb.Accumulator(fb.BLEU()).update(answers, gold).result(),
        lambda: fb.score_files(path, other, [fb.BLEU()])[0],
        lambda: fb.bleu(answers + REFERENCES, answers + REFERENCES).by([0] * 3 + [1] * 60)[0],
    ]:
        with pytest.warns(fb.InputWarning, match="corpus BLEU is 0") as caught:
            result = scored()
        assert [warning.filename for warning in caught] == [__file__]
        with warnings.catch_warnings(action="error"):
            assert result.score == 0
    assert "BLEU is 0" in command(other, "-i", path)[2]
    for options in [], ["-f", "jsonl"], ["-f", "csv"]:
        assert command(path, "-i", path, "-sl", "-q", *options)[::2] == (0, "")


def test_a_sweep_advises_once_on_groups_of_short_segments():
    texts, labels = ["yes", "no", *REFERENCES], ["x", "y", *["long"] * 60]
    with pytest.warns(fb.InputWarning, match="^a, group 'x': no hypothesis has 4") as caught:
        str(fb.sweep({"a": texts, "b": texts}, texts, groups=labels))
    assert len(caught) == 1


@pytest.mark.parametrize("keep", [False, True])
def test_groups_on_a_cluster(table_file, small_chunks, keep):
    distributed = pytest.importorskip("distributed")
    options = {"hyp_column": "h", "ref_column": "r", "group_by": "g", "keep_sentences": keep}
    with distributed.Client(
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        n_workers=1,
        dashboard_address="127.0.0.1:0",
    ) as client:
        (result,) = fb.score_files(table_file, None, [fb.BLEU()], client=client, **options)
    assert repr(result.by()) == repr(fb.bleu(SYSTEMS["a"], REFERENCES).by(LABELS))
