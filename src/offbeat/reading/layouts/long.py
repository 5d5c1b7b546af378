"""Long data: a line for each item, with a key that says which basket it is in."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.data.events import Alphabet
from offbeat.data.items import Items
from offbeat.data.zones import instants
from offbeat.engine.local import LocalDataset
from offbeat.errors import InputError
from offbeat.reading.columns.cleaning import known_texts
from offbeat.reading.columns.lists import separator_of, split_cells
from offbeat.reading.columns.plan import TablePlan
from offbeat.reading.columns.tally import Tally
from offbeat.reading.layouts.recipes import ItemRecipe
from offbeat.reading.layouts.vocabulary import Vocabulary, gather_rows, weighted_count
from offbeat.reading.options import Settings, find_columns
from offbeat.reading.records import column_of
from offbeat.reading.text import as_text
from offbeat.reading.words import is_named
from offbeat.text.messages import Detail, Message, Text, flag, per_interface
from offbeat.text.wording import RecordNumber, counted, quoted, some, with_options


@dataclass(frozen=True)
class Roles:
    """The columns that say which basket a line is in, and what it holds."""

    basket: tuple[str, ...]
    item: str
    quantity: str | None = None
    label: str | None = None
    order: str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, (*self.basket, self.item, self.quantity, self.label, self.order)))


@dataclass(frozen=True, eq=False)
class LongRecipe(ItemRecipe):
    """Baskets are in the order of their first lines. A part must hold all the lines of each."""

    settings: Settings
    roles: Roles
    side: str | None = None  # a column that tells two sources apart, and so their baskets
    separator: str | None = None  # between the items of a cell, where cells list several

    @property
    def is_ordered(self) -> bool:
        """Whether a basket is a sequence. With no column for it, the order is that of the lines."""
        return self.settings.layout == "sequences"

    def keys(self, frame: pl.DataFrame, table: pl.DataFrame | None = None) -> pl.DataFrame:
        """Give the values that the lines of a basket share. `table` is `frame`, if it is typed."""

        def key(name: str) -> pl.Series:
            # Keys are compared as written, but for dates, which have many spellings.
            if self.plan.types[name].kind == "date":
                return self._typed(name, frame, table)
            cells = column_of(frame, name)
            missing = self.plan.types[name].missing
            return (
                cells if cells.dtype.is_integer() and not missing else known_texts(cells, missing)
            )

        keys = [*map(key, self.roles.basket), *([column_of(frame, self.side)] if self.side else [])]
        return pl.DataFrame([one.alias(str(i)) for i, one in enumerate(keys)])

    def mentions(self, frame: pl.DataFrame) -> pl.DataFrame:
        return self._lines(frame, None, self.keys(frame))[0]

    def learn(self, tally: pl.DataFrame) -> Vocabulary:
        return self._learn(tally, tally["count"].to_numpy())[0]

    def encode(self, frame: pl.DataFrame, shared: Vocabulary | None = None) -> LocalDataset:
        table = self.plan.clean(frame)
        keys = self.keys(frame, table)
        lines, records = self._lines(frame, table, keys)
        kept = _are_kept(lines)
        if shared:
            vocabulary, ids = shared, shared.ids(lines["cell"].filter(kept))
        else:
            vocabulary, ids = self._learn(lines)
        is_used = kept.copy()
        is_used[kept] = (ids >= 0) | self.is_ordered  # a line with no item is an unknown event
        returned = lines["returned"].to_numpy()
        item_of_line = np.full(lines.height, -1, np.int32)
        item_of_line[kept] = ids
        item_of_line[returned] = vocabulary.ids(lines["cell"].filter(returned))
        # A return gives no item, but it belongs to its basket, and counts in that one's value.
        keyed = np.flatnonzero(is_used | returned)
        is_used, ids = is_used[keyed], item_of_line[keyed]
        keyed = keyed if records is None else records[keyed].astype(keyed.dtype)
        is_all = records is None and len(keyed) == keys.height
        owners = _number_baskets(keys if is_all else keys[keyed], is_used)
        row_of_record = np.full(frame.height, -1, np.int32)
        row_of_record[keyed] = owners
        lengths = np.bincount(keyed[owners >= 0], minlength=frame.height)
        items_of_record = Ragged.from_lengths(lengths, ids[owners >= 0])
        used, owners, ids = keyed[is_used], owners[is_used], ids[is_used]
        rows = gather_rows(owners, ids, int(owners.max(initial=-1)) + 1)
        data = LocalDataset(
            vocabulary.items,
            rows,
            "long",
            frame,
            table,
            self.plan.columns,
            row_of_record,
            reading_notes=() if shared else self.notes(vocabulary, len(rows.values)),
            mined=self.roles.columns,
            keys=self.roles.basket,
            quantity=self.roles.quantity,
            recipe=self,
            item_of_record=(vocabulary.items.names, items_of_record),
        )
        return self._in_order(data, used, owners, ids, not shared) if self.is_ordered else data

    def _in_order(
        self, data: LocalDataset, used: Ints, owners: Ints, ids: Ints, with_notes: bool
    ) -> LocalDataset:
        """Make sequences of the baskets. Each of the `used` lines has its basket and its event."""
        name = self.roles.order
        times = _times(instants(data.table, name), name, used) if name else pl.Series(used)
        lines = pl.DataFrame({"owner": owners, "time": times}).with_row_index()
        lines = lines.sort("owner", "time", "index")
        in_order = lines["index"].to_numpy()
        is_first = np.diff(used[in_order], prepend=-1) != 0  # of the events that a line lists
        n_tied = (
            int(is_first.sum())
            - lines.select(pl.struct("owner", "time").rle_id().max() + 1).fill_null(0).item()
        )
        tied = (
            f"Kept the file's order where {quoted(str(name))} is tied ({counted(n_tied, 'line')})."
        )
        events = Ragged.from_lengths(np.bincount(owners, minlength=data.n_rows), ids[in_order])
        places = np.full(data.source.height, len(used), np.int32)  # returns come last
        firsts = in_order[is_first]
        places[used[firsts]] = np.flatnonzero(is_first) - events.offsets[owners[firsts]]
        return replace(
            data,
            reading_notes=(*data.reading_notes, *([tied] if n_tied and with_notes else [])),
            layout="sequences",
            alphabet=Alphabet(data.items.names),
            events=events,
            place_of_record=places,
        )

    def notes(self, vocabulary: Vocabulary, total_size: int) -> tuple[Text, ...]:
        roles = self.roles
        first = f"A basket is one {some(roles.basket)}; an item is {quoted(roles.item)}"
        notes = (with_options(first, "basket", "item"), *vocabulary.all_notes(total_size))
        if self.is_ordered:
            order = quoted(roles.order) if roles.order else "the lines"
            first = f"A sequence is one {some(roles.basket)}; an event is {quoted(roles.item)}"
            first += f", in the order of {order}"
            notes = (with_options(first, "basket", "item", "order"), *vocabulary.notes)
        if self.settings.session:
            return vocabulary.notes
        if self.separator:
            listed = f"Read as lists, with an item for each value: {quoted(roles.item)}"
            notes = (*notes, Detail(with_options(listed, "categorical")))
        labels = [n for n in self.plan.types if is_named(n, "label") or is_named(n, "description")]
        if not labels or roles.label or roles.item in labels:
            return notes
        name = labels[0]
        option = per_interface(command=flag("label", quoted(name)), python=flag("label", name))
        template = "To show descriptions in place of codes, give {option}."
        return (*notes, Detail(Message(template, option=option)))

    def _typed(self, name: str, frame: pl.DataFrame, table: pl.DataFrame | None) -> pl.Series:
        if table is None:
            return self.plan.types[name].clean(column_of(frame, name))
        return column_of(table, name)

    def _lines(
        self, frame: pl.DataFrame, table: pl.DataFrame | None, keys: pl.DataFrame
    ) -> tuple[pl.DataFrame, Ints | None]:
        """Give each line's item and label, and whether it lacks a key or is a return.

        A record that lists items gives a line for each, and then each line's record comes too.
        """
        roles = self.roles
        keyless = keys.select(pl.any_horizontal(pl.all().is_null())).to_series().to_numpy()
        returned = np.zeros(frame.height, bool)
        if roles.quantity:
            quantities = self._typed(roles.quantity, frame, table)
            returned = ~keyless & _returns(quantities, roles.quantity)
        cells = column_of(frame, roles.item)
        lines = pl.DataFrame({"cell": cells, "keyless": keyless, "returned": returned})
        if roles.label:
            lines = lines.with_columns(label=as_text(column_of(frame, roles.label)))
        if not self.separator:
            return lines.with_columns(is_first=True), None
        lists = lines.with_columns(cell=split_cells(cells, self.separator)).with_row_index("record")
        lines = lists.explode("cell", empty_as_null=True)
        records = lines.drop_in_place("record")
        return lines.with_columns(is_first=records.is_first_distinct()), records.to_numpy()

    def _learn(self, lines: pl.DataFrame, weights: Ints | None = None) -> tuple[Vocabulary, Ints]:
        """Also give the item of each line that is kept. A line may stand for several."""
        roles, kept = self.roles, _are_kept(lines)
        kept_weights = None if weights is None else weights[kept]
        keep_case = self.settings.keep_case or self.plan.types[roles.item].verbatim
        settings = replace(
            self.settings, keep_case=keep_case, missing=self.plan.types[roles.item].missing
        )
        vocabulary, ids = Vocabulary.learn(lines["cell"].filter(kept), settings, kept_weights)
        notes: list[Text] = []
        keyless, returned = (
            (lines[n] & lines["is_first"]).to_numpy() for n in ("keyless", "returned")
        )
        if count := weighted_count(keyless, weights):
            notes.append(f"Left out {counted(count, 'line')} with no {some(roles.basket)}.")
        if roles.quantity and (count := weighted_count(returned, weights)):
            which = f"{counted(count, 'line')} where {quoted(roles.quantity)} is 0 or less"
            notes.append(with_options(f"Left out {which}, as returns", "quantity"))
        if count := weighted_count(ids < 0, kept_weights):
            lacking = f"{counted(count, 'line')} with no item"
            notes.append(
                f"Took {lacking} as unknown." if self.is_ordered else f"Left out {lacking}."
            )
        items = vocabulary.items
        if roles.label:
            texts = known_texts(lines["label"].filter(kept), ())
            items = _labelled(items, ids, texts, kept_weights)
        if self.settings.session:  # a template is a sentence of its own
            items = Items(items.frame.with_columns(label='"' + pl.col("name") + '"'))
        vocabulary = replace(vocabulary, items=items, notes=(*notes, *vocabulary.notes))
        return vocabulary.as_events() if self.is_ordered else vocabulary, ids


def item_separator(items: Tally, plan: TablePlan, settings: Settings) -> str | None:
    """Say what separates the items of a cell, or None if each cell is one item.

    A name may hold a separator too, so the parts must also stand alone, or behave as lists do.
    """
    if items.name in find_columns(flag("categorical"), settings.categorical, list(plan.types)):
        return None
    if (kind := plan.types[items.name]).kind == "list" or items.values.dtype == pl.List:
        return kind.separator
    if items.values.dtype != pl.String or not items.values.str.contains("[|;,]").any():
        return None
    texts = known_texts(items.values, ()).drop_nulls()
    separator = separator_of(texts)
    lists = split_cells(texts, separator).list.eval(pl.element().str.strip_chars())
    alone = lists.filter(lists.list.len() == 1).list.first().implode()
    known = lists.filter(lists.list.len() > 1).list.eval(pl.element().is_in(alone))
    # Commas are common in names, as in `Milk, whole` beside `Milk`.
    fits = known.list.all() if separator == "," else known.list.any()
    return separator if 2 * fits.sum() > len(fits) else None


def _are_kept(lines: pl.DataFrame) -> Bools:
    return (~(lines["keyless"] | lines["returned"])).to_numpy()


def _returns(quantities: pl.Series, name: str) -> Bools:
    """Mark the quantities of 0 or less."""
    if quantities.dtype == pl.Float64:
        return (quantities <= 0).fill_null(False).to_numpy()
    numbers = quantities.cast(pl.String).cast(pl.Float64, strict=False)
    for place in (numbers.is_null() & quantities.is_not_null()).arg_true()[:1]:
        template = (
            "The quantity column {name} has {cell} in record {number}, which is not a number. "
            "Give it to {--missing}, or the column to {--ignore}."
        )
        cell, number = quoted(str(quantities[place])), RecordNumber(place + 1)
        raise InputError(Message(template, name=quoted(name), cell=cell, number=number))
    return _returns(numbers, name)


def _times(cells: pl.Series, name: str, used: Ints) -> pl.Series:
    """Give what the lines are sorted by. Numbers may have been read as identifiers."""
    times = cells = cells[used]
    if cells.dtype == pl.String:
        whole, plain = (cells.cast(kind, strict=False) for kind in (pl.Int64, pl.Float64))
        times = plain if whole.has_nulls() else whole
    for place in times.is_null().arg_true()[:1]:
        template = (
            "{--order}: record {number} has no number or date in {name}, so its place is not "
            "known. Write times as 2025-01-31 18:05, or give {--date-order} if the day is in doubt."
        )
        raise InputError(Message(template, number=RecordNumber(used[place] + 1), name=quoted(name)))
    return times


def _number_baskets(keys: pl.DataFrame, is_purchase: Bools) -> Ints:
    """Number the keys as they first appear, and give each line's. One with no purchase is -1."""
    line = pl.col("line")
    first = keys.with_row_index("line").select(line.min().over(keys.columns)).to_series().to_numpy()
    opens = np.zeros(len(first), bool)
    opens[first[is_purchase]] = True
    return np.take(np.where(opens, np.cumsum(opens, dtype=np.int32) - 1, np.int32(-1)), first)


def _labelled(items: Items, ids: Ints, texts: pl.Series, weights: Ints | None) -> Items:
    """Label each item with its commonest description, and its code where two items share one."""
    commonest = (
        pl.DataFrame({"id": ids, "text": texts})
        .with_columns(count=pl.lit(1 if weights is None else weights))
        .filter(pl.col("id") >= 0, pl.col("text").is_not_null())
        .group_by("id", "text")
        .sum()
        .sort("count", "text", descending=[True, False])
        .unique("id", keep="first")
    )
    labels = pl.repeat(None, len(items), dtype=pl.String, eager=True)
    labels = labels.scatter(commonest["id"], commonest["text"])
    labels = (labels + " (" + items.names + ")").zip_with(labels.is_duplicated(), labels)
    return Items(items.frame.with_columns(label=labels))
