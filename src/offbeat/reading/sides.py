"""Read two sources as one, so that they share their types, bins and items. A column tells which."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.columns import Column
from offbeat.engine.local import LocalDataset
from offbeat.errors import InputError
from offbeat.reading.choosing import Recipe, Survey, choose_recipe
from offbeat.reading.layouts.long import LongRecipe
from offbeat.reading.options import Settings
from offbeat.reading.reader import checked_settings, finish
from offbeat.reading.records import Records, same_column
from offbeat.reading.sources import join_records, open_source, settled_by
from offbeat.text.messages import Text
from offbeat.text.wording import some

OLD, NEW = "baseline", "new"  # the values of the column of sides


def read_sides(source: Any, baseline: Any, reading: Mapping[str, Any]) -> LocalDataset:
    settings = checked_settings(reading)
    old, old_name = _opened(baseline, settings)
    new, new_name = _opened(source, settled_by(old, settings))
    if type(old) is not type(new):
        raise InputError(f"Of {new_name} and the baseline, {old_name}, only one holds columns.")
    shared, notes = shared_columns(old.frame.columns, new.frame.columns)
    old = old.with_frame(renamed(old.frame, {name: name for name in shared}))
    new = new.with_frame(renamed(new.frame, shared))
    notes = list(dict.fromkeys([*old.notes, *new.notes, *notes]))
    records = replace(join_records([old, new]), notes=tuple(notes), paths=old.paths + new.paths)
    name = side_name(records.frame.columns)
    recipe = with_side(choose_recipe(Survey(records), settings), name)
    frame = sided(records.frame, name, np.arange(records.frame.height) >= old.frame.height)
    data = encode_sides(recipe.encode, name, isinstance(recipe, LongRecipe), frame)
    return finish(data, records, both_names(new_name, old_name), settings)


def _opened(source: Any, settings: Settings) -> tuple[Records, str]:
    """Data that is already read gives its records back."""
    if not isinstance(source, LocalDataset):
        return open_source(source, settings)
    if source.records_read is None:
        raise InputError(f"{source.name} must come from offbeat.read.")
    return source.records_read, source.name


def both_names(new: str, old: str) -> str:
    return f"{new} against {old}" if new != old else f"{new} against its baseline"


def shared_columns(old: Sequence[str], new: Sequence[str]) -> tuple[dict[str, str], list[Text]]:
    """Give each column that both have its name in the new data, and say which only one has."""
    shared = {name: own for name in old if (own := same_column(name, new)) is not None}
    if not shared:
        raise InputError(f"The baseline has {some(old)}, and the new data none of these.")
    alone = {
        "baseline": [n for n in old if n not in shared],
        "new data": [n for n in new if n not in shared.values()],
    }
    return shared, [
        f"Left out, as only the {side} has them: {some(names, 12)}."
        for side, names in alone.items()
        if names
    ]


def renamed(frame: pl.DataFrame, names: Mapping[str, str]) -> pl.DataFrame:
    """Take the columns that are the mapping's values, under its keys."""
    return pl.DataFrame([frame.get_column(own).alias(name) for name, own in names.items()])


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
