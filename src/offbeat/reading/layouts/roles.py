"""Recognise long data among named columns, or say which options would settle it.

A pair of columns is tried as a basket's key and its items. Its values must work, and then its
names say how sure that reading is.
"""

import shlex
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

import polars as pl

from offbeat.errors import InputError, OptionError
from offbeat.reading.columns.dates import looks_like_date
from offbeat.reading.columns.plan import chosen_columns
from offbeat.reading.formats.header import is_placeholder, is_quantity
from offbeat.reading.layouts.long import Roles
from offbeat.reading.options import Settings, find_column, find_columns
from offbeat.reading.records import column_of
from offbeat.reading.text import as_text
from offbeat.reading.words import is_named, is_ordinary, names_a_code, names_a_time
from offbeat.text.messages import Detail, Message, Text, flag, joined, per_interface
from offbeat.text.wording import counted, quoted

# These are judgements. A looser one stops more tables with a needless question, and a stricter one
# lets more long data be read as a table.
SAMPLE_LINES = 20_000  # lines on which a reading is tried; more would slow every read
_FIRST_CELLS = 20  # of a column, which show the look of its values
_FEWEST_LINES = 30  # in fewer, groups can be chance
_FEWEST_BASKETS = 10  # a column with fewer values is likelier to be a category than a key
_FEWEST_ITEMS = 5  # and one with fewer than these is likelier to be a status than the items
_LARGEST_BASKET = 100  # lines, on average; larger groups are likelier to be accounts or days
_CLEARLY_MORE = 1.3  # times as many lines, or pairs, as keys: too many to be slips
_WIDEST = 100  # columns; comparing every pair of more is slow, and long data is narrow
_MOST_LISTED = 30  # columns that an error names
_MOST_OFFERED = 3  # readings
# What a column's name adds to a reading. A column of quantities adds 1 more.
_KEY_NAMES, _ITEM_NAMES = {"invoice": 2, "basket": 1}, {"item": 2, "label": 2, "description": 1}
_GIVEN, _SURE = 10, 3  # what an option adds, and the sum at which a reading is taken unasked


class _Reading(NamedTuple):
    key: tuple[str, ...]
    item: str


def find_roles(frame: pl.DataFrame, settings: Settings) -> Roles | None:
    """Give the columns' roles in long data, or None for any other layout."""
    is_keyed = bool(settings.basket or settings.order)  # then a line may list its items
    names = [cells.name for cells in frame if is_keyed or not cells.dtype.is_nested()]
    basket = tuple(find_columns(flag("basket"), settings.basket, names))
    item, quantity, label, order = (
        (name := getattr(settings, option)) and find_column(flag(option), name, names)
        for option in ("item", "quantity", "label", "order")
    )
    if item in basket:
        raise OptionError(Message("{item!r} cannot be both {--basket} and {--item}.", item=item))
    certain = bool(settings.layout == "long" or basket or item or quantity or label or order)
    taken = {*basket, item, quantity, label, order}
    free = [name for name in chosen_columns(frame.columns, settings) if name not in taken]
    free = [name for name in free if name in names]
    if certain and len(names) == 2 + bool(order):
        item = item or next(iter(_named(free, "item") or free[::-1]), None)
        basket = basket or tuple(name for name in free if name != item)
    trial = _Trial(frame, free, certain)
    for name in (basket or _named(free, "basket")) if item or trial.named_items else ():
        _refuse_merged_cells(frame, name)
    score, readings = next(trial.readings(basket, item), (0, []))
    if len(readings) == 1 and score >= _SURE:
        key, item = readings[0]
        if not basket and (scope := _restarts_in(frame, key[0], free)):
            raise _undecided(frame, [_Reading((*key, *scope), item), readings[0]])
        # An event with no quantity still happened.
        is_stated = settings.schema and "quantity" in settings.schema.schema.roles
        if not (order or settings.layout == "sequences" or is_stated):
            quantity = quantity or next(iter(_named(free, "quantity")), None)
        return Roles(key, item, quantity, label, order)
    if readings := readings or trial.by_customer(item):
        raise _undecided(frame, readings)
    if certain:
        raise _undecided(frame, [_Reading(basket, item or "")])
    return None


def find_events(frame: pl.DataFrame, names: Sequence[str]) -> tuple[str, str] | None:
    """Name the columns of cases and of events, if the lines are plainly a log of those."""
    cases = (name for name in _named(names, "case") if _fills_baskets(frame, [name]))
    return next(zip(cases, _named(names, "event"), strict=False), None)


def offer_of_baskets(frame: pl.DataFrame) -> list[Text]:
    """Offer to read a table, such as one of ratings, as what each person chose."""
    names = [cells.name for cells in frame if not cells.dtype.is_nested()]
    sample = frame.head(SAMPLE_LINES)
    for key in _named(names, "customer")[:1]:
        others = (name for name in names if name != key and names_a_code(name))
        for item in (name for name in others if not is_named(name, "merchant")):
            if _groups_lines(sample, key) and _tells_lines_apart(sample, key, item, 0.99):
                template = "To mine what goes together for each {key}, give {options}."
                return [
                    Detail(
                        Message(template, key=quoted(key), options=_options(_Reading((key,), item)))
                    )
                ]
    return []


class _Trial:
    """Tries readings on the first lines."""

    def __init__(self, frame: pl.DataFrame, free: Sequence[str], certain: bool) -> None:
        self.frame, self.sample = frame, frame.head(SAMPLE_LINES)
        self.free, self.certain = free, certain
        self.itemised = bool(_named(free, "quantity"))
        self.dated = cache(lambda: _dated(self.sample, free))
        self.named_items = [name for name in free if _worth(name, _ITEM_NAMES)]

    def readings(
        self, basket: tuple[str, ...], item: str | None
    ) -> Iterator[tuple[int, list[_Reading]]]:
        """Give the readings that work, with their score, from the surest to the least sure."""
        # Orders that each have one line are a table, whatever else could group the lines.
        one_each = any(_is_unique(self.frame, name) for name in _named(self.free, "basket"))
        by_values = len(self.free) < _WIDEST
        keys = {basket: _GIVEN} if basket else {}
        for name in () if basket else self.free:
            worth = _worth(name, _KEY_NAMES)
            if worth and _is_filled(self.sample, name):
                keys |= {(name,): worth} if self.certain or _groups_lines(self.frame, name) else {}
            elif by_values and not one_each and self._numbers_orders(name):
                keys[name,] = 0
        items = {item: _GIVEN} if item else {name: _worth(name, _ITEM_NAMES) for name in self.free}

        def rank(one: _Reading) -> tuple[int, bool]:
            """An item's code is surer than its name, which can change."""
            return keys[one.key] + items[one.item], is_named(one.item, "item")

        pairs = [_Reading(key, name) for key in keys for name in items if name not in key]
        for (score, _), alike in groupby(sorted(pairs, key=rank, reverse=True), rank):
            working = [one for one in alike if self._works(one, keys[one.key], items[one.item])]
            working.sort(key=lambda one: not names_a_code(one.item))
            for first in working[:1]:
                # A column that is called something else, such as a store, is never taken unasked.
                is_other = not keys[first.key] and (
                    is_ordinary(first.key[0]) or is_named(first.key[0], "customer")
                )
                is_half = _GIVEN in (keys[first.key], items[first.item]) and score == _GIVEN
                yield 0 if is_other or is_half else score + self.itemised, working

    def by_customer(self, item: str | None) -> list[_Reading]:
        """A customer and a day can stand in for the number of an order."""
        items = [item] if item else _named(self.free, "item") or _named(self.free, "label")
        items = [name for name in items if self._may_be_items(name)]
        if not items or any(_is_filled(self.sample, one) for one in _named(self.free, "basket")):
            return []
        people = [name for name in _named(self.free, "customer") if _groups_lines(self.frame, name)]
        keys = [(name, *day) for name in people[:1] for day in (self.dated()[:1], [])]
        readings = [_Reading(key, items[0]) for key in dict.fromkeys(keys)]
        return [] if find_events(self.frame, self.free) else readings

    def _works(self, reading: _Reading, key_worth: int, item_worth: int) -> bool:
        key, item = reading.key[0], reading.item
        if item_worth == _GIVEN and key_worth:
            return True
        if key_worth and item_worth and key_worth + item_worth >= _SURE:
            return self._may_be_items(item)
        if len(self.free) >= _WIDEST or not _fills_baskets(self.sample, reading.key):
            return False
        # An invoice has one date, where an account has many.
        groups = _n_distinct(self.sample, reading.key)
        if any(
            _n_distinct(self.sample, {*reading.key, one}) > 1.1 * groups for one in self.dated()
        ):
            return False
        cells, is_invoice = column_of(self.sample, item), key_worth >= _KEY_NAMES["invoice"]
        texts, keys = _first_texts(cells), column_of(self.sample, key)
        numbered = is_invoice or self.itemised or (len(self.free) == 2 and _runs(keys) == groups)
        is_code = numbered and all(map(str.isdigit, texts)) and not is_named(item, "quantity")
        if not (is_code or not all(map(is_quantity, texts))) or not self._may_be_items(item):
            return False
        if not (is_invoice or key_worth == _GIVEN or self._numbers_orders(key)):
            return False
        # An item seldom stands twice in a basket. A key's name makes up for more repeats.
        return _tells_lines_apart(
            self.sample, reading.key, item, 0.8 if is_invoice else 0.93, is_invoice
        )

    def _may_be_items(self, name: str) -> bool:
        """Items are there, and recur: a line's own number is none."""
        is_own = self.sample.height >= _FEWEST_LINES and _is_unique(self.frame, name)
        return _is_filled(self.sample, name) and not is_own

    def _numbers_orders(self, name: str) -> bool:
        """Whether a column holds serial numbers, each on a few lines that follow one another."""
        cells = column_of(self.sample, name)
        texts = _first_texts(cells)
        is_serial = (
            bool(texts)
            and not names_a_time(name, "time")
            and all(any(map(str.isdigit, text)) and "." not in text for text in texts)
        )
        if len(cells) < _FEWEST_LINES or not is_serial or all(map(looks_like_date, texts)):
            return False
        # Baskets come in several sizes, unlike repeated measures, and nearly all are unbroken runs.
        sizes = cells.unique_counts()
        in_any_order = self.itemised or len(self.free) == 2
        is_grouped = in_any_order or _runs(cells) < 1.05 * len(sizes)
        return len(sizes) >= _FEWEST_BASKETS and sizes.n_unique() >= 3 and is_grouped


def _worth(name: str, worths: dict[str, int]) -> int:
    return next((worth for job, worth in worths.items() if is_named(name, job)), 0)


def _named(names: Sequence[str], job: str) -> list[str]:
    return [name for name in names if is_named(name, job)]


def _known(frame: pl.DataFrame, name: str) -> pl.Series:
    cells = column_of(frame, name).drop_nulls()
    return cells.filter(cells.str.contains(r"\S")) if cells.dtype == pl.String else cells


def _is_filled(frame: pl.DataFrame, name: str) -> bool:
    return 2 * len(_known(frame, name)) >= frame.height


def _is_unique(frame: pl.DataFrame, name: str) -> bool:
    """Up to 2% of lines may repeat a value by mistake."""
    looks = (_known(part, name) for part in (frame.head(SAMPLE_LINES), frame))
    return all(cells.n_unique() >= 0.98 * len(cells) > 0 for cells in looks)


def _n_distinct(frame: pl.DataFrame, names: Sequence[str] | set[str]) -> int:
    return pl.DataFrame(
        [frame.get_column(one).alias(str(i)) for i, one in enumerate(names)]
    ).n_unique()


def _groups_lines(frame: pl.DataFrame, name: str) -> bool:
    """Whether values repeat as an order's number does: not by a slip, and not as a category."""
    if _is_unique(frame, name):
        return False
    looks = (column_of(part, name) for part in (frame.head(SAMPLE_LINES), frame))
    few = frame.height > _LARGEST_BASKET and all(one.n_unique() < _FEWEST_BASKETS for one in looks)
    return not few or is_named(name, "invoice")


def _fills_baskets(frame: pl.DataFrame, key: Sequence[str]) -> bool:
    groups = _n_distinct(frame, key)
    return _CLEARLY_MORE * groups <= frame.height <= _LARGEST_BASKET * groups


def _tells_lines_apart(
    frame: pl.DataFrame, key: str | Sequence[str], item: str, share: float, any_size: bool = False
) -> bool:
    """Whether a column's values recur, but seldom under one key."""
    keys, size = [key] if isinstance(key, str) else key, _n_distinct(frame, [item])
    is_varied = any_size or _FEWEST_ITEMS <= size < 0.9 * frame.height
    return is_varied and _n_distinct(frame, [*keys, item]) >= share * frame.height


def _refuse_merged_cells(frame: pl.DataFrame, name: str) -> None:
    """Refuse a key that never repeats, and is blank on over a fifth of the lines."""
    cells = as_text(column_of(frame, name).head(SAMPLE_LINES)).str.strip_chars().replace("", None)
    filled = cells.drop_nulls()
    if 2 < len(filled) == filled.n_unique() < 0.8 * len(cells) and cells[0] is not None:
        template = (
            "{name} seems to be on only the first line of each basket, as merged cells leave it. "
            "Fill it in on every line, or give {--layout=table}."
        )
        raise InputError(Message(template, name=quoted(name)))


def _restarts_in(frame: pl.DataFrame, key: str, names: Sequence[str]) -> list[str]:
    """Name the columns of stores and days, if many a receipt's number is in several of each."""
    keys = column_of(frame, key)

    def splits(cells: pl.Series) -> bool:
        pairs = pl.DataFrame({"key": keys, "other": cells}).filter(as_text(cells) != "")
        return pairs.n_unique() > _CLEARLY_MORE * keys.n_unique()

    def splits_by_day(name: str) -> bool:
        cells = column_of(frame, name)
        return splits(cells) and splits(as_text(cells).str.replace(r"[ T]\d\d?:.*", ""))

    stores = [name for name in _named(names, "store") if splits(column_of(frame, name))]
    dated = _dated(frame, names)
    return stores + dated[:1] * all(map(splits_by_day, dated))


def _first_texts(cells: pl.Series) -> list[str]:
    texts = (text.strip() for text in as_text(cells.head(_FIRST_CELLS)).drop_nulls())
    return [text for text in texts if not is_placeholder(text)]


def _dated(frame: pl.DataFrame, names: Sequence[str]) -> list[str]:
    """Name the columns that have a date on nearly every line."""
    samples = {name: _first_texts(column_of(frame, name)) for name in names}
    least = 0.9 * min(frame.height, _FIRST_CELLS)
    return [
        n
        for n, texts in samples.items()
        if len(texts) >= least and all(map(looks_like_date, texts))
    ]


def _runs(cells: pl.Series) -> int:
    return int(cells.rle_id()[-1]) + 1


def _options(reading: _Reading) -> Message:
    given = {"basket": ",".join(reading.key), "item": reading.item}
    given = {k: text if text and text.isprintable() else "COLUMN" for k, text in given.items()}
    return per_interface(
        command=joined(flag(k, shlex.quote(text)) for k, text in given.items()),
        python=joined((flag(k, text) for k, text in given.items()), ", "),
    )


def _undecided(frame: pl.DataFrame, readings: Sequence[_Reading]) -> InputError:
    sample = frame.head(SAMPLE_LINES)

    def choice(one: _Reading) -> Message:
        if not (one.key and one.item):
            return _options(one)
        baskets = counted(_n_distinct(sample, one.key), "basket")
        items = counted(_known(sample, one.item).n_unique(), "item")
        where = f" in the first {SAMPLE_LINES:,} lines" if sample.height == SAMPLE_LINES else ""
        return joined([_options(one), f"   ({baskets} and {items}{where})"])

    template = (
        "This looks like a line for each item, but which lines make a basket is not plain. "
        "Choose:\n"
        "  {choices}\n"
        "  {--layout=table}    (each line is a row of its own)\n"
        "The columns are {columns}."
    )
    choices = joined(map(choice, readings[:_MOST_OFFERED]), "\n  ")
    columns = ", ".join(map(quoted, frame.columns[:_MOST_LISTED]))
    return InputError(Message(template, choices=choices, columns=columns))
