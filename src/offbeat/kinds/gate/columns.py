"""Tally what can be wrong within one column."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from offbeat.constraints.cellwise.shapes import have_shape
from offbeat.data.arrays import Bools, Floats
from offbeat.data.durations import DAY
from offbeat.data.variables import as_floats
from offbeat.kinds.gate.checks import Key
from offbeat.kinds.gate.counting import Batches, Distinct, Tally
from offbeat.kinds.gate.feed import Watched, as_categories
from offbeat.kinds.gate.fingerprints import hash_cells
from offbeat.kinds.trends.series import sums_of
from offbeat.reading.columns.cleaning import known_texts
from offbeat.reading.columns.numbers import INFINITE, NOT_AVAILABLE
from offbeat.reading.records import column_of

_HUGE = 1e150  # within this, sums and squares stay finite
_CASES = {
    "capitals": r"^\P{Ll}*\p{Lu}\P{Ll}*$",
    "lower case": r"^\P{Lu}*\p{Ll}\P{Lu}*$",
    "no letters": r"^\PL*$",
}


@np.errstate(over="ignore", invalid="ignore")  # a giant number fails its own checks
def tallies_of_column(batches: Batches, name: str, one: Watched) -> list[Tally]:
    cells, own = batches.cells(name), (name,)
    is_blank = cells.is_null().to_numpy()
    found = []
    if one.is_measured:
        is_lost, of_lost = _lost(batches, name, one)
        found += [*of_lost, *_of_writing(batches, name, one)]
        is_blank = is_blank & ~is_lost
    found.append(batches.share(Key("blank", own), is_blank))
    batches.hashed(name)  # now, while the columns are done side by side
    if one.role in ("key", "label") and not one.is_personal:
        found.append(batches.seen(Key(f"seen {one.role}", own), batches.hashed(name), ~is_blank))
    if one.is_unique:
        placed = pl.Series(batches.hashed(name) + batches.places.astype(np.uint64))
        is_copy = ~placed.is_first_distinct().to_numpy() & ~is_blank
        found.append(batches.share(Key("key copies", own), is_copy, ~is_blank))
    if one.type.kind == "date":
        cells = pl.Series(numbers_of_dates(batches, name, one), nan_to_null=True)
    elif one.role == "calendar":
        return found
    distinct = batches.distinct(cells)
    if not one.is_unique and one.scale != "gap":
        found.append(_commonest(distinct, Key("commonest", own)))
    if not one.is_measured:
        found += _of_texts(distinct, own, one)
        if (written := column_of(batches.data.source, name)).dtype == pl.String:
            is_padded = (written != written.str.strip_chars()).fill_null(False).to_numpy()
            is_padded = is_padded & ~is_blank
            found.append(batches.share(Key("padded", own), is_padded, ~is_blank))
    elif one.role not in ("key", "label") and not (one.is_personal or one.is_flag):
        found += _of_numbers(distinct, own, one)
    if one.has_values and (one.is_listed or one.type.kind == "category"):
        found += _of_values(batches, distinct, own, one)
    elif one.has_values and one.type.kind == "number":
        is_rare = ~np.isin(distinct.values.to_numpy(), list(map(float, one.values)))
        found.append(_commonest(distinct, Key("heap", own), is_rare))
    return found


def numbers_of_dates(batches: Batches, name: str, one: Watched) -> Floats:
    """Dates move on. What stays is the time of day, or how long after its row's time a date is."""
    seconds = as_floats(batches.cells(name))
    if one.scale == "time":
        return seconds % DAY if one.type.precision == "time" else seconds * np.nan
    return seconds - batches.times


def _lost(batches: Batches, name: str, one: Watched) -> tuple[Bools, list[Tally]]:
    """Mark and count the cells that are not blank, but cannot be read as a number or a date."""
    is_read = batches.cells(name).is_not_null().to_numpy()
    is_lost, is_number = np.zeros((2, len(is_read)), bool)
    if not is_read.all():
        written = column_of(batches.data.source, name).filter(~is_read)
        texts = known_texts(written, one.type.missing)
        is_text = ~texts.str.contains(NOT_AVAILABLE) | texts.str.contains(INFINITE)
        is_lost[~is_read] = is_text.fill_null(False).to_numpy()
        if one.type.counting:  # its dates are written as numbers
            is_number[~is_read] = one.type.style.parse(texts).is_not_null().to_numpy()
    each = {"stray": is_lost & ~is_number} | (
        {"impossible": is_number} if one.type.counting else {}
    )
    return is_lost, [batches.share(Key(k, (name,)), each[k], is_read | is_lost) for k in each]


def _of_writing(batches: Batches, name: str, one: Watched) -> Iterator[Tally]:
    source, own = batches.data.source, (name,)
    written, is_read = column_of(source, name), batches.cells(name).is_not_null().to_numpy()
    is_text = written.dtype == pl.String
    if any(dtype != pl.String for dtype in source.dtypes):  # in a CSV file, everything is text
        yield batches.share(Key("stored as text", own), is_read & is_text, is_read)
    if one.shapes and is_text:
        texts = batches.distinct(written.set(pl.Series(~is_read), None))
        yield texts.share(
            Key("shape", own), ~have_shape(texts.values.str.strip_chars(), one.shapes)
        )
    elif one.type.kind == "number" and is_text:
        is_fancy = is_read & written.cast(pl.Float64, strict=False).is_null().to_numpy()
        if is_fancy.any():  # spaces round a number are no matter
            bare = written.filter(is_fancy).str.strip_chars()
            is_fancy[is_fancy] = bare.cast(pl.Float64, strict=False).is_null().to_numpy()
        yield batches.share(Key("decorated", own), is_fancy, is_read)


def _commonest(distinct: Distinct, key: Key, among: Bools | bool = True) -> Tally:
    """A default that fills a column shows here, whatever its value is."""
    counts, most = distinct.counts * among, np.zeros(distinct.n_batches)
    np.maximum.at(most, distinct.places, counts)
    tied = np.flatnonzero((counts == most[distinct.places]) & among)
    if distinct.n_batches == 1:  # of equals, always name the same
        tied = tied[distinct.values.gather(tied).arg_sort().to_numpy()]
    marks = np.zeros(len(counts), bool)
    marks[tied[np.unique(distinct.places[tied], return_index=True)[1]]] = True
    return distinct.share(key, marks)


def _of_numbers(distinct: Distinct, own: tuple[str], one: Watched) -> Iterator[Tally]:
    values = distinct.values.to_numpy().clip(-_HUGE, _HUGE)
    scores = np.arcsinh(values / one.unit)  # about the logarithm, so that no giant row counts much
    sums = distinct.sums(values, scores)
    yield Tally(Key("level", own), sums, distinct.cells.to_numpy)
    names = ("highest", "lowest") if one.scale != "time" else ("ends", "starts")
    for check, sign in zip(names, (1, -1), strict=True):
        ends = np.full(distinct.n_batches, -np.inf)
        np.maximum.at(ends, distinct.places, sign * values)
        ends = np.where(sums[0] > 0, sign * ends, 0)
        each = np.array([np.ones(len(ends)), ends, np.arcsinh(ends / one.unit), 0 * ends])
        if one.scale != "time" or one.role == "calendar":
            yield Tally(Key(check, own), sums[0] * each, distinct.cells.to_numpy)
    if one.type.kind == "number" and not one.is_listed:
        yield Tally(
            Key("size", own), _sizes(distinct, values), lambda: distinct.cells.abs().to_numpy()
        )
    if one.type.kind == "number":
        yield distinct.share(Key("negative", own), values < 0)
        yield distinct.share(Key("zero", own), values == 0)
        yield distinct.share(Key("whole", own), values % 1 == 0)


def _sizes(distinct: Distinct, values: Floats) -> Floats:
    """A change of unit shows here, even where the numbers average 0.

    It is the geometric mean of the middle half of their sizes, which a few wild rows cannot move.
    """
    order = np.lexsort((np.abs(values), distinct.places))
    order = order[values[order] != 0]
    places, counts, logs = (
        distinct.places[order],
        distinct.counts[order],
        np.log(abs(values[order])),
    )
    n, _, total, square = sums_of(places, logs, logs, distinct.n_batches, counts)
    ends = (counts.cumsum() - (n.cumsum() - n)[places]) / n[places]
    weights = ends.clip(0.25, 0.75) - (ends - counts / n[places]).clip(0.25, 0.75)
    middles = np.bincount(places, 2 * weights * logs, distinct.n_batches)
    return np.array(
        [n, n * np.exp(middles), n * middles, square - total**2 / n.clip(1) + n * middles**2]
    )


def _of_texts(distinct: Distinct, own: tuple[str], one: Watched) -> Iterator[Tally]:
    texts = distinct.values
    if one.shapes:
        yield distinct.share(Key("shape", own), ~have_shape(texts, one.shapes))
    elif not one.is_listed:
        for check, pattern in _CASES.items():
            yield distinct.share(Key(check, own), texts.str.contains(pattern))
        lengths = texts.str.len_chars().to_numpy().astype(float)
        sums = distinct.sums(lengths, np.log1p(lengths))
        yield Tally(Key("length", own), sums, lambda: distinct.cells.str.len_chars().to_numpy())


def _of_values(
    batches: Batches, distinct: Distinct, own: tuple[str], one: Watched
) -> Iterator[Tally]:
    key, texts = Key("new", own), as_categories(distinct.values)
    is_new, is_old = batches.new_and_old(key, hash_cells(texts), distinct.places)
    new = distinct.share(key, is_new)
    new.sums[0] = distinct.sums(is_new | is_old)[1]
    if key not in batches.memory.known:  # in the first batch with any, they all are
        new.sums[:, np.argmax(new.sums[0] > 0)] = 0
    yield new
    codes = texts.cast(pl.Enum(one.values), strict=False).to_physical().to_numpy()
    for code, value in enumerate(one.values):
        yield distinct.share(Key("value", own, value), codes == code)
