"""How a metric declares its command-line flags, so that no command needs to know it."""

import argparse
from collections.abc import Mapping
from typing import Any

from fastbleu.tokenizers import external
from fastbleu.tokenizers.cleaning import STEPS
from fastbleu.tokenizers.units import NORMAL_FORMS


class Flag:
    """Fills the metric's field `setting`. `options` go to argparse; the long spelling comes last.

    The field's default is the flag's. A default of False makes a switch, and a number gives the
    flag its type. Metrics that list the same `Flag` object share one flag.
    """

    def __init__(self, setting: str, *spellings: str, help: str, **options: Any) -> None:
        self.setting, self.spellings, self.help, self.options = setting, spellings, help, options

    @property
    def destination(self) -> str:
        return self.spellings[-1].removeprefix("--").replace("-", "_")


class ReferencesFlag(Flag):
    """Names files. The metric gets their references, read as the command reads its own."""


def _target_language(text: str) -> str:
    languages = text.split("-")
    if len(languages) < 2 or not all(languages):
        raise argparse.ArgumentTypeError(f"{text!r} is not a source and a target, such as en-de")
    return languages[1]


LOWERCASE = Flag("lowercase", "-lc", "--lowercase", help="ignore case", action="store_true")

NORMALIZE = Flag(
    "normalize",
    "--normalize",
    help="bring all text to this Unicode normal form first, for every metric",
    type=str.upper,
    choices=[form for form in NORMAL_FORMS if form],
)

LANGUAGE = Flag(
    "target_language",
    "-l",
    "--language-pair",
    help="such as en-zh: every metric takes its settings from the target, not from the references",
    type=_target_language,
    metavar="SRC-TRG",
)

# The flags of every text metric.
TEXT_FLAGS = (
    Flag(
        "clean",
        "--clean",
        help=f"clean both sides first, in this order: any of {', '.join(STEPS)}",
        nargs="+",
        action="extend",
        metavar="STEP",
    ),
    Flag(
        "extract",
        "--extract",
        help="score only the last match in each hypothesis, or its first group",
        metavar="REGEX",
    ),
    Flag(
        "as_is",
        "--as-is",
        help="score the text literally: repair nothing and refuse nothing",
        action="store_true",
    ),
    NORMALIZE,
    LANGUAGE,
)

TOKENIZE = Flag(
    "tokenize",
    "-tok",
    "--tokenize",
    help=f"one of {', '.join(external.NAMES)} (default: auto, by the references); "
    "a SentencePiece model's path follows its name, as in spm:PATH",
    metavar="NAME",
    default=None,
)

# How text becomes words. `word_settings` turns their values into keywords.
WORD_FLAGS = (TOKENIZE, LANGUAGE, LOWERCASE, NORMALIZE)


def word_settings(values: Mapping[str, Any]) -> dict[str, Any]:
    """These values, with the tokenizer settled and the language gone."""
    settings = dict(values)
    language = settings.pop("target_language")
    return settings | {"tokenize": settings["tokenize"] or external.for_language(language)}
