"""WER and CER against a plain table of distances, and against jiwer."""

import random
import sys
import tracemalloc
import unicodedata
from functools import partial

import jiwer
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

import fastbleu as fb
from fastbleu.matching import alignments, edits
from tests.support import generated

quietly = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")


def plain_counts(ours, theirs):
    """Hits, substitutions, deletions and insertions, with jiwer's choice among equal paths."""
    hits = substitutions = deletions = insertions = 0
    ours, theirs = list(ours), list(theirs)
    for end in (0, -1):
        while ours and theirs and ours[end] == theirs[end]:
            del ours[end], theirs[end]
            hits += 1
    table = [list(range(len(ours) + 1))]
    for symbol in theirs:
        above, row = table[-1], [len(table)]
        for j, other in enumerate(ours):
            row.append(min(row[j] + 1, above[j + 1] + 1, above[j] + (symbol != other)))
        table.append(row)
    i, j = len(theirs), len(ours)
    while i and j:
        if table[i][j] == table[i - 1][j] + 1:
            deletions, i = deletions + 1, i - 1
        elif table[i][j - 1] < table[i - 1][j - 1]:
            insertions, j = insertions + 1, j - 1
        else:
            i, j = i - 1, j - 1
            hits += theirs[i] == ours[j]
            substitutions += theirs[i] != ours[j]
    return [hits, substitutions, deletions + i, insertions + j]


def plain_row(hypothesis, references):
    return min(
        (plain_counts(hypothesis, each) for each in references), key=lambda row: sum(row[1:])
    )


def counts_of(result):
    return [result.hits, result.substitutions, result.deletions, result.insertions]


def transcript(length, rate, seed, symbols="abcd"):
    """A hypothesis and its reference, in which a share of the symbols are edited."""
    rng = random.Random(seed)
    reference = rng.choices(symbols, k=length)
    edited = (
        rng.choices(symbols, k=rng.randrange(3)) if rng.random() < rate else [symbol]
        for symbol in reference
    )
    return [symbol for run in edited for symbol in run], reference


@quietly
@settings(max_examples=60)
@given(generated.id_corpora(), st.sampled_from([1, 0xFFFD, 0x10000, 2**31 - 20]))
def test_ids_give_the_plain_counts(corpus, least):
    hypotheses, references = corpus

    def padded(rows):
        return np.array([[least + id_ for id_ in row] + [0] * (300 - len(row)) for row in rows])

    expected = list(map(plain_row, hypotheses, references))
    assert fb.wer(hypotheses, references, as_is=True).statistics.tolist() == expected
    firsts = [group[0] for group in references]
    found = fb.wer(
        fb.padded(padded(hypotheses), pad_id=0), fb.padded(padded(firsts), pad_id=0), as_is=True
    )
    assert found.statistics.tolist() == list(map(plain_counts, hypotheses, firsts))


@quietly
@settings(max_examples=150)
@given(
    st.lists(st.tuples(generated.odd_strings, generated.odd_strings), min_size=1, max_size=3),
    st.booleans(),
    st.booleans(),
)
def test_any_text_gives_the_plain_counts(pairs, lowercase, no_punct):
    def prepared(text):
        text = text.lower() if lowercase else text
        return "".join(c for c in text if not (no_punct and unicodedata.category(c)[0] == "P"))

    sides = [list(side) for side in zip(*pairs, strict=True)]
    for function, cut in (partial(fb.wer, tokenize="none"), str.split), (fb.cer, str.strip):
        expected = [plain_counts(cut(prepared(h)), cut(prepared(r))) for h, r in pairs]
        result = function(*sides, lowercase=lowercase, no_punct=no_punct, as_is=True)
        assert result.statistics.tolist() == expected


@quietly
@pytest.mark.parametrize("symbol", ["\uffff", "\U0001ffff", "\U00010061"])
def test_symbols_that_share_their_low_bits_differ(symbol):
    for other in "a\uffff\U0002ffff":
        pair = f"x{symbol}y", f"z{other}w"
        assert (
            fb.cer(pair[:1], pair[1:]).hits == fb.cer(pair[1:], pair[:1]).hits == (symbol == other)
        )


@quietly
def test_no_punct_deletes_every_punctuation_mark_and_nothing_else():
    characters = [chr(code) for code in range(sys.maxunicode + 1)]
    kept = "".join(c for c in characters if unicodedata.category(c)[0] != "P")
    assert fb.cer(["".join(characters)], [""], no_punct=True, as_is=True).insertions == len(kept)


@quietly
@pytest.mark.parametrize(
    ("ours", "theirs"), [(fb.wer, jiwer.process_words), (fb.cer, jiwer.process_characters)]
)
def test_prose_scores_as_in_jiwer(ours, theirs):
    references = generated.sentences(300)
    hypotheses = generated.edited(references)
    hypotheses[0], references[1], hypotheses[2] = "", "", "  spaces   at the  ends "
    result, expected = ours(hypotheses, references), theirs(references, hypotheses)
    assert counts_of(result) == counts_of(expected)
    assert result.score == 100 * getattr(expected, ours.__name__)


@quietly
@pytest.mark.parametrize(
    ("length", "rate"),
    [(2040, 0.9), (2060, 0.9), (2300, 0.3), (5000, 0.002), (9000, 0.6)],
)
def test_long_pairs_are_halved_as_in_jiwer(length, rate):
    hypothesis, reference = map("".join, transcript(length, rate, length))
    for pair in (
        (hypothesis, reference),
        (hypothesis[length // 3 :], reference),
        (hypothesis, reference[: length // 2]),
        (hypothesis[1500:] + hypothesis[:1500], reference),  # far from the diagonal
    ):
        expected = jiwer.process_characters(*pair[::-1])
        assert counts_of(fb.cer(pair[:1], pair[1:])) == counts_of(expected)


@quietly
@pytest.mark.parametrize(
    ("ours", "theirs"), [(70_000, 64), (70_000, 65), (9, 500_000), (10, 450_000)]
)
def test_lopsided_pairs_count_as_in_jiwer(ours, theirs):
    rng = random.Random(ours)
    hypothesis = f"x{''.join(rng.choices('abc', k=ours - 2))}x"
    reference = f"y{''.join(rng.choices('abcd', k=theirs - 2))}y"
    expected = jiwer.process_characters(reference, hypothesis)
    assert counts_of(fb.cer([hypothesis], [reference])) == counts_of(expected)


@quietly
def test_an_hour_of_speech_needs_linear_memory_and_can_be_interrupted(monkeypatch):
    hypothesis, reference = map("".join, transcript(200_000, 0.1, 0))
    checks = []
    monkeypatch.setattr(edits, "stop_if_abandoned", lambda: checks.append(None))
    fb.cer([hypothesis[:3000]], [reference[:3000]])
    tracemalloc.start()
    result = fb.cer([hypothesis], [reference])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * len(reference)  # the whole table would take 50,000 bytes for each
    distance = Levenshtein.distance(reference, hypothesis, score_cutoff=25_000)
    assert result.score == 100 * (distance / len(reference))
    assert len(checks) > 100


@quietly
def test_a_segment_past_the_limit_is_refused_by_its_number(monkeypatch):
    with pytest.raises(fb.InputError, match=r"segment 2: CER .* 1,000,001 .* past the limit"):
        fb.cer(["a", "a" * 1_000_001], ["a", "b" * 1_000_000])
    monkeypatch.setattr(alignments, "MAX_EDIT_CELLS", 12)
    assert fb.wer(["a b c"] * 9, [["a b", "c d"]] * 9).score == 50
    for refused in (
        lambda: fb.wer(["a b c"], [["a b", "c d e"]]),
        lambda: fb.pairwise(["a", "a b c d"], ["a b c d"], fb.WER()),
        lambda: fb.score_candidates([["a", "a b c d"]], ["a b c d"], fb.WER()),
    ):
        with pytest.raises(fb.InputError, match="past the limit of 12"):
            refused()


@quietly
@pytest.mark.parametrize(
    ("hypotheses", "references", "score"),
    [
        (["a b c"], [""], 300),
        (["a b c", "a b"], ["", "a b"], 150),
        ([""], [""], 0),
        ([""], ["a b"], 100),
        (["a b"], ["a\tb"], 0),  # jiwer cuts at plain spaces only
        (["a b c d"], [["a b x", "a b c d e f g h"]], 100 * (2 / 3)),
        (["a b"], [["a", "a b c"]], 100),
        (["a b"], [["a b c", "a"]], 100 * (1 / 3)),
    ],
)
def test_edge_cases(hypotheses, references, score):
    assert fb.wer(hypotheses, references).score == score


@pytest.mark.parametrize("option", ["lowercase", "no_punct"])
def test_settings_are_checked_signed_and_refused_for_tokens(option):
    assert fb.wer(["a"], ["a"], **{option: True}).signature != fb.wer(["a"], ["a"]).signature
    with pytest.raises(fb.InputError, match=f"{option} must be one of"):
        fb.CER(**{option: "yes"})
    with pytest.raises(fb.InputError, match=f"{option} applies to strings only"):
        fb.wer([["a"]], [["a"]], **{option: True})


def test_the_flags_serve_both_rates(write_lines, command):
    files = write_lines("ref", ["Hello, “world”"]), "-i", write_lines("hyp", ["hello world"])
    arguments = *files, "-m", "cer", "wer", "-b", "-f", "text", "--as-is"
    assert command(*arguments)[1].split() == ["28.6", "100.0"]
    assert command(*arguments, "--wer-no-punct")[1].split() == ["9.1", "50.0"]
    assert command(*arguments, "--wer-no-punct", "--wer-lowercase")[1].split() == ["0.0", "0.0"]
    assert command(*arguments, "--wer-no-punct", "-lc")[1].split() == ["0.0", "0.0"]
