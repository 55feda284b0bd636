import math

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate import bleu_score

import fastbleu as fb
from tests.support.generated import edited, id_corpora, sentences

REFERENCES = sentences(60)
HYPOTHESES = edited(REFERENCES)


def spelled(row):
    return " ".join(f"w{token}" for token in row)


@pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")
@given(
    id_corpora(),
    st.sampled_from(
        [
            ("exp", None),
            ("none", None),
            ("floor", None),
            ("floor", 0.3),
            ("add-k", None),
            ("add-k", 2.5),
        ]
    ),
    st.booleans(),
    st.integers(1, 6),
)
def test_scores_equal_sacrebleus(corpus, smoothing, effective, order):
    hypotheses = list(map(spelled, corpus[0]))
    references = [list(map(spelled, group)) for group in corpus[1]]
    smooth, value = smoothing
    ours = fb.bleu(
        hypotheses,
        references,
        smooth=smooth,
        smooth_value=value,
        effective_order=effective,
        max_order=order,
        as_is=True,
    )
    peer = sacrebleu.BLEU(
        smooth_method=smooth, smooth_value=value, effective_order=effective, max_ngram_order=order
    )
    streams = [[group[k] if k < len(group) else None for group in references] for k in range(3)]
    theirs = peer.corpus_score(hypotheses, streams)
    assert ours.score == pytest.approx(theirs.score, abs=1e-10)
    assert ours.precisions == pytest.approx(theirs.precisions, abs=1e-10)
    assert ours.brevity_penalty == theirs.bp
    assert (ours.hypothesis_length, ours.reference_length) == (theirs.sys_len, theirs.ref_len)
    each = [peer.sentence_score(*pair).score for pair in zip(hypotheses, references, strict=True)]
    assert ours.sentence_scores == pytest.approx(each, abs=1e-10)


@pytest.mark.parametrize("order", [3, 4, 6])
def test_the_last_bit_is_sacrebleus_on_any_python(order):
    references = sentences(300)
    hypotheses = [f"{text} unmatched" for text in edited(references)]
    peer = sacrebleu.BLEU(max_ngram_order=order, effective_order=True)
    each = [peer.sentence_score(h, [r]).score for h, r in zip(hypotheses, references, strict=True)]
    assert fb.bleu(hypotheses, references, max_order=order).sentence_scores.tolist() == each


def test_defaults_are_those_of_sacrebleus_two_functions():
    hypotheses, references = ["a b", *HYPOTHESES], ["a b", *REFERENCES]
    ours, peer = fb.bleu(hypotheses, references), sacrebleu.BLEU()
    assert str(ours) == str(peer.corpus_score(hypotheses, [references]))
    assert ours.signature == str(peer.get_signature()).replace(
        "2.6.0", f"fastbleu-{fb.__version__}"
    )
    each = [
        sacrebleu.sentence_bleu(h, [r]).score for h, r in zip(hypotheses, references, strict=True)
    ]
    assert ours.sentence_scores == pytest.approx(each, abs=1e-10)


@pytest.mark.parametrize(
    "weights", [(1,), (0.5, 0.5), (0, 1), (0.33, 0.33, 0.33), (0.1, 0.2, 0.3, 0.4)]
)
@pytest.mark.filterwarnings("ignore:.*empty output")
def test_weights_equal_nltks(weights):
    hypotheses = [text.split() for text in HYPOTHESES if len(text.split()) > 3]
    references = [[text.split()] for text in edited(map(" ".join, hypotheses), seed=5)]
    expected = 100 * bleu_score.corpus_bleu(references, hypotheses, weights)
    assert fb.bleu(hypotheses, references, weights=weights).score == pytest.approx(expected)


def test_the_havana_example():
    result = fb.bleu(
        ["Half as my heart is in Obama ooh na"], ["Half of my heart is in Havana ooh na na"]
    )
    assert (result.matches, result.totals) == ([7, 4, 2, 1], [9, 8, 7, 6])
    assert result.brevity_penalty == math.exp(1 - 10 / 9)
    assert round(result.score, 2) == 33.01


def test_the_worked_precisions_of_papineni_et_al():
    guides = [
        "It is a guide to action that ensures that the military will forever heed Party commands",
        "It is the guiding principle which guarantees the military forces always being under the "
        "command of the Party",
        "It is the practical guide for the army always to heed the directions of the party",
    ]
    hypotheses = [
        "It is a guide to action which ensures that the military always obeys the commands of the "
        "party",
        "It is to insure the troops forever hearing the activity guidebook that party direct",
        "the the the the the the the",
    ]
    cats = ["The cat is on the mat", "There is a cat on the mat"]
    rows = fb.bleu(hypotheses, [guides, guides, cats], lowercase=True, max_order=2).statistics
    assert rows[:, 2:].tolist() == [[17, 10, 18, 17], [8, 1, 14, 13], [2, 0, 7, 6]]


@pytest.mark.parametrize("step", [1, -1])
def test_the_shorter_reference_wins_a_tie(step):
    assert fb.bleu(["a b c d e"], [["a b c d e f", "a b c d"][::step]]).score == 100


def test_the_shortest_reference_on_request():
    pair = ["a b c d e"], [["a b", "a b c d e f"]]
    assert round(fb.bleu(*pair).score, 2) == 81.87
    assert fb.bleu(*pair, ref_length="shortest").score == 100


@pytest.mark.parametrize(
    "options", [{}, {"smooth": "add-k"}, {"weights": (0.7, 0.3)}, {"max_order": 3}]
)
def test_a_perfect_match_is_exactly_100(options):
    result = fb.bleu(REFERENCES, REFERENCES, **options)
    assert {result.score, *result.sentence_scores} == {100}


def test_hypotheses_too_short_for_the_order_get_a_hint():
    with pytest.warns(fb.InputWarning, match="effective order .effective_order=True"):
        result = fb.bleu(["a b"], ["a b c d"])
    assert result.score == 0 < result.sentence_scores[0]
    assert fb.bleu(["a b"], ["a b c d"], effective_order=True).score == result.sentence_scores[0]


@pytest.mark.parametrize("pair", [("", "a b"), ("a b", ""), ("", "")])
@pytest.mark.filterwarnings("ignore:.*empty output")
def test_empty_segments_score_zero(pair):
    result = fb.bleu([pair[0]], [pair[1]])
    assert (result.score, result.sentence_scores[0]) == (0, 0)


def test_every_lower_order_comes_from_one_count():
    pair = ["a b c x e"], ["a b c d e"]
    result, direct = fb.bleu(*pair), fb.bleu(*pair, max_order=2)
    assert np.round(result.cumulative_scores, 2).tolist() == [80, 63.25, 51.09, 42.73]
    assert result.at_order(2).signature == direct.signature != result.signature
    assert result.at_order(2).sentence_scores == direct.sentence_scores


def test_smoothing_leaves_the_counts_raw():
    assert fb.bleu(["a x c y e"], ["a b c d e"], smooth="add-k").matches == [3, 0, 0, 0]


def test_each_setting_has_a_signature_of_its_own():
    settings = [
        {}, {"tokenize": "intl"}, {"lowercase": True}, {"normalize": "NFC"}, {"max_order": 3},
        {"weights": (0.4, 0.3, 0.2, 0.1)}, {"smooth": "none"}, {"smooth": "floor"},
        {"smooth": "floor", "smooth_value": 0.101}, {"smooth": "add-k"}, {"effective_order": True},
        {"ref_length": "shortest"},
    ]  # fmt: skip
    signatures = {fb.bleu(HYPOTHESES, REFERENCES, **options).signature for options in settings}
    assert len(signatures) == len(settings)
    assert fb.bleu(HYPOTHESES, REFERENCES, weights=[0.25] * 4).signature in signatures


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_order": 0}, "max_order"),
        ({"max_order": 101}, "from 1 to 100"),
        ({"max_order": 2.0}, "whole number"),
        ({"smooth": "laplace"}, "'add-k'"),
        ({"smooth_value": 1}, "applies to 'floor' and 'add-k'"),
        ({"smooth": "floor", "smooth_value": math.nan}, "finite"),
        ({"weights": (0, 0)}, "not all 0"),
        ({"weights": 0.5}, "a number for each order"),
        ({"weights": (1.5, -0.5)}, "each weight"),
        ({"weights": (0.5, 0.5), "max_order": 3}, "there are 2 weights"),
        ({"tokenize": "moses"}, "'13a'"),
        ({"lowercase": "no"}, "lowercase"),
        ({"normalize": "nfc"}, "'NFC'"),
        ({"ref_length": "mean"}, "'closest'"),
        ({"workers": 0}, "workers"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(fb.InputError, match=cause):
        fb.bleu(HYPOTHESES, REFERENCES, **options)


def test_weights_that_do_not_add_up_to_one_warn():
    with pytest.warns(fb.InputWarning, match="add up to 2"):
        assert fb.bleu(["a b c x e"], ["a b c d e"], weights=(1, 1)).score == pytest.approx(40)


@pytest.mark.parametrize(
    "settings", [{}, {"variant": "evaluate"}, {"smooth": "floor", "smooth_value": 1e-9}]
)
def test_remembered_logarithms_change_no_score(settings):
    rng, metric = np.random.default_rng(0), fb.BLEU(**settings)
    totals = rng.integers(4, 300, (10_000, 1)) - np.arange(4)
    rows = np.column_stack([totals[:, 0], totals[:, 1], rng.integers(totals + 1), totals])
    few_at_a_time = [metric.from_statistics(part).sentence_scores for part in np.split(rows, 10)]
    assert (metric.from_statistics(rows).sentence_scores == np.concatenate(few_at_a_time)).all()
