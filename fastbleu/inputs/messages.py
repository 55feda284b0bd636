"""Chat messages, which trainers and servers hand over in place of a model's text."""

from collections.abc import Callable, Mapping
from typing import Any

from fastbleu.errors import InputError, printable

_MODEL_ROLES = ("assistant", "model")


def replies(items: tuple[Any, ...], place_of: Callable[[int], str]) -> tuple[Any, ...]:
    """The items, with the model's text in place of each message or list of messages.

    The first item says whether there are any, so that strings and token lists cost nothing.
    """
    if not items or _field(_last(items[0]), "role") is None:
        return items
    return tuple(_reply(item, place_of, index) for index, item in enumerate(items))


def answers(items: tuple[Any, ...], *, are_texts: bool = False) -> tuple[Any, ...]:
    """As `replies`, but a conversation that the model did not end is an empty answer.

    Unless the items `are_texts`, empty lists beside no text or message are rows of tokens.
    """
    first = next((last for last in map(_last, items) if last is not None), None)
    if not (are_texts or _field(first, "role") is not None or str in map(type, items)):
        return items
    return tuple("" if _is_unanswered(item) else _text(item) for item in items)


def _is_unanswered(item: Any) -> bool:
    if isinstance(role := _field(_last(item), "role"), str):
        return role.lower() not in _MODEL_ROLES
    return isinstance(item, list | tuple) and not item


def _last(item: Any) -> Any:
    """Of a conversation or a row of tokens. Anything else stands for itself."""
    if isinstance(item, list | tuple):
        return item[-1] if item else None
    return item


def _field(message: Any, name: str) -> Any:
    return message.get(name) if isinstance(message, Mapping) else getattr(message, name, None)


def _reply(item: Any, place_of: Callable[[int], str], index: int) -> Any:
    if isinstance(role := _field(_last(item), "role"), str) and _is_unanswered(item):
        raise InputError(
            f"the last message has the role '{printable(role)}', so it is not the model's",
            place=place_of(index),
            hint="pass each conversation up to the model's answer, or the text to score",
        )
    return _text(item)


def _text(item: Any) -> Any:
    if not isinstance(_field(message := _last(item), "role"), str):
        return item
    content = _field(message, "content")
    if isinstance(content, list | tuple):
        parts = (part for part in content if _field(part, "type") in ("text", "output_text"))
        return "".join(_field(part, "text") or "" for part in parts)
    # A message that only calls a tool has no content.
    return "" if content is None else content
