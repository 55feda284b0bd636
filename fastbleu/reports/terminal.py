"""The room that text takes on a terminal."""


def terminal_width(text: str) -> int:
    """In columns, for text without control characters."""
    if text.isascii():
        return len(text)

    from wcwidth import wcswidth

    return max(0, wcswidth(text))
