"""Checks of the texts that an n-gram model is given, judged on the first few."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fastbleu.arrays import Int64s, offsets_of
from fastbleu.checks.findings import Caveat, Fault, Finding
from fastbleu.checks.writing import Census, may_be_unspaced
from fastbleu.errors import Hint, Option, Place, counted
from fastbleu.matching.hash_tables import Lexicon
from fastbleu.text.texts import Texts

_SAMPLED_TEXTS, _SAMPLED_WORDS, _SAMPLED_BYTES = 50, 1000, 200

# A marker may have been cut into this many tokens.
_EDGE_TOKENS = 9

_STARTS = ("<s>", "<bos>", "<sos>", "[cls]", "<|startoftext|>", "<|begin_of_text|>")
_ENDS = ("</s>", "<eos>", "[sep]", "<|endoftext|>", "<|end_of_text|>")

# Fewer than this many texts or words can look like a mistake by chance.
_TELLING = 3

_WORD_START = "▁"

# It has a digit, but is no number, time, date or ordinal.
_ID = r"(?=.*\d)(?!\W*[\d.,:/]+(st|nd|rd|th|s)?\W*$)(?!\d{4}-\d\d-\d\d\W*$)[\w.:/+-]+"

# How a model's training text may have been changed, and how to change other text likewise.
_FORMS: dict[str, tuple[Callable[[str], str], Hint | str]] = {
    "in lower case": (str.lower, Hint.naming("use {}", Option("lowercase", True))),
    "in upper case": (str.upper, "put the text in upper case first"),
    **{
        f"with {state} accents": (
            partial(unicodedata.normalize, form),  # type: ignore[arg-type]
            Hint.naming("use {}", Option("normalize", form)),
        )
        for state, form in [("composed", "NFC"), ("decomposed", "NFD")]
    },
}


class WordSample(NamedTuple):
    """The words of the first texts that have any. A long text gives its opening and its end."""

    name: str
    rows: dict[int, list[str]]
    from_strings: bool

    @staticmethod
    def of(words: Texts, lengths: Int64s, name: str, from_strings: bool) -> "WordSample":
        lengths = lengths[:_SAMPLED_TEXTS]
        offsets, rows = offsets_of(lengths).tolist(), np.flatnonzero(lengths).tolist()
        opening = _SAMPLED_WORDS // max(len(rows), 1)
        spans = (range(offsets[row], offsets[row + 1]) for row in rows)
        places = [[*span[:opening], *span[opening:][-_EDGE_TOKENS:]] for span in spans]
        taken = words[np.array([at for row in places for at in row], np.int64)]
        read = iter(taken.openings(_SAMPLED_BYTES))
        sampled = ([next(read) for _ in row] for row in places)
        return WordSample(name, dict(zip(rows, sampled, strict=True)), from_strings)

    @property
    def words(self) -> list[str]:
        return [word for row in self.rows.values() for word in row]


class OwnMarker(Finding):
    """A text has a start or end marker. That is a fault where most texts have one."""


class FewMarkers(OwnMarker, Caveat):
    pass


class ManyMarkers(OwnMarker, Fault):
    pass


def own_marker(name: str, row: int, kind: type[OwnMarker] = FewMarkers) -> Finding:
    problem = "this text has a start or end marker, such as <s>, but the model adds its own"
    return kind(problem, place=place_of(name, row), hint="drop it")


def place_of(name: str, row: int) -> Place | str:
    """A row of the argument `texts`, from 0, or a text of a file, from 1."""
    return Place(name, row) if name == "texts" else f"{name}, text {row + 1:,}"


def findings_in_texts(sample: WordSample) -> list[Finding]:
    found = markers(sample), unspaced(sample) or single_words(sample), unsplit_sentences(sample)
    return list(filter(None, found))


def findings_against(lexicon: Lexicon, sample: WordSample) -> list[Finding]:
    """Whether the model learned its words in a form that this text has not been given."""
    checks = leading_ids, uncut, other_form
    return [finding for check in checks if (finding := check(lexicon, sample))]


def markers(sample: WordSample) -> Finding | None:
    def joined(edge: list[str]) -> str:
        return "".join(edge).replace(_WORD_START, "").lower()

    marked = [
        row
        for row, words in sample.rows.items()
        if joined(words[:_EDGE_TOKENS]).startswith(_STARTS)
        or joined(words[-_EDGE_TOKENS:]).endswith(_ENDS)
    ]
    if 2 * len(marked) > len(sample.rows):
        return own_marker(sample.name, marked[0], ManyMarkers)
    # Whoever builds token lists may mean a few.
    return own_marker(sample.name, marked[0]) if marked and sample.from_strings else None


def unspaced(sample: WordSample) -> Finding | None:
    text = " ".join(sample.words)
    if not sample.from_strings or _WORD_START in text or not may_be_unspaced(text):
        return None
    if not Census.of_strings(list(map(" ".join, sample.rows.values()))).is_mostly_uncut:
        return None
    return Fault(
        "the script has no spaces, so whole phrases count as one word",
        place=sample.name,
        hint=Hint.naming("give the model a tokenizer such as {}", Option("tokenize", "char")),
    )


def single_words(sample: WordSample) -> Finding | None:
    """Answers such as yes and no are texts of one word, but a bare comma or full stop is not."""
    singles = [words[0] for words in sample.rows.values() if len(words) == 1]
    if not sample.from_strings or len(singles) < max(_TELLING, 0.8 * len(sample.rows)):
        return None
    has_marks = len(singles) == len(sample.rows) and (singles[-1] == "." or "," in singles)
    return (Fault if has_marks else Caveat)(
        "nearly every text is a single word, with a start and an end of its own",
        place=sample.name,
        hint=Hint(
            "if these are the tokens of one text, put their list in a list",
            "put all the words of a sentence on one line",
        ),
    )


def unsplit_sentences(sample: WordSample) -> Finding | None:
    words = sample.words
    if sample.from_strings or 2 * sum(" " in word.strip() for word in words) <= len(words):
        return None
    problem = "most tokens contain spaces, so each sentence counts as one token"
    return Fault(problem, place=sample.name, hint="split the sentences, or give plain strings")


def leading_ids(lexicon: Lexicon, sample: WordSample) -> Finding | None:
    """The readers of files look for these themselves."""
    firsts = [words[0] for words in sample.rows.values()] if sample.name == "texts" else []
    if not 1 < len(firsts) == len(set(firsts)) or len(sample.words) == len(firsts):
        return None
    ids = [word for word in firsts if re.fullmatch(_ID, word)]
    if 2 * len(ids) <= len(firsts) or max(lexicon.ids_of(ids)) >= 0:
        return None
    return Fault(
        f"each text opens with what seems to be an id, such as {ids[0]!r}, and that is scored",
        place=sample.name,
        hint="cut it off first, as the command does for the format keyed",
    )


def uncut(lexicon: Lexicon, sample: WordSample) -> Finding | None:
    known = lexicon.words(_SAMPLED_WORDS)
    marked = [known.data[known.starts + at] == byte for at, byte in enumerate(_WORD_START.encode())]
    pieces = np.count_nonzero(np.all(marked, axis=0))
    if not sample.rows or 4 * pieces <= len(known) or _WORD_START in "".join(sample.words):
        return None
    hint = Hint.naming("cut it with the same model, by {}", Option("tokenize", "spm:PATH"))
    problem = "the model knows SentencePiece's pieces, but the text is not cut into any"
    return Fault(problem, hint=hint, shared=True)


def other_form(lexicon: Lexicon, sample: WordSample) -> Finding | None:
    words = set(sample.words)
    for state, (change, cure) in _FORMS.items():
        fewest = _TELLING if "case" in state else 1
        changed = [word for word in words if change(word) != word]
        if len(changed) < fewest or max(lexicon.ids_of(changed)) >= 0:
            continue
        ids = lexicon.ids_of(map(change, changed))
        lost = {word for word, number in zip(changed, ids, strict=True) if number >= 0}
        known = lexicon.words(_SAMPLED_WORDS).openings(_SAMPLED_BYTES) if lost else []
        if len(lost) >= fewest and all(change(w) == w or w.startswith("<") for w in known):
            rows = sum(not lost.isdisjoint(row) for row in sample.rows.values())
            problem = f"the model knows its words only {state}, so others count as unknown"
            kind = Fault if 4 * rows >= len(sample.rows) else Caveat
            return kind(problem, hint=cure, shared=True)
    return None


def blank_lines(name: str, count: int) -> Finding | None:
    problem = f"{name} has {counted(count, 'blank line')}; each counts as an empty text"
    return Caveat(problem) if count and name != "texts" else None


def no_probability(cross_entropy: float, unknown_words: int) -> Finding | None:
    if cross_entropy != np.inf:
        return None
    return Caveat(
        "the model gives some token no probability, so perplexity is infinite "
        f"({counted(unknown_words, 'word')} unknown)",
        hint="add-k smoothing never does, nor does a model from `fastbleu train-lm`",
    )
