"""Two sides that are not written alike: in their spacing, their accents or their shape."""

import re
import unicodedata
from collections import Counter
from typing import Any

import numpy as np

from fastbleu.arrays import ranges
from fastbleu.checks.findings import Caveat, Fault, Finding, Repair
from fastbleu.checks.sample import Sample, Segments
from fastbleu.errors import Hint, Option
from fastbleu.text.texts import Text, Texts
from fastbleu.text.tokens import LISTS, Tokens, in_place
from fastbleu.tokenizers.units import MAX_COMBINING_MARKS, Unit, Words, has_too_many_marks

_SPELLED_ROWS, _SPELLED_TOKENS = 16, 4


class LooksTokenized(Caveat):
    """The warning that sacrebleu's `force` switches off."""


def looks_tokenized(sample: Sample) -> Finding | None:
    if not sample.is_from_a_corpus or " ." not in sample.text:
        return None
    ours, theirs = (_usual_stop(side.rows) for side in sample.sides)
    units = sample.units
    if ours == " ." and any(isinstance(one, Words) and one.tokenize != "none" for one in units):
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


def words_as_references(sample: Sample) -> Finding | None:
    """Beside a string, a list of tokens is taken for several references of one word each."""
    if len(sample.references.rows) <= len(sample.hypotheses.rows):
        return None
    if any(" " in text.strip() for text in sample.references.rows):
        return None
    spelled = [row for row, segment in enumerate(sample.segments) if _spells_out(*segment)]
    if 2 * len(spelled) <= len(sample.hypotheses.rows):
        return None
    return Fault(
        "this is a sentence, but its references are its single words, "
        "since beside a string a list means several references",
        place=sample.hypotheses.place(spelled[0]),
        hint="give both sides in one form: join the tokens, or split the hypotheses too",
    )


def _spells_out(hypothesis: str, references: list[str]) -> bool:
    """A sentence has one or two of a list of short answers, but many of its own tokens."""
    words = set(re.findall(r"\w+", hypothesis.lower()))
    listed = set(re.findall(r"\w+", " ".join(references).lower()))
    shared = len(words & listed)
    if " " not in hypothesis.strip() or shared < 2:
        return False
    return words == listed or (
        shared > 2 and 4 * shared >= len(words) and 4 * shared >= len(listed)
    )


def unsplit_sentences(corpus: Segments) -> Finding | None:
    """The same mistake the other way round: beside lists of tokens, a sentence is one token."""
    sides = {"hypotheses": corpus.hypotheses, "references": corpus.references}
    unsplit = [name for name, rows in sides.items() if _has_spaced_tokens(rows)]
    if not unsplit:
        return None
    where = " and the ".join(unsplit)
    problem = f"most tokens of the {where} contain spaces, so each sentence counts as one token"
    hint = "give both sides in one form: split the sentences, or pass plain strings"
    # On both sides, several to a row, they may be meant: names, for instance.
    are_phrases = len(unsplit) == 2 and corpus.references.sizes[:_SPELLED_ROWS].max() > 1
    return (Caveat if are_phrases else Fault)(problem, hint=hint, shared="references" in unsplit)


def _has_spaced_tokens(rows: Text | Tokens) -> bool:
    if not isinstance(rows, Tokens) or rows.vocabulary is None or rows.origin != LISTS:
        return False
    ids, starts, lengths = in_place(rows[:_SPELLED_ROWS])
    openings = ids[ranges(starts, np.minimum(lengths, _SPELLED_TOKENS))]
    tokens = rows.vocabulary.spelled(openings)
    return 2 * sum(isinstance(one, str) and " " in one.strip() for one in tokens) > len(tokens)


class MixedAccents(Repair):
    changes_text = True
    systems_named = 5

    def applied_to(self, corpus: Any) -> Any:
        sides = map(_composed, (corpus.hypotheses, corpus.references))
        return corpus.with_sides(*sides, corpus.groups)


def mixed_accents(sample: Sample) -> Finding | None:
    # Normalizing takes quadratic time in a run of marks, so only the start of each row is read.
    if sample.text.isascii() or (
        len(sample.text) <= MAX_COMBINING_MARKS and _is_composed(sample.text)
    ):
        return None
    ours, theirs = (
        " ".join(text[:MAX_COMBINING_MARKS] for text in side.rows) for side in sample.sides
    )
    if not (_is_decomposed(ours, theirs) or _is_decomposed(theirs, ours)):
        return None
    return MixedAccents(
        "accents are composed on one side and decomposed on the other",
        reading="both sides are scored in their composed form",
        hint=Hint.naming("equal words differ, unless you use {}", Option("normalize", "NFC")),
    )


def _is_composed(text: str) -> bool:
    return unicodedata.is_normalized("NFC", text)


def _is_decomposed(text: str, other: str) -> bool:
    """Whether `text` as a rule spells out characters that `other` has in one piece."""
    if _is_composed(text):
        return False
    composed = unicodedata.normalize("NFC", text)
    shared = (
        one for one in set(composed) & set(other) if not unicodedata.is_normalized("NFD", one)
    )
    counts = [(text.count(one), composed.count(one)) for one in shared]
    return sum(after - before for before, after in counts) > sum(before for before, _ in counts)


def _composed(texts: Text) -> Texts:
    """A row past the limit on combining marks is left as it is."""
    return Texts.of(
        text if has_too_many_marks(text) else unicodedata.normalize("NFC", text)
        for text in texts.strings()
    )
