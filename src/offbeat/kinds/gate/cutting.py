"""Cut past rows into batches: a file each, or a period of their time each."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints
from offbeat.data.durations import DAY
from offbeat.data.periods import LENGTHS, read_moment
from offbeat.data.timeline import Timeline
from offbeat.engine.local import LocalDataset
from offbeat.errors import InputError
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.gate.counting import Batches
from offbeat.kinds.trends import PERIODS
from offbeat.kinds.trends.history import History
from offbeat.reading.records import column_of
from offbeat.reading.schema.times import timeline_of
from offbeat.text.messages import Message

_DATE_IN_NAME = r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)"
_NEAR = 1.5  # times a period's length, within which batches are taken to come once a period


class Cut(NamedTuple):
    places: Ints  # each row's batch
    period: str | None = None
    dated_by: str | None = None
    moments: Floats | None = None  # of the batches, where their rows do not give them
    partial: Sequence[int] = ()  # batches whose rows may not all be there
    unsettled: Sequence[str] = ()  # columns that may be filled in later


def time_of(scope: Scope, data: LocalDataset, batch: pl.DataFrame) -> Timeline | None:
    """Prefer a time that tells batches apart: a snapshot's own date, to when its rows were made."""
    stated = scope.options["time"] or data.options.get("schema", {}).get("roles", {}).get("time")
    dates = [(one.name,) for one in data.columns if one.kind == "date" and one.chosen]
    every = (timeline_of(data, one) for one in [scope.schema["time"], *(() if stated else dates)])
    usable = [one for one in every if one and not one.is_cycle]

    def is_narrow(timeline: Timeline) -> bool:
        own = _moments_in(batch, data, timeline)
        return bool(len(own)) and 2 * _span(own) < _span(timeline.moments(data.table))

    return next(filter(is_narrow, usable), usable[0] if usable and scope.schema["time"] else None)


def _moments_in(batch: pl.DataFrame, data: LocalDataset, timeline: Timeline) -> Floats:
    if not {*timeline.columns} <= {*batch.columns}:
        return np.empty(0)
    types = data.recipe.plan.types
    typed = [types[name].clean(column_of(batch, name)).alias(name) for name in timeline.columns]
    moments = timeline.moments(pl.DataFrame(typed))
    return moments[np.isfinite(moments)]


def _span(moments: Floats) -> float:
    """Estimate it from the middle half, so that some wrong dates do not stretch it."""
    known = moments[np.isfinite(moments)]
    return 2 * float(np.ptp(np.quantile(known, [0.25, 0.75]))) if len(known) else 0


def _filled(moments: Floats) -> Floats:
    return pl.Series(moments, nan_to_null=True).forward_fill().backward_fill().to_numpy()


def date_in(name: str) -> float:
    found = re.search(_DATE_IN_NAME, name)
    return read_moment("-".join(found.groups()), "day") if found else np.nan


def by_file(data: LocalDataset, timeline: Timeline | None, owners: Ints, names: list[str]) -> Cut:
    """Date the files by their rows if those move on from file to file, or else by their names."""
    batches = Batches(data, owners, len(names), timeline)
    quartiles = (pl.first().quantile(at, "lower") for at in (0.25, 0.5, 0.75))
    low, moments, high = (batches.each(batches.times, one) for one in quartiles)
    is_dated = np.isfinite(moments)
    by_rows = is_dated.sum() > max(len(names) / 2, 1)
    if by_rows:
        steps, widths = np.diff(np.sort(moments[is_dated])), (high - low)[is_dated]
        by_rows = np.median(steps) > np.median(widths) / 2
        moments = _filled(moments)  # a file that lost its times stays where its name puts it
    moments = moments if by_rows else np.array(list(map(date_in, names)))
    if not np.isfinite(moments).all():
        return Cut(owners)
    order = np.argsort(moments, kind="stable")
    step = np.median(np.diff(moments[order]))
    near = (one for one in PERIODS if LENGTHS[one] / _NEAR < step < LENGTHS[one] * _NEAR)
    period = None if by_rows and timeline and not timeline.has_calendar else next(near, None)
    return Cut(np.argsort(order)[owners], period, "rows" if by_rows else "name", moments[order])


def by_period(
    scope: Scope, data: LocalDataset, timeline: Timeline | None, batch: pl.DataFrame
) -> Cut:
    period, whole = scope.options["period"], Cut(np.zeros(data.n_rows, np.int64))
    if timeline is None:
        if period:
            raise InputError(Message("{--period} needs a time. Name its column with {--time}."))
        return whole._replace(partial=[0])  # it may as well be many batches as one
    moments = timeline.moments(data.table)
    if timeline.has_calendar and not period and len(known := moments[np.isfinite(moments)]):
        own = _moments_in(batch, data, timeline)
        if 2 * len(own) > len(known) and np.median(own) < known.max() and _span(own) > 2 * DAY:
            return whole  # the batch is the same rows again, as a snapshot's are
        period = _period_of(own, known)
    past = History.of(replace(scope, options={**scope.options, "period": period}), timeline)
    if past is None:
        return whole._replace(period=period, dated_by="rows")
    periods = past.calendar.periods
    inside = np.where((moments >= past.first) & (moments <= past.last), moments, np.nan)
    # A row with no proper time is a fault of the batch that it stands among.
    numbers = (periods.edges.searchsorted(_filled(inside), "right") - 1).clip(0, len(periods) - 1)
    numbers, places = np.unique(numbers, return_inverse=True)
    partial = np.flatnonzero(~past.is_whole[numbers]).tolist()
    period = periods.name if periods.name in LENGTHS else None
    return Cut(places, period, "rows", None, partial, list(past.unsettled))


def _period_of(own: Floats, past: Floats) -> str | None:
    """Give the period that a batch covers. None leaves it to the history, whose steps are years.

    It is at least a day, or a batch that stopped after an hour would pass for a whole one. It is
    longer only if both the batch's dates and its size say so, since either may be the fault.
    """
    step = np.diff(distinct).min() if len(distinct := np.unique(past)) > 1 else 0
    if step > _NEAR * LENGTHS["year"]:
        return None
    lately = past[past >= np.median(past)]
    by_size = 2 * len(own) / len(lately) * max(_span(lately), DAY)  # even with half of it lost
    length = max(min(_span(own), by_size), 0.9 * step)
    units = PERIODS[PERIODS.index("day") :]
    fitting = (a for a, b in pairwise(units) if length < (LENGTHS[a] + LENGTHS[b]) / 2)
    return next(fitting, units[-1])
