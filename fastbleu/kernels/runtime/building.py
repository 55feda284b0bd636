"""Every kernel compiled ahead of its use, on every core: for this machine, or for a wheel."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from fastbleu.errors import InputError
from fastbleu.kernels.runtime import cache, compiling, jit, machine
from fastbleu.kernels.runtime.loading import Kernel

# Each takes a few hundred megabytes, and more would only wait for the slowest module.
_MOST_PROCESSES = 12


def fill_cache(workers: int) -> int:
    """Store what the cache lacks. Returns how many kernels there are."""
    names = [kernel.name for kernel in jit.every_kernel()]
    for name, entry in _constants():
        if cache.read(name) is None:
            cache.write(name, entry)
            _check_saved(name)
    _for_each(_load, [name for name in names if cache.read(name) is None], workers)
    return len(names)


def build_portable(folder: Path, workers: int) -> None:
    """Write the files that a wheel carries. Numba must be set to the lowest of the levels."""
    levels = list(machine.portable_levels())
    assert machine.target()[1:] == (levels[-1], ""), "Numba would tune the code to this CPU"
    names = [kernel.name for kernel in jit.every_kernel()]
    _for_each(partial(_build, folder), names, workers)
    for name, entry in _constants():
        cache.write_portable(folder, name, levels[-1], entry)


def _constants() -> Iterator[tuple[str, cache.Entry]]:
    """The integers that callers may read of kernel modules, which would otherwise import Numba."""
    for module in jit.every_module():
        stem = module.__name__.rpartition(".")[2]
        for name, value in vars(module).items():
            if type(value) is int and not name.startswith("_"):
                yield f"{stem}.{name}", cache.Entry({"constant": value})


def _for_each(work: Callable[[str], None], names: list[str], workers: int) -> None:
    """Numba compiles on one thread of a process. A module's kernels go together, to share steps."""
    modules: dict[str, list[str]] = {}
    for name in names:
        modules.setdefault(name.partition(".")[0], []).append(name)
    if (workers := min(workers, len(modules))) < 2:
        _work_through(work, names)
        return
    context = multiprocessing.get_context("spawn")
    end_quietly_on_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with ProcessPoolExecutor(min(workers, _MOST_PROCESSES), context, end_quietly_on_ctrl_c) as pool:
        list(pool.map(partial(_work_through, work), sorted(modules.values(), key=len)[::-1]))


def _work_through(work: Callable[[str], None], names: list[str]) -> None:
    for name in names:
        work(name)


def _kernel(name: str) -> Kernel[..., object]:
    return next(kernel for kernel in jit.every_kernel() if kernel.name == name)


def _load(name: str) -> None:
    _kernel(name).load()
    _check_saved(name)


def _check_saved(name: str) -> None:
    if cache.read(name) is None:
        raise InputError(
            f"kernels cannot be saved in {' or '.join(map(str, cache.folders()))}",
            hint="set NUMBA_CACHE_DIR to a folder that can be written, now and for later runs",
        )


def _build(folder: Path, name: str) -> None:
    kernel = _kernel(name)
    module, symbols = compiling.linked(kernel.source(), kernel.holds_gil)
    for level in machine.portable_levels():
        code = machine.target_machine(level).emit_object(module.clone())
        cache.write_portable(folder, name, level, kernel.entry(code, symbols))
