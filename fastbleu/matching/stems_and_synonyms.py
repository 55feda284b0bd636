"""METEOR's alignment: equal words, then equal stems, then stems that are synonyms."""

from typing import NamedTuple

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Int32s, Int64s
from fastbleu.matching.hash_tables import Lexicon, with_slack
from fastbleu.matching.spelling import Spelled
from fastbleu.matching.wordnet import WordNet
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.units import lowercased

# NLTK's stemmer leaves shorter words alone.
_FEWEST_LETTERS = 3


class Kinship(NamedTuple):
    """Rows of words as ids, the ids of their stems, and for each stem a row of its synonyms."""

    words: Int32s
    stems: Int32s
    offsets: Int64s
    synonyms: Int32s
    synonym_offsets: Int64s

    @staticmethod
    def of(texts: Spelled, wordnet: WordNet | None) -> "Kinship":
        """Each distinct word is put in lower case, stemmed and looked up once."""
        lowered, lexicon = lowercased(texts.words), Lexicon()
        words = Lexicon().number(with_slack(lowered), add=True)
        stems = lexicon.number(stemmed(lowered), add=True)
        if wordnet is None:
            synonyms = np.zeros(0, np.int32), np.zeros(lexicon.count + 1, np.int64)
        else:
            synonyms = wordnet.synonyms_among(lexicon.words())
        return Kinship(words[texts.ids], stems[texts.ids], texts.offsets, *synonyms)

    def pair_words(self, ours: Int64s, theirs: Int64s) -> Int64s:
        """`[2, N]`: for each pair of rows, the words that are paired, and their runs."""
        latest = np.full(len(self.words), -1, np.int32)
        earlier, partners = np.empty((2, len(self.words)), np.int32)
        counts = np.empty((2, len(ours)), np.int64)
        kernels.meteor.pair_words(*self, ours, theirs, latest, earlier, partners, counts)
        return counts


def stemmed(words: Texts) -> Texts:
    """Porter's stems of words in lower case, in data that ends in slack."""
    copy = with_slack(words)
    ends = copy.ends.astype(np.int32)
    kernels.porter.stem_words(copy.data, copy.starts.astype(np.int32), ends, _FEWEST_LETTERS)
    return Texts(copy.data, copy.starts, ends.astype(np.int64))
