"""Encode rows over given items, such as saved bins or a user's own conditions."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.data.items import Item, Items, date_part, gap
from offbeat.data.letters import letters_at, position_in
from offbeat.data.zones import source_names
from offbeat.errors import InputError, suggest


def recode_table(table: pl.DataFrame, items: Sequence[Item]) -> tuple[Items, Ragged]:
    """Give `items`, then a marker of unknowns for each of their columns, and the rows over them.

    Items may overlap. They are multivalued where this table's column holds lists.
    """
    for item in items:
        if item.column is None and item.part is None:
            raise InputError(f"{item.name!r} is an item of baskets, but the data is a table.")
        for name in filter(None, (item.column, item.since)):
            if name not in table.columns:
                hint = suggest(name, source_names(table))
                raise InputError(f"The data has no column {name!r}. {hint}")
    marked = {(i.column, i.part) for i in items if i.unknown}
    markers = [
        Item(f"{column}.{part}=?", column, part, unknown=True, since=since)
        for column, part, since in dict.fromkeys((i.column, i.part, i.since) for i in items)
        if column is not None and (column, part) not in marked
    ]
    listed = {name for name, kind in table.schema.items() if kind == pl.List}
    everything = [replace(one, multivalued=one.column in listed) for one in [*items, *markers]]
    tid_lists = [np.flatnonzero(marks_of(table, item)) for item in everything]
    ids = np.repeat(np.arange(len(everything)), [len(rows) for rows in tid_lists])
    rows = np.concatenate([np.empty(0, np.int64), *tid_lists])
    return Items.of(everything), _by_row(rows, ids, table.height)


def extend_table(
    old: Items, rows: Ragged, table: pl.DataFrame, items: Sequence[Item]
) -> tuple[Items, Ragged]:
    """Add items after the old ones, and then a marker of unknowns for each new variable."""
    new, more = recode_table(table, items)
    subjects = set(old.subjects.values())
    is_kept = np.array(
        [
            not new[i].unknown or (new[i].column, new[i].part) not in subjects
            for i in range(len(new))
        ]
    )
    more = more.keep(is_kept[more.values])
    if not table.width:  # plain baskets have no cells, and hold none of the new items
        more = Ragged.from_lengths(np.zeros(len(rows), int), more.values)
    ids = len(old) + is_kept.cumsum() - 1
    frame = pl.concat([old.frame, new.frame.filter(is_kept)], rechunk=True)
    return Items(frame), rows & more.with_values(ids[more.values])


def recode_baskets(old: Items, rows: Ragged, items: Sequence[Item]) -> tuple[Items, Ragged]:
    """Give `items` and the baskets over them. An item that the data lacks is in no basket."""
    for item in items:
        if item.column is not None:
            raise InputError(f"{item.name!r} is an item of a table, but the data is baskets.")
    new_id = {item.name: i for i, item in enumerate(items) if not item.negated}
    ids = old.names.replace_strict(new_id, default=-1, return_dtype=pl.Int32).to_numpy()
    ids, owners = ids[rows.values], rows.owners
    tids, held = [owners[ids >= 0]], [ids[ids >= 0]]
    for i, item in enumerate(items):
        if item.negated:
            having = owners[(old.names == item.value).to_numpy()[rows.values]]
            tids.append(np.setdiff1d(np.arange(len(rows)), having))
            held.append(np.full(len(tids[-1]), i))
    return Items.of(items), _by_row(np.concatenate(tids), np.concatenate(held), len(rows))


def holds_numbers(cells: pl.Series) -> bool:
    """Whether every known cell is a number, or the text of one."""
    if cells.dtype.is_temporal() or cells.dtype.is_nested():
        return False
    return cells.cast(pl.Float64, strict=False).null_count() == cells.null_count()


def holds_text(cells: pl.Series, text: str | None) -> bool:
    """Whether a column of texts, or of lists of them, has this one just as it is written."""
    texts = cells.explode(empty_as_null=False) if cells.dtype == pl.List else cells
    return bool((texts == text).any())


def _by_row(rows: Ints, ids: Ints, n_rows: int) -> Ragged:
    return Ragged.from_lengths(np.bincount(rows, minlength=n_rows), ids[np.lexsort((ids, rows))])


def marks_of(table: pl.DataFrame, item: Item) -> Bools:
    """Mark the rows that hold an item."""
    if item.column is None:  # an event, which no cell is
        return np.zeros(table.height, bool)
    if item.since and table[item.column].count() and table[item.since].count():
        for name in (item.column, item.since):
            if not table[name].dtype.is_temporal():
                raise InputError(f"{item.name!r} needs dates, but {name!r} holds none.")
        table = gap(table, item.column, item.since).to_frame(item.column)
        item = replace(item, part=None)
    elif item.since:  # a column with no known cell has no type
        return np.full(table.height, item.unknown)
    holds = _condition(table, item) != item.negated
    return table.select(holds.fill_null(False)).to_series().to_numpy()


def _condition(table: pl.DataFrame, item: Item) -> pl.Expr:
    assert item.column is not None
    series = table[item.column]
    cells = pl.nth(table.get_column_index(item.column))  # pl.col reads some names as patterns
    if position := position_in(item.part):
        cells = letters_at(cells.cast(pl.String), position)
        return cells.is_null() if item.unknown else cells == item.value
    if item.unknown:
        return cells.is_null()
    if series.null_count() == len(series):
        return pl.when(cells.is_not_null()).then(False)  # unknown in every row, whatever its type
    if item.part is not None:
        if not series.dtype.is_temporal():
            raise InputError(f"{item.name!r} needs dates, but {item.column!r} holds none.")
        return date_part(cells, item.part) == item.value
    if item.closed is not None:
        if series.dtype.is_temporal():
            cells = cells.dt.epoch("us") / 1e6
        elif not holds_numbers(series):
            raise InputError(f"{item.name!r} needs numbers, but {item.column!r} holds text.")
        low = -math.inf if item.low is None else item.low
        high = math.inf if item.high is None else item.high
        return cells.cast(pl.Float64).is_between(low, high, item.closed)
    if series.dtype not in (pl.String, pl.List):
        same = cells.cast(pl.Float64) == pl.lit(item.value).cast(pl.Float64, strict=False)
        return pl.when(cells.is_not_null()).then(same.fill_null(False))
    exact = holds_text(series, item.value)

    def matches(texts: pl.Expr) -> pl.Expr:
        # Reading keeps a category's commonest spelling, and that can differ between two files.
        return texts == item.value if exact else texts.str.to_lowercase() == str(item.value).lower()

    if series.dtype == pl.List:  # an empty list is known, and holds nothing
        return cells.list.eval(matches(pl.element())).list.any()
    return matches(cells)
