"""Where compiled kernels are kept, and the processes that compile missing ones side by side.

Numba's own cache writes an index, and then a numbered file that the index points to. If the second
write fails, the index points to an older kernel. Here there is no index: a file's name is a hash of
all that its code depends on, and the file starts with a checksum.
"""

import atexit
import hashlib
import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from offbeat.engine.goals import Kernel
from offbeat.engine.running import log

_MOST_HELPERS = 4  # each takes 300 MB, and compiles the shared parts again
_helpers: dict[str, Any] = {}  # by kernel, the process that was asked to compile it


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@cache
def _sources() -> str:
    """Kernels call across files, and read their goals by place, so any change renews them all."""
    engine = files(__package__)
    modules = sorted((f for f in (engine / "kernels").iterdir() if f.name.endswith(".py")), key=str)
    return digest(b"".join(module.read_bytes() for module in [*modules, engine / "goals.py"]))


def _folders() -> list[Path]:
    """All are read, and the first that can be is written."""
    package = Path(__file__).parent
    own = f"offbeat-{digest(os.fsencode(package))}"  # two installs must not clear each other's
    if given := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(given, own)]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return [
        package / "kernels" / "__pycache__",
        *([Path(home, own)] if Path(home).is_absolute() else []),
    ]


def writable_folder() -> Path | None:
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


def load(name: str, form: str) -> bytes | None:
    """Give one compiled form of a kernel. If a helper is at work on it, wait for that."""
    while True:
        is_coming = name in _helpers and _helpers[name].poll() is None
        for folder in _folders():
            with suppress(OSError):
                whole = (folder / f"{name}-{_sources()}-{form}.nbc").read_bytes()
                checksum, _, content = whole.partition(b"\n")
                if checksum == digest(content).encode():
                    return content
        _announce()
        if not is_coming:
            return None
        time.sleep(0.02)


def save(name: str, form: str, content: bytes) -> None:
    if (folder := writable_folder()) is None:
        return
    path = folder / f"{name}-{_sources()}-{form}.nbc"
    partial = path.with_suffix(f".{os.urandom(6).hex()}.partial")
    with suppress(OSError):  # a full disk costs only the next run's time
        try:
            partial.write_bytes(digest(content).encode() + b"\n" + content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        for other in folder.glob(f"{name}-*"):
            if _sources() not in other.name:
                other.unlink(missing_ok=True)


def compile_ahead(kernels: Sequence[Kernel], threads: int) -> None:
    """Have other processes compile the searches that are missing, since Numba uses one core."""
    missing = [one for one in dict.fromkeys(kernels) if not _is_known(one.name)]
    # A frozen or embedded program's executable is no Python.
    is_python = Path(sys.executable or "").name.lower().startswith("python")
    is_off = os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"
    if not missing or threads < 2 or is_off or not is_python or not writable_folder():
        return
    import subprocess

    shares: list[list[Kernel]] = [[] for _ in range(min(threads, len(missing), _MOST_HELPERS))]
    for kernel in sorted(missing, key=lambda one: -one.size):
        min(shares, key=lambda share: sum(one.size for one in share)).append(kernel)
    for share in shares:
        share.sort(key=missing.index)  # the order in which they will be needed
        command = [sys.executable, "-P", "-m", f"{__package__}.kernels", *(k.entry for k in share)]
        streams: Any = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        with suppress(OSError):  # this process then compiles them itself
            helper = subprocess.Popen(
                command,
                env=os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
                **streams,
            )
            _helpers.update(dict.fromkeys((one.name for one in share), helper))


@atexit.register
def stop_helpers() -> None:
    for helper in set(_helpers.values()):
        helper.kill()
        helper.wait()


def _is_known(name: str) -> bool:
    return name in _helpers or _is_saved(name)


@cache
def _is_saved(name: str) -> bool:
    return any(any(folder.glob(f"{name}-{_sources()}-*.nbc")) for folder in _folders())


@cache
def _announce() -> None:
    if writable_folder():
        log.info("Compiling the searches for this machine; later runs reuse them")
    else:
        log.info("Compiling the searches; to keep them, set NUMBA_CACHE_DIR to a writable folder")
