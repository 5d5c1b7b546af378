"""What reading needs to know of whole columns: their distinct values, and how often each occurs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from offbeat.errors import LimitError
from offbeat.reading.columns.coding import Coding
from offbeat.reading.columns.plan import TablePlan, plan_table
from offbeat.reading.columns.tally import Tally
from offbeat.reading.limits import MAX_ITEMS
from offbeat.reading.options import Settings, find_columns
from offbeat.reading.records import Cells, column_of
from offbeat.spark.chunks import Chunk, Source, drawn
from offbeat.spark.partitions import Partitions
from offbeat.spark.session import setting
from offbeat.text.wording import quoted, some

MAX_DISTINCT = 1_000_000
_FULL_COLUMNS = 20  # with more columns than this, each is allowed fewer values

Counted = dict[str, pl.DataFrame | None]  # by name: values, then their `count`; None past the limit


def count_values(
    chunks: Partitions[Chunk], tally: Callable[[Chunk], Mapping[str, pl.DataFrame]], limit: int
) -> Counted:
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


@dataclass(frozen=True, eq=False)
class Survey:
    """The tallies of some columns. Those with too many values are tallied in a sample."""

    source: Source
    tallies: dict[str, Tally]
    sampled: tuple[str, ...]
    limit: int

    @classmethod
    def of(cls, source: Source, names: Sequence[str]) -> "Survey":
        limit = setting(source.chunks.context, "spark.offbeat.maxDistinct", MAX_DISTINCT)
        limit = max(1, limit * _FULL_COLUMNS // max(len(names), _FULL_COLUMNS))
        found = count_values(source.chunks, _tallier(names), limit) if names else {}
        if sampled := [name for name in names if found[name] is None]:
            share = limit / source.n_records / 4
            sample = source.chunks.map(lambda chunk: chunk.where(drawn(chunk.numbers, share)))
            found |= count_values(sample, _tallier(sampled), source.n_records)
        tallies = {
            name: Tally(name, frame["value"].alias(""), frame["count"])
            for name, frame in found.items()
            if frame is not None
        }
        return cls(source, tallies, tuple(sampled), limit)

    def plan(self, names: Sequence[str], settings: Settings, *, mined: bool) -> TablePlan:
        head = self.source.head
        assert isinstance(head, Cells)
        tallies = [self.tallies[name] for name in names]

        def planned(settings: Settings) -> TablePlan:
            return plan_table(
                tallies, settings, declared=head.declared, decimal=head.decimal, mined=mined
            )

        plan = planned(settings)
        coded = set(plan.mined).intersection(self.sampled)
        notes = []
        if unruly := sorted(name for name in coded if plan.types[name].kind == "category"):
            what = f"over {self.limit:,} distinct values"
            for name in set(find_columns("--categorical", settings.categorical, names)) & {*unruly}:
                raise LimitError(
                    f"--categorical: {quoted(name)} has {what}. "
                    "Group them, or raise spark.offbeat.maxDistinct."
                )
            plan = planned(replace(settings, ignore=(*settings.ignore, *unruly)))
            notes.append(f"Left out, with {what}: {some(unruly)} (spark.offbeat.maxDistinct).")
        if guessed := sorted(coded.difference(unruly)):
            plan = self._completed(plan, guessed)
            notes.append(
                f"A sample chose the type and ranges of {some(guessed)}, with over "
                f"{self.limit:,} distinct values (--cuts, spark.offbeat.maxDistinct)."
            )
        return replace(plan, notes=(*plan.notes, *notes))

    def _completed(self, plan: TablePlan, names: Sequence[str]) -> TablePlan:
        """Add the ranges, the parts of dates and the unknowns that the sample happened to lack."""
        variables = {
            i: c.variable for i, c in enumerate(plan.codings) if c.variable.column in names
        }
        types, limit = plan.types, self.limit

        def one_of_each(i: int, values: pl.Series) -> pl.Series:
            values = values.filter(variables[i].states(values).is_first_distinct())
            if len(values) > limit:  # the sample had so few numbers that it made no ranges
                raise LimitError(f"Give --cuts for {quoted(variables[i].column)}, or --ignore it.")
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

    def examples(self, names: Sequence[str], most: int) -> pl.DataFrame:
        """Give a frame with up to `most` of each column's values, repeated to fill it."""
        columns = {name: self.tallies[name].values for name in names}
        return pl.DataFrame(
            {
                name: values.gather(np.arange(most) % len(values)) if len(values) else values
                for name, values in columns.items()
            }
        )


def _tallier(names: Sequence[str]) -> Callable[[Chunk], dict[str, pl.DataFrame]]:
    def tally(chunk: Chunk) -> dict[str, pl.DataFrame]:
        tallies = (Tally.of(chunk.frame, name) for name in names)
        return {t.name: pl.DataFrame({"value": t.values, "count": t.counts}) for t in tallies}

    return tally
