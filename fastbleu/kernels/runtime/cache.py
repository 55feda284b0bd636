"""Compiled kernels on disk.

Numba's own cache needs Numba to read it, misses edits to a callee in another file, ignores whether
bounds checks are on, and fails on a damaged file. This one keeps each kernel in a file of its own,
with a checksum, so processes that start together cannot clash.

A wheel carries portable files, which hold for one version of Python and one level of CPU.
"""

import contextlib
import functools
import itertools
import json
import os
import re
import sys
from collections.abc import Iterator
from importlib import resources
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import source_hash  # hashlib would load OpenSSL, which takes longer
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite
import numpy as np

from fastbleu.kernels.runtime.machine import target, usable_levels

_OWN_FOLDER = Path(__file__).parent.with_name("__pycache__")
_WHEEL_FOLDER = _OWN_FOLDER.with_name("built")
_CHECKSUM_SIZE = len(source_hash(b""))
_IMPORTED_KERNELS = re.compile(rb"\nfrom fastbleu\.kernels\.(?!runtime)(\w+) import ")


class Entry(NamedTuple):
    """An object file and what is known of it; or, with no code, a constant of a kernel module."""

    facts: dict[str, Any]
    code: bytes = b""

    def stored(self) -> bytes:
        payload = json.dumps(self.facts).encode() + b"\n" + self.code
        return source_hash(payload) + payload


def folders() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "fastbleu")
        return
    yield _OWN_FOLDER

    from platformdirs import user_cache_path

    with contextlib.suppress(RuntimeError, KeyError):  # the user has no home
        if (folder := user_cache_path("fastbleu")).is_absolute():
            yield folder


def read(name: str) -> Entry | None:
    """The entry for a name such as "rows.add_rows", unless it is missing or damaged."""
    levels = [] if _bounds_checks() else usable_levels()
    file_names = [*(_portable_name(name, level) for level in levels), _file_name(name)]
    for folder in filter(os.path.isdir, itertools.chain([_WHEEL_FOLDER], folders())):
        for file_name in file_names:
            with contextlib.suppress(OSError):
                content = (folder / file_name).read_bytes()
                checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
                if source_hash(payload) == checksum:
                    facts, _, code = payload.partition(b"\n")
                    return Entry(json.loads(facts), code)
    return None


def write_portable(folder: Path, name: str, level: str, entry: Entry) -> None:
    (folder / _portable_name(name, level)).write_bytes(entry.stored())


def write(name: str, entry: Entry) -> None:
    """Write to the first folder that allows it. With none, the next process compiles again."""
    module = name.partition(".")[0]
    if _edition(module) != _hash_of(_sources_of(module, _read_sources())):
        return  # upgraded or edited while this process ran
    file_name = _file_name(name)
    for folder in folders():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            unfinished = folder / f"{file_name}.{os.urandom(8).hex()}"
            try:
                unfinished.write_bytes(entry.stored())
                unfinished.replace(folder / file_name)
            finally:
                unfinished.unlink(missing_ok=True)
            if folder == _OWN_FOLDER:  # any other may serve another release too
                for other in folder.glob(f"{module}.*.kernel*"):
                    if _edition(module) not in other.name:
                        other.unlink(missing_ok=True)
            return


def _file_name(name: str) -> str:
    """The code needs no Numba to run, so Numba's version is not part of the key."""
    return _keyed(name, sys.version, llvmlite.__version__, target(), _bounds_checks())


def _portable_name(name: str, level: str) -> str:
    """The suffix of extension modules names Python's binary interface and the platform."""
    return _keyed(name, EXTENSION_SUFFIXES[0], level)


def _keyed(name: str, *build: object) -> str:
    key = source_hash(repr((*build, np.__version__.partition(".")[0])).encode()).hex()
    return f"{name}.{_edition(name.partition('.')[0])}.{key}.kernel"


def _bounds_checks() -> bool:
    return os.environ.get("NUMBA_BOUNDSCHECK", "0") not in ("", "0")


@functools.cache
def _edition(module: str) -> str:
    return _hash_of(_sources_of(module, _sources_as_first_seen()))


def _hash_of(sources: dict[str, bytes]) -> str:
    return source_hash(b"".join(sources[name] for name in sorted(sources))).hex()


def _sources_of(module: str, sources: dict[str, bytes]) -> dict[str, bytes]:
    """All that may be compiled into a module's kernels: it, what it imports, and the runtime."""
    found = {name: source for name, source in sources.items() if name.startswith("runtime.")}
    waiting = ["__init__", module]
    while waiting:
        if (name := waiting.pop()) not in found:
            found[name] = sources[name]
            waiting += [other.decode() for other in _IMPORTED_KERNELS.findall(sources[name])]
    return found


def _read_sources() -> dict[str, bytes]:
    folder = resources.files("fastbleu.kernels")
    return {
        prefix + item.name.removesuffix(".py"): item.read_bytes()
        for prefix, place in (("", folder), ("runtime.", folder / "runtime"))
        for item in place.iterdir()
        if item.name.endswith(".py") and item.is_file()
    }


_sources_as_first_seen = functools.cache(_read_sources)
