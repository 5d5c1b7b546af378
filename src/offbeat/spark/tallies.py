"""What reading needs to know of whole columns: their distinct values, and how often each occurs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools
from offbeat.data.hashing import drawn
from offbeat.errors import LimitError
from offbeat.reading.choosing import Survey
from offbeat.reading.columns.coding import Coding
from offbeat.reading.columns.plan import TablePlan
from offbeat.reading.columns.tally import Tally
from offbeat.reading.layouts.long import Roles
from offbeat.reading.layouts.onehot import GLANCE, is_onehot
from offbeat.reading.layouts.roles import find_roles
from offbeat.reading.limits import MAX_ITEMS
from offbeat.reading.options import Settings, find_columns
from offbeat.reading.records import column_of
from offbeat.reading.words import is_named
from offbeat.spark.chunks import HEAD, Chunk, Source, glimpsed
from offbeat.spark.partitions import Partitions
from offbeat.spark.positions import first_lengths, long_sequences, narrowed, renumbered
from offbeat.spark.session import setting
from offbeat.text.messages import Message, Text, flag
from offbeat.text.wording import quoted, some

# The distinct values of a column that the driver takes, unless spark.offbeat.maxDistinct says
# otherwise. More would keep more columns exact, at the cost of the driver's memory.
MAX_DISTINCT = 1_000_000
_FULL_COLUMNS = 20  # a wider source shares out the allowance of this many, to bound that memory
_SAMPLE_SHARE = 0.25  # a sample's size, as a share of the limit, so that it is safely within it
_PROBED_KEYS = 200  # orders whose lines are fetched: enough to show repeats, and few enough to fit

Counted = dict[str, pl.DataFrame | None]  # by name: values, then their `count`; None past the limit


def count_values(
    chunks: Partitions[Chunk], tally: Callable[[Chunk], Mapping[str, pl.DataFrame]], limit: int
) -> Counted:
    """Add up the chunks' tallies, and give up on any that passes `limit` distinct values."""

    def within(frame: pl.DataFrame) -> pl.DataFrame | None:
        return frame if frame.height <= limit else None

    def add(a: pl.DataFrame | None, b: pl.DataFrame | None) -> pl.DataFrame | None:
        if a is None or b is None:
            return None
        return within(pl.concat([a, b]).group_by(a.columns[:-1]).sum())

    each = chunks.map(lambda chunk: {name: within(one) for name, one in tally(chunk).items()})
    return each.reduce(lambda a, b: {name: add(a[name], b[name]) for name in a}, "Counting values")


def count_items(chunks: Partitions[Chunk], cells: Callable[[Chunk], pl.DataFrame]) -> pl.DataFrame:
    """Count the distinct rows of frames that name items."""

    def tally(chunk: Chunk) -> dict[str, pl.DataFrame]:
        frame = cells(chunk)
        return {"": frame.group_by(frame.columns).agg(count=pl.len().cast(pl.Int64))}

    if (found := count_values(chunks, tally, MAX_ITEMS)[""]) is None:
        raise LimitError(
            f"The data has over {MAX_ITEMS:,} distinct items, which is the limit. "
            "Leave out identifiers, or group the items."
        )
    return found


class SparkSurvey(Survey):
    """Answers from the first records, and from tallies of all.

    A column with too many distinct values is tallied in a sample.
    """

    def __init__(self, source: Source, settings: Settings) -> None:
        super().__init__(source.head)
        limit = setting(source.chunks.context, "spark.offbeat.maxDistinct", MAX_DISTINCT)
        self.source = source
        self.limit = max(1, limit * _FULL_COLUMNS // max(source.head.frame.width, _FULL_COLUMNS))
        self._sampled: set[str] = set()
        self._tallies = long_sequences(source, settings)
        self._long = set(self._tallies)

    def _counted(self, names: Sequence[str]) -> list[Tally]:
        chunks, n_records = self.source.chunks, self.source.n_records
        found = count_values(chunks, _tallier(names), self.limit)
        if sampled := [name for name in names if found[name] is None]:
            share = _SAMPLE_SHARE * self.limit / n_records
            sample = chunks.map(lambda chunk: chunk.where(drawn(chunk.numbers, share)))
            found |= count_values(sample, _tallier(sampled), n_records)
            self._sampled.update(sampled)
        frames = ((name, frame) for name, frame in found.items() if frame is not None)
        return [Tally(name, frame["value"].alias(""), frame["count"]) for name, frame in frames]

    def plan(self, names: Sequence[str], settings: Settings, *, mined: bool) -> TablePlan:
        positions: dict[str, list[int]] = {}
        if mined and self._long:
            typed = super().plan(names, settings, mined=False)
            for name in self._long.intersection(one.name for one in typed.columns if one.chosen):
                self._tallies[name], positions[name] = narrowed(
                    self.source, name, typed.types[name]
                )
        plan = self._plan(names, settings, mined=mined)
        return replace(plan, codings=tuple(renumbered(one, positions) for one in plan.codings))

    def lengths(self, name: str) -> pl.Series:
        return first_lengths(self.source, lambda frame: column_of(frame, name))

    def _plan(self, names: Sequence[str], settings: Settings, *, mined: bool) -> TablePlan:
        plan = super().plan(names, settings, mined=mined)
        sampled = self._sampled.intersection(plan.mined)
        what, notes = f"over {self.limit:,} distinct values", list[Text]()
        # A sample can choose ranges, but it cannot list every category.
        if texts := sorted(name for name in sampled if plan.types[name].kind == "category"):
            for name in {*find_columns(flag("categorical"), settings.categorical, names)} & {
                *texts
            }:
                template = (
                    "{--categorical}: {name} has {what}. "
                    "Group them, or raise spark.offbeat.maxDistinct."
                )
                raise LimitError(Message(template, name=quoted(name), what=what))
            settings = replace(settings, ignore=(*settings.ignore, *texts))
            plan = super().plan(names, settings, mined=mined)
            notes.append(f"Left out, with {what}: {some(texts)} (spark.offbeat.maxDistinct).")
        if guessed := sorted(sampled.difference(texts)):
            plan = self._completed(plan, guessed)
            template = (
                "A sample chose the type and ranges of {names}, with {what} "
                "({--cuts}, spark.offbeat.maxDistinct)."
            )
            notes.append(Message(template, names=some(guessed), what=what))
        return replace(plan, notes=(*plan.notes, *notes))

    def roles(self, settings: Settings) -> Roles | None:
        """Where an order's lines are scattered, the first records show no repeats: fetch more."""
        if (roles := super().roles(settings)) or self.source.n_records <= HEAD:
            return roles
        for name in self.records.frame.columns:
            cells = column_of(self.records.frame, name)
            keyed = is_named(name, "basket") and not cells.dtype.is_nested()
            if keyed and cells.n_unique() > HEAD / 2:
                lines = self._lines_with(name, cells.drop_nulls().head(_PROBED_KEYS))
                if roles := find_roles(lines, settings):
                    return roles
        return None

    def names_the_rows(self, name: str) -> bool:
        tally = self._every_tally()[name]
        return len(tally.values) == tally.total and super().names_the_rows(name)

    def is_onehot(self, names: Sequence[str]) -> bool:
        """Judge a frame of each column's distinct values, repeated to one length."""
        tallies = self._every_tally()
        distinct = {name: tallies[name].values for name in names}
        columns = {
            name: values.gather(np.arange(GLANCE) % len(values)) if len(values) else values
            for name, values in distinct.items()
        }
        return is_onehot(pl.DataFrame(columns), names)

    def _every_tally(self) -> dict[str, Tally]:
        """Tally all columns in one job, since a plan will ask for the rest."""
        return {tally.name: tally for tally in self.tallies(self.records.frame.columns)}

    def _lines_with(self, name: str, keys: pl.Series) -> pl.DataFrame:
        def wanted(chunk: Chunk) -> Bools:
            return column_of(chunk.frame, name).is_in(keys.implode()).fill_null(False).to_numpy()

        return glimpsed(self.source.chunks, wanted, HEAD)

    def _completed(self, plan: TablePlan, names: Sequence[str]) -> TablePlan:
        """Add the ranges, the parts of dates and the unknowns that the sample happened to lack."""
        variables = {
            i: c.variable for i, c in enumerate(plan.codings) if c.variable.column in names
        }
        types, limit = plan.types, self.limit

        def one_of_each(i: int, values: pl.Series) -> pl.Series:
            values = values.filter(variables[i].states(values).is_first_distinct())
            if len(values) > limit:  # the sample had so few numbers that it made no ranges
                template = "Give {--cuts} for {name}, or {--ignore} it."
                raise LimitError(Message(template, name=quoted(variables[i].column)))
            return values

        def examples(chunk: Chunk) -> dict[int, pl.Series]:
            clean = {name: types[name].clean(column_of(chunk.frame, name)) for name in names}
            return {i: one_of_each(i, clean[one.column]) for i, one in variables.items()}

        found = self.source.chunks.map(examples).reduce(
            lambda a, b: {i: one_of_each(i, pl.concat([a[i], b[i]])) for i in a}, "Counting values"
        )
        codings = [
            Coding.of(coding.variable, found[i]) if i in found else coding
            for i, coding in enumerate(plan.codings)
        ]
        return replace(plan, codings=tuple(codings))


def _tallier(names: Sequence[str]) -> Callable[[Chunk], dict[str, pl.DataFrame]]:
    def tally(chunk: Chunk) -> dict[str, pl.DataFrame]:
        tallies = (Tally.of(chunk.frame, name) for name in names)
        return {t.name: pl.DataFrame({"value": t.values, "count": t.counts}) for t in tallies}

    return tally
