"""ROUGE-N, ROUGE-L and ROUGE-Lsum (Lin, 2004), as Google's rouge-score computes them.

A row is: hypothesis units, reference units, hits; precision, recall and F in units of 2**-32; and
1, which counts the segments. So a sum of rows gives the means, and one row its exact values.
COCO's ROUGE-L has no one reference to count, so its row opens with what is left of the three
shares instead, in units of 2**-64.
"""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Floats, Int64s
from fastbleu.checks.scripts import lost_letters
from fastbleu.checks.sentences import escaped_breaks, unbroken_sentences
from fastbleu.checks.writing import Script, Writing, tokenizer_for
from fastbleu.errors import InputError, check_choice
from fastbleu.limits import MAX_SUBSEQUENCE_CELLS, MAX_SUMMARY_CELLS
from fastbleu.matching.ngrams import Matches
from fastbleu.matching.pairs import Pairs
from fastbleu.matching.subsequences import Sentences, subsequence_hits
from fastbleu.metrics.base import Fields, Result, Source, Template, text_label
from fastbleu.metrics.best_reference import has_excess_matches
from fastbleu.metrics.flags import TEXT_FLAGS, Flag
from fastbleu.metrics.means import best_shares
from fastbleu.metrics.needs import MatchNeed, Need, PairNeed
from fastbleu.metrics.text import TextMetric
from fastbleu.metrics.words import case_label
from fastbleu.stored import adding
from fastbleu.text.tokens import Origin
from fastbleu.tokenizers.rouge import BUILT_IN, RougeWords
from fastbleu.tokenizers.treebank import PTB
from fastbleu.tokenizers.units import SpaceCutWords, Tokenizer, Words

VARIANTS = (*range(1, 10), "L", "Lsum")  # those of rouge-score

# What follows "ROUGE-" in each variant's name.
_LABELS = {**{variant: variant for variant in VARIANTS}, "coco": "L-coco"}

# A mean is within 2e-8 of float64's on the scale of 100, and int64 holds two billion segments.
_ONE = 1 << 32

_PRECISION, _RECALL, _F = range(3)

_COCO_BETA = 1.2


def _coco_rows(matches: Matches) -> Int64s:
    """The best precision and the best recall may come from two references."""
    ours, theirs, groups, counts = matches
    ours = np.repeat(ours, np.diff(groups))
    hits = counts[:, 0] + (ours + theirs == 0)  # to COCO's scorer, an empty text is one word
    precision, recall = (best_shares(hits / np.maximum(of, 1), groups) for of in (ours, theirs))
    factor = _COCO_BETA**2
    f_score = (1 + factor) * precision * recall / np.where(recall, recall + factor * precision, 1)
    rest, units = np.modf(np.column_stack([precision, recall, f_score]) * _ONE)
    return np.column_stack([rest * _ONE, units, np.ones(len(units))]).astype(np.int64)


def _subsequence_cost(ours: Floats, theirs: Floats) -> Floats:
    return ours * theirs / 32


def _summary_cost(ours: Floats, theirs: Floats) -> Floats:
    return ours * theirs / 8


class RougeResult(Result["ROUGE"]):
    """`score`, `precision` and `recall` are means over the segments."""

    @property
    def precision(self) -> float:
        return float(self.metric.percent(self.sums[None], _PRECISION)[0])

    @property
    def recall(self) -> float:
        return float(self.metric.percent(self.sums[None], _RECALL)[0])

    @property
    def sentence_precisions(self) -> Floats:
        return self.metric.percent(self.statistics, _PRECISION)

    @property
    def sentence_recalls(self) -> Floats:
        return self.metric.percent(self.statistics, _RECALL)


@dataclass(frozen=True, kw_only=True)
class ROUGE(TextMetric[RougeResult]):
    """ROUGE's settings; `fastbleu.rouge` describes them."""

    result_type = RougeResult
    pickle_format = TextMetric.pickle_format.then(adding(split_sentences=False))
    checks = (lost_letters, escaped_breaks, unbroken_sentences, *TextMetric.checks)
    rounding = 2 / _ONE
    command_names: ClassVar = {
        f"rouge{label}": {"variant": variant} for variant, label in _LABELS.items()
    }
    flags = (
        Flag("stem", "--rouge-stem", help="compare Porter stems of English words"),
        Flag(
            "tokenize",
            "--rouge-tokenize",
            help="the letters to keep: a-z, as rouge-score does, or those of every script; "
            "rougeL-coco also takes ptb and none",
            choices=["auto", *BUILT_IN, PTB, "none"],
        ),
        Flag(
            "sentence_break",
            "--rouge-sentence-break",
            help="the text that stands between sentences, such as '<n>'",
            metavar="TEXT",
        ),
        Flag(
            "split_sentences",
            "--rouge-split-sentences",
            help="for Lsum, also end a sentence at its stop (default: if the references need it)",
            action=argparse.BooleanOptionalAction,
        ),
        *TEXT_FLAGS,
    )

    variant: int | str = "L"
    stem: bool = False
    tokenize: Tokenizer = "auto"
    sentence_break: str | None = None
    split_sentences: bool | None = None

    @classmethod
    def from_flags(cls, values: Mapping[str, Any], *, in_grid: bool = False) -> Self:
        """Beside other variants, COCO's is left as its papers have it."""
        plain = {"stem": False, "sentence_break": None} if values.get("variant") == "coco" else {}
        return super().from_flags({**values, **plain})

    def __post_init__(self) -> None:
        super().__post_init__()
        if type(self.variant) not in (int, str) or self.variant not in _LABELS:
            raise InputError(
                "variant must be a whole number from 1 to 9, 'L', 'Lsum' or 'coco', "
                f"not {self.variant!r}"
            )
        check_choice("split_sentences", self.split_sentences, (None, False, True))
        if self.variant == "coco" and (self.stem or self.sentence_break):
            raise InputError("the variant 'coco' has no stems and no sentences")
        _ = self.needs  # checks the other settings

    @property
    def name(self) -> str:
        return f"ROUGE-{_LABELS[self.variant]}"

    @property
    def columns(self) -> int:
        return 7

    def choices(self, writing: Writing) -> dict[str, Any]:
        choices: dict[str, Any] = {}
        if self.tokenize == "auto" and self.variant == "coco":
            choices["tokenize"] = tokenizer_for(writing, PTB)
        elif self.tokenize == "auto":
            choices["tokenize"] = "ascii" if writing.script is Script.LATIN else "unicode"
        is_open = self.variant == "Lsum" and self.split_sentences is None
        if is_open and writing.runs_on and self.sentence_break is None:
            choices["split_sentences"] = True
        return choices

    @property
    def _splits_sentences(self) -> bool:
        return self.variant == "Lsum" and bool(self.split_sentences)

    @cached_property
    def _unit(self) -> RougeWords | Words:
        if (
            self.variant == "coco"
            and isinstance(self.tokenize, str)
            and self.tokenize not in BUILT_IN
        ):
            kind = SpaceCutWords if self.as_is and self.tokenize == "none" else Words
            return kind(tokenize=self.usual("tokenize"), **self.preparation)
        return RougeWords(
            tokenize=self.usual("tokenize"),
            stem=self.stem,
            sentence_break=self.sentence_break,
            by_line=self.variant == "Lsum" and callable(self.tokenize),
            needs_sentences=self.variant == "Lsum",
            declines_rule=self.split_sentences is False,
            split_sentences=self._splits_sentences,
            **self.preparation,
        )

    @cached_property
    def needs(self) -> tuple[Need, ...]:
        if isinstance(self.variant, int):
            return (MatchNeed(self._unit, self.variant, merged=False),)
        cost = _summary_cost if self.variant == "Lsum" else _subsequence_cost
        return (PairNeed(self._unit, cost),)

    def rows(self, answers: Sequence[Any]) -> Int64s:
        (answer,) = answers
        matches: Matches = answer if isinstance(self.variant, int) else self._subsequences(answer)
        if self.variant == "coco":
            return _coco_rows(matches)
        order = self.variant if isinstance(self.variant, int) else 1
        rows = np.empty((len(matches.groups) - 1, self.columns), np.int64)
        kernels.fscore.fill_rouge_rows(*matches, order, _ONE, rows)
        return rows

    def _subsequences(self, pairs: Pairs) -> Matches:
        """Each pair's hits, as if they were matches of order 1."""
        by_sentence = self.variant == "Lsum"
        pairs.check_cells(MAX_SUMMARY_CELLS if by_sentence else MAX_SUBSEQUENCE_CELLS, self.name)
        spans = pairs.spans if by_sentence and pairs.spans else (None, None)
        hypotheses, references = map(Sentences.of, (pairs.hypotheses, pairs.references), spans)
        ours, theirs = pairs.rows
        return Matches(
            pairs.hypotheses.lengths[ours[pairs.groups[:-1]]],
            pairs.references.lengths[theirs],
            pairs.groups,
            subsequence_hits(hypotheses, references, (ours, theirs))[:, None],
        )

    def percent(self, rows: Array, share: int) -> Floats:
        """Each row's mean precision (0), recall (1) or F (2)."""
        if self.variant == "coco":
            total: Floats = rows[:, 3 + share] + rows[:, share] / _ONE
            return 100 * (total / _ONE / np.maximum(rows[:, 6], 1))
        scores = np.empty(len(rows))
        kernels.fscore.score_rouge(rows, share, _ONE, scores)
        return scores

    def formula(self, rows: Array, sentences: bool) -> Floats:
        return self.percent(rows, _F)

    def details(self, rows: Array, sentences: bool) -> Template:
        return "(P = %.1f R = %.1f)", [self.percent(rows, share) for share in (_PRECISION, _RECALL)]

    def impossible(self, rows: Array) -> Array:
        above_one = (rows[:, 3:6] / _ONE > rows[:, 6:]).any(axis=1)
        if self.variant == "coco":
            return np.asarray(above_one)
        return np.asarray(has_excess_matches(rows[:, :3]) | above_one)

    def fields(self, source: Source) -> Fields:
        label = self._unit.label
        origin = source.origin or Origin(label, label in (*BUILT_IN, PTB), self.normalize)
        return {
            "nrefs": source.references,
            "case": case_label(origin.lowercase),
            "tok": origin.tokenizer,
            "stem": "yes" if self.stem else "no",
            "break": text_label(self.sentence_break),
            "split": "rule" if self._splits_sentences else None,
            "normalize": origin.normalize,
        }
