"""Users' text, made safe to place in each format that we write."""

import html
import re

from fastbleu.errors import printable

# What a spreadsheet takes for the start of a formula, also in full width and after spaces.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_BETWEEN_BREAKS = re.compile(r"[^\t\r\n\u2028\u2029]+")

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        # The `\\` that ends the row above would read these as its own options.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    }
)
_LATEX_LIGATURE = re.compile(r"([-',])(?=\1)")

# An underscore between two letters or digits has no meaning, and is common in names.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def csv_text(text: str) -> str:
    """A cell, behind an apostrophe if a spreadsheet would run it as a formula.

    A table often reaches a terminal through `head` or `cat`, so controls are spelled out too.
    """
    if not text.isprintable():
        text = _BETWEEN_BREAKS.sub(lambda found: printable(found[0]), text)
    return f"'{text}" if _FORMULA.match(text) else text


def latex_text(text: str) -> str:
    """One line of text for a paragraph or a table's cell."""
    return _LATEX_LIGATURE.sub(r"\1{}", printable(text).translate(_LATEX))


def markdown_text(text: str) -> str:
    """One line of text for a table's cell, or for the middle of a line."""
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def html_text(text: str) -> str:
    """One line of text for an element or a quoted attribute.

    Notebooks typeset what stands between dollar signs, except in an element with the classes
    `tex2jax_ignore mathjax_ignore`.
    """
    return html.escape(printable(text))
