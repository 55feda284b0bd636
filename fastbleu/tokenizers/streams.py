"""Segments as one stream for many passes of rewriting, and the tables that those passes read."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Bytes, Int32s, Int64s, offsets_of
from fastbleu.errors import InputError
from fastbleu.kernels import SLACK
from fastbleu.kernels.character_classes import EDGE_BYTE
from fastbleu.kernels.number_words import packed
from fastbleu.text.sequences import Spans
from fastbleu.text.texts import Texts
from fastbleu.tokenizers import rules
from fastbleu.tokenizers.units import split_by

_ASCII, _CODE_POINTS = 0x80, 0x110000

# The positions of words are 32-bit numbers.
_MOST_BYTES = (1 << 31) - 4 * SLACK

# Any odd number finds the same words.
_HASH_MULTIPLIER = 0x1E3779B97F4A7C15

_BYTES = np.arange(256, dtype=np.uint8)
_NO_BOUNDS = np.empty(0, np.int32)


class Phrases:
    """New forms for phrases of two to seven bytes, of which no two can match at one place.

    They end where a word does. They are whole words, or else all have an apostrophe in their first
    two bytes.
    """

    def __init__(self, forms: Mapping[str, str], *, are_words: bool) -> None:
        phrases = ["", *sorted(forms), ""]
        text, bounds = _end_to_end(forms.get(phrase, "") for phrase in phrases)
        rows = np.column_stack(
            [[*map(packed, phrases)], [*map(len, phrases)], bounds[:-1], bounds[1:]]
        )
        firsts = np.zeros(1 << 16, np.uint8)
        openings, first_rows = np.unique(rows[:, 0] & 0xFFFF, return_index=True)
        firsts[openings] = first_rows
        self.tables = are_words, firsts, rows, text
        self.growth = max(len(form) // len(phrase) + 1 for phrase, form in forms.items())


class WordList:
    """Gives each of these distinct words its index as its id, and every other word -1."""

    def __init__(self, words: Iterable[str]) -> None:
        text, bounds = _end_to_end(words)
        edges = bounds.astype(np.int32)
        self._words = Spans(text, edges[:-1], edges[1:], np.array([0, len(edges) - 1]))

    def ids_of(self, words: Spans) -> Int32s:
        count, ids = len(self._words.starts), np.empty(len(words.starts), np.int32)
        slots = np.full(8 << count.bit_length(), -1, np.int32)
        kernels.interning.intern_words(
            *self._words,
            *words[:3],
            np.array([0, len(ids)]),
            _HASH_MULTIPLIER,
            slots,
            np.empty(count, np.int32),
            ids,
        )
        return ids


class WordForms:
    """New forms for the words between spaces. There is at least one."""

    def __init__(self, forms: Mapping[str, str]) -> None:
        self.words, self.tables = WordList(forms), _end_to_end(forms.values())
        self.sizes = np.diff(self.tables[1])


class Stream:
    """Each method is one pass. `kernels.streams` describes the layout."""

    def __init__(self, texts: Texts) -> None:
        places = offsets_of(texts.sizes + 1) + 1
        self._text = np.full(places[-1] + SLACK, EDGE_BYTE, np.uint8)
        kernels.spans.gather(texts.data, texts.starts, texts.ends, places, self._text)
        # Tables for all of Unicode would take longer to make than a test set takes to score.
        present = np.zeros(_CODE_POINTS, np.uint8)
        highest = kernels.substitution.mark_characters(self._text, present)
        self._characters = [*map(chr, np.flatnonzero(present[: highest + 1]).tolist())]
        self.classes = _classes(self._characters)

    def texts(self) -> Texts:
        edges = np.flatnonzero(self._text[:-SLACK] == EDGE_BYTE)
        return Texts(self._text, edges[:-1] + 1, edges[1:])

    def words(self) -> Spans:
        if len(self._text) > _MOST_BYTES:
            raise InputError(
                f"cleaning makes a segment longer than the limit of {_MOST_BYTES:,} bytes",
                hint="split it into smaller segments",
            )
        return split_by(self.texts(), rules.BUILT_IN["none"]())

    def room(self, growth: int, extra: int = 0) -> Bytes:
        """An array for a pass that makes the text at most so many times as long."""
        return np.empty(growth * len(self._text) + extra + SLACK, np.uint8)

    def write(self, out: Bytes, kernel: Callable[..., int], *arguments: Any) -> None:
        """Replace the text by what the kernel writes to its last argument."""
        self._text = out[: kernel(*arguments, out) + SLACK]

    def rewrite(self, *kernels_in_turn: Callable[[Bytes, Bytes, Bytes], int]) -> None:
        """For kernels made from rules, none of which more than triples the text."""
        for kernel in kernels_in_turn:
            self.write(self.room(3), kernel, self._text, self.classes)

    def replace_phrases(self, phrases: Phrases) -> None:
        kernel, out = kernels.substitution.replace_phrases, self.room(phrases.growth)
        self.write(out, kernel, self._text, self.classes, *phrases.tables)

    def replace_words(self, forms: WordForms) -> None:
        words = self.words()
        ids = forms.words.ids_of(words)
        out = self.room(1, int(forms.sizes[ids[ids >= 0]].sum()))
        self.write(out, kernels.substitution.replace_words, *words, ids, *forms.tables)

    def replace_characters(self, form_of: Callable[[str], str]) -> None:
        """Also squeezes spaces. The form of a character of ASCII is one such character.

        No earlier pass may have brought in a character beyond ASCII.
        """
        forms = list(map(form_of, self._characters))
        text, bounds = _end_to_end(forms)
        sizes = np.zeros(ord(max(self._characters, default="\0")) + 1, np.int64)
        sizes[list(map(ord, self._characters))] = np.diff(bounds)
        places = (offsets_of(sizes) + len(_BYTES)).astype(np.int32)
        table = np.concatenate([_ascii_forms(form_of), text])
        # A character beyond ASCII has two bytes or more.
        out = self.room(int(sizes.max()) // 2 + 1)
        self.write(out, kernels.substitution.replace_characters, self._text, places, table)
        self._characters = sorted(c for c in set("".join(forms)) if not c.isascii())
        self.classes = _classes(self._characters)

    def squeeze_spaces(self) -> None:
        kernel = kernels.substitution.replace_characters
        self.write(self.room(1), kernel, self._text, _NO_BOUNDS, _BYTES)


def _end_to_end(strings: Iterable[str]) -> tuple[Bytes, Int64s]:
    """Their bytes with slack, and their bounds."""
    texts = Texts.of(strings)
    return np.concatenate([texts.data, np.zeros(SLACK, np.uint8)]), offsets_of(texts.sizes)


@functools.cache
def _ascii_forms(form_of: Callable[[str], str]) -> Bytes:
    return np.array(
        [*(ord(form_of(chr(code))) for code in range(_ASCII)), *_BYTES[_ASCII:]], np.uint8
    )


def _classes(characters: list[str]) -> Bytes:
    """For ASCII and these sorted characters. The last entry, for any other, is no class."""
    classes = np.zeros(ord(characters[-1]) + 2 if characters else _ASCII + 1, np.uint8)
    classes[:_ASCII] = _ascii_classes()
    classes[list(map(ord, characters))] = list(map(_class_of, characters))
    return classes


@functools.cache
def _ascii_classes() -> Bytes:
    return np.array([_class_of(chr(code)) for code in range(_ASCII)], np.uint8)


@functools.lru_cache(maxsize=1 << 14)
def _class_of(character: str) -> int:
    """As Python's regular expressions class it."""
    if character.isdecimal():
        return kernels.streams.IN_WORD | kernels.streams.DECIMAL | int(character)
    if character.isalnum() or character == "_":
        return kernels.streams.IN_WORD
    return kernels.streams.BLANK if character.isspace() else 0
