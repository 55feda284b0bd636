"""Every text metric. The commands and the contract test know metrics only through this list."""

from typing import Any

from fastbleu.metrics.anls import ANLS
from fastbleu.metrics.bleu import BLEU, NumberedBLEU
from fastbleu.metrics.chrf import ChrF
from fastbleu.metrics.cider import CIDEr
from fastbleu.metrics.meteor import METEOR
from fastbleu.metrics.overlap import Overlap
from fastbleu.metrics.rouge import ROUGE
from fastbleu.metrics.squad import ExactMatch, TokenF1
from fastbleu.metrics.ter import TER
from fastbleu.metrics.text import TextMetric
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
    METEOR,
    CIDEr,
)

# The class behind each name that `-m` takes.
BY_NAME = {name: kind for kind in TEXT_METRICS for name in kind.command_names}

# Names that `-m` takes for several metrics: each one's class, and the settings that are fixed.
SETS: dict[str, list[tuple[type[TextMetric[Any]], dict[str, Any]]]] = {
    "coco": [
        *((NumberedBLEU, {"variant": "coco", "max_order": order}) for order in range(1, 5)),
        (ROUGE, {"variant": "coco"}),
        (CIDEr, {}),
    ]
}
