"""The one place where a finding becomes an error, a note, a warning or nothing."""

from collections.abc import Iterable
from enum import Enum, auto

from fastbleu.checks.findings import Fault, Finding, Repair
from fastbleu.errors import Hint, InputWarning, warn


class Stance(Enum):
    """What a call is for, which decides how far it may go."""

    SCORE = auto()  # repairs and refuses
    REWARD = auto()  # as SCORE, but only warns of a fault in the hypotheses
    POOL = auto()  # both sides are a model's, so it only warns of any fault
    PEER = auto()  # an adapter keeps its peer's number, and warns of all that SCORE would do


class Collector:
    """Gives the findings of one call their outcome, once, over all its chunks and systems.

    Call it on the caller's thread and in the order of the input. Workers only return findings.
    """

    def __init__(self, stance: Stance = Stance.SCORE, *, as_is: bool = False) -> None:
        self.stance, self.as_is = stance, as_is
        self._told: dict[object, set[str | None]] = {}

    @property
    def repairs(self) -> bool:
        """Whether input that can only mean one thing is to be read that way."""
        return not self.as_is and self.stance is not Stance.PEER

    def report(self, findings: Iterable[Finding | None], system: str | None = None) -> None:
        """Raise for the first fault, or else tell what is new. `system` is whose they are."""
        found = [
            finding if system is None or finding.shared else finding.within(system)
            for finding in findings
            if finding and not (self.as_is and isinstance(finding, Fault | Repair))
        ]
        for finding in found:
            if isinstance(finding, Fault) and self._refuses(finding):
                raise finding.error()
        for finding in found:
            if self._is_new(finding, system):
                warn(self._as_told(finding))

    def _as_told(self, finding: Finding) -> InputWarning:
        if self.stance is Stance.PEER and isinstance(finding.hint, Hint):
            return finding.with_hint(f"{finding.hint.python} (in fastbleu's own functions)")
        return finding.note() if isinstance(finding, Repair) and self.repairs else finding

    def _refuses(self, fault: Fault) -> bool:
        return self.stance is Stance.SCORE or (self.stance is Stance.REWARD and fault.shared)

    def _is_new(self, finding: Finding, system: str | None) -> bool:
        told = self._told.setdefault(finding.kind, set())
        if system in told or len(told) >= finding.systems_named:
            return False
        told.add(system)
        return True
