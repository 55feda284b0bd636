"""Hypothesis strategies that aim at the kernels' edges, and seeded text that looks like prose."""

import random

from hypothesis import strategies as st

WHITESPACE = [chr(code) for code in range(0x3001) if chr(code).isspace()]

# Pieces that some tokenizer rule treats specially, alone or beside one another.
PIECES = [
    *"ab5.,-'!$(&;< \n",
    *("&amp;", "&quot;", "&lt;", "&gt;", "&QUOT;", "amp;", "lt;", "<skipped>", "<SKIPPED>", "-\n"),
    *"éßΣΟσİKȺ٣“”€–中、あ😀\U0001fae8\U00020000\U00010400\ud83d\ude00\u0301\u200b\ufeff\0ÿ",
    *WHITESPACE,
]

odd_strings = st.one_of(
    st.lists(st.sampled_from(PIECES), max_size=40).map("".join),
    st.lists(st.sampled_from([*"a5.,- ٣“"]), max_size=150).map("".join),
    st.text(st.characters(codec=None), max_size=80),
)

# Around the widths of vectors and windows.
_lengths = st.one_of(
    st.integers(0, 9), st.sampled_from([31, 32, 33, 63, 64, 65, 127, 128, 129, 300])
)


@st.composite
def id_corpora(draw, most_references=3):
    """Hypotheses, and lists of references, over a vocabulary small enough for long matches."""
    rng, vocabulary = random.Random(draw(st.integers(0, 999))), draw(st.sampled_from([1, 2, 3, 20]))

    def row():
        return rng.choices(range(vocabulary), k=draw(_lengths))

    segments = range(draw(st.integers(1, 5)))
    references = [[row() for _ in range(draw(st.integers(1, most_references)))] for _ in segments]
    return [row() for _ in segments], references


_PROSE = """the a of river stone light grows quietly under old bridge we walk it's well-known 3.5
1,000 (today) Müller café straße кот спит дом “yes” and, then. Why? &amp; 5-3 New York"""
_WORDS = _PROSE.split()


def sentences(count, seed=0):
    rng = random.Random(seed)
    return [" ".join(rng.choices(_WORDS, k=rng.randint(4, 25))) for _ in range(count)]


def edited(texts, rate=0.3, seed=1):
    """A system's output for these references: a share of the words is replaced or dropped."""
    rng = random.Random(seed)

    def edit(word):
        return word if rng.random() > rate else rng.choice([*_WORDS, "", "", ""])

    return [" ".join(filter(None, map(edit, text.split()))) for text in texts]
