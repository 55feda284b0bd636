"""The package's one error and one warning, and the checks that most options share."""

import importlib
import inspect
import math
import numbers
import re
import sys
import warnings
from collections.abc import Collection
from types import ModuleType
from typing import cast

# Controls, line separators, direction overrides and surrogates.
_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


class InputError(ValueError):
    """The input or an option cannot be scored; the message names the cause."""


class InputWarning(UserWarning):
    """The input is legal, but its score is probably not the one that was wanted."""


def warn(message: str) -> None:
    """Issue an `InputWarning` that points at the caller's code rather than at ours."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "fastbleu":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, InputWarning, stacklevel=level)


def printable(text: str) -> str:
    """Users' text with control characters and lone surrogates spelled out, for a terminal."""
    return re.sub(_UNPRINTABLE, lambda found: ascii(found[0])[1:-1], text)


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
