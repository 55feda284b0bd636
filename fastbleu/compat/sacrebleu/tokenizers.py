"""sacrebleu's tokenizer classes. Each takes a line, and returns its tokens between spaces."""

import re
import string
import sys
from types import ModuleType
from typing import Any

from fastbleu.compat.sacrebleu.record import Record
from fastbleu.errors import InputError
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.tercom import TercomWords
from fastbleu.tokenizers.units import Unit, UnstrippedWords, Words

__all__ = ["BaseTokenizer"]


class BaseTokenizer:
    def signature(self) -> str:
        raise NotImplementedError

    def __call__(self, line: str) -> str:
        raise NotImplementedError


def _spaced(line: str, unit: Unit) -> str:
    if not isinstance(line, str):
        raise InputError(f"a tokenizer takes a string, not {type(line).__name__}")
    return " ".join(unit.cut(Texts.of([line])).words())  # type: ignore[union-attr]


def _spaced_unstripped(line: str, unit: Unit) -> str:
    """Kernels strip a line's end, as the metrics do, but some rules see the whitespace there."""
    if isinstance(line, str) and line[-1:].isspace():
        return _spaced(f"{line}x", unit)[:-2]
    return _spaced(line, unit)


class NamedTokenizer(Record, BaseTokenizer):
    """One of BLEU's tokenizers. A metric that holds one calls the kernel for it directly."""

    name: str

    def __init__(self, name: str | None = None) -> None:
        if name is not None:
            self.name = name

    def __call__(self, line: str) -> str:
        return _spaced(line, Words(tokenize=self.name))

    def signature(self) -> str:
        return Words(tokenize=self.name).label


class Tokenizer13a(NamedTokenizer):
    name = "13a"

    def __call__(self, line: str) -> str:
        return _spaced(line, UnstrippedWords())


class TokenizerV14International(NamedTokenizer):
    name = "intl"

    def __call__(self, line: str) -> str:
        return _spaced_unstripped(line, Words(tokenize=self.name))


class NoneTokenizer(NamedTokenizer):
    name = "none"

    def __call__(self, line: str) -> str:
        return line


class TokenizerChar(NamedTokenizer):
    name = "char"

    def __call__(self, line: str) -> str:
        return " ".join(line)


class TokenizerZh(NamedTokenizer):
    name = "zh"


class TokenizerJaMecab(NamedTokenizer):
    name = "ja-mecab"


class TokenizerKoMecab(NamedTokenizer):
    name = "ko-mecab"


class TokenizerSPM(NamedTokenizer):
    name = "spm"

    def __init__(self, key: str | None = None) -> None:
        super().__init__(key)


class Flores101Tokenizer(TokenizerSPM):
    name = "flores101"


class Flores200Tokenizer(TokenizerSPM):
    name = "flores200"


class spBLEU1KTokenizer(TokenizerSPM):  # noqa: N801
    name = "spBLEU-1K"


class TercomTokenizer(Record, BaseTokenizer):
    def __init__(
        self,
        normalized: bool = False,
        no_punct: bool = False,
        asian_support: bool = False,
        case_sensitive: bool = False,
    ) -> None:
        self.normalized = normalized
        self.no_punct = no_punct
        self.asian_support = asian_support
        self.case_sensitive = case_sensitive

    def signature(self) -> str:
        return "tercom"

    def _fields_from_sacrebleu(self, attributes: dict[str, Any]) -> dict[str, Any]:
        return {name.removeprefix("_"): value for name, value in attributes.items()}

    def __call__(self, sent: str) -> str:
        unit = TercomWords(
            lowercase=not self.case_sensitive,
            normalized=bool(self.normalized),
            no_punct=bool(self.no_punct),
            asian_support=bool(self.asian_support),
        )
        return _spaced_unstripped(sent, unit)


class TokenizerRegexp(BaseTokenizer):
    """The cuts of 13a alone, which no metric uses by themselves."""

    _ALONE = re.escape("".join(set(string.punctuation) - set("'.,-")))

    def signature(self) -> str:
        return "re"

    def __call__(self, line: str) -> str:
        line = re.sub(f"[{self._ALONE}]", r" \g<0> ", line)
        line = re.sub("[^0-9][.,]", lambda pair: " ".join(pair[0]) + " ", line)
        line = re.sub("[.,][^0-9]", lambda pair: " " + " ".join(pair[0]), line)
        return " ".join(re.sub("(?<=[0-9])-", " - ", line).split())


# sacrebleu has a module for each kind.
_MODULES: dict[str, list[type]] = {
    "base": [],
    "13a": [Tokenizer13a],
    "char": [TokenizerChar],
    "intl": [TokenizerV14International],
    "ja_mecab": [TokenizerJaMecab],
    "ko_mecab": [TokenizerKoMecab],
    "none": [NoneTokenizer],
    "re": [TokenizerRegexp],
    "spm": [TokenizerSPM, Flores101Tokenizer, Flores200Tokenizer, spBLEU1KTokenizer],
    "ter": [TercomTokenizer],
    "zh": [TokenizerZh],
}

BY_NAME = {
    kind.name: kind
    for kinds in _MODULES.values()
    for kind in kinds
    if issubclass(kind, NamedTokenizer)
}

__path__: list[str] = []  # makes this a package, whose modules are made here

for _suffix, _kinds in _MODULES.items():
    _module = globals()[f"tokenizer_{_suffix}"] = ModuleType(f"{__name__}.tokenizer_{_suffix}")
    vars(_module).update({kind.__name__: kind for kind in (BaseTokenizer, *_kinds)})
    sys.modules[_module.__name__] = _module
