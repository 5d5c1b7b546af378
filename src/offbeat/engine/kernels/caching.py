"""Compiled kernels on disk.

Numba's own cache writes an index, and then a numbered file that the index points to. If the second
write fails, the index points to an older kernel. Here there is no index: a file's name is a hash of
all that its code depends on, and the file starts with a checksum.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from offbeat.engine.running import log


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


# Kernels call across files, and read their goals' fields by place, so any change renews them all.
_MODULES = sorted((f for f in files(__package__).iterdir() if f.name.endswith(".py")), key=str)
_MODULES.append(files("offbeat.engine") / "goals.py")
_SOURCES = _digest(b"".join(module.read_bytes() for module in _MODULES))
_COMPILER = sys.implementation.cache_tag, numba.__version__, bool(numba.config.BOUNDSCHECK)


def cache_for(function: Callable[..., Any]) -> Any:
    try:
        return _Cache(function)
    except RuntimeError:  # no folder is writable
        return _NoCache()


class _Files:
    """A function's compiled forms, a file each. Numba calls `load` and `save`."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name

    def _path(self, key: Any) -> Path:
        form = _digest(repr((key, _COMPILER)).encode())
        return self._folder / f"{self._name}-{_SOURCES}-{form}.nbc"

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            checksum, _, content = self._path(key).read_bytes().partition(b"\n")
            if checksum == _digest(content).encode():
                return pickle.loads(content)
        return None

    def save(self, key: Any, compiled: Any) -> None:
        path, content = self._path(key), dumps(compiled)
        partial = path.with_suffix(f".{os.urandom(6).hex()}.partial")
        try:
            partial.write_bytes(_digest(content).encode() + b"\n" + content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        for other in self._folder.glob(f"{self._name}-*"):
            if _SOURCES not in other.name:
                other.unlink(missing_ok=True)


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self._cache_file = _Files(Path(self.cache_path), name)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own method first imports all that it can compile, which takes a third of a second.
        rtsys.initialize(context)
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
