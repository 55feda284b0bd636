"""Two sides that are not written alike: in their spacing, their accents or their shape."""

import unicodedata
from collections import Counter

from fastbleu.checks.findings import Caveat, Finding
from fastbleu.checks.sample import Sample
from fastbleu.errors import Hint, Option
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.units import Unit, Words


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
    hypotheses, references = sample.hypotheses.rows, sample.references.rows
    if len(references) <= len(hypotheses) or not _are_single_words(references, hypotheses):
        return None
    return Caveat(
        "each hypothesis is a sentence, but its references are single words, "
        "and beside a string a list means several references",
        hint="join the tokens, or split the hypotheses too",
        shared=True,
    )


def _are_single_words(references: list[str], hypotheses: list[str]) -> bool:
    sentences = sum(" " in text.strip() for text in hypotheses)
    if sentences * 2 <= len(hypotheses) or any(" " in text for text in references):
        return False
    # A whole sentence of Chinese has no space either, but it is about as long as its hypothesis.
    hypothesis_size, reference_size = (
        sum(map(len, side)) / len(side) for side in (hypotheses, references)
    )
    return reference_size * 2 < hypothesis_size


def mixed_accents(sample: Sample) -> Finding | None:
    if sample.text.isascii() or all(unit.normalize for unit in sample.units):
        return None
    ours, theirs = (" ".join(side.rows) for side in sample.sides)
    if not (_composes_into(ours, theirs) or _composes_into(theirs, ours)):
        return None
    return Caveat(
        "accents are composed on one side and decomposed on the other, so equal words differ",
        hint=Hint.naming("use {}", Option("normalize", "NFC")),
    )


def _composes_into(text: str, other: str) -> bool:
    """Whether composing `text` makes characters that `other` has."""
    if unicodedata.is_normalized("NFC", text):
        return False
    return not (set(unicodedata.normalize("NFC", text)) - set(text)).isdisjoint(other)
