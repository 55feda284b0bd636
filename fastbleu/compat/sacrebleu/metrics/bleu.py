"""sacrebleu's `BLEU` class and its score."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from fastbleu.arrays import Array
from fastbleu.compat.sacrebleu.metrics.base import (
    Metric,
    Score,
    Signature,
    Streams,
    checked_row,
)
from fastbleu.compat.sacrebleu.tokenizers import BY_NAME, NamedTokenizer
from fastbleu.errors import warn
from fastbleu.metrics import bleu as core
from fastbleu.tokenizers import external
from fastbleu.tokenizers.units import Tokenizer

__all__ = ["BLEU", "MAX_NGRAM_ORDER", "BLEUScore", "BLEUSignature"]

MAX_NGRAM_ORDER = 4

BLEUSignature = Signature


# Subclasses are not among these, since they may cut in their own way.
_KERNEL_TOKENIZERS = {NamedTokenizer, *BY_NAME.values()}


def _get_tokenizer(name: str) -> Callable[[], NamedTokenizer]:
    """evaluate's SARI and WikiSplit metrics reach a tokenizer by this private name."""
    if name in BY_NAME and name not in ("char", "none"):  # here those leave single spaces only
        return BY_NAME[name]
    return functools.partial(NamedTokenizer, name)


@dataclass(frozen=True, eq=False)
class _ByIdentity:
    """Any callable as a key, even one that cannot be hashed or that equals others."""

    function: Callable[[str], Any]

    def __call__(self, line: str) -> Any:
        return self.function(line)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ByIdentity) and other.function is self.function

    def __hash__(self) -> int:
        return id(self.function)

    @property
    def __name__(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)


class BLEUScore(Score):
    def __init__(
        self,
        score: float,
        counts: list[Any],
        totals: list[Any],
        precisions: list[float],
        bp: float,
        sys_len: int,
        ref_len: int,
    ) -> None:
        super().__init__("BLEU", score)
        self.counts = counts
        self.totals = totals
        self.precisions = precisions
        self.bp = bp
        self.sys_len = sys_len
        self.ref_len = ref_len
        self.ratio = sys_len / ref_len if ref_len else 0
        self._verbose = core.describe(precisions, bp, sys_len, ref_len)
        self.prec_str = self._verbose.partition(" ")[0]


class BLEU(Metric[BLEUScore]):
    """BLEU with sacrebleu's options. `references` are kept, and tokenized only once."""

    SMOOTH_DEFAULTS: ClassVar = {"none": None, "floor": 0.1, "add-k": 1, "exp": None}
    TOKENIZERS = tuple(name for name in external.NAMES if name in BY_NAME)
    TOKENIZER_DEFAULT = "13a"

    _tokenizer_signature: str | None = None

    def __init__(
        self,
        lowercase: bool = False,
        force: bool = False,
        tokenize: str | None = None,
        smooth_method: str = "exp",
        smooth_value: float | None = None,
        max_ngram_order: int = MAX_NGRAM_ORDER,
        effective_order: bool = False,
        trg_lang: str = "",
        references: Streams | None = None,
    ) -> None:
        usual = external.for_language(trg_lang)
        if tokenize is None:
            tokenize = usual
        elif usual not in (tokenize, self.TOKENIZER_DEFAULT):
            warn(f"{trg_lang!r} is usually scored with the tokenizer {usual!r}, not {tokenize!r}")
        self.trg_lang = trg_lang
        self.lowercase = lowercase
        self.smooth_method = smooth_method
        self.smooth_value = smooth_value
        self.max_ngram_order = max_ngram_order
        self.effective_order = effective_order
        self.tokenizer: Any = tokenize if callable(tokenize) else _get_tokenizer(tokenize)()
        super().__init__(references, force)

    @property
    def tokenizer_signature(self) -> str:
        return self._tokenizer_signature or self._settings().unit.label

    @tokenizer_signature.setter
    def tokenizer_signature(self, label: str) -> None:
        self._tokenizer_signature = label

    @staticmethod
    def compute_bleu(
        correct: Sequence[float],
        total: Sequence[float],
        sys_len: int,
        ref_len: int,
        smooth_method: str = "none",
        smooth_value: float | None = None,
        effective_order: bool = False,
        max_ngram_order: int = MAX_NGRAM_ORDER,
    ) -> BLEUScore:
        """BLEU from matches and totals for each order, and the two lengths."""
        settings = _settings_for(
            "13a", False, smooth_method, smooth_value, max_ngram_order, bool(effective_order)
        )
        stats = [sys_len, ref_len, *correct[:max_ngram_order], *total[:max_ngram_order]]
        return _score_of(settings, checked_row(stats, settings))

    def _settings(self) -> core.BLEU:
        tokenizer = self.tokenizer
        return _settings_for(
            tokenizer.name if type(tokenizer) in _KERNEL_TOKENIZERS else _ByIdentity(tokenizer),
            bool(self.lowercase),
            self.smooth_method,
            self.smooth_value,
            self.max_ngram_order,
            bool(self.effective_order),
        )

    def _preprocess_segment(self, sent: str) -> str:
        return self.tokenizer((sent.lower() if self.lowercase else sent).rstrip())  # type: ignore[no-any-return]

    def _settings_after_preprocessing(self) -> core.BLEU:
        return replace(self._settings(), tokenize="none", lowercase=False)

    def _score_of(self, settings: core.BLEU, sums: Array) -> BLEUScore:
        return _score_of(settings, sums)


@functools.lru_cache(maxsize=64, typed=True)
def _settings_for(
    tokenize: Tokenizer,
    lowercase: bool,
    smooth: str,
    smooth_value: float | None,
    max_order: int,
    effective_order: bool,
) -> core.BLEU:
    return core.BLEU(
        tokenize=tokenize,
        lowercase=lowercase,
        smooth=smooth,
        # sacrebleu ignores a value that its method has no use for, and clients pass one.
        smooth_value=smooth_value if core.SMOOTHING.get(smooth) else None,
        max_order=max_order,
        # Every row is scored as a corpus, for which None means off, with a hint when that gives 0.
        effective_order=effective_order or None,
    )


def _score_of(settings: core.BLEU, sums: Array) -> BLEUScore:
    whole = sums.dtype.kind == "i"
    scores, parts = (
        settings.evaluate(sums[None], False) if whole else settings.evaluate_fractions(sums)
    )
    *precisions, penalty = parts.tolist()[0]
    length, reference_length, *counts = sums.tolist()
    matches, totals = counts[: settings.max_order], counts[settings.max_order :]
    if settings.smooth == "add-k" and any(matches):
        # sacrebleu reports its counts with k added.
        k = 1 if settings.smooth_value is None else settings.smooth_value
        for side in (matches, totals):
            side[1:] = [value + k for value in side[1:]]
    return BLEUScore(
        scores.item(), matches, totals, precisions, penalty, int(length), int(reference_length)
    )
