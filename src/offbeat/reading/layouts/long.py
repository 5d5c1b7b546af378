"""Long data: a line for each item, with a key that says which basket it is in."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.data.items import Items
from offbeat.errors import InputError
from offbeat.reading.columns.cleaning import known_texts
from offbeat.reading.layouts.baskets import Vocabulary, gather_rows, repeats_note
from offbeat.reading.options import Settings
from offbeat.reading.records import column_of
from offbeat.text.wording import counted, quoted, some


@dataclass(frozen=True)
class Roles:
    basket: tuple[str, ...]
    item: str
    quantity: str | None = None
    label: str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, (*self.basket, self.item, self.quantity, self.label)))


@dataclass(frozen=True)
class Grouped:
    items: Items
    rows: Ragged
    row_of_record: Ints
    notes: tuple[str, ...]


def group_lines(
    source: pl.DataFrame, table: pl.DataFrame, roles: Roles, settings: Settings
) -> Grouped:
    """Make baskets, in the order of their first lines. `table` is `source`, typed."""
    notes = [
        f"A basket is one {some(roles.basket)}; an item is {quoted(roles.item)} (--basket, --item)."
    ]
    keys = pl.DataFrame(
        [
            _key(column_of(source, name), column_of(table, name), settings).alias(str(i))
            for i, name in enumerate(roles.basket)
        ]
    )
    used = ~keys.select(pl.any_horizontal(pl.all().is_null())).to_series().to_numpy()
    if keyless := int((~used).sum()):
        notes.append(f"Left out {counted(keyless, 'line')} with no {some(roles.basket)}.")
    if roles.quantity:
        returned = used & _returns(column_of(table, roles.quantity), roles.quantity)
        used &= ~returned
        if returned.any():
            notes.append(
                f"Left out {counted(int(returned.sum()), 'line')} where {quoted(roles.quantity)} "
                "is 0 or less, as returns (--quantity)."
            )
    lines = np.flatnonzero(used)
    cells = column_of(source, roles.item)
    found = Vocabulary.of(cells if used.all() else cells.gather(lines), settings)
    held = found.ids >= 0
    if not held.all():
        notes.append(f"Left out {counted(int((~held).sum()), 'line')} with no item.")
    lines, ids = lines[held], found.ids[held]
    owners = _number_groups(keys if len(lines) == keys.height else keys[lines])
    rows = gather_rows(owners, ids, int(owners.max(initial=-1)) + 1)
    row_of_record = np.full(source.height, -1, np.int32)
    row_of_record[lines] = owners
    names = found.names.to_frame("name")
    if roles.label:
        texts = known_texts(column_of(source, roles.label), ())
        names = names.with_columns(label=_labels(found.names, ids, texts.gather(lines)))
    notes += [*found.notes, *repeats_note(len(ids) - len(rows.values))]
    return Grouped(Items.from_frame(names), rows, row_of_record, tuple(notes))


def _key(cells: pl.Series, typed: pl.Series, settings: Settings) -> pl.Series:
    """Keys are compared as typed, but for dates, which have many spellings."""
    if typed.dtype.is_temporal():
        return typed
    if cells.dtype.is_integer() and not settings.missing:
        return cells
    return known_texts(cells, settings.missing)


def _returns(quantities: pl.Series, name: str) -> Bools:
    if quantities.dtype == pl.Float64:
        return (quantities <= 0).fill_null(False).to_numpy()
    numbers = quantities.cast(pl.String).cast(pl.Float64, strict=False)
    if (wrong := numbers.is_null() & quantities.is_not_null()).any():
        place = wrong.arg_true()[0]
        raise InputError(
            f"The quantity column {quoted(name)} has {quoted(str(quantities[place]))} "
            f"in record {place + 1:,}, which is not a number. Give it to --missing, or the column "
            "to --ignore."
        )
    return _returns(numbers, name)


def _number_groups(keys: pl.DataFrame) -> Ints:
    """Number the distinct keys as they first appear, and give each line its number."""
    line = pl.col("line")
    first = keys.with_row_index("line").select(line.min().over(keys.columns)).to_series().to_numpy()
    opens = first == np.arange(len(first), dtype=first.dtype)
    return np.take(np.cumsum(opens, dtype=np.int32) - 1, first)


def _labels(names: pl.Series, ids: Ints, texts: pl.Series) -> pl.Series:
    """Each item's commonest description, with its code where two items share one."""
    commonest = (
        pl.DataFrame({"id": ids, "text": texts})
        .drop_nulls()
        .group_by("id", "text")
        .len()
        .sort("len", "text", descending=[True, False])
        .unique("id", keep="first")
    )
    labels = pl.repeat(None, len(names), dtype=pl.String, eager=True)
    labels = labels.scatter(commonest["id"], commonest["text"])
    return (labels + " (" + names + ")").zip_with(labels.is_duplicated(), labels)
