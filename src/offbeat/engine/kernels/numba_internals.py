"""The cache and the linking, which need Numba's private names. Each release needs a look here."""

import pickle
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.core.types.misc import unliteral

from offbeat.engine import cache


class _Cache(NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"

    def _form(self, signature: Any, codegen: Any) -> str:
        compiler = sys.implementation.cache_tag, numba.__version__, bool(numba.config.BOUNDSCHECK)
        return cache.digest(repr((tuple(signature), codegen.magic_tuple(), compiler)).encode())

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own cache first imports all that it can compile, which takes a third of a second.
        rtsys.initialize(context)
        content = cache.load(self.name, self._form(signature, context.codegen()))
        return content and CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        cache.save(self.name, self._form(signature, compiled.codegen), dumps(compiled._reduce()))


class _ForLinking(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into kernels, where it is optimised and made machine code.

    Numba would also do both for each function alone, with all that it calls.
    """

    codegen = SimpleNamespace(set_env=lambda *_: None)

    def _optimize_functions(self, module: Any) -> None:
        # Numba sets up its passes anew for each function that a module only declares.
        module.data_layout = self._codegen._data_layout
        defined = [function for function in module.functions if not function.is_declaration]
        super()._optimize_functions(SimpleNamespace(functions=defined))

    def _optimize_final_module(self) -> None: ...

    def _finalize_final_module(self) -> None:
        self._finalized = True


class LinkedOnly(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _ForLinking(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def keep_on_disk(compiled: Any) -> None:
    compiled._cache = _Cache(compiled.py_func)


def ignore_constants(compiled: Any) -> None:
    """Numba would compile a callee anew for each constant that it is called with."""
    template = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: template(tuple(map(unliteral, args)), kws)
