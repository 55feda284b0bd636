"""The CPU that kernels are compiled for, and object files made callable, with llvmlite alone."""

import contextlib
import ctypes
import functools
import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, cast

import numpy as np
from llvmlite import binding as llvm

# The one symbol that an object file exports: the `PyMethodDef` of its entry point.
METHOD = "fastbleu_method"

# Entry points get these as their `self`, since Numba redefines symbols such as `PyExc_TypeError`.
CLASSES = (np.ndarray, TypeError, IndexError)

_new_function = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


_X86_V3 = "avx avx2 bmi bmi2 cx16 f16c fma lzcnt movbe popcnt sahf sse3 sse4.1 sse4.2 ssse3 xsave"
_X86_V4 = f"{_X86_V3} avx512bw avx512cd avx512dq avx512f avx512vl"


class Target(NamedTuple):
    triple: str
    cpu: str
    features: str


@functools.cache
def target() -> Target:
    """This CPU, or the one that Numba's documented variables name."""
    cpu = os.environ.get("NUMBA_CPU_NAME", llvm.get_host_cpu_name())
    features = os.environ.get("NUMBA_CPU_FEATURES")
    if features is None and cpu.lower() != "generic":
        with contextlib.suppress(RuntimeError):  # LLVM cannot tell on every system
            features = llvm.get_host_cpu_features().flatten()
    if os.environ.get("NUMBA_ENABLE_AVX") == "0":
        features = f"{features or ''},-avx".lstrip(",")
    return Target(llvm.get_process_triple(), cpu, features or "")


def portable_levels() -> dict[str, list[str]]:
    """The kinds of CPU that a wheel has kernels for, the best first, with the features of each."""
    if llvm.get_process_triple().startswith("x86_64"):
        return {"x86-64-v4": _X86_V4.split(), "x86-64-v3": _X86_V3.split()}
    return {"generic": []}


@functools.cache
def usable_levels() -> list[str]:
    """Those that this CPU can run. There are none for a user who names a CPU to compile for."""
    if "NUMBA_CPU_NAME" in os.environ:
        return []
    has = {feature[1:]: feature[0] == "+" for feature in target().features.split(",") if feature}
    return [level for level, needed in portable_levels().items() if all(map(has.get, needed))]


def target_machine(level: str | None = None) -> Any:
    """Set up as Numba sets up its own, so that code is made and loaded as on its tested paths."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, cpu, features = target()
    if level:
        cpu, features = level, ""
    family = llvm.Target.from_triple(triple)
    relocation = {"x86": "static", "ppc": "pic"}.get(family.name[:3], "default")
    return family.create_target_machine(cpu, features, opt=3, reloc=relocation, jit=True)


def link(code: bytes, symbols: Iterable[str]) -> Callable[..., Any] | None:
    """An object file as a built-in function, or None if the process lacks one of its `symbols`.

    LLVM would abort the process for a symbol that it cannot find.
    """
    empty = llvm.parse_assembly("")
    engine = llvm.create_mcjit_compiler(empty, target_machine())
    engine.remove_module(empty)  # compiling even this would take longer than the loading
    if not all(map(llvm.address_of_symbol, symbols)):
        return None
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    method = engine.get_global_value_address(METHOD)
    engine.detach()  # never freed, since another thread may be running the code
    return cast(Callable[..., Any], _new_function(method, CLASSES, None)) if method else None
