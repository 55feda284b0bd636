"""N-gram models, judged by a plain twin and by nltk.lm."""

import math
import pickle
import random
from collections import Counter
from itertools import chain

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk import lm, ngrams
from nltk.lm.preprocessing import pad_both_ends, padded_everygram_pipeline

import fastbleu as fb
from fastbleu import stored
from fastbleu.matching import hash_tables, interning
from tests.support import generated

TRAIN = ["a b c", "a b d"]
PEERS = {
    "none": lambda order, _: lm.MLE(order),
    "add-k": lambda order, value: lm.Lidstone(value, order),
    "kneser-ney": lambda order, value: lm.KneserNeyInterpolated(order, discount=value),
}


def twin_losses(train, test, order):
    """Add-one smoothing."""

    def grams(row):
        row = ["<s>"] * (order - 1) + row + ["</s>"] * (order - 1)
        return [tuple(row[at : at + order]) for at in range(len(row) - order + 1)]

    counts = Counter(gram for row in train for gram in grams(row))
    contexts = Counter(gram[:-1] for gram in counts.elements())
    size = len({word for gram in counts for word in gram}) + 1
    return [
        -sum(math.log((counts[gram] + 1) / (contexts[gram[:-1]] + size)) for gram in grams(row))
        for row in test
    ]


@pytest.mark.parametrize(
    ("smooth", "expected"),
    [
        ("none", [1.189207115002721, 1.148698354997035, math.inf, math.inf]),
        ("add-k", [3.5676213450081633, 3.6501860513592344, 4.762203155904599, 5.738793548317168]),
        ("kneser-ney", [1.257421301952317, 1.15447225796079, 5.119284805640031, math.inf]),
    ],
)
def test_worked_examples(smooth, expected):
    cases = [(2, "a b c"), (3, "a b c"), (2, "a c"), (2, "a z")]
    found = [
        fb.NGramModel(order=order, smooth=smooth).fit(TRAIN).perplexity([text]).score
        for order, text in cases
    ]
    assert found == pytest.approx(expected, rel=1e-12)


def corpora(words):
    return st.lists(st.lists(st.sampled_from(words), max_size=7), max_size=6)


@pytest.mark.filterwarnings("ignore:.*the model adds its own")
@settings(max_examples=200)
@given(
    corpora([*"abcabc", "<UNK>", "<s>", "</s>"]),
    corpora([*"abcabcyz", "<UNK>", "<s>"]),
    st.integers(1, 5),
    st.sampled_from(list(PEERS)),
    st.sampled_from([0.1, 0.75, 1]),
)
def test_equals_nltk(train, test, order, smooth, value):
    train, test = [["a", "b"], *train], [["a"], *test]
    peer = PEERS["none" if (order, smooth) == (1, "kneser-ney") else smooth](order, value)
    peer.fit(*padded_everygram_pipeline(order, train))
    grams = [list(ngrams(pad_both_ends(row, n=order), order)) for row in test]
    value = None if smooth == "none" else value
    model = fb.NGramModel(order=order, smooth=smooth, smooth_value=value).fit(train, as_is=True)
    result = model.perplexity(test, as_is=True)
    assert result.score == pytest.approx(peer.perplexity(chain(*grams)), rel=1e-12)
    expected = [peer.perplexity(row) if row else math.nan for row in grams]
    assert result.sentence_scores == pytest.approx(expected, rel=1e-12, nan_ok=True)
    assert result.tokens == sum(map(len, grams))
    assert result.unknown_words == sum(peer.vocab.lookup(row).count("<UNK>") for row in test)


@pytest.mark.parametrize("order", [1, 2, 4, 12])
@pytest.mark.parametrize("multiplier", [interning.HASH_MULTIPLIER, 1])
def test_growing_and_colliding_tables_equal_the_twin(order, multiplier, monkeypatch, small_chunks):
    monkeypatch.setattr(interning, "HASH_MULTIPLIER", multiplier)
    monkeypatch.setattr(hash_tables, "_BATCH", 70)
    rng = random.Random(order)
    # Words that differ only in length, in a zero byte, or in one byte of any 8-byte piece.
    words = ["x" * size + end for size in range(34) for end in ("", "\0", "y", "é", "\ud83d")]
    train, test = (
        [rng.choices(known, k=rng.randint(0, 30)) for _ in range(60)]
        for known in (words[::2] + words[:40], words)
    )
    test += train[:20]
    model = fb.NGramModel(order=order).fit(train)
    expected = twin_losses(train, test, order)
    for copy in (model, pickle.loads(pickle.dumps(model))):
        assert copy.perplexity(test).statistics[:, 0] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("smooth", PEERS)
def test_forms_chunks_and_workers_change_no_bit(smooth, request):
    train = generated.sentences(150)
    test = [*generated.edited(train[:40]), "unheard of", ""]

    def rows(train, test, **options):
        model = fb.NGramModel(order=3, smooth=smooth, tokenize="none").fit(train, **options)
        result = model.perplexity(test, **options)
        return result.statistics.tolist(), result.unknown_words, result.score_without_unknown

    expected = rows(train, test)
    request.getfixturevalue("small_chunks")
    lists = [[text.split() for text in side] for side in (train, test)]
    vocabulary = fb.Vocabulary()
    vocabulary.encode(["words that the training text lacks stay unknown"])
    tokens = [vocabulary.encode(side, tokenize="none") for side in (train, test)]
    padded = [fb.padded(side.to_padded()[0], pad_id=-1) for side in tokens]
    large_ids = [[[vocabulary.words.index(w) << 40 for w in row] for row in side] for side in lists]
    for sides in ((train, test), lists, tokens, padded, large_ids, (iter(train), lists[1])):
        assert rows(*sides, workers=3) == expected


@pytest.mark.parametrize("word", ["a", "é", "кот", "中", "😀", "я" * 40, "😀" * 5, "x" * 5000])
def test_every_kind_of_list_and_string_spells_a_word_alike(word):
    model = fb.NGramModel(tokenize="none").fit([f"{word} b", f"b {word}{word}"])
    expected = model.perplexity([f"b {word}", "", word]).statistics
    for kind in (list, tuple, np.array, lambda row: list(map(np.str_, row))):
        result = model.perplexity([kind(["b", word]), kind([]), kind([word])])
        assert (result.statistics.tolist(), result.unknown_words) == (expected.tolist(), 0)


def test_strings_are_tokenized_as_for_bleu():
    result = fb.NGramModel(lowercase=True).fit(["Hello, world."]).perplexity(["HELLO , World ."])
    assert (result.unknown_words, result.tokens) == (0, 5)
    assert result.signature.startswith("order:2|smooth:add-k[1]|case:lc|tok:13a|")


def test_a_uniform_model_has_the_perplexity_of_its_size():
    words = [f"w{number}" for number in range(50)]
    result = fb.NGramModel(order=1, smooth="none").fit([words]).perplexity([words[:7]])
    assert result.score == pytest.approx(50)


def test_unknown_words_can_be_left_out():
    result = fb.NGramModel(order=1, smooth="none").fit(["a b"]).perplexity(["a z y", "b"])
    assert (result.score, result.unknown_words) == (math.inf, 2)
    assert result.score_without_unknown == pytest.approx(2)
    assert pickle.loads(pickle.dumps(result)).unknown_words == 2


def test_scoring_leaves_the_model_alone_and_fitting_replaces_it():
    model = fb.NGramModel(order=3).fit(TRAIN)
    before, score = pickle.dumps(model), model.perplexity(["a z"]).score
    model.perplexity(generated.sentences(20))
    with pytest.raises(fb.InputError):
        model.fit([""])
    assert (pickle.dumps(model), model.perplexity(["a z"]).score) == (before, score)
    fresh = fb.NGramModel(order=3).fit(["a z"])
    assert model.fit(["a z"]).perplexity(TRAIN).score == fresh.perplexity(TRAIN).score


def test_a_pickle_has_a_format_version_and_no_hashes(monkeypatch):
    model = fb.NGramModel(order=3, smooth="kneser-ney").fit(TRAIN)
    saved, score = pickle.dumps(model), model.perplexity(["a c"]).score
    monkeypatch.setattr(interning, "HASH_MULTIPLIER", 0x2545F4914F6CDD1D)
    assert pickle.loads(saved).perplexity(["a c"]).score == score
    monkeypatch.setattr(stored.Format, "version", 0)
    with pytest.raises(fb.InputError, match="format version"):
        pickle.loads(saved)


def test_the_limit_on_distinct_entries(monkeypatch):
    monkeypatch.setattr(hash_tables, "MAX_ENTRIES", 100)
    with pytest.raises(fb.InputError, match="past the limit"):
        fb.NGramModel().fit([range(200)])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fb.NGramModel(order=0), "order"),
        (lambda: fb.NGramModel(order=101), "order"),
        (lambda: fb.NGramModel(smooth="exp"), "smooth must be"),
        (lambda: fb.NGramModel(smooth_value=-1), "smooth_value"),
        (lambda: fb.NGramModel(smooth="none", smooth_value=1), "leave out smooth_value="),
        (lambda: fb.NGramModel(smooth="kneser-ney", smooth_value=2), "from 0 to 1"),
        (lambda: fb.NGramModel(tokenize="words"), "tokenize"),
        (lambda: fb.NGramModel().perplexity(TRAIN), "fit"),
        (lambda: fb.NGramModel().fit("a b c"), "list of texts"),
        (lambda: fb.NGramModel().fit([]), "no texts"),
        (lambda: fb.NGramModel().fit([[], []]), "no word"),
        (lambda: fb.NGramModel().fit(["a", None]), r"texts\[1\] is None"),
        (lambda: fb.NGramModel().fit([["a"], "b c"]), r"texts\[1\] is a string"),
        (lambda: fb.NGramModel().fit([["a"], ["b", 1]]), "one is an int"),
        (lambda: fb.NGramModel().fit([[("a", "b")]]), "one is a tuple"),
        (lambda: fb.NGramModel().fit(np.ones((2, 2), int)), "fb.padded"),
        (lambda: fb.NGramModel().fit(fb.padded([[1, -100, 2]], pad_id=0)), "negative id"),
        (lambda: fb.NGramModel(lowercase=True).fit([["A"]]), "strings only"),
        (lambda: fb.NGramModel().fit(TRAIN).perplexity([]), "no texts"),
        (lambda: fb.NGramModel().fit(TRAIN).perplexity([[1, 2]]), "same form"),
        (lambda: fb.NGramModel(order=1).fit(TRAIN).perplexity([""]), "nothing is left"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(fb.InputError, match=message):
        call()
