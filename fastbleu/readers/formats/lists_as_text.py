"""Lists of strings that were saved as text, brackets and all, as pandas does in CSV."""

import re

from fastbleu.inputs.advice import Advice
from fastbleu.text.texts import Texts

_SAMPLED_ROWS, _SAMPLED_BYTES = 20, 1 << 14

# As Python, NumPy and JSON write one. A sample may stop before its end.
_LIST_OF_STRINGS = re.compile(rf"""\[['"](?:.*['"]\]|.{{{_SAMPLED_BYTES // 5},}})""", re.DOTALL)


def look_like_lists(texts: Texts) -> bool:
    sample = texts[:_SAMPLED_ROWS]
    sample = sample[sample.sizes > 0]
    if not len(sample) or sample.data[sample.starts[0]] != ord("["):
        return False
    return all(map(_LIST_OF_STRINGS.fullmatch, sample.openings(_SAMPLED_BYTES)))


def list_advice(where: str, texts: Texts) -> Advice:
    if not look_like_lists(texts):
        return {}
    return {
        "lists": f"{where} seems to hold lists, whose brackets and quotes are scored as text: "
        "save plain strings, or keep lists in a column of JSON Lines or Parquet"
    }
