"""Settle which rows are on which side."""

import re
from dataclasses import replace

import polars as pl

from offbeat.constraints.cells import TypedCells, written
from offbeat.data.arrays import Ragged
from offbeat.data.items import Item
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.errors import InputError, OptionError, suggest
from offbeat.kinds.base.conditions import Conditions
from offbeat.kinds.base.roles import notes_on
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.stretches import stretches_of
from offbeat.options.option import Options
from offbeat.reading.records import same_column
from offbeat.reading.sides import NEW
from offbeat.text.messages import Message
from offbeat.text.wording import number, some

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def _conditions(data: Minable, split: str | None) -> list[Item]:
    """Give what the rows of the new side have and, if the others have one value, that too."""
    if split is None:
        return [Item(f"{data.side}={NEW}", data.side, value=NEW)]
    names, reader = [column.name for column in data.columns], Conditions(data, on_columns=True)
    if not names:
        raise OptionError(Message("{--split} needs a column, and this data has none."))
    name = same_column(split.strip(), names)
    item = None if name else reader.compared(split.strip())
    if not (name := item.column if item else name):
        hint = suggest(split.partition("=")[0], names)
        raise OptionError(
            Message("{--split}: {text!r} names no column. {hint}", text=split, hint=hint)
        )
    cells = TypedCells(data.overview(), data.columns)
    values = [written(cells, name, row) for row in cells.coded(name).first_row[:4]]
    if cells.columns[name].kind == "list":
        values = data.items.frame.filter(column=name)["value"].drop_nulls().to_list()
    elif len(values) == 2:
        both = [reader.condition(f"{name}={value}") for value in reversed(values)]
        if item is None or item in both:
            return both if item in (None, both[0]) else both[::-1]
    if item is None:
        template = "{--split}: {name!r} does not have two values, but {some}. "
        template += "Name one, or a range: {example}."
        example = f"{name}{'=' if cells.is_text(name) else '>'}{values[-1] if values else '...'}"
        raise OptionError(
            Message(
                template,
                name=name,
                some=some(values[:3]) + (" and more" if len(values) > 3 else ""),
                example=example,
            )
        )
    signs = re.findall("[<>]=?", split.strip()[len(name) :])
    if item.closed and (item.low is None or item.high is None) and len(signs) == 1:
        return [
            item,
            reader.condition(
                name + split.strip()[len(name) :].replace(signs[0], _OPPOSITE[signs[0]])
            ),
        ]
    return [item]


def unmined_columns(data: Minable, options: Options) -> list[str]:
    """Name the identifiers and free text. Of those, only the blanks are compared."""
    if not data.sort.has_cells or options["target"]:
        return []
    unmined = (one for one in data.columns if one.chosen and one.kind in ("identifier", "text"))
    return [one.name for one in unmined if one.name not in (options["exclude"] or ())]


def scope_with_sides(data: Minable, options: Options) -> Scope:
    """Give the data an item for each side, and keep their column out of the search."""
    conditions = _conditions(data, options["split"])
    item, lacking = conditions[0], [one for one in conditions if one.name not in data.items.names]
    blanks = (name for name in unmined_columns(data, options) if name != item.column)
    lacking += [Item(f"{name}=?", name, unknown=True) for name in blanks]
    scope = Scope.of(data.extended(lacking) if lacking else data, options)
    is_side = scope.data.items.frame["column"].eq_missing(item.column).to_numpy()
    side = pl.Series([scope.data.items.names.index_of(one.name) for one in conditions])
    for size, which in zip(sizes_of(scope.data, side, scope.run), ("first", "other"), strict=True):
        if not size:
            where = (
                f"{options['split']!r} leaves no row on the {which} side"
                if options["split"]
                else f"The {'data' if which == 'first' else 'baseline'} has no rows"
            )
            raise InputError(f"{where}, so there is nothing to compare.")
    # Groups of whole customers are compared as such, but two customers by their rows.
    unit = tuple(name for name in scope.unit if name != item.column)
    dropped = () if unit == scope.unit else notes_on(scope.unit, options)
    # A difference between two periods makes close rows alike, so each side is looked at apart.
    series = queries_of(scope.whole, side)
    stretches = stretches_of(scope.whole, options, scope.run, scope.excluded, series)
    dropped += scope.stretches.notes if scope.stretches else ()
    notes = tuple(note for note in scope.notes if note not in dropped)
    notes += stretches.notes if stretches else ()
    if scope.value:
        totals = scope.whole.total(Ragged.from_lists(series), scope.value, scope.run)
        now, then = (number(round(one, 2)) for one in totals.tolist())
        notes = (*notes, f"The totals of {scope.value} are {now} against {then}.")
    scope = replace(scope.without(is_side), unit=unit, stretches=stretches)
    return replace(scope, notes=notes, sides=tuple(side))


def with_sides(frame: pl.DataFrame, scope: Scope) -> pl.DataFrame:
    new, old = (pl.lit(one, pl.Int32) for one in (*scope.sides, None)[:2])
    return frame.with_columns(
        side=new, baseline_side=old, is_split=scope.options["split"] is not None
    )


def queries_of(data: Minable, side: pl.Series) -> list[list[int]]:
    """Give the query for the new side, and for the baseline. `side` repeats one item."""
    new = Ragged.from_series(side.head(1))
    return [new.values.tolist(), data.items.lacking(new).values.tolist()]


def sizes_of(data: Minable, side: pl.Series, run: Run) -> tuple[int, int]:
    n_new, n_old = data.count(Ragged.from_lists(queries_of(data, side)), run).tolist()
    return n_new, n_old
