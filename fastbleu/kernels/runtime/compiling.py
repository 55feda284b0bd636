"""A kernel's source to an object file that runs without Numba."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import Any, get_args

import numba
from llvmlite import binding as llvm
from numba import types
from numba.core.compiler_lock import global_compiler_lock

from fastbleu.errors import InputError
from fastbleu.kernels.runtime.entry import Version, entry_point, native_parameters
from fastbleu.kernels.runtime.machine import METHOD, target_machine

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}

# Without Numba's runtime a kernel cannot allocate, and in return pays for no reference counts.
OPTIONS = {
    "_nrt": False,
    "debug": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
}


def compiled(function: Callable[..., Any], holds_gil: bool) -> tuple[bytes, list[str]]:
    """The object file, with a version for each choice of types, and the symbols that it needs."""
    module, symbols = linked(function, holds_gil)
    return target_machine().emit_object(module), symbols


def linked(function: Callable[..., Any], holds_gil: bool) -> tuple[Any, list[str]]:
    """The same as an optimized LLVM module."""
    if numba.config.DISABLE_JIT:
        raise InputError(
            "NUMBA_DISABLE_JIT is set, so no kernel can be compiled",
            hint="unset it, at least for one run of `fastbleu compile`",
        )
    parameters = {
        name: (_SCALARS[annotation],) if annotation in _SCALARS else get_args(annotation)[1:]
        for name, annotation in function.__annotations__.items()
        if name != "return"
    }
    dispatcher = numba.njit(**OPTIONS)(function)
    bodies, versions = [], []
    for signature in itertools.product(*parameters.values()):
        with _fully_optimized():
            dispatcher.compile(signature)
        bodies.append(llvm.parse_assembly(dispatcher.inspect_llvm(signature)))
        returned = dispatcher.nopython_signatures[-1].return_type
        versions.append(Version(_checked_symbol(bodies[-1], signature), signature, returned))

    module = llvm.parse_assembly(entry_point(function.__name__, parameters, versions, holds_gil))
    module.triple, module.data_layout = bodies[0].triple, bodies[0].data_layout
    for body in bodies:
        module.link_in(body)
    needed = set()
    for value in (*module.functions, *module.global_variables):
        if value.is_declaration:
            needed.add(value.name)
        elif value.name != METHOD and not value.name.startswith("llvm."):
            value.linkage = "internal"
    module.verify()
    return module, _outside_symbols(needed)


@contextlib.contextmanager
def _fully_optimized() -> Iterator[None]:
    """Whatever NUMBA_OPT says: without optimization, a kernel keeps references into Numba.

    The lock keeps the change from the user's own functions.
    """
    with global_compiler_lock:
        numba.config.reload_config()  # compiling would do so, and undo the change
        chosen = numba.config.OPT
        numba.config.OPT = type(chosen)(3)
        try:
            yield
        finally:
            numba.config.OPT = chosen


def _checked_symbol(body: Any, signature: tuple[Any, ...]) -> str:
    """The name of the function that Numba made, once it proves to take what the entry passes."""
    (function,) = (
        one for one in body.functions if not one.is_declaration and one.linkage.name == "external"
    )
    found = ["pointer" if one.type.is_pointer else str(one.type) for one in function.arguments]
    passed = ["pointer" if one.is_pointer else str(one) for one in native_parameters(signature)]
    if found != passed:
        raise InputError(f"Numba {numba.__version__} passes arguments in a way that is new to us")
    # Numba leaves a large global array where it lies, at an address that the next process lacks.
    if any("dynamic.globals" in variable.name for variable in body.global_variables):
        raise TypeError(f"{function.name} must take its large array as an argument")
    return str(function.name)


def _outside_symbols(declared: set[str]) -> list[str]:
    """An intrinsic such as `llvm.log.f64` may become a call to the C function of that name."""
    intrinsics = {name for name in declared if name.startswith("llvm.")}
    in_c = filter(llvm.address_of_symbol, {name.split(".")[1] for name in intrinsics})
    return sorted((declared - intrinsics).union(in_c))
