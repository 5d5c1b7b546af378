"""Ways in which a day's batch goes wrong.

A spoiler yields every version of its fault that makes sense for the feed, with the columns in
random order, and the first that changes enough is used. The rules keep out faults that could not
be told from an ordinary day. None of them depends on what a judge can do.
"""

import codecs
import math
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import combinations, permutations
from zlib import crc32

import numpy as np
import polars as pl

from benchmarks.gate.feeds import Feed

FEWEST_ROWS = 10  # in a smaller batch, a share or a mix means little
FEWEST_CELLS = 3
SPOILERS = {}


@dataclass
class Spoiled:
    batch: pl.DataFrame
    columns: list[str]  # empty for the batch as a whole
    forms: list[str]  # those that tell the cause


def number(cells):
    return cells.cast(float, strict=False)


def top_share(cells):
    return cells.unique_counts().max() / len(cells)


class Columns:
    """Which columns suit which faults, going by the first history."""

    def __init__(self, feed):
        self.blank = feed.blank
        self.history = self.with_nulls(feed.history(feed.days[0]).drop(feed.clocks))
        self.days = [b for b in feed.before(feed.days[0]).values() if len(b) >= FEWEST_ROWS]
        self.known = {c.name: c.drop_nulls() for c in self.history if c.count()}
        known, n = self.known, len(self.history)
        self.mostly_known = [c for c in known if len(known[c]) >= 0.6 * n]
        self.filled = [c for c in known if len(known[c]) >= 0.9 * n]
        self.numbers = {c: x for c in known if not (x := number(known[c])).has_nulls()}
        self.codes = [c for c in feed.codes if c in self.mostly_known]
        plain = [c for c in self.filled if c not in feed.codes]
        self.texts = [c for c in plain if c not in self.numbers]
        # An amount has more than a few values, and is mostly not zero.
        self.amounts = [
            c
            for c in plain
            if c in self.numbers and known[c].n_unique() > 10 and self.zeros(c) < 0.3
        ]

    def with_nulls(self, table):
        return table.select(pl.all().replace(self.blank, None)) if self.blank else table

    def zeros(self, column):
        return (self.numbers[column] == 0).mean()

    @cached_property
    def common(self):
        """Each category that has a tenth of the rows and came every day, with its share."""
        return [
            (c, value, share)
            for c in self.texts
            for value, share in self.history[c].value_counts(normalize=True).sort(c).iter_rows()
            if value and share >= 0.1 and all(value in day[c] for day in self.days)
        ]

    @cached_property
    def varied(self):
        """The columns in which no value ever had 80% of a day."""
        return [c for c in self.filled if all(top_share(day[c]) < 0.8 for day in self.days)]

    @cached_property
    def steady(self):
        """The amounts whose daily medians are all within a factor of 1.5."""
        medians = {c: pl.Series([number(d[c]).median() for d in self.days]) for c in self.amounts}
        return [c for c, each in medians.items() if each.max() < 1.5 * each.min()]

    @cached_property
    def lookups(self):
        """Each key and column where 98% of the key's repeats agree, with the usual values."""
        found = []
        # Any key would seem to determine a column that is nearly constant.
        telling = [c for c in self.filled if top_share(self.known[c]) < 0.9]
        for key, c in permutations(telling, 2):
            counts = self.history.group_by(key, c).len().drop_nulls()
            usual = counts.sort("len", c).unique(key, keep="last")
            repeats = counts["len"].sum() - len(usual)
            if repeats >= 100 and usual["len"].sum() - len(usual) >= 0.98 * repeats:
                found.append((key, c, dict(usual.select(key, c).iter_rows())))
        return found


@dataclass
class Day:
    feed: Feed
    columns: Columns
    date: date
    rng: np.random.Generator

    @property
    def batch(self):
        return self.feed.batches[self.date]

    def earlier(self, n):
        return list(self.feed.before(self.date))[-n]

    def cells(self, column):
        return self.columns.with_nulls(self.batch.select(column))[column]

    def any_of(self, choices):
        choices = list(choices)
        return [choices[i] for i in self.rng.permutation(len(choices))]

    def rewritten(self, column, change, share=1.0):
        """Change a share of a column's known cells, and never fewer than a few."""
        cells = self.batch[column].to_list()
        known = self.cells(column).is_not_null().arg_true().to_list()
        for i in self.any_of(known)[: max(math.ceil(share * len(known)), FEWEST_CELLS)]:
            cells[i] = change(cells[i])
        return self.batch.with_columns(pl.Series(column, cells, pl.String))

    def each(self, columns, change, share=1.0):
        """Rewrite each column in turn, if that alters at least half the cells it should."""
        for c in self.any_of(columns):
            batch = self.rewritten(c, change, share)
            if batch[c].ne_missing(self.batch[c]).mean() >= share / 2:
                yield batch, [c]

    def restamped(self, source, target):
        """The rows of one day, with the dates of another."""
        feed = self.feed
        return feed.batches[source].with_columns(
            *((feed.moments(c) + (target - source)).dt.strftime(f) for c, f in feed.stamps.items()),
            *(pl.lit(feed.batches[target][c][0]).alias(c) for c in feed.calendar),
        )


def spoil(name, feed, columns, day):
    """Spoil a day in one way. Give None if that does not apply, or changes too little."""
    make, forms, fewest_rows = SPOILERS[name]
    good = feed.batches[day]
    if len(good) < fewest_rows:
        return None
    rng = np.random.default_rng(crc32(f"{feed.name} {day} {name}".encode()))
    for batch, touched in make(Day(feed, columns, day, rng)):
        is_reshaped = batch.shape != good.shape or batch.columns != good.columns
        n_changed = 0 if is_reshaped else sum(c.ne_missing(good[c.name]).sum() for c in batch)
        if is_reshaped or n_changed >= min(FEWEST_CELLS, len(good)):
            return Spoiled(batch, touched, forms)
    return None


def spoiler(name, forms, fewest_rows=FEWEST_ROWS):
    def add(make):
        SPOILERS[name] = make, forms.split(), fewest_rows
        return make

    return add


def times(factor):
    """Multiply a cell. It keeps its look, so that the form does not give the fault away."""

    def change(cell):
        if not math.isfinite(x := _parsed(cell) * factor):
            return cell
        places = len(cell.partition(".")[2]) + (round(-math.log10(factor)) if 0 < factor < 1 else 0)
        return np.format_float_positional(round(x, places) + 0.0, trim="0" if "." in cell else "-")

    return change


def _parsed(cell):
    try:
        return float(cell)
    except ValueError:
        return math.nan


# The batch as a whole


@spoiler("empty batch", "volume", 1)
def empty(day):
    yield day.batch.clear(), []


@spoiler("last 80% of rows lost", "volume")
def cut_short(day):
    before = day.feed.before(day.date)
    alike = [len(rows) for one, rows in before.items() if one.weekday() == day.date.weekday()]
    # What is left must be less than this weekday has lately brought.
    if (n := len(day.batch) // 5) < min(alike, default=0):
        yield day.batch.head(n), []


@spoiler("all rows loaded twice", "repeats volume")
def doubled(day):
    yield pl.concat([day.batch, day.batch]), []


@spoiler("a third of rows loaded twice", "repeats")
def retried(day):
    yield pl.concat([day.batch.head(len(day.batch) // 3), day.batch]), []


@spoiler("last batch sent again", "freshness repeats", 1)
def resent(day):
    yield day.feed.batches[day.earlier(1)], []


@spoiler("last batch sent again, restamped", "repeats freshness")
def resent_as_new(day):
    if len(batch := day.restamped(day.earlier(1), day.date)) >= FEWEST_ROWS:
        yield batch, []


@spoiler("dates seven batches old", "freshness", 1)
def stale(day):
    yield day.restamped(day.date, day.earlier(7)), day.feed.clocks


@spoiler("a common category's rows lost", "vanished mix volume")
def source_lost(day):
    for c, value, share in day.any_of(day.columns.common):
        rest = day.batch.filter(pl.col(c).ne_missing(value))
        # Enough must be left for the category to be missed from it.
        if share <= 0.7 and share * len(rest) >= 8:
            yield rest, [c]


# Columns


@spoiler("column dropped", "columns", 1)
def dropped(day):
    for c in day.any_of(day.batch.columns):
        yield day.batch.drop(c), [c]


@spoiler("column renamed", "columns", 1)
def renamed(day):
    for c in day.any_of(day.batch.columns):
        yield day.batch.rename({c: f"src_{c}"}), [c, f"src_{c}"]


@spoiler("two columns swapped", "columns type format range new vanished level mix constraint")
def swapped(day):
    def differ(a, b):
        if a.name in day.columns.texts:
            return a.is_in(b.implode()).mean() < 0.5
        a, b = (number(one).drop_nulls().quantile([0.25, 0.75]) for one in (a, b))
        return None not in (*a, *b) and (a[1] < b[0] or b[1] < a[0])

    # Like is swapped with like, or else the types would tell.
    pairs = [*combinations(day.columns.texts, 2), *combinations(day.columns.amounts, 2)]
    for a, b in day.any_of(pairs):
        if all(differ(rows[a], rows[b]) for rows in (day.columns.history, day.batch)):
            yield day.batch.with_columns(pl.col(a).alias(b), pl.col(b).alias(a)), [a, b]


@spoiler("column shuffled against its key", "constraint")
def shuffled(day):
    for key, c, usual in day.any_of(day.columns.lookups):
        cells = day.batch[c].gather(day.rng.permutation(len(day.batch)))
        expected = day.batch[key].replace_strict(usual, default=None)
        n_broken = ((day.batch[c] == expected) & (cells != expected)).sum()
        if n_broken >= max(len(cells) / 5, 5):
            yield day.batch.with_columns(cells), [c]


@spoiler("first value fills the column", "mix level vanished repeats")
def filled_down(day):
    for c in day.any_of(day.columns.varied):
        if len(known := day.cells(c).drop_nulls()):
            yield from day.each([c], lambda _, first=known[0]: first)


# Blanks


@spoiler("column all blank", "blanks")
def all_blank(day):
    return day.each(day.columns.mostly_known, lambda _: day.feed.blank)


@spoiler("a third of a column blank", "blanks")
def partly_blank(day):
    return day.each(day.columns.filled, lambda _: day.feed.blank, 1 / 3)


@spoiler("blanks written as 0", "blanks range new level mix format")
def zero_filled(day):
    for c in day.any_of(day.columns.numbers):
        if day.columns.zeros(c) < 0.01 and day.cells(c).is_null().mean() >= 0.05:
            yield day.batch.with_columns(day.cells(c).fill_null("0")), [c]


@spoiler("-999 in a tenth of a column", "blanks range new level mix")
def sentinel(day):
    return day.each(day.columns.amounts, lambda _: "-999", 0.1)


# Numbers


@spoiler("unit times 100", "level range")
def in_cents(day):
    return day.each(day.columns.amounts, times(100))


@spoiler("unit over 1,000", "level range")
def in_thousands(day):
    return day.each(day.columns.amounts, times(0.001))


@spoiler("unit times 2.2", "level range")
def in_pounds(day):
    return day.each(day.columns.steady, times(2.2))


@spoiler("sign flipped in a fifth", "range level mix")
def flipped(day):
    numbers = day.columns.numbers
    one_sided = [c for c in day.columns.amounts if not 0.01 < (numbers[c] < 0).mean() < 0.99]
    return day.each(one_sided, times(-1), 0.2)


@spoiler("three absurd values", "range")
def absurd(day):
    for c in day.any_of(day.columns.amounts):
        digits = len(str(int(day.columns.numbers[c].abs().max())))
        yield day.rewritten(c, lambda _, n=digits + 2: "9" * n, 0), [c]


@spoiler("text in 5% of a number column", "type format")
def worded(day):
    return day.each(day.columns.amounts, lambda _: "pending", 0.05)


@spoiler("decimal commas", "type format")
def commas(day):
    return day.each(day.columns.amounts, lambda cell: cell.replace(".", ","))


# Dates, text and ids


@spoiler("date format changed", "format type", 1)
def reformatted(day):
    for c, old in day.any_of(day.feed.stamps.items()):
        new = ("%d/%m/%Y" if old.startswith("%Y") else "%Y-%m-%d") + " %H:%M:%S" * ("%H" in old)
        yield day.batch.with_columns(day.feed.moments(c).dt.strftime(new)), [c]


@spoiler("a common category renamed", "new vanished mix")
def relabelled(day):
    for c, value, _ in day.any_of(day.columns.common):
        # ROT13 gives a new name of the same length and case.
        yield day.batch.with_columns(pl.col(c).replace(value, codecs.encode(value, "rot13"))), [c]


@spoiler("letter case changed", "format new")
def recased(day):
    return day.each(
        day.columns.texts, lambda cell: cell.lower() if cell.isupper() else cell.upper()
    )


@spoiler("ids cut to half their length", "format new range level repeats")
def truncated(day):
    for c in day.any_of(day.columns.codes):
        width = max(int(day.columns.known[c].str.len_chars().median()) // 2, 1)
        yield from day.each([c], lambda cell, width=width: cell[:width])


@spoiler("ids written as 1.23E+05", "format type new")
def through_a_spreadsheet(day):
    return day.each(day.columns.codes, lambda cell: f"{int(cell):.2E}" if cell.isdigit() else cell)
