"""Cut past rows into batches and tally them, and add an accepted batch to those."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.data.durations import DAY
from offbeat.data.periods import LENGTHS, STEP, read_moment
from offbeat.data.timeline import Timeline
from offbeat.engine.local import LocalDataset
from offbeat.errors import InputError
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.gate.checks import CHECKS, Key
from offbeat.kinds.gate.counting import Batches, Tally
from offbeat.kinds.gate.feed import Feed, watched_in
from offbeat.kinds.gate.history import History, kept_options
from offbeat.kinds.gate.opening import open_cells, with_blanks
from offbeat.kinds.gate.tallies import middles_and_ends, tallies_of
from offbeat.kinds.trends import PERIODS
from offbeat.kinds.trends import history as trends
from offbeat.options.option import Options
from offbeat.reading.options import Settings
from offbeat.reading.reader import read_records
from offbeat.reading.records import Cells, column_of, has_header
from offbeat.reading.schema.times import timeline_of
from offbeat.reading.sources import files_of, join_records, with_partition
from offbeat.text.messages import Message, Text
from offbeat.text.wording import some

_DATE_IN_NAME = r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)"
_NEAR = 1.5  # times a period's length, within which batches are taken to come once a period
_OPEN = 0.1  # more of the last batch's rows than usual are blank, where its cases are still open


class Part(NamedTuple):
    cells: Cells
    name: str


class Cut(NamedTuple):
    places: Ints  # each row's batch
    period: str | None
    dated_by: str | None = None
    moments: Floats | None = None  # of the batches, where their rows do not give them
    partial: Sequence[int] = ()  # batches whose rows may not all be there
    unsettled: Sequence[str] = ()  # columns that are filled in later


def learnt(source: Any, batch: Cells, settings: Settings, options: Options) -> History:
    """Learn from files, frames, or one table with a time. `batch` is no part of its own history."""
    parts, are_batches = _parts(source, batch, settings)
    dtypes = {name: dtype for part in parts for name, dtype in part.cells.frame.schema.items()}
    each = (with_blanks(part.cells, dtypes) for part in parts)
    cells = join_records([one.with_frame(one.frame[list(dtypes)]) for one in each])
    data = read_records(cells, parts[0].name, settings)
    scope = Scope.of(data, {**options, "no_unit": True})
    timeline = timeline_of(data, scope.schema["time"])
    timeline = None if timeline is None or timeline.is_cycle else timeline
    owners = np.repeat(np.arange(len(parts)), [part.cells.frame.height for part in parts])
    if are_batches and not options["period"]:
        cut = _by_part(data, timeline, owners, parts)
    else:
        cut = _by_period(scope, timeline, batch)

    n = int(cut.places.max()) + 1
    feed, has = Feed.learnt(data, scope.schema, timeline, cut.places), dict[str, Bools]()
    for name in [name for name in feed.columns if any(name not in p.cells.frame for p in parts)]:
        is_there = np.array([name in part.cells.frame for part in parts])[owners]
        has[name] = np.bincount(cut.places, is_there, n) > 0
    feed = feed.as_present(has)
    given = {**data.options, "header" if has_header(cells.frame) else "no_header": True}
    history = History(feed, cut.period, cut.dated_by, kept_options(given, data.name))
    batches = Batches(data, cut.places, n, timeline)
    sums = {one.key: one.sums for one in tallies_of(batches, history)}
    sums[Key("rows")][:, cut.partial] = 0
    unsettled = [name for name in cut.unsettled if _is_open(sums.get(Key("blank", (name,))))]
    unsettled += [name for name in cut.unsettled if unsettled and name in scope.schema["status"]]
    for key, own in sums.items():
        for name in key.columns:
            if name in has and not feed.columns[name].is_optional:
                own[:, ~has[name]] = 0
            if name in unsettled and CHECKS[key.check].form not in ("type", "format"):
                own[:] = 0
    middles, ends, _ = middles_and_ends(batches, history)
    moments = middles if cut.dated_by == "rows" else cut.moments
    moments = np.full(n, np.nan) if moments is None else moments
    history = history.plus(sums, moments, ends[-1], batches.remembered())
    paths = tuple(path for part in parts for path in part.cells.paths)
    return replace(history, notes=tuple(_notes(cut, are_batches, unsettled)), paths=paths)


def _is_open(blanks: Floats | None) -> bool:
    return blanks is not None and blanks[1, -1] / blanks[0, -1] > _OPEN + np.median(
        blanks[1] / blanks[0]
    )


def _notes(cut: Cut, are_batches: bool, unsettled: list[str]) -> Iterator[Text]:
    if unsettled:
        yield (
            f"The history cannot show how {some(unsettled)} looked when its rows were new, since "
            "they were filled in later."
        )
    if not are_batches and not cut.period and not cut.places.any():
        yield Message(
            "The history was taken as one batch. To cut it into several, name its time with "
            "{--time}, or give a folder with a file for each."
        )


def _parts(source: Any, batch: Cells, settings: Settings) -> tuple[list[Part], bool]:
    """Open each file or frame. Also say whether each is a batch, and not a piece of one table."""
    source = (
        list(source) if isinstance(source, Iterator) and not hasattr(source, "read") else source
    )
    own = {path.resolve() for path in batch.paths}
    if files := files_of(source):
        parts = []
        for path, one, folders in sorted(files, key=lambda file: _in_natural_order(file[0])):
            if path.resolve() not in own:
                cells, name = open_cells(one, settings)
                parts.append(Part(with_partition(cells, folders), name))
        is_split = any(folders or re.match(r"part[-.]\d", path.name) for path, _, folders in files)
    else:
        is_list = isinstance(source, list | tuple) and all(
            hasattr(one, "columns") for one in source
        )
        parts = [Part(*open_cells(one, settings)) for one in (source if is_list else [source])]
        is_split = False
    if not (filled := [part for part in parts if part.cells.frame.height]):
        raise InputError(
            "The history has no earlier rows, so there is nothing to judge the batch by."
        )
    return filled, len(parts) > 1 and not is_split


def _in_natural_order(path: Path) -> list[Any]:
    """day2.csv comes before day10.csv."""
    return [int(one) if i % 2 else one for i, one in enumerate(re.split(r"(\d+)", str(path)))]


def date_in(name: str) -> float:
    found = re.search(_DATE_IN_NAME, name)
    return read_moment("-".join(found.groups()), "day") if found else np.nan


def _by_part(data: LocalDataset, timeline: Timeline | None, owners: Ints, parts: list[Part]) -> Cut:
    """Date the files by their rows if those move on from file to file, or else by their names."""
    batches = Batches(data, owners, len(parts), timeline)
    low, middles, high = (
        batches.each(batches.times, pl.first().quantile(at, "lower")) for at in (0.25, 0.5, 0.75)
    )
    named = np.array([date_in(part.name) for part in parts])
    if (
        np.isfinite(middles).all()
        and np.median(np.diff(np.sort(middles))) > np.median(high - low) / 2
    ):
        moments, dated_by = middles, "rows"
    elif np.isfinite(named).all():
        moments, dated_by = named, "name"
    else:
        return Cut(owners, None)
    order = np.argsort(moments, kind="stable")
    step = np.median(np.diff(moments[order])) if len(parts) > 1 else DAY
    near = (one for one in PERIODS if LENGTHS[one] / _NEAR < step < LENGTHS[one] * _NEAR)
    has_calendar = dated_by == "name" or (timeline is not None and timeline.has_calendar)
    period = next(near, None) if has_calendar else None
    return Cut(np.argsort(order)[owners], period, dated_by, moments[order])


def _by_period(scope: Scope, timeline: Timeline | None, batch: Cells) -> Cut:
    data, period = scope.data, scope.options["period"]
    whole = Cut(np.zeros(data.n_rows, np.int64), None)
    if timeline is None:
        if period:
            raise InputError(Message("{--period} needs a time. Name its column with {--time}."))
        return whole
    moments = timeline.moments(data.overview())
    if timeline.has_calendar and not period:
        types, names = scope.data.recipe.plan.types, timeline.columns  # type: ignore[attr-defined]
        own = [
            types[n].clean(column_of(batch.frame, n)).alias(n) for n in names if n in batch.frame
        ]
        is_timed = len(own) == len(names)
        period = _period_of(
            timeline.moments(pl.DataFrame(own)) if is_timed else moments[:0], moments
        )
        if period is None:
            return whole
    past = trends.History.of(replace(scope, options={**scope.options, "period": period}), timeline)
    if past is None:
        return whole._replace(period=period, dated_by="rows")
    periods = past.calendar.periods
    inside = np.where((moments >= past.first) & (moments <= past.last), moments, np.nan)
    # A row with no proper time is a fault of the batch that it stands among.
    filled = pl.Series(inside, nan_to_null=True).forward_fill().backward_fill().to_numpy()
    numbers, places = np.unique(
        periods.edges.searchsorted(filled, "right") - 1, return_inverse=True
    )
    partial = np.flatnonzero(~past.is_whole[numbers.clip(0, len(periods) - 1)]).tolist()
    unit = None if periods.unit == STEP else periods.unit
    return Cut(places, unit, "rows", None, partial, list(past.unsettled))


def _period_of(own: Floats, past: Floats) -> str | None:
    """Give the period that a batch covers, or None if it is all the history's rows again.

    It is at least a day, or a batch that stopped after an hour would pass for a whole one.
    """
    own, past = own[np.isfinite(own)], np.unique(past[np.isfinite(past)])
    low, last = np.quantile(past, [0.05, 0.95])

    def span(moments: Floats) -> float:
        return float(np.ptp(np.quantile(moments, [0.05, 0.95]))) if len(moments) else 0

    if len(own) and np.median(own) <= last and span(own) > max((last - low) / 2, DAY):
        return None
    step = np.diff(past).min() if len(past) > 1 else 0
    size = max(span(own[own > last]), 0.9 * step)
    units = PERIODS[PERIODS.index("day") :]
    fitting = (a for a, b in pairwise(units) if size < np.sqrt(LENGTHS[a] * LENGTHS[b]))
    return next(fitting, units[-1])


def with_batch(history: History, batches: Batches, tallies: Sequence[Tally]) -> History:
    """Give the history with one more batch, to judge it."""
    [middle], [end], _ = middles_and_ends(batches, history)
    moment = {"rows": middle, "name": date_in(batches.data.name)}.get(
        history.dated_by or "", np.nan
    )
    sums = {one.key: one.sums for one in tallies}
    return history.plus(sums, np.array([moment]), end, history.memory)


def adopting(history: History, data: LocalDataset, afresh: set[str]) -> History:
    """Follow from now on the columns that an accepted batch has, and learn some `afresh`."""
    feed = history.feed.widened(data)
    columns = {name: one for name, one in feed.columns.items() if name in data.source}
    kept = columns.keys() - afresh
    if afresh:
        names = [name for name in data.source.columns if name in afresh]
        personal = tuple(name for name in data.options.get("personal", ()) if name in afresh)
        settings = Settings(layout="table", keep_case=True, personal=personal)
        own = read_records(Cells(data.source[names]), data.name, settings)
        columns |= watched_in(own, own.schema, np.zeros(data.n_rows, np.int64), names)
        feed = replace(feed, private=(*feed.private, *own.schema["private"]))
    if feed.timeline and not kept >= {*feed.timeline.columns}:
        feed = replace(feed, timeline=None)
    constraints = tuple(one for one in feed.constraints if kept >= {*one.columns})
    history = replace(history, feed=replace(feed, columns=columns, constraints=constraints))
    return history.among(kept)
