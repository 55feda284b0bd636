"""Back-off models, judged by the `kenlm` package."""

import numpy as np
import pytest

import fastbleu as fb
from tests.support import generated

kenlm = pytest.importorskip("kenlm")

WORDS = ["-99\t<s>\t-0.5", "-1\t</s>\t0", "-0.5\ta\t-0.25", "-0.75\tb\t0.125"]
LOWER, UPPER = "-2\t<unk>\t-1", "-3\t<UNK>\t-2"
PAIRS = ["-0.25\t<s> a", "-0.5\tb </s>"]
WITH_UNKNOWN = [*PAIRS, "-0.125\ta <UNK>", "-0.375\t<unk> b"]
TEXTS = ["a b", "z z a z b", "a <UNK> <unk> b a", "b b"]


def assert_scores_as_kenlm(path, texts):
    peer, model = kenlm.Model(str(path)), fb.BackoffModel.load(path)
    result = model.perplexity(texts, as_is=True)
    assert result.sentence_log10 == pytest.approx([*map(peer.score, texts)], rel=1e-6)
    scores = [list(peer.full_scores(text)) for text in texts]
    assert result.sentence_unknown_words.tolist() == [sum(s[2] for s in row) for row in scores]
    return model, np.array([score for row in scores for score, _, unknown in row if not unknown])


def arpa_lines(*sections):
    lines = ["\\data\\", *(f"ngram {n}={len(one)}" for n, one in enumerate(sections, 1))]
    for order, section in enumerate(sections, 1):
        lines += ["", f"\\{order}-grams:", *section]
    return [*lines, "", "\\end\\"]


@pytest.mark.parametrize("order", [2, 5])
@pytest.mark.parametrize("prune", [None, [0, 1]])
def test_kenlm_reads_what_we_estimate(order, prune, tmp_path):
    training = generated.sentences(60)
    model = fb.BackoffModel.estimate(training, order, prune=prune, discount_fallback=True)
    model.save(tmp_path / "lm.arpa")
    assert_scores_as_kenlm(tmp_path / "lm.arpa", [*generated.edited(training), "", "unheard of"])


@pytest.mark.parametrize(
    ("words", "pairs"),
    [
        ([LOWER, *WORDS, UPPER], WITH_UNKNOWN),
        ([UPPER, *WORDS, LOWER], WITH_UNKNOWN),
        ([UPPER, *WORDS], WITH_UNKNOWN),
        ([LOWER, *WORDS, "-4\t<unk>\t0"], WITH_UNKNOWN),
        ([LOWER, *WORDS, UPPER], [*WITH_UNKNOWN, "-0.75\ta <unk>"]),
        (WORDS, WITH_UNKNOWN),
        ([LOWER, *WORDS[:2], "-3\t</s>\t0", *WORDS[2:]], PAIRS),
        ([LOWER, *WORDS, "-3\ta\t-1"], ["-2\t<s> a", *PAIRS]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*listed twice")
def test_odd_files_score_as_in_kenlm_before_and_after_saving(words, pairs, write_lines):
    path = write_lines("lm.arpa", arpa_lines(words, pairs))
    model, _ = assert_scores_as_kenlm(path, TEXTS)
    before = model.perplexity(TEXTS, as_is=True)
    model.save(path)
    after = assert_scores_as_kenlm(path, TEXTS)[0].perplexity(TEXTS, as_is=True)
    assert (after.score, after.signature) == (before.score, before.signature)


@pytest.mark.parametrize("unknown", [[], ["-100\t<unk>\t0"], ["-99\t<unk>"]])
def test_words_with_no_probability_are_left_out_and_counted(unknown, write_lines, command):
    path = write_lines("lm.arpa", arpa_lines([*WORDS, *unknown], PAIRS))
    model, known = assert_scores_as_kenlm(path, TEXTS)
    assert model.perplexity(["a b"]).tokens == 3
    with pytest.warns(fb.InputWarning, match="left out of the score and counted"):
        result = model.perplexity(TEXTS)
    assert (result.tokens, result.unknown_words) == (len(known), 5)
    assert [result.score, result.score_without_unknown] == pytest.approx([10 ** -known.mean()] * 2)
    assert result.sentence_log10.sum() == pytest.approx(known.sum())
    assert result.by(["all"] * 4)["all"].score == result.score

    job = (
        "perplexity",
        write_lines("t.txt", TEXTS),
        "--model",
        path,
        "-b",
        "-o",
        path.parent / "out",
    )
    for flags, score in (
        ([], result.score),
        (["--as-is"], model.perplexity(TEXTS, as_is=True).score),
    ):
        assert command(*job, *flags)[0] == 0
        assert float(job[-1].read_text()) == pytest.approx(score, rel=1e-4)
