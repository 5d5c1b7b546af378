"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys
from numba.core.types.misc import unliteral

from offbeat.running import log

F = TypeVar("F", bound=Callable[..., Any])

# In compiled code, an element of an array is a machine number of any width.
Array = Any
# Makes a 32-bit element 64 bits wide, so that a function is compiled for one type only.
wide = cast(Callable[[Any], int], np.int64)

# Numba renews a cached function only when its own file changes, but kernels call across files.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_VERSION = hashlib.sha256(_SOURCES).hexdigest(), bool(numba.config.BOUNDSCHECK)


class _Cache(FunctionCache):  # type: ignore[misc]
    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _VERSION

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own method first imports all that it can compile, which takes a third of a second.
        rtsys.initialize(context)
        compiled = None
        with self._guard_against_spurious_io_errors():
            compiled = self._load_overload(signature, context)
        if compiled is None:
            log.info("Compiling the search for this machine; later runs reuse it")
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk costs only the next run's time
            super().save_overload(signature, compiled)


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> None:
        log.info("Compiling the search; to keep it, set NUMBA_CACHE_DIR to a writable folder")


def kernel(function: F) -> F:
    """Compile a function that Python calls. It runs without the GIL, and is cached on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:  # no folder is writable
        compiled._cache = _NoCache()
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
