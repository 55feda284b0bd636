"""Checks of the texts that an n-gram model is given, judged on the first few."""

import unicodedata
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fastbleu.arrays import Int64s, offsets_of
from fastbleu.checks.findings import Caveat, Finding
from fastbleu.errors import Hint, Option, Place, counted
from fastbleu.matching.hash_tables import Lexicon
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.scripts import tokenizer_for_unspaced

_SAMPLED_TEXTS, _SAMPLED_WORDS, _SAMPLED_BYTES = 50, 1000, 200

# A marker may have been cut into this many tokens.
_EDGE_TOKENS = 9

_STARTS = ("<s>", "<bos>", "<sos>", "[cls]", "<|startoftext|>", "<|begin_of_text|>")
_ENDS = ("</s>", "<eos>", "[sep]", "<|endoftext|>", "<|end_of_text|>")

# Fewer than this many texts or words can look like a mistake by chance.
_TELLING = 3

_WORD_START = "▁"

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


class OwnMarker(Caveat):
    @staticmethod
    def of(name: str, row: int) -> "OwnMarker":
        problem = "this text has a start or end marker, such as <s>, but the model adds its own"
        return OwnMarker(problem, place=place_of(name, row), hint="drop it")


def place_of(name: str, row: int) -> Place | str:
    """A row of the argument `texts`, from 0, or a text of a file, from 1."""
    return Place(name, row) if name == "texts" else f"{name}, text {row + 1:,}"


def findings_in_texts(sample: WordSample) -> list[Finding]:
    checks = markers, single_words, unsplit_sentences
    return [finding for check in checks if (finding := check(sample))]


def findings_against(lexicon: Lexicon, sample: WordSample) -> list[Finding]:
    """Whether the model learned its words in a form that this text has not been given."""
    return [finding for check in (uncut, other_form) if (finding := check(lexicon, sample))]


def markers(sample: WordSample) -> Finding | None:
    # Whoever builds token lists may mean a marker, unless it is on every text from the first.
    for row, words in list(sample.rows.items())[: None if sample.from_strings else 1]:
        opening, ending = (
            "".join(edge).replace(_WORD_START, "").lower()
            for edge in (words[:_EDGE_TOKENS], words[-_EDGE_TOKENS:])
        )
        if opening.startswith(_STARTS) or ending.endswith(_ENDS):
            return OwnMarker.of(sample.name, row)
    return None


def single_words(sample: WordSample) -> Finding | None:
    singles = sum(len(words) == 1 for words in sample.rows.values())
    if not sample.from_strings or singles < max(_TELLING, 0.8 * len(sample.rows)):
        return None
    if tokenizer_for_unspaced(" ".join(sample.words)):
        problem = "the script has no spaces, so each text counts as one word"
        hint = Hint.naming("use a tokenizer such as {}", Option("tokenize", "char"))
    else:
        problem = "nearly every text is a single word, with a start and an end of its own"
        hint = Hint(
            "if these are the tokens of one text, put their list in a list",
            "put all the words of a sentence on one line",
        )
    return Caveat(problem, place=sample.name, hint=hint)


def unsplit_sentences(sample: WordSample) -> Finding | None:
    words = sample.words
    if sample.from_strings or 2 * sum(" " in word.strip() for word in words) <= len(words):
        return None
    problem = "most tokens contain spaces, so each sentence counts as one token"
    return Caveat(problem, place=sample.name, hint="split the sentences, or give plain strings")


def uncut(lexicon: Lexicon, sample: WordSample) -> Finding | None:
    known = lexicon.words(_SAMPLED_WORDS)
    marked = [known.data[known.starts + at] == byte for at, byte in enumerate(_WORD_START.encode())]
    pieces = np.count_nonzero(np.all(marked, axis=0))
    if not sample.rows or 4 * pieces <= len(known) or _WORD_START in "".join(sample.words):
        return None
    hint = Hint.naming("cut it with the same model, by {}", Option("tokenize", "spm:PATH"))
    problem = "the model knows SentencePiece's pieces, but the text is not cut into any"
    return Caveat(problem, hint=hint)


def other_form(lexicon: Lexicon, sample: WordSample) -> Finding | None:
    words = set(sample.words)
    for state, (change, cure) in _FORMS.items():
        changed = [word for word in words if change(word) != word]
        if len(changed) < _TELLING or max(lexicon.ids_of(changed)) >= 0:
            continue
        if sum(number >= 0 for number in lexicon.ids_of(map(change, changed))) < _TELLING:
            continue
        known = lexicon.words(_SAMPLED_WORDS).openings(_SAMPLED_BYTES)
        if all(change(word) == word or word.startswith("<") for word in known):
            problem = f"the model knows its words only {state}, so others count as unknown"
            return Caveat(problem, hint=cure)
    return None


def blank_lines(name: str, texts: Texts) -> Finding | None:
    if not (blank := int((texts.sizes == 0).sum())):
        return None
    return Caveat(f"{name} has {counted(blank, 'blank line')}; each counts as an empty text")


def no_probability(cross_entropy: float, unknown_words: int) -> Finding | None:
    if cross_entropy != np.inf:
        return None
    return Caveat(
        "the model gives some token no probability, so perplexity is infinite "
        f"({counted(unknown_words, 'word')} unknown)",
        hint="add-k smoothing never does, nor does a model from `fastbleu train-lm`",
    )
