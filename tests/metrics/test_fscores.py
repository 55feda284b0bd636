"""chrF and word overlap, and the examples that show what each metric misses."""

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

import fastbleu as fb
from fastbleu.tokenizers import units
from tests.support.generated import edited, id_corpora, odd_strings, sentences

chrf_options = st.fixed_dictionaries(
    {
        "char_order": st.sampled_from([1, 3, 6, 9]),
        "word_order": st.integers(0, 2),
        "beta": st.integers(0, 3),
        "lowercase": st.booleans(),
        "whitespace": st.booleans(),
        "eps_smoothing": st.booleans(),
    }
)
texts = st.one_of(odd_strings, st.text("ab (!", max_size=150))


@pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")
@given(st.lists(st.tuples(texts, texts, texts | st.none()), min_size=1, max_size=4), chrf_options)
def test_chrf_equals_sacrebleus(segments, options):
    hypotheses, *streams = map(list, zip(*segments, strict=True))
    ours = fb.chrf(hypotheses, fb.References.from_streams(streams), **options, as_is=True)
    peer = sacrebleu.CHRF(**options)
    rows = peer._extract_corpus_statistics(hypotheses, streams)
    assert ours.statistics.tolist() == rows
    assert ours.sentence_scores.tolist() == [peer._compute_f_score(row) for row in rows]
    theirs = peer.corpus_score(hypotheses, streams)
    assert (ours.score, ours.metric.name) == (theirs.score, theirs.name)
    assert ours.signature.startswith(str(peer.get_signature()).partition("|version")[0])


def test_chrf_signs_its_beta_when_it_is_not_2():
    assert "beta" not in fb.chrf(["a"], ["a"]).signature
    assert "|beta:0.5|" in fb.chrf(["a"], ["a"], beta=0.5).signature


def test_chrf_needs_strings_and_something_to_count():
    with pytest.raises(fb.InputError, match="needs strings"):
        fb.chrf([["a"]], [["a"]])
    with pytest.raises(fb.InputError, match="nothing to count"):
        fb.ChrF(char_order=0)


@pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")
@given(id_corpora(most_references=1), st.integers(1, 3))
def test_overlap_equals_rouge_n(corpus, order):
    hypotheses = [" ".join(f"w{token}" for token in row) for row in corpus[0]]
    references = [" ".join(f"w{token}" for token in row) for (row,) in corpus[1]]
    ours, scorer = fb.overlap(hypotheses, references, order=order), RougeScorer([f"rouge{order}"])
    for index, pair in enumerate(zip(references, hypotheses, strict=True)):
        found = [ours.sentence_precisions, ours.sentence_recalls, ours.sentence_scores]
        expected = scorer.score(*pair)[f"rouge{order}"]
        assert [values[index] / 100 for values in found] == pytest.approx(expected, abs=1e-12)


def test_corpus_overlap_comes_from_summed_counts():
    result = fb.overlap(["a b c", "x"], ["a b c d", "y z"], beta=2)
    assert (result.precision, result.recall) == (75, 50)
    assert result.score == pytest.approx(5 * 75 * 50 / (4 * 75 + 50))


def test_overlap_reads_any_script():
    assert fb.overlap(["кот спит"], ["кот спит"]).score == 100


def test_metrics_asked_for_together_tokenize_once(monkeypatch):
    references = sentences(20)
    corpus = edited(references), list(zip(references, edited(references, seed=2), strict=True))
    metrics = [fb.Overlap(order=2), fb.BLEU(), fb.BLEU(max_order=6), fb.Overlap()]
    apart = [fb.score(*corpus, [metric])[0].statistics.tolist() for metric in metrics]
    cut, sizes = units.Words.cut, []
    monkeypatch.setattr(
        units.Words, "cut", lambda *given: sizes.append(len(given[1])) or cut(*given)
    )
    assert [result.statistics.tolist() for result in fb.score(*corpus, metrics)] == apart
    assert sorted(sizes) == [20, 40]


def test_overlap_misses_word_order():
    pair = ["Havana na in heart my is Half ooh of na"], ["Half of my heart is in Havana ooh na na"]
    words = fb.overlap(*pair)
    assert (words.precision, words.recall, words.score) == (100, 100, 100)
    assert fb.bleu(*pair, smooth="none").score == 0


@pytest.mark.parametrize(
    ("hypothesis", "f_score", "bleu"),
    [("좋아한다 나는 음악을 듣는 것을", 100, 70.71), ("나는 음식을 먹는 것을 좋아한다", 60, 23.64)],
)
def test_free_word_order_and_wrong_meaning(hypothesis, f_score, bleu):
    pair = [hypothesis], ["나는 음악을 듣는 것을 좋아한다"]
    assert fb.overlap(*pair).score == f_score
    assert round(fb.bleu(*pair).sentence_scores[0], 2) == bleu


@pytest.mark.parametrize("huge", [1e200, 10**400, float("inf")])
def test_a_factor_that_would_overflow_is_refused(huge):
    for metric, options in [
        (fb.ChrF, {"beta": huge}),
        (fb.Overlap, {"beta": huge}),
        (fb.BLEU, {"weights": [huge]}),
        (fb.BLEU, {"smooth": "add-k", "smooth_value": huge}),
    ]:
        with pytest.raises(fb.InputError, match="from 0 to 1,000,000"):
            metric(**options)
