"""The column that holds a whole basket in each of its cells."""

import polars as pl

from offbeat.reading.columns.cleaning import known_texts
from offbeat.reading.columns.lists import lists_values
from offbeat.reading.columns.tally import Tally
from offbeat.reading.options import Settings, find_column
from offbeat.reading.words import is_named
from offbeat.text.messages import flag

_SAMPLE = 2_000  # rows


def find_list_column(frame: pl.DataFrame, settings: Settings) -> str | None:
    """Name the column that holds a whole basket in each cell, as a list or as text."""
    if settings.basket or settings.order or (settings.layout and not settings.in_lines):
        return None
    found = [name for name, kind in frame.schema.items() if kind == pl.List]
    if settings.item:
        name = find_column(flag("item"), settings.item, frame.columns)
        return name if settings.layout or name in found else None
    if settings.multi:
        return None
    if frame.width > 2 and not settings.layout:
        found = [name for name in found if is_named(name, "item") or is_named(name, "basket")]
    found = found or [name for name in frame.columns if _lists_items(frame, name)]
    return found[0] if len(found) == 1 else None


def _lists_items(frame: pl.DataFrame, name: str) -> bool:
    """Whether a column such as `items` has lists, in a table with a line for each order."""
    plural = name.lower() == "basket" or (name.lower().endswith("s") and is_named(name, "item"))
    if not plural or frame.schema[name] != pl.String:
        return False
    tally = Tally.of(frame.head(_SAMPLE), name)
    if not lists_values(tally.known_as(known_texts(tally.values, ())), named=True):
        return False
    keys = [other for other in frame if other.name != name]
    return any(key.n_unique() == len(key) for key in keys) or not keys
