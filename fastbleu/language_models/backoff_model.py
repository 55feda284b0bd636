"""N-gram models as KenLM estimates, stores and scores them."""

import math
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import IO, Any, NamedTuple

import numpy as np

from fastbleu.arrays import Floats, Int64s
from fastbleu.errors import Hint, InputError, Option, check_choice, check_integer
from fastbleu.inputs.advice import Advice, Advisor
from fastbleu.inputs.labels import labels_of
from fastbleu.inputs.word_chunks import origin_of
from fastbleu.language_models import arpa
from fastbleu.language_models.advice import marker_advice, place_of, vocabulary_advice
from fastbleu.language_models.backoff_tables import SYMBOLS, BackoffTables, Totals
from fastbleu.language_models.kneser_ney import Counts
from fastbleu.language_models.ngram_model import NGramResult, check_same_tokens, signed, word_fields
from fastbleu.language_models.perplexity import Perplexity, rows_of
from fastbleu.language_models.text_stream import Reader, readers_of
from fastbleu.language_models.word_settings import (
    KENLM,
    comments_for,
    settings_of,
    unit_for,
    unit_from,
)
from fastbleu.limits import MAX_ORDER
from fastbleu.metrics.base import Source
from fastbleu.parallel import ordered_map, progress_bar
from fastbleu.readers.io.blocks import note_absent
from fastbleu.stored import Stored
from fastbleu.text.tokens import IDS, LISTS, Origin
from fastbleu.tokenizers.rules import BUILT_IN
from fastbleu.tokenizers.units import Tokenizer, Words

_LN_10 = math.log(10)


@dataclass(frozen=True, eq=False, repr=False)
class BackoffResult(NGramResult):
    # `Totals`, a row for each text. Float64 holds their counts exactly.
    _totals: Floats = field(kw_only=True)

    @property
    def sentence_log10(self) -> Floats:
        """Each text's total log10 probability, which is KenLM's `score`."""
        totals = Totals(*self._totals.T)
        return totals.known + totals.unknown

    @property
    def sentence_unknown_words(self) -> Int64s:
        return Totals(*self._totals.T).unknown_words.astype(np.int64)

    def by(self, labels: Any = None) -> dict[Any, "BackoffResult"]:
        if labels is None:
            return super().by()
        grouping = labels_of(labels, "labels")
        grouping.check_length(self.segments, "labels")
        parts = zip(grouping.values, grouping.split(self._totals), strict=True)
        return {label: result_of(self.metric, [Totals(*part.T)]) for label, part in parts}


def result_of(metric: Perplexity, parts: Sequence[Totals]) -> BackoffResult:
    """For the texts of all these parts in turn."""
    table = np.concatenate([np.array(part, np.float64) for part in parts], axis=1)
    known, unknown, unknown_words, tokens = table
    rows = rows_of(0 - _LN_10 * (known + unknown), tokens)
    sums = np.array([column.sum() for column in rows.T])
    own = int(unknown_words.sum()), float(0 - _LN_10 * known.sum())
    return BackoffResult(metric, sums, len(rows), Source(), rows, 1, *own, _totals=table.T)


class ScoredChunk(NamedTuple):
    """The totals of some texts, after `first` earlier ones, and their table's kept columns."""

    metric: Perplexity
    totals: Totals
    first: int
    size: int
    advice: Advice
    kept: dict[str, list[Any]]
    name: str
    absent: int

    def summed(self, *following: "ScoredChunk") -> "ScoredChunk":
        """With one row of totals for all the texts of these chunks."""
        chunks = [self, *following]
        sums = np.sum([[column.sum() for column in chunk.totals] for chunk in chunks], axis=0)
        size, absent = sum(chunk.size for chunk in chunks), sum(chunk.absent for chunk in chunks)
        return self._replace(totals=Totals(*sums[:, None]), size=size, absent=absent)


def advised(
    chunks: Iterable[ScoredChunk], advance: Callable[[int], object]
) -> Iterator[ScoredChunk]:
    """The same chunks, with their progress shown and each kind of warning given once."""
    advisor, name, absent = Advisor([]), "", 0
    for chunk in chunks:
        advisor.give(chunk.advice)
        advance(chunk.size)
        name, absent = chunk.name, absent + chunk.absent
        yield chunk
    note_absent(name, absent)


@dataclass(frozen=True, eq=False, repr=False)
class BackoffModel(Stored):
    """An n-gram model with back-off, as in an ARPA file. Make one with `estimate` or `load`."""

    _tables: BackoffTables
    _unit: Words = field(default_factory=unit_for)

    def __post_init__(self) -> None:
        given: object = self._tables  # a path, by the habit of `kenlm.Model(path)`
        if not isinstance(given, BackoffTables):
            raise InputError(
                "a model is not made by calling its class",
                hint="use fb.BackoffModel.load(path) or fb.BackoffModel.estimate(texts)",
            )

    @classmethod
    def estimate(
        cls,
        texts: Any,
        order: int = 5,
        *,
        prune: int | Sequence[int] | None = None,
        discount_fallback: bool = False,
        skip_symbols: bool = False,
        tokenize: Tokenizer | None = None,
        lowercase: bool = False,
        normalize: str | None = None,
        workers: int | None = None,
        progress: bool = False,
    ) -> "BackoffModel":
        """Interpolated modified Kneser-Ney, with the numbers of KenLM's `lmplz`.

        texts: strings or token lists. An iterator, an open file or a `Path` is read as a stream.
        prune: for each order from 1 on, drop the n-grams that occur at most this often. The last
            number serves the remaining orders.
        discount_fallback: where the text is too small to give discounts, take 0.5, 1 and 1.5.
        skip_symbols: drop <s>, </s> and <unk> from the text, rather than refuse it.
        tokenize, lowercase, normalize: as in `fastbleu.bleu`. By default, words are KenLM's.
        """
        order = check_integer("order", order, 1, MAX_ORDER)
        thresholds = _thresholds(prune, order)
        check_choice("discount_fallback", discount_fallback, (False, True))
        check_choice("skip_symbols", skip_symbols, (False, True))
        unit = unit_for(tokenize, lowercase=lowercase, normalize=normalize, training=True)
        counts, advisor, absent = Counts(order), Advisor([]), 0
        chunks = ordered_map(lambda read: read(), readers_of(texts, unit), workers)
        with progress_bar(progress, _length_of(texts), "texts") as advance:
            for chunk in chunks:  # there is at least one
                if (marked := counts.add(chunk.rows)) is not None:
                    if not skip_symbols:
                        raise _has_symbols(chunk.name, chunk.first + marked)
                    chunk.advice.pop("markers", None)
                advisor.give(chunk.advice)
                advance(len(chunk.rows.lengths))
                absent += chunk.absent
        note_absent(chunk.name, absent)
        if counts.lexicon.count == len(SYMBOLS):
            raise InputError("there is no word to estimate the model from")
        tables = counts.estimate(thresholds, discount_fallback)
        return cls(tables, _scoring_unit(unit, chunk.origin))

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        tokenize: Tokenizer | None = None,
        lowercase: bool | None = None,
        normalize: str | None = None,
    ) -> "BackoffModel":
        """Read an ARPA file, which may end in .gz, .bz2 or .xz.

        tokenize, lowercase, normalize: how its training text was prepared. A file from `save`
            records them; in any other, words are by default KenLM's.
        """
        name = _name_of(path)
        given = {"tokenize": tokenize, "lowercase": lowercase, "normalize": normalize}
        with arpa.reading(name) as reader:
            unit = unit_from(reader.comments, name, given)
            model = cls(reader.tables(), unit)
        Advisor([]).give(reader.advice)
        return model

    @property
    def order(self) -> int:
        return len(self._tables.weights)

    @property
    def counts(self) -> tuple[int, ...]:
        """How many n-grams it has of each order."""
        return tuple(map(len, self._tables.weights))

    def save(self, path: str | os.PathLike[str], *, workers: int | None = None) -> None:
        """Write an ARPA file, compressed as its suffix says. It appears only when complete."""
        with arpa.writing(_name_of(path)) as file:
            write_model(self, file, workers)

    def perplexity(
        self, texts: Any, *, workers: int | None = None, progress: bool = False
    ) -> BackoffResult:
        """Score each word of each text after one <s>, and one </s> after its last word."""
        scored = scored_chunks(self, partial(readers_of, texts), workers)
        with closing(scored), progress_bar(progress, _length_of(texts), "texts") as advance:
            chunks = list(advised(scored, advance))
        return result_of(chunks[0].metric, [chunk.totals for chunk in chunks])

    def __repr__(self) -> str:
        return f"BackoffModel(order={self.order}, counts={self.counts})"

    def _stored_fields(self) -> dict[str, Any]:
        return {"tables": self._tables, "words": settings_of(self._unit)}

    def _restore(self, fields: dict[str, Any]) -> None:
        vars(self).update(_tables=fields["tables"], _unit=unit_for(**fields["words"]))


def write_model(
    model: BackoffModel, file: IO[bytes], workers: int | None, progress: bool = False
) -> None:
    with progress_bar(progress, sum(model.counts), "n-grams") as advance:
        arpa.write(file, model._tables, comments_for(model._unit), workers, advance)


def scored_chunks(
    model: BackoffModel, readers: Callable[[Words], Iterable[Reader]], workers: int | None
) -> Generator[ScoredChunk, None, None]:
    """In order. `readers` is told how the model cuts text."""
    tables, own = model._tables, origin_of(model._unit)
    metric = signed({"order": model.order, "model": tables.checksum} | word_fields(own))

    def score(read: Reader) -> ScoredChunk:
        rows, origin, name, first, advice, kept, absent = read()
        if own.tokenizer != KENLM and len(rows.words):
            check_same_tokens(own, origin)
        totals, marked = tables.totals(rows)
        if marked is not None:
            advice = marker_advice(name, first + marked) | advice
        if not first:
            advice |= vocabulary_advice(rows, tables.lexicon)
        return ScoredChunk(metric, totals, first, len(rows.lengths), advice, kept, name, absent)

    yield from ordered_map(score, readers(model._unit), workers)


def _scoring_unit(training: Words, origin: Origin) -> Words:
    """Tokens from a `Vocabulary` bring their own settings."""
    if origin in (origin_of(training), LISTS, IDS) or origin.tokenizer not in BUILT_IN:
        return unit_for(**settings_of(training))
    return unit_for(origin.tokenizer, lowercase=origin.lowercase, normalize=origin.normalize)


def _thresholds(prune: Any, order: int) -> list[int]:
    """One for each order."""
    if prune is None:
        prune = 0
    listed = prune if isinstance(prune, Iterable) and not isinstance(prune, str) else [prune]
    given = [check_integer("each threshold of prune", value, 0, 1 << 62) for value in listed] or [0]
    if len(given) > order or any(low > high for low, high in pairwise(given)):
        raise InputError(
            f"prune takes up to {order} thresholds, none below the one before it, not {given}"
        )
    return given + given[-1:] * (order - len(given))


def _has_symbols(name: str, row: int) -> InputError:
    return InputError(
        "this text holds <s>, </s> or <unk>, which the model keeps for itself",
        place=place_of(name, row),
        hint=Hint.naming("drop them with {}", Option("skip_symbols", True)),
    )


def _length_of(texts: Any) -> int | None:
    return len(texts) if isinstance(texts, list | tuple) else None


def _name_of(path: Any) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"an ARPA file is named by a path, not by {type(path).__name__}")
    return os.fsdecode(path)
