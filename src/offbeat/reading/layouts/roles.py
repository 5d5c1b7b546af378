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
from offbeat.text.wording import quoted

_SAMPLE = 20_000  # lines that are searched for groups
_LEAST = 30  # lines, below which groups can be chance
_LARGEST_BASKET = 100  # lines, on average


def find_roles(frame: pl.DataFrame, settings: Settings) -> Roles | None:
    """Give the columns' roles in long data, or None for any other layout."""
    names = [cells.name for cells in frame if not cells.dtype.is_nested()]
    basket = find_columns("--basket", settings.basket, names)
    item, quantity, label = (
        None if name is None else find_column(f"--{option}", name, names)
        for option, name in (
            ("item", settings.item), ("quantity", settings.quantity), ("label", settings.label)
        )
    )  # fmt: skip
    if item in basket:
        raise OptionError(f"{item!r} cannot be both --basket and --item.")
    certain = bool(settings.layout == "long" or basket or item or quantity or label)
    ignored = set(frame.columns).difference(chosen_columns(frame.columns, settings))
    taken = ignored | {*basket, item, quantity, label}
    free = [name for name in names if name not in taken]
    items = [item] if item else _named(free, "item") or _named(free, "label")
    keys = [name for name in _named(free, "basket") if certain or _groups_lines(frame, name)]
    keys = _named(keys, "invoice") or keys
    if not items and _named(keys, "invoice"):
        items = _named(free, "description")
    if certain and len(names) == 2:
        items = items or [name for name in free if name not in keys][-1:]
        keys = keys or [name for name in free if name not in items]
    for name in (basket or _named(free, "basket")) if items else ():
        _refuse_merged_cells(frame, name)
    if len(items) == 1 and (basket or len(keys) == 1):
        if not basket and (scope := _restarts_in(frame, keys[0], free)):
            raise _undecided(names, [keys[0], *scope], items[0])
        quantity = quantity or next(iter(_named(free, "quantity")), None)
        return Roles(tuple(basket or keys), items[0], quantity, label)
    key = basket or keys[:1] or _shopper(frame, free)
    # One line an order is a table, whoever the customer is.
    one_each = not keys and bool(_named(free, "basket"))
    if certain or (items and key and not one_each):
        raise _undecided(names, key, items[0] if items else None)
    if len(free) < 100 and not one_each and (found := _by_structure(frame.head(_SAMPLE), free)):
        raise _undecided(names, found[:1], found[1])
    return None


def find_list_column(frame: pl.DataFrame, settings: Settings) -> str | None:
    """Name the column that holds a whole basket in each cell, as a list or as text with commas."""
    if settings.basket or settings.layout not in (None, "baskets"):
        return None
    found = [name for name, kind in frame.schema.items() if kind == pl.List]
    if settings.item:
        name = find_column("--item", settings.item, frame.columns)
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
    lines, groups = len(cells), cells.head(_SAMPLE).n_unique()
    if lines > _SAMPLE and not 10 <= groups < _SAMPLE / 2:
        groups = cells.n_unique()
    few = groups < 10 and lines > _LARGEST_BASKET and not is_named(name, "invoice")
    return groups < 0.98 * lines and not few


def _refuse_merged_cells(frame: pl.DataFrame, name: str) -> None:
    cells = as_text(column_of(frame, name).head(_SAMPLE)).str.strip_chars().replace("", None)
    filled = cells.drop_nulls()
    if 2 < len(filled) == filled.n_unique() < 0.8 * len(cells) and cells[0] is not None:
        raise InputError(
            f"{quoted(name)} seems to be on only the first line of each basket, as merged cells "
            "leave it. Fill it in on every line, or give --layout table."
        )


def _restarts_in(frame: pl.DataFrame, key: str, names: Sequence[str]) -> list[str]:
    """Name the columns of stores and days, if many a receipt's number is in several of each."""
    keys = column_of(frame, key)

    def splits(cells: pl.Series) -> bool:
        return pl.DataFrame({"key": keys, "other": cells}).n_unique() > 1.3 * keys.n_unique()

    def splits_by_day(name: str) -> bool:
        cells = column_of(frame, name)
        return splits(cells) and splits(as_text(cells).str.replace(r"[ T]\d\d?:.*", ""))

    stores = [name for name in _named(names, "store") if splits(column_of(frame, name))]
    dated = _dated(frame, names)
    return stores + dated[:1] * all(map(splits_by_day, dated))


def _shopper(frame: pl.DataFrame, names: Sequence[str]) -> list[str]:
    """A customer and a day, which can stand in for the number of an order."""
    people = [name for name in _named(names, "person") if _groups_lines(frame, name)]
    return people[:1] + _dated(frame, names)[:1] if people else []


def _first_texts(cells: pl.Series) -> list[str]:
    return [text.strip() for text in as_text(cells.head(20)).drop_nulls() if text.strip()]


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
        if not 1.3 * groups <= lines <= _LARGEST_BASKET * groups or key in dated:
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
            varied = named or 5 <= sizes[name] < 0.9 * lines
            if (words or codes) and varied and pairs[name] >= (0.8 if named else 0.93) * lines:
                return key, name
    return None


def _numbers_orders(cells: pl.Series, groups: int, *, in_any_order: bool) -> bool:
    """Whether a column holds serial numbers, each on a few lines that follow one another."""
    if len(cells) < _LEAST or groups < 10 or cells.unique_counts().n_unique() < 3:
        return False
    serial = all(any(map(str.isdigit, text)) and "." not in text for text in _first_texts(cells))
    return serial and (in_any_order or _runs(cells) < 1.05 * groups)


def _runs(cells: pl.Series) -> int:
    return int(cells.rle_id()[-1]) + 1


def _undecided(names: Sequence[str], key: Sequence[str], item: str | None) -> InputError:
    def typed(text: str | None) -> str:
        return shlex.quote(text) if text and text.isprintable() else "COLUMN"

    lines = [
        "This looks like a line for each item, but which lines make a basket is not plain. Choose:",
        f"  --basket {typed(','.join(key))} --item {typed(item)}",
    ]
    if len(key) > 1:
        lines.append(f"  --basket {typed(key[0])} --item {typed(item)}")
    lines.append("  --layout table    (each line is a row of its own)")
    lines.append(f"The columns are {', '.join(map(quoted, names[:30]))}.")
    return InputError("\n".join(lines))
