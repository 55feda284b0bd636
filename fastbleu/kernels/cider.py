"""CIDEr-D's two loops over numbered n-grams. Each position has the n-gram that ends there."""

import math

import numpy as np

from fastbleu.kernels.runtime.jit import (
    Floats,
    FloatsOut,
    Int32s,
    Int32sOut,
    Int64s,
    Int64sOut,
    inline,
    kernel,
)


@kernel
def count_segments(ngrams: Int32s, offsets: Int64s, latest: Int32sOut, counts: Int64sOut) -> None:
    """Add 1 for each n-gram in each segment, unless it is -1. `latest` starts at -1."""
    for segment in range(len(offsets) - 1):
        for ngram in ngrams[offsets[segment] : offsets[segment + 1]]:
            if ngram >= 0:
                counts[ngram] += latest[ngram] != segment
                latest[ngram] = segment


@inline
def _clear(counts: Int32sOut, ngrams: Int32s) -> None:
    for ngram in ngrams:
        counts[np.uint32(ngram)] = 0


@kernel
def add_cosines(
    ngrams: Int32s,
    offsets: Int64s,
    skipped: int,
    squares: Floats,
    ours: Int64s,
    theirs: Int64s,
    our_counts: Int32sOut,
    their_counts: Int32sOut,
    sums: FloatsOut,
) -> None:
    """Add each pair's cosine, in which the hypothesis's counts are clipped by the reference's.

    The first `skipped` positions of a row have no n-gram. `squares` has the square of each
    n-gram's weight, and both counts a zero for each. Sums grow by what each occurrence adds.
    """
    hypothesis, our_norm = ngrams[:0], 0.0
    for pair in range(len(ours)):
        if not pair or ours[pair] != ours[pair - 1]:
            _clear(our_counts, hypothesis)
            hypothesis = ngrams[offsets[ours[pair]] + skipped : offsets[ours[pair] + 1]]
            our_norm = 0.0
            for number in hypothesis:
                ngram = np.uint32(number)
                our_norm += (2 * our_counts[ngram] + 1) * squares[ngram]
                our_counts[ngram] += 1
        reference = ngrams[offsets[theirs[pair]] + skipped : offsets[theirs[pair] + 1]]
        product = their_norm = 0.0
        for number in reference:
            ngram = np.uint32(number)
            seen, most = their_counts[ngram], our_counts[ngram]
            their_norm += (2 * seen + 1) * squares[ngram]
            product += (2 * seen + 1 if seen < most else most) * squares[ngram]
            their_counts[ngram] = seen + 1
        _clear(their_counts, reference)
        if product:
            sums[pair] += product / math.sqrt(our_norm * their_norm)
