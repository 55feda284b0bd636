"""The test sets and the systems that the command line of a sweep names."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fastbleu.checks.collector import Collector
from fastbleu.checks.findings import Caveat
from fastbleu.cli.options.reading import reading_from
from fastbleu.errors import InputError, counted
from fastbleu.ranking.naming import check_name, names_of_paths
from fastbleu.ranking.plan import BEST
from fastbleu.readers.align.systems import Part, parts_of
from fastbleu.readers.io.locations import natural_key, paths_of
from fastbleu.readers.io.placeholders import (
    SET,
    SYSTEM,
    NamedFile,
    filled,
    has_placeholder,
    named_files,
)
from fastbleu.readers.options import Reading

_DEFAULT_NAMES = (
    "a default name is the part of a path that differs from the others, so it changes when a file "
    "is added: give the baseline's file, or fix the names with --names or {system}"
)


class SetFiles(NamedTuple):
    """One test set. It has no title where the command line has no `{set}`."""

    title: str | None
    references: list[str]
    systems: dict[str, str]  # each one's path, by its name
    added_baseline: str | None  # a system that only --baseline names; it is listed first
    parts: dict[str, Part]  # the systems that share a file, by what stands for their path

    @property
    def paths(self) -> list[str]:
        """An added baseline comes last, since the first file sets the order of the segments."""
        names = sorted(self.systems, key=lambda name: name == self.added_baseline)
        return [self.systems[name] for name in names]


def sets_from(args: argparse.Namespace) -> tuple[list[SetFiles], str | None]:
    """The test sets in natural order, and the baseline's name."""
    titles_of = {pattern: _titles(pattern) for pattern in args.references}
    known = {title for titles in titles_of.values() for title in titles or ()}
    files = _each_once([file for one in args.input for file in named_files(one, known)])
    files, parts = _taken_apart(files, reading_from(args))
    names = _names(files, args.names)
    baseline, added = args.baseline, list[NamedFile]()
    if baseline is not None and baseline not in names.values():
        baseline, added = _baseline_files(args, files, names, known)
    if added:
        files = added + files
        names = _names(files, args.names and [*dict.fromkeys(map(_key, added)), *args.names])
        baseline = names[_key(added[0])]

    sets = []
    for title in _shared_titles(files, known):
        references = [
            filled(pattern, title) if titles else pattern
            for pattern, titles in titles_of.items()
            if titles is None or title in titles
        ]
        systems = _paths_by_name([file for file in files if file.test_set == title], names)
        own = {path: parts[path] for path in systems.values() if path in parts}
        references = references or _file_of(own)
        sets.append(SetFiles(title, references, systems, baseline if added else None, own))
        if args.hyp_column is None:  # a table may well hold both, in different columns
            _warn_of_references(list(systems.values()), references)
    return sets, baseline


def _titles(reference: str) -> set[str] | None:
    """The sets that a pattern of references has, or None if it serves every set."""
    if has_placeholder(reference, SYSTEM):
        raise InputError(f"the references {reference} are shared, so they take no {SYSTEM}")
    if not has_placeholder(reference, SET):
        return None
    return {file.test_set for file in named_files(reference) if file.test_set}


def _each_once(files: list[NamedFile]) -> list[NamedFile]:
    firsts: dict[Path, NamedFile] = {}
    for file in files:
        firsts.setdefault(Path(file.path).absolute(), file)
    return list(firsts.values())


def _taken_apart(
    files: list[NamedFile], reading: Reading
) -> tuple[list[NamedFile], dict[str, Part]]:
    """A file with several systems counts as a file for each."""
    systems, parts = [], {}
    for file in files:
        found = parts_of(file.path, reading)
        for name, part in found.items():
            parts[path := f"{file.path} ({name})"] = part
            systems.append(file._replace(path=path, system=name))
        if not found:
            systems.append(file)
    return systems, parts


def _file_of(parts: dict[str, Part]) -> list[str]:
    """Where no references are named, a file with several systems supplies them."""
    paths = list(dict.fromkeys(part.path for part in parts.values()))
    if len(paths) > 1:
        raise InputError(
            f"{paths[0]} and {paths[1]} may have different references",
            hint=f"name the file of references before -i, or name the test sets with {SET}",
        )
    return paths


def _key(file: NamedFile) -> str:
    """Equal for one system's files in all sets."""
    return file.system or file.template


def _names(files: Sequence[NamedFile], given: list[str] | None) -> dict[str, str]:
    """Each system's name, by its key."""
    keys = list(dict.fromkeys(map(_key, files)))
    if given and len(given) != len(keys):
        noun = "system" if files[0].test_set else "different file"
        raise InputError(
            f"--names has {counted(len(given), 'name')}, but -i has {counted(len(keys), noun)}"
        )
    if given and (len(set(given)) < len(given) or not all(given)):
        raise InputError("--names must give each system a name of its own")
    unnamed = list(dict.fromkeys(file.template for file in files if file.system is None))
    short = dict(zip(unnamed, names_of_paths(unnamed), strict=True))
    return dict(zip(keys, given or [short.get(key, key) for key in keys], strict=True))


def _baseline_files(
    args: argparse.Namespace, files: list[NamedFile], names: dict[str, str], known: set[str]
) -> tuple[str, list[NamedFile]]:
    """For a baseline that is no system's name: its name, or its files if -i lacks them."""
    baseline: str = args.baseline
    if baseline == BEST and not Path(baseline).is_file():
        return BEST, []
    if not (Path(baseline).exists() or has_placeholder(baseline, SET)):
        has_defaults = not args.names and any(file.system is None for file in files)
        check_name("the baseline", baseline, names.values(), _DEFAULT_NAMES * has_defaults)
    own = named_files(baseline, known)
    if len(set(map(_key, own))) > 1:
        raise InputError(f"--baseline {baseline} matches several systems")
    for file in files:
        if os.path.realpath(file.path) == os.path.realpath(own[0].path):
            return names[_key(file)], []
    return baseline, own


def _shared_titles(files: Sequence[NamedFile], known: set[str]) -> Sequence[str | None]:
    """The sets that have both systems and references. `known` are those of the references."""
    titles = {file.test_set for file in files if file.test_set}
    if not titles and not known:
        return [None]
    for file in files:
        if file.test_set is None:
            raise InputError(
                f"there are several test sets, but nothing says which {file.path} belongs to",
                hint=f"put {SET} in every pattern of systems, as in 'out/{SET}/{SYSTEM}.txt'",
            )
    shared = titles & (known or titles)
    if not shared:
        raise InputError(
            f"the references have the sets {_listed(known)}, but the systems {_listed(titles)}"
        )
    unmatched = {"references": titles - shared, "system": known - shared}
    Collector().report(
        Caveat(f"left out {counted(len(own), 'set')} with no {lacking}: {_listed(own)}")
        for lacking, own in unmatched.items()
        if own
    )
    return sorted(shared, key=natural_key)


def _listed(titles: set[str]) -> str:
    return ", ".join(sorted(titles, key=natural_key))


def _paths_by_name(files: Sequence[NamedFile], names: dict[str, str]) -> dict[str, str]:
    paths: dict[str, str] = {}
    for file in files:
        name = names[_key(file)]
        if paths.setdefault(name, file.path) != file.path:
            raise InputError(
                f"{paths[name]} and {file.path} are both named {name!r}",
                hint="narrow the pattern, so that a system has one file in each test set",
            )
    return paths


def _warn_of_references(systems: list[str], references: list[str]) -> None:
    known = {os.path.realpath(path) for location in references for path in paths_of(location)}
    Collector().report(
        Caveat(f"{path} is scored as a system, but it is also a reference")
        for path in systems
        if os.path.realpath(path) in known
    )
