"""How a back-off model cuts text into words, and the comment that records that in its file."""

import functools
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fastbleu.checks.findings import Finding
from fastbleu.checks.model_files import other_word_settings
from fastbleu.errors import Hint, InputError, Option
from fastbleu.inputs.word_chunks import origin_of
from fastbleu.kernels.character_classes import EDGE_BYTE, SPACE
from fastbleu.stored import Format
from fastbleu.text.sequences import Spans
from fastbleu.text.texts import Texts
from fastbleu.text.tokens import Origin
from fastbleu.tokenizers import rules
from fastbleu.tokenizers.units import Tokenizer, Words, split_by

KENLM = "kenlm"

COMMENT_FORMAT = Format()
_COMMENT = "# fastbleu "

# KenLM's programs for scoring and for estimating disagree about three control characters.
_SCORING_SPACES, _TRAINING_SPACES = b" \t\n\r\v\f", b" \t\n\r\0"


@dataclass(frozen=True, kw_only=True)
class KenLMWords(Words):
    """What stands between these bytes. A no-break space is part of a word."""

    tokenize: Tokenizer = KENLM
    spaces: bytes = _SCORING_SPACES

    @cached_property
    def label(self) -> str:
        return KENLM

    @cached_property
    def _model(self) -> str:
        return ""

    def _cut(self, texts: Texts) -> Spans:
        return split_by(texts, _rules_for(self.spaces))


@functools.cache
def _rules_for(spaces: bytes) -> rules.Rules:
    classes = np.zeros(256, np.uint8)
    classes[[*spaces, EDGE_BYTE]] = SPACE
    plain = rules.BUILT_IN["none"]()
    return plain._replace(byte_ranges=rules.ranges_of(classes), character_classes=classes[:0x81])


def unit_for(tokenize: Tokenizer | None = None, *, training: bool = False, **changes: Any) -> Words:
    if tokenize is None or tokenize == KENLM:
        return KenLMWords(spaces=_TRAINING_SPACES if training else _SCORING_SPACES, **changes)
    return Words(tokenize=tokenize, **changes)


def settings_of(unit: Words) -> dict[str, Any]:
    return {"tokenize": unit.tokenize, "lowercase": unit.lowercase, "normalize": unit.normalize}


def comments_for(unit: Words) -> list[str]:
    """None for KenLM's own rule, which is what a file without a comment means."""
    if unit == KenLMWords():
        return []
    record = {"format": COMMENT_FORMAT.version, **settings_of(unit), "label": unit.label}
    if callable(unit.tokenize):
        record["tokenize"] = None
    return [_COMMENT + json.dumps(record)]


def unit_from(
    comments: Iterable[str], path: str, given: dict[str, Any]
) -> tuple[Words, Finding | None]:
    """The settings that a file records, except where `given` has another value than None."""
    given = {name: value for name, value in given.items() if value is not None}
    records = (re.search(r"#\s*fastbleu\s*(\{.*)", line) for line in comments)
    lines = [found[1] for found in records if found]
    if not lines:
        return unit_for(**given), None
    settings, label = _parsed(lines[0], path)
    if "tokenize" not in given:
        settings["tokenize"] = _tokenizer(settings["tokenize"], label, path)
    unit = unit_for(**(settings | given))
    origin, trained = origin_of(unit), Origin(label, settings["lowercase"], settings["normalize"])
    if "tokenize" not in given and label.startswith("spm[") and unit.label != label:
        raise _other_tokenizer(label, path)
    return unit, other_word_settings(path, trained, origin) if given else None


def _parsed(line: str, path: str) -> tuple[dict[str, Any], str]:
    try:
        record = json.loads(line)
        record = COMMENT_FORMAT.upgraded(record, record["format"], "ARPA file's comment")
        settings = {name: record[name] for name in ("tokenize", "lowercase", "normalize")}
        return settings, str(record["label"])
    except (json.JSONDecodeError, RecursionError, KeyError):
        raise InputError(f"{path} has a damaged comment that opens {_COMMENT!r}") from None


def _tokenizer(recorded: Any, label: str, path: str) -> Any:
    """A SentencePiece model that has travelled with the file is found beside it."""
    if recorded is None:
        raise _other_tokenizer(label, path)
    name, _, model = str(recorded).partition(":")
    beside = Path(path).absolute().parent / Path(model).name
    if model and beside.is_file() and Words(tokenize=f"{name}:{beside}").label == label:
        return f"{name}:{beside}"
    return recorded


def _other_tokenizer(label: str, path: str) -> InputError:
    return InputError(
        f"{path} was estimated with the tokenizer {label}, which is not at hand",
        hint=Hint.naming("give it with {}", Option("tokenize")),
    )
