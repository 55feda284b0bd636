"""The n-grams behind one segment's BLEU.

Every count and score in an explanation is the engine's. The engine keeps no n-gram as text, so
they are listed here, from its own tokens.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from fastbleu.engine.counting import count
from fastbleu.errors import InputError
from fastbleu.inputs.align import align
from fastbleu.metrics.bleu import BLEU
from fastbleu.metrics.overlap import Overlap
from fastbleu.reports.explanation import Explanation, NGram
from fastbleu.text.texts import Texts

# In a hypothesis with all its references. Each n-gram is printed, so nobody could read more.
MAX_EXPLAINED_TOKENS = 20_000


def explain(
    hypothesis: str, references: Sequence[str], bleu: BLEU, overlap: Overlap
) -> Explanation:
    """Score an admitted segment as a sentence, and list the n-grams of each order."""
    spans = bleu.unit.cut(Texts.of([hypothesis, *references]))
    if len(spans.starts) > MAX_EXPLAINED_TOKENS:
        raise InputError(
            f"this segment has {len(spans.starts):,} tokens, past the limit of "
            f"{MAX_EXPLAINED_TOKENS:,} for an explanation: explain a part of it"
        )
    hypothesis_tokens, *reference_tokens = (
        spans.words(slice(*row)) for row in pairwise(spans.offsets)
    )
    bleu = bleu.for_sentences()
    ngrams = [
        _ngrams(hypothesis_tokens, reference_tokens, order)
        for order in range(1, bleu.max_order + 1)
    ]
    tallies = count(align([hypothesis], [list(references)]), [bleu, overlap], keep=True)
    results = tallies[0].result(bleu), tallies[1].result(overlap)
    return Explanation(hypothesis_tokens, reference_tokens, ngrams, *results)


def _ngrams(hypothesis: list[str], references: list[list[str]], order: int) -> list[NGram]:
    def counts(tokens: list[str]) -> Counter[tuple[str, ...]]:
        return Counter(zip(*(tokens[start:] for start in range(order)), strict=False))

    allowed: dict[tuple[str, ...], int] = {}
    for reference in references:
        for tokens, found in counts(reference).items():
            allowed[tokens] = max(found, allowed.get(tokens, 0))
    return [
        NGram(tokens, found, allowed.get(tokens, 0)) for tokens, found in counts(hypothesis).items()
    ]
