"""Candidates past a metric's limits, cut short so that they cannot stop a training run."""

from collections.abc import Callable

from fastbleu.checks.findings import Caveat
from fastbleu.errors import InputError
from fastbleu.tokenizers.external import MAX_MECAB_RUN
from fastbleu.tokenizers.units import MAX_COMBINING_MARKS, has_too_many_marks


def safe_length(is_prepared: bool) -> int:
    """No text this short is past a limit. Only normalizing and cleaning limit combining marks."""
    return MAX_COMBINING_MARKS if is_prepared else MAX_MECAB_RUN


def cropped(text: str, count: Callable[[tuple[str, ...]], object]) -> tuple[str, Caveat | None]:
    """The text, halved until `count` accepts it beside a short reference, and why, if it was."""
    caveat = None
    while len(text) > MAX_MECAB_RUN or has_too_many_marks(text):
        try:
            count((text, "a"))
            break
        except InputError as error:
            caveat = caveat or _Cropped(error.problem, hint="only its start is scored")
            text = text[: len(text) // 2]
    return text, caveat


class _Cropped(Caveat):
    pass
