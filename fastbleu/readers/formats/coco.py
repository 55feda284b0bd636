"""COCO's captions: an object whose "annotations" are the references, or a list of results."""

import json
import re
from typing import Any

from fastbleu.errors import Hint, InputError
from fastbleu.readers.formats.base import IF_ABSENT, FileFormat, Source
from fastbleu.readers.formats.lines_with_ids import with_ids
from fastbleu.readers.io.blocks import Blocks, held_blocks
from fastbleu.readers.io.line_reader import LineReader, whole_text
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import opened
from fastbleu.text.texts import Texts

_EXAMPLE = '{"image_id": 42, "caption": "A dog."}'

# The annotations come after megabytes of images, so that file is known by its first key.
_OPENING = (
    r'\s*(?:\{\s*"(?:info"\s*:\s*\{|(?:annotations|images|licenses)"\s*:\s*\[\s*\{|type"\s*:\s*"capt)'
    r'|\[\s*\{(?=[^{}]*"image_id"\s*:)(?=[^{}]*"caption"\s*:))'
)


def _blocks(source: Source, shard: Shard, size: int) -> Blocks:
    with opened(shard, source.reading.encoding) as stream:
        hint = "save it as JSON Lines, with one record on each line"
        text = whole_text(LineReader(stream, shard, size), "one JSON value", hint)
    ids, captions = [], []
    for number, record in enumerate(_records(source, shard.name, text), 1):
        fields = record if isinstance(record, dict) else {}
        image, caption = fields.get("image_id"), fields.get("caption")
        if isinstance(image, float) and image.is_integer():  # as pandas may write it
            image = int(image)
        if type(image) not in (int, str) or not isinstance(caption, str | None):
            problem = f"{shard.name}, record {number:,} is not a caption such as {_EXAMPLE}"
            raise InputError(problem, hint=_hint(source))
        if caption is None:
            if source.reading.missing != "error":
                continue
            ways_on = IF_ABSENT if source.has_hypotheses else None
            raise InputError(f"{shard.name}, record {number:,} has no caption", hint=ways_on)
        ids.append(str(image))
        captions.append(caption)
    yield from held_blocks(with_ids(source, Texts.of(ids), Texts.of(captions)))


def _records(source: Source, name: str, text: str) -> list[Any]:
    try:
        document = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not one JSON value ({error})", hint=_hint(source)) from None
    records = document.get("annotations") if isinstance(document, dict) else document
    if not isinstance(records, list):
        problem = f'{name} is neither a list of captions nor an object with "annotations"'
        raise InputError(problem, hint=_hint(source))
    return records


def _hint(source: Source) -> Hint:
    return Hint.naming(
        "if it is not in COCO's format, name its column with {}", source.option("column")
    )


def _spots(lines: list[str]) -> bool:
    opening = "".join(lines)
    return "{" in opening and bool(re.match(_OPENING, opening))


COCO = FileFormat("coco", "COCO's captions", _blocks, spots=_spots, has_ids=True)
