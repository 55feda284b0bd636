"""The tables that make one splitting kernel behave as each of sacrebleu's tokenizers."""

import functools
import string
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastbleu.arrays import Bytes, Int32s
from fastbleu.kernels.character_classes import (
    ALONE,
    APOSTROPHE,
    CUT_BEFORE,
    DECODE,
    DIGIT,
    EDGE_BYTE,
    HYPHEN,
    MARK,
    NEEDS_CONTEXT,
    SPACE,
)

# What `str.split` splits at.
WHITESPACE = [
    *range(0x09, 0x0E), *range(0x1C, 0x21), 0x85, 0xA0, 0x1680, *range(0x2000, 0x200B),
    0x2028, 0x2029, 0x202F, 0x205F, 0x3000,
]  # fmt: skip

# The ranges that sacrebleu's `zh` really splits. Its first was meant to start at U+20000.
_CHINESE = [
    (0x2001, 0x2A6D), (0x2E80, 0x2FDF), (0x2FF0, 0x303F), (0x3100, 0x312F), (0x31A0, 0x31EF),
    (0x3200, 0x4DB5), (0x4E00, 0x9FBB), (0xF900, 0xFA2D), (0xFA30, 0xFA6A), (0xFA70, 0xFAD9),
    (0xFE10, 0xFE1F), (0xFE30, 0xFE4F), (0xFF00, 0xFFEF),
]  # fmt: skip

# What Tercom's Asian support sets apart: ideographs, and marks, which `no_punct` deletes.
_TERCOM_IDEOGRAPHS = [
    (0x2E80, 0x2EFF), (0x31C0, 0x31EF), (0x3200, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF),
    (0xFE30, 0xFE4F),
]  # fmt: skip
_TERCOM_ASIAN_MARKS = [
    0x3001, 0x3002, *range(0x3008, 0x3012), *range(0x3014, 0x3020), 0x30FB, 0xFF01, 0xFF02, 0xFF08,
    0xFF09, 0xFF0C, 0xFF0E, 0xFF1A, 0xFF1B, 0xFF1F, *range(0xFF61, 0xFF66),
]  # fmt: skip

# Thai, Lao, Burmese, Khmer, Chinese and Japanese, with their punctuation and full-width forms.
UNSPACED = [
    (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x19E0, 0x19FF), (0x2E80, 0x2FDF),
    (0x3001, 0x312F), (0x3190, 0x31FF), (0x3400, 0x9FFF), (0xA9E0, 0xA9FF), (0xAA60, 0xAA7F),
    (0xF900, 0xFAFF), (0xFE10, 0xFE1F), (0xFE30, 0xFE4F), (0xFF01, 0xFF9F), (0x1B000, 0x1B16F),
    (0x20000, 0x323AF),
]  # fmt: skip
_PAST_UNSPACED = UNSPACED[-1][1] + 2

# Clean-ups, in order. A zero byte puts nothing in the pattern's place.
_ENTITIES = {b"&quot;": b'"', b"&amp;": b"&", b"&lt;": b"<", b"&gt;": b">"}
_13A_EDITS = {b"<skipped>": b"\0", b"-\n": b"\0", **_ENTITIES}
_TERCOM_EDITS = {b"\n-": b"\0", **_ENTITIES}

_PAST_WHITESPACE = WHITESPACE[-1] + 2
_PAST_CASED_LETTERS = 0x20000

# Each UTF-8 lead byte, with the first and the end of the code points that it can open.
_LEADS = [
    (marker | high, max(high << bits, least), high + 1 << bits)
    for marker, bits, least, count in [
        (0xC0, 6, 0x80, 32),
        (0xE0, 12, 0x800, 16),
        (0xF0, 18, 0x10000, 5),
    ]
    for high in range(count)
]


class Rules(NamedTuple):
    """The arguments of `kernels.splitting` that differ between tokenizers."""

    byte_ranges: Bytes  # from `ranges_of`
    character_classes: Bytes
    strip_start: bool
    edits: Bytes


def ranges_of(byte_classes: Bytes) -> Bytes:
    """For each range of bytes that have one class, in order: its first byte, and that class."""
    firsts = np.flatnonzero(np.diff(byte_classes, prepend=-1))
    return np.column_stack([firsts, byte_classes[firsts]]).astype(np.uint8).reshape(-1)


def _rules(classes: Bytes, edge: int = 0, strip_start: bool = False, edits: bytes = b"") -> Rules:
    """Finish a table by code point, whose last entry stands for all the code points beyond it."""
    classes[WHITESPACE] = SPACE
    byte_classes = np.zeros(256, np.uint8)
    byte_classes[:0x80] = classes[:0x80]
    for lead, first, end in _LEADS:
        byte_classes[lead] = DECODE if (classes[first:end] != classes[-1]).any() else classes[-1]
    byte_classes[EDGE_BYTE] = SPACE | edge
    return Rules(ranges_of(byte_classes), classes, strip_start, np.frombuffer(edits, np.uint8))


def _ascii_classes(size: int) -> Bytes:
    classes = np.zeros(size, np.uint8)
    classes[list(string.punctuation.encode())] = ALONE
    classes[list(string.digits.encode())] = DIGIT
    classes[list(b".,")] = MARK | ALONE
    classes[ord("-")] = HYPHEN
    classes[ord("'")] = 0
    return classes


def characters_before(end: int) -> str:
    return np.arange(end, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")


def _encoded(edits: dict[bytes, bytes]) -> bytes:
    return b"".join(bytes([len(pattern)]) + pattern + put for pattern, put in edits.items())


def _mteval_13a() -> Rules:
    return _rules(_ascii_classes(_PAST_WHITESPACE), edits=_encoded(_13A_EDITS))


def _with_unspaced(classes: Bytes) -> Bytes:
    for first, last in UNSPACED:
        classes[first : last + 1] = ALONE
    return classes


def _mixed() -> Rules:
    return _rules(_with_unspaced(_ascii_classes(_PAST_UNSPACED)), edits=_encoded(_13A_EDITS))


@functools.cache
def mixed_at_spaces() -> Rules:
    """`mixed` for a metric whose usual words end at whitespace alone."""
    return _rules(_with_unspaced(np.zeros(_PAST_UNSPACED, np.uint8)))


def _chinese() -> Rules:
    classes = _ascii_classes(_CHINESE[-1][1] + 2)
    for first, last in _CHINESE:
        classes[first : last + 1] = ALONE
    return _rules(classes, edge=DIGIT, strip_start=True)


def _international() -> Rules:
    import regex  # sacrebleu takes the categories from it; Python's own tables are older

    characters = characters_before(sys.maxunicode + 1)
    classes = np.zeros(len(characters), np.uint8)
    for category, meaning in {"P": MARK | ALONE, "S": ALONE, "N": DIGIT}.items():
        for run in regex.finditer(rf"\p{{{category}}}+", characters):
            classes[run.start() : run.end()] = meaning
    return _rules(classes, edge=DIGIT)


BUILT_IN: dict[str, Callable[[], Rules]] = {
    "13a": functools.cache(_mteval_13a),
    "intl": functools.cache(_international),
    "zh": functools.cache(_chinese),
    "mixed": functools.cache(_mixed),
    "char": functools.cache(lambda: _rules(np.full(_PAST_WHITESPACE, CUT_BEFORE, np.uint8))),
    "none": functools.cache(lambda: _rules(np.zeros(_PAST_WHITESPACE, np.uint8))),
}


@functools.cache
def tercom(asian: bool) -> Rules:
    """TER's `normalized`."""
    classes = _ascii_classes(_TERCOM_ASIAN_MARKS[-1] + 2 if asian else _PAST_WHITESPACE)
    classes[ord("'")] = APOSTROPHE
    if asian:
        classes[_TERCOM_ASIAN_MARKS] = ALONE
        for first, last in _TERCOM_IDEOGRAPHS:
            classes[first : last + 1] = ALONE
    return _rules(classes, edits=_encoded(_TERCOM_EDITS))


@functools.cache
def tercom_marks(asian: bool) -> Bytes:
    """Flags the code points that TER's `no_punct` deletes."""
    marks = [*b'.,?:;!"()', *(_TERCOM_ASIAN_MARKS if asian else ())]
    flags = np.zeros(max(marks) + 2, np.uint8)
    flags[marks] = 1
    return flags


def whitespace_classes() -> Bytes:
    return BUILT_IN["none"]().character_classes


@functools.cache
def punctuation_bytes() -> Bytes:
    return np.isin(np.arange(256), list(string.punctuation.encode())).astype(np.uint8)


@functools.cache
def lowercase_forms() -> Int32s:
    """Each code point's lower case, from this interpreter, where it can be written in place."""
    # Sigma looks at its neighbours, and the dotted capital I becomes two characters.
    characters = characters_before(_PAST_CASED_LETTERS).replace("Σ", "\0").replace("İ", "\0")
    forms = np.frombuffer(characters.lower().encode("utf-32-le", "surrogatepass"), "<i4").copy()
    sizes = np.digitize([np.arange(len(forms)), forms], [0x80, 0x800, 0x10000])
    forms[sizes[0] != sizes[1]] = NEEDS_CONTEXT
    return forms
