"""Read new rows as earlier ones were read, so that no batch decides its own types or bins."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.arrays import Ragged
from offbeat.data.items import Items
from offbeat.data.schema import Deferred
from offbeat.engine.local import LocalDataset
from offbeat.errors import InputError
from offbeat.reading.columns.basket_column import find_list_column
from offbeat.reading.columns.cleaning import ColumnType, known_texts
from offbeat.reading.columns.numbers import NOT_AVAILABLE
from offbeat.reading.columns.parsing import strays_note
from offbeat.reading.columns.plan import TablePlan, with_unique_names
from offbeat.reading.columns.tally import Tally
from offbeat.reading.layouts.long import LongRecipe
from offbeat.reading.layouts.recipes import TableRecipe
from offbeat.reading.layouts.vocabulary import gather_rows
from offbeat.reading.options import Settings, given_options
from offbeat.reading.reader import encode, finish
from offbeat.reading.records import (
    Cells,
    ItemLists,
    Records,
    column_of,
    has_header,
    padded_frame,
    same_column,
)
from offbeat.reading.sources import open_source
from offbeat.reading.text import is_code
from offbeat.text.wording import quoted, some

# Cells that fit no baseline's type. A column with more, if they are most of it, is refused. A small
# batch may have this many by a slip, and is only told of them.
_MOST_STRAYS = 5


def read_like(source: Any, baseline: LocalDataset, **options: Any) -> LocalDataset:
    """Read a source, or read a dataset again, with the baseline's layout, types and bins.

    The baseline's items keep their ids, and any new ones follow them.
    """
    given = {**baseline.options, "layout": baseline.layout, **given_options(options)}
    given |= dict.fromkeys(("time", "value", "unit", "target"))  # new rows may lack their columns
    by_column = baseline.sort.mines_columns or bool(baseline.keys)
    if by_column and not {"header", "no_header"} & set(given):
        given["header" if has_header(baseline.source) else "no_header"] = True
    settings = Settings.of(given)
    if baseline.is_log:
        settings = replace(
            settings, templates=tuple(baseline.table["template"].drop_nulls().unique())
        )
    if baseline.alphabet and baseline.alphabet.column and not by_column:
        settings = replace(
            settings, item=baseline.alphabet.column if baseline.table.width else None
        )
    elif not by_column and baseline.table.width:
        settings = replace(settings, item=find_list_column(baseline.source, settings))
    if baseline.sort.is_ordered and not baseline.names:
        settings = replace(settings, is_named=False)
    elif baseline.sort.is_ordered and not isinstance(source, list | tuple):
        settings = replace(settings, is_named=True)
    records: Records
    if not isinstance(source, LocalDataset):
        records, name = open_source(source, settings)
    elif source.sort.has_cells or (source.keys and baseline.keys):
        records, name = Cells(source.source, origins=source.origins), source.name
    elif baseline.sort.has_cells:
        raise InputError(f"The baseline is a table, but {source.name} holds baskets.")
    elif baseline.sort.is_ordered and not source.sort.is_ordered:
        raise InputError(f"The baseline holds sequences, but {source.name} holds baskets.")
    else:
        return _after_baseline(source, baseline.items)
    personal = (same_column(name, records.frame.columns) for name in settings.personal)
    settings = replace(settings, personal=tuple(filter(None, personal)))
    if not (baseline.sort.has_cells or baseline.keys):
        data = encode(records, settings)
    elif baseline.recipe is None:
        raise InputError("The baseline must come from offbeat.read.")
    elif isinstance(records, ItemLists):
        raise InputError(f"The baseline has columns, but {name} holds baskets.")
    else:
        data = _by_plan(records, baseline, settings)
    return _after_baseline(finish(data, records, name, settings), baseline.items)


def as_template(baseline: LocalDataset, judged: Collection[str]) -> LocalDataset:
    """Keep only what `read_like` needs of a baseline, with values of the `judged` columns alone."""
    header = pl.DataFrame(schema=baseline.source.schema)
    strings = [column.name for column in baseline.columns if column.letters]
    spellings = {
        name: column_of(baseline.table, name).drop_nulls().unique().sort().to_list()
        for name, dtype in baseline.table.schema.items()
        if name in judged and dtype == pl.String and name not in strings
    }
    bare = replace(
        baseline,
        rows=Ragged.from_lists([]),
        source=header,
        table=padded_frame(spellings, baseline.table.schema),
        row_of_record=None,
        events=None,
        item_of_record=None,
        records_read=None,
        origins=None,
        decided=Deferred(),
        place_of_record=None,
        reading_notes=(),
        paths=(),
    )
    if bare.recipe is None:
        return bare
    plan = bare.recipe.plan
    types = {
        name: replace(kind, notes=(), doubt=None) if name in judged else ColumnType("identifier")
        for name, kind in plan.types.items()
    }
    plan = TablePlan(types, plan.columns, plan.codings)
    return replace(bare, recipe=replace(bare.recipe, plan=plan))


def _by_plan(cells: Cells, baseline: LocalDataset, settings: Settings) -> LocalDataset:
    """Encode a table or long data with the baseline's types and bins."""
    recipe: TableRecipe | LongRecipe = baseline.recipe
    plan, needed = recipe.plan, list(recipe.plan.mined)
    if isinstance(recipe, LongRecipe):
        recipe, roles = replace(recipe, settings=settings), recipe.roles
        needed = [name for name in (*roles.basket, roles.item, roles.quantity, roles.order) if name]
    frame = _with_same_columns(cells.frame, list(plan.types), needed)
    types, codings, notes = {}, [], []
    for name, kind in plan.types.items():
        tally = Tally.of(frame, name)
        if kind.kind == "category" and not (settings.keep_case or kind.verbatim):
            kind = _spelled_like(kind, tally.values, column_of(baseline.table, name))
        types[name], values = kind, kind.clean(tally.values)
        if kind.kind in ("number", "date") and name in needed:
            notes += _check_strays(tally, values, kind)
        codings += [c.of(c.variable, values) for c in plan.codings if c.variable.column == name]
    plan = TablePlan(types, plan.columns, tuple(codings), tuple(notes))
    data = replace(recipe, plan=plan).encode(frame)
    return replace(data, source=cells.frame, recipe=baseline.recipe)


def _with_same_columns(frame: pl.DataFrame, names: list[str], needed: list[str]) -> pl.DataFrame:
    present = frame.columns
    found = {name: same_column(name, present) for name in names}
    absent = [name for name in needed if found[name] is None]
    if absent:
        raise InputError(
            f"The new rows lack the baseline's {some(list(dict.fromkeys(absent)))}. "
            f"They have {some(frame.columns)}."
        )
    blank = pl.repeat(None, frame.height, dtype=pl.String, eager=True)
    return pl.DataFrame(
        [(frame.get_column(own) if own else blank).alias(name) for name, own in found.items()]
    )


def _spelled_like(kind: ColumnType, values: pl.Series, old: pl.Series) -> ColumnType:
    """Spell words that differ only in letter case as the baseline's `old` cells do."""
    new = known_texts(values, kind.missing).drop_nulls().unique()
    old = old.drop_nulls().unique().sort()
    new = new.filter(~new.is_in(old.implode()))
    if new.is_empty():
        return kind
    words = old.filter(~is_code(old))
    usual = dict(zip(words.str.to_lowercase(), words, strict=True))
    pairs = zip(new, new.str.to_lowercase(), strict=True)
    spellings = {text: usual[lower] for text, lower in pairs if lower in usual}
    return replace(kind, spellings=kind.spellings | spellings)


def _check_strays(tally: Tally, values: pl.Series, kind: ColumnType) -> list[str]:
    texts = known_texts(tally.values, kind.missing)
    lost = values.is_null() & ~texts.str.contains(NOT_AVAILABLE).fill_null(True)
    strays = tally.where(lost).known_as(texts.filter(lost))
    if strays.total > max(_MOST_STRAYS, tally.total / 2):
        raise InputError(
            f"{quoted(tally.name)} holds {kind.kind}s in the baseline, but here it has "
            f"{some(strays.values.sort().to_list())}. Write them as the baseline does."
        )
    return [f"{strays_note(strays, f'a {kind.kind}')}."] if strays.total > 0 else []


def _after_baseline(data: LocalDataset, old: Items) -> LocalDataset:
    """Renumber the items: the baseline's first, then those it lacks."""
    numbered = _identities(old).with_row_index("id")
    found = _identities(data.items).join(
        numbered, numbered.columns[1:], "left", nulls_equal=True, maintain_order="left"
    )
    ids = found["id"].cast(pl.Int32).fill_null(-1).to_numpy(writable=True)
    fresh = ids < 0
    ids[fresh] = len(old) + np.arange(fresh.sum())
    items = with_unique_names(pl.concat([old.frame, data.items.frame.filter(fresh)]))
    rows = gather_rows(data.rows.owners, ids[data.rows.values], data.n_rows)
    return replace(data, items=items, rows=rows)


def _identities(items: Items) -> pl.DataFrame:
    """A table's item is known by its definition, since its name may have had to give way."""
    name = pl.when(pl.col("column").is_null()).then("name")
    return items.frame.select(name, "column", "part", "value", "low", "high", "closed")
