"""The segments that change most between two systems, as a table for people to read."""

from collections.abc import Sequence

from fastbleu.reports.grid import Sheet
from fastbleu.reports.sheet import Record


def changes_sheet(
    records: Sequence[Record], names: tuple[str, str], higher_is_better: bool, digits: int
) -> Sheet:
    first, second = names
    quoted, by_corpus = (any(key in one for one in records) for key in ("reference", "effect"))
    rows = []
    for record in records:
        effect = [f"{record['effect']:+.{digits + 2}f}"] if by_corpus else []
        segment = [str(record["index"] + 1), *effect, f"{record['difference']:+.{digits}f}"]
        before, after = (f"{record[f'{side} score']:.{digits}f}" for side in ("first", "second"))
        if quoted:
            rows.append([*segment, "reference", "", record["reference"]])
            rows.append([*[""] * len(segment), first, before, record["first text"]])
            rows.append([*[""] * len(segment), second, after, record["second text"]])
        else:
            rows.append([*segment, before, after])
    header = ["Segment", *["Effect"] * by_corpus, "Difference"]
    texts = [len(header), len(header) + 2] if quoted else []
    header += ["From", "Score", "Text"] if quoted else names
    notes = [f"Difference: sentence scores of {second} less those of {first}"]
    if by_corpus:
        notes.append(f"Effect: on the corpus score of {first}, if it took that output of {second}")
    if not higher_is_better:
        notes.append("lower is better")
    return Sheet(
        header, rows, texts, notes if rows else ["every segment has the same score in both"]
    )
