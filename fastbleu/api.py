"""The text metrics' functions: each builds its settings and calls the engine."""

import functools
import os
from collections.abc import Iterable, Sequence
from typing import Any, cast

from fastbleu.checks.review import Review
from fastbleu.engine.counting import count, results_of, text_metrics
from fastbleu.inputs.align import align
from fastbleu.metrics.anls import ANLS
from fastbleu.metrics.base import Outcome, Result
from fastbleu.metrics.bleu import BLEU, BLEUResult
from fastbleu.metrics.chrf import ChrF, ChrFResult
from fastbleu.metrics.cider import CIDEr
from fastbleu.metrics.meteor import METEOR
from fastbleu.metrics.overlap import Overlap, OverlapResult
from fastbleu.metrics.rouge import ROUGE, RougeResult
from fastbleu.metrics.squad import ExactMatch, TokenF1
from fastbleu.metrics.ter import TER, TERResult
from fastbleu.metrics.text import TextMetric
from fastbleu.metrics.wer import CER, WER, ErrorRateResult
from fastbleu.tokenizers.cleaning import Clean
from fastbleu.tokenizers.units import Tokenizer


def score(
    hypotheses: Any,
    references: Any,
    metrics: Iterable[TextMetric[Any]],
    *,
    workers: int | None = None,
    progress: bool = False,
) -> list[Any]:
    """A result for each metric. Metrics that split text alike share that work and their counts.

    `references[i]` belongs to `hypotheses[i]`: one item of the hypothesis's kind (a string, a
    token list, a row of ids) or a list of them, with None for a missing one. `workers` is the
    number of threads, by default one for each core. `progress` draws a bar on a terminal.

    Every text metric has these settings, which apply in this order:

    normalize: a Unicode normal form, such as "NFC".
    extract: a regular expression. Only its last match in each hypothesis is scored, or that
        match's first group. It reads what a "reasoning" step leaves.
    clean: a step for both sides, or a list of them: a name such as "tags", "reasoning" or
        "speech", or a function from a string to a string.
    as_is: score the input literally, where it would be repaired or refused.
    """
    review = Review(text_metrics(metrics))
    corpus = review.admit(align(hypotheses, references, review.given), workers=workers)
    tallies = count(corpus, review.metrics, keep=True, workers=workers, progress=progress)
    return results_of(tallies, review.metrics, review, workers)


def _score(
    kind: type[TextMetric[Outcome]],
    hypotheses: Any,
    references: Any,
    workers: int | None,
    progress: bool,
    **settings: Any,
) -> Outcome:
    """Each function below passes all its arguments, which are those of its settings class."""
    # METEOR's settings also depend on which WordNet is found at the time.
    is_usual = kind is not METEOR and all(
        settings[name] is getattr(kind, name) for name in settings
    )
    metric = _usual(kind) if is_usual else kind(**settings)
    (result,) = score(hypotheses, references, [metric], workers=workers, progress=progress)
    return cast(Outcome, result)


@functools.cache
def _usual(kind: Any) -> Any:
    """Making and choosing settings takes as long as scoring a few sentences."""
    return kind()


def bleu(
    hypotheses: Any,
    references: Any,
    *,
    tokenize: Tokenizer = "auto",
    lowercase: bool = False,
    normalize: str | None = None,
    clean: Clean = None,
    extract: str | None = None,
    as_is: bool = False,
    max_order: int = 4,
    weights: Sequence[float] | None = None,
    smooth: str = "exp",
    smooth_value: float | None = None,
    effective_order: bool | None = None,
    ref_length: str = "closest",
    variant: str = "sacrebleu",
    workers: int | None = None,
    progress: bool = False,
) -> BLEUResult:
    """Corpus and sentence BLEU from 0 to 100, equal to sacrebleu's. `score` describes the input.

    tokenize: a tokenizer's name, or a function from a string to its tokens. For strings only.
        "auto" chooses by the script of the references.
    weights: one for each order, in place of equal ones; their number sets `max_order`.
    smooth: "exp", "floor" (`smooth_value` 0.1), "add-k" (`smooth_value` 1) or "none".
    effective_order: leave out orders with no n-gram. None means for sentence scores, and for a
        corpus whose references are all shorter than the order.
    ref_length: of several references, the "closest" in length or the "shortest".
    variant: "evaluate" or "coco" gives that scorer's formula, still from 0 to 100.
    """
    return _score(BLEU, **locals())


def chrf(
    hypotheses: Any,
    references: Any,
    *,
    char_order: int = 6,
    word_order: int = 0,
    beta: float = 2,
    lowercase: bool = False,
    whitespace: bool = False,
    eps_smoothing: bool = False,
    normalize: str | None = None,
    clean: Clean = None,
    extract: str | None = None,
    as_is: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> ChrFResult:
    """Corpus and sentence chrF of strings, from 0 to 100, equal to sacrebleu's.

    word_order: 2 gives chrF++.
    beta: how many times recall outweighs precision.
    whitespace: count whitespace as characters.
    eps_smoothing: average F over all orders, as the original script does.
    """
    return _score(ChrF, **locals())


def overlap(
    hypotheses: Any,
    references: Any,
    *,
    order: int = 1,
    beta: float = 1,
    tokenize: Tokenizer = "auto",
    lowercase: bool = False,
    normalize: str | None = None,
    clean: Clean = None,
    extract: str | None = None,
    as_is: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> OverlapResult:
    """Clipped precision, recall and F-beta of word n-grams of one `order`, from 0 to 100.

    Each segment is scored against its reference with the best F, the first on a tie.
    """
    return _score(Overlap, **locals())


def ter(
    hypotheses: Any,
    references: Any,
    *,
    tokenize: str = "auto",
    case_sensitive: bool = False,
    normalized: bool | None = None,
    no_punct: bool = False,
    asian_support: bool | None = None,
    normalize: str | None = None,
    clean: Clean = None,
    extract: str | None = None,
    as_is: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> TERResult:
    """Translation edit rate: edits and moves for each 100 reference words, equal to sacrebleu's.

    tokenize: "tercom", or "mixed" to cut scripts without spaces by character. "auto" chooses by
        the references, and for Chinese and Japanese turns on `normalized` and `asian_support`.
    normalized: split punctuation from words, as Tercom does. `normalize` is a Unicode form.
    no_punct: delete the marks . , ? : ; ! " ( )
    asian_support: extend `normalized` and `no_punct` to Chinese and Japanese.
    """
    return _score(TER, **locals())


def rouge(
    hypotheses: Any,
    references: Any,
    *,
    variant: int | str = "L",
    stem: bool = False,
    tokenize: Tokenizer = "auto",
    sentence_break: str | None = None,
    split_sentences: bool | None = None,
    normalize: str | None = None,
    clean: Clean = None,
    extract: str | None = None,
    as_is: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> RougeResult:
    """The mean of the segments' ROUGE F-scores, each equal to rouge-score's times 100.

    variant: an n-gram order from 1 to 9, "L" or "Lsum"; or "coco", for the ROUGE-L of COCO's
        captions, whose words are those of "ptb".
    stem: compare Porter stems.
    tokenize: "ascii" keeps a-z and digits, and "unicode" every script; or a function.
        "auto" chooses by the references.
    sentence_break: a marker that ends a sentence for Lsum, as a line feed does.
    split_sentences: for Lsum, also end a sentence at its stop. None: if the references need it.
    """
    return _score(ROUGE, **locals())


def cider(
    hypotheses: Any,
    references: Any,
    *,
    corpus: Any = None,
    tokenize: Tokenizer = "auto",
    lowercase: bool = False,
    normalize: str | None = None,
    clean: Clean = None,
    extract: str | None = None,
    as_is: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> Result[CIDEr]:
    """The mean of the segments' CIDEr-D, each equal to pycocoevalcap's times 100.

    corpus: other references, to take the frequencies of n-grams from. Without it they come from
        `references`, so an accumulator, a pool or one segment needs it.
    tokenize: as for `bleu`, but text with spaces is cut by "ptb", as in COCO's scripts.
    """
    return _score(CIDEr, **locals())


def meteor(
    hypotheses: Any,
    references: Any,
    *,
    wordnet: str | os.PathLike[str] | None = None,
    synonyms: bool = True,
    tokenize: Tokenizer = "auto",
    normalize: str | None = None,
    clean: Clean = None,
    extract: str | None = None,
    as_is: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> Result[METEOR]:
    """The mean of the segments' METEOR, each equal to NLTK's times 100. Case is ignored.

    wordnet: WordNet's folder or zip file, if it is not in a usual place.
    synonyms: also pair words that WordNet has as synonyms. Without this, WordNet is not needed.
    """
    return _score(METEOR, **locals())


def wer(
    hypotheses: Any,
    references: Any,
    *,
    tokenize: Tokenizer = "auto",
    lowercase: bool = False,
    no_punct: bool = False,
    merge_compounds: bool = False,
    skip_empty: bool = False,
    normalize: str | None = None,
    clean: Clean = None,
    extract: str | None = None,
    as_is: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> ErrorRateResult:
    """Word error rate: edits for each 100 reference words, equal to jiwer's times 100.

    Words end at any whitespace. Of several references, the one with the fewest edits counts.

    no_punct: delete Unicode punctuation first.
    merge_compounds: adjacent words match the one word that they spell, as in "white paper".
    skip_empty: a segment whose cleaned reference is empty counts nothing.
    """
    return _score(WER, **locals())


def cer(
    hypotheses: Any,
    references: Any,
    *,
    lowercase: bool = False,
    no_punct: bool = False,
    skip_empty: bool = False,
    normalize: str | None = None,
    clean: Clean = None,
    extract: str | None = None,
    as_is: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> ErrorRateResult:
    """Character error rate of strings: `wer` by code point, inner spaces included."""
    return _score(CER, **locals())


def exact_match(
    hypotheses: Any,
    references: Any,
    *,
    raw: bool = False,
    tokenize: str = "auto",
    normalize: str | None = None,
    clean: Clean = None,
    extract: str | None = None,
    as_is: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> Result[Any]:
    """The percentage of hypotheses that equal one of their references, as in SQuAD 2.0.

    Case, ASCII punctuation and the English articles are ignored. A question with an empty list of
    references has no answer, and then only an empty hypothesis is right.

    raw: compare the stripped text as it is, which maths and code need.
    """
    return _score(ExactMatch, **locals())


def token_f1(
    hypotheses: Any,
    references: Any,
    *,
    raw: bool = False,
    tokenize: str = "auto",
    normalize: str | None = None,
    clean: Clean = None,
    extract: str | None = None,
    as_is: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> Result[Any]:
    """SQuAD's F1: the mean F-score of shared words, each against its best reference.

    The text is cleaned as by `exact_match`, unless `raw`.
    """
    return _score(TokenF1, **locals())


def anls(
    hypotheses: Any,
    references: Any,
    *,
    threshold: float = 0.5,
    normalize: str | None = None,
    clean: Clean = None,
    extract: str | None = None,
    as_is: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> Result[Any]:
    """The mean of 1 - d, where d is the edit distance over the longer length, in characters.

    Case and spacing are ignored, and the best reference counts.

    threshold: a segment whose d is this or more scores 0.
    """
    return _score(ANLS, **locals())
