"""What a check can find. The class of a finding says which rule applies to it."""

import copy
from collections.abc import Iterable
from typing import Any, ClassVar, Self

from fastbleu.errors import Hint, InputError, InputWarning, Place


class Finding(InputWarning):
    """Something about the input, as a value that can pass between threads and machines.

    `shared` says that the references or the settings are the cause, and so no one system.
    Subclass a finding if its wording varies, or if other code must recognize it.
    """

    # For how many systems of one call it is told.
    systems_named: ClassVar[int] = 1

    def __init__(
        self,
        problem: object = "",
        *,
        place: Place | str | None = None,
        hint: Hint | str | None = None,
        shared: bool = False,
    ) -> None:
        super().__init__(problem, place=place, hint=hint)
        self.shared = shared

    @property
    def kind(self) -> object:
        """A call tells one finding of each kind: the subclass, or without one the wording."""
        return self.problem if type(self) in (Caveat, Repair, Fault) else type(self)

    def at(self, place: Place | str | None) -> Self:
        return self._with(place=place)

    def with_hint(self, hint: str) -> Self:
        return self._with(hint=hint)

    def _with(self, **changes: object) -> Self:
        changed = copy.copy(self)
        vars(changed).update(changes)
        changed.args = (changed.message(shell=False),)
        return changed


class Caveat(Finding):
    """The score is true, and this is worth knowing beside it."""


class Repair(Finding):
    """The input can only mean one thing, and is read that way.

    The note ends with `reading`, which says what was done. `hint` is for where nothing is done.
    A subclass that rewrites segments sets `changes_text`, and says how in `applied_to`.
    """

    changes_text: ClassVar[bool] = False

    def __init__(
        self,
        problem: object = "",
        *,
        reading: str = "",
        place: Place | str | None = None,
        hint: Hint | str | None = None,
        shared: bool = False,
    ) -> None:
        super().__init__(problem, place=place, hint=hint, shared=shared)
        self.reading = reading

    def applied_to(self, corpus: Any) -> Any:
        """Any chunk of the system in which this was found, in its clean form."""
        return corpus

    def note(self) -> "Note":
        return Note(self.problem, place=self.place, hint=self.reading)


class Fault(Finding):
    """The score would be wrong, and the input could mean several things. `hint` has the ways on."""

    def as_caveat(self) -> Caveat:
        """For a fault of only a small part of the input."""
        return Caveat(self.problem, place=self.place, hint=self.hint, shared=self.shared)

    def error(self) -> InputError:
        literal = Hint("as_is=True scores it as it stands", "--as-is scores it as it stands")
        hints = self.hint if isinstance(self.hint, Hint) else (self.hint, self.hint)
        ways = ("; ".join(filter(None, pair)) for pair in zip(hints, literal, strict=True))
        return InputError(self.problem, place=self.place, hint=Hint(*ways))


class Note(InputWarning):
    """Tells of a repair. The score is that of the clean input, so `--strict` lets it pass."""


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """The first of each kind, so that findings do not pile up over the chunks of a long file."""
    firsts: dict[object, Finding] = {}
    for finding in findings:
        firsts.setdefault(finding.kind, finding)
    return list(firsts.values())
