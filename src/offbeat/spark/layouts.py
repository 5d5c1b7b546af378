"""Decide once how a source is read, and give the function that encodes any chunk of it.

The decisions are the local reader's, made from the first records and from tallies of the rest.
Each chunk is encoded by the local reader too, and its items are then given their shared ids.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.data.items import Items
from offbeat.engine.local import LocalDataset
from offbeat.reading.columns.cleaning import known_texts
from offbeat.reading.columns.names import is_named
from offbeat.reading.columns.plan import TablePlan, chosen_columns
from offbeat.reading.layouts.baskets import Vocabulary, encode_baskets, gather_rows, split_items
from offbeat.reading.layouts.long import Roles, group_lines
from offbeat.reading.layouts.onehot import encode_onehot, is_onehot, names_the_rows
from offbeat.reading.layouts.roles import find_list_column, find_roles
from offbeat.reading.options import Settings
from offbeat.reading.reader import check_options, encode_long, encode_table
from offbeat.reading.records import Baskets, Cells, column_of, flatten
from offbeat.reading.text import as_text, merge_case, per_distinct, places
from offbeat.spark.chunks import (
    HEAD,
    Chunk,
    Source,
    bucket_of,
    frame_of,
    gathered,
    regrouped,
    with_true_numbers,
)
from offbeat.spark.partitions import Partitions
from offbeat.spark.tallies import Survey, count_items
from offbeat.text.messages import Text
from offbeat.text.wording import counted, quoted

Encoder = Callable[[pl.DataFrame], LocalDataset]


class Reading(NamedTuple):
    chunks: Partitions[Chunk]  # no row is split between two
    encode: Encoder
    notes: Sequence[Text]


def choose_reading(source: Source, settings: Settings) -> Reading:
    frame = frame_of(source.head)
    if isinstance(source.head, Baskets):
        check_options("onehot" if source.head.onehot else "baskets", settings)
        settings = replace(settings, keep_case=settings.keep_case or source.head.onehot)
        return _baskets(source, settings, pl.DataFrame.to_series, onehot=source.head.onehot)
    if (listed := find_list_column(frame, settings)) is not None:
        check_options("baskets", settings)
        reading = _baskets(source, settings, lambda frame: split_items(column_of(frame, listed)))
        if not (others := [name for name in frame.columns if name != listed]):
            return reading
        note = f"The items are the lists in {quoted(listed)} (--item, --layout table)."
        listing = reading.encode
        encode = _beside(
            lambda f: replace(listing(f), mined=(listed,)),
            Survey.of(source, others),
            others,
            settings,
        )
        return Reading(source.chunks, encode, (note, *reading.notes))
    if settings.layout == "baskets":
        return _baskets(source, settings, _rows_as_lists)
    roles = _find_roles(source, settings) if settings.layout in (None, "long") else None
    survey = Survey.of(source, frame.columns)
    if roles:
        check_options("long", settings)
        return _long(source, survey.plan(frame.columns, settings, mined=False), roles, settings)
    if settings.layout != "table" and (matrix := _onehot(source, survey, settings)):
        return matrix
    plan = survey.plan(frame.columns, settings, mined=True)
    return Reading(source.chunks, lambda frame: encode_table(frame, plan), plan.notes)


@dataclass(frozen=True, eq=False)
class _Shared:
    """The items of all chunks."""

    items: Items
    spellings: dict[str, str]

    def __call__(self, data: LocalDataset) -> LocalDataset:
        """Renumber a chunk's own items."""
        names = data.items.names.replace(self.spellings) if self.spellings else data.items.names
        ids = places(names, self.items.names).cast(pl.Int32).to_numpy()
        rows = gather_rows(data.rows.owners, ids[data.rows.values], data.n_rows)
        return replace(data, items=self.items, rows=rows)


def _vocabulary(tally: pl.DataFrame, settings: Settings) -> tuple[pl.Series, _Shared, list[str]]:
    """From each `cell` and its `count`, give each cell's item or null, the items, and notes."""
    found = Vocabulary.of(tally["cell"], settings, keep_case=True)
    names = found.names.gather(pl.Series(found.ids).replace(-1, None))
    spellings: dict[str, str] = {}
    notes: list[str] = []
    if not settings.keep_case:
        counts = tally.select("count", name=names).drop_nulls().group_by("name").sum()
        spellings, notes = merge_case(counts["name"], counts["count"], "Items", shortest=2)
    names = names.replace(spellings) if spellings else names
    items = Items.from_frame(names.drop_nulls().unique().sort().to_frame("name"))
    return names, _Shared(items, spellings), notes


def _baskets(
    source: Source,
    settings: Settings,
    lists: Callable[[pl.DataFrame], pl.Series],
    *,
    onehot: bool = False,
) -> Reading:
    tally = count_items(source.chunks, lambda c: flatten(lists(c.frame))[1].to_frame("cell"))
    _, shared, notes = _vocabulary(tally, settings)
    cased = replace(settings, keep_case=True)

    def encode(frame: pl.DataFrame) -> LocalDataset:
        return shared(encode_baskets(Baskets(lists(frame), onehot=onehot), cased))

    return Reading(source.chunks, encode, notes)


def _rows_as_lists(frame: pl.DataFrame) -> pl.Series:
    texts = {str(i): as_text(column_of(frame, name)) for i, name in enumerate(frame.columns)}
    return pl.DataFrame(texts).select(pl.concat_list(pl.all())).to_series()


def _beside(encode: Encoder, survey: Survey, names: Sequence[str], settings: Settings) -> Encoder:
    """Type the columns that stand beside the items, for --value and the like."""
    if not names:
        return encode
    plan = survey.plan(names, replace(settings, columns=(), ignore=()), mined=False)
    columns = tuple(replace(column, chosen=False) for column in plan.columns)
    return lambda frame: replace(
        encode(frame), source=frame, table=plan.clean(frame), columns=columns
    )


def _find_roles(source: Source, settings: Settings) -> Roles | None:
    """Where an order's lines are scattered, the first records show no repeats: fetch the rest."""
    frame = frame_of(source.head)
    roles = find_roles(frame, settings)
    if roles or source.n_records <= HEAD:
        return roles
    for name in frame.columns:
        cells = column_of(frame, name)
        if is_named(name, "basket") and not cells.dtype.is_nested() and cells.n_unique() > HEAD / 2:
            keys = cells.drop_nulls().head(200)
            if roles := find_roles(_lines_with(source, name, keys), settings):
                return roles
    return None


def _lines_with(source: Source, name: str, keys: pl.Series) -> pl.DataFrame:
    def wanted(chunk: Chunk) -> np.ndarray:
        return column_of(chunk.frame, name).is_in(keys.implode()).fill_null(False).to_numpy()

    return gathered(source.chunks, wanted, HEAD).frame


def _long(source: Source, plan: TablePlan, roles: Roles, settings: Settings) -> Reading:
    n, blank = source.n_buckets, frame_of(source.head).clear()
    unlabelled, cased = replace(roles, label=None), replace(settings, keep_case=True)

    def key(frame: pl.DataFrame, name: str) -> pl.Series:
        cells = column_of(frame, name)
        if plan.types[name].kind == "date":
            return plan.types[name].clean(cells)
        if cells.dtype.is_integer() and not settings.missing:
            return cells
        return per_distinct(as_text(cells), lambda texts: known_texts(texts, settings.missing))

    def bucket(chunk: Chunk) -> Ints:
        return bucket_of([key(chunk.frame, name) for name in roles.basket], chunk.numbers, n)

    def used_lines(frame: pl.DataFrame) -> pl.DataFrame:
        needed = {name: plan.types[name] for name in (*roles.basket, roles.quantity) if name}
        table = TablePlan(needed, ()).clean(frame)
        cells = pl.DataFrame({"cell": column_of(frame, roles.item)})
        if roles.label:
            cells = cells.with_columns(text=as_text(column_of(frame, roles.label)))
        return cells.filter(group_lines(frame, table, unlabelled, cased).row_of_record >= 0)

    chunks = regrouped(source.chunks, bucket, n, blank=blank).kept()
    tally = count_items(chunks, with_true_numbers(used_lines))
    names, shared, merged = _vocabulary(
        tally, cased if plan.types[roles.item].verbatim else settings
    )
    if roles.label:
        shared = replace(shared, items=_labelled(tally.with_columns(cell=names)))
    notes = list(encode_long(Cells(blank), plan, roles, settings).reading_notes)
    if unused := source.n_records - int(tally["count"].sum()):
        returns = f", or where {quoted(roles.quantity)} is 0 or less" if roles.quantity else ""
        notes.insert(1, f"Left out {counted(unused, 'line')} with no basket or item{returns}.")

    def encode(frame: pl.DataFrame) -> LocalDataset:
        return replace(
            shared(encode_long(Cells(frame), plan, unlabelled, cased)), mined=roles.columns
        )

    return Reading(chunks, encode, (*notes, *merged))


def _labelled(tally: pl.DataFrame) -> Items:
    """Name the items as if each had one line, with its commonest description."""
    texts = tally.with_columns(text=known_texts(tally["text"], ())).group_by("cell", "text").sum()
    ranked = texts.sort(pl.col("text").is_null(), -pl.col("count"), "text")
    lines = ranked.unique("cell", keep="first")
    roles = Roles(("count",), "cell", label="text")
    return group_lines(lines, lines, roles, Settings(keep_case=True)).items


def _onehot(source: Source, survey: Survey, settings: Settings) -> Reading | None:
    frame, notes = frame_of(source.head), []
    names = chosen_columns(frame.columns, settings)
    first = frame.columns[0]
    unique = len(survey.tallies[first].values) == survey.tallies[first].total
    if len(names) > 1 and names[0] == first and unique and names_the_rows(frame, first):
        notes.append(f"Left out as an identifier: {quoted(names.pop(0))}.")
    if settings.layout is None:
        judged = frame.columns[len(notes) :] if settings.columns else names
        tabular = settings.cuts or settings.bins or settings.categorical
        if tabular or not is_onehot(survey.examples(judged, 100), judged):
            return None
        notes.append("Only a yes is an item. To mine each no as well, give --layout table.")

    def own(frame: pl.DataFrame) -> LocalDataset:
        items, rows = encode_onehot(frame, names, settings.missing)
        return LocalDataset(items, rows, "onehot", frame, mined=tuple(names))

    tally = count_items(source.chunks, with_true_numbers(lambda frame: own(frame).items.frame))
    shared = _Shared(Items(tally.drop("count").sort("name")), {})
    others = sorted(set(frame.columns) - set(names))
    return Reading(
        source.chunks, _beside(lambda f: shared(own(f)), survey, others, settings), notes
    )
