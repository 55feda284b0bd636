"""rouge-score's scorer: one prediction at a time, with the reference first."""

import importlib
from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate, count
from typing import Any

import numpy as np

from fastbleu.checks.collector import Collector, Stance
from fastbleu.checks.markers import marker_in
from fastbleu.checks.review import findings_in_segment
from fastbleu.checks.sample import SAMPLED_SEGMENTS
from fastbleu.compat.rouge_score import scoring, tokenizers
from fastbleu.errors import InputError
from fastbleu.kernels import SLACK
from fastbleu.limits import MAX_SUBSEQUENCE_CELLS, MAX_SUMMARY_CELLS
from fastbleu.matching.pairs import Pairs
from fastbleu.matching.subsequences import Sentences, subsequence_hits
from fastbleu.metrics.rouge import ROUGE, VARIANTS
from fastbleu.text.sequences import Sequences

__all__ = ["RougeScorer"]

Words = Sequence[Hashable]

_VARIANT_OF = {f"rouge{variant}": variant for variant in VARIANTS}
_ONE_GROUP = np.arange(2)
_BOTH_ROWS = _ONE_GROUP[:1], _ONE_GROUP[1:]
_PADDING = [0] * SLACK

# The default tokenizer in fastbleu's terms, without and with sentences that end at line feeds.
_WHOLE_TEXTS = ROUGE(tokenize="ascii")
_BY_LINE = ROUGE(tokenize="ascii", variant="Lsum", split_sentences=False)


class RougeScorer(scoring.BaseScorer):
    """`rouge_types` are "rouge1" to "rouge9", "rougeL" and "rougeLsum".

    A `tokenizer` replaces the default one and its stemmer. Lsum's sentences end at line feeds, or
    with `split_summaries` where NLTK's `sent_tokenize` says, which needs NLTK and its model.
    """

    _examined = 0

    def __init__(
        self,
        rouge_types: Sequence[str],
        use_stemmer: bool = False,
        split_summaries: bool = False,
        tokenizer: Any = None,
    ) -> None:
        self.rouge_types = rouge_types
        self._split_summaries = split_summaries
        self._tokenizer = tokenizer or tokenizers.DefaultTokenizer(use_stemmer)

    def score(self, target: str, prediction: str) -> dict[str, scoring.Score]:
        """Each type's precision, recall and F."""
        variants = {name: _variant(name) for name in self.rouge_types}
        orders = [variant for variant in variants.values() if isinstance(variant, int)]
        found: dict[int | str, scoring.Score] = {}
        wholes = [prediction], [target]
        if self._examined < SAMPLED_SEGMENTS:
            self._examine(target, prediction)
        if "rougeLsum" in variants:
            lines = self._sentences(prediction), self._sentences(target)
            if lines == wholes:
                variants["rougeLsum"] = "L"
            else:
                found["Lsum"] = self._pair(*lines).by_subsequence()
        if orders or "L" in variants.values():
            pair = self._pair(*wholes)
            if orders:
                found.update(pair.by_ngrams(orders))
            if "L" in variants.values():
                found["L"] = pair.by_subsequence()
        return {name: found[variant] for name, variant in variants.items()}

    def score_multi(self, targets: Iterable[str], prediction: str) -> dict[str, scoring.Score]:
        """For each type, the score against the target with the best F; the first wins a tie."""
        if isinstance(targets, str):
            raise InputError("score_multi takes a list of targets", hint="for one, call score")
        each = [self.score(target, prediction) for target in targets]
        if not each:
            raise InputError("score_multi needs at least one target")
        return {
            name: max((scores[name] for scores in each), key=lambda score: score.fmeasure)
            for name in self.rouge_types
        }

    def _examine(self, target: str, prediction: str) -> None:
        """Warn where `fastbleu.rouge` would give another number. A scorer's first pairs will do."""
        self._examined += 1
        are_strings = isinstance(target, str) and isinstance(prediction, str)
        if not are_strings or type(self._tokenizer) is not tokenizers.DefaultTokenizer:
            return
        text = f"{prediction} {target}"
        by_line = "rougeLsum" in self.rouge_types and not self._split_summaries
        if (by_line and "\n" not in target) or not text.isascii() or marker_in(text):
            found = findings_in_segment((prediction, target), _BY_LINE if by_line else _WHOLE_TEXTS)
            Collector(Stance.PEER).report(found)

    def _sentences(self, text: str | bytes) -> list[str]:
        if self._split_summaries:
            lines = importlib.import_module("nltk").sent_tokenize(text)
        else:
            lines = (text.decode() if isinstance(text, bytes) else text).split("\n")
        return list(filter(None, lines))

    def _pair(self, predicted: list[str], target: list[str]) -> "_Pair":
        return _Pair(list(map(self._tokenizer.tokenize, predicted + target)), len(predicted))


class _Pair:
    """Sentences as ids: the first `predicted` are the hypothesis, and the rest the reference."""

    def __init__(self, sentences: list[Words], predicted: int) -> None:
        numbers: dict[Hashable, int] = {}
        ids: list[int] = []
        for words in sentences:
            ids += map(numbers.setdefault, words, count(len(ids)))
        bounds = [0, *accumulate(map(len, sentences))]
        middle = bounds[predicted]
        self._lengths = middle, len(ids) - middle
        self._sentences = Sentences(
            np.array(ids + _PADDING, np.int32),
            np.array(bounds),
            np.array([0, predicted, len(sentences)]),
        )
        self._sides = Pairs(
            Sequences(self._sentences.ids, np.array([0, middle])),
            Sequences(self._sentences.ids, np.array([middle, len(ids)])),
            _ONE_GROUP,
        )

    def by_ngrams(self, orders: list[int]) -> dict[int | str, scoring.Score]:
        (hits,) = self._sides.matches(max(orders), merged=True).counts.tolist()
        return {order: self._score(hits[order - 1], order) for order in orders}

    def by_subsequence(self) -> scoring.Score:
        limit = MAX_SUMMARY_CELLS if len(self._sentences.bounds) > 3 else MAX_SUBSEQUENCE_CELLS
        self._sides.check_cells(limit, "ROUGE")
        hits = subsequence_hits(self._sentences, self._sentences, _BOTH_ROWS)
        return self._score(hits.item(), 1)

    def _score(self, hits: int, order: int) -> scoring.Score:
        precision = hits / max(self._lengths[0] - order + 1, 1)
        recall = hits / max(self._lengths[1] - order + 1, 1)
        return scoring.Score(precision, recall, scoring.fmeasure(precision, recall))


def _variant(name: str) -> int | str:
    if name not in _VARIANT_OF:
        raise InputError(
            f"Invalid rouge type: {name}", hint="list some of rouge1 to rouge9, rougeL, rougeLsum"
        )
    return _VARIANT_OF[name]


def _score_lcs(target_tokens: Words, prediction_tokens: Words) -> scoring.Score:
    """ROUGE-L of tokens. It is private in rouge-score too, but Self-Instruct's filters call it."""
    return _Pair([prediction_tokens, target_tokens], 1).by_subsequence()
