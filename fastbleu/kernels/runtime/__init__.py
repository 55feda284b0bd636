"""Every use of Numba's and llvmlite's internals: compiling, caching and vector operations."""

from collections.abc import Callable

# Called before a kernel is compiled rather than loaded from the cache.
compile_listeners: list[Callable[[], object]] = []
