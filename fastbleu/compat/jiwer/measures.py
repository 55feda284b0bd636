"""jiwer's five rates. With the default transforms, they make no Python object for any word."""

from fastbleu.compat.jiwer.counting import CHARACTERS, WORDS, Call, Sentences, Transform
from fastbleu.compat.jiwer.transformations import cer_default, wer_default

__all__ = ["cer", "mer", "wer", "wil", "wip"]


def wer(
    reference: Sentences | None = None,
    hypothesis: Sentences | None = None,
    reference_transform: Transform = wer_default,
    hypothesis_transform: Transform = wer_default,
) -> float:
    """The word error rate: edits over the references' words."""
    transforms = reference_transform, hypothesis_transform
    return Call(WORDS, (reference, hypothesis), transforms).counts().error_rate


def mer(
    reference: Sentences | None = None,
    hypothesis: Sentences | None = None,
    reference_transform: Transform = wer_default,
    hypothesis_transform: Transform = wer_default,
) -> float:
    """The match error rate: edits over edits and hits."""
    transforms = reference_transform, hypothesis_transform
    return Call(WORDS, (reference, hypothesis), transforms).counts().mer


def wip(
    reference: Sentences | None = None,
    hypothesis: Sentences | None = None,
    reference_transform: Transform = wer_default,
    hypothesis_transform: Transform = wer_default,
) -> float:
    """Word information preserved: the hits' share of one side times that of the other."""
    transforms = reference_transform, hypothesis_transform
    return Call(WORDS, (reference, hypothesis), transforms).counts().wip


def wil(
    reference: Sentences | None = None,
    hypothesis: Sentences | None = None,
    reference_transform: Transform = wer_default,
    hypothesis_transform: Transform = wer_default,
) -> float:
    """Word information lost: 1 less `wip`."""
    return 1 - wip(reference, hypothesis, reference_transform, hypothesis_transform)


def cer(
    reference: Sentences | None = None,
    hypothesis: Sentences | None = None,
    reference_transform: Transform = cer_default,
    hypothesis_transform: Transform = cer_default,
) -> float:
    """The character error rate: edits over the references' characters."""
    transforms = reference_transform, hypothesis_transform
    return Call(CHARACTERS, (reference, hypothesis), transforms).counts().error_rate
