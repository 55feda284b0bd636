"""The units that metrics count, and how text is cut into each: words or characters."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import ClassVar

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, offsets_of
from fastbleu.errors import Hint, InputError, Option, check_choice
from fastbleu.kernels import SLACK
from fastbleu.text.sequences import Sequences, Spans
from fastbleu.text.texts import Strings, Text, Texts
from fastbleu.tokenizers import external, rules, treebank
from fastbleu.tokenizers.steps import Extraction, Step, calling_users_code, function_label

Tokenizer = str | Callable[[str], str | Sequence[str]]

NORMAL_FORMS = (None, "NFC", "NFD", "NFKC", "NFKD")

# Normalizing sorts each run of combining marks, in quadratic time. No language has more than 30.
MAX_COMBINING_MARKS = 1000

_NO_SPACES = np.zeros(1, np.uint8)


@dataclass(frozen=True, kw_only=True)
class Unit(ABC):
    # Characters of text for each symbol, roughly, to estimate work before any text is cut.
    typical_size: ClassVar[int] = 5

    lowercase: bool = False
    normalize: str | None = None
    clean: tuple[Step, ...] = ()

    def __post_init__(self) -> None:
        check_choice("lowercase", self.lowercase, (False, True))
        check_choice("normalize", self.normalize, NORMAL_FORMS)

    @cached_property
    def for_references(self) -> "Unit":
        """What cuts the references, from which no answer is extracted."""
        steps = tuple(step for step in self.clean if not isinstance(step, Extraction))
        return (self if steps == self.clean else replace(self, clean=steps)).for_samples

    @property
    def for_samples(self) -> "Unit":
        """What cuts a model's output where that stands as a reference, as in a pool."""
        return self

    def cut(self, texts: Texts) -> Spans | Sequences:
        return self._cut(self._prepared(texts))

    def cut_text(self, text: Text) -> Spans | Sequences:
        """`cut` for either form of text. A unit may read Python's strings without encoding them."""
        return self.cut(text.utf8())

    def plain_rules(self) -> rules.Rules | None:
        """The rules that cut both sides, if nothing but `lowercase` comes before or after them."""
        return None

    def check_unchanged(self) -> None:
        """Refuse to work where a path names another model than it did where the unit was made."""
        for step in self.clean:
            if check := getattr(step, "check_unchanged", None):  # most steps depend on no file
                check()

    def check_suits_tokens(self) -> None:
        """Refuse input that is split already, unless it can stand for this unit."""
        raise InputError("this metric reads characters, so it needs strings, not tokens or ids")

    @abstractmethod
    def _cut(self, texts: Texts) -> Spans | Sequences: ...

    def cleaned(self, texts: Texts) -> Texts:
        """The texts after `normalize` and the cleaning steps."""
        if self.normalize:
            texts = normalized(texts, self.normalize)
        for step in self.clean:
            texts = step(texts)
        return texts

    def _prepared(self, texts: Texts) -> Texts:
        texts = self.cleaned(texts)
        return lowercased(texts) if self.lowercase else texts

    def _refuse_for_tokens(self, *options: Option) -> None:
        """An error if the text was to be cleaned, or if one of these settings is on."""
        for option in (Option("clean"), Option("normalize", self.normalize), *options):
            if getattr(self, option.keyword):
                extracts = option.keyword == "clean" and self.for_references.clean != self.clean
                named = Option("extract") if extracts else option
                raise InputError(
                    f"{named.keyword} applies to strings only, and tokens and ids are compared "
                    "as they are",
                    hint=Hint.naming("pass strings, or leave out {}", named),
                )


@dataclass(frozen=True, kw_only=True)
class Words(Unit):
    """Tokens, from a named tokenizer or from a function."""

    tokenize: Tokenizer = "13a"

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.label  # checks the name, and that its package and model are there
        _ = self._model  # a pickle carries it to a cluster's workers

    @cached_property
    def label(self) -> str:
        """The tokenizer's name in a signature."""
        if callable(self.tokenize):
            return function_label(self.tokenize)
        if isinstance(self.tokenize, str) and self.tokenize in external.COMPILED:
            return self.tokenize
        return external.load(self.tokenize).label

    @cached_property
    def _model(self) -> str:
        outside = isinstance(self.tokenize, str) and self.tokenize not in external.COMPILED
        return external.load(self.tokenize).model if outside else ""

    def plain_rules(self) -> rules.Rules | None:
        # A subclass cuts in a way of its own.
        if type(self) is not Words or self.normalize or self.clean:
            return None
        built_in = rules.BUILT_IN.get(self.tokenize) if isinstance(self.tokenize, str) else None
        return built_in() if built_in else None

    def check_unchanged(self) -> None:
        super().check_unchanged()
        if self._model and external.load(self.tokenize).model != self._model:
            raise InputError(
                f"the tokenizer {self.tokenize!r} finds another model than when the job began",
                hint="give the full path of a file that stays the same, on every machine",
            )

    def cut(self, texts: Texts) -> Spans:
        return self._cut(self._prepared(texts))

    def check_suits_tokens(self) -> None:
        if self.lowercase or self.normalize:
            option = "lowercase" if self.lowercase else "normalize"
            raise InputError(
                f"{option} applies to strings only, and these are tokens: "
                f"pass {option}= to Vocabulary.encode, or apply it before you tokenize"
            )
        self._refuse_for_tokens()

    def _cut(self, texts: Texts) -> Spans:
        if isinstance(self.tokenize, str) and self.tokenize in rules.BUILT_IN:
            return split_by(texts, rules.BUILT_IN[self.tokenize]())
        if isinstance(self.tokenize, str) and self.tokenize in treebank.NAMES:
            texts = treebank.spaced(texts, self.tokenize)
            texts = lowercased(texts) if self.tokenize == treebank.PTB else texts
            return split_by(texts, rules.BUILT_IN["none"]())
        lines = [text.rstrip() for text in texts.strings()]
        if isinstance(self.tokenize, str):
            self.check_unchanged()
            return spans_of(external.load(self.tokenize).split(lines), self.label)
        with calling_users_code():
            outputs = [self.tokenize(line) for line in lines]
        return spans_of(outputs, self.label)


class UnstrippedWords(Words):
    """13a as evaluate runs it: nothing is stripped first, so a final "-\\n" is deleted too."""

    def _cut(self, texts: Texts) -> Spans:
        rows = np.flatnonzero(without_trailing_whitespace(texts).ends != texts.ends)
        # The tag shields the whitespace, and is the first thing that 13a deletes.
        shielded = [f"{text}<skipped>" for text in texts[rows].strings()]
        return super()._cut(with_rows(texts, rows, shielded) if shielded else texts)


class SpaceCutWords(Words):
    """As COCO's ROUGE-L cuts: at each space and no other whitespace, so a word may be empty."""

    def _cut(self, texts: Texts) -> Spans:
        return spans_of([text.split(" ") for text in texts.strings()], self.label)


class PeeledWords(Unit):
    """chrF++'s words: split at whitespace, with one ASCII punctuation mark taken off an end."""

    def _cut(self, texts: Texts) -> Spans:
        words = split_by(texts, rules.BUILT_IN["none"]())
        starts, ends = np.empty((2, 2 * len(words.starts)), np.int32)
        count = kernels.splitting.peel_punctuation(
            *words[:3], rules.punctuation_bytes(), starts, ends, words.offsets
        )
        return Spans(words.text, starts[:count], ends[:count], words.offsets)


@dataclass(frozen=True, kw_only=True)
class Characters(Unit):
    """Code points, with or without whitespace."""

    typical_size = 1

    whitespace: bool = False

    @property
    def _is_rewritten(self) -> bool:
        return bool(self.lowercase or self.normalize or self.clean)

    def cut_text(self, text: Text) -> Spans | Sequences:
        return super().cut_text(text) if self._is_rewritten else self._cut(text)

    def _cut(self, texts: Text) -> Sequences:
        ids = np.empty(texts.sizes.sum() + SLACK, np.int32)
        offsets = np.empty(len(texts) + 1, np.int64)
        dropped = _NO_SPACES if self.whitespace else rules.whitespace_classes()
        if isinstance(texts, Strings):
            kernels.characters.code_points_of_strings(texts.places, dropped, ids, offsets)
        else:
            kernels.characters.code_points(
                texts.data, texts.starts, texts.ends, dropped, ids, offsets
            )
        return Sequences(ids, offsets)


def without_trailing_whitespace(texts: Texts) -> Texts:
    ends = texts.ends.copy()
    kernels.characters.strip_ends(texts.data, texts.starts, rules.whitespace_classes(), ends)
    return Texts(texts.data, texts.starts, ends)


def split_by(texts: Texts, by: rules.Rules) -> Spans:
    room = kernels.splitting.packed_size_bound(texts.starts, texts.ends)
    text, offsets = np.empty(room, np.uint8), np.empty(len(texts) + 1, np.int64)
    size = kernels.splitting.pack(texts.data, texts.starts, texts.ends, *by[1:], text, offsets)
    starts, ends = np.empty(room, np.int32), np.empty(room, np.int32)
    classes = np.empty(room, np.uint8)
    count = kernels.splitting.split(text, size, *by[:2], classes, starts, ends, offsets)
    return Spans(text, starts[:count], ends[:count], offsets)


def joined(words: Spans) -> Texts:
    """Each row's tokens, with a space after each."""
    data = np.empty(len(words.text) + len(words.starts) + SLACK, np.uint8)
    offsets = np.empty_like(words.offsets)
    kernels.rewriting.join_tokens(*words, data, offsets)
    return Texts(data, offsets[:-1], offsets[1:])


def spans_of(outputs: Sequence[str | Sequence[str]], tokenizer: str) -> Spans:
    """The tokens that a function returned: with spaces between them, or in a list."""
    if (joined := Strings.locate(tuple(outputs))) is not None:
        return split_by(joined.utf8(), rules.BUILT_IN["none"]())
    listed = all(isinstance(output, list | tuple) for output in outputs)
    if not listed or (tokens := Strings.locate(tuple(chain.from_iterable(outputs)))) is None:
        raise InputError(f"the tokenizer {tokenizer} must return a string or a list of strings")
    texts = tokens.utf8()
    return Spans(
        np.concatenate([texts.data, np.zeros(SLACK, np.uint8)]),
        texts.starts.astype(np.int32),
        texts.ends.astype(np.int32),
        offsets_of(np.array([len(output) for output in outputs], np.int64)),
    )


def normalized(texts: Texts, form: str) -> Texts:
    strings = texts.strings()
    for text in strings:
        if has_too_many_marks(text):
            raise InputError(
                f"a segment has more than {MAX_COMBINING_MARKS:,} combining marks in a row, "
                "which is the limit for normalizing",
                hint=Hint.naming("remove them, or leave out {}", Option("normalize", form)),
            )
    return Texts.of(unicodedata.normalize(form, text) for text in strings)  # type: ignore[arg-type]


def has_too_many_marks(text: str) -> bool:
    if len(text) <= MAX_COMBINING_MARKS or text.isascii():
        return False

    import regex

    mark = r"[\p{M}\uff9e\uff9f]"  # NFKC and NFKD turn these two halfwidth letters into marks
    return bool(regex.search(f"(?<!{mark}){mark}{{{MAX_COMBINING_MARKS + 1}}}", text))


def lowercased(texts: Texts) -> Texts:
    data = np.empty(texts.sizes.sum() + SLACK, np.uint8)
    offsets = np.empty(len(texts) + 1, np.int64)
    unfinished = np.zeros(len(texts), np.uint8)
    kernels.characters.lowercase(
        texts.data, texts.starts, texts.ends, rules.lowercase_forms(), data, offsets, unfinished
    )
    lowered = Texts(data, offsets[:-1], offsets[1:])
    if not unfinished.any():
        return lowered
    redone = np.flatnonzero(unfinished)
    return with_rows(lowered, redone, map(str.lower, texts[redone].strings()))


def with_rows(texts: Texts, replaced: Array, strings: Iterable[str]) -> Texts:
    rows = np.arange(len(texts))
    rows[replaced] = len(texts) + np.arange(len(replaced))
    return Texts.joined([texts, Texts.of(strings)])[rows]
