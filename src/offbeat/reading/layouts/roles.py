"""Recognise long data among named columns, or say which options would settle it."""

import shlex
from collections.abc import Sequence

import polars as pl

from offbeat.errors import InputError, OptionError
from offbeat.reading.columns.dates import looks_like_date
from offbeat.reading.columns.names import is_named, names_a_code
from offbeat.reading.columns.plan import chosen_columns
from offbeat.reading.formats.header import is_quantity
from offbeat.reading.layouts.long import Roles
from offbeat.reading.options import Settings, find_column, find_columns
from offbeat.reading.records import column_of
from offbeat.reading.text import as_text
from offbeat.text.messages import Message, flag, joined, per_interface
from offbeat.text.wording import quoted

# These are judgements. A looser one stops more tables with a needless question, and a stricter one
# lets more long data be read as a table.
SAMPLE_LINES = 20_000  # lines that are searched for groups; more would slow every read
_FIRST_CELLS = 20  # of a column, which show the look of its values
_FEWEST_LINES = 30  # in fewer, groups can be chance
_FEWEST_BASKETS = 10  # a column with fewer values is likelier to be a category than a key
_FEWEST_ITEMS = 5  # and one with fewer than these is likelier to be a status than the items
_LARGEST_BASKET = 100  # lines, on average; larger groups are likelier to be accounts or days
_CLEARLY_MORE = 1.3  # times as many lines, or pairs, as keys: too many to be slips
_WIDEST = 100  # columns; comparing every pair of more is slow, and long data is narrow
_MOST_LISTED = 30  # columns that an error names


def find_roles(frame: pl.DataFrame, settings: Settings) -> Roles | None:
    """Give the columns' roles in long data, or None for any other layout."""
    names = [cells.name for cells in frame if not cells.dtype.is_nested()]
    basket = find_columns(flag("basket"), settings.basket, names)
    item, quantity, label = (
        None if name is None else find_column(flag(option), name, names)
        for option, name in (
            ("item", settings.item), ("quantity", settings.quantity), ("label", settings.label)
        )
    )  # fmt: skip
    if item in basket:
        raise OptionError(Message("{item!r} cannot be both {--basket} and {--item}.", item=item))
    order = settings.order and find_column(flag("order"), settings.order, names)
    certain = bool(settings.layout == "long" or basket or item or quantity or label or order)
    ignored = set(frame.columns).difference(chosen_columns(frame.columns, settings))
    taken = ignored | {*basket, item, quantity, label, order}
    free = [name for name in names if name not in taken]
    items = [item] if item else _named(free, "item") or _named(free, "label")
    keys = [name for name in _named(free, "basket") if certain or _groups_lines(frame, name)]
    keys = _named(keys, "invoice") or keys
    if not items and _named(keys, "invoice"):
        items = _named(free, "description")
    if certain and len(names) == 2 + bool(order):
        items = items or [name for name in free if name not in keys][-1:]
        keys = keys or [name for name in free if name not in items]
    for name in (basket or _named(free, "basket")) if items else ():
        _refuse_merged_cells(frame, name)
    if len(items) == 1 and (basket or len(keys) == 1):
        if not basket and (scope := _restarts_in(frame, keys[0], free)):
            raise _undecided(names, [keys[0], *scope], items[0])
        # An event with no quantity still happened.
        if not (order or settings.layout == "sequences"):
            quantity = quantity or next(iter(_named(free, "quantity")), None)
        return Roles(tuple(basket or keys), items[0], quantity, label, order)
    key = basket or keys[:1] or _customer_and_day(frame, free)
    # One line an order is a table, whoever the customer is.
    one_each = not keys and bool(_named(free, "basket"))
    if certain or (items and key and not one_each):
        raise _undecided(names, key, items[0] if items else None)
    if (
        len(free) < _WIDEST
        and not one_each
        and (found := _by_structure(frame.head(SAMPLE_LINES), free))
    ):
        raise _undecided(names, found[:1], found[1])
    return None


def find_list_column(frame: pl.DataFrame, settings: Settings) -> str | None:
    """Name the column that holds a whole basket in each cell, as a list or as text with commas."""
    if settings.basket or settings.order or (settings.layout and not settings.in_lines):
        return None
    found = [name for name, kind in frame.schema.items() if kind == pl.List]
    if settings.item:
        name = find_column(flag("item"), settings.item, frame.columns)
        return name if settings.layout or name in found else None
    if frame.width > 2 and not settings.layout:
        found = _named(found, "item") + _named(found, "basket")
    found = found or [name for name in frame.columns if _lists_items(frame, name)]
    return found[0] if len(found) == 1 else None


def _lists_items(frame: pl.DataFrame, name: str) -> bool:
    cells = column_of(frame, name)
    plural = name.lower() == "basket" or (name.lower().endswith("s") and is_named(name, "item"))
    if not plural or cells.dtype != pl.String or not cells.str.contains("[,;|]").any():
        return False
    keys = [other for other in frame if other.name != name]
    return any(key.n_unique() == len(key) for key in keys) or not keys


def _named(names: Sequence[str], job: str) -> list[str]:
    return [name for name in names if is_named(name, job)]


def _groups_lines(frame: pl.DataFrame, name: str) -> bool:
    """Whether values repeat as an order's number does: not by a slip, and not as a category."""
    cells = column_of(frame, name).drop_nulls()
    lines, groups = len(cells), cells.head(SAMPLE_LINES).n_unique()
    if lines > SAMPLE_LINES and not _FEWEST_BASKETS <= groups < SAMPLE_LINES / 2:
        groups = cells.n_unique()
    few = groups < _FEWEST_BASKETS and lines > _LARGEST_BASKET and not is_named(name, "invoice")
    # Up to 2% of lines may repeat a key by mistake.
    return groups < 0.98 * lines and not few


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
        return (
            pl.DataFrame({"key": keys, "other": cells}).n_unique() > _CLEARLY_MORE * keys.n_unique()
        )

    def splits_by_day(name: str) -> bool:
        cells = column_of(frame, name)
        return splits(cells) and splits(as_text(cells).str.replace(r"[ T]\d\d?:.*", ""))

    stores = [name for name in _named(names, "store") if splits(column_of(frame, name))]
    dated = _dated(frame, names)
    return stores + dated[:1] * all(map(splits_by_day, dated))


def _customer_and_day(frame: pl.DataFrame, names: Sequence[str]) -> list[str]:
    """A customer and a day, which can stand in for the number of an order."""
    people = [name for name in _named(names, "person") if _groups_lines(frame, name)]
    return people[:1] + _dated(frame, names)[:1] if people else []


def _first_texts(cells: pl.Series) -> list[str]:
    return [text.strip() for text in as_text(cells.head(_FIRST_CELLS)).drop_nulls() if text.strip()]


def _dated(frame: pl.DataFrame, names: Sequence[str]) -> list[str]:
    samples = {name: _first_texts(column_of(frame, name)) for name in names}
    return [name for name, texts in samples.items() if texts and all(map(looks_like_date, texts))]


def _by_structure(frame: pl.DataFrame, names: Sequence[str]) -> tuple[str, str] | None:
    """Find a key and an item column by their values, whatever they are called."""
    lines = frame.height
    columns = {name: column_of(frame, name) for name in names}
    sizes = {name: cells.n_unique() for name, cells in columns.items()}
    dated, itemised = _dated(frame, names), bool(_named(names, "quantity"))
    for key, cells in columns.items():
        groups, named = sizes[key], is_named(key, "invoice")
        if not _CLEARLY_MORE * groups <= lines <= _LARGEST_BASKET * groups or key in dated:
            continue
        if not named and not _numbers_orders(
            cells, groups, in_any_order=itemised or len(names) == 2
        ):
            continue
        pairs = {
            name: pl.DataFrame({"key": cells, "other": other}).n_unique()
            for name, other in columns.items()
            if name != key
        }
        # An invoice has one date, where an account has many.
        if any(pairs[name] > 1.1 * groups for name in dated):
            continue
        numbered = named or itemised or (len(names) == 2 and _runs(cells) == groups)
        for name in sorted(pairs, key=lambda name: (names_a_code(name), sizes[name]), reverse=True):
            texts = _first_texts(columns[name])
            codes = numbered and all(map(str.isdigit, texts))
            words = not all(map(is_quantity, texts))
            varied = named or _FEWEST_ITEMS <= sizes[name] < 0.9 * lines
            # An item seldom stands twice in a basket. A key's name makes up for more repeats.
            if (words or codes) and varied and pairs[name] >= (0.8 if named else 0.93) * lines:
                return key, name
    return None


def _numbers_orders(cells: pl.Series, groups: int, *, in_any_order: bool) -> bool:
    """Whether a column holds serial numbers, each on a few lines that follow one another."""
    if (
        len(cells) < _FEWEST_LINES
        or groups < _FEWEST_BASKETS
        or cells.unique_counts().n_unique() < 3
    ):
        return False
    # Baskets come in several sizes, unlike repeated measures, and nearly all are unbroken runs.
    serial = all(any(map(str.isdigit, text)) and "." not in text for text in _first_texts(cells))
    return serial and (in_any_order or _runs(cells) < 1.05 * groups)


def _runs(cells: pl.Series) -> int:
    return int(cells.rle_id()[-1]) + 1


def _undecided(names: Sequence[str], key: Sequence[str], item: str | None) -> InputError:
    def choice(basket: str) -> Message:
        given = {"basket": basket, "item": item or ""}
        given = {k: text if text and text.isprintable() else "COLUMN" for k, text in given.items()}
        return per_interface(
            command=joined(flag(k, shlex.quote(text)) for k, text in given.items()),
            python=joined((flag(k, text) for k, text in given.items()), ", "),
        )

    template = (
        "This looks like a line for each item, but which lines make a basket is not plain. "
        "Choose:\n"
        "  {choices}\n"
        "  {--layout=table}    (each line is a row of its own)\n"
        "The columns are {columns}."
    )
    baskets = [",".join(key), key[0]] if len(key) > 1 else [",".join(key)]
    choices = joined(map(choice, baskets), "\n  ")
    columns = ", ".join(map(quoted, names[:_MOST_LISTED]))
    return InputError(Message(template, choices=choices, columns=columns))
