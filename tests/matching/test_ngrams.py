"""The counting kernels against their plain twins, by every route that input can take."""

import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastbleu as fb
from fastbleu.matching import interning, ngrams
from tests.support import twins
from tests.support.generated import id_corpora

pytestmark = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")

# Alike in their first and last bytes, and of lengths around the hashed and compared widths.
WORDS = [f"{'x' * side}{middle}{'x' * side}" for side in (16, 0, 4, 12, 40) for middle in "abéя"]

FORMS = {
    "ids": list,
    "wide ids": lambda row: [2**40 * token + 7 for token in row],
    "token lists": lambda row: [WORDS[token] for token in row],
    "strings": lambda row: " ".join(WORDS[token] for token in row),
}


@pytest.fixture(params=["masks", "numbered", "mixed", "colliding"])
def _every_kernel(request, monkeypatch):
    longest = {"masks": 10**9, "mixed": 40}.get(request.param, -1)
    monkeypatch.setattr(ngrams, "LONGEST_FOR_MASKS", longest)
    if request.param == "colliding":
        monkeypatch.setattr(interning, "HASH_MULTIPLIER", 0)


def in_form(form, hypotheses, references):
    return list(map(form, hypotheses)), [list(map(form, group)) for group in references]


@pytest.mark.usefixtures("_every_kernel")
@given(
    id_corpora(),
    st.sampled_from(list(FORMS)),
    st.sampled_from([1, 2, 4, 8, 9]),
    st.sampled_from(["closest", "shortest"]),
)
def test_bleu_statistics(corpus, form, max_order, ref_length):
    options = {"max_order": max_order, "ref_length": ref_length}
    result = fb.bleu(*in_form(FORMS[form], *corpus), **options, as_is=True)
    assert result.statistics.tolist() == twins.bleu_rows(*corpus, **options)
    assert result.sums.tolist() == result.statistics.sum(axis=0).tolist()


@pytest.mark.usefixtures("_every_kernel")
@given(id_corpora(), st.sampled_from(list(FORMS)), st.sampled_from([1, 2, 9]), st.integers(0, 3))
def test_overlap_statistics_come_from_the_first_best_reference(corpus, form, order, beta):
    def f_score(row):
        return Fraction(row[2], beta**2 * row[1] + row[0] or 1)

    expected = [
        max((twins.overlap_row(hypothesis, one, order) for one in references), key=f_score)
        for hypothesis, references in zip(*corpus, strict=True)
    ]
    result = fb.overlap(*in_form(FORMS[form], *corpus), order=order, beta=beta, as_is=True)
    assert result.statistics.tolist() == expected


def amid_other_ids(rows, spare):
    """As int32 rows whose padding would match, if it were read."""
    ids = np.zeros((len(rows), max(map(len, rows), default=0) + spare), np.int32)
    for target, row in zip(ids, rows, strict=True):
        target[: len(row)] = row
    return fb.padded(ids, lengths=list(map(len, rows)))


@pytest.mark.usefixtures("_every_kernel")
@given(id_corpora(), st.sampled_from([1, 63, 64]), st.booleans(), st.sampled_from([4, 8, 9]))
def test_padded_rows_are_counted_where_they_lie(corpus, spare, backwards, max_order):
    hypotheses, references = corpus[0], [group[0] for group in corpus[1]]
    order = slice(None, None, -1 if backwards else 1)
    sides = (amid_other_ids(side, spare)[order] for side in (hypotheses, references))
    expected = twins.bleu_rows(hypotheses, list(zip(references)), max_order=max_order)
    assert fb.bleu(*sides, max_order=max_order).statistics.tolist() == expected[order]


@pytest.mark.parametrize("column", [0, 31, 32, 63, 64, 199])
@pytest.mark.parametrize("side", [0, 1])
def test_a_negative_id_is_found_anywhere_in_a_row_and_nowhere_after_it(side, column):
    ids = np.tile(np.arange(300, dtype=np.int32), (2, 3, 1))
    ids[side, 1, column] = -100
    with pytest.raises(fb.InputError, match="negative id -100"):
        fb.bleu(*(fb.padded(rows, lengths=[200] * 3) for rows in ids))
    assert fb.bleu(*(fb.padded(rows, lengths=[200, column, 200]) for rows in ids)).score == 100


def test_very_long_tokens_that_differ_in_one_byte():
    stem = "x" * 100_000
    result = fb.overlap([f"{stem}a{stem} {stem}b{stem}"], [f"{stem}b{stem} {stem}c{stem}"])
    assert result.statistics.tolist() == [[2, 2, 1]]


@pytest.mark.parametrize("distinct", [1, 50_000])
def test_documents_of_a_million_tokens(distinct):
    size = 1_000_000
    words = [f"w{index % distinct}" for index in range(size)]
    result = fb.bleu([" ".join(words)], [" ".join(words[:-10])])
    assert result.matches == [size - 10 - order for order in range(4)]


def test_a_short_hypothesis_against_a_long_reference_and_the_reverse():
    short, long = [1, 2, 3, 1, 2, 9] * 5, [1, 2, 3] * 3000
    corpus = [short, long], [[long], [short]]
    assert fb.bleu(*corpus).statistics.tolist() == twins.bleu_rows(*corpus)


@pytest.mark.parametrize("max_order", [4, 7])
def test_every_length_around_one_and_two_windows(max_order):
    rng = random.Random(0)
    hypotheses, references = (
        [rng.choices(range(1 + length % 4), k=length + extra) for length in range(60, 132)]
        for extra in (9, 0)
    )
    expected = twins.bleu_rows(hypotheses, list(zip(references)), max_order=max_order)
    assert fb.bleu(hypotheses, references, max_order=max_order).statistics.tolist() == expected
