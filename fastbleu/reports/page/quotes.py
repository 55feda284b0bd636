"""Excerpts of segments, cut into the pieces that the page highlights."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from fastbleu.tokenizers.rules import UNSPACED

# How much of a long segment is quoted. A comparison takes time in the square of its words.
WORDS_AROUND_NGRAM, CHARACTERS_AROUND_NGRAM = 24, 200
WORDS_COMPARED, CHARACTERS_COMPARED = 200, 1500

_UNSPACED = "[{}]".format("".join(f"{chr(first)}-{chr(last)}" for first, last in UNSPACED))
_SPACE_IN_UNSPACED = re.compile(f"(?<={_UNSPACED}) (?={_UNSPACED})")

_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"


class Piece(NamedTuple):
    """`mark` is "ngram", "hit" or "miss", or empty for plain text."""

    text: str
    mark: str = ""


Quote = Sequence[Piece]


@dataclass(frozen=True, eq=False)
class Line:
    """A text, and the words that a metric made of it."""

    text: str
    words: list[str]

    def places_of(self, ngram: Sequence[str]) -> list[int]:
        starts = (at for at, word in enumerate(self.words) if word == ngram[0])
        return [at for at in starts if self.words[at : at + len(ngram)] == list(ngram)]

    def quoted(self, marks: Mapping[int, str], first: int, words: int, size: int) -> Quote:
        """At most so many `words`, from the `first` on, and about `size` characters."""
        first = max(0, min(first, len(self.words) - words))
        stop = min(first + words, len(self.words))
        pieces = [Piece(f"{_ELLIPSIS} ")] * (first > 0)
        for at in range(first, stop):
            gap, word = self._spellings[at]
            mark, joins = marks.get(at, ""), marks.get(at) == marks.get(at - 1)
            if at > first or not first:
                pieces.append(Piece(gap, mark * joins))
            pieces.append(Piece(word, mark))
        pieces.append(Piece(f" {_ELLIPSIS}" if stop < len(self.words) else self._spellings[-1][0]))
        runs = groupby((piece for piece in pieces if piece.text), lambda piece: piece.mark)
        merged = (Piece("".join(text for text, _ in run), mark) for mark, run in runs)
        return list(_cut_to(size, merged))

    @cached_property
    def _spellings(self) -> list[tuple[str, str]]:
        """What stands before each word in the text, and the word as it is written there.

        A last item has what follows them all. Where a metric changes its words by more than their
        case, as by stemming, they are shown in place of the text.
        """
        return _located(self.words, self.text.strip()) or _located(self.words, joined(self.words))


def _located(words: Sequence[str], text: str) -> list[tuple[str, str]]:
    """Empty if the words are not those of the text."""
    folded, end, found = _folded(text), 0, []
    for word in words:
        start = folded.find(_folded(word), end)
        if start < 0 or any(map(str.isalnum, text[end:start])):
            return []
        found.append((text[end:start], text[start : start + len(word)]))
        end = start + len(word)
    return [*found, (text[end:], "")]


def _folded(text: str) -> str:
    """In lower case, with every character in its place."""
    return text.replace("İ", "i").lower().replace("ς", "\N{GREEK SMALL LETTER SIGMA}")


def _cut_to(size: int, pieces: Iterator[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        if size > 0:
            yield piece._replace(text=shortened(piece.text, size))
        elif size == 0:
            yield Piece(_ELLIPSIS)
        size -= len(piece.text)


def shortened(text: str, size: int) -> str:
    return text if len(text) <= size else text[:size] + _ELLIPSIS


def joined(words: Sequence[str]) -> str:
    """With spaces, except in a script that is written without them."""
    spaced = " ".join(words)
    return spaced if any(" " in word for word in words) else _SPACE_IN_UNSPACED.sub("", spaced)


def around(ngram: Sequence[str], lines: Sequence[Line]) -> list[Quote]:
    """The n-gram in each line. The first has it, and says where to look in a line that has not."""
    places = [line.places_of(ngram) for line in lines]
    # The outputs differ where one has an occurrence with none of the other's near it.
    shares = [[at / len(line.words) for at in own] for line, own in zip(lines, places, strict=True)]
    fewer, *_, more = sorted(shares[-2:], key=len)
    share = max(more[:50], key=lambda one: min((abs(one - other) for other in fewer), default=0))
    quotes = []
    for line, own in zip(lines, places, strict=True):
        middle = round(share * len(line.words))
        nearest = min(own, key=lambda at: abs(at - middle), default=middle)
        middle = nearest if abs(nearest - middle) < WORDS_AROUND_NGRAM // 2 else middle
        marks = {at + offset: "ngram" for at in own for offset in range(len(ngram))}
        first = middle - (WORDS_AROUND_NGRAM - len(ngram)) // 2
        quotes.append(line.quoted(marks, first, WORDS_AROUND_NGRAM, 2 * CHARACTERS_AROUND_NGRAM))
    return quotes


def compared(
    references: Sequence[Line], outputs: Sequence[Line], references_shown: int
) -> tuple[list[Quote], list[Quote]]:
    """Two outputs with the words in which they differ, or one with the first reference.

    Such a word is a "hit" if a reference has it, and otherwise a "miss".
    """
    pair = [references[0], *outputs][-2:]
    differences = (at for at, (a, b) in enumerate(zip(*(x.words for x in pair))) if a != b)  # noqa: B905
    start = next(differences, min(len(line.words) for line in pair))
    longest = max(len(line.words) for line in pair)
    first = max(0, min(start - WORDS_AROUND_NGRAM, longest - WORDS_COMPARED))
    old, new = (line.words[first : first + WORDS_COMPARED] for line in pair)
    known = {word for line in references for word in line.words}
    marks: dict[Line, dict[int, str]] = {line: {} for line in [*references, *outputs]}
    for tag, *ends in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        for line, (begin, end) in zip(pair, (ends[:2], ends[2:]), strict=True):
            for at in range(first + begin, first + end) if tag != "equal" else ():
                is_hit = line.words[at] in known and (len(outputs) > 1 or line is pair[0])
                marks[line][at] = "hit" if is_hit else "miss"

    def quoted(lines: Sequence[Line]) -> list[Quote]:
        return [x.quoted(marks[x], first, WORDS_COMPARED, CHARACTERS_COMPARED) for x in lines]

    return quoted(references[:references_shown]), quoted(outputs)


def language_of(text: str) -> str:
    """A tag that makes a browser draw Han characters in their own country's forms, or ""."""
    scripts = {"ja": r"[\u3041-\u30fa]", "ko": r"[\uac00-\ud7a3]", "zh": r"[\u4e00-\u9fff]"}
    return next((tag for tag, letters in scripts.items() if re.search(letters, text)), "")
