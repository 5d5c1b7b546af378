"""Read two sources as one, so that they share their types, bins and items. A column tells which."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.schema import Column
from offbeat.engine.local import LocalDataset
from offbeat.errors import InputError
from offbeat.reading.choosing import Recipe, Survey, choose_recipe
from offbeat.reading.databases.locating import Selected
from offbeat.reading.layouts.long import LongRecipe
from offbeat.reading.layouts.onehot import is_onehot
from offbeat.reading.options import Settings
from offbeat.reading.reader import checked_settings, finish
from offbeat.reading.records import ItemLists, Records, has_header, same_column
from offbeat.reading.sources import join_records, open_source, settled_by
from offbeat.text.messages import Text
from offbeat.text.wording import some

OLD, NEW = "baseline", "new"  # the values of the column of sides
_PLAIN = 100  # rows
Names = dict[str, str | None]  # of each column: what one side calls it, if it has it


def read_sides(source: Any, baseline: Any, reading: Mapping[str, Any]) -> LocalDataset:
    settings = checked_settings(reading)
    old, old_name = _opened(baseline, settings)
    new, new_name = _opened_beside(old, source, settings)
    shared, notes, settings = pairing(old, new, settings)
    old, new = (
        one.with_frame(renamed(one.frame, names))
        for one, names in zip((old, new), shared, strict=True)
    )
    notes = list(dict.fromkeys([*old.notes, *new.notes, *notes]))
    records = replace(join_records([old, new]), notes=tuple(notes), paths=old.paths + new.paths)
    name = side_name(records.frame.columns)
    recipe = with_side(choose_recipe(Survey(records), settings), name)
    frame = sided(records.frame, name, np.arange(records.frame.height) >= old.frame.height)
    data = encode_sides(recipe.encode, name, isinstance(recipe, LongRecipe), frame)
    data = finish(replace(data, recipe=recipe), records, both_names(new_name, old_name), settings)
    return replace(data, recipe=None)


def _opened(source: Any, settings: Settings) -> tuple[Records, str]:
    """Data that is already read gives its records back."""
    if not isinstance(source, LocalDataset):
        return open_source(source, settings)
    if source.records_read is None:
        raise InputError(f"{source.name} must come from offbeat.read.")
    return source.records_read, source.name


def _opened_beside(old: Records, source: Any, settings: Settings) -> tuple[Records, str]:
    """The baseline settles what the new source leaves in doubt, but makes no table into baskets."""
    is_file = isinstance(source, str | PathLike | Selected) and source != "-"
    if isinstance(old, ItemLists) and hasattr(source, "columns"):
        return _opened(source, settings)
    if isinstance(old, ItemLists) and is_file:
        with suppress(InputError):
            own, name = open_source(source, settings)
            is_table = own.frame.height > _PLAIN and has_header(own.frame) and own.frame.width > 1
            if is_table or isinstance(own, ItemLists):
                return own, name
    return _opened(source, settled_by(old, settings))


def both_names(new: str, old: str) -> str:
    return f"{new} against {old}" if new != old else f"{new} against its baseline"


def pairing(
    old: Records, new: Records, settings: Settings
) -> tuple[list[Names], list[Text], Settings]:
    """Say for each side what it calls the columns that are compared, and which are left out."""
    if type(old) is not type(new):
        raise InputError("Of the new data and the baseline, only one holds columns.")
    before, after = old.frame.columns, new.frame.columns
    found = {name: same_column(name, after) for name in before}
    if stated := settings.for_columns([*before, *after]).schema:
        both = {name: name for name, own in found.items() if own}
        settings = replace(settings, schema=replace(stated, schema=stated.schema.renamed(both)))
    gone = [name for name, own in found.items() if own is None]
    added = [name for name in after if name not in found.values()]
    if len(gone) == len(before):
        raise InputError(f"The baseline has {some(before)}, and the new data none of these.")
    are_marks = (is_onehot(one.frame, one.frame.columns[1:]) for one in (old, new))
    if (gone or added) and settings.layout in (None, "onehot") and all(are_marks):
        # In a matrix each column is an item, and one that a side lacks is in none of its baskets.
        names: Names = {name: name for name in before} | dict.fromkeys(added)
        return (
            [names, found | {name: name for name in added}],
            [],
            replace(settings, layout="onehot"),
        )
    shared: Names = {name: own for name, own in found.items() if own}
    alone = {"baseline": gone, "new data": added}
    notes: list[Text] = [
        f"Left out, as only the {side} has them: {some(own, 12)}."
        for side, own in alone.items()
        if own
    ]
    return [{name: name for name in shared}, shared], notes, settings


def renamed(frame: pl.DataFrame, names: Names) -> pl.DataFrame:
    blank = pl.repeat(None, frame.height, dtype=pl.String, eager=True)
    return pl.DataFrame(
        [
            (blank if own is None else frame.get_column(own)).alias(name)
            for name, own in names.items()
        ]
    )


def side_name(columns: Sequence[str]) -> str:
    name = "side"
    while same_column(name, columns):
        name += "_"
    return name


def sided(frame: pl.DataFrame, name: str, is_new: Any) -> pl.DataFrame:
    return frame.with_columns(pl.Series(name, [OLD, NEW]).gather(is_new.astype(np.int8)))


def with_side(recipe: Recipe, name: str) -> Recipe:
    """An invoice's number may come again in the other source, where it is another basket."""
    return replace(recipe, side=name) if isinstance(recipe, LongRecipe) else recipe


def encode_sides(
    encode: Callable[[pl.DataFrame], LocalDataset], name: str, is_long: bool, frame: pl.DataFrame
) -> LocalDataset:
    sides = frame.get_column(name)
    data = encode(frame if is_long else frame.drop(name))
    return replace(
        data,
        source=data.source.with_columns(sides),
        table=data.table.with_columns(sides) if data.table.width else sides.to_frame(),
        columns=(*data.columns, Column(name, "category")),
        side=name,
        recipe=None,
    )
