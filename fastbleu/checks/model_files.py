"""What can be found in an ARPA file, or in a model that is to be saved as one."""

from fastbleu.checks.findings import Caveat, Finding, Repair
from fastbleu.errors import counted
from fastbleu.text.tokens import Origin


def stray_bytes(place: str, words: int) -> Finding:
    problem = f"the model has {counted(words, 'word')} not in UTF-8, which no text can match"
    return Caveat(problem, place=place)


def listed_twice(place: str) -> Finding:
    return Caveat("this n-gram is listed twice, and is read as KenLM reads it", place=place)


def no_unknown_word() -> Finding:
    return Repair(
        "the text has unknown words, to which the model gives no probability",
        reading="they are left out of the score and counted, as in SRILM",
    )


def second_unknown_word() -> Finding:
    return Caveat(
        "the text has the word <UNK>, which is read as <unk> once the model is saved, as in KenLM",
        hint="drop it or rename it",
    )


def other_word_settings(name: str, trained: Origin, given: Origin) -> Finding | None:
    if trained == given:
        return None
    return Caveat(
        f"{name} was estimated on tok:{trained}, but will score tok:{given}",
        hint="leave out the options for words, unless the text is prepared already",
    )
