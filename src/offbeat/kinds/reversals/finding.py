"""A reversal: two sides that go together one way overall, and the other way within groups."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats
from offbeat.data.durations import rough_duration, write_duration
from offbeat.data.notation import show_number
from offbeat.data.variables import is_whole_column
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.errors import InputError, suggest
from offbeat.findings.description import ITEM, Context, Field
from offbeat.findings.pictures import Picture
from offbeat.kinds.base.changes import Change
from offbeat.kinds.base.pattern import Frames, Pattern
from offbeat.kinds.base.stretches import Stretches
from offbeat.kinds.reversals.moments import (
    Triple,
    centred,
    design_effects_of,
    far_counts,
    power_sums,
    sums_in_time,
)
from offbeat.kinds.reversals.picture import in_groups, overall_and_within
from offbeat.kinds.reversals.sides import Side, subject_of
from offbeat.kinds.shared.by_group import Grouped, Groups
from offbeat.kinds.shared.strata import strata_of
from offbeat.stats.autocorrelation import serial_effects
from offbeat.stats.significance import log_normal_tail
from offbeat.text.wording import counted, percent, three_digits

_FIGURE = Field("number", may_be="null")
_LIMITS = ("left_min", "left_max", "right_min", "right_max")  # null where no row lies beyond


class Reversal(Grouped, Pattern):
    name, title, tells = "reversals", "Reversals", "links that turn round within groups"
    fields: ClassVar = {
        "left": ITEM,
        "right": ITEM,
        "within": Field("text"),
        "in_ranges": Field("boolean"),
        "count": Field("integer", "have both sides known"),
        "far_count": Field("integer", "of them are left out, for a far-out number", "absent"),
        **dict.fromkeys(["correlation", "correlation_within", "slope", "slope_within"], _FIGURE),
    }
    identity = ("left", "right", "within")
    symmetric = ("left", "right")

    def fact(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.select(*self.identity, is_rising=pl.col("correlation") > 0)

    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        triples = _triples(data, frame)
        sums = power_sums(data, triples, run)
        groups = centred(sums)
        scale = np.array([one.right.scale / one.left.scale for one in triples])
        figures = {}
        for suffix, own in (("", centred(sums.sum(axis=1, keepdims=True))), ("_within", groups)):
            freedom = (own[..., 0, 0] - 1).clip(0).sum(axis=1)
            xy, xx, yy, robust = (
                own[..., a, b].sum(axis=1) for a, b in ((1, 1), (2, 0), (0, 2), (2, 2))
            )
            # Rounding leaves a trace of a side that never varies.
            xx, yy = (np.where(one > 1e-9 * (freedom + 1), one, np.nan) for one in (xx, yy))
            # The sandwich variance allows for heavy tails, and the plain one for few rows.
            variance = np.maximum(robust - xy**2 / freedom.clip(1), xx * yy / freedom.clip(1))
            figures[f"correlation{suffix}"] = xy / np.sqrt(xx * yy)
            figures[f"slope{suffix}"] = xy / xx * scale
            figures[f"z{suffix}"] = xy / np.sqrt(variance)
        against = -np.sign(figures["correlation"])[:, None] * groups[..., 1, 1]
        figures["agreement"] = against.clip(0).sum(axis=1) / np.abs(against).sum(axis=1).clip(1e-12)
        far = far_counts(data, triples, run)
        limits = np.reshape([one.left.limits + one.right.limits for one in triples], (-1, 4))
        frame = frame.with_columns(
            # Sums of floats differ in their last digits with the order of rows.
            *(
                pl.Series(name, one, nan_to_null=True).round_sig_figs(9)
                for name, one in figures.items()
            ),
            in_ranges=pl.Series([one.within.in_ranges for one in triples], dtype=pl.Boolean),
            within_edges=pl.Series(
                [one.within.edges.tolist() if one.within.in_ranges else None for one in triples],
                dtype=pl.List(pl.Float64),
            ),
            count=(sums[..., 0, 0].sum(axis=1) + far[:, 0]).astype(np.int64),
            far_count=far[:, 0].astype(np.int64),
            **{
                name: pl.Series(np.where(passing > 0, own, np.nan), nan_to_null=True)
                for name, own, passing in zip(_LIMITS, limits.T, far[:, 1:].T, strict=True)
            },
        )
        overall, within = pl.col("correlation"), pl.col("correlation_within")
        return frame.with_columns(score=(-overall * within).fill_null(0).clip(0).sqrt())

    def log_p(self, data: Minable, frame: pl.DataFrame, run: Run) -> Floats:
        """Is there a link overall, and the opposite one within? Either way round would count."""
        overall, within = (frame[name].fill_null(0).to_numpy() for name in ("z", "z_within"))
        least = np.minimum(np.abs(overall), -np.sign(overall) * within)
        return np.asarray(log_normal_tail(least) + np.log(2)).clip(max=0)

    def design_effects(
        self, data: Minable, frame: pl.DataFrame, unit: Sequence[str], run: Run
    ) -> Floats:
        return design_effects_of(data, _triples(data, frame), unit, run)

    def log_p_in_time(
        self, data: Minable, frame: pl.DataFrame, stretches: Stretches, run: Run
    ) -> Floats:
        is_alike, found = stretches.alike(data.items), np.full(frame.height, -np.inf)
        left, right = (is_alike[frame[name].to_numpy()] for name in ("left", "right"))
        if (tested := left | right).any():
            own = frame.filter(tested)
            log_p = log_normal_tail(abs(own.select("z", "z_within").fill_null(0).to_numpy()))
            sums = sums_in_time(data, _triples(data, own), stretches.grouping, run)
            is_sure = (left & right)[tested].repeat(2)
            effects = serial_effects(sums, log_p.ravel(), is_sure, stretches.is_panel)
            found[tested] = (log_p / effects.reshape(-1, 2)).max(axis=1)
        return found

    def changes(self, frames: Frames, parameters: Mapping[str, Any]) -> list[Change]:
        def of(name: str, field: str) -> Change:
            r = pl.col(field)
            error = pl.when(r.is_not_null()).then(1 / pl.col("count").sqrt())
            return Change.of_estimate(name, frames, r, error, r.round(2).cast(pl.String), r)

        return [
            of("their correlation", "correlation"),
            of("their correlation within groups", "correlation_within"),
        ]

    def claim(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        claims = (
            f"The link of {subject_of(a, context.items)} and {subject_of(b, context.items)} "
            f"turns round at equal {c}"
            for a, b, c in frame.select(self.identity).iter_rows()
        )
        return pl.lit(pl.Series(claims, dtype=pl.String))

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        texts = (_sentence(row, context) for row in frame.iter_rows(named=True))
        return pl.lit(pl.Series(texts, dtype=pl.String))

    def text(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        asides = (_left_out(row, context) for row in frame.iter_rows(named=True))
        return super().text(frame, context) + pl.Series(asides, dtype=pl.String)

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        return overall_and_within(finding, context)

    def third(self, finding: Mapping[str, Any]) -> str:
        return str(finding["within"])

    def by_group(
        self, finding: Mapping[str, Any], context: Context, groups: Groups
    ) -> Picture | None:
        return in_groups(finding, context, groups)


def _triples(data: Minable, frame: pl.DataFrame) -> list[Triple]:
    names = [column.name for column in data.columns]
    for name in frame["within"].unique(maintain_order=True):
        if name not in names:
            raise InputError(f"The data has no column {name!r}. {suggest(name, names)}")
    return [
        Triple(
            Side.of(data, data.items[a]), Side.of(data, data.items[b]), strata_of(data, (c, None))
        )
        for a, b, c in frame.select(Reversal.identity).iter_rows()
    ]


def _left_out(row: Mapping[str, Any], context: Context) -> str:
    """Name the far-out rows, without which a reader could not work out the figures."""
    if not row.get("far_count"):
        return ""
    clauses = []
    for side in ("left", "right"):
        write = (
            write_duration if context.items[row[side]].since else partial(show_number, exact=True)
        )
        limits = {"under": row[f"{side}_min"], "over": row[f"{side}_max"]}
        if ends := [f"{word} {write(one)}" for word, one in limits.items() if one is not None]:
            clauses.append(f"{subject_of(row[side], context.items)} is {' or '.join(ends)}")
    rows = counted(row["far_count"], "row")
    return f" This leaves out the {rows} where {', or '.join(clauses)}."


def _sentence(row: Mapping[str, Any], context: Context) -> str:
    """A side that is a whole column never stands left of an item."""
    left, right = (context.items[row[side]] for side in ("left", "right"))
    a, b = subject_of(row["left"], context.items), subject_of(row["right"], context.items)
    overall, within = row["slope"], row["slope_within"]
    if overall is None or within is None:
        return f"No row can test how {a} and {b} go together at equal {row['within']}."
    but = "But among" if overall * within < 0 else "Among"
    among = f"{but} rows with {'about ' if row['in_ranges'] else ''}the same {row['within']}"
    if is_whole_column(left):
        first, then = ("rises" if one > 0 else "falls" for one in (overall, within))
        return (
            f"Overall, {b} {first} as {a} rises (correlation {row['correlation']:+.2f}). "
            f"{among}, it {then} ({row['correlation_within']:+.2f})."
        )
    if is_whole_column(right):
        first, then = ("higher" if one > 0 else "lower" for one in (overall, within))
        x, y = (
            rough_duration(abs(one)) if right.since else three_digits(abs(one))
            for one in (overall, within)
        )
        return (
            f"Overall, {b} is {first} where {a}, by {x} on average. {among}, it is {then}, by {y}."
        )
    column, value = (context.items.words[name][row["right"]] for name in ("variable", "state"))
    first, then = ("more" if one > 0 else "less" for one in (overall, within))
    x, y = (percent(abs(one)).removesuffix("%") for one in (overall, within))
    return (
        f"Overall, {column} is {first} often {value} where {a}, by {x} percentage points. "
        f"{among}, it is so {then} often, by {y} points."
    )
