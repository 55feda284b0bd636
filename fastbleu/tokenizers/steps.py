"""What a cleaning step is, and the two kinds that run the caller's own code or pattern."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from fastbleu.errors import InputError, printable
from fastbleu.kernels import SLACK
from fastbleu.parallel import process_lock
from fastbleu.text.texts import Strings, Texts

# Users' functions are seldom written for threads.
calling_users_code = process_lock()


class Step(Protocol):
    """Turns each text into another. Equal steps do the same, so metrics can share their work."""

    @property
    def label(self) -> str:
        """Its name in a signature."""

    def __call__(self, texts: Texts, /) -> Texts: ...


@dataclass(frozen=True)
class Compiled:
    label: str
    rewrite: Callable[[Texts], Texts]

    def __call__(self, texts: Texts) -> Texts:
        return self.rewrite(texts)


@dataclass(frozen=True)
class Function:
    function: Callable[[str], str]

    @property
    def label(self) -> str:
        return function_label(self.function)

    def __call__(self, texts: Texts) -> Texts:
        strings = texts.strings()
        with calling_users_code():
            outputs = tuple(map(self.function, strings))
        if (located := Strings.locate(outputs)) is None:
            raise InputError(f"the cleaning step {self.label} must return a string")
        return located.utf8()


@dataclass(frozen=True)
class Extraction:
    """The last match of a pattern, or its first group. It is for what a model wrote alone."""

    pattern: re.Pattern[str]

    @staticmethod
    def of(pattern: object) -> "Extraction":
        if not isinstance(getattr(pattern, "pattern", pattern), str) or not pattern:
            raise InputError(f"extract must be a regular expression, not {pattern!r}")
        try:
            return Extraction(re.compile(pattern))  # type: ignore[call-overload]
        except (re.error, OverflowError, TypeError) as error:
            raise InputError(
                f"extract is not a regular expression: {printable(str(error))}"
            ) from None

    @property
    def label(self) -> str:
        flags = "".join(name.lower() for name in "AIMSX" if self.pattern.flags & getattr(re, name))
        source = self.pattern.pattern
        return source if re.compile(source).flags == self.pattern.flags else f"(?{flags}){source}"

    def __call__(self, texts: Texts) -> Texts:
        group = min(1, self.pattern.groups)
        lasts = (deque(self.pattern.finditer(text), 1) for text in texts.strings())
        return Texts.of(last[0][group] or "" if last else "" for last in lasts)


def function_label(function: Callable[..., Any]) -> str:
    return f"custom[{getattr(function, '__name__', type(function).__name__)}]"


def rewritten(texts: Texts, kernel: Callable[..., None], *tables: Any, growth: int = 1) -> Texts:
    """What a kernel writes for each text, which is at most `growth` times as long."""
    data = np.empty(growth * int(texts.sizes.sum()) + SLACK, np.uint8)
    offsets = np.empty(len(texts) + 1, np.int64)
    kernel(texts.data, texts.starts, texts.ends, *tables, data, offsets)
    return Texts(data[: offsets[-1] + SLACK], offsets[:-1], offsets[1:])


def literals(*texts: str) -> Any:
    """A table for `kernels.literals`: each text's size and then its bytes, the longest first."""
    encoded = sorted((text.lower().encode() for text in texts), key=len, reverse=True)
    return np.frombuffer(b"".join(bytes([len(one)]) + one for one in encoded), np.uint8)
