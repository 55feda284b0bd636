"""Reading WordNet's data files, and finding synonyms through the base forms of a word.

An entry is one lemma of one synset, and entries are in the files' order. A part is a part of
speech, as one bit: noun, verb, adjective, adverb.
"""

import numpy as np

from fastbleu.kernels.runtime.jit import (
    Bytes,
    BytesOut,
    Int32s,
    Int32sOut,
    Int64s,
    Int64sOut,
    kernel,
)

# The most forms that `list_forms` gives a word: "ties" has six besides itself.
MOST_FORMS = 7

_ANY_PART = 15

# WordNet's rules of detachment, by part. No base form is longer than its word.
_ENDINGS = {
    1: "s> ses>s ves>f xes>x zes>z ches>ch shes>sh men>man ies>y",
    2: "s> ies>y es>e es> ed>e ed> ing>e ing>",
    4: "er> est> er>e est>e",
}
_LISTED = [
    (part, *rule.partition(">")) for part, rules in _ENDINGS.items() for rule in rules.split()
]
_RULES = np.array([(part, len(old), len(new)) for part, old, _, new in _LISTED])
_OLD = np.array([list(old[::-1].ljust(4).encode()) for _, old, _, _ in _LISTED], np.uint8)
_NEW = np.array([list(new.ljust(4).encode()) for _, _, _, new in _LISTED], np.uint8)
_ENDS_A_RULE = np.isin(np.arange(256), _OLD[:, 0])

_FIRST_LEMMA, _BETWEEN_LEMMAS = len("00001740 03 n 01 "), len(" 0 ")
_SPACE, _LINE_FEED, _OPENING, _UNDERSCORE, _UPPER_A, _UPPER_Z, _NINE = b" \n(_AZ9"


@kernel
def find_lemmas(
    data: BytesOut, starts: Int64sOut, ends: Int64sOut, opens: BytesOut, plain: BytesOut
) -> int:
    """Put each entry's lemma in lower case, write where it lies, and return their number.

    `opens` flags the first of each synset, and `plain` those that were one word in lower case.
    There is room for an entry in every third byte. The lines of the licence open with a space.
    """
    count = position = 0
    while position + _FIRST_LEMMA < len(data):
        lemmas = 0
        if data[position] > _SPACE:
            position += _FIRST_LEMMA
            for digit in data[position - 3 : position - 1]:
                lemmas = 16 * lemmas + (digit & 15) + 9 * (digit > _NINE)
        for lemma in range(lemmas):
            if position >= len(data):
                break
            starts[count] = ends[count] = position
            opens[count], plain[count] = not lemma, True
            is_marker = False  # an adjective may end in its place in a sentence, such as "(p)"
            while position < len(data) and data[position] > _SPACE:
                is_upper = _UPPER_A <= data[position] <= _UPPER_Z
                is_marker |= data[position] == _OPENING
                plain[count] &= not (is_upper or data[position] == _UNDERSCORE)
                data[position] |= 32 * is_upper
                position += 1
                ends[count] += not is_marker
            position += _BETWEEN_LEMMAS
            count += 1
        while position < len(data) and data[np.uint64(position)] != _LINE_FEED:
            position += 1
        position += 1
    return count


@kernel
def list_forms(
    data: Bytes, starts: Int64s, ends: Int64s, text: BytesOut, offsets: Int64sOut, parts: BytesOut
) -> int:
    """Write each word, as a form of any part, then what each rule makes of it. Return the count."""
    count = size = offsets[0] = 0
    for word in range(len(starts)):
        start, end = starts[word], ends[word]
        for rule in range(-1, len(_RULES) if end > start and _ENDS_A_RULE[data[end - 1]] else 0):
            part, removed, added = _ANY_PART, 0, 0
            if rule >= 0:
                part, removed, added = _RULES[rule, 0], _RULES[rule, 1], _RULES[rule, 2]
            same = 0
            while same < min(removed, end - start) and data[end - 1 - same] == _OLD[rule, same]:
                same += 1
            if same == removed:
                kept = end - start - removed
                for at in range(kept + added):
                    text[size + at] = data[start + at] if at < kept else _NEW[rule, at - kept]
                size += kept + added
                parts[count], offsets[count + 1] = part, size
                count += 1
    return count


@kernel
def list_synonyms(
    forms: Int32s,
    parts: Bytes,
    exceptions: Bytes,
    sense_offsets: Int64s,
    senses: Int32s,
    sense_parts: Bytes,
    synset_offsets: Int64s,
    members: Int32s,
    wanted: Int32s,
    synonyms: Int32sOut,
    offsets: Int64sOut,
) -> int:
    """Write a row of other words for each word of `list_forms`, as far as there is room.

    Returns the room that is needed. `forms` has their lemma ids or -1, and `exceptions` the parts
    in which a lemma is irregular. A sense's parts are 0 if only an exception leads to it.
    `wanted` has 1 more than what to write for each lemma, or 0 to leave it out.
    """
    size, words, own, regular = 0, 0, -1, _ANY_PART
    for index in range(len(forms)):
        form, is_word = forms[index], parts[index] == _ANY_PART
        if is_word:
            regular = _ANY_PART ^ (exceptions[form] if form >= 0 else 0)
            offsets[words], own = size, form
            words += 1
        if form < 0:
            continue
        for sense in range(sense_offsets[form], sense_offsets[form + 1]):
            if is_word or sense_parts[sense] & parts[index] & regular:
                synset = senses[sense]
                for member in members[synset_offsets[synset] : synset_offsets[synset + 1]]:
                    if wanted[member] and member != own:
                        if size < len(synonyms):
                            synonyms[size] = wanted[member] - 1
                        size += 1
    offsets[words] = size
    return size
