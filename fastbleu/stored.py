"""The format version that every pickled object carries."""

import dataclasses
from typing import Any

from fastbleu.errors import InputError

FORMAT_VERSION = 1


def check_format(version: object, what: str) -> None:
    if version != FORMAT_VERSION:
        raise InputError(
            f"this {what} has format version {version}, but this release of fastbleu "
            f"reads version {FORMAT_VERSION}: upgrade fastbleu"
        )


class Stored:
    """Pickles a dataclass as its fields and the format version; cached values are left out.

    A pickle also names the class and its module, so renaming either needs a migration.
    """

    def __getstate__(self) -> dict[str, Any]:
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {"format": FORMAT_VERSION} | {f.name: getattr(self, f.name) for f in fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = dict(state)
        check_format(fields.pop("format", None), type(self).__name__)
        self.__dict__.update(fields)
