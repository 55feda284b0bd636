"""Rows out of step are noticed in every form of input, and merely bad systems are left alone."""

import random
import re
import warnings

import pytest

import fastbleu as fb
from fastbleu import parallel
from fastbleu.compat import nltk, sacrebleu
from fastbleu.metrics.catalogue import TEXT_METRICS
from tests.support import wmt22

WORDS = ["".join(random.Random(n).choices("abcdefghiklmnoprstu", k=2 + n % 7)) for n in range(3000)]
FREQUENCIES = [1 / rank for rank in range(1, len(WORDS) + 1)]
IDS = {word: number for number, word in enumerate(WORDS, 2)}


def prose(count, seed=0):
    rng = random.Random(seed)
    words = iter(rng.choices(WORDS, FREQUENCIES, k=25 * count))
    return [" ".join(next(words) for _ in range(rng.randint(6, 25))) for _ in range(count)]


def translated(texts):
    rng = random.Random(1)
    return [
        " ".join(word if rng.random() < 0.75 else rng.choice(WORDS) for word in text.split())
        for text in texts
    ]


def shuffled(texts):
    return random.Random(2).sample(texts, len(texts))


def dropped(texts, line):
    return [*texts[:line], *texts[line + 1 :], "the end"]


def split(texts):
    return [text.split() for text in texts]


def ids(texts):
    return [[IDS.get(word, 1) for word in text.split()] for text in texts]


def padded(texts):
    return fb.padded([row + [0] * (25 - len(row)) for row in ids(texts)], pad_id=0)


def steps_in(score):
    """The refusal, or where nothing may be refused the warning."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            score()
            found = [warning.message for warning in caught]
        except fb.InputError as error:
            found = [error]
    return [mistake for mistake in found if "out of step" in str(mistake)]


def segment_of(warning):
    return int(re.sub(r"\D", "", warning.place))


REFERENCES = prose(600)
HYPOTHESES = translated(REFERENCES)

ROUTES = {
    "strings": fb.bleu,
    "token lists": lambda ours, theirs: fb.bleu(split(ours), split(theirs)),
    "id lists": lambda ours, theirs: fb.bleu(ids(ours), ids(theirs)),
    "padded": lambda ours, theirs: fb.bleu(padded(ours), padded(theirs)),
    "last reference": lambda ours, theirs: fb.bleu(ours, list(zip(ours, theirs, strict=True))),
    "accumulator": lambda ours, theirs: fb.Accumulator(fb.BLEU()).update(ours, theirs),
    "candidates": lambda ours, theirs: fb.score_candidates(list(zip(ours)), theirs, fb.BLEU()),
    "sacrebleu": lambda ours, theirs: sacrebleu.corpus_bleu(ours, [theirs]),
    "nltk": lambda ours, theirs: nltk.corpus_bleu(list(zip(split(theirs))), split(ours)),
} | {
    kind.__name__: lambda ours, theirs, kind=kind: fb.score(ours, theirs, [kind()])
    for kind in TEXT_METRICS
}


@pytest.mark.parametrize("score", ROUTES.values(), ids=ROUTES)
def test_a_shuffle_and_a_dropped_line_are_found_until_they_are_mended(score):
    (warning,) = steps_in(lambda: score(shuffled(HYPOTHESES), REFERENCES))
    assert "same order" in str(warning)
    (warning,) = steps_in(lambda: score(dropped(HYPOTHESES, 400), REFERENCES))
    assert abs(segment_of(warning) - 401) <= 2
    assert "reference 1 later" in warning.problem
    assert not steps_in(lambda: score(HYPOTHESES, REFERENCES))


@pytest.mark.parametrize("route", ["strings", "padded"])
@pytest.mark.parametrize(
    "hypotheses",
    [prose(600, seed=7), [REFERENCES[590]] * 600, [f"{WORDS[0]} " * 20] * 600, [""] * 600],
    ids=["unrelated", "one sentence", "one word", "empty"],
)
def test_a_bad_system_is_not_out_of_step(hypotheses, route):
    assert not steps_in(lambda: ROUTES[route](hypotheses, REFERENCES))


def test_a_pool_has_no_order():
    assert not steps_in(lambda: fb.pairwise(shuffled(HYPOTHESES[:40]), REFERENCES[:40], fb.BLEU()))


def test_the_partner_that_is_named_is_the_right_one():
    hypotheses = shuffled(HYPOTHESES)
    (warning,) = steps_in(lambda: fb.bleu(hypotheses, REFERENCES))
    partner = int(re.search(r"of segment (\d+)", warning.problem)[1])
    assert hypotheses[segment_of(warning) - 1] == HYPOTHESES[partner - 1]


def test_long_files(write_lines, monkeypatch):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 300_000)
    references = prose(20_000)
    gold = write_lines("ref.txt", references)

    def steps(lines):
        return steps_in(lambda: fb.score_files(write_lines("hyp.txt", lines), gold, [fb.BLEU()]))

    (warning,) = steps(dropped(references, 12_345))
    assert abs(segment_of(warning) - 12_346) <= 2
    assert steps(shuffled(references))
    assert steps_in(lambda: fb.bleu(references[10_000:] + references[:10_000], references))
    assert not steps(prose(20_000, seed=7))


def test_a_sweep_names_each_system_that_is_out_of_step():
    systems = {"good": HYPOTHESES, "late": dropped(HYPOTHESES, 0), "mixed": shuffled(HYPOTHESES)}
    with pytest.raises(fb.InputError, match=r"^late: segment .*out of step"):
        fb.sweep(systems, REFERENCES)
    with pytest.warns(fb.InputWarning, match="not scored"):
        assert list(fb.sweep(systems, REFERENCES, keep_going=True).failures) == ["late", "mixed"]
    assert len(fb.sweep(systems, REFERENCES, fb.BLEU(as_is=True))) == 3


@wmt22.needed
@pytest.mark.parametrize("pair", ["de-en", "en-de", "en-ja", "en-ru", "en-zh", "zh-en"])
def test_real_systems_are_refused_once_they_are_out_of_step(pair):
    references = wmt22.lines(wmt22.reference_files(pair)[0])
    for path in wmt22.system_files(pair):
        lines = wmt22.lines(path)
        assert steps_in(lambda lines=lines: fb.bleu(dropped(lines, 1500), references))
    assert steps_in(lambda: fb.bleu(shuffled(lines), references))


def test_a_shift_of_a_tenth_of_the_rows_is_found_anywhere():
    rng = random.Random(0)
    gold = [" ".join(f"w{rng.randrange(10**6)}" for _ in range(8)) for _ in range(1000)]
    for start in range(0, 900, 70):
        end = start + 100
        outputs = [*gold[:start], *gold[start + 1 : end], "extra", *gold[end:]]
        with pytest.raises(fb.InputError, match="out of step"):
            fb.bleu(outputs, gold)
