"""A column for each item, marked in the rows that hold it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.data.bins import FEW
from offbeat.data.items import Item, Items
from offbeat.engine.local import LocalDataset
from offbeat.errors import InputError
from offbeat.reading.columns.cleaning import known_texts
from offbeat.reading.columns.numbers import NumberStyle
from offbeat.reading.formats.header import is_placeholder, is_quantity
from offbeat.reading.layouts.recipes import ItemRecipe
from offbeat.reading.layouts.vocabulary import Vocabulary, gather_rows
from offbeat.reading.records import column_of, has_header
from offbeat.reading.text import as_text, places, tidy
from offbeat.reading.words import is_named, may_name_a_code, money_rank, names_a_code
from offbeat.text.messages import Message, Text
from offbeat.text.wording import RecordNumber, quoted

# What a cell may say, in lower case. Only the plain forms show a matrix that writes its noes out.
_PLAIN_YES = frozenset({"1", "1.0", "true"})
_PLAIN_NO = frozenset({"0", "0.0", "false"})
_TICKS = frozenset({"t", "x", "y", "yes", "✓", "✔"})
_NO = frozenset({"f", "n", "no"})
_BLANK = frozenset({"", "?"})
# The share of columns that may hold categories, such as a basket's total. Allowing more would
# take a table with many ticked columns for a matrix.
_CATEGORY_SHARE = 0.1
_FEWEST_ITEMS = 20  # columns of quantities, where no key says that the rows are baskets
_SAMPLE = 2_000  # rows that show how full they are
GLANCE = 100  # cells that are looked at first: they rule out most columns, at no cost


@dataclass(frozen=True, eq=False)
class OneHotRecipe(ItemRecipe):
    """An item is named after its column. A column of words gives one for each, as in a table."""

    names: tuple[str, ...]  # of the columns that are items
    missing: Mapping[str, tuple[str, ...]]  # by column
    choice_notes: tuple[Text, ...]

    def mentions(self, frame: pl.DataFrame) -> pl.DataFrame:
        return self._find(frame)[0].frame  # once each, since nothing depends on their counts

    def learn(self, tally: pl.DataFrame) -> Vocabulary:
        return Vocabulary(Items(tally.drop("count").sort("name")))

    def encode(self, frame: pl.DataFrame, shared: Vocabulary | None = None) -> LocalDataset:
        own, rows_of_item = self._find(frame)
        items = shared.items if shared else own
        ids = places(own.names, items.names).cast(pl.Int32).to_numpy()
        owners = np.concatenate([np.empty(0, np.int64), *rows_of_item])
        return LocalDataset(
            items,
            gather_rows(owners, np.repeat(ids, list(map(len, rows_of_item))), frame.height),
            "onehot",
            frame,
            self.plan.clean(frame),
            self.plan.columns,
            reading_notes=self.choice_notes,
            mined=self.names,
        )

    def notes(self, vocabulary: Vocabulary, total_size: int) -> tuple[Text, ...]:
        return self.choice_notes

    def _find(self, frame: pl.DataFrame) -> tuple[Items, list[Ints]]:
        """Give the items that occur, sorted by name, and the rows that hold each."""
        found: dict[str, tuple[Item, Ints]] = {}
        for name in self.names:
            cells = column_of(frame, name)
            if cells.dtype == pl.String and _is_category(_marks(cells, name)):
                cells = known_texts(cells, self.missing[name])
                for value in cells.drop_nulls().unique():
                    item = Item(f"{name}={value}", name, value=value)
                    if item.name in frame.columns:
                        template = "{name!r} is a column and a value. {--ignore} one."
                        raise InputError(Message(template, name=item.name))
                    found[item.name] = item, (cells == value).arg_true().to_numpy()
            elif len(rows := _rows_with_yes(cells, name, self.missing[name])):
                found[name] = Item(name), rows
        listed = [found[name] for name in sorted(found)]
        return Items.of(item for item, _ in listed), [rows for _, rows in listed]


def is_onehot(frame: pl.DataFrame, names: Sequence[str]) -> bool:
    """Whether the columns hold only 0 and 1, or, but for a few categories, ticks and blanks.

    Where a file has yes, no and unknown, "no" is a fact worth mining, so that is a table.
    """
    seen: set[str] = set()
    categories = 0
    for name in names:
        cells = column_of(frame, name)
        if cells.dtype.is_nested() or cells.head(GLANCE).n_unique() > FEW:
            return False
        marks = _marks(cells, name)
        if _is_category(marks) and len(marks) <= FEW:
            categories += 1
        else:
            seen |= marks
        ticks = seen - _BLANK
        ticked = len(ticks) < 2 and ticks <= _PLAIN_YES | _TICKS
        binary = seen <= _PLAIN_YES | _PLAIN_NO and not categories
        if categories > _CATEGORY_SHARE * len(names) or not (ticked or binary):
            return False
    return len(names) > 1 and bool(seen & (_PLAIN_YES | _TICKS))


def holds_quantities(frame: pl.DataFrame, names: Sequence[str], key: str | None) -> bool:
    """Whether the columns say how much of each item was bought, which is mostly none.

    Symptoms and scores can be mostly 0 too. So it takes a `key` that is named for baskets, or
    else many columns that share no top value, as those of a scale do.
    """
    is_keyed = key is not None and is_named(key, "basket")
    if len(names) < (3 if is_keyed else _FEWEST_ITEMS) or not has_header(frame):
        return False
    bought = []
    for name in names:
        cells = column_of(frame, name).head(_SAMPLE)
        numbers = None if cells.dtype.is_nested() else NumberStyle().parse_plain(as_text(cells))
        if numbers is None or money_rank(name):
            return False
        bought.append(own := numbers.filter(numbers != 0).to_numpy())
        # A column that is always filled, or often negative, measures something else.
        if len(own) > 0.9 * len(cells) or 5 * (own < 0).sum() > len(own) + 5:
            return False
    every, tops = np.concatenate(bought), np.array([own.max(initial=0) for own in bought])
    is_sparse = 2 * len(every) < len(names) * len(cells)
    n_fractions = np.count_nonzero(every % 1)
    if is_keyed:  # a few goods are weighed
        return bool(is_sparse and tops.max() > 1 and 3 * n_fractions <= len(every))
    is_scale = np.mean(tops == tops.max()) > 1 / 4 or np.median(tops) < 2
    return bool(is_sparse and not (n_fractions or is_scale))


def names_the_rows(frame: pl.DataFrame, name: str) -> bool:
    """Whether a matrix's first column is its index."""
    cells = column_of(frame, name)
    if len(cells) < 2 or cells.dtype.is_nested() or cells.n_unique() < len(cells):
        return False
    if names_a_code(name) or may_name_a_code(name) or is_named(name, "basket"):
        return True
    if len(cells) < 3:
        return False
    numbers = as_text(cells).cast(pl.Float64, strict=False)
    counts = numbers[0] in (0, 1) and (numbers.diff().drop_nulls() == 1).all()
    return bool(numbers.has_nulls() or counts or is_named(name, "counter"))


def _is_category(marks: set[str]) -> bool:
    """Whether a column has words, and no yes, no or quantity."""
    words = {mark for mark in marks if not is_placeholder(mark)}
    answers = _PLAIN_YES | _PLAIN_NO | _TICKS | _NO
    return bool(words) and not any(mark in answers or is_quantity(mark) for mark in words)


def _marks(cells: pl.Series, name: str) -> set[str]:
    """Give a column's distinct marks. A cell that repeats the column's name is a tick."""
    marks = {_mark(text) for text in as_text(cells.unique())}
    return {"", "x"} if marks == {"", _mark(name)} else marks


def _mark(text: str | None) -> str:
    return tidy(text or "").lower()


def _rows_with_yes(cells: pl.Series, name: str, missing: tuple[str, ...]) -> Ints:
    if cells.dtype == pl.Boolean:
        return cells.arg_true().to_numpy()
    if cells.dtype.is_numeric() and not missing:
        return (cells.cast(pl.Float64).fill_nan(None) > 0).arg_true().to_numpy()
    cells = as_text(cells)
    texts = [text for text in cells.unique().drop_nulls() if tidy(text) not in missing]
    return (
        cells.is_in([text for text in texts if _says_yes(text, cells, name)]).arg_true().to_numpy()
    )


def _says_yes(text: str, cells: pl.Series, name: str) -> bool:
    mark = _mark(text)
    if mark in _PLAIN_YES or mark in _TICKS or mark == _mark(name):
        return True
    if mark in _PLAIN_NO or mark in _NO or is_placeholder(mark):
        return False
    try:
        return float(mark.replace(",", ".")) > 0
    except ValueError:
        template = (
            "Column {name} has {cell} in record {number}, which is not a yes, a no or a quantity. "
            "Leave the column out with {--ignore}, or give {--layout=table}."
        )
        number = RecordNumber((cells == text).arg_true()[0] + 1)
        message = Message(template, name=quoted(name), cell=quoted(text), number=number)
        raise InputError(message) from None
