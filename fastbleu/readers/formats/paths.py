"""Columns by name, and paths such as `choices.0.message.content` into records."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from types import EllipsisType
from typing import Any

from fastbleu.errors import Hint, InputError

# The keys and list indices that lead to a value, as one record spells them. An ellipsis stands for
# every item of a list, which a path spells `*`.
Step = str | int | EllipsisType
Steps = tuple[Step, ...]

_LISTED_PATHS = 40
_LISTED_ITEMS = 2
_SHOWN_CHARACTERS = 60
_INDEX = re.compile(r"-?[0-9]{1,18}")


class AnyItems(list[Any]):
    """A list in the outline of a schema, whose one item stands for that at any index."""


def columns_named(column: str, found: Sequence[str]) -> list[int]:
    """The positions of the names that match. Case and outer spaces matter only in a tie."""
    wanted = column.strip().casefold()
    alike = [index for index, name in enumerate(found) if name.strip().casefold() == wanted]
    return [index for index in alike if found[index] == column] or alike


def follow(record: Any, path: str, where: str, hint: Hint | str | None = None) -> Any:
    """The value at this path, or an error that shows the paths which the record has."""
    if (steps := steps_to(record, path)) is None:
        raise no_column(record, path, where, hint)
    return value_at(record, steps)


def value_at(record: Any, steps: Steps) -> Any:
    """A null on the way is the value. Every item of a list gives one flat list."""
    for at, step in enumerate(steps):
        if record is None:
            break
        if step is ...:
            rest = steps[at + 1 :]
            values = [_value_or_null(item, rest) for item in record]
            return [one for some in values for one in some or ()] if ... in rest else values
        record = record[step]
    return record


def _value_or_null(item: Any, steps: Steps) -> Any:
    """Steps that were found in one item of a list may not fit the others."""
    for at, step in enumerate(steps):
        if not isinstance(item, dict if isinstance(step, str) else list):
            return None
        if step is ...:
            return value_at(item, steps[at:])
        try:
            item = item[step]  # type: ignore[index]
        except LookupError:
            return None
    return item


def steps_to(value: Any, path: str) -> Steps | None:
    """None if the path leads nowhere. A name may hold dots, and the longest that fits wins."""
    if value is None:
        return ()
    for step, rest in _first_steps(value, path):
        if rest is None:
            return (step,)
        if step is ...:
            return _steps_into_items(value, rest)
        if (
            further := steps_to(value[0 if isinstance(value, AnyItems) else step], rest)
        ) is not None:
            return step, *further
    return None


def _steps_into_items(items: list[Any], path: str) -> Steps | None:
    """The longest steps that some item has. An empty list has every path."""
    best: Steps | None = None if items else ()
    for item in items:
        if (steps := steps_to(item, path)) is not None and (best is None or len(steps) > len(best)):
            best = steps
            if is_whole(steps, path):
                break
    return None if best is None else (..., *best)


def is_whole(steps: Steps, path: str) -> bool:
    """Whether these steps go all the way, rather than end at a null."""
    return sum(str(step).count(".") + 1 for step in steps) > path.count(".")


def _first_steps(value: Any, path: str) -> Iterator[tuple[Step, str | None]]:
    if isinstance(value, list):
        index, dot, rest = path.partition(".")
        if index == "*":
            yield ..., rest if dot else None
        elif _INDEX.fullmatch(index) and (
            isinstance(value, AnyItems) or -len(value) <= int(index) < len(value)
        ):
            yield int(index), rest if dot else None
    elif isinstance(value, dict):
        end = len(path)
        while end >= 0:
            name, rest_of_path = path[:end], path[end + 1 :] if end < len(path) else None
            if name in value:
                yield name, rest_of_path
            elif len(alike := columns_named(name, keys := list(value))) == 1:
                yield keys[alike[0]], rest_of_path
            end = path.rfind(".", 0, end)


def no_column(record: Any, path: str, where: str, hint: Hint | str | None = None) -> InputError:
    tied = isinstance(record, dict) and len(columns_named(path, list(record))) > 1
    return InputError(
        f"{where} has {'more than one' if tied else 'no'} column {path!r}; "
        f"its columns are {listed(paths_in(record, path))}",
        hint=hint,
    )


def paths_in(record: Any, near: str = "") -> list[str]:
    """Some paths to a record's values: first those that begin as `near` does, then the shortest."""
    paths: list[str] = []
    waiting = deque(_children(record, ""))
    while waiting and len(paths) <= _LISTED_PATHS:
        path, value = waiting.popleft()
        holds_text = isinstance(value, list) and not (value and isinstance(value[0], dict | list))
        if holds_text or not (children := _children(value, f"{path}.")):
            paths.append(path)
        elif path.partition(".")[0] == near.partition(".")[0]:
            waiting.extendleft(reversed(children))
        else:
            waiting.extend(children)
    return paths


def _children(value: Any, prefix: str) -> list[tuple[str, Any]]:
    if isinstance(value, dict):
        items = islice(value.items(), _LISTED_PATHS + 1)
        return [(f"{prefix}{key}", item) for key, item in items]
    if isinstance(value, list) and value and isinstance(value[-1], dict) and "role" in value[-1]:
        # A chat's answer is last, and its index depends on whether there is a system prompt.
        return [(f"{prefix}{index}", value[index]) for index in (-1, 0)]
    if isinstance(value, list):
        return [(f"{prefix}{index}", item) for index, item in enumerate(value[:_LISTED_ITEMS])]
    return []


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:_SHOWN_CHARACTERS]) for name in names[:_LISTED_PATHS])
    return (shown or "none") + ", ..." * (len(names) > _LISTED_PATHS)
