"""Run kernels as Python, under NUMBA_DISABLE_JIT=1, for a debugger or for coverage.

Numba does all arithmetic on whole numbers in 64 bits, where NumPy keeps the width of an array's
elements. So kernels get arrays whose elements are widened as they are read.
"""

from collections.abc import Callable
from functools import cache, wraps
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np


class _Widening(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        value = super().__getitem__(index)
        return np.int64(value) if isinstance(value, np.integer) else value

    def __iter__(self) -> Any:
        return map(self.__getitem__, range(len(self)))


def _widening(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.view(_Widening)
    return type(value)(*map(_widening, value)) if hasattr(value, "_fields") else value


def _making(name: str) -> Callable[..., Any]:
    return lambda *arguments: _widening(getattr(np, name)(*arguments))


# Kernels cast to unsigned types only to spare Numba a test of each index.
_NUMPY = SimpleNamespace(
    **vars(np)
    | {name: _making(name) for name in ("empty", "zeros", "full")}
    | {"uint32": np.int64, "uint64": np.int64}
)


def interpreted(function: Any, for_python: bool) -> Callable[..., Any]:
    @cache
    def own() -> Any:  # made late, when all the functions that it calls are defined
        return FunctionType(function.__code__, function.__globals__ | {"np": _NUMPY})

    @wraps(function)
    def call(*arguments: Any) -> Any:
        if not for_python:
            return own()(*arguments)
        with np.errstate(all="ignore"):
            return own()(*map(_widening, arguments))

    return call
