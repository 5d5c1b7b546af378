"""Tables of counts, in which each row stands for several."""

from dataclasses import replace

import numpy as np
import polars as pl

from offbeat.errors import InputError, OptionError
from offbeat.reading.columns.cleaning import known_texts
from offbeat.reading.columns.column_types import decide_type
from offbeat.reading.columns.numbers import NumberStyle
from offbeat.reading.columns.tally import Tally
from offbeat.reading.limits import check_memory
from offbeat.reading.options import Settings, find_column
from offbeat.reading.records import Cells, Declared, Records, column_of, taken
from offbeat.reading.text import as_text, per_distinct
from offbeat.reading.words import is_named
from offbeat.text.messages import Message, Text, flag, per_interface
from offbeat.text.wording import RecordNumber, quoted, with_options

_PER_CELL = 40  # bytes that a repeated cell takes once it is typed and encoded
_MOST_CELLS = 20_000  # of a table of counts that is recognised as one


def with_identifiers(records: Records, settings: Settings) -> Records:
    """Declare identifiers and free text. Once the rows are repeated, they look like categories."""
    if settings.weight is None or not isinstance(records, Cells):
        return records
    declared = dict(records.declared)
    for place, name in enumerate(records.frame.columns):
        own = declared.get(name, Declared.NOTHING)
        kind = decide_type(Tally.of(records.frame, name), settings, own, first=not place).kind
        if kind in ("identifier", "text"):
            declared[name] = own | Declared.IDENTIFIER
    return replace(records, declared=declared)


def repeated(records: Records, settings: Settings) -> Records:
    """Repeat each row as often as its weight says, and drop the column of weights."""
    if settings.weight is None:
        return records
    if not isinstance(records, Cells) or records.frame.width < 2:
        raise OptionError(Message("{--weight} needs a table, with other columns beside it."))
    name = find_column(flag("weight"), settings.weight, records.frame.columns)
    cells = column_of(records.frame, name)
    counts = _counts(cells, settings.decimal or records.decimal or ".")
    for place in counts.is_null().arg_true()[:1]:
        template = (
            "{--weight}: record {number} has {cell} in {name}. Give whole numbers, from 0 up."
        )
        cell, number = quoted(as_text(cells)[place] or ""), RecordNumber(place + 1)
        raise InputError(Message(template, number=number, cell=cell, name=quoted(name)))
    frame = pl.DataFrame([one for one in records.frame if one.name != name])
    check_memory(_PER_CELL * frame.width * float(counts.sum()), "With each row repeated, the table")
    rows = np.repeat(np.arange(frame.height), counts.cast(pl.Int64).to_numpy())
    note = with_options(f"Repeated each row as often as {quoted(name)} says", "weight")
    return replace(taken(records.with_frame(frame), rows), notes=(*records.notes, note))


def offer_of_weight(frame: pl.DataFrame) -> list[Text]:
    """Offer --weight where a column counts the combinations of the others, which all differ."""
    for name in (name for name in frame.columns if is_named(name, "weight")):
        others = [one for one in frame if one.name != name and one.n_unique() < frame.height]
        if not others or frame.height > _MOST_CELLS or any(one.dtype.is_nested() for one in frame):
            continue
        counts = _counts(column_of(frame, name), ".")
        combined = pl.DataFrame([one.alias(str(i)) for i, one in enumerate(others)])
        is_table = (
            not combined.is_duplicated().any()
            and 2 * max(map(pl.Series.n_unique, others)) <= frame.height
        )
        if is_table and not counts.has_nulls() and counts.sum() > frame.height:
            option = per_interface(
                command=flag("weight", quoted(name)), python=flag("weight", name)
            )
            template = "If each row stands for as many as {name} says, give {option}."
            return [Message(template, name=quoted(name), option=option)]
    return []


def _counts(cells: pl.Series, decimal: str) -> pl.Series:
    """Give the whole numbers from 0 up, and null for any other cell."""
    numbers = per_distinct(known_texts(cells, ()), NumberStyle(decimal).parse)
    return numbers.set(((numbers % 1 != 0) | (numbers < 0)).fill_null(False), None)
