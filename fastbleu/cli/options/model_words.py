"""The flags that say how an n-gram model cuts text into words."""

import argparse
from typing import Any

from fastbleu.cli.options.metrics import add_flags_of, word_settings_from


def named_word_settings(args: argparse.Namespace) -> dict[str, Any]:
    """Only those that a flag names, since a back-off model has defaults of its own."""
    settings = word_settings_from(args)
    if args.tokenize is None and settings["tokenize"] == "13a":
        del settings["tokenize"]
    return {name: value for name, value in settings.items() if value}


def add_word_options(parser: argparse.ArgumentParser, default: str) -> None:
    add_flags_of(parser, [])
    literal = "take the input literally: repair nothing and refuse nothing"
    parser.add_argument("--as-is", action="store_true", help=literal)
    (flag,) = (action for action in parser._actions if action.dest == "tokenize")
    flag.help = f"a tokenizer of BLEU, such as 13a or spm:PATH, or kenlm (default: {default})"
