"""Word and character error rates, as jiwer computes them.

A row is: hits, substitutions, deletions, insertions. The first three add up to the reference's
length, and the last three to the edit distance.
"""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from fastbleu.arrays import Array, Floats, Int64s
from fastbleu.checks.findings import Caveat, Finding
from fastbleu.checks.style import other_style, uncounted_spaces, unread_alternatives
from fastbleu.checks.writing import Writing
from fastbleu.errors import check_choice
from fastbleu.inputs.alternatives import with_closest_wordings
from fastbleu.inputs.corpus import Corpus
from fastbleu.matching.alignments import Aligner
from fastbleu.matching.pairs import Pairs
from fastbleu.metrics.base import Fields, Result, Source, Template
from fastbleu.metrics.flags import LOWERCASE, TEXT_FLAGS, Flag
from fastbleu.metrics.needs import PairNeed
from fastbleu.metrics.text import TextMetric
from fastbleu.metrics.words import case_label
from fastbleu.stored import adding
from fastbleu.text.alternatives import no_choice
from fastbleu.text.tokens import Origin
from fastbleu.tokenizers.transcripts import TranscriptCharacters, TranscriptWords
from fastbleu.tokenizers.units import Tokenizer, Unit


class ErrorRateResult(Result["ErrorRate"]):
    @property
    def hits(self) -> int:
        return int(self.sums[0])

    @property
    def substitutions(self) -> int:
        return int(self.sums[1])

    @property
    def deletions(self) -> int:
        return int(self.sums[2])

    @property
    def insertions(self) -> int:
        return int(self.sums[3])


@dataclass(frozen=True, kw_only=True)
class ErrorRate(TextMetric[ErrorRateResult]):
    """What WER and CER share, which is all but their unit."""

    pickle_format = TextMetric.pickle_format.then(adding(skip_empty=False))
    result_type = ErrorRateResult
    checks = (*TextMetric.checks, unread_alternatives, other_style, uncounted_spaces)
    flags: ClassVar[tuple[Flag, ...]] = (
        *TEXT_FLAGS,
        LOWERCASE,
        Flag(
            "wer_lowercase",
            "--wer-lowercase",
            help="ignore case, in WER and CER alone",
            action="store_true",
        ),
        Flag("no_punct", "--wer-no-punct", help="delete punctuation, in WER and CER"),
        Flag(
            "skip_empty",
            "--wer-skip-empty",
            help="count nothing where the cleaned reference is empty, in WER and CER",
        ),
    )

    lowercase: bool = False
    no_punct: bool = False
    skip_empty: bool = False

    @classmethod
    def from_flags(cls, values: Mapping[str, Any], *, in_grid: bool = False) -> Self:
        settings = dict(values)
        settings["lowercase"] |= settings.pop("wer_lowercase")
        return super().from_flags(settings)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("skip_empty", self.skip_empty, (False, True))
        _ = self.needs  # checks the other settings

    @property
    def minds_empty_references(self) -> bool:
        return not self.skip_empty

    @property
    def higher_is_better(self) -> bool:
        return False

    @property
    def columns(self) -> int:
        return 4

    @property
    @abstractmethod
    def unit(self) -> Unit: ...

    @cached_property
    def needs(self) -> tuple[PairNeed]:
        return (PairNeed(self.unit, self.aligner.cost),)

    @property
    def aligner(self) -> Aligner:
        return Aligner(self.name, self.skip_empty)

    def rows(self, answers: Sequence[Pairs]) -> Int64s:
        return self.aligner.counts(*answers)

    def formula(self, rows: Array, sentences: bool) -> Floats:
        hits, substitutions, deletions, insertions = rows.T
        missed = substitutions + deletions
        # With no reference word at all, jiwer's rate is the number of insertions.
        rates: Floats = (missed + insertions) / np.maximum(hits + missed, 1)
        return 100 * rates

    def caveats(self, sums: Array) -> Iterator[Finding]:
        if self.skip_empty and not sums.any():
            problem = "every reference is empty and was skipped, so the score of 0 means nothing"
            yield Caveat(problem, shared=True)

    def details(self, rows: Array, sentences: bool) -> Template:
        return "(hits = %d sub = %d del = %d ins = %d)", list(rows.T)

    def fields(self, source: Source) -> Fields:
        origin = source.origin or Origin(
            getattr(self.unit, "label", "none"), self.lowercase, self.normalize
        )
        return {
            "nrefs": source.references,
            "case": case_label(origin.lowercase),
            "tok": None if origin.tokenizer == "none" else origin.tokenizer,
            "punct": "no" if self.no_punct else "yes",
            "normalize": origin.normalize,
            "compounds": "merged" if self.aligner.merge_compounds else None,
            "empty-refs": "skipped" if self.skip_empty else None,
        }


@dataclass(frozen=True, kw_only=True)
class WER(ErrorRate):
    """The word error rate's settings; `fastbleu.wer` describes them."""

    pickle_format = ErrorRate.pickle_format.then(adding(tokenize="none", merge_compounds=False))
    command_names: ClassVar = {"wer": {}}
    flags = (
        *ErrorRate.flags,
        Flag(
            "tokenize",
            "--wer-tokenize",
            help="none cuts at spaces, and mixed also at each character of a script without them",
            metavar="NAME",
        ),
        Flag(
            "merge_compounds",
            "--wer-merge-compounds",
            help="let adjacent words match the one word that they spell, as in white paper",
        ),
    )

    tokenize: Tokenizer = "auto"
    merge_compounds: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("merge_compounds", self.merge_compounds, (False, True))

    @property
    def aligner(self) -> Aligner:
        return Aligner(self.name, self.skip_empty, self.merge_compounds)

    def with_alternatives_picked(self, corpus: Corpus) -> Corpus:
        if self.merge_compounds:
            raise no_choice("WER with merged compounds")
        return with_closest_wordings(corpus, self.unit)

    def choices(self, writing: Writing) -> dict[str, Any]:
        if self.tokenize != "auto":
            return {}
        return {"tokenize": "none" if writing.script.has_spaces else "mixed"}

    @cached_property
    def unit(self) -> Unit:
        return TranscriptWords(
            tokenize=self.usual("tokenize"),
            lowercase=self.lowercase,
            no_punct=self.no_punct,
            **self.preparation,
        )

    @property
    def name(self) -> str:
        return "WER"


class CER(ErrorRate):
    """The character error rate's settings; `fastbleu.cer` describes them."""

    command_names: ClassVar = {"cer": {}}

    @cached_property
    def unit(self) -> Unit:
        return TranscriptCharacters(
            lowercase=self.lowercase,
            no_punct=self.no_punct,
            every_space=self.as_is,
            **self.preparation,
        )

    @property
    def name(self) -> str:
        return "CER"
