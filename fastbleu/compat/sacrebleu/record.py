"""How the adapter's objects are pickled."""

from typing import Any

from fastbleu.stored import Stored


class Record(Stored):
    """Pickles all its attributes, since sacrebleu's objects are open to change."""

    def _stored_fields(self) -> dict[str, Any]:
        return dict(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """After `install()`, the real sacrebleu's pickles, which have no format, come here too.

        A spawned worker sends such pickles, since it has not run its parent's `install()`.
        """
        if "format" in state:
            super().__setstate__(state)
        else:
            self._restore(self._fields_from_sacrebleu(state))

    def _fields_from_sacrebleu(self, attributes: dict[str, Any]) -> dict[str, Any]:
        return attributes
