"""Stopping, full buffers, and the cache of compiled code."""

import logging
import os
import random
import subprocess
import sys
import threading

import pytest

from offbeat import find_itemsets, find_rules
from offbeat.kernels import search
from tests.strategies import random_baskets

COUNT = (
    "import logging, offbeat; logging.basicConfig(level='INFO');"
    "print(offbeat.measures(3, 0, 0, 3)['fisher_p'].__round__(6))"
)


def python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True,
        check=True,
    )  # fmt: skip


@pytest.mark.parametrize("miner", [find_itemsets, find_rules])
def test_a_full_buffer_loses_and_repeats_nothing(miner, monkeypatch):
    data = random_baskets(5, 300).read()
    expected = miner(data, min_count=1, all=True).to_polars()
    monkeypatch.setattr(search, "_BUFFER_SIZE", 4)
    assert len(expected) > 50
    assert miner(data, min_count=1, all=True).to_polars().equals(expected)


def test_an_interrupt_stops_the_threads_of_an_endless_search(caplog):
    class Interrupt(logging.Handler):
        def emit(self, record):
            if hasattr(record, "done"):
                raise KeyboardInterrupt

    rng = random.Random(0)
    baskets = [[f"i{i}" for i in range(90) if rng.random() < 0.9] for _ in range(3000)]
    options = {"all": True, "min_count": 600, "min_confidence": 1}
    find_rules(baskets, max_antecedent=1, **options)  # compiled, so the interrupt meets the search
    before, handler = set(threading.enumerate()), Interrupt()
    caplog.set_level("INFO", "offbeat")
    logging.getLogger("offbeat").addHandler(handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            find_rules(baskets, **options)
    finally:
        logging.getLogger("offbeat").removeHandler(handler)
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


def test_the_first_run_says_that_it_compiles_and_the_next_does_not(tmp_path):
    cold, warm = (python(COUNT, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert cold.stdout == warm.stdout == "0.05\n"
    assert "Compiling" in cold.stderr
    assert "Compiling" not in warm.stderr


def test_runs_where_no_folder_is_writable():
    done = python("import numba.core.caching as c; c.CacheImpl._locator_classes = [];" + COUNT)
    assert done.stdout == "0.05\n"
    assert "NUMBA_CACHE_DIR" in done.stderr
