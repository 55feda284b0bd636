"""`merge_compounds` and `skip_empty`, against a plain twin and kaldialign."""

import functools
import pickle
import random

import kaldialign
import pytest

import fastbleu as fb
from fastbleu.matching import compounds
from tests.analysis.test_alignment import KINDS, check_counters

pytestmark = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")

MERGED = fb.WER(merge_compounds=True, as_is=True)


def twin(ours, theirs):
    @functools.cache
    def edits(i, j):
        if not i or not j:
            return i + j
        return min(
            1 + min(edits(i - 1, j), edits(i, j - 1), edits(i - 1, j - 1)),
            *(edits(k, j - 1) for k in range(i) if "".join(ours[k:i]) == theirs[j - 1]),
            *(edits(i - 1, k) for k in range(j) if "".join(theirs[k:j]) == ours[i - 1]),
            i + j,
        )

    return edits(len(ours), len(theirs))


def lines(count, seed, pieces=("a", "b", "é", "abcdefgh"), most=9):
    chance = random.Random(seed)

    def word():
        return "".join(chance.choices(pieces, k=chance.choice([1, 1, 1, 2, 2, 3])))

    return [" ".join(word() for _ in range(chance.randrange(most))) for _ in range(count)]


def edits_of(result):
    return result.statistics[:, 1:].sum(axis=1).tolist()


def judged(ours, theirs):
    return kaldialign.edit_distance(theirs.split(), ours.split(), merge_compounds=True)["total"]


@pytest.mark.parametrize(
    ("ours", "theirs", "row"),
    [
        ("the whitepaper is not out", "the white paper is out", [5, 0, 0, 1]),
        ("abc", "a b c", [3, 0, 0, 0]),
        ("a b c", "abc", [1, 0, 0, 0]),
        ("a bc", "ab c", [0, 2, 0, 0]),
        ("a abc", "a b c", [3, 0, 0, 1]),
    ],
)
def test_examples(ours, theirs, row):
    assert fb.wer([ours], [theirs], merge_compounds=True).sums.tolist() == row
    assert MERGED.sentence_score(ours, theirs) == 100 * (sum(row[1:]) / sum(row[:3]))


@pytest.mark.parametrize("pieces", [("a",), ("a", "b"), ("a", "b", "é", "abcdefgh")])
def test_the_edits_are_the_twins_and_kaldialigns(pieces):
    ours, theirs = lines(700, 1, pieces), lines(700, 2, pieces)
    (result,) = fb.score(ours, theirs, [MERGED])
    assert edits_of(result) == list(map(twin, map(str.split, ours), map(str.split, theirs)))
    assert edits_of(result) == list(map(judged, ours, theirs))
    assert result.statistics[:, :3].sum(axis=1).tolist() == [len(text.split()) for text in theirs]


def test_a_long_segment_takes_several_calls_of_the_kernel():
    ours, theirs = (" ".join(lines(600, seed)) for seed in (3, 4))
    assert edits_of(*fb.score([ours], [theirs], [MERGED])) == [judged(ours, theirs)]


def test_without_a_compound_the_counts_are_the_usual_ones():
    ours, theirs = ([" ".join(filter(str.strip, t)) for t in lines(200, n, "abc")] for n in (1, 2))
    merged, plain = fb.score(ours, theirs, [MERGED, fb.WER(as_is=True)])
    assert merged.statistics.tolist() == plain.statistics.tolist()


def test_a_compound_is_one_step():
    aligned = fb.align(["so whitepaper on line"], ["white paper online now"], MERGED)
    assert aligned[0] == [
        ("insertion", None, "so"),
        ("hit", "white paper", "whitepaper"),
        ("hit", "online", "on line"),
        ("deletion", "now", None),
    ]


@pytest.mark.parametrize("skip_empty", [False, True])
def test_the_steps_add_up_to_the_counts(skip_empty):
    metric = fb.WER(merge_compounds=True, skip_empty=skip_empty, as_is=True)
    ours, theirs = lines(400, 5), list(zip(lines(400, 6, most=5), lines(400, 7), strict=True))
    aligned = fb.align(ours, theirs, metric)
    check_counters(aligned)
    for steps, row in zip(aligned, fb.score(ours, theirs, [metric])[0].statistics, strict=True):
        hits = [step[1:] for step in steps if step[0] == "hit"]
        assert all(left.replace(" ", "") == right.replace(" ", "") for left, right in hits)
        counts = [sum(step[0] == kind for step in steps) for kind in KINDS[1:]]
        assert [sum(len(left.split()) for left, _ in hits), *counts] == row.tolist()


def test_pools_merge_compounds_too():
    texts = lines(12, 8, "ab")
    expected = [[MERGED.sentence_score(ours, theirs) for theirs in texts] for ours in texts]
    assert fb.pairwise(texts, texts, MERGED).tolist() == expected


def test_a_tokenizer_may_give_empty_words():
    metric = fb.WER(merge_compounds=True, tokenize=lambda text: text.split("|"))
    assert metric.sentence_score("ab||c", "a||b||c") == 0


@pytest.mark.parametrize("function", [fb.wer, fb.cer])
def test_a_segment_with_an_empty_reference_keeps_its_place_and_counts_nothing(function):
    ours, theirs = ["x y", "a", "z", "z"], ["...", "b", ["...", "a b"], ["", " "]]
    result = function(ours, theirs, clean="speech", skip_empty=True, as_is=True)
    alone = function(["a", "z"], ["b", "a b"]).statistics.tolist()
    assert result.statistics.tolist() == [[0] * 4, *alone, [0] * 4]
    assert fb.align(ours, theirs, result.metric)[0] == []


def test_nothing_counted_is_no_perfect_score():
    with pytest.warns(fb.InputWarning, match="every reference is empty"):
        fb.wer(["a", "b"], ["", " "], skip_empty=True)


def test_the_flags_the_signature_and_pickles(command, write_lines):
    files = write_lines("ref", ["white paper", ""]), "-i", write_lines("hyp", ["whitepaper", "x"])
    flags = "-m", "wer", "--wer-merge-compounds", "--wer-skip-empty", "-f", "text"
    assert "|compounds:merged|empty-refs:skipped|" in command(*files, *flags)[1]
    assert "= 0.0 (hits = 2 " in command(*files, *flags)[1]
    assert "0 edits" in command("explain", *files, *flags)[1]
    assert pickle.loads(pickle.dumps(MERGED)) == MERGED


def test_refusals(monkeypatch):
    with pytest.raises(fb.InputError, match="strings only"):
        fb.wer([["a", "b"]], [["ab"]], merge_compounds=True)
    with pytest.raises(fb.InputError, match="merge_compounds"):
        fb.WER(merge_compounds="yes")
    with pytest.raises(fb.InputError, match="with merged compounds would compare"):
        MERGED.sentence_score("a " * 100_001, "b " * 100_001)
    monkeypatch.setattr(compounds, "MAX_COMPOUND_LINKS", 100)
    with pytest.raises(fb.InputError, match="compounds in more than 100 ways"):
        MERGED.sentence_score(*(" ".join(lines(100, seed)) for seed in (1, 2)))
