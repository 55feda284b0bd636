"""The table of British and American spellings with which Whisper's English normalizer ends."""

import functools
import hashlib
import importlib.util
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fastbleu.errors import InputError
from fastbleu.limits import MAX_SPELLINGS_SIZE
from fastbleu.tokenizers.streams import WordForms

# OpenAI's own package, and the small one that the extra brings. Their tables are equal.
_PACKAGES = "whisper", "whisper_normalizer"

_WHERE = "the normalizer.json of any Whisper checkpoint"


@dataclass(frozen=True)
class Spellings:
    """Equal where the tables are, wherever they were found."""

    digest: str
    table: dict[str, str] = field(compare=False, repr=False)

    @functools.cached_property
    def forms(self) -> WordForms | None:
        spaced = {word: re.sub(r"\s", " ", form) for word, form in self.table.items()}
        return WordForms(spaced) if spaced else None

    def __reduce__(self) -> tuple[Any, ...]:
        return Spellings, (self.digest, self.table)


def spellings_at(path: str) -> Spellings:
    """From a JSON file, or with no path from an installed package, which is not imported."""
    file = Path(path).expanduser() if path else _installed_table()
    try:
        status = file.stat()
        return _read(file.absolute(), status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise InputError(
            f"Whisper's spelling table cannot be read: {error.strerror}",
            place=str(file),
            hint=f"name {_WHERE}",
        ) from None


def _installed_table() -> Path:
    for spec in map(importlib.util.find_spec, _PACKAGES):
        for folder in (spec and spec.submodule_search_locations) or ():
            if (file := Path(folder, "normalizers", "english.json")).is_file():
                return file
    raise InputError(
        "the cleaning step whisper needs Whisper's table of British spellings",
        hint='in your clone of fastbleu, run pip install ".[whisper]"; '
        f"or name {_WHERE}, as in whisper:PATH",
    )


@functools.lru_cache(maxsize=8)
def _read(file: Path, *version: int) -> Spellings:
    with file.open("rb") as stream:
        content = stream.read(MAX_SPELLINGS_SIZE + 1)
    if len(content) > MAX_SPELLINGS_SIZE:
        problem = f"a spelling table is past the limit of {MAX_SPELLINGS_SIZE:,} bytes"
        raise InputError(problem, place=str(file), hint=f"name {_WHERE}")
    try:
        table = json.loads(content)
    except (ValueError, RecursionError):
        table = None
    if not isinstance(table, dict) or not all(isinstance(form, str) for form in table.values()):
        raise InputError(
            "this is no spelling table, which is one JSON object of words and their new spellings",
            place=str(file),
            hint=f"name {_WHERE}",
        )
    digest = hashlib.sha256(json.dumps(table, sort_keys=True).encode()).hexdigest()
    return Spellings(digest[:8], table)
