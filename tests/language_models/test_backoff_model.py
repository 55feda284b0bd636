"""Scoring and estimating, judged by a plain twin and by the output of KenLM's own programs."""

import gzip
import os
import pickle
import random
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastbleu as fb
from fastbleu.matching import interning
from tests.support import backoff_twin as twin
from tests.support import generated, wmt22

TINY = ["a b c", "a b d"]
TEXTS = generated.sentences(60)

KENLM = Path(os.environ.get("FASTBLEU_KENLM", ""))
needs_kenlm_output = pytest.mark.skipif(
    "FASTBLEU_KENLM" not in os.environ,
    reason="set FASTBLEU_KENLM to a folder with the output of KenLM's lmplz and query",
)


def estimate(texts, order=3, **options):
    return fb.BackoffModel.estimate(texts, order, discount_fallback=True, **options)


def entries(model, tmp_path):
    model.save(tmp_path / "saved.arpa")
    return twin.entries_of((tmp_path / "saved.arpa").read_bytes().decode())


def assert_same_entries(found, expected):
    assert found.keys() == expected.keys()
    np.testing.assert_allclose([found[gram] for gram in expected], [*expected.values()], atol=2e-6)


def test_kenlms_worked_example():
    result = estimate(TINY, 2).perplexity(["a b c", "a c", "a z", ""])
    assert result.sentence_log10 == pytest.approx([-1.1494077, -1.5173844, -2.2163544, -0.90309])
    assert result.sentence_scores == pytest.approx([1.9379918, 3.2047548, 5.4800534, 8])
    assert result.sentence_unknown_words.tolist() == [0, 0, 1, 0]
    group = result.by(["x", "y", "x", "y"])["x"]
    assert (group.tokens, group.unknown_words) == (7, 1)
    assert (group.score, group.score_without_unknown) == pytest.approx((3.0256811, 2.1425213))


@needs_kenlm_output
@wmt22.needed
@pytest.mark.parametrize(
    ("name", "lines", "options", "expected"),
    [
        ("order3", 300, {"order": 3}, (293.43932, 102.60532)),
        ("order5-pruned", None, {"prune": [0, 0, 1]}, (330.20501, 172.37102)),
    ],
)
def test_equals_lmplz_and_query(name, lines, options, expected, tmp_path):
    path = KENLM / f"{name}.arpa.gz"
    texts = wmt22.lines(wmt22.system_file("de-en", "Online-A"))[:500]
    result = fb.BackoffModel.load(path).perplexity(texts)
    log10, unknown = np.loadtxt(KENLM / f"{name}.scores.tsv", skiprows=1).T
    assert result.sentence_log10 == pytest.approx(log10, rel=1e-6)
    assert result.sentence_unknown_words.tolist() == unknown.tolist()
    assert (result.score, result.score_without_unknown) == pytest.approx(expected, rel=1e-6)

    training = wmt22.lines(wmt22.reference_files("de-en", "A")[0])[:lines]
    ours = entries(fb.BackoffModel.estimate(training, **options), tmp_path)
    assert_same_entries(ours, twin.entries_of(gzip.decompress(path.read_bytes()).decode()))


@settings(max_examples=80)
@given(st.integers(0, 10**6), st.integers(1, 5), st.sampled_from([2, 6, 30]), st.booleans())
def test_estimates_equal_the_twin(tmp_path, seed, order, size, pruned):
    rng = random.Random(seed)
    words, weights = [f"w{n}" for n in range(size)], [1 / (1 + n) for n in range(size)]
    rows = [rng.choices(words, weights, k=rng.randrange(9)) for _ in range(rng.choice([1, 5, 60]))]
    rows.append(["newest"] * rng.randint(1, 4))  # lmplz has a quirk for a newest word that repeats
    prune = sorted(rng.choices([0, 0, 1, 2], k=order)) if pruned else [0] * order
    found = entries(estimate(rows, order, prune=prune), tmp_path)
    assert_same_entries(found, twin.estimated(rows, order, prune))


@pytest.mark.parametrize("prune", [None, 1, [0, 1, 2]])
def test_the_words_after_any_context_sum_to_one(prune, tmp_path):
    model = entries(estimate([*TEXTS, "rare"], prune=prune), tmp_path)
    words = [gram[0] for gram in model if len(gram) == 1 and gram != ("<s>",)]

    def log10(gram):
        return (
            model[gram][0] if gram in model else model.get(gram[:-1], (0, 0))[1] + log10(gram[1:])
        )

    for context in [(), ("<s>",), ("the",), tuple(TEXTS[0].split()[:2])]:
        assert sum(10 ** log10((*context, word)) for word in words) == pytest.approx(1, abs=1e-5)


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.integers(1, 4), st.sampled_from([0.05, 0.4, 0.9]), st.booleans())
def test_any_set_of_ngrams_scores_as_in_the_twin(tmp_path, seed, order, share, colliding):
    """Suffixes and contexts are missing, weights are positive, and n-grams hold any symbol."""
    rng, words = random.Random(seed), ["a", "b", "é", "<unk>", "<s>", "</s>"]
    model = {
        gram: (-rng.randrange(4, 64) / 8, rng.randrange(-8, 3) / 16 * (n < order))
        for n in range(1, order + 1)
        for gram in product(words, repeat=n)
        if n == 1 or rng.random() < share or gram == ("a",) * order
    }
    (tmp_path / "lm.arpa").write_bytes(twin.arpa_text(model).encode())
    rows = [rng.choices(["a", "b", "é", "z", "<unk>"], k=rng.randrange(12)) for _ in range(20)]
    with pytest.MonkeyPatch.context() as patch:
        if colliding:
            patch.setattr(interning, "HASH_MULTIPLIER", 1)
        loaded = fb.BackoffModel.load(tmp_path / "lm.arpa")
        result = loaded.perplexity(rows)
        saved = entries(loaded, tmp_path)
    expected = [twin.log10_of(model, row) for row in rows]
    assert result.sentence_log10.tolist() == expected
    assert result.sentence_unknown_words.tolist() == [r.count("z") + r.count("<unk>") for r in rows]
    assert [twin.log10_of(saved, row) for row in rows] == expected
    assert all(gram[:-1] in saved for gram in saved if len(gram) > 1)  # as KenLM requires


def test_every_form_of_input_gives_one_model(small_chunks, write_lines):
    path, expected = write_lines("text.txt", TEXTS), estimate(TEXTS, workers=1).perplexity(TEXTS)
    with path.open(encoding="utf-8") as file:
        for texts in path, file, iter(TEXTS), np.array(TEXTS), (t.split() for t in TEXTS):
            assert estimate(texts).perplexity(TEXTS).signature == expected.signature
    model = pickle.loads(pickle.dumps(estimate(TEXTS)))
    for texts in path, iter(TEXTS), [text.split() for text in TEXTS]:
        result = pickle.loads(pickle.dumps(model.perplexity(texts, workers=3)))
        assert result.sentence_log10.tolist() == expected.sentence_log10.tolist()


def test_ids_are_words_in_decimal_and_encoded_tokens_bring_their_settings():
    by_ids, by_text = estimate([[5, 70, 9], [5, 70]]), estimate(["5 70 9", "5 70"])
    assert by_ids.perplexity(["5 9"]).score == by_text.perplexity([[5, 9]]).score
    encoded = estimate(fb.Vocabulary().encode(TEXTS, lowercase=True))
    plain = estimate(TEXTS, tokenize="13a", lowercase=True)
    assert encoded.perplexity(TEXTS).signature == plain.perplexity(TEXTS).signature


def test_words_end_where_kenlms_do(write_lines):
    model = estimate(TINY)
    texts = ["a\tb\r\n", " a\vb\f", "a\u00a0b", "a b\u3000", "a\x1cb c", "a, b"]
    result = model.perplexity(texts)
    assert result.sentence_unknown_words.tolist() == [0, 0, 1, 1, 1, 1]
    assert result.statistics[:, 1].tolist() == [3, 3, 2, 3, 3, 3]
    assert model.perplexity(write_lines("t.txt", texts[1:])).unknown_words == 4
    assert estimate(["a\0b\rc\fd"], 1).counts == (3 + 3,)


def test_advice_leads_to_the_right_score():
    with pytest.raises(fb.InputError, match=r"1-grams.*discount_fallback=True"):
        fb.BackoffModel.estimate(TINY)
    marked = ["a b c", "<s> a b <unk> d </s>"]
    with pytest.raises(fb.InputError, match=r"texts, row 1: .*skip_symbols=True"):
        estimate(marked)
    right = estimate(TINY).perplexity(TINY).signature
    assert estimate(marked, skip_symbols=True).perplexity(TINY).signature == right
    with pytest.warns(fb.InputWarning, match="row 70: .*adds its own"):
        estimate(TINY).perplexity([*TINY * 35, "a <s> b"])


@pytest.mark.parametrize(
    ("trained", "given", "cure"),
    [
        ("río café müller", "Río Café Müller", {"lowercase": True}),
        ("río café müller", "ri\u0301o cafe\u0301 mu\u0308ller", {"normalize": "NFC"}),
    ],
)
def test_text_in_another_form_than_the_models_is_refused(trained, given, cure, tmp_path):
    estimate([trained]).save(path := tmp_path / "lm.arpa")
    with pytest.raises(fb.InputError, match=f"use {next(iter(cure))}="):
        fb.BackoffModel.load(path).perplexity([given])
    assert fb.BackoffModel.load(path, **cure).perplexity([given]).unknown_words == 0


def test_a_model_of_pieces_refuses_whole_words():
    with pytest.raises(fb.InputError, match="spm:PATH"):
        estimate(["▁the ▁c at ▁s at"]).perplexity(["the cat sat"])


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([], {}, "no texts"),
        (iter([]), {}, "no texts"),
        (["", " "], {}, "no word"),
        ("train.txt", {}, "pathlib.Path"),
        (["a", None], {}, r"texts\[1\] is None"),
        (TINY, {"order": 0}, "order"),
        (TINY, {"prune": [1, 0]}, "none below the one before"),
        (TINY, {"prune": [0, 0, 1, 1]}, "up to 3 thresholds"),
        (TINY, {"prune": "0 1"}, "whole number"),
        (TINY, {"prune": -1}, "whole number"),
        (TINY, {"tokenize": "14a"}, "tokenize"),
        ([["A"]], {"lowercase": True}, "strings only"),
    ],
)
def test_bad_input_is_named(texts, options, message):
    with pytest.raises(fb.InputError, match=message):
        estimate(texts, **options)
