"""The package's one error and one warning, and the checks that most options share."""

import importlib
import inspect
import math
import numbers
import re
import shlex
import sys
import warnings
from collections.abc import Collection
from types import ModuleType
from typing import NamedTuple, Self, cast

# Controls, line separators, direction overrides and surrogates.
_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"

_LONGEST_QUOTE = 60


class Place(NamedTuple):
    """Where a mistake stands: in a file or an argument, and perhaps at a row and a position."""

    name: str
    row: int | None = None
    position: int | None = None

    def __str__(self) -> str:
        within = zip(("row", "position"), self[1:], strict=True)
        return ", ".join([self.name, *(f"{word} {at}" for word, at in within if at is not None)])


class Option(NamedTuple):
    """A setting as each kind of user spells it. The flag is by default the keyword, with dashes."""

    keyword: str
    value: object = None
    flag: str | None = None

    def spelled(self, shell: bool) -> str:
        if not shell:
            return f"{self.keyword}={'' if self.value is None else repr(self.value)}"
        flag = self.flag or f"--{self.keyword.replace('_', '-')}"
        bare = self.value is None or self.value is True
        return flag if bare else f"{flag} {shlex.quote(str(self.value))}"


class Hint(NamedTuple):
    """What to do about a mistake, in the words of Python and in those of the shell."""

    python: str
    shell: str

    @staticmethod
    def naming(template: str, *options: Option) -> "Hint":
        """A hint with an option in each `{}`, as in `Hint.naming("use {}", Option("stem"))`."""
        return Hint(
            *(template.format(*(one.spelled(shell) for one in options)) for shell in (False, True))
        )


class Mistake(Exception):  # noqa: N818 (it is the base of a warning too)
    """Reads as "place: problem: hint". Code that needs a part takes it from the attributes."""

    def __init__(
        self,
        problem: object = "",
        *more: object,
        place: Place | str | None = None,
        hint: Hint | str | None = None,
    ) -> None:
        self.problem, self.place, self.hint = str(problem), place, hint
        super().__init__(self.message(shell=False), *more)

    def message(self, *, shell: bool) -> str:
        hint = self.hint[shell] if isinstance(self.hint, Hint) else self.hint
        return ": ".join(str(part) for part in (self.place, self.problem, hint) if part)

    def at(self, place: Place | str | None) -> Self:
        """The same mistake, with no traceback, in a place that the caller knows better."""
        return type(self)(self.problem, place=place, hint=self.hint)

    def within(self, name: str) -> Self:
        """The same mistake, placed inside a system or a file."""
        return self.at(f"{name}: {self.place}" if self.place else name)


class InputError(Mistake, ValueError):
    """The input or an option cannot be scored; the message names the cause."""


class InputWarning(Mistake, UserWarning):
    """The input is legal, but its score is probably not the one that was wanted."""


def warn(message: str | InputWarning) -> None:
    """Issue an `InputWarning` that points at the caller's code rather than at ours."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "fastbleu":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, InputWarning, stacklevel=level)


def printable(text: str) -> str:
    """Users' text with control characters and lone surrogates spelled out, for a terminal."""
    return re.sub(_UNPRINTABLE, lambda found: ascii(found[0])[1:-1], text)


def quoted(value: object) -> str:
    """A value for a message. A long string is cut within its quotation marks."""
    if not isinstance(value, str):
        return f"{value!r:.{_LONGEST_QUOTE}}"
    return repr(value if len(value) <= _LONGEST_QUOTE else f"{value[:_LONGEST_QUOTE]}...")


def counted(count: int, noun: str, plural: str = "") -> str:
    """`counted(3002, "line")` is "3,002 lines"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if not any(value == choice for choice in choices):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_integer(name: str, value: object, least: int, most: float = math.inf) -> int:
    """The value as a plain int, since arithmetic on a narrow NumPy integer overflows."""
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not (whole and least <= value <= most):  # type: ignore[operator]
        span = f"{least} or more" if most == math.inf else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number, {span}, not {value!r}")
    return int(cast(int, value))


def check_nonnegative(name: str, value: object, most: float = sys.float_info.max) -> None:
    if not (isinstance(value, numbers.Real) and value >= 0 and value <= most):  # type: ignore[operator]
        span = "0 or more" if most == sys.float_info.max else f"from 0 to {most:,}"
        raise InputError(f"{name} must be a finite number, {span}, not {value!r}")


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs {module.partition('.')[0]}: "
            f'in your clone of fastbleu, run pip install ".[{extra}]"'
        ) from error
