"""Self-BLEU equals each text's sentence BLEU with all the others as references."""

import pickle

import numpy as np
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

import fastbleu as fb
from fastbleu.analysis import self_bleu as module
from tests.support import twins
from tests.support.generated import edited, id_corpora, sentences

TEXTS = sentences(10) + edited(sentences(10)) + sentences(2)


def others(texts):
    return [texts[:index] + texts[index + 1 :] for index in range(len(texts))]


@pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")
@settings(max_examples=60)
@given(id_corpora(2), st.integers(1, 9), st.sampled_from(["closest", "shortest"]))
def test_statistics_equal_the_twins(corpus, max_order, ref_length):
    texts = corpus[0] + [row for rows in corpus[1] for row in rows]
    options = {"max_order": max_order, "ref_length": ref_length}
    expected = twins.bleu_rows(texts, others(texts), **options)
    assert fb.self_bleu(texts, **options).statistics.tolist() == expected


def test_scores_equal_sacrebleu():
    expected = [
        sacrebleu.sentence_bleu(text, rest).score
        for text, rest in zip(TEXTS, others(TEXTS), strict=True)
    ]
    result = fb.self_bleu(TEXTS)
    np.testing.assert_allclose(result.sentence_scores, expected, rtol=1e-12)
    assert result.score == pytest.approx(np.mean(expected), rel=1e-12)


@pytest.mark.parametrize(
    "options",
    [
        {"tokenize": "intl", "lowercase": True, "normalize": "NFKC"},
        {"weights": (0.5, 0.3, 0.2), "smooth": "add-k", "smooth_value": 2},
        {"effective_order": False, "max_order": 6},
        {"variant": "evaluate"},
        {"variant": "coco"},
    ],
)
def test_it_takes_the_options_of_bleu(options):
    expected = fb.score(TEXTS, others(TEXTS), [fb.BLEU(**options)])[0].sentence_scores
    assert np.array_equal(fb.self_bleu(TEXTS, **options).sentence_scores, expected)


def test_floor_smoothing_agrees_with_fast_bleu():
    fast_bleu = pytest.importorskip("fast_bleu")
    texts = [text.split() for text in sentences(300)]
    expected = fast_bleu.SelfBLEU(texts, {4: (0.25,) * 4}).get_score()[4]
    found = fb.self_bleu(texts, smooth="floor").sentence_scores
    np.testing.assert_allclose(found / 100, expected, rtol=1e-6)


def test_a_text_is_not_compared_with_itself_but_is_with_its_copy():
    assert fb.self_bleu(["a b c d", "e f g h"]).score == 0
    assert fb.self_bleu(["a b c d", "e f g h", "a b c d"]).sentence_scores.tolist() == [100, 0, 100]


def test_every_form_of_input_and_any_chunks_give_the_same_scores(small_chunks):
    expected = fb.self_bleu([text.split() for text in TEXTS]).sentence_scores
    tokens = fb.Vocabulary().encode(TEXTS, tokenize="none")
    for texts in (iter(TEXTS), tokens, fb.padded(tokens.to_padded()[0], pad_id=-1)):
        found = fb.self_bleu(texts, tokenize="none", workers=3).sentence_scores
        assert np.array_equal(found, expected)


def test_many_texts():
    """Each shares three of its four tokens with one neighbour; all pairs would take hours."""
    ids = np.arange(200_000)[:, None] // 2 * 5 + np.arange(4)
    ids[::2, 3] += 1
    result = fb.self_bleu(fb.padded(ids, lengths=np.full(len(ids), 4)))
    assert (result.statistics == [4, 4, 3, 2, 1, 0, 4, 3, 2, 1]).all()


def test_the_result_names_its_settings_and_survives_pickling():
    result = pickle.loads(pickle.dumps(fb.self_bleu([[1, 2], [1, 2], [3]], max_order=2)))
    assert result.signature.startswith("nrefs:2|case:mixed|eff:yes|tok:ids|smooth:exp|order:2|")
    assert repr(result) == "Self-BLEU = 66.67 (3 texts)"


def test_empty_texts_warn():
    with pytest.warns(fb.InputWarning, match=r"text 2 is empty \(1 in all\)"):
        assert fb.self_bleu(["a b", " ", "a b", "a b"]).score == 75


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([], {}, "2 or more, not 0"),
        (["a b"], {}, "2 or more, not 1"),
        ("a b", {}, "not a string"),
        (["a", None], {}, r"texts\[1\] is None"),
        ([["a"], ["b"]], {"lowercase": True}, "strings only"),
        (["a b c", "d e f"], {}, "6 tokens, past the limit of 5"),
    ],
)
def test_bad_input_is_named(monkeypatch, texts, options, message):
    monkeypatch.setattr(module, "MAX_TOKENS", 5)
    with pytest.raises(fb.InputError, match=message):
        fb.self_bleu(texts, **options)
