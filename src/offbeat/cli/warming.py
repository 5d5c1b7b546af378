"""`offbeat compile`: fill the cache, so that no later run waits for the compiler."""

import numpy as np

from offbeat import calls
from offbeat.engine.cache import compile_ahead, writable_folder
from offbeat.engine.goals import SEARCHES
from offbeat.engine.running import Run
from offbeat.errors import OptionError


def compile_everything() -> str:
    """Say where the kernels now are."""
    if (folder := writable_folder()) is None:
        raise OptionError("No folder can hold the compiled code. Set NUMBA_CACHE_DIR to one.")
    compile_ahead(SEARCHES, Run.of().threads)
    from offbeat.engine.kernels.compiling import compile_search

    # The small kernels are compiled by using them.
    rng = np.random.default_rng(0)
    calls.call("scan", ["".join(rng.choice(list("ACGT"), size)) for size in range(300, 330)])
    calls.call("scan", [["tea", "jam"], ["oil"], ["tea", "jam", "oil"]] * 100)
    calls.call("subgroups", [{"a": i % 2, "b": i % 5, "c": i % 7} for i in range(70)], target="c")
    walks = rng.normal(size=(2, 200)).cumsum(1).cumsum(1)
    calls.call("scan", {"year": np.arange(1820, 2020), "a": walks[0], "b": walks.sum(0)})
    for search in SEARCHES:
        compile_search(search.entry)
    return f"The searches are compiled, in {folder}."
