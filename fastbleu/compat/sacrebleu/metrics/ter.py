"""TER's names, so that a script which only mentions them still imports."""

from typing import Any, NoReturn

from fastbleu.compat.sacrebleu.metrics.base import Score

__all__ = ["TER", "TERScore"]


def refuse(name: str) -> NoReturn:
    raise NotImplementedError(f"fastbleu has no TER: take {name} from sacrebleu itself")


class TER:
    """Raises NotImplementedError when called."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        refuse("TER")


class TERScore(Score):
    """Raises NotImplementedError when called."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        refuse("TERScore")
