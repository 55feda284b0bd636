"""References in which a stretch may be any one of several, as `⎨ um ⎪ uh ⎪ ⎬` is.

The marks are pieces of a large brace. No transcript has them, and no check takes them for
punctuation. They count only in a corpus that says it has alternatives.
"""

from fastbleu.errors import InputError

OPEN, OR, CLOSE = "⎨", "⎪", "⎬"


def no_choice(what: str) -> InputError:
    return InputError(
        f"the references have alternatives such as {{ um / uh }}, which {what} cannot choose from",
        hint="score them with plain WER, or write one alternative in place of each group",
    )
