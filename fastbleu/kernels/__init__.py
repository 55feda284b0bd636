"""The only Numba code: arrays and scalars in, arrays out.

Reach a kernel as `kernels.<module>.<name>`, with positional arguments. Its module, and Numba, are
imported only if the cache lacks it. Kernels never allocate and check no bounds; their callers do.
"""

import importlib.util
from types import ModuleType

# The widest vector load, in elements. Arrays that kernels read that way end in this much slack.
SLACK = 64


def __getattr__(name: str) -> ModuleType:
    if name.startswith("_") or importlib.util.find_spec(f"{__name__}.{name}") is None:
        raise AttributeError(name)

    from fastbleu.kernels.runtime.loading import CachedModule

    return globals().setdefault(name, CachedModule(f"{__name__}.{name}"))
