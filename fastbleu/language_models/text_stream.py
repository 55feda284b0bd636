"""Texts of any origin as a stream of chunks of words, so that no corpus is ever held whole."""

import os
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastbleu import parallel
from fastbleu.errors import Hint, InputError
from fastbleu.inputs.advice import Advice
from fastbleu.inputs.chunks import ROW_SIZE
from fastbleu.inputs.word_chunks import WordChunks, WordRows, origin_of, word_chunks, words_of
from fastbleu.language_models.advice import text_advice
from fastbleu.language_models.arpa import is_model
from fastbleu.matching.hash_tables import with_slack
from fastbleu.readers.align.aligned import FileChunk, chunks_of_texts
from fastbleu.readers.formats.sources import Source, text_source
from fastbleu.readers.io.blocks import NUMBERING
from fastbleu.readers.io.line_reader import Lines
from fastbleu.readers.options import Reading
from fastbleu.text.texts import Texts
from fastbleu.text.tokens import IDS, Origin
from fastbleu.tokenizers.units import Words


class Sentences(NamedTuple):
    """A chunk of the texts called `name`, after `first` earlier ones."""

    rows: WordRows
    origin: Origin
    name: str
    first: int
    advice: Advice
    kept: dict[str, list[Any]]
    absent: int = 0  # texts that a table lacks, and that count as empty


# Does the work of reading and cutting a chunk, on any thread.
Reader = Callable[[], Sentences]


def readers_of(texts: Any, unit: Words) -> Iterator[Reader]:
    """`texts` is a file, an iterator, or any column of strings or of tokens."""
    if isinstance(texts, os.PathLike | Source):
        with _no_keywords_for_reading():
            source = texts if isinstance(texts, Source) else text_source(texts, Reading())
            yield from (partial(read_file_chunk, source, c, unit) for c in chunks_of_texts(source))
        return
    if isinstance(texts, str):
        raise InputError(
            "texts must be a list of texts, not a string",
            hint="put one text in a list, or name a file with pathlib.Path",
        )
    first = 0
    for batch in _batches(texts) if isinstance(texts, Iterator) else [texts]:
        try:
            chunks = word_chunks(batch, unit)
        except InputError as error:
            raise error.within(f"after the first {first:,} texts") if first else error from None
        yield from (partial(_read, chunks, chunk, first) for chunk in chunks.slices)
        first += chunks.slices[-1].stop if chunks.slices else 0
    if not first:
        raise InputError("there are no texts")


def read_file_chunk(source: Source, chunk: FileChunk, unit: Words) -> Sentences:
    with _no_keywords_for_reading():
        parsed, rows = chunk.parsed(), chunk.blocks[0].rows
    texts, advice = parsed.hypotheses, parsed.advice
    assert texts is not None
    advice.pop(NUMBERING, None)
    if source.format == "lines" and isinstance(rows, Lines) and texts.data is rows.raw.data:
        # Readers strip any space from a line's end, but KenLM only ASCII's.
        texts = Texts(texts.data, texts.starts, rows.raw.ends)
    if not chunk.first and is_model(texts):
        raise not_text(source.name)
    words = words_of(texts, unit)
    if not chunk.first:
        advice |= text_advice(words, source.name, True)
    return Sentences(
        words, origin_of(unit), source.name, chunk.first, advice, parsed.kept, parsed.absent_count
    )


def not_text(name: str) -> InputError:
    hint = Hint("open it with fb.BackoffModel.load", "score a text with it by --model")
    return InputError(f"{name} is a language model, not a text", hint=hint)


@contextmanager
def _no_keywords_for_reading() -> Iterator[None]:
    """A reader's hint names options that the commands have, but a model's methods lack."""
    try:
        yield
    except InputError as error:
        if not isinstance(error.hint, Hint):
            raise
        hint = error.hint._replace(python="open the file yourself, and pass a generator of texts")
        raise InputError(error.problem, place=error.place, hint=hint) from None


def _batches(texts: Iterable[Any]) -> Iterator[list[Any]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text.copy() if isinstance(text, list) else text)  # a generator may reuse it
        length = len(text) if isinstance(text, Sized) else 0
        size += ROW_SIZE + (length if isinstance(text, str) else ROW_SIZE * length)
        if size >= parallel.CHUNK_SIZE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _read(chunks: WordChunks, chunk: slice, before: int) -> Sentences:
    rows, first = chunks.read(chunk), before + chunk.start
    if chunks.origin == IDS:
        rows = WordRows(_in_decimal(rows.words), rows.lengths)
    advice = {} if first else text_advice(rows, "texts", chunks.from_strings)
    return Sentences(rows, chunks.origin, "texts", first, advice, {})


def _in_decimal(words: Texts) -> Texts:
    """Ids as an ARPA file has them, from the eight bytes of each."""
    ids, places = np.unique(words.data[: 8 * len(words)].view(np.int64), return_inverse=True)
    return with_slack(Texts.of(map(str, ids.tolist())))[places]
