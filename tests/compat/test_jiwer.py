"""The adapter against the installed jiwer."""

import inspect
import itertools
import os
import pickle
import random
import unicodedata
from dataclasses import asdict
from pathlib import Path

import jiwer
import pytest

import fastbleu as fb
from fastbleu import parallel
from fastbleu.compat import jiwer as ours
from fastbleu.compat.jiwer import counting

quiet = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")

PIECES = [
    *["a", "b", "A", "ccc", "é", "猫", "😀", "*", "**", ",", "—", "\ud800", "\0", "İ", "ß"],
    *["won't", "can't", "let's", "n't", "'re", "'s", "'d", "'ll", "'t", "'ve", "'m"],
    *["[", "]", "<", ">", "\t", "\n", "\r", "\xa0", "\x1c", "\x85", "\u2028", "\u3000"],
    *[" "] * 24,
]
MODULES = "alignment", "measures", "process", "transformations", "transforms"
MEASURES = "wer", "mer", "wil", "wip", "cer"


def samples(seed, count=120):
    """References and hypotheses, as lists of several lengths or as two strings."""
    rng = random.Random(seed)
    for _ in range(count):
        pieces = rng.choice([PIECES, ["a ", "b ", "* ", "ccc "], ["a", " ", "\t", "\u3000"]])
        rows = [rng.choices(pieces, k=rng.choice([0, 1, 6, 25])) for _ in range(rng.randrange(9))]
        edited = [[rng.choice([one] * 4 + ["", rng.choice(pieces)]) for one in row] for row in rows]
        sides = [list(map("".join, side)) for side in rng.sample([rows, edited], 2)]
        yield [side[0] for side in sides] if len(rows) == 1 else sides


def assert_same_outputs(function, sides, pipeline=None):
    found, expected = (
        getattr(package, function)(*sides, *([getattr(package, pipeline)] * 2 if pipeline else ()))
        for package in (ours, jiwer)
    )
    assert repr(found) == repr(expected)
    return found, expected


def test_every_public_name_has_jiwers_parameters():
    def shape(thing):
        parameters = inspect.signature(thing).parameters.values()
        return [(one.name, callable(one.default) or one.default) for one in parameters]

    assert {name for name in dir(jiwer) if name[0] != "_"} - {"cli"} <= set(dir(ours))
    for module in MODULES:
        names = getattr(jiwer, module).__all__
        assert sorted(getattr(ours, module).__all__) == sorted(names)
        for name in names:
            assert shape(getattr(ours, name)) == shape(getattr(jiwer, name)), name


@quiet
@pytest.mark.parametrize("chunk_size", [40, parallel.CHUNK_SIZE])
def test_measures(monkeypatch, chunk_size):
    monkeypatch.setattr(parallel, "CHUNK_SIZE", chunk_size)
    for sides in samples(chunk_size, 60):
        for name in MEASURES:
            assert_same_outputs(name, sides)


@quiet
@pytest.mark.parametrize("pipeline", jiwer.transformations.__all__)
def test_outputs_under_each_pipeline(pipeline):
    for sides in samples(1, 40):
        for name in "process_words", "process_characters", "wer", "cer":
            assert_same_outputs(name, sides, pipeline)


@quiet
@pytest.mark.parametrize("function", ["process_words", "process_characters"])
def test_views(function):
    rng = random.Random(2)
    for sides in samples(2):
        found, expected = assert_same_outputs(function, sides)
        unread = pickle.dumps(getattr(ours, function)(*sides))
        assert asdict(pickle.loads(unread)) == asdict(expected)
        assert ours.collect_error_counts(found) == jiwer.collect_error_counts(expected)
        flags = rng.choices([True, False], k=3)
        for view, options in (
            ("visualize_alignment", ()),
            ("visualize_alignment", (*flags[:2], rng.choice([None, 0, 3, 7, 12, 30]))),
            ("visualize_error_counts", ()),
            ("visualize_error_counts", (*flags, rng.choice([None, 1, 3]))),
        ):
            assert getattr(ours, view)(found, *options) == getattr(jiwer, view)(expected, *options)


ARGUMENTS = {
    "ReduceToListOfListOfWords": [(), ("a",)],
    "ReduceToSingleSentence": [(), ("",), ("|",)],
    "RemoveSpecificWords": [(["a", "ccc", "*", "n't"],)],
    "RemoveWhiteSpace": [(), (True,)],
    "SubstituteRegexes": [({r"(a)\s": r"\1\1", "aa": "b"},)],
    "SubstituteWords": [({"a": r"\g<0>b", "ab": "c", "*": "x"},)],
}


@pytest.mark.parametrize("name", jiwer.transforms.__all__[2:])
def test_transforms(name):
    for arguments in ARGUMENTS.get(name, [()]):
        found, expected = (getattr(package, name)(*arguments) for package in (ours, jiwer))
        for side, _ in samples(3):
            assert found(side) == expected(side)


def test_a_transform_of_ones_own_and_a_changed_default(monkeypatch):
    class Initials(ours.AbstractTransform):
        def process_string(self, s):
            return " ".join(word[0] for word in s.split())

    sides = ["ab cd"] * 5, ["ax cd"] * 5
    assert ours.wer(*sides) == 0.5
    initials = ours.Compose([Initials(), ours.ReduceToListOfListOfWords()])
    assert ours.wer(*sides, initials, initials) == 0
    assert ours.wer(*sides, hypothesis_transform=initials) == 1
    monkeypatch.setattr(ours.wer_default, "transforms", initials.transforms)
    assert ours.wer(*sides) == 0


@quiet
def test_a_pair_long_enough_to_be_halved():
    rng = random.Random(4)
    assert_same_outputs("process_characters", ["".join(rng.choices("abc", k=2500)) for _ in "rh"])


@pytest.mark.parametrize(
    "call",
    [
        lambda package: package.wer(),
        lambda package: package.wer(["a"] * 5, ["a"] * 6),
        lambda package: package.cer(("a",) * 5, ("a",) * 5),
        lambda package: package.wer("a", "a", package.Strip(), package.Strip()),
        lambda package: package.wer("a", "a", hypothesis_transform=lambda _: [[1]]),
        lambda package: package.AlignmentChunk("other", 0, 1, 0, 1),
        lambda package: package.AlignmentChunk("equal", 0, 1, 2, 1),
    ],
)
def test_what_jiwer_refuses(call):
    for package in jiwer, ours:
        with pytest.raises(ValueError):  # noqa: PT011
            call(package)


@pytest.mark.parametrize("copies", [1, 3, 20])
@pytest.mark.parametrize(
    ("reference", "hypothesis", "cause"),
    [
        ("we all walked home so late today", "WE ALL WALKED HOME SO LATE TODAY", "case"),
        ("今天天气很好我们去公园", "今天天气不错我们去公园", "without spaces"),
        ("we all walked home", "we all walked home <|im_end|>", "im_end"),
        ("le café était fermé", unicodedata.normalize("NFD", "le café était fermé"), "accents"),
    ],
)
def test_it_keeps_jiwers_number_and_warns(monkeypatch, copies, reference, hypothesis, cause):
    monkeypatch.setattr(counting, "_small_calls", itertools.count())
    for name in "wer", "process_words":
        with pytest.warns(fb.InputWarning, match=cause):
            assert_same_outputs(name, ([reference] * copies, [hypothesis] * copies))


def test_a_loop_over_pairs_is_still_warned_late(monkeypatch):
    monkeypatch.setattr(counting, "_small_calls", itertools.count(1000))
    with pytest.warns(fb.InputWarning, match="im_end"):
        assert {ours.wer("we went", "we went <|im_end|>") for _ in range(40)} == {0.5}


@pytest.mark.filterwarnings("error")
def test_what_a_transform_has_mended_gets_no_warning():
    sides = ["we all walked home"] * 200, ["WE ALL WALKED HOME [noise]"] * 200
    assert ours.wer(*sides, ours.wer_standardize, ours.wer_standardize) == 0


@quiet
@pytest.mark.skipif("FASTBLEU_EARNINGS21" not in os.environ, reason="needs Earnings-21")
def test_real_transcripts():
    folder = Path(os.environ["FASTBLEU_EARNINGS21"])
    sides = [(folder / name).read_text("utf-8").split("\n")[:-1] for name in ("ref.txt", "hyp.txt")]
    for name in "wer", "cer":
        assert_same_outputs(name, sides)
    sides = [side[::8] for side in sides]
    assert_same_outputs("process_characters", sides)
    found, expected = assert_same_outputs("process_words", sides, "wer_standardize")
    for view in "visualize_alignment", "visualize_error_counts":
        assert getattr(ours, view)(found) == getattr(jiwer, view)(expected)


@pytest.mark.filterwarnings("error")
def test_a_loop_over_pairs_is_warned_of_a_habit_and_not_of_one_pair(monkeypatch):
    monkeypatch.setattr(counting, "_small_calls", itertools.count())
    monkeypatch.setattr(counting, "_lone_pairs", [])
    said, bare = "Well, Ann left.", "well ann left"
    for row in range(60):
        ours.wer(said, said if row % 5 else bare)
    with pytest.warns(fb.InputWarning, match="lower case.*no punctuation"):
        assert {ours.wer(said, bare) for _ in range(60)} == {1}
