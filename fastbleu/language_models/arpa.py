"""ARPA files: comments, a header that counts the n-grams of each order, and a section for each."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Floats, Int32s
from fastbleu.checks.findings import Finding
from fastbleu.checks.model_files import listed_twice, stray_bytes
from fastbleu.errors import Hint, InputError, counted
from fastbleu.language_models.backoff_tables import LOG10, BackoffTables, Weights
from fastbleu.language_models.kneser_ney import UNKNOWN
from fastbleu.language_models.logprobs import ROUNDING_NOISE
from fastbleu.language_models.ngrams import END, START, Frame, NGrams
from fastbleu.limits import MAX_ORDER
from fastbleu.matching.hash_tables import Lexicon, PairTable, bytes_of, with_slack
from fastbleu.parallel import stop_if_abandoned
from fastbleu.readers.io.line_reader import LineReader, Lines
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import opened
from fastbleu.text.texts import Texts

# What some toolkits call the unknown word.
UNKNOWN_IN_CAPITALS = "<UNK>"

# SRILM allows any text above the header. Past this many lines, the file is something else.
MAX_LINES_ABOVE_HEADER = 1000

_BLOCK_SIZE = 1 << 19
POWERS_OF_TEN = np.array([float(f"1e{exponent}") for exponent in range(100)])
SHOWN_BYTES = 80

# What KenLM gives the unknown word of a model that lists none. SRILM writes -99 for "impossible".
_MISSING_UNKNOWN, IMPOSSIBLE = -100, -99

# A header's count is believed up to this many times the entries that the file has shown so far.
_TRUSTED_GROWTH, _TRUSTED_ENTRIES = 16, 1 << 16

_SURROGATE = "[\udc80-\udcff]"
_COUNT = re.compile(rb"ngram\s+(\d{1,18})\s*=\s*(\d{1,18})")

_POSITIVE = "a log10 probability cannot be positive"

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
    lines = [line.strip() for line in texts[:MAX_LINES_ABOVE_HEADER].openings(SHOWN_BYTES)]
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
        self._unknown_entry = np.array([_MISSING_UNKNOWN, 0], np.float32)
        self._lacks_unknown = False
        self._undecodable = ""  # where the first word is that is not UTF-8
        self._positive: list[tuple[int, Int32s, Lines]] = []  # a level, n-grams and their lines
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
            if order == 1:
                self._settle_words()
        if line != b"\\end\\":
            raise self._misplaced(line, "the last line, \\end\\,")
        if self._next_line():
            raise self._damaged("the file goes on after \\end\\")
        model = _with_contexts(self._lexicon, self._tables, self._weights)
        # A context that we filled in and saved is positive if back-off weights make it so.
        for level, numbers, lines in self._positive:
            excess = model.weights[level][numbers, LOG10] - _backed_off(model, level, numbers)
            self._refuse(lines, ~(abs(excess) <= ROUNDING_NOISE), _POSITIVE)
        return model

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
            lines = self._pending()[: _BLOCK_SIZE // (2 * order)]
            used, entries, words, weights = _entries(lines, order, size - done)
            if len(entries):
                self._enter(entries, words, weights, highest, blocks)
                done += len(entries)
            if used or (lines and not _first_line(lines)):
                self._use(used or 1)
            elif (line := self._next_line()).startswith(b"\\") or not line:
                raise self._damaged(
                    f"the {order}-grams end after {done:,} of the {size:,} that the header counts"
                )
            else:
                expected = f"a log10 probability, {counted(order, 'word')} and perhaps a weight"
                raise self._misplaced(line, f"an entry ({expected})")
        self._weights.append(np.concatenate(blocks))

    def _enter(
        self, lines: Lines, words: list[Texts], weights: Weights, highest: bool, kept: list[Weights]
    ) -> None:
        """Number these n-grams, and add their weights to those `kept`."""
        log10s, backoffs = weights.T
        self._refuse(lines, backoffs == np.inf, "a back-off weight cannot be infinite")
        if highest:
            self._refuse(lines, backoffs != 0, "the highest order can have no back-off weight")
        level = len(words) - 1
        known = NGrams(self._lexicon, self._tables).distinct(level)
        numbers = self._number(lines, words) if level else self._number_words(lines, words[0])
        if (positive := log10s > ROUNDING_NOISE).any():
            self._refuse(lines, positive & (highest or not level or numbers < 0), _POSITIVE)
            self._positive.append((level, numbers[positive], lines[positive]))
        np.minimum(log10s, 0, out=log10s, where=~positive)
        if not level:  # As in KenLM, the last entry of the unknown word counts, in either spelling.
            unknown = np.isin(numbers, self._lexicon.ids_of([UNKNOWN, UNKNOWN_IN_CAPITALS]))
            self._unknown_entry = weights[unknown][-1] if unknown.any() else self._unknown_entry
        if (numbers != np.arange(known, known + len(numbers))).any():  # Of others, the first does.
            is_new = numbers > np.maximum.accumulate(np.append(known - 1, numbers[:-1]))
            if len(repeated := np.flatnonzero(~is_new & (numbers >= 0))):
                self.findings.append(listed_twice(lines.where(int(repeated[0]))))
            weights = weights[is_new]
        kept.append(weights)

    def _number_words(self, lines: Lines, words: Texts) -> Int32s:
        if not self._undecodable and len(wrong := _not_utf8(words)):
            self._undecodable = lines.where(int(wrong[0]))
        return self._lexicon.number(words, add=True)

    def _number(self, lines: Lines, words: list[Texts]) -> Int32s:
        """Enter these n-grams, and any of their contexts that the file has left out."""
        numbers = self._ids(lines, words[0], predicted=False)
        for table, column in zip(self._tables, words[1:], strict=True):
            ids = self._ids(lines, column, predicted=True)
            contexts, numbers = numbers, table.number(numbers, ids, add=table is self._tables[-1])
            if len(absent := np.flatnonzero(numbers < 0)):
                numbers[absent] = table.number(contexts[absent], ids[absent], add=True)
        return numbers

    def _ids(self, lines: Lines, words: Texts, predicted: bool) -> Int32s:
        """KenLM never predicts an <unk> that the 1-grams lack, so that gets no id."""
        ids = self._lexicon.number(words, add=False)
        if len(absent := np.flatnonzero(ids < 0)):
            spelled = words[absent].openings(SHOWN_BYTES)
            wrong = ~np.isin(spelled, [UNKNOWN, UNKNOWN_IN_CAPITALS])
            self._refuse(
                lines[absent], wrong, "this entry has a word that is not among the 1-grams"
            )
            ids[absent] = frame_of(self._lexicon).unknown
        if predicted and self._lacks_unknown:
            np.putmask(ids, ids == self._lexicon.count - 1, -1)
        return ids

    def _settle_words(self) -> None:
        """Check the 1-grams, and leave exactly one unknown word among them."""
        lexicon, (weights,) = self._lexicon, self._weights
        start, end, *unknown = lexicon.ids_of([START, END, UNKNOWN, UNKNOWN_IN_CAPITALS])
        if min(start, end) < 0:
            raise InputError(f"{self._reader.name} lacks the 1-gram {START if start < 0 else END}")
        if self._undecodable:
            words = lexicon.words()
            accented = sum(not word.isascii() for word in words.openings(SHOWN_BYTES))
            if (wrong := len(_not_utf8(words))) >= accented:
                raise InputError(
                    "this word is not UTF-8, so the model's accented words would match no text",
                    place=self._undecodable,
                    hint="convert the file, as in iconv -f latin1 -t utf-8",
                )
            self.findings.append(stray_bytes(self._undecodable, wrong))
        if max(unknown) < 0:
            self._lacks_unknown = True
            lexicon.ids_of([UNKNOWN], add=True)
            weights = np.concatenate([weights, [self._unknown_entry]])
        weights[frame_of(lexicon).unknown] = self._unknown_entry
        kept = np.arange(len(weights)) != (unknown[1] if min(unknown) >= 0 else -1)
        settled = BackoffTables(lexicon, [], [weights]).only([kept])
        self._lexicon, self._weights = settled.lexicon, settled.weights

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
        found = f"'{line[:SHOWN_BYTES].decode(errors='replace')}' stands" if line else "it ends"
        return self._damaged(f"{found} where {expected} belongs")

    def _damaged(self, problem: str) -> InputError:
        place = f"{self._reader.name}, line {self._line_number:,}"
        return InputError(f"the file is damaged or cut short: {problem}", place=place)


def _first_line(lines: Lines) -> bytes:
    return lines.raw.data[lines.raw.starts[0] : lines.raw.ends[0]].tobytes().strip()


def _entries(lines: Lines, order: int, most: int) -> tuple[int, Lines, list[Texts], Weights]:
    """How many lines are entries or blank; and the entries, with their words at each place."""
    raw, rows = with_slack(lines.raw), np.empty(min(most, len(lines)), np.int64)
    starts, ends = np.empty((2, order, len(rows)), np.int64)
    weights = np.empty((len(rows), 2), np.float32)
    used, count = kernels.arpa.read_entries(
        raw.data, raw.starts, raw.ends, POWERS_OF_TEN, rows, starts, ends, weights.reshape(-1)
    )
    words = [Texts(raw.data, *places)[:count] for places in zip(starts, ends, strict=True)]
    entries = lines[:count] if count == used else lines[rows[:count]]
    return used, entries, words, weights[:count].copy()


def _not_utf8(words: Texts) -> Array:
    """Which of these words are not. Bytes that do not decode come back as surrogates."""
    spaced = np.insert(bytes_of(words), np.cumsum(words.sizes), ord(" ")).tobytes()
    text = spaced.decode(errors="surrogateescape")
    if text.isascii() or not re.search(_SURROGATE, text):
        return np.empty(0, np.int64)
    return np.flatnonzero([bool(re.search(_SURROGATE, word)) for word in text.split(" ")])


def _backed_off(model: BackoffTables, level: int, numbers: Int32s) -> Floats:
    """The log10 probabilities that the lower levels give to these n-grams."""
    ids = model.spelled(level + 1, numbers).T.reshape(-1)
    offsets = np.arange(0, len(ids) + 1, level + 1)
    shorter = BackoffTables(model.lexicon, model.tables[: level - 1], model.weights[:level])
    return shorter.log10s(ids, offsets)[offsets[1:] - 1]


def _with_contexts(
    lexicon: Lexicon, tables: list[PairTable], weights: list[Weights]
) -> BackoffTables:
    """Give each context that the file left out the probability that backing off gives it."""
    model = BackoffTables(lexicon, tables, weights)
    for level, table in enumerate(tables, 1):
        if len(absent := np.arange(len(weights[level]), table.count, dtype=np.int32)):
            entries = np.zeros((len(absent), 2), np.float32)
            entries[:, LOG10] = _backed_off(model, level, absent)
            weights[level] = np.concatenate([weights[level], entries])
    return model
