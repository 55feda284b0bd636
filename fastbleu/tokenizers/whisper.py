"""The cleaning steps that give the text of Whisper's normalizers (Radford et al., 2022)."""

import functools
import unicodedata
from dataclasses import dataclass, field

import numpy as np

from fastbleu import kernels
from fastbleu.errors import InputError
from fastbleu.kernels.number_words import meanings
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.spellings import Spellings, spellings_at
from fastbleu.tokenizers.streams import Phrases, Stream, WordList
from fastbleu.tokenizers.units import lowercased, normalized

_FILLERS = "uh um mm mmm hmm mhm"

_SHORT_FORMS = {
    "ain't": "aint",
    "can't": "can not",
    "let's": "let us",
    "ma'am": "madam",
    "won't": "will not",
    "y'all": "you all",
    "gonna": "going to",
    "gotta": "got to",
    "wanna": "want to",
    **dict.fromkeys(("i'ma", "imma"), "i am going to"),
    **{f"{verb}a": f"{verb} have" for verb in ("could", "should", "would")},
}

# What stands before the bar is the abbreviation, where it opens its word.
_TITLES = """ald|erman assoc|iate capt|ain col|onel esq|uire gen|eral gov|ernor hon|orable
    pres|ident prof|essor rep|resentative rev|erend sen|ator"""
_CONTRACTED_TITLES = {
    "asst": "assistant",
    "dr": "doctor",
    "jr": "junior",
    "lt": "lieutenant",
    "mr": "mister",
    "mrs": "missus",
    "sr": "senior",
    "st": "saint",
}

_PERFECTS = {"'d": ("had", "been done gone"), "'s": ("has", "been gone got")}
_CLITICS = {"d": "would", "ll": "will", "m": "am", "re": "are", "s": "is", "t": "not", "ve": "have"}

# The letters that Unicode does not take apart. Capitals still arise where it takes others apart.
_PLAIN_LETTERS = dict(
    zip(
        "æðđłøœßþÆÐĐŁØŒẞÞ",
        "ae d d l o oe ss th AE D D L O OE SS th".split(),  # noqa: SIM905
        strict=True,
    )
)

_OF_NUMBERS = ".%$¢£€"

# The longest for its size is "decillion", with 34 digits.
_NUMBER_GROWTH = 4


@dataclass(frozen=True)
class English:
    spellings: Spellings
    path: str = field(compare=False)  # as the user gave it, or empty

    def check_unchanged(self) -> None:
        if spellings_at(self.path) != self.spellings:
            raise InputError(
                "the cleaning step whisper finds another spelling table than when the job began",
                hint="give the full path of a file that stays the same, on every machine",
            )

    @property
    def label(self) -> str:
        return f"whisper[{self.spellings.digest}]"

    def __call__(self, texts: Texts) -> Texts:
        rules, stream = kernels.whisper, _without_asides(texts)
        fillers, *contractions = _phrases()
        stream.replace_phrases(fillers)
        stream.rewrite(rules.attach_apostrophes)
        for phrases in contractions:
            stream.replace_phrases(phrases)
        stream.rewrite(rules.drop_digit_commas, rules.drop_periods)
        stream.replace_characters(_english_form)
        stream.rewrite(rules.spell_halves, rules.part_digits)
        _write_numbers(stream)
        stream.rewrite(rules.join_cents, rules.cents_alone, rules.spell_ones)
        if self.spellings.forms:
            stream.replace_words(self.spellings.forms)
        stream.rewrite(rules.drop_stray_signs, rules.drop_stray_percents)
        stream.squeeze_spaces()
        return stream.texts()


def basic(texts: Texts) -> Texts:
    texts = _without_asides(texts).texts()
    stream = Stream(_composed(texts))
    stream.replace_characters(_basic_form)
    return lowercased(stream.texts())


def _composed(texts: Texts) -> Texts:
    """In NFKC, which changes only the segments that have more than ASCII."""
    (wide,) = np.nonzero(texts.data[: texts.ends.max(initial=0)] & 0xC0 == 0x80)
    rows = np.unique(texts.ends.searchsorted(wide))
    order = np.arange(len(texts))
    order[rows] = len(texts) + np.arange(len(rows))
    return Texts.joined([texts, normalized(texts[rows], "NFKC")])[order]


def _without_asides(texts: Texts) -> Stream:
    stream = Stream(lowercased(texts))
    stream.rewrite(kernels.whisper.drop_brackets, kernels.whisper.drop_parentheses)
    return stream


def _write_numbers(stream: Stream) -> None:
    words, (known, table) = stream.words(), _number_words()
    digits, out = stream.room(_NUMBER_GROWTH), stream.room(_NUMBER_GROWTH)
    arguments = *words, known.ids_of(words), table, stream.classes, digits
    stream.write(out, kernels.numerals.write_numbers, *arguments)


@functools.cache
def _number_words() -> tuple[WordList, np.ndarray]:
    words = meanings()
    return WordList(words), np.array(list(words.values()), np.int64)


@functools.cache
def _phrases() -> list[Phrases]:
    """In order, since each can uncover the next: `he's gotta` is `he has got to`."""
    titles = {word.partition("|")[0]: word.replace("|", "") for word in _TITLES.split()}
    words = {short: f"{title} " for short, title in (titles | _CONTRACTED_TITLES).items()}
    perfects = {
        f"{short} {participle}": f" {verb} {participle}"
        for short, (verb, participles) in _PERFECTS.items()
        for participle in participles.split()
    }
    clitics = {f"'{short}": f" {word}" for short, word in _CLITICS.items()}
    return [
        Phrases(dict.fromkeys(_FILLERS.split(), ""), are_words=True),
        Phrases(_SHORT_FORMS | words, are_words=True),
        *(Phrases(forms, are_words=False) for forms in (perfects, {"n't": " not"}, clitics)),
    ]


def _basic_form(character: str) -> str:
    return " " if character.isspace() or unicodedata.category(character)[0] in "MPS" else character


@functools.lru_cache(maxsize=1 << 14)
def _english_form(character: str) -> str:
    """Decomposed, and with no accent. The order of marks cannot matter, as none is kept."""
    return "".join(
        part if part in _OF_NUMBERS else _PLAIN_LETTERS.get(part) or _basic_form(part)
        for part in unicodedata.normalize("NFKD", character)
        if unicodedata.category(part) != "Mn"
    )
