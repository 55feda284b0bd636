"""References with alternatives, each reduced to the wording that is closest to its hypothesis."""

import re
from itertools import chain, compress, count, pairwise

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Int64s, offsets_of
from fastbleu.errors import InputError, counted
from fastbleu.inputs.corpus import Corpus
from fastbleu.limits import MAX_ALTERNATIVE_CELLS, MAX_WORDS_WITH_ALTERNATIVES
from fastbleu.matching.pairs import Pairs, aligned_pairs
from fastbleu.parallel import stop_if_abandoned
from fastbleu.text.alternatives import CLOSE, OPEN, OR
from fastbleu.text.texts import Text, Texts
from fastbleu.tokenizers.units import Unit, with_rows

_MARK = re.compile(f"([{OPEN}{OR}{CLOSE}])")

# The nodes that a run of text leads from and to, and whether it is a whole alternative.
Edge = tuple[int, int, bool]


def with_closest_wordings(corpus: Corpus, unit: Unit) -> Corpus:
    """With plain references. Alternatives are compared as `unit` cleans and cuts each of them."""
    assert isinstance(corpus.hypotheses, Text)
    assert isinstance(corpus.references, Text)
    sides = corpus.hypotheses.utf8(), corpus.references.utf8()
    picked = _closest(*sides, corpus.groups, unit, corpus.first)
    return Corpus(corpus.hypotheses, picked, corpus.groups, corpus.first)


def _closest(hypotheses: Texts, references: Texts, groups: Int64s, unit: Unit, first: int) -> Texts:
    graphs = {
        row: graph
        for row, text in enumerate(references.strings())
        if OPEN in text and (graph := _graph(text))
    }
    if not graphs:
        return references
    rows = np.array(list(graphs))
    segments = groups.searchsorted(rows, "right") - 1
    bounds = offsets_of(np.array([len(runs) for runs, _ in graphs.values()]))
    runs = list(chain.from_iterable(runs for runs, _ in graphs.values()))
    edges = np.array([edge for _, edges in graphs.values() for edge in edges], np.int64)
    pairs = aligned_pairs(hypotheses[segments], Texts.of(runs), bounds, unit)
    picked = _picked(pairs, edges, first + segments).tolist()
    wordings = (compress(runs[start:end], picked[start:end]) for start, end in pairwise(bounds))
    return with_rows(references, rows, (" ".join(filter(None, words)) for words in wordings))


def _graph(text: str) -> tuple[list[str], list[Edge]] | None:
    """The runs of text between the marks, and their edges. None if the marks do not pair."""
    parts = _MARK.split(text)
    edges: list[Edge] = []
    open_groups: list[tuple[int, int]] = []
    node, numbers = 0, count(1)
    for mark in parts[1::2]:
        if mark == OPEN:
            open_groups.append((next(numbers), next(numbers)))
            edges.append((node, open_groups[-1][0], False))
            node = open_groups[-1][0]
        elif open_groups:
            edges.append((node, open_groups[-1][1], node == open_groups[-1][0]))
            node = open_groups[-1][0] if mark == OR else open_groups.pop()[1]
        else:
            return None
    edges.append((node, next(numbers), False))
    return None if open_groups else ([run.strip() for run in parts[::2]], edges)


def _picked(pairs: Pairs, edges: Int64s, segments: Array) -> Array:
    """Which runs lie on the best way through their reference."""
    ours, theirs, groups = pairs.hypotheses, pairs.references, pairs.groups
    widths, lengths = np.diff(ours.offsets) + 1, np.diff(theirs.offsets[groups])
    nodes = np.maximum.reduceat(edges[:, 1], groups[:-1]) + 1
    too_large = (np.maximum(lengths, widths - 1) > MAX_WORDS_WITH_ALTERNATIVES) | (
        nodes * widths > MAX_ALTERNATIVE_CELLS
    )
    for at in np.flatnonzero(too_large)[:1]:
        raise InputError(
            f"{counted(widths[at] - 1, 'word')} against {lengths[at]:,} with "
            f"{counted(nodes[at] // 2 - 1, 'group')} of alternatives is past the limit",
            place=f"segment {segments[at] + 1:,}",
            hint="split the text into shorter segments",
        )
    row = np.empty((2, widths.max()), np.int64)
    costs, ways = np.empty((2, (nodes * widths).max()), np.int64)
    picked, done = np.zeros(len(edges), np.uint8), 0
    while done < len(widths):
        stop_if_abandoned()
        done = kernels.alternatives.pick_runs(
            *ours, *theirs, groups, edges, done, row, costs, ways, picked
        )
    return picked
