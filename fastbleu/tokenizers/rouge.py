"""ROUGE's words: lowercase runs of letters and digits, perhaps stemmed, with line ends between."""

import functools
import string
import sys
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import offsets_of
from fastbleu.errors import Hint, InputError, Option, check_choice
from fastbleu.kernels.character_classes import ALONE, DECODE, EDGE_BYTE, SPACE
from fastbleu.text.sequences import Spans
from fastbleu.text.texts import Strings, Text, Texts
from fastbleu.tokenizers.rules import Rules, ranges_of
from fastbleu.tokenizers.sentences import sentence_lines
from fastbleu.tokenizers.steps import calling_users_code, rewritten
from fastbleu.tokenizers.units import (
    Tokenizer,
    Unit,
    Words,
    lowercased,
    spans_of,
    split_by,
)

PEGASUS_BREAK = Option("sentence_break", "<n>", "--rouge-sentence-break")

# rouge-score leaves shorter words alone.
FEWEST_STEMMED = 4

_NO_EDITS = np.zeros(0, np.uint8)

# Variation selectors and the keycap are marks to Unicode, but they mostly belong to emoji.
_IN_WORDS = r"[[\p{L}\p{M}\p{N}]--[\p{Variation_Selector}\u20e3]]"
# The listed length and voicing marks serve both kinds of kana, and so have no script.
_BY_CHARACTER = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\u3006\u3099\u309a\u30fc\uff70\uff9e\uff9f"
    r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
)


@functools.cache
def _ascii_rules() -> Rules:
    classes = np.full(256, SPACE, np.uint8)
    classes[list((string.ascii_lowercase + string.digits).encode())] = 0
    return Rules(ranges_of(classes), classes, False, _NO_EDITS)


@functools.cache
def _unicode_rules() -> Rules:
    import regex  # Python's own tables know no scripts

    codes = np.arange(sys.maxunicode + 1, dtype="<u4")
    characters = codes.tobytes().decode("utf-32-le", "surrogatepass")
    classes = np.full(len(codes), SPACE, np.uint8)
    for pattern, meaning in {_IN_WORDS: 0, f"[{_IN_WORDS}&&{_BY_CHARACTER}]": ALONE}.items():
        for run in regex.finditer(f"(?V1){pattern}+", characters):
            classes[run.start() : run.end()] = meaning
    byte_classes = classes[:256].copy()
    byte_classes[0x80:0xC0], byte_classes[0xC0:], byte_classes[EDGE_BYTE] = 0, DECODE, SPACE
    return Rules(ranges_of(byte_classes), classes, False, _NO_EDITS)


BUILT_IN = {"ascii": _ascii_rules, "unicode": _unicode_rules}


@dataclass(frozen=True, kw_only=True)
class RougeWords(Unit):
    """Words in whose text a line feed stands between each sentence and the next."""

    tokenize: Tokenizer = "ascii"
    stem: bool = False
    sentence_break: str | None = None
    split_sentences: bool = False
    # A function is then given one line at a time. The built-in rules never need that.
    by_line: bool = False
    # Only the checks read these, so Lsum still shares its words with the other variants.
    needs_sentences: bool = field(default=False, compare=False)
    declines_rule: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("stem", self.stem, (False, True))
        if not callable(self.tokenize):
            check_choice("tokenize", self.tokenize, BUILT_IN)
        elif self.stem:
            raise InputError(
                "a function's tokens are taken as they are, so they cannot be stemmed",
                hint="stem them in the function, and leave out stem=True",
            )
        marker = self.sentence_break
        if marker is not None and not (isinstance(marker, str) and marker):
            raise InputError(
                f"a sentence break is the text that stands between sentences, not {marker!r}",
                hint=Hint.naming("use one such as {}", PEGASUS_BREAK),
            )

    @property
    def label(self) -> str:
        """The tokenizer's name in a signature."""
        tokenize = self.tokenize
        return tokenize if isinstance(tokenize, str) else Words(tokenize=tokenize).label

    def check_suits_tokens(self) -> None:
        self._refuse_for_tokens(Option("stem", True), Option("sentence_break"))

    def cut(self, texts: Texts) -> Spans:
        if self.sentence_break:
            marker = np.frombuffer(self.sentence_break.encode("utf-8", "surrogatepass"), np.uint8)
            texts = rewritten(texts, kernels.characters.break_lines, marker)
        texts = self._prepared(texts)
        return self._cut(sentence_lines(texts) if self.split_sentences else texts)

    def cut_text(self, text: Text) -> Spans:
        is_rewritten = self.normalize or self.clean or self.sentence_break or self.split_sentences
        if self.tokenize != "ascii" or is_rewritten or not isinstance(text, Strings):
            return self.cut(text.utf8())
        # Encoding and lowercasing letters that are then dropped would take a third of the time.
        data = np.empty(kernels.strings.encoded_size_bound(text.places), np.uint8)
        offsets = np.empty(len(text) + 1, np.int64)
        kernels.ascii_text.lowercase(text.places, data, offsets)
        return self._words(Texts(data, offsets[:-1], offsets[1:]), _ascii_rules())

    def _words(self, lowercase: Texts, rules: Rules) -> Spans:
        words = split_by(lowercase, rules)
        if self.stem:
            kernels.porter.stem_words(*words[:3], FEWEST_STEMMED)
        return words

    def _cut(self, texts: Texts) -> Spans:
        if isinstance(self.tokenize, str):
            return self._words(lowercased(texts), BUILT_IN[self.tokenize]())
        split = [
            list(filter(None, text.split("\n"))) if self.by_line else [text]
            for text in texts.strings()
        ]
        with calling_users_code():
            outputs = [self.tokenize(line) for line in chain.from_iterable(split)]
        lines = spans_of(outputs, self.label)
        return _joined(lines, list(map(len, split))) if self.by_line else lines


def _joined(lines: Spans, counts: list[int]) -> Spans:
    """A row for each run of `counts` lines, with a line feed put before each line's first token."""
    lengths = np.diff(lines.offsets)
    firsts = lines.offsets[:-1][lengths > 0]
    shifts = np.repeat(np.arange(1, len(firsts) + 1, dtype=np.int32), lengths[lengths > 0])
    return Spans(
        np.insert(lines.text, lines.starts[firsts], ord("\n")),
        lines.starts + shifts,
        lines.ends + shifts,
        lines.offsets[offsets_of(np.array(counts, np.int64))],
    )
