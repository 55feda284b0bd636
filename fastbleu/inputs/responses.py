"""The log-probabilities in a model server's response, as parsed JSON or as a client's objects.

An error has no place, or a `Place` with only a position: the caller knows the text.
"""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fastbleu.errors import Hint, InputError, Place

_SHOWN_CHARACTERS = 20

# Where a record keeps its own list.
USUAL_KEYS = ("logprobs", "token_logprobs")

_OF_THE_PROMPT = "prompt_logprobs"

# What leads to a list in OpenAI's responses and batches, and in vLLM's: by itself, or by its items.
_KEYS = (*USUAL_KEYS, "content", _OF_THE_PROMPT, "response", "body")
_ALTERNATIVES = ("choices", "outputs", "output")
_RECORD_KEYS = frozenset(["logprob", *_KEYS, *_ALTERNATIVES])
_DEEPEST = 6

_ID_KEYS = ("prompt_token_ids", "token_ids")

_CHOOSE = Hint("pass the part that holds them", "choose one with --logprob-column")
_CHOOSE_OR_SCORE = _CHOOSE._replace(shell=f"{_CHOOSE.shell}, or score text with --model FILE")


class _Found(NamedTuple):
    path: str
    value: Any
    around: Sequence[Mapping[Any, Any]]  # the records that it lies in, innermost first


class NoLogprobsError(InputError):
    """A record has none of the usual keys."""


def is_record(value: Any) -> bool:
    if isinstance(value, Mapping):
        return True
    if isinstance(value, Sequence):  # vLLM has one whose attribute `logprobs` mixes all candidates
        return False
    return not _RECORD_KEYS.isdisjoint(
        [*getattr(value, "__dict__", ()), *_slots_of(value.__class__)]
    )


def is_missing(token: Any) -> bool:
    """Nothing predicts a text's first token. vLLM's flat form has no candidates there."""
    return token is None or (isinstance(token, dict) and not token)


def is_token(record: Any) -> bool:
    """Whether a record stands for one position of a text, rather than for a whole text."""
    fields = _fields(record)
    return "logprob" in fields or (bool(fields) and all(str(key).isdigit() for key in fields))


def logprobs_in(value: Any, around: Sequence[Mapping[Any, Any]] = ()) -> Any:
    """One text's list of numbers; or else whatever stands in its place, such as their sum.

    `around` has the records that the value was taken from, which may hold its tokens' ids.
    """
    if type(value) is dict and type(value.get(USUAL_KEYS[0])) is list and _is_plain(value):
        value, around = value[USUAL_KEYS[0]], [value, *around]  # saves the search
    elif is_record(value):
        _, value, around = _only(list(_search(value, "", around)), value)
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        return value
    tokens = value if isinstance(value, list) else list(value)
    return _of_tokens(tokens, around) if tokens and is_record(tokens[-1]) else tokens


def numbers_in(line: str) -> list[float | None]:
    """Log-probabilities between spaces. The first may be None or null."""
    numbers: list[float | None] = []
    for word in line.split():
        try:
            numbers.append(None if word.lower() in ("none", "null") else float(word))
        except ValueError:
            raise InputError(
                f"{word[:_SHOWN_CHARACTERS]!r} is a string, where a number belongs",
                place=Place("", position=len(numbers)),
                hint="write numbers as in -0.5, with spaces between them",
            ) from None
    return numbers


def _fields(record: Any) -> Mapping[Any, Any]:
    if isinstance(record, Mapping):
        return record
    slots = {name: getattr(record, name, None) for name in _slots_of(record.__class__)}
    # OpenAI's client keeps apart the fields that it does not know, such as vLLM's.
    return slots | getattr(record, "__dict__", {}) | (getattr(record, "model_extra", None) or {})


@functools.lru_cache(maxsize=64)
def _slots_of(kind: Any) -> list[str]:
    slots = (name for base in kind.__mro__ for name in vars(base).get("__slots__", ()))
    return [name for name in slots if not name.startswith("_")]


def _is_plain(record: dict[str, Any]) -> bool:
    return record.get(_OF_THE_PROMPT) is None and "start_indices" not in record


def _search(record: Any, prefix: str, around: Sequence[Mapping[Any, Any]]) -> Iterator[_Found]:
    fields = _fields(record)
    if "start_indices" in fields:
        yield _Found(prefix.removesuffix("."), _unflattened(fields), around)
        return
    around = [fields, *around]
    named = {str(key).strip().casefold(): value for key, value in fields.items()} | dict(fields)
    if _lacks_them(named):
        return
    children = [(key, named.get(key)) for key in _KEYS]
    for key in (*_ALTERNATIVES, "content"):
        if isinstance(items := named.get(key), list | tuple) and not _is_content(
            key, items, prefix
        ):
            children += [(f"{key}.{index}", item) for index, item in enumerate(items)]
    for key, child in children:
        if is_record(child):
            if prefix.count(".") < _DEEPEST:
                yield from _search(child, f"{prefix}{key}.", around)
        elif child is not None and (key.endswith("logprobs") or _is_content(key, child, prefix)):
            yield _Found(prefix + key, child, around)


def _unflattened(flat: Mapping[str, Any]) -> list[dict[Any, Any]]:
    """vLLM's flat form saved as JSON, whose `logprobs` mixes the candidates of all positions."""
    try:
        candidates = list(zip(flat["token_ids"], flat["logprobs"], strict=True))
        spans = zip(flat["start_indices"], flat["end_indices"], strict=True)
        return [dict(candidates[start:end]) for start, end in spans]
    except (KeyError, TypeError, ValueError):
        raise InputError("this record has start_indices, but is not vLLM's flat form") from None


def _lacks_them(part: Mapping[Any, Any]) -> bool:
    """Unless it is asked for them, the Responses API gives a text an empty list."""
    return part.get("type") == "output_text" and bool(part.get("text")) and not part.get("logprobs")


def _is_content(key: str, value: Any, prefix: str) -> bool:
    """A chat's tokens are called "content", and so is the text of a message."""
    if key != "content" or not isinstance(value, list):
        return False
    if not value:  # a step of reasoning in the Responses API has an empty content too
        return prefix.endswith("logprobs.") or not prefix
    return prefix.endswith("logprobs.") or (is_record(value[-1]) and is_token(value[-1]))


def _only(found: list[_Found], record: Any) -> _Found:
    if not found:
        keys = ", ".join(repr(str(key)[:_SHOWN_CHARACTERS]) for key in list(_fields(record))[:20])
        raise NoLogprobsError(
            f"this record has no log-probabilities; its keys are {keys or 'none'}",
            hint=_hint_for_none(record),
        )
    found = [one for one in found if not _is_empty(one.value)] or found[:1]
    prompts = [one for one in found if one.path.endswith(_OF_THE_PROMPT)]
    others = [one for one in found if not one.path.endswith(_OF_THE_PROMPT)]
    if others and others[0].path.partition(".")[0] in USUAL_KEYS:
        del others[1:]
    if len(prompts) == len(others) == 1 and _echoes(others[0].value, prompts[0].value):
        return others[0]
    if len(found := others + prompts) > 1:
        raise InputError(
            f"this record has log-probabilities in both {found[0].path} and {found[1].path}",
            hint=_CHOOSE,
        )
    return found[0]


def _is_empty(value: Any) -> bool:
    return isinstance(value, Sequence) and not value


def _echoes(answer: Any, prompt: Any) -> bool:
    """With echo=True the text opens with the prompt, and so with a token that has no number."""
    both_lists = isinstance(answer, Sequence) and isinstance(prompt, Sequence)
    return both_lists and len(answer) >= len(prompt) and answer[0] is None


def _hint_for_none(record: Any) -> Hint | str:
    """No choice of a column helps where the server sent none."""
    fields = _fields(record)
    for wrapper in ("response", "body"):
        if is_record(inner := fields.get(wrapper)):
            fields = _fields(inner)
    if isinstance(fields.get("error"), Mapping):
        return "the request failed, so send it again or leave it out"
    if fields.get("object") == "response":
        return 'the server sent none, so ask with include=["message.output_text.logprobs"]'
    for choices in map(fields.get, _ALTERNATIVES):
        first = choices[0] if isinstance(choices, list | tuple) and choices else None
        if is_record(first) and _fields(first).get("logprobs", ()) is None:
            return "the server sent none, so set logprobs in the request"
    return _CHOOSE_OR_SCORE


def _of_tokens(tokens: Sequence[Any], around: Sequence[Mapping[Any, Any]]) -> list[Any]:
    """Each token is a record with its `logprob`, or else maps candidates' ids to theirs."""
    numbers, ids = [], None
    for position, token in enumerate(tokens):
        if is_missing(token):
            token = None
        elif is_record(token) and "logprob" not in (fields := _fields(token)):
            if not is_token(fields):
                place = Place("", position=position)
                raise InputError("this token has no 'logprob'", place=place)
            if len(fields) == 1:
                (token,) = fields.values()
            else:
                ids = ids or _ids_of(tokens, around, position)
                token = _candidate(fields, ids[position])
        numbers.append(_fields(token).get("logprob", token) if is_record(token) else token)
    return numbers


def _candidate(candidates: Mapping[Any, Any], token_id: Any) -> Any:
    """JSON has turned the ids that are keys into strings."""
    return candidates.get(token_id, candidates.get(str(token_id)))


def _ids_of(tokens: Sequence[Any], around: Sequence[Mapping[Any, Any]], position: int) -> Any:
    """The nearest list of ids that names a candidate at every position."""
    for ids in (record.get(key) for record in around for key in _ID_KEYS):
        if isinstance(ids, Sequence) and len(ids) == len(tokens):
            known = zip(tokens, ids, strict=True)
            pairs = [(of, one) for of, one in known if isinstance(of, Mapping) and of]
            if all(
                isinstance(one, int | str) and _candidate(of, one) is not None for of, one in pairs
            ):
                return ids
    raise InputError(
        "there are several candidates here, and no id says which one the text has",
        place=Place("", position=position),
        hint="keep prompt_token_ids or token_ids in the record, or ask for prompt_logprobs=0",
    )
