"""Every metric that `-m` names gives the same numbers through every entry point.

The yardstick is `fb.score` on strings. Each metric's own tests hold that against other scorers.
"""

import csv
import inspect
import io
import json
import pickle
import re
from dataclasses import fields, replace

import numpy as np
import pytest
from distributed import Client, LocalCluster

import fastbleu as fb
from fastbleu import parallel
from fastbleu.engine import cluster
from fastbleu.metrics.catalogue import BY_NAME, TEXT_METRICS
from tests.support.captions import WORDNET
from tests.support.generated import edited, sentences

FIRST = sentences(40)
SECOND = edited(FIRST, 0.2, seed=2)
GOOD, BAD = edited(FIRST, 0.15), edited(FIRST, 0.7, seed=3)
# An empty side, and a hypothesis so long that an error rate passes 100.
GOOD[3], FIRST[5], SECOND[5], FIRST[7], SECOND[7] = "", "", "", "river", "old stone"
REFERENCES = [list(both) for both in zip(FIRST, SECOND, strict=True)]

POOLS = [
    [BAD[0], GOOD[0], FIRST[0], SECOND[0], "", GOOD[0]],
    ["river"],
    [*edited([FIRST[1]] * 70, 0.4), "river", " ".join(FIRST[:9])],
]

NAMES = [name for name in BY_NAME if name != "meteor" or WORDNET]

pytestmark = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")


@pytest.fixture(params=NAMES)
def name(request):
    return request.param


@pytest.fixture
def metric(name):
    return made(name)


@pytest.fixture
def expected(metric):
    return scored(GOOD, REFERENCES, metric)


@pytest.fixture
def named(expected):
    """The settings that the whole test set chooses. A few rows alone may choose others."""
    return expected.metric


@pytest.fixture
def files(write_lines):
    return write_lines("good", GOOD), [write_lines("first", FIRST), write_lines("second", SECOND)]


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=False,
            protocol="tcp",  # so that tasks and their outcomes are pickled
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as local,
        Client(local, set_as_default=False) as connected,
    ):
        yield connected


def made(name):
    return BY_NAME[name](**BY_NAME[name].command_names[name])


def for_parts(metric, references=REFERENCES):
    """CIDEr scores part of a corpus only if it is given the whole."""
    return replace(metric, corpus=references) if metric.awaited else metric


def scored(hypotheses, references, metric, **options):
    (result,) = fb.score(hypotheses, references, [metric], **options)
    return result


def assert_same(result, expected):
    assert (result.score, result.signature) == (expected.score, expected.signature)
    assert np.array_equal(result.statistics, expected.statistics)


def matrix_of(candidates, samples, metric):
    hypotheses = [text for text in candidates for _ in samples]
    scores = scored(hypotheses, samples * len(candidates), metric).sentence_scores
    return scores.reshape(len(candidates), len(samples))


def best_of(scores, metric):
    return int(np.argmax(scores) if metric.higher_is_better else np.argmin(scores))


def test_the_catalogue_lists_every_public_text_metric():
    public = {getattr(fb, name) for name in fb.__all__}
    assert {kind for kind in public if hasattr(kind, "command_names")} == set(TEXT_METRICS)
    assert set(BY_NAME.values()) == set(TEXT_METRICS)


def test_its_function_has_the_settings_of_its_class(name, metric, expected):
    kind = type(metric)
    function = getattr(fb, re.sub("(?<=[a-z]{4})(?=[A-Z])", "_", kind.__name__).lower())
    assert_same(function(GOOD, REFERENCES, **kind.command_names[name]), expected)
    keywords = list(inspect.signature(function).parameters.values())[2:]
    defaults = {field.name: field.default for field in fields(kind)}
    assert "normalize" in defaults
    assert {each.name: each.default for each in keywords} == defaults | {
        "workers": None,
        "progress": False,
    }


def test_rows_are_integers_that_add_up_and_stand_alone(metric, expected):
    rows, metric = expected.statistics, for_parts(metric)
    assert (rows.dtype, rows.shape) == (np.int64, (len(GOOD), metric.columns))
    assert np.isfinite(expected.sentence_scores).all()
    assert metric.from_statistics(rows.sum(axis=0)).score == expected.score
    assert metric.from_statistics(rows[:9]).score == scored(GOOD[:9], REFERENCES[:9], metric).score
    assert repr(expected).startswith(f"{metric.name} = {expected.score:.2f}")


def test_chunks_threads_and_other_metrics_change_nothing(metric, expected, small_chunks):
    everything = list(map(made, NAMES))
    assert_same(fb.score(GOOD, REFERENCES, [*everything, metric], workers=3)[-1], expected)


def test_normalize_makes_accents_equal_and_is_signed(metric):
    composed, decomposed = ([f"a caf{e} by {FIRST[0]}"] for e in ("\u00e9", "e\u0301"))
    normal = scored(decomposed, composed, for_parts(replace(metric, normalize="NFC")))
    metric = for_parts(metric)
    assert normal.score == scored(composed, composed, metric).score
    assert normal.score != scored(decomposed, composed, metric).score
    assert "normalize:NFC" in normal.signature


def test_sentence_score(named, expected):
    metric = named
    scores = list(map(metric.sentence_score, GOOD, REFERENCES))
    assert scores == expected.sentence_scores.tolist()
    assert {type(score) for score in scores} == {float}
    alone = scored(GOOD, FIRST, metric).sentence_scores
    assert list(map(metric.sentence_score, GOOD, FIRST)) == alone.tolist()


def test_tokens_score_as_their_words_do_or_are_refused(metric):
    rng = np.random.default_rng(0)
    ids, lengths = rng.integers(1, 6, (2, 30, 12)), rng.integers(1, 13, (2, 30))
    ids[np.arange(12) >= lengths[..., None]] = 0
    words = [[[f"w{token}" for token in row if token] for row in side] for side in ids]
    expected = scored(*([" ".join(row) for row in side] for side in words), metric)
    for sides in words, [fb.padded(side, pad_id=0) for side in ids]:
        needs_words = isinstance(metric, fb.METEOR) and sides is not words
        if needs_words or isinstance(metric, fb.ChrF | fb.CER | fb.ANLS):
            with pytest.raises(fb.InputError, match="needs strings"):
                scored(*sides, metric)
        else:
            assert np.array_equal(scored(*sides, metric).statistics, expected.statistics)
            matrix = fb.pairwise(*sides, for_parts(metric, sides[1]))
            assert np.array_equal(matrix.diagonal(), expected.sentence_scores)


def test_accumulators_and_states(named, expected):
    metric = named
    parts = [
        fb.Accumulator(metric, keep_sentences=True).update(GOOD[part], REFERENCES[part])
        for part in (slice(1), slice(1, 17), slice(17, None))
    ]
    summed = fb.Accumulator.from_state(metric, sum(part.state() for part in parts)).result()
    assert (summed.score, summed.signature) == (expected.score, expected.signature)
    assert_same(parts[0].update(GOOD[1:17], REFERENCES[1:17]).merge(parts[2]).result(), expected)


def test_no_other_metric_takes_its_state(name, metric):
    state = fb.Accumulator(for_parts(metric)).update(GOOD, REFERENCES).state()
    others = [made(each) for each in NAMES if each != name]
    for other in map(for_parts, [*others, replace(metric, normalize="NFC")]):
        with pytest.raises(fb.InputError, match="not made by"):
            fb.Accumulator.from_state(other, state)


def test_pickles(metric, expected):
    metric = for_parts(metric)
    half = fb.Accumulator(metric, keep_sentences=True).update(GOOD[:20], REFERENCES[:20])
    settings, result, total = pickle.loads(pickle.dumps((metric, expected, half)))
    assert (settings, hash(settings)) == (metric, hash(metric))
    assert_same(result, expected)
    assert_same(scored(GOOD, REFERENCES, settings), expected)
    assert_same(total.update(GOOD[20:], REFERENCES[20:]).result(), expected)


def test_files(metric, expected, files, small_chunks):
    assert_same(*fb.score_files(*files, [metric], keep_sentences=True), expected)


def test_dask(metric, expected, files, client, small_chunks, monkeypatch):
    monkeypatch.setattr(cluster, "CHUNKS_IN_SHARD", 4)
    assert_same(*fb.score_files(*files, [metric], keep_sentences=True, client=client), expected)


def test_the_command(name, metric, expected, files, command):
    status, output, errors = command(*files[1], "-i", files[0], "-m", name.swapcase(), "-w", 9)
    assert status == 0, errors
    report = json.loads(output)
    assert report["name"] == metric.name
    assert report["score"] == pytest.approx(expected.score, abs=1e-9)
    assert set(report["signature"].split("|")) <= set(expected.signature.split("|"))


def test_sentence_output(name, metric, expected, files, command, small_chunks):
    arguments = *files[1], "-i", files[0], "-m", name, "-sl"
    table = csv.DictReader(io.StringIO(command(*arguments, "-f", "csv")[1]))
    assert [float(row[metric.name]) for row in table] == expected.sentence_scores.tolist()
    lines = command(*arguments, "-w", 3)[1].splitlines()
    shown = [line.split(" = ")[1].split()[0] for line in lines]
    assert shown == [f"{score:.3f}" for score in expected.sentence_scores]


def test_sweeps_rank_the_better_system_first(name, metric, expected, files, write_lines, command):
    table = fb.sweep({"bad": BAD, "good": GOOD}, REFERENCES, [metric], confidence=True)
    assert (list(table), table.best) == (["good", "bad"], "good")
    assert_same(table["good"][0], expected)
    assert (expected.score > table["bad"][0].score) == metric.higher_is_better
    record = table.records()[0]
    assert record[f"{metric.name} low"] < expected.score < record[f"{metric.name} high"]
    (marked,) = (line for line in table.format("markdown").splitlines() if "**" in line)
    assert "good" in marked

    arguments = *files[1], "-i", write_lines("bad", BAD), files[0], "-m", name, "-f", "json"
    report = json.loads(command("sweep", *arguments)[1])
    assert (report["best"], report["rows"][0][metric.name]) == ("good", expected.score)


def test_groups(metric, expected):
    labels = ["even", "odd"] * (len(GOOD) // 2)
    assert (
        expected.by(labels)["odd"].score
        == scored(GOOD[1::2], REFERENCES[1::2], for_parts(metric)).score
    )


@pytest.mark.parametrize("test", ["randomization", "bootstrap"])
def test_paired_tests(metric, test):
    systems = {"bad": BAD, "good": GOOD, "copy": GOOD}
    comparison = fb.compare(systems, REFERENCES, metric, test=test)
    assert comparison.p_value("bad", "good") < 0.01
    assert comparison.p_value("good", "copy") == 1
    assert list(comparison)[-1] == "bad"


def test_a_gain_is_a_change_for_the_better(metric):
    before, after = [BAD[0], FIRST[1], GOOD[2]], [FIRST[0], BAD[1], GOOD[2]]
    comparison = fb.compare({"before": before, "after": after}, FIRST[:3], metric, trials=10)
    changes = comparison.changes("before", "after")
    assert (list(changes.gains), list(changes.losses)) == ([0], [1])


@pytest.mark.parametrize("chunk_size", [parallel.CHUNK_SIZE, 20_000])
def test_pairwise(metric, chunk_size, monkeypatch):
    metric = for_parts(metric)
    expected = matrix_of(POOLS[0], POOLS[2], metric)
    monkeypatch.setattr(parallel, "CHUNK_SIZE", chunk_size)
    assert np.array_equal(fb.pairwise(POOLS[0], POOLS[2], metric, workers=2), expected)


def test_mbr(metric):
    metric = for_parts(metric)
    weights = [[1 + place % 3 for place in range(len(pool))] for pool in POOLS]
    result = fb.mbr(POOLS, metric, weights=weights)
    for pool, shares, utilities in zip(POOLS, weights, result.utilities, strict=True):
        means = np.average(matrix_of(pool, pool, metric), axis=1, weights=shares)
        assert utilities == pytest.approx(means, rel=1e-12)
    assert result.indices.tolist() == [best_of(each, metric) for each in result.utilities]


def test_the_mbr_command_and_its_oracle(name, metric, write_lines, command):
    pool, output = POOLS[0], write_lines("winners", [])
    arguments = "mbr", write_lines("pool", pool), "-n", len(pool), "-m", name, "-o", output
    arguments += ("--cider-corpus", write_lines("corpus", FIRST))
    metric = for_parts(metric, FIRST)
    for more, winner in [
        ((), pool[best_of(matrix_of(pool, pool, metric).mean(axis=1), metric)]),
        (("-r", write_lines("gold", SECOND[:1])), SECOND[0]),
    ]:
        assert command(*arguments, *more)[0] == 0
        assert output.read_text(encoding="utf-8") == f"{winner}\n"


def test_candidates_against_references(named, small_chunks):
    metric = named
    pools = [POOLS[0], [], POOLS[1], POOLS[2][-9:]]
    references = [REFERENCES[0], FIRST[9], FIRST[7], REFERENCES[1]]
    found = fb.score_candidates(pools, references, metric, workers=2)
    for pool, theirs, scores in zip(pools, references, found, strict=True):
        assert scores.tolist() == [metric.sentence_score(text, theirs) for text in pool]
