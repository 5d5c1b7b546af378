"""The items that the cells of baskets name, and rows of their ids."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.data.items import Items
from offbeat.reading.limits import check_cells, check_items
from offbeat.reading.options import Settings
from offbeat.reading.text import as_text, blank_out, in_parallel, merge_case, places, tidy_cells
from offbeat.text.messages import Detail, Text
from offbeat.text.wording import counted, some, with_options

# The largest number, for each cell, that is counted in an array and not hashed. The array has a
# place for every number below the largest, so this keeps its memory in step with the data's.
_MOST_SPARSE = 10
_BLOCK = 1 << 15  # ids that are sorted at once


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A source's items, sorted by name."""

    items: Items
    spellings: dict[str, str] = field(default_factory=dict)  # from a rarer one to the item's name
    n_mentions: int = 0  # the cells that name an item
    notes: tuple[Text, ...] = ()

    @classmethod
    def learn(
        cls, cells: pl.Series, settings: Settings, weights: Ints | None = None
    ) -> tuple["Vocabulary", Ints]:
        """Find the items, and give each cell's id as `ids` would. A cell may stand for several."""
        tidied, codes = _dictionary_encoded(cells)
        texts = blank_out(tidied, ("", *settings.missing))
        dropped = tidied.is_in(settings.missing) & (tidied != "")
        merging = not settings.keep_case and texts.str.to_lowercase().n_unique() < texts.n_unique()
        spellings: dict[str, str] = {}
        notes: list[Text] = []
        if dropped.any() or merging:
            counts = pl.Series(np.bincount(codes, weights, len(tidied) + 1)[:-1], dtype=pl.Int64)
        if dropped.any():
            which = some(sorted(set(tidied.filter(dropped))))
            times = counted(int(counts.filter(dropped).sum()), "time")
            done = (
                f"Took {which} as unknown" if settings.layout == "sequences" else f"Dropped {which}"
            )
            notes.append(with_options(f"{done} {times}", "missing"))
        if merging:
            tally = pl.DataFrame({"text": texts, "n": counts}).drop_nulls().group_by("text").sum()
            # Single letters are symbols, as in the textbooks' examples.
            spellings, said = merge_case(tally["text"], tally["n"], "Items", shortest=2)
            texts = texts.replace(spellings) if spellings else texts
            notes += said
        names = texts.drop_nulls().unique().sort()
        ids = _ids(texts, codes, names)
        items = Items.from_frame(names.to_frame("name"))
        return cls(items, spellings, weighted_count(ids >= 0, weights), tuple(notes)), ids

    def ids(self, cells: pl.Series) -> Ints:
        """Give the id of each cell's item, or -1 where it names none."""
        texts, codes = _dictionary_encoded(cells)
        texts = texts.replace(self.spellings) if self.spellings else texts
        return _ids(texts, codes, self.items.names)

    def as_events(self) -> "Vocabulary":
        """Call a numbered event `event 26`, since a bare number reads as a count or a position."""
        numbered = pl.when(pl.col("name").str.contains(r"^\d+$")).then("event " + pl.col("name"))
        frame = self.items.frame.with_columns(label=pl.coalesce("label", numbered))
        return replace(self, items=Items(frame))

    def all_notes(self, total_size: int) -> tuple[Text, ...]:
        """Add a note of repeats: the mentions that did not make their basket larger."""
        if not (repeats := self.n_mentions - total_size):
            return self.notes
        times = counted(repeats, "time")
        return (*self.notes, Detail(f"Counted an item once where a basket repeats it ({times})."))


def weighted_count(marked: Bools, weights: Ints | None) -> int:
    return int(np.count_nonzero(marked) if weights is None else weights[marked].sum())


def _ids(texts: pl.Series, codes: Ints, names: pl.Series) -> Ints:
    ids = places(texts, names).cast(pl.Int32).fill_null(-1).to_numpy()
    return _looked_up_in_place(codes, np.append(ids, np.int32(-1)))


def _looked_up_in_place(codes: Ints, table: Ints) -> Ints:
    """Give `table[codes]`. For millions of codes, new memory costs more than the looking up."""
    codes = np.require(codes, np.int32, "W")
    for start in range(0, len(codes), _BLOCK):
        block = codes[start : start + _BLOCK]
        block[:] = table.take(block)
    return codes


def _dictionary_encoded(cells: pl.Series) -> tuple[pl.Series, Ints]:
    """Give the distinct texts, tidied, and each cell's place among them. Null comes after all."""
    cells = as_text(cells)
    distinct, codes = _whole_number_codes(cells) or _text_codes(cells)
    check_cells(distinct, "A basket")
    return tidy_cells(distinct), codes


def _text_codes(cells: pl.Series) -> tuple[pl.Series, Ints]:
    distinct = cells.unique().drop_nulls()
    check_items(len(distinct))
    return distinct, places(cells, distinct).cast(pl.Int32).fill_null(len(distinct)).to_numpy()


def _whole_number_codes(cells: pl.Series) -> tuple[pl.Series, Ints] | None:
    """Encode without hashing, where every text is a small whole number, as in FIMI files."""
    if cells.is_empty() or not (cells[0] or "").isdigit():
        return None
    parsed = in_parallel(cells, pl.first().cast(pl.Int32, strict=False))
    if parsed.has_nulls():
        return None
    numbers = parsed.to_numpy(writable=True)
    if numbers.min() < 0 or numbers.max() > _MOST_SPARSE * len(numbers):
        return None
    counts = np.zeros(numbers.max() + 1, np.int64)
    np.add.at(counts, numbers, 1)  # bincount would copy the numbers to 64 bits
    distinct = pl.Series(np.flatnonzero(counts)).cast(pl.String)
    # Any other spelling of a number, such as 007, is longer, and is another item.
    plain = counts[counts > 0] @ distinct.str.len_bytes().to_numpy()
    if in_parallel(cells, pl.first().str.len_bytes().cast(pl.Int64).sum())[0] != plain:
        return None
    check_items(len(distinct))
    return distinct, _looked_up_in_place(numbers, np.cumsum(counts > 0, dtype=np.int32) - 1)


def gather_rows(owners: Ints, ids: Ints, n_rows: int) -> Ragged:
    """Put each id in its owner's row, rising and once. An id of -1 is dropped."""
    # One sort of 64-bit keys, with the owner above the id, does both.
    keys = np.left_shift(owners, 32, dtype=np.int64)
    keys |= ids  # -1 turns the whole key into -1
    keys.sort()
    keep = keys >= 0
    keep[1:] &= keys[1:] != keys[:-1]
    if not keep.all():
        keys = keys[keep]
    offsets = np.searchsorted(keys, np.arange(n_rows + 1, dtype=np.int64) << 32)
    return Ragged(offsets.astype(np.int64), keys.astype(np.int32))


def tidy_rows(lists: Ragged) -> Ragged:
    """As `gather_rows`, for ids that lie row by row. A block of rows fits the processor's cache."""
    starts = np.searchsorted(lists.offsets, np.arange(_BLOCK, len(lists.values), _BLOCK))
    offsets, values = np.zeros_like(lists.offsets), np.empty_like(lists.values)
    for low, high in pairwise([0, *starts.tolist(), len(lists)]):
        own, at = lists.offsets[low : high + 1], offsets[low]
        owners = np.repeat(np.arange(high - low), np.diff(own))
        block = gather_rows(owners, lists.values[own[0] : own[-1]], high - low)
        offsets[low : high + 1] = block.offsets + at
        values[at : offsets[high]] = block.values
    return Ragged(offsets, values[: offsets[-1]])
