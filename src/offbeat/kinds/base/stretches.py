"""Cut a table's time into stretches, and find the columns in which close rows are alike."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.data.groupings import ByStretch, moments_of
from offbeat.data.items import Items, Subject
from offbeat.data.timeline import Timeline
from offbeat.engine.minable import Minable, Part
from offbeat.engine.running import Run
from offbeat.options.option import Options
from offbeat.reading.schema.recognising import overridden
from offbeat.reading.schema.times import timeline_of
from offbeat.stats.autocorrelation import serial_p_values
from offbeat.text.messages import Detail, Message, Text
from offbeat.text.wording import some

_MOST = 512  # stretches. More would add work, and little to what the tests know
_FEWEST = 10  # a time with fewer moments is a category, which is held fixed as any other is
_MOST_CELLS = 1 << 16  # of time, whose rows are counted to find where stretches start
_ITEMS = 20  # of a column, the commonest, are looked at
# The levels at which some column of a table is found alike in time, and then each of the others.
_FIRST, _OTHERS = 0.005, 0.005
_CROWDED = 1.5  # rows for each moment, which make a panel
_BATCH = 200  # variables at a time, which bounds memory


@dataclass(frozen=True)
class Stretches:
    grouping: ByStretch
    unlike: frozenset[Subject]  # the variables in which close rows are no more alike than others
    calendar: frozenset[str]  # the columns that the time decides
    is_panel: bool  # most moments have several rows
    members: frozenset[str]  # the columns that tell those apart, as a store does
    notes: tuple[Text, ...]

    def alike(self, items: Items) -> Bools:
        unlike = [variable for variable, one in items.subjects.items() if one in self.unlike]
        return ~np.isin(items.variable, unlike)


class _Tested(NamedTuple):
    subject: Subject
    p: float
    is_fixed: bool  # some item has the same share of every stretch
    is_key: bool  # no item has more rows in a stretch than that has moments


def stretches_of(
    data: Minable, options: Options, run: Run, excluded: Collection[str] = (),
    series: Sequence[Sequence[int]] = ((),),
) -> Stretches | None:  # fmt: skip
    """Give them if the run tests anything, and some column besides the calendar is alike in time.

    `series` are queries for rows that are looked at apart, as the sides of a comparison are.
    """
    get = options.get
    if get("no_unit", True) or (get("all") and not get("holdout")) or not data.sort.has_cells:
        return None
    schema = overridden(data.schema, options)
    grouping, moments = _grouping(data, schema["time"], run)
    if grouping is None or not data.item_counts.any():
        return None
    if (key := ("serial", grouping, len(data.items), *map(tuple, series))) not in data.memo:
        data.memo[key] = _tested(data, grouping, moments, Ragged.from_lists(series), run).rows()
    subjects = data.items.subjects
    tested = [_Tested(subjects[i], *rest) for i, *rest in data.memo[key] if i in subjects]
    dates = (name for name, kind in schema.types.items() if kind == "date")
    calendar = frozenset([*schema["time"], *schema["date_part"]])
    unnamed = {*calendar, *dates, *excluded, data.side}
    own = [(one.subject[0], one.p) for one in tested if one.subject[0] not in unnamed]
    if not any(p * len(own) <= _FIRST for _, p in own):
        return None
    names = some(list(dict.fromkeys(name for name, p in own if p <= _OTHERS)))
    template = "Tests allow for rows that are close in time being alike in {names} ({--no-unit})."
    unlike = frozenset(one.subject for one in tested if one.p > _OTHERS and not one.is_fixed)
    is_panel = bool(data.n_rows >= _CROWDED * moments.sum())
    members = frozenset(one.subject[0] for one in tested if is_panel and one.is_key) - calendar
    return Stretches(
        grouping, unlike, calendar, is_panel, members, (Detail(Message(template, names=names)),)
    )


def _grouping(data: Minable, time: Sequence[str], run: Run) -> tuple[ByStretch | None, Ints]:
    """Give stretches of about equally many rows, and how many moments each has."""
    if (key := ("stretches", *time)) not in data.memo:
        timeline, found = timeline_of(data, time), None
        moments: Ints = np.zeros(0, int)
        if timeline and not timeline.is_cycle:
            shift, starts, counts = data.merged(partial(_cells, timeline), run, merge=_joined)
            moments = counts if shift else np.ones_like(counts)  # too many to count are all apart
            if len(counts) > _MOST:
                places = (counts.cumsum() - counts) * _MOST // counts.sum()
                firsts = np.unique(places, return_index=True)[1]
                starts, moments = starts[firsts], np.add.reduceat(moments, firsts)
            if len(starts) >= _FEWEST and 2 * counts.sum() > data.n_rows:
                found = ByStretch(timeline, tuple(starts.tolist()))
        data.memo[key] = found, moments
    both: tuple[ByStretch | None, Ints] = data.memo[key]
    return both


class _Cells(NamedTuple):
    """A histogram of moments that comes out the same however the rows are parted."""

    shift: int  # moments that differ only in so many last bits share a cell
    starts: Floats  # each cell's earliest moment
    counts: Ints


def _cells(timeline: Timeline, part: Part, _: Run) -> _Cells:
    moments = moments_of(part, timeline)
    return _coarse(_Cells(0, *np.unique(moments[np.isfinite(moments)] + 0.0, return_counts=True)))


def _joined(a: _Cells, b: _Cells) -> _Cells:
    starts, counts = np.r_[a.starts, b.starts], np.r_[a.counts, b.counts]
    order = np.argsort(starts)
    return _coarse(_Cells(max(a.shift, b.shift), starts[order], counts[order]))


def _coarse(cells: _Cells) -> _Cells:
    shift, starts, counts = cells
    if not len(starts):
        return cells
    bits = starts.view(np.uint64)
    apart = bits[1:] ^ bits[:-1]  # two neighbours share a cell once these bits are shifted out
    if len(apart) >= _MOST_CELLS:
        shift = max(shift, int(np.partition(apart, -_MOST_CELLS)[-_MOST_CELLS]).bit_length())
    firsts = np.flatnonzero(np.r_[True, apart >> np.uint64(shift) > 0])
    return _Cells(shift, starts[firsts], np.add.reduceat(counts, firsts))


def _tested(
    data: Minable, grouping: ByStretch, moments: Ints, series: Ragged, run: Run
) -> pl.DataFrame:
    """Test each variable by its commonest items and, if they are in order, by their rank too."""
    items = data.items
    frame = items.frame.select("low", is_ordered=pl.col("closed").is_not_null()).with_columns(
        variable=items.variable, count=data.item_counts, id=np.arange(len(items))
    )
    place = pl.col("count").rank("ordinal", descending=True).over("variable")
    frame = frame.filter(place <= _ITEMS, pl.col("count") > 0).sort("variable", "low", "id")
    batch = (pl.col("variable").rank("dense") // _BATCH).alias("batch")
    rows, found = data.tally(series, [grouping], run)[:, :-1], []
    for own in frame.with_columns(batch).partition_by("batch"):
        each = series.take(np.tile(np.arange(len(series)), own.height))
        queries = Ragged.singles(own["id"].to_numpy().repeat(len(series))) & each
        hits = data.tally(queries, [grouping], run)[:, :-1].reshape(-1, *rows.shape)
        variables = own["variable"].to_numpy()
        _, starts, sizes = np.unique(variables, return_index=True, return_counts=True)
        place = pl.col("is_ordered").cum_sum() - (pl.col("is_ordered").sum() + 1) / 2
        ranks = own.select((place * pl.col("is_ordered")).over("variable")).to_numpy()[..., None]
        sums, squares = (np.r_[hits, np.add.reduceat(hits * ranks**k, starts)] for k in (1, 2))
        p_values, is_fixed = serial_p_values(rows, sums, squares)
        p_values[: own.height] *= sizes.repeat(sizes)
        owners = np.r_[variables, variables[starts]]
        is_key = np.r_[(hits.sum(axis=1) <= moments).all(axis=1), np.ones(len(starts), bool)]
        found.append(
            pl.DataFrame(
                [owners, p_values, is_fixed, is_key], ["variable", "p", "is_fixed", "is_key"]
            )
        )
    every = pl.concat(found).group_by("variable", maintain_order=True)
    return every.agg(pl.col("p").min(), pl.col("is_fixed").any(), pl.col("is_key").all())
