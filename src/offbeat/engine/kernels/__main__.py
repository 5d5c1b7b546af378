"""Compile searches into the cache: `python -m offbeat.engine.kernels rules:find_rules`."""

import gc
import os
import sys
from pkgutil import resolve_name
from typing import Any, get_type_hints

import numba

from offbeat.engine.goals import example

if __name__ == "__main__":
    gc.disable()  # the process is short, and compiling makes a great many objects
    for entry in sys.argv[1:]:
        search: Any = resolve_name(f"{__package__}.{entry}")
        *kinds, _ = get_type_hints(search.py_func).values()
        search.compile(tuple(numba.typeof(example(kind)) for kind in kinds))
    os._exit(0)
