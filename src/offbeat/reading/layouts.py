"""Recognise long data among named columns, or say which options would settle it."""

import shlex
from collections.abc import Sequence

import polars as pl

from offbeat.errors import InputError, OptionError
from offbeat.reading.dates import looks_like_date
from offbeat.reading.header import is_quantity
from offbeat.reading.long import Roles
from offbeat.reading.names import is_named
from offbeat.reading.options import Settings, find_column, find_columns
from offbeat.reading.text import as_text
from offbeat.reading.wording import quoted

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
    ignored = find_columns("--ignore", settings.ignore, frame.columns)
    free = [name for name in names if name not in (*basket, item, quantity, label, *ignored)]
    items = [item] if item else _named(free, "item") or _named(free, "label")
    keys = [name for name in _named(free, "basket") if certain or _groups_lines(frame[name])]
    keys = _named(keys, "invoice") or keys
    if not items and _named(keys, "invoice"):
        items = _named(free, "description")
    if certain and len(names) == 2:
        items = items or [name for name in free if name not in keys][-1:]
        keys = keys or [name for name in free if name not in items]
    if len(items) == 1 and (basket or len(keys) == 1):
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


def find_list_column(frame: pl.DataFrame, settings: Settings) -> pl.Series | None:
    """Give the baskets of a frame that has them in one column, as lists or as text with commas."""
    if settings.basket or settings.layout not in (None, "baskets"):
        return None
    found = [
        cells for cells in frame if cells.dtype == pl.List and cells.dtype != pl.List(pl.Struct)
    ]
    if settings.item:
        cells = frame[find_column("--item", settings.item, frame.columns)]
        found = [cells] if settings.layout or cells.dtype == pl.List else []
    elif frame.width > 2 and not settings.layout:
        found = [c for c in found if is_named(c.name, "item") or is_named(c.name, "basket")]
    elif not found:
        found = [cells for cells in frame if _lists_items(cells, frame)]
    if len(found) != 1:
        return None
    if found[0].dtype == pl.List:
        return found[0]
    texts = as_text(found[0]).str.replace_all(r"""^\s*[\[{]['"]?|['"]?[\]}]\s*$""", "")
    return texts.str.replace_all(r"""['"]\s*,\s*['"]|[;|]""", ",").str.split(",")


def _lists_items(cells: pl.Series, frame: pl.DataFrame) -> bool:
    name = cells.name.lower()
    plural = name == "basket" or (name.endswith("s") and is_named(name, "item"))
    if not plural or cells.dtype != pl.String or not cells.str.contains("[,;|]").any():
        return False
    return all(other.n_unique() == len(other) for other in frame if other.name != cells.name)


def _named(names: Sequence[str], job: str) -> list[str]:
    return [name for name in names if is_named(name, job)]


def _groups_lines(cells: pl.Series) -> bool:
    """Whether values repeat as an order's number does: not by a slip, and not as a category."""
    lines, groups = len(cells) - cells.null_count(), cells.drop_nulls().n_unique()
    few = groups < 10 and lines > _LARGEST_BASKET and not is_named(cells.name, "invoice")
    return groups < 0.98 * lines and not few


def _shopper(frame: pl.DataFrame, names: Sequence[str]) -> list[str]:
    """A customer and a day, which can stand in for the number of an order."""
    people = [name for name in _named(names, "person") if _groups_lines(frame[name])]
    return people[:1] + _dated(frame, names)[:1] if people else []


def _first_texts(cells: pl.Series) -> list[str]:
    return [text.strip() for text in as_text(cells.head(20)).drop_nulls() if text.strip()]


def _dated(frame: pl.DataFrame, names: Sequence[str]) -> list[str]:
    samples = {name: _first_texts(frame[name]) for name in names}
    return [name for name, texts in samples.items() if texts and all(map(looks_like_date, texts))]


def _by_structure(frame: pl.DataFrame, names: Sequence[str]) -> tuple[str, str] | None:
    """Find a key and an item column by their values, whatever they are called."""
    lines = frame.height
    if lines < _LEAST and not _named(names, "invoice"):
        return None
    sizes = {name: frame[name].n_unique() for name in names}
    dated = _dated(frame, names)
    for key in names:
        cells, groups = frame[key], sizes[key]
        if not 1.3 * groups <= lines <= _LARGEST_BASKET * groups or key in dated:
            continue
        if not is_named(key, "invoice"):
            together = cells.rle_id()[-1] < 1.05 * groups
            uneven = cells.unique_counts().n_unique() > 2
            serial = all(any(map(str.isdigit, t)) and "." not in t for t in _first_texts(cells))
            if groups < 10 or not (serial and uneven and (together or len(names) == 2)):
                continue
        pairs = {n: pl.DataFrame([cells, frame[n]]).n_unique() for n in names if n != key}
        # An invoice has one date, where an account has many.
        if any(pairs[name] > 1.1 * groups for name in dated):
            continue
        for name in sorted(pairs, key=sizes.__getitem__, reverse=True):
            texts = _first_texts(frame[name])
            amounts = all(map(is_quantity, texts)) and not (
                len(names) == 2
                and groups > sizes[name]
                and cells.is_sorted()
                and all(map(str.isdigit, texts))
            )
            if not amounts and 5 <= sizes[name] < 0.9 * lines and pairs[name] >= 0.93 * lines:
                return key, name
    return None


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
