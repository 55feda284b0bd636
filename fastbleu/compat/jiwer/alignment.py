"""jiwer's views of an output, to the character."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from fastbleu.compat.jiwer.process import AlignmentChunk, CharacterOutput, WordOutput

__all__ = ["collect_error_counts", "visualize_alignment", "visualize_error_counts"]

Output = WordOutput | CharacterOutput
# What stands in the rows of the reference, of the hypothesis and of the marks.
Column = tuple[str, ...]

_MARKS = {"equal": " ", "substitute": "S", "delete": "D", "insert": "I"}
_HEADS = "REF:", "HYP:", "    "


def visualize_alignment(
    output: Output,
    show_measures: bool = True,
    skip_correct: bool = True,
    line_width: int | None = None,
) -> str:
    """Each reference above its hypothesis, with the errors marked, and then the measures."""
    blocks = []
    rows = zip(output.references, output.hypotheses, output.alignments, strict=True)
    for number, (theirs, ours, chunks) in enumerate(rows, 1):
        if skip_correct and all(chunk.type == "equal" for chunk in chunks):
            continue
        blocks.append(f"=== SENTENCE {number} ===\n")
        blocks += _wrapped(_columns(theirs, ours, chunks), _separator(output), line_width)
    if show_measures:
        names = ["cer"] if isinstance(output, CharacterOutput) else ["mer", "wil", "wip", "wer"]
        counts = "substitutions", "deletions", "insertions", "hits"
        blocks += [
            f"=== SUMMARY ===\nnumber of sentences: {len(output.alignments)}",
            " ".join(f"{name}={getattr(output, name)}" for name in counts) + "\n",
            "".join(f"{name}={getattr(output, name) * 100:.2f}%\n" for name in names),
        ]
    return "\n".join(blocks)


def _separator(output: Output) -> str:
    return "" if isinstance(output, CharacterOutput) else " "


def _sides(theirs: list[str], ours: list[str], chunk: AlignmentChunk) -> tuple[list[str], ...]:
    return (
        theirs[chunk.ref_start_idx : chunk.ref_end_idx],
        ours[chunk.hyp_start_idx : chunk.hyp_end_idx],
    )


def _columns(theirs: list[str], ours: list[str], chunks: list[AlignmentChunk]) -> Iterator[Column]:
    for chunk in chunks:
        for pair in zip_longest(*_sides(theirs, ours, chunk), fillvalue="*"):
            width = max(1, *map(len, pair))
            cells = *pair, _MARKS[chunk.type]
            yield tuple(cell * width if cell == "*" else cell.rjust(width) for cell in cells)


def _wrapped(columns: Iterator[Column], separator: str, line_width: int | None) -> Iterator[str]:
    lines: list[list[Column]] = [[]]
    used = indent = len(_HEADS[0]) + 1
    for column in columns:
        if line_width is not None and used + len(column[0]) > line_width:
            lines.append([])
            used = indent
        lines[-1].append(column)
        used += len(column[0]) + len(separator)
    for line in lines:
        yield "".join(
            f"{head} {''.join(column[row] + separator for column in line)}".removesuffix(separator)
            + "\n"
            for row, head in enumerate(_HEADS)
        )


def collect_error_counts(
    output: Output,
) -> tuple[dict[tuple[str, str], int], dict[str, int], dict[str, int]]:
    """How often each run was substituted, inserted and deleted. Adjacent errors are one run."""
    found: dict[str, dict[Any, int]] = {kind: defaultdict(int) for kind in _MARKS}
    rows = zip(output.references, output.hypotheses, output.alignments, strict=True)
    for theirs, ours, chunks in rows:
        for chunk in (chunk for chunk in chunks if chunk.type != "equal"):
            old, new = map(_separator(output).join, _sides(theirs, ours, chunk))
            found[chunk.type][(old, new) if chunk.type == "substitute" else old + new] += 1
    return found["substitute"], found["insert"], found["delete"]


def visualize_error_counts(
    output: Output,
    show_substitutions: bool = True,
    show_insertions: bool = True,
    show_deletions: bool = True,
    top_k: int | None = None,
) -> str:
    """The errors of each kind, the commonest first."""
    titles = "SUBSTITUTIONS", "INSERTIONS", "DELETIONS"
    wanted = show_substitutions, show_insertions, show_deletions
    sections = zip(titles, wanted, collect_error_counts(output), strict=True)
    tables = (f"=== {title} ===\n{_table(one, top_k)}" for title, shown, one in sections if shown)
    return "\n".join(tables).removesuffix("\n")


def _table(counts: Any, top_k: int | None) -> str:
    commonest = sorted(counts, key=counts.get, reverse=True)[:top_k]
    rows = [key if isinstance(key, tuple) else (key,) for key in commonest]
    width = max((len(cell) for row in rows for cell in row), default=0)
    lines = (
        f"{' --> '.join(cell.ljust(width) for cell in row)} = {counts[key]}x\n"
        for key, row in zip(commonest, rows, strict=True)
    )
    return "".join(lines) or "none"
