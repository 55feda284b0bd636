import pickle

import numpy as np
import pytest

import fastbleu as fb
from fastbleu.ranking.resampling import confidence_intervals, holm, p_values
from tests.support.generated import edited, sentences

TESTS = ["randomization", "bootstrap"]
METRICS = [fb.BLEU(), fb.ChrF(word_order=2), fb.Overlap()]

REFERENCES = sentences(100)
SYSTEMS = {
    "base": edited(REFERENCES, 0.3, 1),
    "twin": edited(REFERENCES, 0.3, 2),
    "better": edited(REFERENCES, 0.1, 3),
}


@pytest.mark.parametrize("metric", METRICS, ids=lambda metric: metric.name)
@pytest.mark.parametrize("test", TESTS)
def test_a_system_does_not_differ_from_its_copy(test, metric):
    systems = {"a": SYSTEMS["base"], "b": list(SYSTEMS["base"])}
    assert fb.compare(systems, REFERENCES, metric, test=test).p_value("a", "b") == 1


@pytest.mark.parametrize("metric", METRICS, ids=lambda metric: metric.name)
def test_one_changed_line_is_no_evidence(metric):
    systems = {"a": SYSTEMS["base"], "b": [REFERENCES[0], *SYSTEMS["base"][1:]]}
    comparison = fb.compare(systems, REFERENCES, metric)
    assert comparison["b"].score > comparison["a"].score
    assert comparison.p_value("a", "b") == 1


@pytest.mark.parametrize("test", TESTS)
def test_seed_0_is_a_seed(test):
    def run(seed):
        return fb.compare(SYSTEMS, REFERENCES, test=test, seed=seed, confidence=True).records()

    assert run(0) == run(0) != run(1)


def test_a_fresh_seed_is_signed_so_that_the_run_can_be_repeated():
    first, second = (fb.compare(SYSTEMS, REFERENCES, seed=None) for _ in range(2))
    assert first.signatures != second.signatures
    seed = int(dict(field.split(":") for field in first.signatures["BLEU"].split("|"))["seed"])
    assert fb.compare(SYSTEMS, REFERENCES, seed=seed).records() == first.records()


@pytest.mark.parametrize("test", TESTS)
def test_every_pair_has_the_p_value_that_it_has_alone(test):
    comparison = fb.compare(SYSTEMS, REFERENCES, fb.ChrF(), test=test)
    pairs = [(record["first"], record["second"]) for record in comparison.records()]
    assert pairs == [("base", "twin"), ("base", "better"), ("twin", "better")]
    for first, second in pairs:
        results = tuple(fb.chrf(SYSTEMS[name], REFERENCES) for name in (first, second))
        (expected,) = p_values([results], test=test)
        assert comparison.p_value(first, second) == comparison.p_value(second, first) == expected
    assert comparison.p_value("base", "better") < 0.002
    assert comparison.p_value("base", "base") == 1


def test_a_baseline_limits_the_pairs_and_holms_family():
    plain = fb.compare(SYSTEMS, REFERENCES, baseline="twin")
    corrected = fb.compare(SYSTEMS, REFERENCES, baseline="twin", correction="holm")
    values = [record["p"] for record in plain.records()]
    assert len(values) == 2
    assert [record["p"] for record in corrected.records()] == holm(values) != values
    assert "|ar:10000|seed:12345|correction:holm|" in corrected.signatures["BLEU"]
    with pytest.raises(fb.InputError, match="against the baseline only"):
        plain.p_value("base", "better")
    with pytest.raises(fb.InputError, match="'bse' is not among the 3 systems"):
        plain.p_value("bse", "twin")


def test_too_few_trials_for_holm_are_pointed_out():
    with pytest.warns(fb.InputWarning, match="use trials=60 or more"):
        fb.compare(SYSTEMS, REFERENCES, correction="holm", trials=50)
    enough = fb.compare(SYSTEMS, REFERENCES, correction="holm", trials=60)
    assert enough.p_value("base", "better") < 0.05


@pytest.mark.parametrize("confidence", [False, True])
def test_intervals(confidence):
    (expected,) = confidence_intervals([fb.bleu(SYSTEMS["twin"], REFERENCES)])
    comparison = fb.compare(SYSTEMS, REFERENCES, confidence=confidence)
    assert comparison.interval("twin") == (expected.low, expected.high)
    ends = f"[{expected.low:.2f}, {expected.high:.2f}]"
    assert ("second low" in comparison.records()[0]) == (ends in str(comparison)) == confidence


def test_the_segments_that_gain_and_lose_most():
    comparison = fb.compare(SYSTEMS, REFERENCES)
    change = comparison["twin"].sentence_scores - comparison["base"].sentence_scores
    changes = comparison.changes("base", "twin", count=3, by="sentence")
    assert changes.gains == sorted(range(100), key=lambda index: -change[index])[:3]
    assert changes.losses == sorted(range(100), key=lambda index: change[index])[:3]
    assert [r["difference"] for r in changes.records()] == list(
        change[changes.gains + changes.losses]
    )
    assert str(changes).split("\n")[2].split()[0] == str(changes.gains[0] + 1)
    everything = comparison.changes("base", "twin", count=1000, by="sentence")
    assert len(everything.records()) == np.count_nonzero(change)


@pytest.mark.parametrize("kind", ["text", "csv", "json", "markdown", "latex", "html"])
def test_no_changes_still_print(kind):
    changes = fb.compare(SYSTEMS, REFERENCES).changes("base", "base")
    assert changes.gains == changes.losses == []
    assert ("same score" in changes.format(kind)) == (kind not in ("csv", "json"))


def test_a_comparison_can_be_pickled():
    comparison = fb.compare(SYSTEMS, REFERENCES, confidence=True)
    for report in comparison, comparison.changes("base", "twin"):
        assert str(pickle.loads(pickle.dumps(report))) == str(report)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"systems": {"only": REFERENCES}}, "two or more"),
        ({"systems": dict.fromkeys(range(1001))}, "limit of 1,000"),
        ({"metric": METRICS}, "one metric"),
        ({"baseline": "nobody"}, "'nobody' is not among"),
        ({"test": "t"}, "test must be one of"),
        ({"trials": 0}, "trials must be"),
        ({"trials": 10**9}, "100,000,000"),
        ({"resamples": 500}, "set trials"),
        ({"test": "bootstrap", "trials": 500}, "set resamples"),
        ({"test": "bootstrap", "resamples": 10**7}, "1,000,000"),
        ({"seed": -1}, "seed must be"),
        ({"correction": "bonferroni"}, "correction must be"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(fb.InputError, match=cause):
        fb.compare(**{"systems": SYSTEMS, "references": REFERENCES} | options)


def test_a_comparison_lists_its_systems_best_first():
    comparison = fb.compare(SYSTEMS, REFERENCES, trials=10)
    assert list(comparison) == list(fb.sweep(SYSTEMS, REFERENCES))
    assert "twin" in comparison
    assert "other" not in comparison
