"""`read`: choose a layout for a source's records, and encode them."""

from dataclasses import dataclass, replace
from typing import Any, Unpack

import polars as pl

from offbeat.data.sorts import Layout
from offbeat.engine.local import LocalDataset
from offbeat.errors import InputError, OptionError
from offbeat.reading.columns.names import is_named
from offbeat.reading.columns.plan import TablePlan, chosen_columns, plan_table
from offbeat.reading.columns.tally import Tally
from offbeat.reading.layouts.baskets import encode_baskets, split_items
from offbeat.reading.layouts.long import Roles, group_lines
from offbeat.reading.layouts.onehot import encode_onehot, is_onehot, names_the_rows
from offbeat.reading.layouts.roles import find_list_column, find_roles
from offbeat.reading.options import ReadOptions, Settings
from offbeat.reading.records import Baskets, Cells, Records, column_of
from offbeat.reading.sources import open_source
from offbeat.reading.text import as_text
from offbeat.text.messages import Text
from offbeat.text.wording import counted, quoted, some

_LAYOUT_WORDS = {
    "table": "a table",
    "baskets": "baskets",
    "long": "long data",
    "onehot": "a one-hot matrix",
}
_ONLY_FOR: dict[str, tuple[Layout, ...]] = {
    "basket": ("long",),
    "item": ("long", "baskets"),
    "quantity": ("long",),
    "label": ("long",),
    "cuts": ("table",),
    "bins": ("table",),
    "categorical": ("table", "long"),
    "columns": ("table", "long", "onehot"),
    "ignore": ("table", "long", "onehot"),
}


@dataclass(frozen=True, eq=False)
class Recipe:
    """How a dataset's columns were read, so that more rows can be read alike."""

    plan: TablePlan
    roles: Roles | None = None


def read(source: Any, **options: Unpack[ReadOptions]) -> LocalDataset:
    """Read a source into this machine's memory."""
    settings = Settings.of(options)
    if settings.layout:
        check_options(settings.layout, settings)
    records, name = open_source(source, settings)
    return finish(encode(records, settings), records, name, settings)


def encode(records: Records, settings: Settings) -> LocalDataset:
    if isinstance(records, Baskets):
        check_options("onehot" if records.onehot else "baskets", settings)
        return encode_baskets(records, settings)
    frame = records.frame
    if not frame.width:
        raise InputError("The data has no columns.")
    if (listed := find_list_column(frame, settings)) is not None:
        check_options("baskets", settings)
        data = encode_baskets(Baskets(split_items(column_of(frame, listed))), settings)
        if frame.width == 1:
            return data
        note = f"The items are the lists in {quoted(listed)} (--item, --layout table)."
        data = replace(
            data, source=frame, mined=(listed,), reading_notes=(note, *data.reading_notes)
        )
        return _with_columns(data, records, [n for n in frame.columns if n != listed], settings)
    if settings.layout == "baskets":
        return encode_baskets(Baskets(_rows_as_lists(frame)), settings)
    if settings.layout in (None, "long") and (roles := find_roles(frame, settings)):
        check_options("long", settings)
        return encode_long(records, _plan(records, settings, mined=False), roles, settings)
    if settings.layout != "table" and (matrix := _as_onehot(records, settings)) is not None:
        return matrix
    return encode_table(frame, _plan(records, settings, mined=True))


def encode_table(frame: pl.DataFrame, plan: TablePlan) -> LocalDataset:
    table = plan.clean(frame)
    rows = plan.encode(table)
    data = LocalDataset(plan.items, rows, "table", frame, table, plan.columns)
    return replace(data, reading_notes=plan.notes, mined=plan.mined, recipe=Recipe(plan))


def encode_long(cells: Cells, plan: TablePlan, roles: Roles, settings: Settings) -> LocalDataset:
    table = plan.clean(cells.frame)
    keep_case = settings.keep_case or plan.types[roles.item].verbatim
    grouped = group_lines(cells.frame, table, roles, replace(settings, keep_case=keep_case))
    notes = list(grouped.notes)
    labels = [n for n in table.columns if is_named(n, "label") or is_named(n, "description")]
    if labels and not roles.label and roles.item not in labels:
        notes.append(f"To show descriptions in place of codes, give --label {quoted(labels[0])}.")
    return LocalDataset(
        grouped.items,
        grouped.rows,
        "long",
        cells.frame,
        table,
        plan.columns,
        grouped.row_of_record,
        reading_notes=tuple(notes),
        mined=roles.columns,
        keys=roles.basket,
        recipe=Recipe(plan, roles),
    )


def check_options(layout: Layout, settings: Settings) -> None:
    """Refuse an option that would do nothing."""
    for option, layouts in _ONLY_FOR.items():
        if getattr(settings, option) and layout not in layouts:
            cure = " --missing drops an item." if option == "ignore" else ""
            raise OptionError(
                f"--{option} needs --layout {' or '.join(layouts)}, and this data's layout is "
                f"{layout}.{cure}"
            )


def finish(data: LocalDataset, records: Records, name: str, settings: Settings) -> LocalDataset:
    """Name the data, and open its notes with what was read."""
    sizes = [counted(data.n_rows, "row" if data.layout == "table" else "basket")]
    if data.layout == "long":
        sizes[0] += f" from {counted(data.source.height, 'line')}"
    if data.layout == "table":
        sizes.append(counted(data.table.width, "column"))
    sizes.append(counted(int((~data.items.is_unknown).sum()), "item"))
    override = "" if settings.layout else " (--layout)"
    notes: list[Text] = [
        f"Read {name} as {_LAYOUT_WORDS[data.layout]}{override}: {', '.join(sizes)}."
    ]
    notes += [*records.notes, *data.reading_notes]
    if data.layout == "table" and (unknown := data.item_counts[data.items.is_unknown]).size:
        columns = data.items.frame["column"].filter(data.items.is_unknown)
        cells = dict(zip(columns, unknown.tolist(), strict=True))
        notes.append(f"Unknown: {counted(sum(cells.values()), 'cell')} in {some(list(cells))}.")
    data = replace(data, name=name, reading_notes=tuple(notes), paths=records.paths)
    return replace(data, options=settings.for_columns(data.source.columns).as_json())


def _plan(cells: Cells, settings: Settings, *, mined: bool) -> TablePlan:
    tallies = [Tally.of(cells.frame, name) for name in cells.frame.columns]
    return plan_table(
        tallies, settings, declared=cells.declared, decimal=cells.decimal, mined=mined
    )


def _as_onehot(cells: Cells, settings: Settings) -> LocalDataset | None:
    frame, notes = cells.frame, []
    names = chosen_columns(frame.columns, settings)
    if len(names) > 1 and names[0] == frame.columns[0] and names_the_rows(frame, names[0]):
        notes.append(f"Left out as an identifier: {quoted(names.pop(0))}.")
    if settings.layout is None:
        tabular = settings.cuts or settings.bins or settings.categorical
        # --columns picks from a table too, and two yes/no columns of one are still a table.
        judged = frame.columns[len(notes) :] if settings.columns else names
        if tabular or not is_onehot(frame, judged):
            return None
        notes.append("Only a yes is an item. To mine each no as well, give --layout table.")
    items, rows = encode_onehot(frame, names, settings.missing)
    data = LocalDataset(
        items, rows, "onehot", frame, reading_notes=tuple(notes), mined=tuple(names)
    )
    return _with_columns(data, cells, sorted(set(frame.columns) - set(names)), settings)


def _with_columns(
    data: LocalDataset, cells: Cells, names: list[str], settings: Settings
) -> LocalDataset:
    """Type the columns that stand beside the items, for --value and the like."""
    if not names:
        return data
    rest = replace(cells, frame=pl.DataFrame([cells.frame[name] for name in names]))
    plan = _plan(rest, replace(settings, columns=(), ignore=()), mined=False)
    columns = tuple(replace(column, chosen=False) for column in plan.columns)
    return replace(data, table=plan.clean(rest.frame), columns=columns)


def _rows_as_lists(frame: pl.DataFrame) -> pl.Series:
    texts = pl.DataFrame([as_text(cells.alias(str(place))) for place, cells in enumerate(frame)])
    return texts.select(pl.concat_list(pl.all())).to_series()
