"""The way through a reference's alternatives that is closest to its hypothesis.

A reference is a graph whose edges are runs of words. Each node keeps one row of the table of edit
distances, so the work is the hypothesis's length times that of all the runs together.
"""

from fastbleu.kernels.runtime.jit import (
    BytesOut,
    Int32s,
    Int64s,
    Int64sOut,
    Table,
    TableOut,
    inline,
    kernel,
)

# Fewest edits win. Ties go as in sclite: to fewer substitutions, then to fewer picks of nothing.
_EDIT, _SUBSTITUTION, _EMPTY = 1 << 42, 1 << 21, 1
_UNREACHED = 1 << 62

# The kernel returns after about this many cells, so that Ctrl-C is noticed.
_STEPS_PER_CALL = 1 << 24


@inline
def _advance(ours: Int32s, start: int, width: int, word: int, row: TableOut) -> None:
    """Move the costs in `row[0]` past one reference word. `row[1]` has where each way began."""
    diagonal, began = row[0, 0], row[1, 0]
    row[0, 0] += _EDIT
    for at in range(1, width):
        cost = diagonal if ours[start + at - 1] == word else diagonal + _EDIT + _SUBSTITUTION
        origin = began
        diagonal, began = row[0, at], row[1, at]
        if diagonal + _EDIT < cost:
            cost, origin = diagonal + _EDIT, began
        if row[0, at - 1] + _EDIT < cost:
            cost, origin = row[0, at - 1] + _EDIT, row[1, at - 1]
        row[0, at], row[1, at] = cost, origin


@kernel
def pick_runs(
    ours: Int32s,
    our_offsets: Int64s,
    theirs: Int32s,
    their_offsets: Int64s,
    groups: Int64s,
    edges: Table,
    done: int,
    row: TableOut,
    costs: Int64sOut,
    ways: Int64sOut,
    picked: BytesOut,
) -> int:
    """Mark the runs on the best way of each reference from `done` on, and return how far it got.

    Reference i has the runs from `groups[i]` to `groups[i + 1]`, and `edges` has each one's first
    and last node, and whether it is a whole alternative. Runs into a node come before those out of
    it, from node 0 to the last run's end. `row` is as wide as a hypothesis and one more. `costs`
    and `ways` hold that much for each node.
    """
    steps = 0
    while done < len(groups) - 1 and steps < _STEPS_PER_CALL:
        start, first, last = our_offsets[done], groups[done], groups[done + 1]
        width = our_offsets[done + 1] - start + 1
        nodes = 0
        for run in range(first, last):
            nodes = max(nodes, edges[run, 1] + 1)
        for cell in range(nodes * width):
            costs[cell] = cell * _EDIT if cell < width else _UNREACHED
        for run in range(first, last):
            source, target = edges[run, 0] * width, edges[run, 1] * width
            length = their_offsets[run + 1] - their_offsets[run]
            toll = _EMPTY if edges[run, 2] and not length else 0
            for at in range(width):
                row[0, at], row[1, at] = costs[source + at] + toll, at
            for word in range(their_offsets[run], their_offsets[run + 1]):
                _advance(ours, start, width, theirs[word], row)
            for at in range(width):
                if row[0, at] < costs[target + at]:
                    costs[target + at], ways[target + at] = row[0, at], run << 32 | row[1, at]
            steps += (length + 1) * width
        node, at = edges[last - 1, 1], width - 1
        while node:
            way = ways[node * width + at]
            picked[way >> 32] = 1
            node, at = edges[way >> 32, 0], way & 0xFFFFFFFF
        done += 1
    return done
