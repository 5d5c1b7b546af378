"""Baskets from lists of texts, or from pairs of a basket and an item."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints, Ragged
from offbeat.data.items import Items
from offbeat.engine.local import LocalDataset
from offbeat.errors import InputError
from offbeat.reading.limits import check_cells, check_items
from offbeat.reading.options import Settings
from offbeat.reading.records import Baskets, as_lists, flatten
from offbeat.reading.text import as_text, blank_out, in_parallel, merge_case, places, tidy_cells
from offbeat.text.wording import counted, quoted, some


@dataclass(frozen=True)
class Vocabulary:
    names: pl.Series  # sorted
    ids: Ints  # for each cell; -1 where it holds no item
    notes: tuple[str, ...]

    @classmethod
    def of(cls, cells: pl.Series, settings: Settings, *, keep_case: bool = False) -> "Vocabulary":
        cells = as_text(cells)
        distinct, codes = _whole_number_codes(cells) or _text_codes(cells)
        check_cells(distinct, "A basket")
        tidied = tidy_cells(distinct)
        texts, notes = blank_out(tidied, ("", *settings.missing)), []
        dropped = tidied.is_in(settings.missing) & (tidied != "")
        twins = texts.str.to_lowercase().n_unique() < texts.n_unique()
        if dropped.any() or twins:
            counts = pl.Series(np.bincount(codes, minlength=len(distinct) + 1)[:-1])
        if dropped.any():
            times = counted(int(counts.filter(dropped).sum()), "time")
            notes.append(
                f"Dropped {some(sorted(set(tidied.filter(dropped))))} {times} (--missing)."
            )
        if twins and not (keep_case or settings.keep_case):
            tally = pl.DataFrame({"text": texts, "n": counts}).drop_nulls().group_by("text").sum()
            # Single letters are symbols, as in the textbooks' examples.
            spellings, said = merge_case(tally["text"], tally["n"], "Items", shortest=2)
            texts = texts.replace(spellings) if spellings else texts
            notes += said
        names = texts.drop_nulls().unique().sort()
        ids = places(texts, names).cast(pl.Int32).fill_null(-1).to_numpy()
        return cls(names, np.append(ids, np.int32(-1))[codes], tuple(notes))


def _text_codes(cells: pl.Series) -> tuple[pl.Series, Ints]:
    """Give the distinct texts, and each cell's place among them. Null comes after them all."""
    distinct = cells.unique().drop_nulls()
    check_items(len(distinct))
    return distinct, places(cells, distinct).cast(pl.Int32).fill_null(len(distinct)).to_numpy()


def _whole_number_codes(cells: pl.Series) -> tuple[pl.Series, Ints] | None:
    """The same without hashing, where every text is a small whole number, as in FIMI files."""
    if cells.is_empty() or not (cells[0] or "").isdigit():
        return None
    parsed = in_parallel(cells, pl.first().cast(pl.Int32, strict=False))
    if parsed.has_nulls():
        return None
    numbers = parsed.to_numpy()
    if numbers.min() < 0 or numbers.max() > 10 * len(numbers):
        return None
    counts = np.zeros(numbers.max() + 1, np.int64)
    np.add.at(counts, numbers, 1)  # bincount would copy the numbers to 64 bits
    distinct = pl.Series(np.flatnonzero(counts)).cast(pl.String)
    # Any other spelling of a number, such as 007, is longer, and is another item.
    plain = counts[counts > 0] @ distinct.str.len_bytes().to_numpy()
    if in_parallel(cells, pl.first().str.len_bytes().cast(pl.Int64).sum())[0] != plain:
        return None
    check_items(len(distinct))
    return distinct, (np.cumsum(counts > 0, dtype=np.int32) - 1)[numbers]


def gather_rows(owners: Ints, ids: Ints, n_rows: int) -> Ragged:
    """Put each id in its owner's row, rising and once. An id of -1 is dropped."""
    keys = np.left_shift(owners, 32, dtype=np.int64)
    keys |= ids  # -1 turns the whole key into -1
    keys.sort()
    keep = keys >= 0
    keep[1:] &= keys[1:] != keys[:-1]
    if not keep.all():
        keys = keys[keep]
    offsets = np.searchsorted(keys, np.arange(n_rows + 1, dtype=np.int64) << 32)
    return Ragged(offsets.astype(np.int64), keys.astype(np.int32))


def repeats_note(repeats: int) -> tuple[str, ...]:
    return (f"Counted an item once where a basket repeats it ({counted(repeats, 'time')}).",) * (
        repeats > 0
    )


def split_items(cells: pl.Series) -> pl.Series:
    """Take lists as they are, and split text such as `a, b` or `['a', 'b']`."""
    if cells.dtype == pl.List:
        return cells
    texts = as_text(cells).str.replace_all(r"""^\s*[\[{]['"]?|['"]?[\]}]\s*$""", "")
    return texts.str.replace_all(r"""['"]\s*,\s*['"]|[;|]""", ",").str.split(",")


def encode_baskets(baskets: Baskets, settings: Settings) -> LocalDataset:
    lists = baskets.lists.alias("items")
    lengths, cells = flatten(lists)
    found = Vocabulary.of(cells, settings, keep_case=baskets.onehot)
    if len(found.names) and found.names.str.contains(r"^\{.*:.*\}$").all():
        raise InputError(
            f"The items are objects, such as {quoted(found.names[0])}. Give lists of their names, "
            "or a record for each item with --basket and --item."
        )
    rows = gather_rows(
        np.repeat(np.arange(len(lists), dtype=np.int32), lengths), found.ids, len(lists)
    )
    held = int(np.count_nonzero(found.ids >= 0))
    if lists.dtype != pl.List(pl.String):
        lists = as_lists(lengths, as_text(cells))
    if held < len(cells):
        lists = lists.list.filter(pl.element().str.strip_chars() != "")
    return LocalDataset(
        Items.from_frame(found.names.to_frame("name")),
        rows,
        "onehot" if baskets.onehot else "baskets",
        lists.to_frame(),
        reading_notes=(*found.notes, *repeats_note(held - len(rows.values))),
        mined=(lists.name,),
    )
