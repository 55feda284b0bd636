"""What each English word means to Whisper's reading of numbers. Plain constants: no Numba here."""

# The order matters: the kinds that are numbers come first.
(
    PLAIN,
    NUMERAL,  # digits, which no table lists
    NOUGHT,
    UNITS,  # one to nineteen
    TENS,
    SCALE,  # its amount is a power of ten
    SIGN,
    CURRENCY,
    PERCENT,
    PER,
    AND,
    POINT,
    REPEAT,
) = range(13)

_UNITS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ILLIONS = "m b tr quadr quint sext sept oct non dec"

# Each word's kind and amount.
CARDINALS = {
    **dict.fromkeys(("zero", "oh", "o"), (NOUGHT, 0)),
    **{word: (UNITS, amount) for amount, word in enumerate(_UNITS.split(), 1)},
    **{word: (TENS, 10 * amount) for amount, word in enumerate(_TENS.split(), 2)},
    "hundred": (SCALE, 2),
    "thousand": (SCALE, 3),
    **{f"{stem}illion": (SCALE, 3 * power) for power, stem in enumerate(_ILLIONS.split(), 2)},
}

# Whisper spells every other ordinal by rule, and so knows "nineth" but not "ninth".
_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "twelve": "twelfth",
}


def packed(text: str) -> int:
    """Up to seven bytes as one number, the first byte lowest."""
    return int.from_bytes(text.encode(), "little")


def meanings() -> dict[str, tuple[int, int, int]]:
    """Each word's kind, its amount, and the letters that end the number, if it does end it."""
    words = {word: (kind, amount, 0) for word, (kind, amount) in CARDINALS.items()}
    for word, (kind, amount) in CARDINALS.items():
        if kind != NOUGHT:
            stem = word.replace("ty", "tie")
            ordinal = _ORDINALS.get(word, f"{stem}th")
            words[ordinal] = kind, amount, packed(ordinal[-2:])
            words["sixes" if word == "six" else f"{stem}s"] = kind, amount, packed("s")
    for name, sign in {"dollar": "$", "cent": "¢", "euro": "€", "pound": "£"}.items():
        words[name] = words[f"{name}s"] = CURRENCY, packed(sign), 0
    return words | {
        "zeroth": (UNITS, 0, packed("th")),
        **dict.fromkeys(("plus", "positive"), (SIGN, packed("+"), 0)),
        **dict.fromkeys(("minus", "negative"), (SIGN, packed("-"), 0)),
        "percent": (PERCENT, 0, 0),
        "per": (PER, 0, 0),
        "and": (AND, 0, 0),
        "point": (POINT, 0, 0),
        "double": (REPEAT, 2, 0),
        "triple": (REPEAT, 3, 0),
    }
