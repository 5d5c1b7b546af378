"""The columns that no longer hold what saved findings are about, as where true has become 1."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from offbeat.constraints.cells import without_numbers
from offbeat.data.arrays import Ragged
from offbeat.data.items import Item
from offbeat.data.letters import position_in
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.kinds.base.pattern import Recountable

_DATED = re.compile(r"\d{4}-\d\d|\d\d:\d\d")
_WHOLE = ""  # in place of a column, for the items of baskets


def changed_columns(saved: Result, data: Minable, run: Run) -> tuple[list[str], dict[str, str]]:
    """Give those whose type has changed, and a reason for each of those and of the recoded."""
    other_type = retyped(saved, data)
    return list(other_type), {**_recoded(saved, data, run), **other_type}


def retyped(saved: Result, data: Minable) -> dict[str, str]:
    """Name the columns whose saved conditions need another type, and say so of each."""
    kinds, found = {one.name: one.kind for one in data.columns if data.sort.has_cells}, {}
    items = [saved.items[i] for i in saved.used_items()]
    needs = ((name, _needs(item)) for item in items for name in (item.column, item.since))
    wanted = {str(name): kind for name, kind in needs if kind and name in kinds}
    texts = [name for name, kind in wanted.items() if kind == "number" != kinds[name] != "date"]
    for name, kind in wanted.items():
        is_code = kind == "number" and name in texts and not without_numbers(data, [name])
        if kind != kinds[name] and not is_code:
            found[name] = f"{name!r} held {kind}s when it was saved, and no longer does"
    return found


def _needs(item: Item) -> str | None:
    if position_in(item.part):
        return None
    if item.part or (item.closed and _DATED.search(item.name.replace(str(item.column), ""))):
        return "date"
    is_whole = item.low is None and item.high is None  # a side of a reversal
    return "number" if item.closed and (is_whole or item.low != item.high) else None


def _recoded(saved: Result, data: Minable, run: Run) -> dict[str, str]:
    """Name the columns that have none of their saved values, and say so of each."""
    items = [saved.items[i] for i in saved.used_items()]
    items += [one for section in saved.sections for one in _named_values(section)]
    names = {column.name for column in data.columns} if data.sort.has_cells else {None}
    values = {
        item.name: item
        for item in items
        if item.column in names
        and item.part is None
        and not item.negated
        and ((item.low == item.high and item.value) or not item.column)
    }
    if not values or not data.n_rows:
        return {}
    counts = data.recode(list(values.values())).count(Ragged.singles(np.arange(len(values))), run)
    occurring = {item.column for item, n in zip(values.values(), counts, strict=True) if n}
    ranged = {item.column for item in items if item.low != item.high}
    lacking = dict.fromkeys(
        one.column for one in values.values() if one.column not in occurring | ranged
    )
    return {
        column
        or _WHOLE: f"none of the saved {f'values of {column!r}' if column else 'items'} occurs"
        for column in lacking
    }


def _named_values(section: Section) -> list[Item]:
    kind = section.description
    return kind.values_named(section.frame) if isinstance(kind, Recountable) else []


def obstacles(section: Section, saved: Result, columns: Mapping[str, str]) -> pl.Series:
    """Give each finding the reason of the first such column that it is about, or null."""
    found = pl.repeat(None, section.frame.height, dtype=pl.String, eager=True)
    for name, reason in columns.items():
        own = pl.any_horizontal(
            pl.col("column").fill_null(_WHOLE) == name, pl.col("since").eq_missing(name)
        )
        is_own = saved.items.frame.select(own).to_series().to_numpy()
        is_about = np.zeros(section.frame.height, bool)
        for ids in section.item_lists():
            is_about |= ids.keep(is_own[ids.values]).lengths > 0
        if "columns" in section.frame:
            is_about |= section.frame["columns"].list.contains(name).to_numpy()
        found = found.set(pl.Series(is_about) & found.is_null(), reason)
    return found
