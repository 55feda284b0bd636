"""Porter's (1980) stemmer with NLTK's changes, on lowercase UTF-8 words, in place.

A word's last eight bytes are compared with all the suffixes of a step at once. The longest that
fits ends the step, even if its condition fails. No stem is longer than its word. Digits and
letters outside ASCII are consonants.
"""

from collections.abc import Callable

import numpy as np

from fastbleu.kernels.runtime.intrinsics import (
    equal,
    load,
    load_word,
    lowest_bit,
    splat,
    without_lowest_bit,
)
from fastbleu.kernels.runtime.jit import BytesOut, Int32s, Int32sOut, inline, kernel

_MOST_COUNTED = 5

_TAIL, _GROUP = 8, 64
_E, _I, _L, _S, _W, _X, _Y, _Z = b"eilswxyz"
_VOWELS = np.isin(np.arange(256), list(b"aeiou")).astype(np.int64)


@inline
def _tail(text: BytesOut, start: int, end: int) -> int:
    """The word's last eight bytes, with the last one highest, and zeros before a short word."""
    size = min(end - start, _TAIL)
    return int(np.int64(load_word(text, end - size) << np.uint64(8 * (_TAIL - size))))


def _number(text: str) -> int:
    return int.from_bytes(text.encode().rjust(_TAIL, b"\0"), "little")


def _suffix_test(suffix: str) -> Callable[[int], bool]:
    shift = 8 * (_TAIL - len(suffix))
    expected = _number(suffix) >> shift

    @inline
    def fits(tail: int) -> bool:
        return tail >> shift == expected

    return fits


@inline
def _letters(text: BytesOut, start: int, end: int) -> int:
    """The number of letters, counted no further than five."""
    count = 0
    while start < end and count < _MOST_COUNTED:
        count += text[start] & 0xC0 != 0x80
        start += 1
    return count


@inline
def _shape(text: BytesOut, start: int, end: int) -> tuple[int, int]:
    """How often a consonant follows a vowel, and a bit for each recent vowel, the last lowest."""
    measure = vowels = after_consonant = 0
    for position in range(start, end):
        letter = text[np.uint64(position)]
        if letter & 0xC0 != 0x80:
            vowel = _VOWELS[letter] | (letter == _Y) & after_consonant
            after_consonant = vowel ^ 1
            measure += vowels & after_consonant
            vowels = vowels << 1 | vowel
    return measure, vowels


@inline
def _ends_short(text: BytesOut, start: int, end: int, vowels: int) -> bool:
    """Whether a stem ends in consonant, vowel, consonant, as "hop" does, or is like "us"."""
    last = text[end - 1]
    weak = (last == _W) | (last == _X) | (last == _Y)
    return bool(vowels & 7 == 2 and (not weak or _letters(text, start, end) == 2))


@inline
def _doubled(text: BytesOut, start: int, end: int) -> int:
    """The size of the last letter if the one before it is the same, and otherwise 0."""
    size = 1
    while size < end - start and text[end - size] & 0xC0 == 0x80:
        size += 1
    if end - start < 2 * size:
        return 0
    for position in range(end - size, end):
        if text[position] != text[position - size]:
            return 0
    return size


def _step(
    rules: str, least_measure: int, *, whole: bool = False
) -> Callable[[BytesOut, int, int], tuple[int, bool]]:
    """A step that gives the word's new end, and whether one of its rules applied.

    "l|ogi>og" turns "ogi" into "og" after an "l", if what comes before "ogi" has that measure.
    """
    table = []
    for rule in rules.split():
        context, _, change = rule.rpartition("|")
        old, _, new = change.partition(">")
        suffix = context + old
        mask = -1 if whole else -1 << 8 * (_TAIL - len(suffix))
        table.append((mask, _number(suffix), len(old), len(new), _number(new.ljust(_TAIL, "\0"))))
    table.sort(reverse=True)  # by mask, which puts longer suffixes first
    lanes = -(-len(table) // 8) * 8
    table += table[-1:] * (lanes - len(table))
    masks, suffixes, old_sizes, new_sizes, replacements = np.array(table, np.int64).T.copy()

    @inline
    def apply(text: BytesOut, start: int, end: int) -> tuple[int, bool]:
        tails = splat(_tail(text, start, end), np.int64, lanes) & load(masks, 0, lanes)
        fitting = equal(tails, load(suffixes, 0, lanes))
        if not fitting:
            return end, False
        rule = lowest_bit(fitting)
        stem_end = end - old_sizes[rule]
        if least_measure and _shape(text, start, stem_end)[0] < least_measure:
            return end, False
        for offset in range(new_sizes[rule]):
            text[stem_end + offset] = replacements[rule] >> 8 * offset
        return stem_end + new_sizes[rule], True

    return apply


_irregular = _step(
    "skies>sky dying>die lying>lie tying>tie inning|s outing|s canning|s "
    "sky| inning| outing| canning| news| howe| proceed| exceed| succeed|",
    0,
    whole=True,
)
_STEP_2 = (
    "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent eli>e "
    "ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous "
    "aliti>al iviti>ive biliti>ble fulli>ful l|ogi>og"
)
_STEP_3 = "icate>ic ative alize>al iciti>ic ical>ic ful ness"
_STEP_4 = "al ance ence er ic able ible ant ement ment ent s|ion t|ion ou ism ate iti ous ive ize"
_step_2, _step_3, _step_4 = _step(_STEP_2, 1), _step(_STEP_3, 1), _step(_STEP_4, 2)

# By the low five bits of a word's last two bytes: whether any step might change it.
_ENDINGS = np.zeros((32, 32), np.bool_)
_ENDINGS[:, [letter & 31 for letter in b"esy"]] = True
for _rule in f"ed ing ll {_STEP_2} {_STEP_3} {_STEP_4}".split():
    _ENDINGS[tuple(letter & 31 for letter in _rule.partition(">")[0][-2:].encode())] = True

_is_sses, _is_ies, _is_ied, _is_eed, _is_ed, _is_ing, _is_at, _is_bl, _is_iz, _is_alli = map(
    _suffix_test, ["sses", "ies", "ied", "eed", "ed", "ing", "at", "bl", "iz", "alli"]
)


@inline
def _without_plural(text: BytesOut, start: int, end: int) -> int:
    """Step 1a."""
    if text[end - 1] != _S or text[end - 2] == _S:
        return end
    tail = _tail(text, start, end)
    if _is_sses(tail) or (_is_ies(tail) and _letters(text, start, end) != 4):
        return end - 2
    return end - 1


@inline
def _without_participle(text: BytesOut, start: int, end: int) -> int:
    """Step 1b."""
    tail = _tail(text, start, end)
    if not _is_ed(tail) | _is_ing(tail):
        return end
    if _is_ied(tail):
        return end - 1 if _letters(text, start, end) == 4 else end - 2
    stem_end = end - 3 if _is_ing(tail) | _is_eed(tail) else end - 2
    measure, vowels = _shape(text, start, stem_end)
    if _is_eed(tail):
        return end - 1 if measure else end
    if not measure | vowels:
        return end
    tail, last = _tail(text, start, stem_end), text[stem_end - 1]
    size = _doubled(text, start, stem_end)
    if size and not vowels & 1:
        return stem_end if (last == _L) | (last == _S) | (last == _Z) else stem_end - size
    if _is_at(tail) | _is_bl(tail) | _is_iz(tail) or (
        measure == 1 and _ends_short(text, start, stem_end, vowels)
    ):
        text[stem_end] = _E
        return stem_end + 1
    return stem_end


@inline
def _tidied(text: BytesOut, start: int, end: int) -> int:
    """Step 5: drop a silent "e", and then half of "ll"."""
    if text[end - 1] == _E:
        measure, vowels = _shape(text, start, end - 1)
        end -= measure > 1 or (measure == 1 and not _ends_short(text, start, end - 1, vowels))
    if end - start > 2 and (text[end - 1] == _L) & (text[end - 2] == _L):
        end -= _shape(text, start, end - 1)[0] > 1
    return end


@inline
def _stem(text: BytesOut, start: int, end: int, fewest: int) -> int:
    if load_word(text, start) & np.uint64(0x80808080) and _letters(text, start, end) < fewest:
        return end
    if end - start <= _TAIL:
        end, finished = _irregular(text, start, end)
        if finished:
            return end
    end = _without_participle(text, start, _without_plural(text, start, end))
    if (
        text[end - 1] == _Y
        and _letters(text, start, end) > 2
        and not _shape(text, start, end - 1)[1] & 1
    ):
        text[end - 1] = _I
    again = True
    while again:
        again = _is_alli(_tail(text, start, end))
        end, applied = _step_2(text, start, end)
        again &= applied
    end = _step_3(text, start, end)[0]
    end = _step_4(text, start, end)[0]
    return _tidied(text, start, end)


@kernel
def stem_words(text: BytesOut, starts: Int32s, ends: Int32sOut, fewest: int) -> None:
    """Stem each word of at least `fewest` letters, which is 3 or 4. `text` ends in slack."""
    for first in range(0, len(starts), _GROUP):
        # Most words stay as they are. Sifting them out without a branch saves mispredictions.
        candidates = np.uint64(0)
        for word in range(first, min(first + _GROUP, len(starts))):
            start, end = starts[np.uint64(word)], ends[np.uint64(word)]
            last = np.uint64(max(end, 2) - 1)
            ending = _ENDINGS[text[last - np.uint64(1)] & 31, text[last] & 31]
            may_change = ending & (end - start >= fewest)
            candidates |= np.uint64(may_change) << np.uint64(word - first)
        while candidates:
            word = first + lowest_bit(candidates)
            candidates = without_lowest_bit(candidates)
            ends[word] = _stem(text, int(np.int64(starts[word])), int(np.int64(ends[word])), fewest)
