"""Terminal colours, which a report takes as a function so that a pipe gets plain text."""

from collections.abc import Callable

# Takes text and the name of a colour.
Paint = Callable[[str, str], str]

_CODES = {"bold": 1, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


def coloured(text: str, colour: str) -> str:
    return f"\x1b[{_CODES[colour]}m{text}\x1b[0m"


def plain(text: str, colour: str) -> str:
    return text
