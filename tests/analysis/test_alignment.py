"""`fb.align`, whose steps must spell both sides and add up to the metric's counts."""

from collections import Counter

import jiwer
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastbleu as fb
from fastbleu import parallel
from tests.support import generated

KINDS = ["hit", "substitution", "deletion", "insertion"]

texts = st.one_of(
    generated.odd_strings, st.lists(st.sampled_from("ab*"), max_size=90).map(" ".join)
)
segments = st.lists(
    st.tuples(texts, st.lists(texts, min_size=1, max_size=3)), min_size=1, max_size=4
)


def check_counters(aligned):
    steps = [step for segment in aligned for step in segment]
    assert aligned.substitutions == Counter(step[1:] for step in steps if step[0] == KINDS[1])
    assert aligned.deletions == Counter(step[1] for step in steps if step[0] == KINDS[2])
    assert aligned.insertions == Counter(step[2] for step in steps if step[0] == KINDS[3])


def test_the_steps_and_the_counters():
    aligned = fb.align(["so the sit", "a"], ["the sat mat", "a"])
    assert aligned[-1] == [("hit", "a", "a")]
    assert aligned[:] == list(aligned) == [aligned[0], aligned[np.int64(1)]]
    assert fb.align(["the sit on"], ["the sat on mat"])[0] == [
        ("hit", "the", "the"),
        ("substitution", "sat", "sit"),
        ("hit", "on", "on"),
        ("deletion", "mat", None),
    ]
    with pytest.raises(IndexError, match="outside the 2 segments"):
        aligned[2]


@pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")
@settings(max_examples=60)
@given(segments, st.booleans())
def test_the_steps_spell_both_sides_and_add_up_to_the_counts(segments, of_words):
    metric, cut = (fb.WER(as_is=True), str.split) if of_words else (fb.CER(as_is=True), str.strip)
    hypotheses, references = map(list, zip(*segments, strict=True))
    aligned = fb.align(hypotheses, references, metric)
    (result,) = fb.score(hypotheses, references, [metric])
    assert aligned.result.signature == result.signature
    for steps, (ours, theirs), counts in zip(aligned, segments, result.statistics, strict=True):
        assert [step[2] for step in steps if step[2]] == list(cut(ours))
        assert [step[1] for step in steps if step[1]] in [list(cut(text)) for text in theirs]
        assert all((kind == "hit") == (left == right) for kind, left, right in steps)
        assert [sum(step[0] == kind for step in steps) for kind in KINDS] == counts.tolist()
    check_counters(aligned)


@pytest.mark.parametrize("count", [1, 8, 400])
def test_the_alignment_is_jiwers(count):
    references = generated.sentences(count)
    hypothesis, reference = (" ".join(side) for side in (generated.edited(references), references))
    names = dict(zip(["equal", "substitute", "delete", "insert"], KINDS, strict=True))
    expected = [
        names[run.type]
        for run in jiwer.process_characters(reference, hypothesis.strip()).alignments[0]
        for _ in range(
            max(run.ref_end_idx - run.ref_start_idx, run.hyp_end_idx - run.hyp_start_idx)
        )
    ]
    assert [step[0] for step in fb.align([hypothesis], [reference], fb.CER())[0]] == expected


def test_chunks_make_no_difference(monkeypatch):
    references = generated.sentences(200)
    hypotheses = generated.edited(references)
    whole = fb.align(hypotheses, references)
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 2000)
    cut = fb.align(hypotheses, references)
    assert [cut[row] for row in range(200)] == list(whole)
    assert cut.substitutions.most_common() == whole.substitutions.most_common()
    check_counters(cut)


def test_tokens_and_ids_come_back_as_they_were_given():
    words = fb.align([["a b", "x"]], [["a b", "c"]])
    assert words[0] == [("hit", "a b", "a b"), ("substitution", "c", "x")]
    ids = fb.align(fb.padded([[7, 2**40, 0]], pad_id=0), fb.padded([[7, 0, 0]], pad_id=0))
    assert (ids[0][0], ids.insertions) == (("hit", 7, 7), {2**40: 1})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((["a"], ["a"], fb.BLEU()), "BLEU has no alignment"),
        ((["a"], ["a"], fb.WER), "with the parentheses"),
        (([], []), "no segments"),
    ],
)
def test_refusals(arguments, cause):
    with pytest.raises(fb.InputError, match=cause):
        fb.align(*arguments)
