"""Compile searches into the cache: `python -m offbeat.engine.kernels rules:find_rules`."""

import gc
import os
import sys

from offbeat.engine.kernels.compiling import compile_search

if __name__ == "__main__":
    gc.disable()  # the process is short, and compiling makes a great many objects
    for entry in sys.argv[1:]:
        compile_search(entry)
    os._exit(0)
