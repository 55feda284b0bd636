"""A back-off model written as an ARPA file, with KenLM's layout."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import IO

import numpy as np

from fastbleu import kernels
from fastbleu.errors import InputError
from fastbleu.language_models.arpa import POWERS_OF_TEN, SHOWN_BYTES
from fastbleu.language_models.backoff_tables import BackoffTables
from fastbleu.matching.hash_tables import bytes_of
from fastbleu.parallel import even_chunks, ordered_map
from fastbleu.text.texts import Texts

_ROOM_FOR_NUMBERS = 48


def write(
    file: IO[bytes],
    model: BackoffTables,
    comments: Iterable[str],
    workers: int | None,
    advance: Callable[[int], object],
) -> None:
    words = model.lexicon.words()
    _check_writable(words)
    counts = [f"ngram {order}={len(weights)}" for order, weights in enumerate(model.weights, 1)]
    file.write("".join(f"{line}\n" for line in [*comments, "\\data\\", *counts]).encode())
    for order, weights in enumerate(model.weights, 1):
        file.write(b"\n\\%d-grams:\n" % order)
        chunks = even_chunks(len(weights), _ROOM_FOR_NUMBERS + 16 * order)
        texts = ordered_map(partial(_lines_of, model, words, order), chunks, workers)
        for text, chunk in zip(texts, chunks, strict=True):
            file.write(text)
            advance(chunk.stop - chunk.start)
    file.write(b"\n\\end\\\n")


def _lines_of(model: BackoffTables, words: Texts, order: int, chunk: slice) -> memoryview:
    ids = model.spelled(order, np.arange(chunk.start, chunk.stop, dtype=np.int32))
    starts, ends = words.starts[ids], words.ends[ids]
    text = np.empty((ends - starts).sum() + ids.size + _ROOM_FOR_NUMBERS * ids.shape[1], np.uint8)
    weights, with_weights = model.weights[order - 1][chunk].reshape(-1), order < len(model.weights)
    size = kernels.arpa.write_entries(
        words.data, starts, ends, weights, with_weights, POWERS_OF_TEN, text
    )
    return text[:size].data


def _check_writable(words: Texts) -> None:
    spaces = np.isin(bytes_of(words), list(b" \t\n\r"))
    wrong = words.sizes == 0
    wrong[np.searchsorted(np.cumsum(words.sizes), np.flatnonzero(spaces), "right")] = True
    if wrong.any():
        (word,) = words[np.flatnonzero(wrong)[:1]].openings(SHOWN_BYTES)
        raise InputError(
            f"the model has the token {word!r}, but in ARPA a word is not empty and has no space",
            hint="replace the spaces in the tokens, or pickle the model",
        )
