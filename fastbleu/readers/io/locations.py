"""The files that a path, a pattern, a folder or a list of them stands for."""

import errno
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from fastbleu.errors import InputError

# One file, "-" for stdin, or the shards of one file: a list, a pattern, or a folder of Parquet.
Location = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

STDIN = "-"
PARQUET_SUFFIXES = (".parquet", ".pq")


def natural_key(name: str) -> tuple[list[str | float], str]:
    """Sorts "step2" before "step10", and "t0.25" before "t0.5"."""
    return _by_numbers(name.casefold(), r"\d+(?:\.\d+)?", float), name


def _shard_key(path: str) -> tuple[list[str | float], str]:
    """Shards are counted in whole numbers, so "part-1.9" comes before "part-1.10"."""
    return _by_numbers(path, "[0-9]+", int), path


def _by_numbers(name: str, number: str, kind: type) -> list[str | float]:
    parts = re.split(f"({number})", name)
    return [kind(part) if index % 2 else part for index, part in enumerate(parts)]


def matching(patterns: Iterable[str]) -> list[str]:
    """The systems that these paths and patterns name, each once. Matches are in natural order."""
    files: dict[Path, str] = {}
    for pattern in patterns:
        if not (paths := _matches(pattern)):
            raise InputError(f"no file matches {pattern}")
        for path in sorted(paths, key=natural_key):
            files.setdefault(Path(path).absolute(), path)
    return list(files.values())


def paths_of(location: Location) -> list[str]:
    """The shards of one file, in order."""
    if isinstance(location, list | tuple) and location:
        return [path for item in location for path in paths_of(item)]
    if not isinstance(location, str | os.PathLike):
        raise InputError(f"a file is named by a path, or a list of its shards, not {location!r}")
    pattern = os.fsdecode(location)
    if "\0" in pattern:
        raise InputError(f"{pattern!r} cannot be the name of a file")
    if not (paths := _matches(pattern)):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), pattern)
    return [shard for path in sorted(paths, key=_shard_key) for shard in _within(path)]


def check_stdin_once(paths: Iterable[object]) -> None:
    if sum(path == STDIN for path in paths) > 1:
        raise InputError("stdin can be read only once", hint="give the other input as a file")


def _matches(pattern: str) -> list[str]:
    if not re.search(r"[*?\[]", pattern) or os.path.lexists(pattern):
        return [pattern]

    from glob import glob

    return glob(pattern, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)


def _within(path: str) -> list[str]:
    """A folder's Parquet files. Writers keep their own under names that open with _ or a dot."""
    if path == STDIN or not os.path.isdir(path):  # noqa: PTH112 (unlike Path's, it never raises)
        return [path]
    shards = [
        str(file)
        for file in Path(path).rglob("*")
        if file.suffix.lower() in PARQUET_SUFFIXES
        and not file.is_dir()
        and not any(part.startswith(("_", ".")) for part in file.relative_to(path).parts)
    ]
    return sorted(shards, key=_shard_key) or [path]
