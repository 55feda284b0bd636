"""ROUGE's numbers, against a plain twin and against rouge-score."""

import random
from collections import Counter

import numpy as np
import pytest
from rouge_score.rouge_scorer import RougeScorer

import fastbleu as fb
from fastbleu import limits
from fastbleu.matching import subsequences
from fastbleu.metrics.rouge import VARIANTS
from fastbleu.tokenizers.rouge import RougeWords
from tests.support import wmt22

pytestmark = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")


def summaries(seed, count, words, longest, lines=4):
    rng = random.Random(seed)

    def line():
        return " ".join(rng.choices(words, k=rng.randint(0, longest)))

    return ["\n".join(line() for _ in range(rng.randint(1, lines))) for _ in range(count)]


def assert_same_as_peer(hypotheses, references, variants=VARIANTS, tokenizer=None, **settings):
    metrics = [fb.ROUGE(variant=variant, split_sentences=False, **settings) for variant in variants]
    types = [f"rouge{variant}" for variant in variants]
    peer = RougeScorer(types, settings.get("stem", False), tokenizer=tokenizer)
    groups = [[group] if isinstance(group, str) else group for group in references]
    expected = list(map(peer.score_multi, groups, hypotheses))
    for name, result in zip(types, fb.score(hypotheses, references, metrics), strict=True):
        theirs = 100 * np.array([scores[name] for scores in expected], float)
        ours = result.sentence_precisions, result.sentence_recalls, result.sentence_scores
        np.testing.assert_array_equal(np.transpose(ours), theirs, name)
        means = result.precision, result.recall, result.score
        np.testing.assert_allclose(means, theirs.mean(axis=0), rtol=0, atol=1e-7)


@pytest.mark.parametrize(("words", "longest", "count"), [("ab", 6, 300), ("abcde", 12, 150)])
def test_ties_among_subsequences_and_references_fall_as_in_rouge_score(words, longest, count):
    first, *others = (summaries(seed, count, words, longest) for seed in range(4))
    references = [
        group[: 1 + row % 3] for row, group in enumerate(map(list, zip(*others, strict=True)))
    ]
    assert_same_as_peer(first, references)


@pytest.mark.parametrize("words", ["ab", [f"w{number}" for number in range(90)]])
@pytest.mark.parametrize("cells_per_call", [1 << 24, 500])
def test_sentences_longer_than_a_machine_word(words, cells_per_call, monkeypatch):
    monkeypatch.setattr(subsequences, "CELLS_PER_CALL", cells_per_call)
    hypotheses, references = summaries(1, 14, words, 70, 2), summaries(2, 14, words, 210, 2)
    assert_same_as_peer(hypotheses, references, ["L", "Lsum"])


@pytest.mark.parametrize("stem", [False, True])
def test_odd_characters_are_cut_as_in_rouge_score(stem):
    pieces = [*"aBİKΣßé3._-'\n\r\t\0 ü猫😀\ud800\u2028", "Cats", "running", "  ", "<skipped>"]
    rng = random.Random(3)
    texts = ["".join(rng.choices(pieces, k=rng.randint(0, 30))) for _ in range(600)]
    assert_same_as_peer(texts[::2], texts[1::2], [1, 2, "L", "Lsum"], stem=stem, tokenize="ascii")


@pytest.mark.parametrize("split", [list, str.split, lambda text: text.split(" ")])
def test_a_function_sees_what_rouge_score_shows_it(split):
    class Tokenizer:
        tokenize = staticmethod(split)

    hypotheses, references = (summaries(seed, 60, ["a", "A", "b.", ""], 5) for seed in (1, 2))
    assert_same_as_peer(hypotheses, references, [1, 2, "L", "Lsum"], Tokenizer, tokenize=split)


def plain_subsequence(hypothesis, reference):
    """The reference positions of the LCS that rouge-score picks."""
    row = [()] * (len(hypothesis) + 1)
    for position, word in enumerate(reference):
        above, row = row, [()]
        for column, other in enumerate(hypothesis):
            longer = max(above[column + 1], row[column], key=len)
            row.append((*above[column], position) if word == other else longer)
    return row[-1]


def plain_summary_hits(hypothesis, reference):
    marked = Counter()
    for sentence in map(str.split, reference.split("\n")):
        lines = (plain_subsequence(line.split(), sentence) for line in hypothesis.split("\n"))
        marked.update(sentence[position] for position in set().union(*lines))
    return (marked & Counter(hypothesis.split())).total()


def test_summary_hits_equal_the_plain_twins(small_chunks):
    hypotheses, references = (summaries(seed, 40, "abcdef", 40, 3) for seed in (5, 6))
    hits = fb.rouge(hypotheses, references, variant="Lsum").statistics[:, 2]
    assert hits.tolist() == list(map(plain_summary_hits, hypotheses, references))


@pytest.mark.parametrize("variant", ["L", "Lsum"])
def test_ids_of_any_size_are_one_sentence(variant):
    rng = random.Random(4)
    lengths = [0, 1, 31, 32, 33, 63, 64, 65, 128, 129]
    hypotheses, references = (
        [rng.choices([0, 10, 2**31 - 1], k=length) for length in side]
        for side in (lengths[::-1] + lengths[1:], lengths[1:] + lengths)
    )
    hits = fb.rouge(hypotheses, references, variant=variant).statistics[:, 2]
    assert hits.tolist() == list(map(len, map(plain_subsequence, hypotheses, references)))


@pytest.mark.parametrize("tokenize", ["ascii", str.split])
def test_sentences_survive_in_pools_and_single_segments(tokenize):
    metric, texts = fb.ROUGE(variant="Lsum", tokenize=tokenize), summaries(8, 9, "abcd", 6)
    expected = [
        fb.score([text] * len(texts), texts, [metric])[0].sentence_scores.tolist() for text in texts
    ]
    assert fb.pairwise(texts, texts, metric).tolist() == expected
    assert np.transpose(fb.score_candidates([texts] * 9, texts, metric)).tolist() == expected
    assert [metric.sentence_score(texts[0], text) for text in texts] == expected[0]


@pytest.mark.parametrize("marker", ["<n>", "¶", "\\n", " [SEP] ", "||"])
@pytest.mark.parametrize("tokenize", ["ascii", "unicode", str.split])
def test_a_marker_is_a_line_feed(marker, tokenize):
    sides = [summaries(seed, 30, ["a", "n", "<", "sep"], 5) for seed in (1, 2)]
    marked = [[text.replace("\n", marker) for text in side] for side in sides]
    for variant in (2, "L", "Lsum"):
        found = fb.rouge(*marked, variant=variant, tokenize=tokenize, sentence_break=marker)
        expected = fb.rouge(*sides, variant=variant, tokenize=tokenize)
        np.testing.assert_array_equal(found.statistics, expected.statistics)
    assert found.signature.count("|") == expected.signature.count("|") + 1


def test_variants_scored_together_tokenize_once(monkeypatch):
    cuts, cut = [], RougeWords.cut_text
    monkeypatch.setattr(RougeWords, "cut_text", lambda *given: cuts.append(given) or cut(*given))
    fb.score(["a b"], ["b a"], [fb.ROUGE(variant=variant, stem=True) for variant in VARIANTS])
    assert len(cuts) == 2


def test_the_mean_holds_a_billion_segments():
    rows = fb.rouge(["a", "a b c"], ["a", "a x y"]).statistics
    assert fb.ROUGE().from_statistics(rows[0] * 2 * 10**9).score == 100
    assert fb.ROUGE().from_statistics(rows * 10**9).score == pytest.approx(200 / 3, abs=1e-7)
    with pytest.raises(fb.InputError, match="no input gives"):
        fb.ROUGE().from_statistics(rows[:, ::-1])


@pytest.mark.parametrize(
    ("variant", "limit"), [("L", limits.MAX_SUBSEQUENCE_CELLS), ("Lsum", limits.MAX_SUMMARY_CELLS)]
)
def test_a_pair_past_the_limit_is_refused(variant, limit):
    texts = ["a", "a " * (int(limit**0.5) + 1)]
    with pytest.raises(fb.InputError, match=r"segment 2: .* past the limit"):
        fb.rouge(texts, texts, variant=variant)


@pytest.mark.parametrize(
    "settings",
    [
        *({"variant": variant} for variant in (0, 10, True, 1.0, "1", "l", None, [1])),
        {"tokenize": "13a"},
        {"stem": "yes"},
        {"stem": True, "tokenize": str.split},
        {"sentence_break": ""},
        {"sentence_break": b"<n>"},
    ],
    ids=str,
)
def test_a_wrong_setting_is_named(settings):
    with pytest.raises(fb.InputError, match=next(iter(settings))):
        fb.ROUGE(**settings)


@pytest.mark.parametrize("setting", [{"stem": True}, {"sentence_break": "."}, {"normalize": "NFC"}])
@pytest.mark.parametrize("rows", [[["Cats", "run"]], [[4, 5]]])
def test_tokens_are_taken_as_they_are(setting, rows):
    with pytest.raises(fb.InputError, match=f"leave out {next(iter(setting))}="):
        fb.rouge(rows, rows, **setting)
    assert fb.rouge(rows, rows).score == 100
    assert fb.rouge([["Cats", "run"]], [["cats", "run"]]).score == 50


@wmt22.needed
@pytest.mark.parametrize(
    ("stem", "means"),
    [
        (False, [0.6541324853, 0.4170731816, 0.6149144435, 0.6149144435]),
        (True, [0.6758829195, 0.4339167156, 0.6329301262, 0.6329301262]),
    ],
)
def test_rouge_scores_means_on_a_real_system(stem, means):
    files = wmt22.system_file("de-en", "Online-A"), *wmt22.reference_files("de-en", "A")
    metrics = [fb.ROUGE(variant=variant, stem=stem) for variant in (1, 2, "L", "Lsum")]
    results = fb.score(*map(wmt22.lines, files), metrics)
    assert [result.score / 100 for result in results] == pytest.approx(means, abs=1e-9)
