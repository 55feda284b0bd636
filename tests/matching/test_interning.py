"""Ids from fingerprints and from the hash table, against a dictionary."""

import itertools
import random

import numpy as np
import pytest

from fastbleu.matching import interning
from fastbleu.tokenizers.units import spans_of

# Empty, around each width that is loaded at once, and alike in all that a fingerprint reads.
WORDS = [
    "",
    *("a" * size + end for size in (0, 6, 7, 8, 15, 16, 30, 31, 32, 70) for end in "ab\0"),
    *(f"{'x' * size}{middle}{'x' * size}" for size in (8, 15, 40) for middle in "abcя"),
    *map(str, range(40)),
]

# Around a round, a window, and the lengths past which the table takes over.
LENGTHS = [0, 1, 7, 8, 9, 31, 32, 33, 64, 65, 256, 257, 1024, 1025]


def twin(hypotheses, references):
    ours, theirs = [], []
    for hypothesis, reference in zip(hypotheses, references, strict=True):
        ids = {}
        for word in reference:
            theirs.append(ids.setdefault(word, len(theirs)))
        ours += [ids.get(word, -1) for word in hypothesis]
    return [ours, theirs]


def assert_ids_agree(hypotheses, references):
    sides = spans_of(hypotheses, "lists"), spans_of(references, "lists")
    found = interning.intern(*sides, np.arange(len(references) + 1))
    assert [side.flat.tolist() for side in found] == twin(hypotheses, references)


@pytest.fixture(autouse=True, params=[interning.HASH_MULTIPLIER, 1, 0])
def _any_multiplier(request, monkeypatch):
    monkeypatch.setattr(interning, "HASH_MULTIPLIER", request.param)


def test_a_segment_of_any_two_lengths():
    draw = random.Random(0)
    for lengths in itertools.product(LENGTHS, repeat=2):
        assert_ids_agree(*([draw.choices(WORDS, k=length)] for length in lengths))


@pytest.mark.parametrize("longest", [3, 40, 1024, 1025])
def test_no_id_comes_from_a_neighbouring_segment(longest):
    draw = random.Random(longest)
    sides = [[draw.choices(WORDS, k=draw.randrange(40)) for _ in range(300)] for _ in range(2)]
    sides[1][150] = draw.choices(WORDS, k=longest)
    assert_ids_agree(*sides)
