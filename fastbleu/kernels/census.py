"""Counts the rows that are written in each kind of script, to choose a tokenizer by."""

from fastbleu.kernels.runtime.jit import Bytes, Int64s, Int64sOut, inline, kernel
from fastbleu.kernels.utf8 import decode

_OTHER, _SPACE, _ASCII, _FOREIGN, _HAN, _KANA, _THAI = range(7)

# The places in `totals`, which `checks.writing.Census` names and describes in this order.
_ROWS, _SPACED, _PHRASES, _OTHER_ALPHABET, _IDEOGRAPHIC, _CHINESE, _JAPANESE = range(7)
_ALPHABETIC, _CUT, _UNCUT, _WORDS, _FOREIGN_WORDS = range(7, 12)

# A name in Chinese has up to this many characters, and Japanese seldom runs this long without kana.
_NAME, _LONGEST_KANJI = 3, 11

# Once it is cut, Chinese has under two characters to a word, and Thai has about four.
_IDEOGRAPHIC_WORD, _ALPHABETIC_WORD = 3, 8


@inline
def _class_of(code: int) -> int:
    """`_THAI` stands for Lao, Burmese and Khmer too. `_OTHER` is digits, marks and symbols."""
    if code < 0xC0:
        if 0x61 <= (code | 0x20) <= 0x7A:
            return _ASCII
        return _SPACE if code <= 0x20 or code == 0xA0 else _OTHER
    if 0x0E00 <= code < 0x0F00 or 0x1000 <= code < 0x10A0 or 0x1780 <= code < 0x1800:
        return _THAI
    if code < 0x2000:
        return _OTHER if code == 0xD7 or code == 0xF7 or 0x2B0 <= code < 0x300 else _FOREIGN
    if 0x3400 <= code < 0xA000 or 0xF900 <= code < 0xFB00 or 0x20000 <= code < 0x40000:
        return _HAN
    if 0x3041 <= code < 0x30FB or 0xFF66 <= code < 0xFFA0:
        return _KANA
    if 0x2C00 <= code < 0x2E00 or 0xA000 <= code < 0xD800 or 0xFB00 <= code < 0xFE00:
        return _FOREIGN
    if 0xFE70 <= code < 0xFEFF or 0x10000 <= code < 0x1D000 or 0x1E000 <= code < 0x1F000:
        return _FOREIGN
    return _SPACE if code == 0x3000 else _OTHER


@kernel
def count_scripts(
    data: Bytes, starts: Int64s, ends: Int64s, weights: Int64s, longest: int, totals: Int64sOut
) -> None:
    """Add each row to `totals` as many times as its weight, by its first `longest` characters."""
    for row in range(len(starts)):
        position, end, weight = starts[row], ends[row], weights[row]
        words = foreign_words = letters = foreign = han = kana = thai = runs = gaps = 0
        previous, before_space, is_foreign_word = _SPACE, _SPACE, False
        for _ in range(longest):
            if position >= end:
                break
            code, size = decode(data, position, end)
            position += size
            kind = _class_of(code)
            if kind >= _HAN:
                han += kind == _HAN
                kana += kind == _KANA
                thai += kind == _THAI
                runs += previous < _HAN
                gaps += previous == _SPACE and before_space >= _HAN
            elif kind >= _ASCII:
                if previous != _ASCII and previous != _FOREIGN:
                    words += 1
                    is_foreign_word = False
                letters += 1
                if kind == _FOREIGN:
                    foreign += 1
                    foreign_words += not is_foreign_word
                    is_foreign_word = True
            if kind != _SPACE:
                before_space = kind
            previous = kind
        unspaced = han + kana + thai
        if not words and not unspaced:
            continue
        totals[_ROWS] += weight
        totals[_WORDS] += weight * (words + unspaced)
        totals[_FOREIGN_WORDS] += weight * (foreign_words + unspaced)
        if words > unspaced:
            totals[_SPACED] += weight
            totals[_PHRASES] += weight * (words > 2)
            totals[_OTHER_ALPHABET] += weight * (3 * foreign > letters)
            if unspaced <= _NAME:
                continue
        word = _IDEOGRAPHIC_WORD
        if 2 * thai > unspaced:
            totals[_ALPHABETIC] += weight
            word = _ALPHABETIC_WORD
        else:
            totals[_IDEOGRAPHIC] += weight
            totals[_JAPANESE] += weight * (10 * kana > unspaced)
            totals[_CHINESE] += weight * (kana == 0 and han > _LONGEST_KANJI)
        if 2 * gaps >= runs and unspaced < word * runs:
            totals[_CUT] += weight
        elif unspaced > word:
            totals[_UNCUT] += weight
