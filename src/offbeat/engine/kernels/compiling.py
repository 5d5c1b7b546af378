"""How kernels are compiled."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, TypeVar, cast, get_type_hints

import numba
import numpy as np

from offbeat.engine.goals import example
from offbeat.engine.kernels.numba_internals import LinkedOnly, ignore_constants, keep_on_disk

F = TypeVar("F", bound=Callable[..., Any])

# In compiled code, an element of an array is a machine number of any width.
Array = Any
# Makes a 32-bit element 64 bits wide, so that a function is compiled for one type only.
wide = cast(Callable[[Any], int], np.int64)
IS_INTERPRETED = bool(numba.config.DISABLE_JIT)


def _compiler(*, for_python: bool = False, **options: Any) -> Callable[[F], F]:
    # Leaving out the wrappers for Python and C callers halves the time to compile.
    options |= {"nogil": True} if for_python else {"pipeline_class": LinkedOnly}
    options |= {"no_cpython_wrapper": not for_python, "no_cfunc_wrapper": True}

    def decorate(function: F) -> F:
        if IS_INTERPRETED:
            from offbeat.engine.kernels.interpreting import interpreted

            return cast(F, interpreted(function, for_python))
        compiled = numba.njit(error_model="numpy", **options)(function)
        ignore_constants(compiled)
        if for_python:
            keep_on_disk(compiled)
        return cast(F, compiled)

    return decorate


def compile_search(entry: str) -> None:
    """Compile a search, or load it, for the types that its arguments declare."""
    search: Any = resolve_name(f"{__package__}.{entry}")
    *kinds, _ = get_type_hints(search.py_func).values()
    search.compile(tuple(numba.typeof(example(kind)) for kind in kinds))


# For functions that Python calls. They run without the GIL, and are cached on disk.
kernel = _compiler(for_python=True)
# For functions that only kernels call. A `step` makes no arrays, so it counts no references.
allocating = _compiler()
step = _compiler(_nrt=False)
hot_step = _compiler(_nrt=False, forceinline=True)
