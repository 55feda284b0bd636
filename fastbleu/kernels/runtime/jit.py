"""JIT policy: how kernels are typed, compiled and inlined."""

import importlib
import pkgutil
from collections.abc import Callable
from types import ModuleType
from typing import Annotated, Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from fastbleu import kernels
from fastbleu.kernels.runtime.compiling import OPTIONS
from fastbleu.kernels.runtime.loading import Kernel

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
Function = TypeVar("Function", bound=Callable[..., Any])


def reads(element: Any, rank: int = 1) -> Any:
    """A contiguous input. One read-only signature serves writable arrays too."""
    return types.Array(element, rank, "C", readonly=True)


def writes(element: Any, rank: int = 1) -> Any:
    """A contiguous output or scratch array."""
    return types.Array(element, rank, "C")


# A kernel's annotations are its compiled signature. Several Numba types mean one version each.
Bytes = Annotated[NDArray[np.uint8], reads(types.uint8)]
Int32s = Annotated[NDArray[np.int32], reads(types.int32)]
Int64s = Annotated[NDArray[np.int64], reads(types.int64)]
Floats = Annotated[NDArray[np.float64], reads(types.float64)]
Ids = Annotated[NDArray[Any], reads(types.int32), reads(types.int64)]
Table = Annotated[NDArray[np.int64], reads(types.int64, 2)]
BytesOut = Annotated[NDArray[np.uint8], writes(types.uint8)]
ShortsOut = Annotated[NDArray[np.uint16], writes(types.uint16)]
Int32sOut = Annotated[NDArray[np.int32], writes(types.int32)]
Int64sOut = Annotated[NDArray[np.int64], writes(types.int64)]
FloatsOut = Annotated[NDArray[np.float64], writes(types.float64)]
TableOut = Annotated[NDArray[np.int64], writes(types.int64, 2)]
FloatTableOut = Annotated[NDArray[np.float64], writes(types.float64, 2)]

# To Numba a plain 0 has a type of its own, so a step that a loop passes it to is compiled twice.
ZERO = cast(int, np.int64(0))

KERNELS: list[Kernel[..., Any]] = []


def every_module() -> list[ModuleType]:
    found = (one.name for one in pkgutil.iter_modules(kernels.__path__) if not one.ispkg)
    return [importlib.import_module(f"{kernels.__name__}.{name}") for name in found]


def every_kernel() -> list[Kernel[..., Any]]:
    every_module()
    return KERNELS


def kernel(function: Callable[Arguments, Returned]) -> Kernel[Arguments, Returned]:
    """An entry point: serial, and run without the GIL.

    Numba's own parallel loops are not used, because they kill forked children or abort under
    two Python threads, depending on the threading layer.
    """
    return _registered(function, holds_gil=False)


def kernel_with_gil(function: Callable[Arguments, Returned]) -> Kernel[Arguments, Returned]:
    """An entry point that touches Python objects."""
    return _registered(function, holds_gil=True)


def _registered(
    function: Callable[Arguments, Returned], *, holds_gil: bool
) -> Kernel[Arguments, Returned]:
    name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
    registered = Kernel(name, holds_gil, lambda: function)
    KERNELS.append(registered)
    return registered


def inline(function: Function) -> Function:
    """A step of a kernel, compiled into its callers."""
    return cast(Function, numba.njit(**OPTIONS, forceinline=True)(function))
