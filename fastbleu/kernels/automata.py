"""Regular expressions as the tables of a lexer. This runs only while a kernel is compiled.

The longest match wins, and the earliest rule wins a tie. A pattern is in Python's syntax, less
counts and anchors. It may open with `(?<=...)` for one character, and close with `(?=...)`, which
counts towards the length. A line feed stands for the start and the end of the text.
"""

import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# What stands for a character that no pattern names, by its category. A zero stands for the rest.
_STAND_INS = {"L": "é", "M": "é", "Nd": "\u0660", "N": "©", "P": "©", "S": "©"}
_PAST_BASIC_PLANE = 0x10000

_PIECE = re.compile(r"\(\?(?:<=|=|i?:)|\[\^?\]?(?:\\.|[^\]])*\]|\\.|.", re.DOTALL)


class Lexer(NamedTuple):
    """State 0 is dead, and rule 0 is no match. The others count from 1."""

    symbols: NDArray[np.uint8]  # by code point; the last entry stands for all beyond it
    starts: NDArray[np.uint16]  # the first state, by the symbol before
    moves: NDArray[np.uint16]  # by state and symbol
    matched: NDArray[np.uint8]  # each state's rule
    # Of each rule's match: how many characters are the token, or if not positive, are left over.
    kept: NDArray[np.int64]


class _Part(NamedTuple):
    """Part of a pattern, in Glushkov's construction. A set of positions is a bit mask."""

    first: int
    last: int
    optional: bool
    width: int | None  # None if it varies


class _Positions:
    """Each single character of the patterns: which symbols fit it, and what may follow it."""

    def __init__(self, alphabet: Sequence[str]) -> None:
        self.alphabet = alphabet
        self.fitting = [0] * len(alphabet)
        self.following: list[int] = []

    def rule(self, pattern: str) -> tuple[_Part, int]:
        """The whole pattern, from the character before it, and its entry in `Lexer.kept`."""
        pieces = _PIECE.findall(pattern)[::-1]
        if pieces[-1] != "(?<=":
            pieces += [")", r"[\s\S]", "(?<="]
        before, token = self._repeated(pieces, 0), self._choice(pieces, 0)
        after = self._repeated(pieces, 0) if pieces else _Part(0, 0, True, 0)
        kept = (token.width or 0) if after.width is None else -after.width
        assert kept or after.width == 0, f"one side of the lookahead needs a fixed width: {pattern}"
        return self._joined(self._joined(before, token), after), kept

    def after(self, positions: int) -> int:
        union = 0
        for position in _members(positions):
            union |= self.following[position]
        return union

    def _choice(self, pieces: list[str], flags: int) -> _Part:
        part = _Part(0, 0, True, 0)
        while pieces and pieces[-1] not in ("|", ")", "(?="):
            part = self._joined(part, self._repeated(pieces, flags))
        if pieces[-1:] != ["|"]:
            return part
        pieces.pop()
        other = self._choice(pieces, flags)
        width = part.width if part.width == other.width else None
        optional = part.optional or other.optional
        return _Part(part.first | other.first, part.last | other.last, optional, width)

    def _repeated(self, pieces: list[str], flags: int) -> _Part:
        piece = pieces.pop()
        if piece.startswith("("):
            part = self._choice(pieces, re.IGNORECASE if piece == "(?i:" else flags)
            pieces.pop()
        else:
            part = self._character(re.compile(piece, flags))
        if not pieces or pieces[-1] not in ("?", "*", "+"):
            return part
        if (repeat := pieces.pop()) != "?":
            self._joined(part, part)
        return part._replace(optional=part.optional or repeat != "+", width=None)

    def _character(self, pattern: re.Pattern[str]) -> _Part:
        position = 1 << len(self.following)
        self.following.append(0)
        for symbol, character in enumerate(self.alphabet):
            if pattern.match(character):
                self.fitting[symbol] |= position
        return _Part(position, position, False, 1)

    def _joined(self, left: _Part, right: _Part) -> _Part:
        for position in _members(left.last):
            self.following[position] |= right.first
        return _Part(
            left.first | right.first * left.optional,
            right.last | left.last * right.optional,
            left.optional and right.optional,
            None if left.width is None or right.width is None else left.width + right.width,
        )


def _members(mask: int) -> Iterator[int]:
    while mask:
        yield (highest := mask.bit_length() - 1)
        mask ^= 1 << highest


def _stand_in(character: str, named: set[str]) -> str:
    if character in named:
        return character
    if character.isspace():
        return " "
    category = unicodedata.category(character)
    return _STAND_INS.get(category) or _STAND_INS.get(category[0], "\0")


def lexer(patterns: Sequence[str]) -> Lexer:
    named = {*"".join(patterns), "\n", *map(chr, range(ord("!"), ord("~") + 1))}
    codes = [*range(_PAST_BASIC_PLANE), sys.maxunicode]
    alphabet, symbols = np.unique(
        [ord(_stand_in(chr(code), named)) for code in codes], return_inverse=True
    )
    positions = _Positions([chr(code) for code in alphabet])
    rules, kept = zip(*map(positions.rule, patterns), strict=True)

    # A state is the rule that has just matched, and the positions that may come next.
    states = [(0, 0)]
    numbers, by_positions = {states[0]: 0}, {0: 0}

    def state_of(reached: int) -> int:
        if reached not in by_positions:
            rule = next((at for at, part in enumerate(rules, 1) if part.last & reached), 0)
            if (state := (rule, positions.after(reached))) not in numbers:
                numbers[state] = len(states)
                states.append(state)
            by_positions[reached] = numbers[state]
        return by_positions[reached]

    def moves_from(expected: int) -> list[int]:
        return [state_of(expected & fitting) for fitting in positions.fitting]

    starts = moves_from(sum(part.first for part in rules))
    moves = [moves_from(expected) for _, expected in states]  # the list grows as it is read
    return Lexer(
        symbols.astype(np.uint8),
        np.array(starts, np.uint16),
        np.array(moves, np.uint16),
        np.array([rule for rule, _ in states], np.uint8),
        np.array([1, *kept]),
    )
