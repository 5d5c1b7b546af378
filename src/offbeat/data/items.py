"""What an item is, and the numbered list of a data set's items."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged
from offbeat.data.clauses import words_of
from offbeat.data.durations import DAY
from offbeat.data.hashing import Hashes, hash_texts
from offbeat.data.zones import instants, offsets_of

DatePart = Literal["month", "weekday", "hour", "gap"]  # a gap is the time since another date
Subject = tuple[str, str | None]  # a variable's column and part: the same in any data


@dataclass(frozen=True)
class Item:
    """An item, defined fully enough to be counted again on other data.

    A basket item has only a name. A table item has a `column` and either a `value` or a range.
    """

    name: str
    column: str | None = None
    # A `DatePart`, whose `value` is as `date_part` writes it, or a position in a string of letters.
    # With no column, it marks an item that only runs hold; see events.py.
    part: str | None = None
    value: str | None = None
    low: float | None = None  # None is no edge; dates are in seconds since 1970
    high: float | None = None
    closed: Literal["right", "left", "both", "none"] | None = None  # set on ranges alone
    unknown: bool = False  # marks the rows where the column is unknown; only `compare` lists one
    label: str | None = None  # what sentences say in place of the name
    negated: bool = False  # a user's "not ..."; in baskets, `value` then names what is lacking
    multivalued: bool = False  # its column holds a list of values in each row
    since: str | None = None  # the column of dates that a gap starts at


def date_part(dates: pl.Expr, part: str) -> pl.Expr:
    """Give the text that items use for a part of a date: `March`, `Monday` or `09`."""
    return dates.dt.strftime({"month": "%B", "weekday": "%A", "hour": "%H"}[part])


def gap(table: pl.DataFrame, column: str, since: str) -> pl.Series:
    """Give the seconds from one column of dates to another. Times of day may span midnight."""
    later, earlier = (table.get_column(name).alias("").dt.epoch("us") for name in (column, since))
    seconds = (later - earlier) / 1e6
    if all(offsets_of(table, name) is not None for name in (column, since)):
        seconds = (instants(table, column).dt.epoch() - instants(table, since).dt.epoch()) / 1e6
    are_times = (later // (DAY * 10**6) == 0) & (earlier // (DAY * 10**6) == 0)
    return (seconds - DAY * (seconds / DAY).round()).zip_with(are_times.fill_null(False), seconds)


_FLAGS = ("unknown", "negated", "multivalued")
_TYPES = {"low": pl.Float64, "high": pl.Float64} | dict.fromkeys(_FLAGS, pl.Boolean)
_SCHEMA = pl.Schema({field.name: _TYPES.get(field.name, pl.String) for field in fields(Item)})


@dataclass(frozen=True, eq=False)
class Items:
    """Items by id, a frame row each. Names are unique, and ids don't depend on the order of rows.

    Findings list their items in the order of ids: by column for tables, by name for baskets.

    A *variable* is one thing that has one value in a row: a column, or a part of its cells.
    Its items are alternatives, so a pattern has use for only one of them. They exclude each other,
    or else are tied by construction, as `age>40` and `age>60` are: `overlapping` tells which.
    An item of baskets, or of a multivalued column, says nothing of the others, and so is a
    variable of its own. Whether a cell is unknown goes by column, and not by variable.
    """

    frame: pl.DataFrame

    @classmethod
    def of(cls, items: Iterable[Item]) -> Self:
        return cls(
            pl.DataFrame([tuple(vars(item).values()) for item in items], _SCHEMA, orient="row")
        )

    @classmethod
    def from_frame(cls, frame: pl.DataFrame) -> Self:
        """Take a frame with some of `Item`'s fields; the rest get their defaults."""
        blanks = [pl.lit(None).alias(name) for name in _SCHEMA if name not in frame.columns]
        frame = frame.with_columns(blanks).select(_SCHEMA.names()).cast(_SCHEMA)
        return cls(frame.with_columns(pl.col(_FLAGS).fill_null(False)))

    def __len__(self) -> int:
        return self.frame.height

    def __getitem__(self, item: int) -> Item:
        return Item(*self.frame.row(int(item)))

    @property
    def names(self) -> pl.Series:
        return self.frame["name"]

    @cached_property
    def labels(self) -> pl.Series:
        return self.frame["label"].fill_null(self.names)

    @cached_property
    def words(self) -> pl.DataFrame:
        """Each item's `variable` and `state`, as in "age" and "over 60", and its whole `clause`."""
        return words_of(self.frame)

    @property
    def clauses(self) -> pl.Series:
        return self.words["clause"]

    @cached_property
    def in_order(self) -> pl.Series:
        """Each item's place in the order of labels. Columns keep theirs, whatever their names."""
        in_table = pl.when(pl.col("column").is_not_null()).then(pl.int_range(pl.len()))
        return self.frame.select(pl.struct(in_table, label=self.labels).rank("ordinal")).to_series()

    @cached_property
    def hashes(self) -> Hashes:
        """The same for the same item of a later export.

        Cuts move a little as rows are added, so a range with one edge counts only as low or high.
        """
        low, high = pl.col("low").is_null(), pl.col("high").is_null()
        side = pl.concat_str("column", "part", "since", "negated", low, high, ignore_nulls=True)
        is_open = pl.col("closed").is_not_null() & (low | high)
        names = self.frame.select(pl.when(is_open).then(side).otherwise("name")).to_series()
        return hash_texts(names)

    def of_columns(self, names: Iterable[str]) -> Bools:
        """Mark the items that come from these columns."""
        return self.frame["column"].is_in(list(names)).fill_null(False).to_numpy()

    @cached_property
    def is_unknown(self) -> Bools:
        return self.frame["unknown"].to_numpy()

    @cached_property
    def variable(self) -> Ints:
        """For each item, a number that it shares with the other items of its variable."""
        alone = pl.col("column").is_null() | pl.col("multivalued")
        return self._first_alike(alone, "column", "part", "multivalued")

    @cached_property
    def is_range(self) -> Bools:
        """Mark the ranges of numbers or dates, but not the single values among them."""
        spans = pl.col("closed").is_not_null() & pl.col("low").ne_missing(pl.col("high"))
        return self.frame.select(spans).to_series().to_numpy()

    @cached_property
    def subjects(self) -> dict[int, Subject]:
        """By `variable`, for those of a table."""
        firsts = self.frame.with_row_index().filter(self.variable == np.arange(len(self)))
        named = firsts.drop_nulls("column").select("index", "column", "part")
        return {first: (column, part) for first, column, part in named.iter_rows()}

    @cached_property
    def unknown_item(self) -> Ints:
        """For each item, the id that marks its column as unknown, or -1."""
        column = self._first_alike(pl.col("column").is_null(), "column", "part")
        by_column = np.full(len(self), -1, np.int32)
        markers = np.flatnonzero(self.is_unknown)
        by_column[column[markers]] = markers
        return by_column[column]

    def _first_alike(self, alone: pl.Expr, *shared: str) -> Ints:
        """Give each item the lowest id that has the same `shared` fields, or its own if `alone`."""
        first = pl.when(alone).then("id").otherwise(pl.col("id").min().over(shared))
        numbered = self.frame.with_columns(id=pl.int_range(pl.len(), dtype=pl.Int32))
        return numbered.select(first).to_series().to_numpy(writable=True)

    def known(self, itemsets: Ragged) -> Ragged:
        """Queries for the rows where the columns of each itemset (or its negation) are known."""
        items = np.where(itemsets.values < 0, ~itemsets.values, itemsets.values)
        markers = np.where(self.is_unknown[items], -1, self.unknown_item[items])
        return ~itemsets.with_values(markers).keep(markers >= 0)

    def lacking(self, items: Ragged) -> Ragged:
        """Queries for "not Y": the column is known, and does not hold Y."""
        return ~items & self.known(items)

    @cached_property
    def has_overlaps(self) -> bool:
        """Whether any two items of one variable can hold in the same row."""
        every = np.arange(len(self._intervals.low))
        return bool(self._intervals.meet(every[:-1], every[1:]).any())

    def overlapping(self, itemsets: Ragged) -> Bools:
        """Mark the lists that have two different items of one variable that can hold together.

        Those are ranges that intersect. A negated item stands for all that it leaves out.
        """
        marked = np.zeros(len(itemsets), bool)
        if self.has_overlaps:
            each = self._intervals.of_item.take(itemsets.values)
            lists = Ragged(each.offsets[itemsets.offsets], each.values).sorted()
            # In order of their low edges, if any two intervals meet then two neighbours do.
            owners, intervals = lists.owners, lists.values
            meet = self._intervals.meet(intervals[:-1], intervals[1:]) & (owners[:-1] == owners[1:])
            marked[owners[1:][meet]] = True
        return marked

    @cached_property
    def _intervals(self) -> "_Intervals":
        return _intervals_of(self.frame.with_columns(variable=self.variable))


class _Intervals(NamedTuple):
    """The values that items allow, as closed intervals, sorted by variable and low edge."""

    variable: Ints
    low: Floats
    high: Floats
    of_item: Ragged  # each item's intervals, which never meet each other

    def meet(self, earlier: Ints, later: Ints) -> Bools:
        comparable = (earlier != later) & (self.variable[earlier] == self.variable[later])
        return np.asarray(comparable & (self.low[later] <= self.high[earlier]))


def _intervals_of(items: pl.DataFrame) -> _Intervals:
    conditions = items.with_row_index("id").filter(
        pl.col("column").is_not_null() & ~pl.col("unknown") & ~pl.col("multivalued")
    )
    low, high = _closed_edges(conditions)
    negated = conditions["negated"].to_numpy()
    # An item has two intervals: its own and none, or else all below it and all above. NaN is none.
    below = np.where(low > -np.inf, np.nextafter(low, -np.inf), np.nan)
    above = np.where(high < np.inf, np.maximum(np.nextafter(high, np.inf), low), np.nan)
    low = np.concatenate([np.where(negated, -np.inf, low), np.where(negated, above, np.nan)])
    high = np.concatenate([np.where(negated, below, high), np.full(len(high), np.inf)])
    ids, variable = (np.tile(conditions[name].to_numpy(), 2) for name in ("id", "variable"))
    real = np.flatnonzero(low <= high)
    real = real[np.lexsort((low[real], variable[real]))]
    of_item = Ragged.from_lengths(
        np.bincount(ids[real], minlength=items.height), np.argsort(ids[real])
    )
    return _Intervals(variable[real], low[real], high[real], of_item)


def _closed_edges(conditions: pl.DataFrame) -> tuple[Floats, Floats]:
    """Give the least and the greatest value that each allows, leaving negation aside."""
    is_range = pl.col("closed").is_not_null()
    # A category is a point: its number where the column has ranges, and else a code for its text.
    number = pl.col("value").cast(pl.Float64, strict=False)
    code = pl.col("value").rank("dense")
    point = pl.when(is_range.any().over("variable")).then(number).otherwise(code)
    # Text that is no number allows nothing there, so its edges are the wrong way round.
    least, greatest = point.fill_null(np.inf), point.fill_null(-np.inf)
    edges = conditions.select(
        low=pl.when(is_range).then(pl.col("low").fill_null(-np.inf)).otherwise(least),
        high=pl.when(is_range).then(pl.col("high").fill_null(np.inf)).otherwise(greatest),
        open_low=pl.col("closed").is_in(["right", "none"]) & pl.col("low").is_not_null(),
        open_high=pl.col("closed").is_in(["left", "none"]) & pl.col("high").is_not_null(),
    )
    low, high = edges["low"].to_numpy(), edges["high"].to_numpy()
    open_low, open_high = (edges[n].fill_null(False).to_numpy() for n in ("open_low", "open_high"))
    return (
        np.where(open_low, np.nextafter(low, np.inf), low),
        np.where(open_high, np.nextafter(high, -np.inf), high),
    )
