"""`read`: open a source, encode its records, and say how it was read."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from offbeat.data.schema import Deferred
from offbeat.data.sorts import TABLES
from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.errors import InputError
from offbeat.reading.choosing import Survey, check_options, choose_recipe
from offbeat.reading.layouts.long import LongRecipe
from offbeat.reading.options import Settings
from offbeat.reading.records import Records
from offbeat.reading.schema.recognising import recognise
from offbeat.reading.schema.times import NO_TIME, may_be_time
from offbeat.reading.sources import IN_MEMORY, open_source
from offbeat.text.messages import Detail, Message, Text, joined
from offbeat.text.wording import counted, some

_LAYOUT_WORDS = {
    "table": "a table",
    "log": "a log",
    "baskets": "baskets",
    "long": "long data",
    "onehot": "a one-hot matrix",
    "sequences": "sequences",
    "alignment": "an alignment",
}


def read(source: Any, **options: Any) -> LocalDataset:
    """Read a source into this machine's memory."""
    settings = checked_settings(options)
    records, name = open_source(source, settings)
    return read_records(records, name, settings)


def read_records(records: Records, name: str, settings: Settings) -> LocalDataset:
    settings = settings.for_columns(records.frame.columns)
    return finish(encode(records, settings), records, name, settings)


def checked_settings(options: Mapping[str, Any]) -> Settings:
    """Refuse what is wrong whatever the source holds, before time is spent on opening it."""
    settings = Settings.of(options)
    if settings.layout:
        check_options(settings.layout, settings)
    return settings


def encode(records: Records, settings: Settings) -> LocalDataset:
    return choose_recipe(Survey(records), settings).encode(records.frame)


def finish(data: LocalDataset, records: Records, name: str, settings: Settings) -> LocalDataset:
    """Give the data its name, paths and options, and all its notes."""
    options = options_of(data.recipe, settings.for_columns(data.source.columns))
    paths, origins = records.paths, records.origins
    data = replace(
        data, name=name, paths=paths, origins=origins, options=options, records_read=records
    )
    notes = with_summary((*records.notes, *data.reading_notes), data, data.source.height, settings)
    decided = schema_of(data, data.recipe, records.frame, settings)
    return replace(data, reading_notes=notes, decided=decided)


def options_of(recipe: Any, settings: Settings) -> dict[str, Any]:
    """A scan may have found descriptions by itself, and saving must know which column has them."""
    label = recipe.roles.label if isinstance(recipe, LongRecipe) else None
    return replace(settings, label=settings.label or label).as_json()


def schema_of(data: Minable, recipe: Any, lines: pl.DataFrame, settings: Settings) -> Deferred:
    """Check now what the user stated, and leave the guesses until they are needed."""
    if settings.schema:
        settings.schema.check_roles({one.name: one.type for one in data.columns})
        for name in () if settings.schema.is_inherited else settings.schema.schema["time"][:1]:
            if not may_be_time(data, name):
                raise settings.schema.error("time", NO_TIME.format(name=name), "roles")
    roles = recipe.roles if isinstance(recipe, LongRecipe) else None
    return Deferred(partial(recognise, data, lines, roles, settings))


def with_summary(
    notes: Iterable[Text], data: Minable, n_records: int, settings: Settings
) -> tuple[Text, ...]:
    """Open the notes with what was read, and close them with the number of unknown cells."""
    markers = data.items.is_unknown
    sizes = [counted(data.n_rows, data.sort.noun)]
    if data.keys:
        sizes[0] += f" from {counted(n_records, 'line')}"
    if data.layout in TABLES:
        sizes.append(counted(len(data.columns) - bool(data.side), "column"))
    if data.layout != "alignment":
        noun = "distinct event" if data.sort.is_ordered else "item"
        sizes.append(
            counted(int(((data.item_counts > 0) if data.sort.is_ordered else ~markers).sum()), noun)
        )
    first = Message(
        "Read {name} as {layout}{override}: {sizes}.",
        name=data.name,
        layout=_LAYOUT_WORDS[data.layout],
        override="" if settings.layout else Message(" ({--layout})"),
        sizes=", ".join(sizes),
    )
    # The note on a column of sequences says what is unknown in it.
    strings = [column.name for column in data.columns if column.letters]
    markers = markers & ~data.items.of_columns(strings)
    if not markers.any():
        return (Detail(first), *notes)
    columns = data.items.frame["column"].filter(markers)
    # The parts of a date each have a marker, but their cells are the same ones.
    cells = dict(zip(columns, data.item_counts[markers].tolist(), strict=True))
    unknown = f"Unknown: {counted(sum(cells.values()), 'cell')} in {some(list(cells))}."
    return (Detail(first), *notes, Detail(unknown))


def refuse_no_items(data: Minable) -> None:
    """Say why a source has nothing to mine. A program's empty batch needs no explaining."""
    is_batch = data.name == IN_MEMORY and not (data.n_rows and data.columns)
    if is_batch or data.layout == "alignment" or data.item_counts[~data.items.is_unknown].any():
        return
    cause: Text = "Every cell is empty or unknown."
    if not data.n_rows:
        cause = f"It has no {data.sort.noun}s."
    elif any(one.chosen and one.kind in ("identifier", "text") for one in data.columns):
        cause = Message(
            "Its columns are empty, or hold identifiers or free text, which seldom repeat. "
            "To mine one as it is, give {--categorical}, or {--multi} if its cells are lists."
        )
    raise InputError(joined([f"There is nothing to mine in {data.name}.", cause]))
