"""Marks between sentences that would be scored as text, or that ROUGE-Lsum needs and lacks."""

import re

from fastbleu.checks.findings import Caveat, Finding
from fastbleu.checks.sample import Sample, Side
from fastbleu.errors import Hint, printable
from fastbleu.tokenizers.rouge import PEGASUS_BREAK, RougeWords

# A stop after which at least two more words follow.
_STOP = r"""([.!?])["'”’)]* +(?=["'“‘(]*[^\W\d]\S* +\w)|[。！？](?= ?\w)"""
_ABBREVIATION = (
    r"\b([^\W\d]|mrs?|ms|dr|prof|st|mt|jr|sr|gen|gov|sen|rep|rev|lt|col|sgt|capt|inc|corp|co|ltd"
    r"|vs|etc|approx|jan|feb|aug|sept|oct|nov|dec) ?$"
)
# Pegasus's, PreSumm's, and a line feed that was escaped. In program code, that follows no stop.
_MARKERS = {"<n>": "<n>", "<q>": "<q>(?!.*</q>)", r"\n": r"""[.!?]["'”’)]* ?\\n ?["'“‘(]?\w"""}

# Test sets of single sentences have a few lines with two.
_UNMARKED_TEXTS = 0.25


class SentenceBreaks(Caveat):
    pass


def scored_break(sample: Sample) -> Finding | None:
    if len(sample.units) < 2:
        return None
    breaks = {
        unit.sentence_break if isinstance(unit, RougeWords) else None for unit in sample.units
    }
    shown = [mark for mark in breaks if mark and mark.strip() and mark in sample.text]
    if not shown or None not in breaks:
        return None
    return Caveat(
        f"only ROUGE takes {min(shown)!r} as a sentence break, and the others score it",
        hint="score the other metrics in another run, with a space in its place",
    )


def unnamed_breaks(sample: Sample) -> Finding | None:
    for unit in sample.units:
        if isinstance(unit, RougeWords):
            for side in sample.sides:
                if found := _on_sentences(side, unit.sentence_break, unit.needs_sentences):
                    return found
    return None


def _on_sentences(sampled: Side, marker: str | None, needs_sentences: bool) -> Finding | None:
    """`marker` is the sentence break that was named."""
    texts, side = sampled.rows, "references" if sampled.is_references else "hypotheses"
    if marker:
        texts = [text.replace(marker, "\n") for text in texts]
    for other, pattern in _MARKERS.items():
        marked = sum(other in text and bool(re.search(pattern, text)) for text in texts)
        if marked > _UNMARKED_TEXTS * len(texts):
            problem = f"the {side} have '{other}' between sentences, which ROUGE scores as text"
            hint = Hint.naming("use {}", PEGASUS_BREAK._replace(value=other))
            return SentenceBreaks(problem, hint=hint, shared=True)
    if not needs_sentences:
        return None
    whole = [text for text in texts if "\n" not in text.strip()]
    unmarked = sum(map(_has_several_sentences, whole))
    if unmarked > max(_UNMARKED_TEXTS * len(texts), len(texts) - len(whole)):
        named = f" or '{printable(marker)}'" if marker else ""
        problem = (
            f"the {side} have several sentences with no line end{named} between them, "
            "so ROUGE-Lsum takes each text as one sentence, as ROUGE-L does"
        )
        cure = "put a line end between sentences, or a marker that you name, as in {}"
        way = "put one there" if marker else Hint.naming(cure, PEGASUS_BREAK)
        return SentenceBreaks(problem, hint=way, shared=True)
    return None


def _has_several_sentences(text: str) -> bool:
    return any(
        stop[1] != "." or not re.search(_ABBREVIATION, text[: stop.start()][-8:], re.IGNORECASE)
        for stop in re.finditer(_STOP, text)
    )
