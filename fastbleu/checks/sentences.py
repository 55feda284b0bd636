"""Marks between sentences that would be scored as text, or that ROUGE-Lsum needs and lacks."""

import re

from fastbleu.checks.findings import Caveat, Fault, Finding
from fastbleu.checks.markers import marker_in
from fastbleu.checks.sample import Sample
from fastbleu.checks.writing import Census, may_run_on
from fastbleu.errors import Hint, Option, printable
from fastbleu.tokenizers.rouge import PEGASUS_BREAK, RougeWords

# In program code, an escaped line feed follows no stop.
_ESCAPED_BREAK = r"""[.!?]["'”’)]* ?\\n ?["'“‘(]?\w"""


# Fewer outputs than this may all lack a line feed by chance.
_FEWEST_UNBROKEN = 4


def scored_break(sample: Sample) -> Finding | None:
    """For a break that `stray_marker` does not know."""
    if len(sample.units) < 2:
        return None
    breaks = {one.sentence_break if isinstance(one, RougeWords) else None for one in sample.units}
    shown = [
        one for one in breaks if one and one.strip() and one in sample.text and not marker_in(one)
    ]
    if not shown or None not in breaks:
        return None
    return Caveat(
        f"only ROUGE takes {min(shown)!r} as a sentence break, and the others score it",
        hint="score the other metrics in another run, with a space in its place",
    )


def escaped_breaks(sample: Sample) -> Finding | None:
    if r"\n" not in sample.text or not any(
        isinstance(unit, RougeWords) and r"\n" not in (unit.sentence_break or "")
        for unit in sample.units
    ):
        return None
    for side in sample.sides:
        rows = [row for row, text in enumerate(side.rows) if re.search(_ESCAPED_BREAK, text)]
        if 4 * len(rows) > len(side.rows):
            kind = Fault if 2 * len(rows) > len(side.rows) else Caveat
            return kind(
                rf"the {side.plural} have '\n' between sentences, which ROUGE takes for text",
                place=side.place(rows[0]),
                hint=Hint.naming("use {}", PEGASUS_BREAK._replace(value=r"\n")),
                shared=side.is_references,
            )
    return None


def unbroken_sentences(sample: Sample) -> Finding | None:
    """Where the sentence rule is off: by name, or because only the hypotheses would need it."""
    for unit in sample.units:
        if not isinstance(unit, RougeWords) or not unit.needs_sentences or unit.split_sentences:
            continue
        marker = unit.sentence_break or "\n"
        for side in sample.sides[::-1]:
            rows = [text.replace(marker, "\n") for text in side.rows]
            if not (
                any(map(may_run_on, rows))
                and Census.of_strings(rows, sentences=True).writing.runs_on
            ):
                continue
            if side.is_references and not (unit.declines_rule or unit.sentence_break):
                return None  # the rule was left off by all the references, and these are a few
            named = f" or '{printable(marker)}'" if unit.sentence_break else ""
            rule = Option("split_sentences", True, "--rouge-split-sentences")
            is_fault = not unit.declines_rule and _only_references_are_broken(sample, marker)
            return (Fault if is_fault else Caveat)(
                f"the {side.plural} have several sentences with no line end{named} between them, "
                "so ROUGE-Lsum takes each text as one sentence",
                hint=Hint.naming("{} finds the sentences by rule", rule),
                shared=side.is_references,
            )
    return None


def _only_references_are_broken(sample: Sample, marker: str) -> bool:
    ours, theirs = ([marker in text.strip() for text in side.rows] for side in sample.sides)
    return len(ours) >= _FEWEST_UNBROKEN and not any(ours) and 2 * sum(theirs) > len(theirs)
