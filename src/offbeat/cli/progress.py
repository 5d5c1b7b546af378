"""Show the library's log on standard error: notices as lines, progress as a passing bar."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from offbeat.present.screen import Screen

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE = 1.0  # seconds before any progress is shown
_INTERVAL = 30.0  # seconds before each line, where there is no terminal for a bar


@contextmanager
def showing_progress(screen: Screen | None) -> Iterator[None]:
    """With no screen, nothing is shown. Other libraries' logs and warnings never are."""
    silence = logging.NullHandler()  # with no handler at all, Python would print them
    logging.root.addHandler(silence)
    logging.captureWarnings(True)
    log = logging.getLogger("offbeat")
    handler = _Handler(screen) if screen else logging.NullHandler()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.setLevel(level)
        log.removeHandler(handler)
        handler.close()
        logging.captureWarnings(False)
        logging.root.removeHandler(silence)


class _Handler(logging.Handler):
    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self._screen = screen
        self._bar: Progress | None = None
        self._due = time.monotonic() + (_PATIENCE if screen.is_terminal else _INTERVAL)

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        done, total = getattr(record, "done", None), getattr(record, "total", 0)
        if done is None:
            self._clear()
            self._screen.tell(self._screen.paragraph(message, dim=True))
        elif self._screen.is_terminal:
            if total is None or time.monotonic() >= self._due:  # with no total, it is logged once
                self._draw(self._screen.safe(message), done, total)
        elif time.monotonic() >= self._due:
            self._due = time.monotonic() + _INTERVAL
            share = f": {done / total:.0%}" if total else ""
            self._screen.tell(self._screen.paragraph(message + share))

    def close(self) -> None:
        self._clear()
        super().close()

    def _draw(self, label: str, done: int, total: int | None) -> None:
        if self._bar is None:
            from rich import progress
            from rich.console import Console

            self._bar = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(bar_width=24),
                progress.TaskProgressColumn(),
                console=Console(file=self._screen.stream, width=self._screen.width),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task(label, total=total)
            self._bar.start()
        task = self._bar.task_ids[0]
        self._bar.update(task, description=label, completed=done, total=total, refresh=True)

    def _clear(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None
