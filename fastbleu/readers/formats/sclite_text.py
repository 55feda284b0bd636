"""The words of sclite's transcripts: `{ um / uh }` is one of those, and `@` is nothing."""

import re

from fastbleu.errors import Hint, InputError, Option
from fastbleu.readers.formats.base import Source
from fastbleu.text.alternatives import CLOSE, OPEN, OR

# A brace opens a group only at the start of a word, and a slash counts only within a group.
_OUTSIDE = re.compile(r"\s*(\{|\S+)")
_INSIDE = re.compile(r"\s*([{/}]|[^\s{/}]+)")
_HAS_MARKUP = re.compile(r"(?<!\S)(?:\{|@(?!\S))")


def with_marks(source: Source, text: str, where: str) -> str:
    """The text with fastbleu's marks for its alternatives. A group of one is just its words."""
    if not _HAS_MARKUP.search(text):
        return text
    words: list[str] = []
    groups: list[list[int]] = []  # for each open one, the places of its brace and its slashes
    at, text = 0, text.rstrip()
    while found := (_INSIDE if groups else _OUTSIDE).match(text, at):
        word, at = found[1], found.end()
        if word == "{":
            groups.append([len(words)])
            word = ""
        elif groups and word in ("/", "}"):
            if groups[-1][-1] == len(words) - 1 and (word == "/" or len(groups[-1]) > 1):
                raise _malformed(where, "an empty alternative", "write @ for nothing")
            if word == "/":
                groups[-1].append(len(words))
                word = OR
            else:
                opening, *slashes = groups.pop()
                words[opening], word = (OPEN, CLOSE) if slashes else ("", "")
        words.append("" if word == "@" else word)
    if groups:
        raise _malformed(where, "a { that never closes", "close it")
    if source.has_hypotheses and OPEN in words:
        raise _malformed(where, "alternatives, as only a reference may", "keep one of them")
    return " ".join(filter(None, words))


def _malformed(where: str, what: str, mend: str) -> InputError:
    hint = Hint.naming(
        f"{mend}; if the braces of a trn file are text, pass {{}} and {{}}",
        Option("table_format", "trn"),
        Option("as_is", True),
    )
    return InputError(f"{where} has {what}", hint=hint)
