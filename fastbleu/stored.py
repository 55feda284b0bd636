"""The version of each kind of thing that users store, and how an old one is brought up to date.

A pickle names `revived` and a kind of object, and no other module, so classes can move freely.
"""

import dataclasses
import functools
import importlib
import re
from collections.abc import Callable, Iterator
from importlib import resources
from importlib.resources.abc import Traversable
from typing import Any, ClassVar, SupportsIndex, TypeVar

from fastbleu.errors import InputError

# Turns what one version held into what the next holds.
Migration = Callable[[Any], Any]

Class = TypeVar("Class", bound=type)


class Format:
    """Version 1, and one more for each migration. To change a format, append a migration."""

    def __init__(self, *migrations: Migration) -> None:
        self.migrations = migrations

    @property
    def version(self) -> int:
        return 1 + len(self.migrations)

    def then(self, migration: Migration) -> "Format":
        """The format of a subclass that has changed once more than its base."""
        return Format(*self.migrations, migration)

    def upgraded(self, content: Any, version: object, what: str) -> Any:
        """Content that was stored with this version, in today's form."""
        if version not in range(1, self.version + 1):
            raise InputError(
                f"this {what} has format version {version}, but this release of fastbleu "
                f"reads versions up to {self.version}",
                hint="upgrade fastbleu",
            )
        assert isinstance(version, int)
        for migration in self.migrations[version - 1 :]:
            content = migration(content)
        return content


def adding(**defaults: Any) -> Migration:
    """The migration of a pickled class that gains these fields."""
    return lambda fields: fields | defaults


def dropping(*names: str) -> Migration:
    """The migration of a pickled class that loses these fields."""
    return lambda fields: {name: value for name, value in fields.items() if name not in names}


def revived(kind: str, *arguments: Any) -> Any:
    """An object for a pickle to fill. Users' files name this function, so it never moves."""
    found = _class_of(kind)
    return found.__new__(found, *arguments)


def kind_of(module: str, name: str) -> str:
    """A class's name in pickles. Adapters repeat our names, so theirs carry the adapter's too."""
    path = module.split(".")
    return f"{path[2]}.{name}" if path[1] == "compat" and len(path) > 2 else name


def by_kind(cls: Class) -> Class:
    """Make pickles name this class and its subclasses by kind, and not by module."""

    def reduced(self: object, protocol: SupportsIndex) -> Any:
        default = object.__reduce_ex__(self, max(2, int(protocol)))
        module, name = type(self).__module__, type(self).__qualname__
        if not module.startswith("fastbleu."):  # a user's subclass
            return default
        _, (_, *arguments), *state = default  # type: ignore[str-unpack]
        return revived, (kind_of(module, name), *arguments), *state

    cls.__reduce_ex__ = reduced  # type: ignore[method-assign, assignment]
    return cls


@functools.cache
def _class_of(kind: str) -> Any:
    """Found in the sources, which is quicker than importing them all and needs no list."""
    name = kind.rpartition(".")[2]
    for module in _modules_by_class().get(kind, ()):
        found = getattr(importlib.import_module(module), name)
        if found.__reduce_ex__ is not object.__reduce_ex__:
            return found
    raise InputError(f"this release of fastbleu cannot open a {name}", hint="upgrade fastbleu")


@functools.cache
def _modules_by_class() -> dict[str, list[str]]:
    modules: dict[str, list[str]] = {}
    for module, source in _sources(resources.files(__package__), __package__):
        for name in re.findall(rb"\nclass (\w+)", source):
            modules.setdefault(kind_of(module, name.decode()), []).append(module)
    return modules


def _sources(folder: Traversable, package: str) -> Iterator[tuple[str, bytes]]:
    for item in folder.iterdir():
        if item.name.endswith(".py"):
            module = f"{package}.{item.name.removesuffix('.py')}"
            yield module.removesuffix(".__init__"), item.read_bytes()
        elif item.name not in ("__pycache__", "kernels") and item.is_dir():
            yield from _sources(item, f"{package}.{item.name}")


@by_kind
class Stored:
    """Pickles a dataclass as its fields and its own format version; cached values are left out."""

    pickle_format: ClassVar[Format] = Format()

    def __getstate__(self) -> dict[str, Any]:
        return {"format": self.pickle_format.version} | self._stored_fields()

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = dict(state)
        version = fields.pop("format", None)
        self._restore(self.pickle_format.upgraded(fields, version, type(self).__name__))

    def _stored_fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}  # type: ignore[arg-type]

    def _restore(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
