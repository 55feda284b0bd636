"""The room that text takes on a terminal."""

from fastbleu.errors import printable

BULLET = "•"


def terminal_width(text: str) -> int:
    """In columns, for text without control characters."""
    # Every ranking has a bullet, which alone is no reason for the slow import of wcwidth.
    if text.replace(BULLET, "").isascii():
        return len(text)

    from wcwidth import wcswidth

    return max(0, wcswidth(text))


def elided(text: str, columns: int) -> str:
    """Printable text. If too wide it loses its middle, since names often differ at their ends."""
    text = printable(text)
    if terminal_width(text) <= columns:
        return text
    half = max(1, (columns - 1) * len(text) // terminal_width(text) // 2)
    return f"{text[:half]}\N{HORIZONTAL ELLIPSIS}{text[-half:]}"
