"""Tally every check in each batch. The history's many and the new one are counted alike."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import polars as pl

from offbeat.constraints.cells import TypedCells
from offbeat.constraints.constraint import Constraint
from offbeat.constraints.forms.unknown import Unknown
from offbeat.data.arrays import Bools, Floats
from offbeat.data.hashing import scrambled
from offbeat.data.periods import ordinals, starts
from offbeat.kinds.gate.checks import Key
from offbeat.kinds.gate.columns import tallies_of_column
from offbeat.kinds.gate.counting import Batches, Tally
from offbeat.kinds.gate.feed import Feed
from offbeat.kinds.gate.fingerprints import combined
from offbeat.kinds.gate.history import History
from offbeat.reading.text import each_column

_AHEAD, _BEHIND = 3, 30  # periods from the middle of its batch. A row may well arrive a little late


def tallies_of(batches: Batches, history: History) -> list[Tally]:
    """Count the batches that follow a history, in the columns that they have."""
    feed, present = history.feed, set(batches.data.table.columns)
    names = [name for name in feed.columns if name in present]
    each = each_column(
        lambda name: tallies_of_column(batches, name, feed.columns[name]),
        names,
        len(batches.places),
    )
    sizes = np.array([np.ones(batches.n), *[batches.sizes] * 3])
    return [
        Tally(Key("rows"), sizes, lambda: np.zeros(len(batches.places), bool)),
        *chain(*each),
        *_of_time(batches, history),
        *(_of_repeats(batches, feed, names) if len(names) == len(feed.columns) else ()),
        *(
            _of_constraint(batches, one, feed)
            for one in feed.constraints
            if {*names} >= {*one.columns}
        ),
    ]


def middles_and_ends(batches: Batches, history: History) -> tuple[Floats, Floats]:
    """Give each batch's middle time, and its last.

    A few rows that are dated ahead do not count, or the next good batches would seem stale.
    """
    middles = batches.each(batches.times, pl.first().quantile(0.5, "lower"))
    if history.period is None or history.dated_by != "rows":
        return middles, batches.each(batches.times, pl.first().quantile(0.95, "higher"))
    limits = starts(ordinals(np.nan_to_num(middles), history.period) + 1, history.period)
    own = np.where(batches.times < limits[batches.places], batches.times, np.nan)
    return middles, batches.each(own, pl.first().max())


def _of_time(batches: Batches, history: History) -> Iterator[Tally]:
    if not batches.timeline:
        return
    times, columns = batches.times, batches.timeline.columns
    middles, ends = middles_and_ends(batches, history)
    before = np.concatenate([[history.latest], ends[:-1]])[batches.places]
    yield batches.share(Key("stale", columns), times <= before, ~np.isnan(times + before))
    ahead = (times - middles[batches.places]) / history.length
    is_far = (ahead > _AHEAD) | (ahead < -_BEHIND)
    yield batches.share(Key("far", columns), is_far, ~np.isnan(ahead))
    yield batches.share(Key("outside", columns), np.abs(ahead) >= 1, ~np.isnan(ahead))


def _of_repeats(batches: Batches, feed: Feed, names: list[str]) -> Iterator[Tally]:
    """A batch that is sent again may have new dates and keys, so its other columns are compared."""
    columns = feed.columns
    fixed = [n for n in names if columns[n].role == "plain" and columns[n].scale != "gap"]
    hashes = combined(map(batches.hashed, sorted(fixed)), np.zeros(len(batches.places), np.uint64))
    # One column's hash would give a person's value away to anyone who can guess it.
    if any(not columns[name].is_personal for name in fixed):
        yield batches.seen(Key("seen rows"), hashes, np.ones(len(hashes), bool))
    others = (batches.hashed(name) for name in names if name not in fixed)
    whole = combined(others, hashes)
    # A row counts once, however many copies it has, so that one large party is not many faults.
    placed = pl.Series(whole + batches.places.astype(np.uint64))
    is_first, is_last = placed.is_first_distinct().to_numpy(), placed.is_last_distinct().to_numpy()
    copies = batches.share(Key("copies"), is_first & ~is_last, is_first)
    yield copies._replace(of_rows=lambda: ~is_first)
    digests = np.zeros(batches.n, np.uint64)
    np.add.at(digests, batches.places, scrambled(whole))
    is_old = batches.new_and_old(Key("same"), digests, np.arange(batches.n))[1]
    yield batches.share(Key("same"), is_old[batches.places])


def key_of(constraint: Constraint) -> Key:
    is_of_blanks = isinstance(constraint, Unknown)
    value = f"{constraint.form} {constraint.relation or ''}".strip()
    return Key("blank alone" if is_of_blanks else "breach", constraint.columns, value)


@np.errstate(all="ignore")  # a result that is not finite is left out
def _of_constraint(batches: Batches, one: Constraint, feed: Feed) -> Tally:
    cells, key = TypedCells.of(batches.data), key_of(one)
    if isinstance(one, Unknown):
        every, some = one.marks(cells)
        return batches.share(key, some & ~every)
    is_tested = ~np.any([cells.is_unknown(name) for name in one.columns], 0)
    is_broken = np.zeros(len(is_tested), bool)
    if one.form == "dependency":
        own = [feed.columns[name] for name in one.columns]
        is_kept = all(each.has_values for each in own) and not own[0].is_measured
        is_broken[is_tested] = _are_unlike(batches, key, is_tested, may_keep=is_kept)
    else:
        is_broken[one.inspect(cells).rows] = True
    return batches.share(key, is_broken, is_tested | is_broken)


def _are_unlike(batches: Batches, key: Key, among: Bools, *, may_keep: bool) -> Bools:
    """Mark the rows whose second column is not what goes with their first.

    Earlier batches say what does. For a first value that is new, most rows of its own batch do.
    """
    first, second = (batches.hashed(name)[among] for name in key.columns)
    rows = pl.DataFrame({"first": first, "second": second, "batch": batches.places[among]})
    pairs = rows.group_by(rows.columns).len().sort("len", "second", descending=True)
    is_odd = ~pairs.select(pl.struct("first", "batch").is_first_distinct()).to_series().to_numpy()
    if may_keep:
        first, second, places = (pairs[name].to_numpy() for name in rows.columns)
        _, is_familiar = batches.new_and_old(Key("determinant", key.columns[:1]), first, places)
        is_new, is_old = batches.new_and_old(key, combined([second], first), places)
        is_odd = (is_odd & ~is_old) | (is_familiar & is_new)
    if not is_odd.any():
        return np.zeros(rows.height, bool)
    odd = rows.join(pairs.filter(is_odd), rows.columns, "left", maintain_order="left")
    return odd["len"].is_not_null().to_numpy()
