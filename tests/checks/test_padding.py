"""Padding and start ids are refused in every form, and what the message names mends the score."""

import ast
import random
import re
import warnings

import numpy as np
import pytest

import fastbleu as fb
from fastbleu.compat import nltk
from tests.support import twins

FILLERS = [0, 1, 50256, "PAD", "", "_", "nil"]


def filled(filler, lengths, width, direction=1, first=10):
    """Rows that share no token but the filler."""
    numbers = iter(range(first, first + sum(lengths)))
    spell = int if isinstance(filler, int) else "w{}".format
    rows = [[spell(next(numbers)) for _ in range(length)] for length in lengths]
    return [(row + [filler] * (width - len(row)))[::direction] for row in rows]


@pytest.mark.parametrize("filler", FILLERS)
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("lengths", [[3], [3, 3], [2, 5, 12], [*range(1, 13)] * 30], ids=len)
def test_padding_in_the_references_is_refused_whatever_its_value(filler, direction, lengths):
    ours, theirs = (filled(filler, lengths, 12, direction, first) for first in (10, 5000))
    for score in fb.bleu, fb.rouge, fb.wer, fb.Accumulator(fb.TER()).update:
        with pytest.raises(fb.InputError, match=rf"{re.escape(repr(filler))} fills.*pad_id"):
            score(ours, theirs)
    literal = fb.bleu(ours, theirs, as_is=True, smooth="none")
    assert literal.statistics.tolist() == twins.bleu_rows(ours, list(zip(theirs)))
    with pytest.warns(fb.InputWarning, match=re.escape(repr(filler))) as caught:
        assert 100 * nltk.corpus_bleu(list(zip(theirs)), ours) == pytest.approx(literal.score)
    assert len(caught) == 1


def test_batches_that_were_padded_to_different_widths_are_refused():
    rows = [*filled(7, [3, 6, 9], 9), *filled(7, [2, 8, 14], 14, first=100)]
    with pytest.raises(fb.InputError, match="id 7 fills"):
        fb.bleu([[one for one in row if one != 7] for row in rows], rows)


def test_padding_in_strings_is_refused():
    with pytest.raises(fb.InputError, match="token 'PAD' fills"):
        fb.wer(["x y PAD PAD PAD"], ["we walk on PAD PAD"])


@pytest.mark.parametrize("as_rows", [list, np.ndarray.tolist])
@pytest.mark.parametrize("direction", [1, -1])
def test_a_model_may_have_written_what_fills_the_hypotheses_alone(as_rows, direction):
    ids = np.array([[5, 6, 7, 8, 9], [5, 6, 7, 0, 0], [9, 8, 0, 0, 0], [6, 7, 8, 9, 0]])
    rows = as_rows(ids[:, ::direction])
    with pytest.warns(fb.InputWarning, match="id 0 fills"):
        assert fb.bleu(rows, [[5, 6, 7, 8]] * 4).hypothesis_length == 20
    assert fb.bleu(fb.padded(rows, pad_id=0), [[5, 6, 7, 8]] * 4).hypothesis_length == 14


@pytest.mark.parametrize("filler", [0, 1, 50256])
@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("shape", [(600, 8), (200, 3, 8)])
def test_an_array_that_was_told_nothing_of_its_padding_is_refused(filler, direction, shape):
    ids = np.reshape(filled(filler, [8] * 100 + [3, 5] * 250, 8, direction), shape)
    with pytest.raises(fb.InputError, match=f"pad_id={filler}; as_is=True"):
        fb.padded(ids)
    rows = fb.padded(ids.reshape(600, 8), as_is=True)
    assert fb.bleu(rows, rows).hypothesis_length == ids.size


@pytest.mark.parametrize("keep_eos", [False, True])
@pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")
def test_rows_that_open_with_the_end_id_name_skip(keep_eos):
    generated, gold = [[2, 5, 6, 7, 8, 2, 1]] * 2, [[5, 6, 7, 8, *[2] * keep_eos]] * 2
    options = {"pad_id": 1, "eos_id": 2, "keep_eos": keep_eos}
    with pytest.raises(fb.InputError, match=r"open with the end id 2.*skip=1"):
        fb.bleu(fb.padded(generated, **options), gold)
    assert fb.bleu(fb.padded(generated, **options, skip=1), gold).score == 100
    assert fb.bleu(fb.padded(generated, **options, as_is=True), gold).score == 0
    assert fb.bleu(fb.padded(generated, **options), gold, as_is=True).score == 0


@pytest.mark.parametrize("pad_id", [None, 1])
def test_a_model_that_ends_at_once_has_only_written_nothing(pad_id):
    with pytest.warns(fb.InputWarning, match="empty"):
        assert fb.bleu(fb.padded([[2, 1, 1, 1]] * 2, pad_id=pad_id, eos_id=2), GOLD).score == 0


@pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")
@pytest.mark.parametrize("words", [2, 10, 1000])
def test_random_ids_are_not_taken_for_padding(words):
    rng = random.Random(words)
    for _ in range(40):
        sides = [[rng.choices(range(words), k=rng.randint(5, 20)) for _ in range(8)] for _ in "hr"]
        assert fb.bleu(*sides).segments == 8


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("the the the the the the", "the cat is on the mat"),
        ("a cat the the the the", "a cat on the red mat"),
        ("so it goes . . .", "that is how it . ."),
        ("that is funny ha ha", "it is funny ha ha"),
        ("that is funny ha ha ha", "it is funny ha ha ha"),
    ],
)
def test_repeated_words_are_not_padding(ours, theirs):
    numbers = {word: number for number, word in enumerate(f"{ours} {theirs}".split(), 1)}
    with warnings.catch_warnings(record=True, action="always") as caught:
        fb.overlap([ours] * 9, [theirs] * 9)
        nltk.sentence_bleu([theirs.split()], ours.split())
        if "." not in ours and "ha ha ha" not in ours:
            fb.overlap(*([[numbers[word] for word in text.split()]] * 9 for text in (ours, theirs)))
    assert not [warning for warning in caught if "padding" in str(warning.message)]


def advised(warning):
    """The argument that a message suggests, as a user would paste it."""
    name, value = re.search(r"(pad_id|skip)=(\([^)]*\)|-?\d+)", str(warning)).groups()
    return {name: ast.literal_eval(value)}


GOLD = [[11, 12, 13, 14], [21, 22, 23, 24, 25, 26]]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ([[0, 11, 12, 13, 14, 1, -100, -100], [0, *GOLD[1], 1]], {"pad_id": -100, "eos_id": 1}),
        ([[7, 7, 9, 11, 12, 13, 14, 1, 1], [7, 7, 9, *GOLD[1]]], {"pad_id": 1, "skip": 2}),
        ([[1, 1, 9, 11, 12, 13, 14], [9, *GOLD[1]]], {"pad_id": 1}),
        ([[11, 12, 13, 14, 0, 0, -100], [*GOLD[1], -100]], {"pad_id": -100}),
        ([[11, 12, 13, 14, 0, 0, -100], [*GOLD[1], -100]], {"pad_id": 0}),
        ([[11, 12, 13, 14, 5, 5, 5, 5, -100], [*GOLD[1], 5, 5, -100]], {"pad_id": -100}),
        ([[11, 12, 13, 14, 5, 5], GOLD[1]], {}),
    ],
)
def test_the_advice_on_padding_that_was_named_in_part_gives_the_right_score(rows, options):
    with pytest.raises((fb.InputError, fb.InputWarning)) as caught:
        fb.bleu(fb.padded(rows, **options), GOLD)
    assert fb.bleu(fb.padded(rows, **options | advised(caught.value)), GOLD).score == 100


def test_padding_between_tokens_is_told_to_use_a_mask():
    rows = np.array([[11, 12, -100, 13, 14]])
    with pytest.raises(fb.InputError, match="mask=ids != -100"):
        fb.bleu(fb.padded(rows, pad_id=-100), GOLD[:1])
    assert fb.bleu(fb.padded(rows, mask=rows != -100), GOLD[:1]).score == 100


@pytest.mark.parametrize("rows", [2, 9])
@pytest.mark.parametrize("start_id", [0, 2, 101])
def test_a_start_id_on_one_side_only_is_refused(rows, start_id):
    gold = [[5, 6, 7, 8 + row] for row in range(rows)]
    generated = [[start_id, *row] for row in gold]
    for sides in (generated, gold), (gold, generated), (fb.padded(generated), gold):
        with pytest.raises(fb.InputError, match=f"all open with the id {start_id}.*skip=1"):
            fb.bleu(*sides)
    with pytest.warns(fb.InputWarning, match="all open with the id"):
        nltk.corpus_bleu(list(zip(gold)), generated)


WORDS = np.arange(10, 82).reshape(9, 8)
ONE_WRONG = np.where(np.arange(8) == 2, 99, WORDS)


@pytest.mark.parametrize(("start", "end"), [([0], []), ([], [2]), ([0], [2]), ([101], [102])])
def test_the_advice_on_ids_that_frame_both_sides_gives_the_right_score(start, end):
    sides = [[[*start, *row, *end, -100] for row in side.tolist()] for side in (ONE_WRONG, WORDS)]
    kind = fb.InputError if start and end else fb.InputWarning
    with pytest.raises(kind, match="both sides all open or close") as caught:
        fb.bleu(*(fb.padded(side, pad_id=-100) for side in sides))
    mended = fb.bleu(*(fb.padded(side, **advised(caught.value)) for side in sides))
    assert mended.score == fb.bleu(ONE_WRONG.tolist(), WORDS.tolist()).score
    ours, theirs = ([row[:-1] for row in side] for side in sides)
    with pytest.raises(kind, match=r"both sides all open or close.*remove it"):
        fb.bleu(ours, theirs)
    with pytest.warns(fb.InputWarning, match="both sides all open or close.*remove it"):
        nltk.corpus_bleu(list(zip(theirs)), ours)


def test_an_end_that_is_meant_or_is_an_ordinary_word_gets_no_warning():
    ended = fb.padded([[*row, 2] for row in WORDS.tolist()], eos_id=2, keep_eos=True)
    with_a_full_stop = [[*row, 7] for row in WORDS.tolist()]
    assert fb.bleu(ended, ended).score == fb.bleu(with_a_full_stop, with_a_full_stop).score == 100


def test_two_rows_may_open_with_the_same_word():
    generated = fb.padded([[77, 11, 12, 13, 14, 0], [77, 22, 23, 24, 25, 26]], pad_id=0)
    assert fb.overlap(generated, GOLD).statistics[:, 2].tolist() == [4, 5]


def test_an_untrained_system_has_no_start_id():
    assert fb.overlap([[0]] * 9, [[1]] * 9).score == 0
    assert fb.bleu(fb.padded([[7, 8, 9, 4]] * 2, pad_id=0), GOLD).score == 0
