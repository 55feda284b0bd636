"""CIDEr-D, against pycocoevalcap."""

import pickle
import subprocess
import sys
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pycocoevalcap.cider.cider import Cider

import fastbleu as fb
from tests.support.captions import by_coco
from tests.support.generated import edited, sentences

pytestmark = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")

FIRST = sentences(60)
SECOND, OUTPUTS = edited(FIRST, 0.3, seed=2), edited(FIRST, 0.2)
REFERENCES = [list(both) for both in zip(FIRST, SECOND, strict=True)]

ROWS = st.lists(st.integers(1, 4), max_size=9)


def spelled(row):
    return " ".join(f"w{token}" for token in row)


def filled(rows):
    return [row + [0] * (9 - len(row)) for row in rows]


@pytest.mark.parametrize(
    ("hypothesis", "references", "scores"),
    [
        ("a b c d", ["a b c d"], [10, 10]),
        ("a b", ["a b"], [5, 10]),
        ("A b, c d.", ["a b c d"], [10, 10]),
        ("a a a a", ["a b c d"], [0.3125, 10]),
        ("", ["a b c d"], [0, 10]),
    ],
)
def test_known_scores(hypothesis, references, scores):
    result = fb.cider([hypothesis, "e f g h"], [references, ["e f g h"]])
    assert result.sentence_scores / 100 == pytest.approx(scores, abs=1e-12)


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(ROWS, st.lists(ROWS.filter(bool), min_size=1, max_size=3)), min_size=2, max_size=6
    )
)
def test_strings_token_lists_and_padded_ids(segments):
    ours, theirs = zip(*segments, strict=True)
    hypotheses, references = list(map(spelled, ours)), [list(map(spelled, r)) for r in theirs]
    mean, scores = by_coco(Cider(), hypotheses, references)
    assume(mean)
    forms = [
        (hypotheses, references),
        (list(map(str.split, hypotheses)), [list(map(str.split, row)) for row in references]),
        (
            fb.padded(filled(ours), pad_id=0),
            fb.padded([filled((rows + [[]] * 2)[:3]) for rows in theirs], pad_id=0),
        ),
    ]
    for sides in forms:
        for corpus in None, sides[1]:
            result = fb.cider(*sides, corpus=corpus, as_is=True)
            assert result.sentence_scores == pytest.approx(100 * scores, abs=1e-10)
            assert result.score == pytest.approx(100 * mean, abs=1e-10)


def test_many_chunks_and_any_order_give_one_score_and_signature(monkeypatch):
    whole = fb.cider(OUTPUTS, REFERENCES, tokenize="none")
    assert whole.score == pytest.approx(100 * by_coco(Cider(), OUTPUTS, REFERENCES)[0], abs=1e-10)
    monkeypatch.setattr(fb.parallel, "CHUNK_SIZE", 3000)
    backwards = fb.cider(OUTPUTS[::-1], REFERENCES[::-1], tokenize="none", workers=3)
    assert (backwards.score, backwards.signature) == (whole.score, whole.signature)
    assert fb.cider(OUTPUTS[1:], REFERENCES[1:], tokenize="none").signature != whole.signature


def test_a_corpus_makes_a_reward_that_no_batch_changes():
    expected = fb.cider(OUTPUTS, REFERENCES)
    metric = pickle.loads(pickle.dumps(fb.CIDEr(corpus=REFERENCES)))
    assert metric == expected.metric
    assert metric.sentence_score(OUTPUTS[4], REFERENCES[4]) == expected.sentence_scores[4]
    (part,) = fb.score(OUTPUTS[:2], REFERENCES[:2], [metric])
    assert part.sentence_scores.tolist() == expected.sentence_scores[:2].tolist()
    assert part.signature == expected.signature


def test_words_that_the_corpus_lacks_are_told_apart():
    metric = fb.CIDEr(corpus=REFERENCES)
    assert metric.sentence_score("qa qb qc qd", "qa qb qc qd") == pytest.approx(1000)
    assert metric.sentence_score("qa qb qc qd", "qe qf qg qh") == 0


def test_every_shape_of_corpus_gives_the_same_frequencies():
    lists = [[text.split() for text in texts] for texts in REFERENCES]
    streams = fb.References.from_streams([FIRST, SECOND])
    assert len({fb.CIDEr(corpus=c, tokenize="none") for c in (REFERENCES, lists, streams)}) == 1
    single = FIRST, iter(FIRST), list(map(str.split, FIRST)), [[text, None] for text in FIRST]
    assert len({fb.CIDEr(corpus=c, tokenize="none") for c in single}) == 1


def test_frequencies_are_those_of_the_repaired_references(write_lines):
    composed = [f"café {text}" for text in FIRST]
    decomposed = [unicodedata.normalize("NFD", text) for text in composed]
    outputs = [f"café {text}" for text in OUTPUTS]
    expected = fb.cider(outputs, composed).score
    assert fb.cider(outputs, decomposed).score == expected
    files = write_lines("outputs", outputs), write_lines("references", decomposed)
    assert fb.score_files(*files, [fb.CIDEr()])[0].score == expected


def test_an_unknown_id_matches_nothing():
    def score(hypotheses, references, **options):
        return fb.cider(*(fb.padded(rows, **options) for rows in (hypotheses, references))).score

    rows = [[1, 9, 2, 9], [9, 3, 4, 1], [5, 9, 9, 6]]
    apart = np.where(np.array(rows) == 9, np.arange(10, 22).reshape(3, 4), rows)
    assert score(rows, rows, unk_id=9) == score(apart, np.where(apart > 9, apart + 20, apart))


@pytest.mark.parametrize(
    "call",
    [
        lambda: fb.cider(["a b c d"], ["a b c d"]),
        lambda: fb.cider(["a b c d"], ["a b c d"], as_is=True),
        lambda: fb.cider(["a b c d"] * 2, ["a b c d"] * 2),
        lambda: fb.cider(["a", "b"], ["", "."]),
        lambda: fb.CIDEr(corpus=[]),
        lambda: fb.CIDEr().sentence_score("a b", "a b"),
        lambda: fb.Accumulator(fb.CIDEr()).update(OUTPUTS, REFERENCES),
        lambda: fb.score_candidates([OUTPUTS[:3], OUTPUTS[3:6]], FIRST[:2], fb.CIDEr()),
        lambda: fb.pairwise(OUTPUTS, FIRST, fb.CIDEr()),
        lambda: fb.mbr([OUTPUTS], fb.CIDEr()),
    ],
)
def test_without_a_corpus_it_is_an_error_and_never_zero(call):
    with pytest.raises(fb.InputError, match="corpus="):
        call()


def test_frequencies_are_not_used_on_other_words():
    metric = fb.CIDEr(corpus=REFERENCES)
    with pytest.raises(fb.InputError, match="cut by ptb"):
        replace(metric, tokenize="13a")
    with pytest.raises(fb.InputError, match="segments are ids, but CIDEr's corpus was words"):
        metric.sentence_score([1, 2], [1, 2])


def test_files_of_many_chunks_are_read_twice(write_lines, small_chunks, command):
    files = [write_lines(name, lines) for name, lines in [("a", FIRST), ("b", SECOND)]]
    systems = [write_lines("good", OUTPUTS), write_lines("same", FIRST)]
    expected = [fb.cider(side, REFERENCES) for side in (OUTPUTS, FIRST)]
    (result,) = fb.score_files(systems[0], files, [fb.CIDEr()])
    assert (result.score, result.signature) == (expected[0].score, expected[0].signature)
    for arguments in (), ("sweep",):
        output = command(*arguments, *files, "-i", *systems, "-m", "cider", "-w", 6)[1]
        assert all(f"{one.score:.6f}".rstrip("0") in output for one in expected)


def test_a_pipe_needs_a_corpus(write_lines):
    references = write_lines("references", FIRST)

    def run(*more):
        arguments = "-m", "fastbleu", "-", "-i", write_lines("good", OUTPUTS), "-m", "cider", "-bw6"
        command = [sys.executable, *arguments, *more]
        return subprocess.run(command, input=references.read_bytes(), capture_output=True)

    assert b"--cider-corpus" in run().stderr
    assert run("--cider-corpus", references).stdout == b"%.6f\n" % fb.cider(OUTPUTS, FIRST).score
