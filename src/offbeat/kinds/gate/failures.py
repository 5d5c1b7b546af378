"""A failure, and those that need no statistics: of the columns, an empty batch, and its date."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from offbeat.data.arrays import Floats, Ints
from offbeat.data.durations import DAY
from offbeat.engine.local import LocalDataset
from offbeat.kinds.gate.history import History
from offbeat.text.wording import CutShort, counted, listed, roughly

NO_ROWS = np.empty(0, np.int64)
DRAWN = 60  # batches in a picture
NAMED = 3  # values or columns in a sentence
_LATE = (31 * DAY, 100 * DAY)  # the least and the most that a batch may come after the history


@dataclass(frozen=True, eq=False)
class Failure:
    check: str
    form: str
    columns: tuple[str, ...]
    sentences: tuple[str, ...]  # the first tells it, and any others give examples
    rows: Ints = field(default_factory=lambda: NO_ROWS)
    usual: float | None = None
    present: float | None = None
    scale: str = "count"  # of those two, and of the figures
    figures: Floats = field(default_factory=lambda: np.empty(0))  # of the last batches
    excess: float = np.inf
    also: tuple[str, ...] = ()  # the other columns in which its cause shows


def names_of(names: Sequence[str]) -> str:
    more = len(names) - NAMED
    return listed([*names[:NAMED], f"{more:,} more"] if more > 1 else names)


def of_shape(data: LocalDataset, history: History) -> Iterator[Failure]:
    """Give what is wrong with the batch's columns, or with the file as a whole."""
    before, feed = list(history.feed.columns), history.feed
    after = [name for name in data.source.columns if not feed.ignores(name)]
    gone, new = [n for n in before if n not in after], [n for n in after if n not in before]
    figures = {"usual": len(before), "present": len(after)}
    if gone and sorted(map(str.casefold, gone)) == sorted(map(str.casefold, new)):
        said = f"The batch has {_the_columns(gone)} in another letter case"
    elif len(gone) == len(before):  # its heading may then be a row, which is not to be quoted
        said = f"The batch has none of the usual columns, such as {names_of(before)}"
    elif gone and new:
        said = f"The batch lacks {_the_columns(gone)}, and has {names_of(new)} instead"
    elif gone:
        said = f"The batch lacks {_the_columns(gone)}"
    else:
        said = f"The batch has {_the_columns(new)}, which the history lacks" if new else ""
    if said:
        columns = (*gone, *(new if len(gone) < len(before) else ()))
        yield Failure("columns", "columns", columns, (said,), **figures)  # type: ignore[arg-type]
    if any(isinstance(note, CutShort) for note in data.reading_notes):
        said = "The last line has too few cells, so the file was cut short"
        yield Failure("cut short", "volume", (), (said,), np.array([data.n_rows - 1]))


def _the_columns(names: Sequence[str]) -> str:
    return f"the column{'s' if names[1:] else ''} {names_of(names)}"


def of_emptiness(history: History) -> Failure:
    sizes = history.sizes[-DRAWN:]
    usual = float(np.median(known)) if len(known := sizes[sizes > 0]) else None
    said = "The batch has no rows" + (f", against a usual {roughly(usual)}" if usual else "")
    return Failure("rows", "volume", (), (said,), NO_ROWS, usual, 0, figures=np.append(sizes, 0))


def of_dating(history: History) -> Iterator[Failure]:
    """Judge the last batch's own date. It may follow a gap, as a batch that fails is not added."""
    if not (history.period and np.isfinite(history.moments[-2:]).all()):
        return
    gap, earlier = history.last_gap, np.diff(history.ordinals[:-1])
    # Nothing can be foretold much further ahead than the history goes back.
    reach = np.clip(np.ptp(history.ordinals[:-1]) * history.length, *_LATE) / history.length
    longest = max(2 * earlier.max(initial=1), 3)
    is_to_come = history.moments[-1] > time.time() + history.length + DAY
    then, now = history.labels[-2:]
    if gap > (longest if is_to_come else max(longest, reach)):
        said = f"The batch is of {now}, {counted(gap, history.period)} after the last, of {then}"
    elif history.dated_by == "name" and gap < earlier.min(initial=1):
        said = f"The batch's name dates it {now}, and the history goes up to {then}"
    else:
        return
    timeline = history.feed.timeline if history.dated_by == "rows" else None
    columns = timeline.columns if timeline else ()
    yield Failure("dating", "freshness", columns, (said,), usual=1, present=gap)
