"""METEOR's pairs of words, as NLTK finds them, in time that is linear in the text."""

import numpy as np

from fastbleu.kernels.runtime.jit import Int32s, Int32sOut, Int64s, TableOut, inline, kernel

_TAKEN = -2


@inline
def _pair_equal(
    hypothesis: Int32s,
    reference: Int32s,
    latest: Int32sOut,
    earlier: Int32sOut,
    partners: Int32sOut,
) -> None:
    """From the hypothesis's end, give each free word the last free one with the same id.

    Afterwards `latest` has each id's last free position, and `earlier` leads to the one before.
    """
    for position in range(np.uint64(len(reference))):
        word, is_free = np.uint32(reference[position]), earlier[position] != _TAKEN
        earlier[position] = latest[word] if is_free else _TAKEN
        latest[word] = np.int32(position) if is_free else latest[word]
    for index in range(len(hypothesis) - 1, -1, -1):
        word = np.uint32(hypothesis[np.uint64(index)])
        if min(latest[word], -1 - partners[np.uint64(index)]) >= 0:
            partners[np.uint64(index)] = found = latest[word]
            latest[word], earlier[np.uint32(found)] = earlier[np.uint32(found)], _TAKEN


@inline
def _fill(array: Int32sOut, indices: Int32s) -> None:
    for index in indices:
        array[np.uint32(index)] = -1


@kernel
def pair_words(
    words: Int32s,
    stems: Int32s,
    offsets: Int64s,
    synonyms: Int32s,
    synonym_offsets: Int64s,
    ours: Int64s,
    theirs: Int64s,
    latest: Int32sOut,
    earlier: Int32sOut,
    partners: Int32sOut,
    counts: TableOut,
) -> None:
    """For each pair of rows, write how many words are paired, and in how many runs they lie.

    `words` and `stems` have an id for each position, and each stem has a row of `synonyms`.
    `latest` has -1 for every id. `earlier` and `partners` are as long as the longest row.
    """
    for pair in range(len(ours)):
        start, end = offsets[ours[pair]], offsets[ours[pair] + 1]
        first, last = offsets[theirs[pair]], offsets[theirs[pair] + 1]
        for position in range(np.uint64(max(end - start, last - first))):
            earlier[position] = partners[position] = -1
        _pair_equal(words[start:end], words[first:last], latest, earlier, partners)
        _fill(latest, words[first:last])
        _pair_equal(stems[start:end], stems[first:last], latest, earlier, partners)
        paired, runs, following = 0, 0, -1
        for index in range(end - start - 1, -1, -1):
            found = partners[index]
            if found < 0:
                stem = stems[start + index]
                for synonym in synonyms[synonym_offsets[stem] : synonym_offsets[stem + 1]]:
                    found = max(found, latest[np.uint32(synonym)])
                if found >= 0:
                    latest[stems[first + found]] = earlier[found]
            paired += found >= 0
            runs += (found >= 0) & (following != found + 1)
            following = found
        _fill(latest, stems[first:last])
        counts[0, pair], counts[1, pair] = paired, runs
