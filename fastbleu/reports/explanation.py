"""Why one pair scored as it did, laid out for a terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fastbleu.errors import counted, printable
from fastbleu.metrics.bleu import BLEUResult
from fastbleu.metrics.overlap import OverlapResult
from fastbleu.reports.colour import Paint
from fastbleu.reports.terminal import terminal_width

LINE_WIDTH = 100
_LABEL_WIDTH = 16


class NGram(NamedTuple):
    """One of the hypothesis's distinct n-grams."""

    tokens: tuple[str, ...]
    occurrences: int  # in the hypothesis
    allowed: int  # its largest count in any one reference

    @property
    def matches(self) -> int:
        return min(self.occurrences, self.allowed)


@dataclass(frozen=True)
class Explanation:
    """The tokens of one segment, its n-grams for each order from 1, and the engine's results."""

    hypothesis: list[str]
    references: list[list[str]]
    ngrams: list[list[NGram]]
    bleu: BLEUResult
    overlap: OverlapResult


def explanation_text(explanation: Explanation, paint: Paint) -> str:
    sections = [
        _tokens(explanation, paint),
        *(_order(explanation, order, paint) for order in range(1, len(explanation.ngrams) + 1)),
        _lengths(explanation, paint),
        _scores(explanation, paint),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections)


def _tokens(explanation: Explanation, paint: Paint) -> Iterator[str]:
    """A token is green if the other side has it too."""
    hypothesis, references = explanation.hypothesis, explanation.references
    sides = [("hypothesis", hypothesis, set().union(*references))]
    for number, reference in enumerate(references, 1):
        label = f"reference {number}" if len(references) > 1 else "reference"
        sides.append((label, reference, set(hypothesis)))
    yield paint("Tokens", "bold")
    for label, tokens, shared in sides:
        items = [(token, "green" if token in shared else "red") for token in tokens]
        yield from _listing(label, items or [("(none)", "red")], paint)


def _order(explanation: Explanation, order: int, paint: Paint) -> Iterator[str]:
    bleu = explanation.bleu
    matches, total = bleu.matches[order - 1], bleu.totals[order - 1]
    precision, raw = bleu.precisions[order - 1], 100 * matches / max(total, 1)
    summary = f"{matches:,} of {total:,} match, precision {raw:.2f}"
    if not total:
        summary = "the hypothesis is too short to have any"
    if f"{precision:.2f}" != f"{raw:.2f}":
        summary += f", smoothed to {precision:.2f}"
    yield f"{paint(f'{order}-grams', 'bold')}: {summary}"

    kinds: dict[str, list[tuple[str, str]]] = {"matched": [], "clipped": [], "unmatched": []}
    for ngram in explanation.ngrams[order - 1]:
        text = f"[{' '.join(ngram.tokens)}]" + (
            f" x{ngram.occurrences}" if ngram.occurrences > 1 else ""
        )
        if not ngram.allowed:
            kinds["unmatched"].append((text, "red"))
        elif ngram.occurrences > ngram.allowed:
            kinds["clipped"].append((f"{text} (counted x{ngram.allowed})", "yellow"))
        else:
            kinds["matched"].append((text, "green"))
    for kind, items in kinds.items():
        if items:
            yield from _listing(kind, items, paint)


def _lengths(explanation: Explanation, paint: Paint) -> Iterator[str]:
    bleu = explanation.bleu
    length, reference_length = bleu.hypothesis_length, bleu.reference_length
    lengths = [len(reference) for reference in explanation.references]
    choice = ""
    if len(lengths) > 1:
        choice = f", the {bleu.metric.ref_length} of {', '.join(map(str, lengths))}"
        as_close = 2 * length - reference_length
        if (
            bleu.metric.ref_length == "closest"
            and as_close > reference_length
            and as_close in lengths
        ):
            choice += " (the shorter wins a tie)"
    if length >= reference_length:
        reason = ", as the hypothesis is not shorter"
    else:
        reason = (
            f" = exp(1 - {reference_length}/{length})" if length else ", as the hypothesis is empty"
        )
    yield paint("Length", "bold")
    yield labelled("hypothesis", counted(length, "token"))
    yield labelled("reference", counted(reference_length, "token") + choice)
    yield labelled("brevity penalty", f"{bleu.brevity_penalty:.4f}{reason}")


def _scores(explanation: Explanation, paint: Paint) -> Iterator[str]:
    bleu, overlap = explanation.bleu, explanation.overlap
    in_hypothesis, in_reference, matched = overlap.sums.tolist()
    unit = "words" if overlap.metric.order == 1 else f"{overlap.metric.order}-grams"
    best = " best" if len(explanation.references) > 1 else ""
    yield paint("Scores", "bold")
    for label, score, reason in [
        ("BLEU", bleu.score, _bleu_reason(bleu)),
        ("precision", overlap.precision, f"{matched} of the hypothesis's {in_hypothesis} {unit}"),
        ("recall", overlap.recall, f"{matched} of the{best} reference's {in_reference} {unit}"),
        (f"F{overlap.fields['beta']}", overlap.score, "of that precision and recall"),
    ]:
        yield labelled(label, f"{paint(f'{score:6.2f}', 'cyan')}  {reason}")
    yield labelled("signature", printable(f"BLEU|{bleu.signature}"))


def _bleu_reason(bleu: BLEUResult) -> str:
    if not any(bleu.matches):
        return "no token matches"
    orders = zip(bleu.precisions, bleu.totals, strict=True)
    used = [precision for precision, total in orders if precision or total]
    if not bleu.score and 0 in bleu.precisions:
        return f"the {bleu.precisions.index(0) + 1}-gram precision is 0"
    mean = "geometric mean of " + ", ".join(f"{precision:.2f}" for precision in used)
    if weights := bleu.fields.get("weights"):
        mean += f", with weights {weights}"
    return f"{bleu.brevity_penalty:.4f} x the {mean}"


def labelled(label: str, text: str) -> str:
    return f"  {label:<{_LABEL_WIDTH}} {text}"


def _listing(label: str, items: Sequence[tuple[str, str]], paint: Paint) -> Iterator[str]:
    """Texts in their colours, wrapped between items."""
    line: list[str] = []
    used = margin = len(labelled(label, ""))
    for text, colour in items:
        shown = printable(text)
        if line and used + terminal_width(shown) > LINE_WIDTH:
            yield labelled(label, " ".join(line))
            label, line, used = "", [], margin
        line.append(paint(shown, colour))
        used += terminal_width(shown) + 1
    yield labelled(label, " ".join(line))
