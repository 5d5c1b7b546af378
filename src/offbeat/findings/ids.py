"""Short names for findings and rows, made from their contents so that a later export has the same.

Saved files and workbooks hold them, so a change here would make their marks useless.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial
from hashlib import blake2b

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints, Ragged
from offbeat.data.hashing import Hashes, hash_lists_of, hash_texts, scrambled
from offbeat.data.items import Items
from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.findings.description import Description
from offbeat.reading.options import find_columns
from offbeat.reading.records import column_of
from offbeat.reading.text import as_text, tidy_cells
from offbeat.text.messages import flag

_DIGITS = np.frombuffer(b"abcdefghjkmnpqrstvwxyz0123456789", np.uint8)  # none looks like another
_LENGTH = 12
# An id may cover values that a file may not hold. So few bits of each one go into it that a
# card number or the like cannot be worked back from it.
_CELL_BITS = 20
_INDEXES = ("row", "Unnamed: 0")  # names for a first column that had no heading
_AT_ONCE = 1 << 20  # cells
_START = 32  # characters
_SCREENED = 12  # columns, by which most rows are seen to be no copies before any is hashed


def with_ids(kind: Description, frame: pl.DataFrame, items: Items) -> pl.DataFrame:
    """Give an `id` to each finding that has none."""
    if "id" in frame and not frame["id"].has_nulls():
        return frame
    hashes = np.full(frame.height, _hash_of(kind.name))
    for field in kind.fact(frame):
        own = _hash_field(kind, field, items)
        hashes += scrambled(own ^ _hash_of("" if field.name in kind.symmetric else field.name))
    ids = pl.lit(_written(_told_apart(hashes)))
    return frame.with_columns(id=pl.coalesce("id", ids) if "id" in frame else ids)


def row_ids(data: Minable, rows: Ints) -> pl.Series:
    """Give the ids of some rows, counted from 0. Copies of a row differ by their turn."""
    if not len(rows):
        return pl.Series(dtype=pl.String)
    ignored = find_columns(flag("ignore"), data.options.get("ignore", ()), data.source_columns)
    names = [name for name in data.source_columns if name not in ignored]
    if names[1:] and names[0] in _INDEXES and _counts_rows(data.overview(raw=True), names[0]):
        del names[0]
    run, screens = Run(1), None
    is_weighted = bool(data.options.get("weight"))  # the copies that it makes are one line
    if not (data.keys or is_weighted):  # no two baskets have the same key
        each = data.merged(partial(_cells_of, rows, names[:_SCREENED]), run, numbered=True)
        screens = pl.concat(each, how="vertical_relaxed")
    each = data.merged(partial(_hash_rows, rows, names, screens), run, numbered=True)
    numbers, hashes = pl.concat(each).sort("row")
    every = hashes.to_numpy() if is_weighted else _told_apart(hashes.to_numpy())
    return _written(every[numbers.to_numpy().searchsorted(rows)])


def _counts_rows(records: pl.DataFrame, name: str) -> bool:
    numbers = as_text(column_of(records, name)).cast(pl.Int64, strict=False).drop_nulls()
    return numbers.n_unique() == records.height


def _hash_field(kind: Description, field: pl.Series, items: Items) -> Hashes:
    if field.name not in kind.item_fields:
        texts = field.list.join("\x1f") if field.dtype == pl.List else field.cast(pl.String)
        return hash_texts(texts) >> np.uint64(64 - _CELL_BITS)
    ids = Ragged.from_series(field.fill_null(len(items)) if field.dtype.is_integer() else field)
    hashes = np.append(items.hashes, np.uint64(0))[ids.values]
    return hash_lists_of(ids, hashes, ordered=kind.fields[field.name].is_run)


def _cells_of(rows: Ints, names: list[str], part: LocalDataset, _: Run) -> list[pl.DataFrame]:
    own = np.flatnonzero(np.isin(part.numbers, rows))
    each = (column_of(part.source, name).alias(str(place)) for place, name in enumerate(names))
    return [
        pl.DataFrame(
            [
                _start(one[own])
                for one in each
                if not (one.dtype.is_nested() or one.dtype.is_object())
            ]
        )
    ]


def _start(cells: pl.Series) -> pl.Series:
    """A cell may be a whole genome, which is too much to send to every partition."""
    return cells.str.head(_START) if cells.dtype == pl.String else cells


def _hash_rows(
    rows: Ints, names: list[str], screens: pl.DataFrame | None, part: LocalDataset, _: Run
) -> list[pl.DataFrame]:
    """Hash the rows that are wanted, and any that the `screens` let pass as their copies."""
    own = np.flatnonzero(np.isin(part.numbers, rows) | (screens is not None))
    for cells in () if screens is None or len(own) == len(rows) else screens:
        seen = _start(column_of(part.source, names[int(cells.name)])[own])
        own = own[seen.is_in(cells.unique().implode(), nulls_equal=True).to_numpy()]
    records, places = part.records_of(own)
    hashes = np.full(len(own), _hash_of(part.sort.noun))
    np.add.at(hashes, places, scrambled(_hash_records(part, records, names)))
    return [pl.DataFrame({"row": np.asarray(part.numbers[own], np.int64), "hash": hashes})]


def _hash_records(part: LocalDataset, records: Ints, names: Sequence[str]) -> Hashes:
    """The order of the columns makes no difference, and neither do blank cells."""
    source, table = (
        {one.name: one for one in (frame[records] if frame.width else ())}
        for frame in (part.source, part.table)
    )
    hashes, alike = np.zeros(len(records), np.uint64), defaultdict[Hashable, list[str]](list)
    for name in names:
        if source[name].dtype != pl.List:
            alike[source[name].dtype, table[name].dtype if name in table else None].append(name)
            continue
        cells = source[name].alias("")
        lists = Ragged.from_lengths(cells.list.len().fill_null(0).to_numpy(), np.empty(0, int))
        values = as_text(cells.explode(empty_as_null=False, keep_nulls=False))
        each = _hash_values(values, _hash_of(name))
        hashes += hash_lists_of(lists, each, ordered=part.sort.is_ordered)
    # Columns of the same types are hashed as one, since a table may have thousands.
    step = max(_AT_ONCE // max(len(records), 1), 1)
    for some in (own[at : at + step] for own in alike.values() for at in range(0, len(own), step)):
        texts = as_text(pl.concat(source[name].alias("") for name in some))
        # A number or a date counts by its value, since a spreadsheet may write it another way.
        if some[0] in table and table[some[0]].dtype in (pl.Float64, pl.Datetime):
            texts = as_text(pl.concat(table[name].alias("") for name in some)).fill_null(texts)
        salts = np.repeat(hash_texts(pl.Series(some)), len(records))
        hashes += _hash_values(texts, salts).reshape(len(some), -1).sum(axis=0, dtype=np.uint64)
    return hashes


def _hash_values(texts: pl.Series, salts: Hashes | np.uint64) -> Hashes:
    """Numbers and dates may also stand in a column of text. There too, 2.0 is 2."""
    text = pl.first().str.strip_suffix(" 00:00:00")
    bare = text.str.strip_chars_end("0").str.strip_suffix(".")
    plain = pl.when(text.str.contains(r"^-?\d+\.\d*0$")).then(bare).otherwise(text)
    texts = tidy_cells(texts).to_frame().select(plain).to_series()
    bits = scrambled(hash_texts(texts) ^ salts) >> np.uint64(64 - _CELL_BITS)
    return np.asarray(scrambled(bits ^ salts) * (texts != "").fill_null(False).to_numpy())


def _hash_of(word: str) -> np.uint64:
    return np.uint64(int.from_bytes(blake2b(word.encode(), digest_size=8).digest()))


def _told_apart(hashes: Hashes) -> Hashes:
    """The first of several equal ones stays as it is."""
    if (own := pl.Series("hash", hashes)).n_unique() == len(hashes):
        return hashes
    turns = own.to_frame().select(pl.int_range(pl.len()).over("hash")).to_series().to_numpy()
    return np.where(turns > 0, scrambled(hashes ^ scrambled(turns)), hashes)


def _written(hashes: Hashes) -> pl.Series:
    """An id starts with a letter, so that no spreadsheet takes it for a number."""
    hashes, digits = scrambled(hashes), np.empty((len(hashes), _LENGTH), np.uint8)
    for place in range(_LENGTH):
        digits[:, place] = _DIGITS[(hashes >> np.uint64(5 * place)) & (31 if place else 15)]
    return pl.Series(digits.view(f"S{_LENGTH}").ravel(), dtype=pl.Binary).cast(pl.String)
