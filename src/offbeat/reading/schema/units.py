"""Recognise the unit: the customer, patient or thing that several rows belong to."""

from collections.abc import Collection, Sequence
from itertools import combinations, compress

import numpy as np
import polars as pl

from offbeat.data.schema import Schema
from offbeat.engine.minable import Minable
from offbeat.reading.records import column_of
from offbeat.reading.schema.cells import Evidence, Reasons
from offbeat.reading.words import ends_with, is_named, is_ordinary, is_personal

_FEWEST_UNITS = 10  # a column with fewer values is a category, whatever it is called
_FEWEST_UNNAMED = 20  # and so is one with fewer than these, unless its name says otherwise
_LEAST_REPEATS = 0.05  # of the rows. Fewer are slips, and change no test
# A column is fixed when it differs within a unit this much less often than between units.
_FIXED = 0.15
_ROWS_EACH, _FEWEST_ROWS = 20, 20_000  # a sample of so many repeats the values often enough
_PAIRS = 500  # of rows from one unit, on which all the other columns are screened at once


def unit_in(seen: Evidence, schema: Schema, data: Minable) -> Reasons:
    keys = (*schema["basket"], *([data.side] if data.side and schema["basket"] else []))
    if keys or not data.sort.has_cells:
        items = [*schema["item"], *schema["label"], *(() if keys else data.mined)]
        if name := _customer(seen, keys, items):
            return {name: "each basket has one, and some have several"}
        return dict.fromkeys(schema["basket"], "its lines belong together")
    name = _unit_of_table(seen, schema["personal"])
    return {name: "it repeats, and other columns go with it"} if name else {}


def _unit_of_table(seen: Evidence, people: Collection[str]) -> str | None:
    """Name the column of people, accounts or things whose repeated values fix other columns.

    A zone fixes its borough and an age its group, yet neither is a unit. So a name must speak for
    one, or else it must fix two columns of which neither decides the other.
    """
    units: dict[str, tuple[bool, list[str]]] = {}
    columns = seen.columns.values()
    names = [name for name, cells in seen.cells.items() if not cells.dtype.is_nested()]
    for column in (one for one in columns if one.name in names and one.kind != "date"):
        name, cells = column.name, seen.cells[column.name]
        is_thing = is_named(name, "item") or is_named(name, "store")
        values = seen.values[name]
        if (is_ordinary(name) and not is_thing) or not _repeats(len(values), cells.count()):
            continue
        is_person = name in people or is_personal(name)
        is_named_so = is_person or (ends_with(name, "serial") and not is_thing)
        if not (is_named_so or (len(values) >= _FEWEST_UNNAMED and _are_labels(values))):
            continue
        table = seen.table
        if (n_rows := max(_ROWS_EACH * len(values), _FEWEST_ROWS)) < table.height / 2:
            table = seen.drawn(n_rows)
        likely = (other for other in _screened(table, names, name) if other != name)
        fixed = [other for other in likely if _fixes(table, name, other)]
        own = [other for other in fixed if not _fixes(table, other, name)]  # not its other names
        if not is_named_so and cells.dtype != pl.String:
            own = [other for other in own if not _goes_by_ranges(table, name, other)]
        if own and (is_named_so or _has_unrelated_pair(table, own)):
            units[name] = is_person, own
    # An order belongs to a customer, so the customer is the larger unit.
    largest = [name for name in units if not any(other in units for other in units[name][1])]
    return max(largest or units, key=lambda n: (units[n][0], len(units[n][1])), default=None)


def _customer(seen: Evidence, keys: Sequence[str], items: Collection[str]) -> str | None:
    """Name the column of customers: each basket has one, and some have several baskets."""
    table = seen.table
    for name in seen.columns:
        if name in items or not is_personal(name) or seen.cells[name].dtype.is_nested():
            continue
        baskets, cells = table.height, column_of(table, name)
        if keys:
            lines = pl.DataFrame({str(i): column_of(table, n) for i, n in enumerate((name, *keys))})
            baskets, cells = lines.drop("0").n_unique(), lines.unique()["0"]
        if len(cells) <= (1 + _LEAST_REPEATS) * baskets and _repeats(
            len(seen.values[name]), cells.count()
        ):
            return name
    return None


def _repeats(n_values: int, n_cells: int) -> bool:
    return _FEWEST_UNITS <= n_values <= (1 - _LEAST_REPEATS) * n_cells


def _are_labels(values: pl.Series) -> bool:
    """Texts are, and so are whole numbers that count up with few gaps."""
    if values.dtype == pl.String:
        return True
    numbers = values.to_numpy()
    return not (numbers % 1).any() and bool(np.ptp(numbers) < 2 * len(numbers))


def _screened(table: pl.DataFrame, names: Sequence[str], name: str) -> list[str]:
    """Give the columns that differ far less often in rows that agree in this one."""
    own = column_of(table, name).hash()
    order = own.arg_sort().to_numpy()
    pairs = np.flatnonzero(np.diff(own.to_numpy()[order]) == 0)
    pairs = pairs[:: max(len(pairs) // _PAIRS, 1)]
    rows = table[order[np.concatenate([pairs, pairs + 1])]]
    first, second = np.split(np.column_stack([column_of(rows, n).hash() for n in names]), 2)
    strangers = np.random.default_rng(0).permutation(second)
    is_likely = 2 * (first != second).sum(axis=0) < (first != strangers).sum(axis=0)
    return list(compress(names, is_likely))


def _goes_by_ranges(table: pl.DataFrame, name: str, other: str) -> bool:
    pairs = pl.DataFrame({"a": column_of(table, name), "b": column_of(table, other)}).drop_nulls()
    values = pairs.group_by("a").agg(pl.col("b").min()).sort("a")["b"]
    return len(values.rle()) <= min(2 * values.n_unique(), len(values) / 2)


def _fixes(table: pl.DataFrame, name: str, other: str) -> bool:
    """Whether rows with one value of a column agree in the other."""
    pairs = pl.DataFrame({"a": column_of(table, name), "b": column_of(table, other)}).drop_nulls()
    cells = pairs.group_by("a", "b").len().with_columns(pl.col("len").cast(pl.Float64))
    count, n = pl.col("len"), pairs.height
    groups = cells.group_by("a").agg(
        rows=count.sum(), differing=count.sum() - (count**2).sum() / count.sum()
    )
    by_chance = (
        1 - ((cells.group_by("b").agg(count.sum())["len"].to_numpy() / max(n, 1)) ** 2).sum()
    )
    repeats = n - groups.height
    return bool(repeats and groups["differing"].to_numpy().sum() < _FIXED * by_chance * repeats)


def _has_unrelated_pair(table: pl.DataFrame, names: Sequence[str]) -> bool:
    return any(
        not (_fixes(table, a, b) or _fixes(table, b, a)) for a, b in combinations(names[:8], 2)
    )
