"""ARPA files: comments, a header that counts the n-grams of each order, and a section for each."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import IO

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array
from fastbleu.checks.findings import Finding
from fastbleu.checks.model_files import no_unknown_word, undecodable_words
from fastbleu.errors import Hint, InputError, counted
from fastbleu.language_models.backoff_tables import LOG10, BackoffTables, Weights
from fastbleu.language_models.kneser_ney import UNKNOWN
from fastbleu.language_models.logprobs import ROUNDING_NOISE
from fastbleu.language_models.ngrams import END, START, Frame
from fastbleu.limits import MAX_ORDER
from fastbleu.matching.hash_tables import Lexicon, PairTable, bytes_of, with_slack
from fastbleu.parallel import even_chunks, ordered_map, stop_if_abandoned
from fastbleu.readers.io.line_reader import LineReader, Lines
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import opened
from fastbleu.text.texts import Texts

# What some toolkits call the unknown word.
UNKNOWN_IN_CAPITALS = "<UNK>"

# SRILM allows any text above the header. Past this many lines, the file is something else.
MAX_LINES_ABOVE_HEADER = 1000

_BLOCK_SIZE = 1 << 19
_POWERS_OF_TEN = np.array([float(f"1e{exponent}") for exponent in range(100)])
_ROOM_FOR_NUMBERS = 48
_SHOWN_BYTES = 80

# What KenLM gives the unknown word of a model that lists none.
_MISSING_UNKNOWN = -100

# A header's count is believed up to this many times the entries that the file has shown so far.
_TRUSTED_GROWTH, _TRUSTED_ENTRIES = 16, 1 << 16

_COUNT = re.compile(rb"ngram\s+(\d{1,18})\s*=\s*(\d{1,18})")

_BY_IRSTLM = "convert it to ARPA with IRSTLM's compile-lm --text=yes"
_ORIGINAL = "give the ARPA file that it was built from"

# What each is, and the cure. The reader of lines knows KenLM's binaries.
_OTHER_FORMATS = {
    b"SRILM_BINARY": ("an SRILM binary", "convert it to ARPA with SRILM's ngram -write-lm"),
    b"blmt": ("an IRSTLM binary", _BY_IRSTLM),
    b"Qblmt": ("a quantized IRSTLM binary", _ORIGINAL),
    b"iARPA": ("in IRSTLM's intermediate format", _BY_IRSTLM),
    b"qARPA": ("in IRSTLM's quantized format", _ORIGINAL),
}


def is_model(texts: Texts) -> bool:
    """Whether these first lines of a file are those of an ARPA file."""
    lines = [line.strip() for line in texts[:MAX_LINES_ABOVE_HEADER].openings(_SHOWN_BYTES)]
    opening = "\n".join(filter(None, lines)).encode()
    return bool(re.search(rb"^\\data\\\nngram\s", opening, re.MULTILINE))


def frame_of(lexicon: Lexicon) -> Frame:
    frame = Frame.of(lexicon, UNKNOWN, 1)
    return frame if frame.unknown >= 0 else Frame.of(lexicon, UNKNOWN_IN_CAPITALS, 1)


@contextmanager
def reading(path: str) -> Iterator["ArpaReader"]:
    shard = Shard(path)
    with opened(shard, "utf-8") as stream:
        try:
            reader = LineReader(stream, shard, _BLOCK_SIZE)
        except InputError as error:
            if not isinstance(error.hint, Hint):
                raise
            # The options that a reader's hint names do not apply to a model.
            hint = "give an ARPA file in UTF-8"
            raise InputError(error.problem, place=error.place, hint=hint) from None
        yield ArpaReader(reader)


class ArpaReader:
    """Reads the `comments` at once, so that they can be acted on before the long part."""

    def __init__(self, reader: LineReader) -> None:
        self._reader = reader
        self._lines = reader.peek()  # not yet used
        self._line_number = 0  # of the last line used
        self._lexicon = Lexicon()
        self._tables: list[PairTable] = []
        self._weights: list[Weights] = []
        self.findings: list[Finding] = []
        self.comments = self._read_comments()

    def tables(self) -> BackoffTables:
        counts: list[int] = []
        line = self._next_line()
        while (found := _COUNT.fullmatch(line)) and int(found[1]) == len(counts) + 1:
            if len(counts) == MAX_ORDER:
                raise self._damaged(f"the model's order is past the limit of {MAX_ORDER}")
            counts.append(int(found[2]))
            line = self._next_line()
        if not counts or found:
            raise self._misplaced(line, f"the count `ngram {len(counts) + 1}=...`")
        for order, size in enumerate(counts, 1):
            if line != b"\\%d-grams:" % order:
                raise self._misplaced(line, f"the heading \\{order}-grams:")
            self._read_section(order, size, order == len(counts))
            if not (line := self._next_line()).startswith(b"\\") and line:
                raise self._damaged(f"the header counts only {counted(size, f'{order}-gram')}")
        if line != b"\\end\\":
            raise self._misplaced(line, "the last line, \\end\\,")
        if self._next_line():
            raise self._damaged("the file goes on after \\end\\")
        self._check_symbols()
        return _with_contexts(self._lexicon, self._tables, self._weights)

    def _read_comments(self) -> list[str]:
        comments: list[str] = []
        for line in islice(iter(self._next_line, b""), MAX_LINES_ABOVE_HEADER + 1):
            if line == b"\\data\\":
                return comments
            for opening, (what, cure) in _OTHER_FORMATS.items():
                if not comments and line.startswith(opening):
                    raise InputError(f"{self._reader.name} is {what}", hint=cure)
            comments.append(line.decode(errors="replace"))
        raise InputError(
            f"{self._reader.name} is not an ARPA file, which opens with the line \\data\\"
        )

    def _read_section(self, order: int, size: int, highest: bool) -> None:
        if order > 1:
            trusted = _TRUSTED_ENTRIES + _TRUSTED_GROWTH * sum(map(len, self._weights))
            self._tables.append(PairTable(min(size, trusted)))
        blocks, done = [np.empty((0, 2), np.float32)], 0
        while done < size:
            stop_if_abandoned()
            # Every word takes two bytes, so shorter lines cannot ask for room for their words.
            lines = self._pending()[: min(size - done, _BLOCK_SIZE // (2 * order))]
            words, weights = _entries(lines, order)
            if parsed := len(weights):
                self._check_weights(lines, weights, highest)
                self._number(lines, words, done)
                self._use(parsed)
                blocks.append(weights)
                done += parsed
            elif lines and not _first_line(lines):
                self._use(1)
            elif (line := self._next_line()).startswith(b"\\") or not line:
                raise self._damaged(
                    f"the {order}-grams end after {done:,} of the {size:,} that the header counts"
                )
            else:
                expected = f"a log10 probability, {counted(order, 'word')} and perhaps a weight"
                raise self._misplaced(line, f"an entry ({expected})")
        self._weights.append(np.concatenate(blocks))

    def _check_weights(self, lines: Lines, weights: Weights, highest: bool) -> None:
        log10s, backoffs = weights.T
        self._refuse(lines, log10s > ROUNDING_NOISE, "a log10 probability cannot be positive")
        np.minimum(log10s, 0, out=log10s)
        self._refuse(lines, backoffs == np.inf, "a back-off weight cannot be infinite")
        if highest:
            self._refuse(lines, backoffs != 0, "the highest order can have no back-off weight")

    def _number(self, lines: Lines, words: list[Texts], done: int) -> None:
        """Enter these n-grams, and any of their contexts that the file has left out."""
        numbers = self._lexicon.number(words[0], add=len(words) == 1)
        self._refuse(lines, numbers < 0, "this entry has a word that is not among the 1-grams")
        for table, column in zip(self._tables, words[1:], strict=True):
            ids = self._lexicon.number(column, add=False)
            self._refuse(lines, ids < 0, "this entry has a word that is not among the 1-grams")
            contexts, numbers = numbers, table.number(numbers, ids, add=table is self._tables[-1])
            if len(absent := np.flatnonzero(numbers < 0)):
                numbers[absent] = table.number(contexts[absent], ids[absent], add=True)
        repeated = numbers != np.arange(done, done + len(numbers))
        self._refuse(lines, repeated, "this n-gram is listed twice")

    def _check_symbols(self) -> None:
        name, words = self._reader.name, self._lexicon.words()
        start, end, *unknown = self._lexicon.ids_of([START, END, UNKNOWN, UNKNOWN_IN_CAPITALS])
        if min(start, end) < 0:
            raise InputError(f"{name} lacks the 1-gram {START if start < 0 else END}")
        try:
            bytes_of(words).tobytes().decode()
        except UnicodeDecodeError:
            self.findings.append(undecodable_words(name))
        if max(unknown) < 0:
            self.findings.append(no_unknown_word(name, _MISSING_UNKNOWN))
            self._lexicon.ids_of([UNKNOWN], add=True)
            entry = np.array([[_MISSING_UNKNOWN, 0]], np.float32)
            self._weights[0] = np.concatenate([self._weights[0], entry])

    def _pending(self) -> Lines:
        """Lines that have not been used. There are none at the end of the file."""
        if not self._lines:
            self._lines = self._reader.peek()
        return self._lines

    def _use(self, rows: int) -> None:
        self._line_number = int(self._lines.numbers[rows - 1])
        if rows == len(self._lines):
            self._reader.skip_through(self._lines, rows - 1)
        self._lines = self._lines[rows:]

    def _next_line(self) -> bytes:
        """The next line that is not blank, stripped; nothing at the end of the file."""
        while lines := self._pending():
            line = _first_line(lines)
            self._use(1)
            if line:
                return line
        return b""

    def _refuse(self, lines: Lines, wrong: Array, problem: str) -> None:
        if wrong.any():
            raise InputError(problem, place=lines.where(int(wrong.argmax())))

    def _misplaced(self, line: bytes, expected: str) -> InputError:
        found = f"'{line[:_SHOWN_BYTES].decode(errors='replace')}' stands" if line else "it ends"
        return self._damaged(f"{found} where {expected} belongs")

    def _damaged(self, problem: str) -> InputError:
        place = f"{self._reader.name}, line {self._line_number:,}"
        return InputError(f"the file is damaged or cut short: {problem}", place=place)


def _first_line(lines: Lines) -> bytes:
    return lines.raw.data[lines.raw.starts[0] : lines.raw.ends[0]].tobytes().strip()


def _entries(lines: Lines, order: int) -> tuple[list[Texts], Weights]:
    """The words at each place, and the weights, of the lines before the first that is no entry."""
    raw = with_slack(lines.raw)
    starts, ends = np.empty((2, order, len(raw)), np.int64)
    weights = np.empty((len(raw), 2), np.float32)
    parsed = kernels.arpa.read_entries(
        raw.data, raw.starts, raw.ends, _POWERS_OF_TEN, starts, ends, weights.reshape(-1)
    )
    words = [Texts(raw.data, *places)[:parsed] for places in zip(starts, ends, strict=True)]
    return words, weights[:parsed].copy()


def _with_contexts(
    lexicon: Lexicon, tables: list[PairTable], weights: list[Weights]
) -> BackoffTables:
    """Give each context that the file left out the probability that backing off gives it."""
    model = BackoffTables(lexicon, tables, weights)
    for level, table in enumerate(tables, 1):
        if len(absent := np.arange(len(weights[level]), table.count, dtype=np.int32)):
            ids = model.spelled(level + 1, absent).T.reshape(-1)
            offsets = np.arange(0, len(ids) + 1, level + 1)
            shorter = BackoffTables(lexicon, tables[: level - 1], weights[:level])
            entries = np.zeros((len(absent), 2), np.float32)
            entries[:, LOG10] = shorter.log10s(ids, offsets)[offsets[1:] - 1]
            weights[level] = np.concatenate([weights[level], entries])
    return model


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
        words.data, starts, ends, weights, with_weights, _POWERS_OF_TEN, text
    )
    return text[:size].data


def _check_writable(words: Texts) -> None:
    spaces = np.isin(bytes_of(words), list(b" \t\n\r"))
    wrong = words.sizes == 0
    wrong[np.searchsorted(np.cumsum(words.sizes), np.flatnonzero(spaces), "right")] = True
    if wrong.any():
        (word,) = words[np.flatnonzero(wrong)[:1]].openings(_SHOWN_BYTES)
        raise InputError(
            f"the model has the token {word!r}, but in ARPA a word is not empty and has no space",
            hint="replace the spaces in the tokens, or pickle the model",
        )
