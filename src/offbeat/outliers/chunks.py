"""Take rows some at a time: a seeded sample to fit on, or chunks, so that progress shows."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from offbeat.data.arrays import Ints
from offbeat.data.hashing import Hashes
from offbeat.engine.running import Run

T = TypeVar("T")


def in_chunks(work: Callable[[slice], T], rows: int, size: int, run: Run, label: str) -> list[T]:
    with one_thread_a_task():
        return run.map(lambda i: work(slice(i * size, (i + 1) * size)), -(-rows // size), label)


@contextmanager
def one_thread_a_task() -> Iterator[None]:
    """Keep BLAS from starting threads of its own beside those that the run allows."""
    with _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas"):
        yield


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> Any:
    """Finding the loaded libraries is slow, so look again only when there are more `modules`."""
    from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped, unused-ignore]

    return ThreadpoolController()


def sample_of(rows: int, most: int, seed: int) -> Ints:
    """Choose at most `most` of the rows at random, in their own order."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def sample_by_hash(hashes: Hashes, most: int, seed: int) -> Ints:
    """Choose rows by a hash of their contents, so that their order in the source has no say."""
    return np.argsort(hashes)[sample_of(len(hashes), most, seed)]
