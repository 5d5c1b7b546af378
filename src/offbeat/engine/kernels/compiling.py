"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.types.misc import unliteral

from offbeat.engine.kernels.caching import cache_for

F = TypeVar("F", bound=Callable[..., Any])

# In compiled code, an element of an array is a machine number of any width.
Array = Any
# Makes a 32-bit element 64 bits wide, so that a function is compiled for one type only.
wide = cast(Callable[[Any], int], np.int64)


def kernel(function: F) -> F:
    """Compile a function that Python calls. It runs without the GIL, and is cached on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    compiled._cache = cache_for(function)
    return cast(F, _once_for_all_constants(compiled))


def _internal(**options: bool) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        # Leaving out the wrappers for Python and C callers halves the time to compile.
        compiled = numba.njit(
            error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, **options
        )(function)
        return cast(F, _once_for_all_constants(compiled))

    return decorate


def _once_for_all_constants(compiled: Any) -> Any:
    """Numba would compile a callee anew for each constant that it is called with."""
    template = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: template(tuple(map(unliteral, args)), kws)
    return compiled


# For functions that only kernels call. A `step` makes no arrays, so it counts no references.
allocating = _internal()
step = _internal(_nrt=False)
hot_step = _internal(_nrt=False, forceinline=True)
