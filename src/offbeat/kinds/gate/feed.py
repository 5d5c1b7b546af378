"""How a feed's columns are read and followed. This is learnt once, and holds no counts."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import polars as pl

from offbeat.constraints.cellwise.shapes import shape_of
from offbeat.constraints.constraint import Constraint
from offbeat.constraints.counting import constraints_of
from offbeat.constraints.implied import implied
from offbeat.data.arrays import Bools, Ints
from offbeat.data.bins import FEW
from offbeat.data.durations import DAY, HOUR
from offbeat.data.schema import Schema
from offbeat.data.timeline import Timeline
from offbeat.data.variables import is_time_of_day
from offbeat.engine.local import LocalDataset
from offbeat.reading.columns.cleaning import ColumnType, known_texts
from offbeat.reading.columns.identity import CONTACT, look_like_full_names
from offbeat.reading.records import column_of
from offbeat.reading.stated import Stated
from offbeat.reading.text import blank_out

# A key differs in every row. A label, such as an invoice's or the load's, is new in each batch.
# Those two and the calendar always move on, so their values are not followed.
# A reading, such as the day's rate of exchange, is one number for the whole batch.
Role = Literal["plain", "key", "label", "calendar", "reading"]

_BLANKS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N")
_NEARLY_ALL = 0.9
_COMMON, _MOST_VALUES = 0.01, 30  # the share of rows that has a value followed; and so many of them
_SAMPLE, _USUAL_SHAPE = 1_000, 0.02  # cells that show how a column is written; a share of those
_MANY = 20  # rows in a batch, in which a code is not unique by chance
_SEVERAL = 5  # rows in a batch, below which a column can have one value by chance
_MOST_CONSTRAINTS = 40


@dataclass(frozen=True)
class Watched:
    type: ColumnType
    role: Role = "plain"
    is_personal: bool = False  # so nothing that could tell its values is kept
    is_optional: bool = False  # some batches have the column, and some do not
    is_unique: bool = False  # within a batch, though a snapshot has the same values each time
    # What its numbers are. Of dates it is the time of day, or the gap from the row's time.
    scale: Literal["number", "duration", "time", "gap"] = "number"
    unit: float = 1  # a usual size of those
    is_listed: bool = False  # its values are so few that nearly all are among the common ones
    shapes: tuple[str, ...] = ()  # regular expressions for how its dates or codes are written
    values: tuple[str, ...] = ()  # the common ones, whose shares are followed

    @property
    def is_measured(self) -> bool:
        return self.type.kind in ("number", "date")

    @property
    def is_flag(self) -> bool:
        """Numbers that are only 0 and 1 are a category, with no level or range."""
        return self.is_listed and {*self.values} <= {"0", "1"} and bool(self.values)

    @property
    def has_values(self) -> bool:
        return self.role == "plain" and not self.is_personal


@dataclass(frozen=True)
class Feed:
    columns: Mapping[str, Watched]
    timeline: Timeline | None = None
    constraints: tuple[Constraint, ...] = ()
    private: tuple[str, ...] = ()  # the columns that may name people, which a batch may not show
    ignored: tuple[str, ...] = ()
    is_closed: bool = False  # the user chose its columns, so any other is ignored too

    def ignores(self, name: str) -> bool:
        return name in self.ignored or (self.is_closed and name not in self.columns)

    @property
    def personal(self) -> list[str]:
        return [name for name, one in self.columns.items() if one.is_personal]

    @property
    def dated(self) -> list[str]:
        """Name the time, and then the columns that are measured from it."""
        gaps = (name for name, one in self.columns.items() if one.scale == "gap")
        return [*self.timeline.columns, *gaps] if self.timeline else []

    @property
    def stated(self) -> Stated:
        """A small batch may not show which columns name people."""
        return Stated(Schema(roles={"private": self.private}), is_inherited=True)

    @classmethod
    def learnt(
        cls, data: LocalDataset, schema: Schema, timeline: Timeline | None, places: Ints
    ) -> Self:
        """`places` gives each row's batch."""
        time = timeline.columns if timeline else ()
        names = [one.name for one in data.columns if one.chosen or one.name in time]
        columns = watched_in(data, schema.with_role("time", dict.fromkeys(time, "")), places, names)
        ignored = tuple(one.name for one in data.columns if one.name not in columns)
        constraints, is_closed = _constraints(data, columns), "columns" in data.options
        return cls(columns, timeline, constraints, schema["private"], ignored, is_closed)

    def as_present(self, has: Mapping[str, Bools]) -> Self:
        """Allow for the columns that only some batches have. Those that have gone are dropped."""
        columns = dict(self.columns)
        for name, marks in ((name, marks) for name, marks in has.items() if name in self.columns):
            if np.count_nonzero(np.diff(marks)) > 1:
                columns[name] = replace(columns[name], is_optional=True)
            elif not marks[-1]:
                del columns[name]
        kept = (one for one in self.constraints if has.keys().isdisjoint(one.columns))
        is_timed = self.timeline and {*self.timeline.columns} <= columns.keys()
        timeline = self.timeline if is_timed else None
        return replace(self, columns=columns, timeline=timeline, constraints=tuple(kept))

    def widened(self, data: LocalDataset) -> Self:
        """Take in how an accepted batch is written, and its common values."""
        columns = dict(self.columns)
        for name in columns.keys() & set(data.source.columns):
            old = columns[name]
            shapes = _shapes(data, name, old.type) if old.shapes else ()
            values = (
                _common_values(cells_of(data, name), may_name=name in self.private)
                if old.values
                else ()
            )
            columns[name] = replace(
                old,
                shapes=tuple(dict.fromkeys([*old.shapes, *shapes])),
                values=tuple(dict.fromkeys([*old.values, *values[:FEW]]))[: 2 * _MOST_VALUES],
            )
        return replace(self, columns=columns)


def watched_in(
    data: LocalDataset, schema: Schema, places: Ints, names: Collection[str]
) -> dict[str, Watched]:
    return {name: _watched(data, name, schema, places) for name in names}


def _watched(data: LocalDataset, name: str, schema: Schema, places: Ints) -> Watched:
    cells = cells_of(data, name)
    kind, known = _type_of(data.recipe.plan.types[name], cells), cells.drop_nulls()
    frame = pl.DataFrame({"batch": places, "value": cells}).drop_nulls()
    pairs = frame.group_by("batch", "value").len()
    role = _role(name, pairs, schema)
    is_code = kind.kind in ("category", "identifier") and len(known) > _MANY * (places.max() + 1)
    is_unique = role == "key" or (is_code and pairs.height > 0.999 * len(known))
    one = Watched(kind, role, name in schema["personal"], is_unique=bool(is_unique))
    if kind.kind == "number":
        sizes = np.abs(known.to_numpy())
        unit = (
            float(np.quantile(sizes[sizes > 0], 0.25)) if sizes.any() and not one.is_personal else 1
        )
        one = replace(one, scale="duration" if kind.is_duration else "number", unit=unit)
    elif kind.kind == "date":
        is_clock = name in schema["time"] or is_time_of_day(cells)
        one = replace(one, scale="time" if is_clock else "gap", unit=DAY if is_clock else HOUR)
    if kind.kind in ("category", "number") and one.has_values:
        one = replace(
            one,
            values=_common_values(cells, may_name=name in schema["private"]),
            is_listed=known.n_unique() <= FEW,
        )
    if kind.kind in ("date", "category", "identifier", "text") and not one.is_listed:
        one = replace(one, shapes=_shapes(data, name, kind))
    return one


def _type_of(kind: ColumnType, cells: pl.Series) -> ColumnType:
    """Allow for what another program, or a batch with a blank, does to the same values."""
    if not cells.count():  # nothing shows what it will hold
        return ColumnType("text", kind.missing)
    kind = replace(kind, notes=(), doubt=None, doubtful=())
    if cells.dtype != pl.String:
        return kind
    if cells.str.contains("(?i)^(true|false)$").all():
        usual = {one.lower(): one for one in cells.drop_nulls().unique().sort()}
        ways = (str.lower, str.upper, str.title)
        return replace(kind, spellings={way(one): usual[one] for one in usual for way in ways})
    return replace(kind, whole=kind.whole or cells.str.contains(r"^-?\d+$").all())


def _role(name: str, pairs: pl.DataFrame, schema: Schema) -> Role:
    """`pairs` has the rows of each value in each batch."""
    if pairs["value"].dtype.is_temporal():
        return "calendar" if name in schema["time"] else "plain"
    each = pairs.group_by("batch").agg(values=pl.len(), rows=pl.col("len").sum())
    is_code = schema.types[name] in ("category", "identifier")
    n_values = pairs["value"].n_unique()
    if name in (*schema["time"], *schema["date_part"]):
        # Every day has much the same hours, so those do not move on.
        stays = each.height > 1 and n_values > 2 and 2 * pairs.height > n_values * each.height
        return "plain" if stays else "calendar"
    is_unique = n_values > (1 - _COMMON) * int(pairs["len"].sum())
    is_serial = schema.types[name] == "identifier" or _counts_rows(pairs["value"], each.height)
    if name in schema["key"] or (is_serial and is_unique):
        return "key"
    several = each.filter(pl.col("rows") >= _SEVERAL)
    is_one_each = (several["values"] == 1).sum() > _NEARLY_ALL * each.height
    if is_code and each.height > 2 and n_values > _NEARLY_ALL * pairs.height:
        return "label"
    if is_one_each and n_values > 1 and (is_code or n_values <= FEW):
        return "calendar"  # such as the season, or whether it is a holiday
    return "reading" if is_one_each and n_values > 1 else "plain"


def _counts_rows(values: pl.Series, n_batches: int) -> bool:
    """Whether they are most of a run of whole numbers, with several in each batch."""
    if not values.dtype.is_numeric() or len(values) < max(_SEVERAL * n_batches, _MANY):
        return False
    numbers = values.to_numpy()
    return not (numbers % 1).any() and bool(np.ptp(numbers) < 2 * len(numbers))


def cells_of(data: LocalDataset, name: str) -> pl.Series:
    """Give a typed column. A list is the text of all its values, and a written blank is one."""
    cells = column_of(data.table, name)
    cells = cells.list.join("; ") if cells.dtype == pl.List else cells
    return blank_out(cells, _BLANKS) if cells.dtype == pl.String else cells


def as_categories(cells: pl.Series) -> pl.Series:
    """Write the values of a column of few numbers as a category's are."""
    is_text = cells.dtype == pl.String
    return cells if is_text else cells.cast(pl.String).str.strip_suffix(".0")


def _common_values(cells: pl.Series, *, may_name: bool) -> tuple[str, ...]:
    known = cells.drop_nulls().alias("value")
    counts = known.value_counts().filter(pl.col("count") >= max(_COMMON * len(known), _SEVERAL))
    top = counts.sort("count", "value", descending=[True, False]).head(_MOST_VALUES)
    texts = as_categories(top["value"])
    return tuple(
        texts.filter(~(texts.str.contains(CONTACT) | (look_like_full_names(texts) & may_name)))
    )


def _shapes(data: LocalDataset, name: str, kind: ColumnType) -> tuple[str, ...]:
    """Give the usual shapes of dates and codes. Other text has none."""
    cells = column_of(data.source, name).filter(cells_of(data, name).is_not_null())
    is_date = kind.kind == "date"
    if (is_date and (cells.dtype != pl.String or kind.counting)) or not len(cells):
        return ()
    cells = cells.gather_every(-(-len(cells) // _SAMPLE))
    texts = known_texts(cells, kind.missing) if is_date else kind.clean(cells)
    if texts.str.contains(r"\d").sum() < _NEARLY_ALL * len(texts):
        return ()
    masks = texts.str.replace_all("[0-9]", "9").str.replace_all("[A-Z]", "A")
    counts: Counter[str] = Counter()
    for mask, count in masks.str.replace_all("[a-z]", "a").value_counts().rows():
        counts[shape_of(mask, is_date=is_date)] += count
    usual = {one: n for one, n in counts.items() if n >= _USUAL_SHAPE * len(texts)}
    if sum(usual.values()) < _NEARLY_ALL * len(texts):
        return ()
    # A serial number gains a digit in time: 9999 is followed by 10000.
    return tuple(one if is_date else re.sub(r"(?=\[0-9\]\{)", "1?", one) for one in sorted(usual))


def _constraints(data: LocalDataset, columns: Mapping[str, Watched]) -> tuple[Constraint, ...]:
    """Give the rules between columns that nearly all the history obeys."""
    found = constraints_of(data, list(columns), 0)

    def is_kept(one: Constraint) -> bool:
        own = [columns[name] for name in one.columns]
        if one.form == "dependency":
            return len(own) == 2 and own[0].role != "calendar" and own[1].role != "calendar"
        if one.form == "order":  # numbers can keep an order for a season by accident
            return one.dates is not None
        if one.form == "unknown":
            return one.given is None or own[-1].has_values
        return one.form == "formula" and all(each.role != "calendar" for each in own)

    found = [one for one in found if is_kept(one.constraint)]
    each = zip(found, implied(found, list(columns)), strict=True)
    kept = [one.constraint for one, is_implied in each if not is_implied]
    # Columns that are blank in just the same rows each stand for the others.
    for one in [one.constraint for one in found if one.constraint.relation == "together"]:
        first, *others = one.columns
        alike = (n for n in others if data.table[n].null_count() <= data.table[first].null_count())
        kept += [one, *(replace(one, columns=(name, first), column=name) for name in alike)]
    return tuple(dict.fromkeys(replace(one, also=()) for one in kept))[:_MOST_CONSTRAINTS]
