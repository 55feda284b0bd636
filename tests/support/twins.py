"""Slow, obvious versions of the counts. They import nothing from the package."""

from collections import Counter
from functools import reduce
from operator import or_


def ngrams(tokens, order):
    return Counter(tuple(tokens[i : i + order]) for i in range(len(tokens) - order + 1))


def clipped(hypothesis, references, order):
    allowed = reduce(or_, (ngrams(reference, order) for reference in references))
    return (ngrams(hypothesis, order) & allowed).total()


def bleu_row(hypothesis, references, max_order=4, ref_length="closest"):
    wanted = len(hypothesis) if ref_length == "closest" else 0
    length = min(map(len, references), key=lambda length: (abs(length - wanted), length))
    orders = range(1, max_order + 1)
    return [
        len(hypothesis),
        length,
        *(clipped(hypothesis, references, order) for order in orders),
        *(ngrams(hypothesis, order).total() for order in orders),
    ]


def bleu_rows(hypotheses, references, **options):
    return [bleu_row(*pair, **options) for pair in zip(hypotheses, references, strict=True)]


def overlap_row(hypothesis, reference, order):
    sizes = [ngrams(side, order).total() for side in (hypothesis, reference)]
    return [*sizes, clipped(hypothesis, [reference], order)]


def unpadded(row, pad_ids=(), eos_ids=(), keep_eos=False, skip=0):
    row = list(row[skip:])
    while row and row[0] in pad_ids:
        del row[0]
    while row and row[-1] in pad_ids:
        del row[-1]
    ends = [position for position, token in enumerate(row) if token in eos_ids]
    return row[: ends[0] + keep_eos] if ends else row
