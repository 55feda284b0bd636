"""The steps that `clean=` names, and the order in which they run with `extract=`."""

import functools
import unicodedata
from collections.abc import Callable, Sequence
from itertools import chain, product

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Bytes
from fastbleu.errors import InputError, check_choice
from fastbleu.kernels.character_classes import APOSTROPHE, DIGIT, HYPHEN, MARK, SPACE
from fastbleu.text.texts import Texts
from fastbleu.tokenizers import rules
from fastbleu.tokenizers.steps import Compiled, Extraction, Function, Step, literals, rewritten
from fastbleu.tokenizers.units import lowercased, without_trailing_whitespace

Clean = str | Callable[[str], str] | Sequence[str | Callable[[str], str]] | None

# What opens and what closes a reasoning block, in any letter case.
REASONING_BLOCKS = {
    **{
        f"<{name}>": f"</{name}>"
        for name in ("think", "thinking", "thought", "reasoning", "scratchpad", "seed:think")
    },
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|start_thinking|>": "<|end_thinking|>",
    "<|channel|>analysis": "<|channel|>final<|message|>",
}

_OPENERS, _CLOSERS = literals(*REASONING_BLOCKS), literals(*REASONING_BLOCKS.values())

# Without these, reasoning or subwords would pass for text, so `tags` leaves them for other steps.
_NOT_TAGS = literals(*chain(*REASONING_BLOCKS.items()), "</w>")

_ROLES = "pad unk bos eos sos eot eod sep cls mask blank go".split()  # noqa: SIM905
_BARE_TOKENS = literals(*map("".join, product(("_", "__"), _ROLES, ("", "_", "__"))), "⁇")

# What NLLB, mBART, M2M-100 and Marian put before a text. "a" and "A" are letters of that case.
LANGUAGE_TAGS = ("aaa_Aaaa", "aa_AA", "__aa__", "__aaa__", ">>aa<<", ">>aaa<<", ">>aaa_Aaaa<<")
_LANGUAGE_SHAPES = np.frombuffer(
    "".join(chr(len(shape)) + shape for shape in LANGUAGE_TAGS).encode(), np.uint8
)

# The planes from here on hold ideographs, tags and private characters.
_PAST_PUNCTUATION = 0x20000


def _without_tags(texts: Texts) -> Texts:
    texts = rewritten(texts, kernels.tags.remove_tags, _NOT_TAGS, _BARE_TOKENS)
    starts = texts.starts.copy()
    kernels.tags.skip_language(texts.data, texts.ends, _LANGUAGE_SHAPES, starts)
    return Texts(texts.data, starts, texts.ends)


def _without_reasoning(texts: Texts) -> Texts:
    starts = texts.starts.copy()
    kernels.tags.skip_reasoning(texts.data, texts.ends, _OPENERS, _CLOSERS, starts)
    return Texts(texts.data, starts, texts.ends)


def _as_speech(texts: Texts) -> Texts:
    return rewritten(lowercased(texts), kernels.speech.spoken_words, _speech_classes())


def _without_punctuation(texts: Texts) -> Texts:
    return rewritten(texts, kernels.deletion.delete_characters, _punctuation())


def _joined_bpe(texts: Texts) -> Texts:
    return without_trailing_whitespace(rewritten(texts, kernels.spans.join_bpe))


def _joined_pieces(texts: Texts) -> Texts:
    return without_trailing_whitespace(rewritten(texts, kernels.spans.join_pieces))


REASONING = Compiled("reasoning", _without_reasoning)
NO_PUNCT = Compiled("no_punct", _without_punctuation)

# By the mark that the option `remove_bpe` names.
SUBWORD_STEPS = {
    "@@": Compiled("remove_bpe", _joined_bpe),
    "sentencepiece": Compiled("remove_bpe:sentencepiece", _joined_pieces),
}


def _subword_step(marks: str) -> Step:
    check_choice("remove_bpe", marks or "@@", SUBWORD_STEPS)
    return SUBWORD_STEPS[marks or "@@"]


def _whisper_step(path: str) -> Step:
    from fastbleu.tokenizers import spellings, whisper

    return whisper.English(spellings.spellings_at(path), path)


def _as_whisper_basic(texts: Texts) -> Texts:
    from fastbleu.tokenizers import whisper

    return whisper.basic(texts)


# A step, or a function that makes one from what follows a colon in its name.
STEPS: dict[str, Compiled | Callable[[str], Step]] = {
    "tags": Compiled("tags", _without_tags),
    "reasoning": REASONING,
    "speech": Compiled("speech", _as_speech),
    "whisper": _whisper_step,
    "whisper-basic": Compiled("whisper-basic", _as_whisper_basic),
    "no_punct": NO_PUNCT,
    "remove_bpe": _subword_step,
}


def settled(clean: Clean) -> Clean:
    """The one hashable spelling of a setting: None, a step, or a tuple of several."""
    if not isinstance(clean, list | tuple):
        return clean
    return tuple(clean) if len(clean) > 1 else next(iter(clean), None)


def steps_of(clean: Clean, extract: object) -> tuple[Step, ...]:
    """In the order given, except that an answer is cut out first, from what follows reasoning."""
    named = () if clean is None else clean if isinstance(clean, tuple) else (clean,)
    steps = tuple(map(_step, named))
    if extract is None:
        return steps
    others = (step for step in steps if step != REASONING)
    return *([REASONING] if REASONING in steps else []), Extraction.of(extract), *others


def _step(given: object) -> Step:
    if callable(given):
        return Function(given)
    name, colon, argument = given.partition(":") if isinstance(given, str) else ("", "", "")
    step = STEPS.get(name)
    if step is None or (colon and isinstance(step, Compiled)):
        raise InputError(
            f"a cleaning step is one of {', '.join(map(repr, STEPS))} or a function, not {given!r}"
        )
    return step if isinstance(step, Compiled) else step(argument)


@functools.cache
def _categories() -> Bytes:
    """Two letters for each code point, from this interpreter's tables, which jiwer reads too."""
    names = "".join(map(unicodedata.category, map(chr, range(_PAST_PUNCTUATION + 1))))
    return np.frombuffer(names.encode(), np.uint8).reshape(-1, 2)


@functools.cache
def _punctuation() -> Bytes:
    flags: Bytes = _categories()[:, 0] == ord("P")
    return flags.astype(np.uint8)


@functools.cache
def _speech_classes() -> Bytes:
    classes: Bytes = _punctuation() * np.uint8(SPACE)
    classes[(_categories() == list(b"Nd")).all(axis=1)] = DIGIT
    classes[rules.WHITESPACE] = SPACE
    for characters, meaning in {"'’‘ʼ`´": APOSTROPHE, ".,:/٫٬": MARK, "-−": HYPHEN}.items():
        classes[list(map(ord, characters))] = SPACE | meaning
    return classes
