"""Texts of any origin as a stream of chunks of words, so that no corpus is ever held whole."""

import os
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastbleu import parallel
from fastbleu.checks.collector import Collector
from fastbleu.checks.files import for_corpus_score
from fastbleu.checks.findings import Finding
from fastbleu.checks.model_texts import WordSample, findings_in_texts
from fastbleu.errors import Hint, InputError
from fastbleu.inputs.chunks import ROW_SIZE
from fastbleu.inputs.word_chunks import WordChunks, WordRows, origin_of, word_chunks, words_of
from fastbleu.language_models.arpa import is_model
from fastbleu.matching.hash_tables import with_slack
from fastbleu.readers.align.aligned import FileChunk, chunks_of_texts
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.sources import text_source
from fastbleu.readers.io.blocks import note_absent
from fastbleu.readers.io.line_reader import Lines
from fastbleu.readers.options import Reading
from fastbleu.text.texts import Texts
from fastbleu.text.tokens import IDS, LISTS, Origin
from fastbleu.tokenizers.units import Words


class Sentences(NamedTuple):
    """A chunk of the texts called `name`, after `first` earlier ones."""

    rows: WordRows
    origin: Origin
    name: str
    first: int
    sample: WordSample | None  # only the first chunk has one, unless it is of ids
    findings: list[Finding]
    kept: dict[str, list[Any]]
    absent: int = 0  # texts that a table lacks, and that count as empty

    def spelled(self) -> WordRows:
        """The rows, with any ids in decimal digits, as an ARPA file has them."""
        if self.origin != IDS:
            return self.rows
        words, lengths = self.rows
        ids, places = np.unique(words.data[: 8 * len(words)].view(np.int64), return_inverse=True)
        return WordRows(with_slack(Texts.of(map(str, ids.tolist())))[places], lengths)

    def check_origin(self, fitted: Origin) -> None:
        """Lists of words could have come from any tokenizer, so they go with every one."""
        both = fitted, self.origin
        if len(self.rows.words) and fitted != self.origin and (IDS in both or LISTS not in both):
            raise InputError(
                f"the model was fitted on tok:{fitted}, but these texts are tok:{self.origin}: "
                "give both in the same form"
            )


# Does the work of reading and cutting a chunk, on any thread.
Reader = Callable[[], Sentences]


def readers_of(texts: Any, unit: Words, as_is: bool) -> Iterator[Reader]:
    """`texts` is a file, an iterator, or any column of strings or of tokens."""
    if isinstance(texts, os.PathLike | Source):
        with _no_keywords_for_reading():
            source = (
                texts if isinstance(texts, Source) else text_source(texts, Reading(as_is=as_is))
            )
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


def read_all(
    texts: Any,
    unit: Words,
    take: Callable[[Sentences], None],
    *,
    as_is: bool,
    workers: int | None,
    progress: bool,
) -> Origin:
    """Hand over each chunk of a training text in turn. Returns where its words came from."""
    collector, absent, origin = Collector(as_is=as_is), 0, None
    with parallel.progress_bar(progress, count_of(texts), "texts") as advance:
        for chunk in parallel.ordered_map(
            lambda read: read(), readers_of(texts, unit, as_is), workers
        ):
            if origin is not None:
                chunk.check_origin(origin)
            elif len(chunk.rows.words):
                origin = chunk.origin
            take(chunk)
            collector.report(chunk.findings)
            advance(len(chunk.rows.lengths))
            absent += chunk.absent
    note_absent(chunk.name, absent)
    return origin or chunk.origin


def count_of(texts: Any) -> int | None:
    """How many texts there are, where that is known before they are read."""
    return len(texts) if isinstance(texts, list | tuple) else None


def read_file_chunk(source: Source, chunk: FileChunk, unit: Words) -> Sentences:
    with _no_keywords_for_reading():
        parsed, rows = chunk.parsed(), chunk.blocks[0].rows
    texts = parsed.hypotheses
    assert texts is not None
    if source.format.is_plain and isinstance(rows, Lines) and texts.data is rows.raw.data:
        # Readers strip any space from a line's end, but KenLM only ASCII's.
        texts = Texts(texts.data, texts.starts, rows.raw.ends)
    if not chunk.first and is_model(texts):
        raise not_text(source.name)
    words = words_of(texts, unit)
    found = _examined(words, origin_of(unit), source.name, chunk.first, from_strings=True)
    findings = for_corpus_score(parsed.findings) + found.findings
    return found._replace(findings=findings, kept=parsed.kept, absent=parsed.absent_count)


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
    return _examined(rows, chunks.origin, "texts", first, chunks.from_strings)


def _examined(
    rows: WordRows, origin: Origin, name: str, first: int, from_strings: bool
) -> Sentences:
    sample = None if first or origin == IDS else WordSample.of(*rows, name, from_strings)
    findings = findings_in_texts(sample) if sample else []
    return Sentences(rows, origin, name, first, sample, findings, {})
