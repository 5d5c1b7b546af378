"""Threads, limits, progress and Ctrl-C.

The library never prints. It logs to the "offbeat" logger at INFO; a record that reports progress
has the attributes `done` and `total`.
"""

import logging
import os
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from offbeat.errors import OffbeatError
from offbeat.options.values import MAX_RESULTS, whole_number
from offbeat.text.messages import flag

T = TypeVar("T")

log = logging.getLogger("offbeat")

_THREADS_PER_CORE = 8  # the most that are started; each has buffers, and more would gain nothing
_TICK = 0.2  # seconds between looks at progress and at Ctrl-C, short enough to feel prompt


@cache
def _first_process() -> int:
    return os.getpid()


def refuse_fork() -> None:
    """Polars' threads do not survive a fork, and a child would wait for them for ever."""
    if _first_process() != os.getpid():
        raise OffbeatError(
            "offbeat cannot run in a process that was forked after it had been used. Start the "
            'workers afresh, as with multiprocessing.get_context("spawn").Pool().'
        )


@dataclass(frozen=True)
class Run:
    """How to run. None of this changes what a definition gives."""

    threads: int
    seed: int = 0
    max_results: int = MAX_RESULTS

    @classmethod
    def of(
        cls, threads: int | None = None, seed: int | None = None, max_results: int | None = None
    ) -> "Run":
        """Check the user's options; None stands for the default."""
        refuse_fork()
        usable = getattr(os, "sched_getaffinity", None)
        cores = len(usable(0)) if usable else os.cpu_count() or 1
        most = _THREADS_PER_CORE * cores
        return cls(
            cores if threads is None else min(whole_number(flag("threads"), threads), most),
            0 if seed is None else whole_number(flag("seed"), seed, 0),
            MAX_RESULTS if max_results is None else whole_number(flag("max_results"), max_results),
        )

    def map(
        self,
        work: Callable[[int], T],
        tasks: int,
        label: str,
        *,
        progress: Callable[[], tuple[int, int]] | None = None,
        stop: Callable[[], None] = lambda: None,
    ) -> list[T]:
        """Run `work(0)` to `work(tasks - 1)` on threads, leaving this one free for Ctrl-C.

        A task that can take over a second must end soon after `stop` is called.
        """
        pool = ThreadPoolExecutor(self.threads)
        try:
            futures = [pool.submit(work, task) for task in range(tasks)]
            while True:
                finished, waiting = wait(futures, _TICK, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                if not waiting:
                    return [future.result() for future in futures]
                done, total = progress() if progress else (len(finished), tasks)
                log.info(label, extra={"done": done, "total": total})
        finally:
            stop()
            pool.shutdown(wait=False, cancel_futures=True)
