"""N-gram models as KenLM estimates, stores and scores them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import IO, Any

from fastbleu.checks.collector import Collector
from fastbleu.checks.model_files import second_unknown_word
from fastbleu.checks.model_texts import OwnMarker, place_of
from fastbleu.errors import Hint, InputError, Option, check_choice, check_integer
from fastbleu.inputs.word_chunks import origin_of
from fastbleu.language_models import arpa, arpa_writing, kneser_ney
from fastbleu.language_models.backoff_tables import LOG10, BackoffTables
from fastbleu.language_models.model_result import ModelPerplexity, NGramResult
from fastbleu.language_models.ngrams import Counter
from fastbleu.language_models.scoring import Scorer
from fastbleu.language_models.text_stream import Sentences, read_all
from fastbleu.language_models.word_settings import (
    KENLM,
    comments_for,
    settings_of,
    unit_for,
    unit_from,
)
from fastbleu.limits import MAX_ORDER
from fastbleu.parallel import progress_bar
from fastbleu.reports.output_files import packed_file
from fastbleu.stored import Stored
from fastbleu.text.tokens import IDS, LISTS, Origin
from fastbleu.tokenizers.external import COMPILED
from fastbleu.tokenizers.units import Tokenizer, Words

BackoffResult = NGramResult  # released pickles name it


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
        as_is: bool = False,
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
        as_is: take the text as it is, even where it seems to be a mistake.
        """
        order = check_integer("order", order, 1, MAX_ORDER)
        thresholds = _thresholds(prune, order)
        check_choice("discount_fallback", discount_fallback, (False, True))
        check_choice("skip_symbols", skip_symbols, (False, True))
        unit = unit_for(tokenize, lowercase=lowercase, normalize=normalize, training=True)
        counter = Counter(order, kneser_ney.SYMBOLS, range(order))

        def count(chunk: Sentences) -> None:
            if (marked := kneser_ney.count(counter, chunk.spelled())) is not None:
                if not skip_symbols:
                    raise _has_symbols(chunk.name, chunk.first + marked)
                chunk.findings[:] = [
                    one for one in chunk.findings if not isinstance(one, OwnMarker)
                ]

        origin = read_all(texts, unit, count, as_is=as_is, workers=workers, progress=progress)
        if counter.ngrams.lexicon.count == len(kneser_ney.SYMBOLS):
            raise InputError("there is no word to estimate the model from")
        tables = kneser_ney.estimate(counter, thresholds, discount_fallback)
        if max(tables.lexicon.ids_of([arpa.UNKNOWN_IN_CAPITALS])) >= 0:
            Collector().report([second_unknown_word()])
        return cls(tables, _scoring_unit(unit, origin))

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
            unit, finding = unit_from(reader.comments, name, given)
            model = cls(reader.tables(), unit)
        Collector().report([finding, *reader.findings])
        return model

    @property
    def order(self) -> int:
        return self._tables.order

    @property
    def counts(self) -> tuple[int, ...]:
        """How many n-grams it has of each order."""
        return tuple(map(len, self._tables.weights))

    def save(self, path: str | os.PathLike[str], *, workers: int | None = None) -> None:
        """Write an ARPA file, compressed as its suffix says. It appears only when complete."""
        with packed_file(_name_of(path)) as file:
            write_model(self, file, workers)

    def perplexity(
        self, texts: Any, *, as_is: bool = False, workers: int | None = None, progress: bool = False
    ) -> NGramResult:
        """Score each word of each text after one <s>, and one </s> after its last word.

        as_is: refuse and repair nothing, which gives KenLM's number for any text and model.
        """
        return self.scorer(as_is).perplexity(texts, workers, progress)

    def scorer(self, as_is: bool) -> Scorer:
        tables, origin = self._tables, origin_of(self._unit)
        frame, settings = (
            arpa.frame_of(tables.lexicon),
            {"order": self.order, "model": tables.checksum},
        )
        skips = not as_is and bool(tables.weights[0][frame.unknown, LOG10] <= arpa.IMPOSSIBLE)
        metric = ModelPerplexity.of(settings, origin, as_is=as_is, skips_unknown=skips)
        # A file that records no tokenizer may have been made with any.
        needed = None if origin.tokenizer == KENLM else origin
        return Scorer(tables, frame, self._unit, needed, metric)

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
        arpa_writing.write(file, model._tables, comments_for(model._unit), workers, advance)


def _scoring_unit(training: Words, origin: Origin) -> Words:
    """Tokens from a `Vocabulary` bring their own settings."""
    if origin in (origin_of(training), LISTS, IDS) or origin.tokenizer not in COMPILED:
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


def _name_of(path: Any) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"an ARPA file is named by a path, not by {type(path).__name__}")
    return os.fsdecode(path)
