"""Work on rows a chunk at a time, so that progress shows and Ctrl-C is heard."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from offbeat.engine.running import Run

T = TypeVar("T")


def in_chunks(work: Callable[[slice], T], rows: int, size: int, run: Run, label: str) -> list[T]:
    with one_thread_a_task():
        return run.map(lambda i: work(slice(i * size, (i + 1) * size)), -(-rows // size), label)


@contextmanager
def one_thread_a_task() -> Iterator[None]:
    """Keep BLAS from starting threads of its own beside those that the run allows."""
    from threadpoolctl import threadpool_limits  # type: ignore[import-untyped, unused-ignore]

    with threadpool_limits(1, "blas"):
        yield
