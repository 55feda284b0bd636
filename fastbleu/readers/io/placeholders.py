"""Patterns such as `out/{set}/{system}.txt`: placeholders match as `*` does, and give names."""

import glob
import os
import re
from collections.abc import Collection
from typing import NamedTuple

from fastbleu.errors import InputError
from fastbleu.readers.io.locations import matching

SET, SYSTEM = "{set}", "{system}"

_PLACEHOLDER = re.compile(r"\{set\}|\{system\}")
_SPECIAL = re.compile(r"(\{set\}|\{system\}|\*\*/|\*\*|\*|\?|\[[^/]+?\])")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}


class NamedFile(NamedTuple):
    path: str
    test_set: str | None
    system: str | None
    template: str  # the path with `{set}` for its set's name, and so alike in every set


def has_placeholder(pattern: str, placeholder: str) -> bool:
    """A file whose name really holds the braces is taken as it is."""
    return placeholder in pattern and not os.path.lexists(pattern)


def named_files(pattern: str, sets: Collection[str] = ()) -> list[NamedFile]:
    """In natural order. Where a path can be read in several ways, these `sets` are preferred."""
    if not (has_placeholder(pattern, SET) or has_placeholder(pattern, SYSTEM)):
        return [NamedFile(path, None, None, path) for path in matching([pattern])]
    try:
        # "?*", since two placeholders in a row must not become "**".
        paths = matching([_PLACEHOLDER.sub("?*", pattern)])
    except InputError:
        paths = []
    known = "|".join(map(re.escape, sorted(sets, key=len, reverse=True)))
    readings = [_expression(pattern, names) for names in (known, "[^/]+") if names]
    files = []
    for path in paths:
        plain = path.replace(os.sep, "/")
        if found := next(filter(None, (one.fullmatch(plain) for one in readings)), None):
            names = {key.partition("_")[0]: name for key, name in found.groupdict().items()}
            files.append(NamedFile(path, names.get("set"), names.get("system"), _template(found)))
    if not files:
        raise InputError(f"no file matches {pattern}")
    return files


def filled(pattern: str, test_set: str | None, system: str | None = None) -> str:
    """The pattern with these names in place. Its other wildcards stay."""
    names = {SET: test_set, SYSTEM: system}
    has_wildcards = _SPECIAL.search(_PLACEHOLDER.sub("", pattern))

    def name_for(found: re.Match[str]) -> str:
        if (name := names[found[0]]) is None:
            return found[0]
        return glob.escape(name) if has_wildcards else name

    return _PLACEHOLDER.sub(name_for, pattern)


def _expression(pattern: str, set_names: str) -> re.Pattern[str]:
    """A placeholder that comes again must match the same name."""
    parts, seen = [], set()
    for at, piece in enumerate(_SPECIAL.split(re.sub("/+", "/", pattern.replace(os.sep, "/")))):
        if piece in (SET, SYSTEM):
            key, first = piece[1:-1], set_names if piece == SET else "[^/]+"
            parts.append(f"(?P<{key}_{at}>(?P={key}))" if key in seen else f"(?P<{key}>{first})")
            seen.add(key)
        elif at % 2:
            parts.append(_WILDCARDS.get(piece, "[^/]"))
        else:
            parts.append("/+".join(map(re.escape, piece.split("/"))))
    return re.compile("".join(parts), re.DOTALL)


def _template(found: re.Match[str]) -> str:
    path = found.string
    spans = (found.span(key) for key in found.groupdict() if key.startswith("set"))
    for start, stop in sorted(spans, reverse=True):
        path = path[:start] + SET + path[stop:]
    return path
