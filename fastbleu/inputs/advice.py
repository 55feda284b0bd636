"""Warnings about input that is legal but probably a mistake, judged on a bounded sample."""

import unicodedata
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np

from fastbleu.arrays import Int64s, ranges
from fastbleu.checks.collector import Collector
from fastbleu.errors import Hint, InputWarning, Option, warn
from fastbleu.inputs.corpus import Corpus
from fastbleu.inputs.markers import Side, marker_in, marker_warning
from fastbleu.inputs.row_order import out_of_step
from fastbleu.inputs.token_advice import (
    Findings,
    advice_on_ids,
    advice_on_words,
    have_odd_ends,
    padding_advice,
)
from fastbleu.text.texts import Texts, excerpts
from fastbleu.text.tokens import Tokens
from fastbleu.tokenizers.scripts import tokenizer_for_unspaced
from fastbleu.tokenizers.units import Unit, Words

_SAMPLED_SEGMENTS = 128
_OPENING, _ENDING = 600, 100
_REFERENCES_FOR_A_SEGMENT = 4

# For each system of a sweep after the first. More would rival the counting.
_LATER_SAMPLE = 24

# Padding is in most rows or in none, so fewer strings are split to look for it.
_SPLIT_ROWS = 12

# A blank line from `readlines` still has its line end, and perhaps a few spaces.
_BLANK_SIZE = 4
_SAMPLED_SHORT = 1024

# Messages, by the kind of mistake.
Advice = dict[str, str | InputWarning]

# Kinds that are the fault of the references or of the settings, and so of no one system.
_SHARED_KINDS = ("blank", "marker in a reference", "token list", "unspaced", "unit: ")

# Each system that is out of step is named, up to this many. More points at the references.
_OUT_OF_STEP, _SYSTEMS_NAMED = "out of step", 5


class LooksTokenized(InputWarning):
    """The warning that sacrebleu's `force` switches off."""


class Advisor(Collector):
    """Warns once of each kind of mistake, over any number of batches, chunks or systems."""

    def __init__(self, units: Collection[Unit]) -> None:
        super().__init__()
        self._units = units
        self._seen = 0
        self._given: dict[str, set[str | None]] = {}

    def examine(self, corpus: Corpus, *, system: str | None = None, aligned: bool = True) -> None:
        """`aligned` is false for two lists whose rows are not meant to belong together."""
        sampled = _SAMPLED_SEGMENTS if self._seen < _SAMPLED_SEGMENTS else 0
        self._seen += len(corpus)
        if system is not None:
            sampled = max(sampled, _LATER_SAMPLE)
        self.give(corpus_advice(corpus, self._units, sampled=sampled, aligned=aligned), system)

    def give(self, advice: Advice, system: str | None = None) -> None:
        """Warn of what is new, under the system's name where its hypotheses are the cause."""
        for kind, message in advice.items():
            told = self._given.setdefault(kind, set())
            if system in told or len(told) >= (_SYSTEMS_NAMED if kind == _OUT_OF_STEP else 1):
                continue
            told.add(system)
            warning = InputWarning(message) if isinstance(message, str) else message
            shared = system is None or kind.startswith(_SHARED_KINDS)
            warn(warning if shared else warning.within(str(system)))


def corpus_advice(
    corpus: Corpus,
    units: Collection[Unit],
    *,
    sampled: int = _SAMPLED_SEGMENTS,
    aligned: bool = True,
) -> Advice:
    """All the advice on a corpus. Of a chunk after the first, only what can begin anywhere."""
    advice = _blank_references(corpus)
    if sampled and len(corpus) and not corpus.first:
        advice.update(_advice_on_sample(corpus, units, sampled))
    if aligned and (warning := out_of_step(corpus)):
        advice[_OUT_OF_STEP] = warning
    return advice


def segment_advice(texts: tuple[str, ...], units: Collection[Unit]) -> Advice:
    """The advice on a hypothesis and then its references, with as few steps as can be."""
    hypothesis, *references = texts
    advice: Advice = dict(_advice_on_text([hypothesis], references, units, spacing=False))
    if len(references) > 1 and not all(map(str.strip, references)):
        advice |= _blank_advice(0)
    return advice


def _blank_references(corpus: Corpus) -> Advice:
    """Looks at every segment, since one empty reference can switch off the brevity penalty."""
    if corpus.has_single_references:
        return {}
    references = corpus.references
    blank = references.sizes == 0
    short = np.flatnonzero(~blank & (references.sizes <= _BLANK_SIZE))[:_SAMPLED_SHORT]
    if len(short) and not isinstance(references, Tokens):
        blank[short] = [text.isspace() for text in references[short].strings()]
    empty = np.flatnonzero(blank)
    segments = np.searchsorted(corpus.groups, empty, "right") - 1
    among_several = segments[corpus.groups[segments + 1] - corpus.groups[segments] > 1]
    if not len(among_several):
        return {}
    return _blank_advice(corpus.first + among_several[0])


def _blank_advice(segment: int) -> Advice:
    problem = (
        f"segment {segment + 1:,} has an empty reference among others, "
        "which counts as a real one of length 0"
    )
    option = Option("blank_ref", "missing")
    hint = Hint(
        f"None marks a missing reference (for files, {option.spelled(False)})",
        f"if it is missing, use {option.spelled(True)}",
    )
    return {"blank": InputWarning(problem, hint=hint)}


def _advice_on_sample(corpus: Corpus, units: Collection[Unit], sampled: int) -> Findings:
    ours, theirs = corpus.hypotheses, corpus.references
    if isinstance(ours, Tokens) and isinstance(theirs, Tokens) and ours.vocabulary is None:
        if have_odd_ends(ours, sampled) or have_odd_ends(theirs, sampled):
            yield from advice_on_ids(*_sample(corpus, sampled, first_references=True))
        return
    hypotheses, references = _sample(corpus, sampled)
    if isinstance(ours, Tokens):
        yield from advice_on_words(hypotheses, references)
        return
    yield from _advice_on_text(
        excerpts(hypotheses.rows, _OPENING, _ENDING),
        excerpts(references.rows, _OPENING, _ENDING),
        units,
        segments=(hypotheses.segments, references.segments),
        padding=True,
    )


def _sample(corpus: Corpus, size: int, *, first_references: bool = False) -> tuple[Side, Side]:
    """Segments spread over the corpus. Where each has many references, fewer are taken."""
    count, hypotheses, references = len(corpus), corpus.hypotheses, corpus.references
    if not first_references:
        size = min(size, max(1, size * _REFERENCES_FOR_A_SEGMENT * count // len(references)))
    owners = segments = np.arange(count) if count <= size else np.arange(size) * count // size
    if count > size or not corpus.has_single_references:
        rows = corpus.groups[segments]
        if not first_references:
            counts = corpus.groups[segments + 1] - rows
            rows, owners = ranges(rows, counts), segments.repeat(counts)
        hypotheses, references = hypotheses[segments], references[rows]
    return Side("hypothesis", hypotheses, segments), Side("reference", references, owners)


def advice_on_strings(
    hypotheses: list[str], references: list[str], units: Collection[Unit]
) -> Findings:
    return _advice_on_text(hypotheses, references, units)


def _advice_on_text(
    hypotheses: list[str],
    references: list[str],
    units: Collection[Unit],
    *,
    segments: tuple[Int64s | None, Int64s | None] = (None, None),
    padding: bool = False,
    spacing: bool = True,
) -> Findings:
    """One sentence is no evidence of `padding`, nor of a tokenizer's `spacing`."""
    for unit in units:
        for kind, warning in unit.advice(hypotheses, references):
            yield f"unit: {kind}", warning
    hypothesis_text, reference_text = " ".join(hypotheses), " ".join(references)
    both = f"{hypothesis_text} {reference_text}"
    if (marked := marker_in(both)) or padding:
        ours = Side("hypothesis", hypotheses, segments[0])
        theirs = Side("reference", references, segments[1])
        if marked and (found := _marker_advice(ours, theirs, units)):
            yield found
        elif padding:
            yield from padding_advice(_split(ours), _split(theirs))
    if len(units) > 1:
        yield from _break_advice(both, units)
    if (
        spacing
        and " ." in both
        and (tokenized := _tokenized_warning(hypotheses, references, units))
    ):
        yield "tokenized", tokenized
    if len(references) > len(hypotheses) and _are_single_words(references, hypotheses):
        problem = (
            "each hypothesis is a sentence, but its references are single words, "
            "and beside a string a list means several references"
        )
        hint = "join the tokens, or split the hypotheses too"
        yield "token list", InputWarning(problem, hint=hint)
    if both.isascii():
        return
    if (
        _composes_into(hypothesis_text, reference_text)
        or _composes_into(reference_text, hypothesis_text)
    ) and not all(unit.normalize for unit in units):
        problem = (
            "accents are composed on one side and decomposed on the other, so equal words differ"
        )
        yield (
            "accents",
            InputWarning(problem, hint=Hint.naming("use {}", Option("normalize", "NFC"))),
        )
    better = tokenizer_for_unspaced(both)
    if better and any(_tokenizer(unit) in ("13a", "intl") for unit in units):
        problem = (
            "the text is mostly in a script without spaces, so whole phrases count as one word "
            "and the score is meaningless"
        )
        options = [Option("tokenize", name) for name in better]
        template = f"use {' or '.join(['{}'] * len(options))}"
        yield "unspaced", InputWarning(problem, hint=Hint.naming(template, *options))


def _marker_advice(
    ours: Side, theirs: Side, units: Collection[Unit]
) -> tuple[str, InputWarning] | None:
    meant = [marker for unit in units if (marker := getattr(unit, "sentence_break", None))]
    for side in (ours, theirs):
        if warning := marker_warning(side, meant):
            return f"marker in a {side.noun}", warning
    return None


def _break_advice(text: str, units: Collection[Unit]) -> Findings:
    breaks: set[Any] = {getattr(unit, "sentence_break", None) for unit in units}
    shown = [mark for mark in breaks if mark and mark.strip() and mark in text]
    if shown and None in breaks:
        problem = f"only ROUGE takes {min(shown)!r} as a sentence break, and the others score it"
        hint = "score the other metrics in another run, with a space in its place"
        yield "break", InputWarning(problem, hint=hint)


def _split(side: Side) -> Side:
    return side._replace(rows=[text.split() for text in side.rows[:_SPLIT_ROWS]])


def _tokenizer(unit: Unit) -> object:
    return unit.tokenize if isinstance(unit, Words) else "none"


def _tokenized_warning(
    hypotheses: list[str], references: list[str], units: Collection[Unit]
) -> InputWarning | None:
    ours, theirs = _usual_stop(hypotheses), _usual_stop(references)
    if ours == " ." and any(_tokenizer(unit) != "none" for unit in units):
        hint: Hint | str = "detokenize them"
        if theirs == " .":  # against plain references, this would lower the score further
            hint = Hint.naming("detokenize both sides, or use {}", Option("tokenize", "none"))
        return LooksTokenized(
            "most hypotheses end in ' .', so they look tokenized already, "
            "and the score may not compare with others",
            hint=hint,
        )
    if {ours, theirs} == {" .", "."} and any(map(_minds_spacing, units)):
        return LooksTokenized(
            f"most {'hypotheses' if ours == ' .' else 'references'} end in ' .', so they look "
            "tokenized already, but the other side does not, and equal words differ",
            hint="detokenize them",
        )
    return None


def _usual_stop(texts: list[str]) -> str | None:
    """How most of the texts end: in " .", in a full stop with no space before it, or neither."""
    endings = Counter(text.rstrip()[-2:] for text in texts)
    spaced = endings.pop(" .", 0)
    if 2 * spaced > len(texts):
        return " ."
    attached = sum(count for ending, count in endings.items() if ending.endswith("."))
    return "." if 2 * attached > len(texts) else None


def _minds_spacing(unit: Unit) -> bool:
    if callable(getattr(unit, "tokenize", None)):  # it may not expect text that is not the user's
        return False
    _, middle, end = unit.cut(Texts.of(["we go .", "we go."])).offsets.tolist()
    return bool(end != 2 * middle)


def _are_single_words(references: list[str], hypotheses: list[str]) -> bool:
    sentences = sum(" " in text.strip() for text in hypotheses)
    if sentences * 2 <= len(hypotheses) or any(" " in text for text in references):
        return False
    # A whole sentence of Chinese has no space either, but it is about as long as its hypothesis.
    hypothesis_size, reference_size = (
        sum(map(len, side)) / len(side) for side in (hypotheses, references)
    )
    return reference_size * 2 < hypothesis_size


def _composes_into(text: str, other: str) -> bool:
    """Whether composing `text` makes characters that `other` has."""
    if unicodedata.is_normalized("NFC", text):
        return False
    return not (set(unicodedata.normalize("NFC", text)) - set(text)).isdisjoint(other)
