"""Translation edit rate (Snover et al., 2006), as sacrebleu computes it.

A row is: the fewest edits over a segment's references, then their mean length as whole words and
as the rest in `PARTS` of a word.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Floats, Int32s, Int64s
from fastbleu.checks.scripts import idle_asian_support
from fastbleu.checks.writing import Script, Writing
from fastbleu.errors import Hint, InputError, check_choice
from fastbleu.limits import MAX_TER_WORDS
from fastbleu.matching.pairs import Pairs
from fastbleu.metrics.base import Fields, Result, Source
from fastbleu.metrics.flags import TEXT_FLAGS, Flag
from fastbleu.metrics.needs import PairNeed
from fastbleu.metrics.text import TextMetric
from fastbleu.metrics.words import case_label
from fastbleu.parallel import stop_if_abandoned
from fastbleu.stored import adding
from fastbleu.text.sequences import Sequences
from fastbleu.tokenizers.tercom import NORMALIZED, TercomWords

# Every count of references up to 24 divides it, and a billion times as much still fits int64.
PARTS = 5_354_228_880

# sacrebleu gives up the search for moves once it has tried this many for one pair.
_BUDGET = 1000

# The two settings that together make a word of each Chinese character.
_FOR_IDEOGRAPHS = ("normalized", "asian_support")

_SWITCH: dict[str, Any] = {"action": "store_true", "default": None}

_TOKENIZERS = ("auto", "tercom", "mixed")


def reference_lengths(rows: Array) -> Floats:
    """The mean reference length in each row, or the sum of those in a sum of rows."""
    whole, parts = rows[..., 1], rows[..., 2]
    # One division rounds a segment's mean as sacrebleu's does.
    return np.where(parts, (whole * float(PARTS) + parts) / PARTS, whole)


class TERResult(Result["TER"]):
    @property
    def edits(self) -> int:
        """Insertions, deletions, substitutions and moves: sacrebleu's `num_edits`."""
        return int(self.sums[0])

    @property
    def reference_length(self) -> float:
        """The sum of each segment's mean reference length: sacrebleu's `ref_length`."""
        return float(reference_lengths(self.sums))


@dataclass(frozen=True, kw_only=True)
class TER(TextMetric[TERResult]):
    """TER's settings; `fastbleu.ter` describes them."""

    result_type = TERResult
    pickle_format = TextMetric.pickle_format.then(adding(tokenize="tercom"))
    checks = (idle_asian_support, *TextMetric.checks)
    command_names: ClassVar = {"ter": {}}
    short_names: ClassVar = {"tok": "t", "norm": "nr", "punct": "pn", "asian": "as"}
    flags = (
        *TEXT_FLAGS,
        Flag(
            "tokenize",
            "--ter-tokenize",
            help="mixed also makes a word of each character of a script without spaces",
            choices=_TOKENIZERS,
        ),
        Flag("case_sensitive", "--ter-case-sensitive", help="tell upper case from lower"),
        Flag("normalized", "--ter-normalized", help="split off punctuation and 's", **_SWITCH),
        Flag("no_punct", "--ter-no-punct", help='delete . , ? : ; ! " ( and )'),
        Flag(
            "asian_support",
            "--ter-asian-support",
            help="extend those two flags to Chinese characters and Asian punctuation",
            **_SWITCH,
        ),
    )

    tokenize: str = "auto"
    case_sensitive: bool = False
    normalized: bool | None = None
    no_punct: bool = False
    asian_support: bool | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("case_sensitive", "no_punct"):
            check_choice(name, getattr(self, name), (False, True))
        for name in _FOR_IDEOGRAPHS:
            check_choice(name, getattr(self, name), (None, False, True))
        check_choice("tokenize", self.tokenize, _TOKENIZERS)
        if isinstance(self.normalize, bool):
            raise InputError(
                "normalize takes a Unicode normal form, such as 'NFC'",
                hint=Hint.naming(
                    "for sacrebleu's option, use {}", NORMALIZED._replace(value=self.normalize)
                ),
            )
        _ = self.needs  # checks the normal form

    def choices(self, writing: Writing) -> dict[str, Any]:
        unnamed = [name for name in _FOR_IDEOGRAPHS if getattr(self, name) is None]
        if self.tokenize != "auto":
            return dict.fromkeys(unnamed, False)
        is_refused = self.normalized is False or self.asian_support is False
        has_ideographs = writing.script in (Script.CHINESE, Script.JAPANESE)
        is_mixed = not (writing.script.has_spaces or has_ideographs)
        choices: dict[str, Any] = dict.fromkeys(unnamed, has_ideographs and not is_refused)
        return {"tokenize": "mixed" if is_mixed else "tercom"} | choices

    @property
    def name(self) -> str:
        return "TER"

    @property
    def columns(self) -> int:
        return 3

    @property
    def higher_is_better(self) -> bool:
        return False

    @cached_property
    def needs(self) -> tuple[PairNeed, ...]:
        words = TercomWords(
            lowercase=not self.case_sensitive,
            normalized=bool(self.normalized),
            no_punct=self.no_punct,
            asian_support=bool(self.asian_support),
            mixed=self.tokenize == "mixed",
            **self.preparation,
        )
        return (PairNeed(words, _cost),)

    def rows(self, answers: Sequence[Pairs]) -> Int64s:
        (pairs,) = answers
        edits, lengths = _edits_and_lengths(pairs)
        rows = np.zeros((len(pairs.groups) - 1, 3), np.int64)
        if len(rows) == len(edits):
            rows[:, 0], rows[:, 1] = edits, lengths
            return rows
        firsts, counts = pairs.groups[:-1], np.diff(pairs.groups)
        rows[:, 0] = np.minimum.reduceat(edits, firsts)
        rows[:, 1], rest = np.divmod(np.add.reduceat(lengths, firsts), counts)
        rows[:, 2] = (rest * PARTS + counts // 2) // counts
        return rows

    def formula(self, rows: Array, sentences: bool) -> Floats:
        edits, lengths = rows[:, 0], reference_lengths(rows)
        # Against empty references, any output at all scores 100.
        rates: Floats = (edits > 0).astype(float)
        np.divide(edits, lengths, out=rates, where=lengths > 0)
        return 100 * rates

    def fields(self, source: Source) -> Fields:
        origin = source.origin
        return {
            "nrefs": source.references,
            "case": case_label(origin.lowercase if origin else not self.case_sensitive),
            "tok": origin.tokenizer if origin else self.usual("tokenize"),
            "norm": "yes" if self.normalized else "no",
            "punct": "no" if self.no_punct else "yes",
            "asian": "yes" if self.asian_support else "no",
            "normalize": origin.normalize if origin else self.normalize,
        }


def _cost(ours: Floats, theirs: Floats) -> Floats:
    """Moves grow with the product of the lengths, up to the budget. Each takes some 50 rows."""
    return 10 * (ours + theirs) + np.minimum(ours * theirs, 50.0 * _BUDGET)


def _located(side: Sequences, rows: Int64s) -> tuple[Int32s, Int64s, Int64s]:
    """The ids, and where each of these rows starts in them and how long it is."""
    starts = side.offsets[rows]
    return side.ids, starts, side.offsets[rows + 1] - starts


def _edits_and_lengths(pairs: Pairs) -> tuple[Int64s, Int64s]:
    """Each pair's edits, and its reference's length."""
    our_rows, their_rows = pairs.rows
    ours, theirs = _located(pairs.hypotheses, our_rows), _located(pairs.references, their_rows)
    longer_sides = np.maximum(ours[2], theirs[2])
    longest = int(longer_sides.max(initial=0))
    if longest > MAX_TER_WORDS:
        segment = np.searchsorted(pairs.groups, longer_sides.argmax(), "right")
        raise InputError(
            f"a text has {longest:,} words, past TER's limit of {MAX_TER_WORDS:,}",
            place=None if pairs.first is None else f"segment {pairs.first + segment:,}",
            hint="split it into shorter segments",
        )
    size = longest + 1
    rows, paths = np.empty((size, 7), np.int64), np.empty(2 * size, np.int64)
    lines, moves = np.empty(5 * size, np.int32), np.empty(_BUDGET, np.int64)
    edits, done = np.empty(len(our_rows), np.int64), 0
    while done < len(edits):
        stop_if_abandoned()
        done = kernels.ter.count_edits(*ours, *theirs, done, rows, paths, lines, moves, edits)
    return edits, theirs[2]
