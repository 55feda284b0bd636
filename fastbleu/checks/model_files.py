"""What the reader of an ARPA file can find."""

from fastbleu.checks.findings import Caveat, Finding
from fastbleu.text.tokens import Origin


def undecodable_words(name: str) -> Finding:
    return Caveat(
        f"{name} has words that are not UTF-8, and so match no text",
        hint="if the whole file has another encoding, convert it",
    )


def no_unknown_word(name: str, log10: int) -> Finding:
    return Caveat(
        f"{name} lacks <unk>, so an unknown word has the log10 probability {log10}, as in KenLM"
    )


def other_word_settings(name: str, trained: Origin, given: Origin) -> Finding | None:
    if trained == given:
        return None
    return Caveat(
        f"{name} was estimated on tok:{trained}, but will score tok:{given}",
        hint="leave out the options for words, unless the text is prepared already",
    )
