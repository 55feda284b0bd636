"""Every text metric. The commands and the contract test know metrics only through this list."""

from typing import Any

from fastbleu.metrics.anls import ANLS
from fastbleu.metrics.base import TextMetric
from fastbleu.metrics.bleu import BLEU
from fastbleu.metrics.chrf import ChrF
from fastbleu.metrics.overlap import Overlap
from fastbleu.metrics.rouge import ROUGE
from fastbleu.metrics.squad import ExactMatch, TokenF1
from fastbleu.metrics.ter import TER
from fastbleu.metrics.wer import CER, WER

TEXT_METRICS: tuple[type[TextMetric[Any]], ...] = (
    BLEU,
    ChrF,
    Overlap,
    TER,
    ROUGE,
    WER,
    CER,
    ExactMatch,
    TokenF1,
    ANLS,
)

# The class behind each name that `-m` takes.
BY_NAME = {name: kind for kind in TEXT_METRICS for name in kind.command_names}
