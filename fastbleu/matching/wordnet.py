"""WordNet's synonyms, from its own database files. Only the synsets' lemmas are read."""

import functools
import os
import re
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Int32s, Int64s, offsets_of, ranges
from fastbleu.errors import Hint, InputError, printable
from fastbleu.kernels import SLACK
from fastbleu.matching.hash_tables import Lexicon, with_slack
from fastbleu.text.texts import Texts

# Each part of speech, with its bit in the kernels.
_PARTS = {"noun": 1, "verb": 2, "adj": 4, "adv": 8}
_FILES = [name for part in _PARTS for name in (f"data.{part}", f"{part}.exc")]

_WAYS_ON = (
    "run `python -m nltk.downloader wordnet` or `apt-get install wordnet-base`, name its folder "
    "or zip file with {}, or score about a point lower with {}"
)
_HINT = Hint(
    _WAYS_ON.format("wordnet=", "synonyms=False"),
    _WAYS_ON.format("--meteor-wordnet", "--no-meteor-synonyms"),
)


def find_wordnet(given: str | os.PathLike[str] | None = None) -> "WordNet":
    """The one at this path, or else the first that is installed. A process reads each once."""
    for path in _usual_places() if given is None else [Path(given).expanduser()]:
        if os.path.isfile(path / _FILES[0]) or os.path.isfile(path):  # noqa: PTH113 - never raises
            return _read(path.absolute())
    where = "is not installed" if given is None else f"is not in {printable(os.fspath(given))}"
    raise InputError(f"METEOR takes its synonyms from WordNet, which {where}", hint=_HINT)


def _usual_places() -> Iterator[Path]:
    home = os.path.expanduser("~")  # noqa: PTH111 - unlike Path's, this never raises
    roots = [home, sys.prefix, os.environ.get("APPDATA", home)]
    roots += map("/".join, product((sys.prefix, "/usr", "/usr/local"), ("share", "lib")))
    named = os.environ.get("NLTK_DATA", "").split(os.pathsep)
    added = getattr(sys.modules.get("nltk.data"), "path", [])  # programs append to this list
    for folder in filter(None, [*named, *added, *(Path(root, "nltk_data") for root in roots)]):
        yield from (Path(folder, "corpora", name) for name in ("wordnet", "wordnet.zip"))
    yield from map(Path, filter(None, [os.environ.get("WNSEARCHDIR"), "/usr/share/wordnet"]))


@functools.lru_cache(maxsize=2)
def _read(path: Path) -> "WordNet":
    import zipfile
    import zlib

    try:
        if path.is_dir():
            return WordNet(path, {name: (path / name).read_bytes() for name in _FILES})
        with zipfile.ZipFile(path) as archive:
            inside = {name.rpartition("/")[2]: name for name in archive.namelist()}
            return WordNet(path, {name: archive.read(inside.get(name, name)) for name in _FILES})
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        problem = printable(f"{path} cannot be read as WordNet: {error}")
        raise InputError(problem, hint=_HINT) from error


class WordNet:
    """Lemmas in lower case, the synsets that each belongs to, and each synset's plain lemmas."""

    def __init__(self, path: Path, files: dict[str, bytes]) -> None:
        if not (found := re.search(rb"WordNet (\d[\d.]*) Copyright", files[_FILES[0]][:4096])):
            raise ValueError(f"{_FILES[0]} names no version")
        self.path, self.version = path, found[1].decode()
        self.lexicon = Lexicon()
        entries = [self._entries(files[f"data.{part}"], bit) for part, bit in _PARTS.items()]
        lemmas, parts, opens, plain = map(np.concatenate, zip(*entries, strict=True))
        synsets = np.cumsum(opens, dtype=np.int32) - 1
        self._members = lemmas[plain]
        self._synset_offsets = offsets_of(np.bincount(synsets[plain], minlength=opens.sum()))

        # An irregular form gets the senses of its base forms, under no part, so no rule finds them.
        forms, bases, base_parts = self._irregular_forms(files)
        self._exceptions = np.zeros(self.lexicon.count, np.uint8)
        np.bitwise_or.at(self._exceptions, forms, base_parts)
        order, offsets = self._by_lemma(lemmas)
        sizes = offsets[bases + 1] - offsets[bases]
        inherited = order[ranges(offsets[bases], sizes)]
        fitting = parts[inherited] == np.repeat(base_parts, sizes)
        order, self._sense_offsets = self._by_lemma(
            np.concatenate([lemmas, np.repeat(forms, sizes)[fitting]])
        )
        self._senses = np.concatenate([synsets, synsets[inherited[fitting]]])[order]
        self._sense_parts = np.pad(parts, (0, fitting.sum()))[order]

    def synonyms_among(self, words: Texts) -> tuple[Int32s, Int64s]:
        """For each of these distinct words, a row of the others that are its synonyms."""
        forms, parts = self._forms(words)
        own = forms[parts == sum(_PARTS.values())]
        wanted = np.zeros(self.lexicon.count + 1, np.int32)  # the last takes the unknown words
        wanted[own] = np.arange(1, len(words) + 1)
        return self._synonyms(forms, parts, wanted, len(words))

    def synonyms_of(self, word: str) -> frozenset[str]:
        lemmas, numbers = self._all_lemmas
        found, _ = self._synonyms(*self._forms(Texts.of([word])), numbers, 1)
        return frozenset(lemmas[found].strings())

    @functools.cached_property
    def _all_lemmas(self) -> tuple[Texts, Int32s]:
        return self.lexicon.words(), np.arange(1, self.lexicon.count + 1, dtype=np.int32)

    def _forms(self, words: Texts) -> tuple[Int32s, Array]:
        most = kernels.wordnet.MOST_FORMS
        text = np.empty(most * words.sizes.sum() + SLACK, np.uint8)
        offsets = np.empty(most * len(words) + 1, np.int64)
        parts = np.empty(most * len(words), np.uint8)
        count = kernels.wordnet.list_forms(
            words.data, words.starts, words.ends, text, offsets, parts
        )
        forms = Texts(text, offsets[:count], offsets[1 : count + 1])
        return self.lexicon.number(forms, add=False), parts[:count]

    def _synonyms(
        self, forms: Int32s, parts: Array, wanted: Int32s, words: int
    ) -> tuple[Int32s, Int64s]:
        senses = self._sense_offsets, self._senses, self._sense_parts
        tables = self._exceptions, *senses, self._synset_offsets, self._members, wanted
        synonyms, offsets = np.empty(8 * len(forms), np.int32), np.empty(words + 1, np.int64)
        size = kernels.wordnet.list_synonyms(forms, parts, *tables, synonyms, offsets)
        if size > len(synonyms):
            synonyms = np.empty(size, np.int32)
            kernels.wordnet.list_synonyms(forms, parts, *tables, synonyms, offsets)
        return synonyms[:size], offsets

    def _entries(self, file: bytes, part: int) -> tuple[Array, ...]:
        data = np.concatenate([np.frombuffer(file, np.uint8), np.zeros(SLACK, np.uint8)])
        starts, ends = np.empty((2, len(file) // 3 + 1), np.int64)
        opens, plain = np.empty((2, len(file) // 3 + 1), np.uint8)
        count = kernels.wordnet.find_lemmas(data[: len(file)], starts, ends, opens, plain)
        lemmas = self.lexicon.number(Texts(data, starts[:count], ends[:count]), add=True)
        return lemmas, np.full(count, part, np.uint8), opens[:count] > 0, plain[:count] > 0

    def _irregular_forms(self, files: dict[str, bytes]) -> tuple[Int32s, Int32s, Array]:
        """Each form, a base form of it, and their part of speech. A form's last line holds."""
        words, parts = [], []
        for part, bit in _PARTS.items():
            lines = filter(None, map(str.split, files[f"{part}.exc"].decode().splitlines()))
            for form, bases in {line[0]: line[1:] for line in lines}.items():
                words += [word for base in bases for word in (form, base)]
                parts += [bit] * len(bases)
        ids = self.lexicon.number(with_slack(Texts.of(words)), add=True)
        return ids[::2], ids[1::2], np.array(parts, np.uint8)

    def _by_lemma(self, lemmas: Int32s) -> tuple[Int64s, Int64s]:
        return np.argsort(lemmas), offsets_of(np.bincount(lemmas, minlength=self.lexicon.count))
