"""Kernels as their callers see them. Numba is imported only when the cache lacks one."""

import functools
import importlib
import os
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any, Generic, ParamSpec, TypeVar

from fastbleu.kernels.runtime import cache, compile_listeners, machine

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_loading = threading.RLock()


def _make_forks_wait() -> None:
    """A child could never take the locks that a loading thread holds inside Numba and llvmlite."""
    if hasattr(os, "register_at_fork"):
        take, release = _loading.acquire, _loading.release
        os.register_at_fork(before=take, after_in_parent=release, after_in_child=release)


@functools.cache
def _make_forks_wait_before_they_lock_logging() -> None:
    """Numba logs, so it could not finish otherwise. The hook registered last runs first."""
    importlib.import_module("logging")
    _make_forks_wait()


_make_forks_wait()


class Kernel(Generic[Arguments, Returned]):
    """A function that is loaded from the cache, or compiled, on its first call."""

    def __init__(
        self, name: str, holds_gil: bool, source: Callable[[], Callable[Arguments, Returned]]
    ) -> None:
        self.name, self.holds_gil, self.source = name, holds_gil, source
        self._compiled: Callable[Arguments, Returned] | None = None

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        return (self._compiled or self.load())(*args, **kwargs)

    def load(self) -> Callable[Arguments, Returned]:
        return self._load_cached() or _away_from_signals(self._compile)

    def _load_cached(self) -> Callable[Arguments, Returned] | None:
        with _loading:
            if not self._compiled and (entry := cache.read(self.name)):
                self._compiled = machine.link(entry.code, entry.facts["symbols"])
            return self._compiled

    def _compile(self) -> Callable[Arguments, Returned]:
        with _loading:
            if not self._compiled:
                for listener in compile_listeners:
                    listener()
                from fastbleu.kernels.runtime.compiling import compiled

                code, symbols = compiled(self.source(), self.holds_gil)
                self._compiled = machine.link(code, symbols)
                if not self._compiled:
                    raise OSError(f"the kernel {self.name} cannot be loaded: it needs {symbols}")
                cache.write(self.name, self.entry(code, symbols))
            return self._compiled

    def entry(self, code: bytes, symbols: list[str]) -> cache.Entry:
        return cache.Entry({"symbols": symbols, "holds_gil": self.holds_gil}, code)


class CachedModule(ModuleType):
    """Stands for a kernel module, which it imports only for a name that the cache lacks."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        key = f"{self.__name__.rpartition('.')[2]}.{name}"
        with _loading:
            entry = cache.read(key)
        if entry is None:
            value = _away_from_signals(lambda: self._from_source(name))
            if type(value) is int:
                cache.write(key, cache.Entry({"constant": value}))
        elif entry.code:
            value = Kernel(key, entry.facts["holds_gil"], lambda: self._from_source(name).source())
        else:
            value = entry.facts["constant"]
        return vars(self).setdefault(name, value)

    def _from_source(self, name: str) -> Any:
        with _loading:
            return getattr(importlib.import_module(self.__name__), name)


def _away_from_signals(work: Callable[[], Returned]) -> Returned:
    """Work on another thread: LLVM would delay Ctrl-C, and its calls into Python would drop it."""
    _make_forks_wait_before_they_lock_logging()
    # To colour messages, Numba swaps sys.stdout and sys.stderr under the feet of other threads.
    os.environ.setdefault("NUMBA_DISABLE_ERROR_MESSAGE_HIGHLIGHTING", "1")
    if threading.current_thread() is not threading.main_thread():
        return work()

    from concurrent.futures import ThreadPoolExecutor, wait

    pool = ThreadPoolExecutor(1, "fastbleu")
    try:
        future = pool.submit(work)
    except RuntimeError:  # no thread can start, as when Python is exiting
        return work()
    pool.shutdown(wait=False)
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()
