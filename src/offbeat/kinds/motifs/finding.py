"""A run of events, with how often it occurs and how often its parts say that it should."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ragged
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.errors import OptionError
from offbeat.findings.description import Context, Field
from offbeat.findings.pictures import Bar, Bars, Picture
from offbeat.kinds.base.changes import Change
from offbeat.kinds.base.figures import whole
from offbeat.kinds.base.pattern import Frames
from offbeat.kinds.motifs.tables import Tables, log_odds_ratio
from offbeat.kinds.shared.phrases import about
from offbeat.kinds.shared.runs import (
    RUN,
    RunPattern,
    alphabet_of,
    copies_in,
    count_each_run,
    events_in,
    spelled,
    without_first,
    without_last,
)
from offbeat.stats.significance import Z
from offbeat.text.messages import Message
from offbeat.text.wording import number, roughly

INNER = [f"inner_{name}" for name in Tables._fields]


class Motif(RunPattern):
    name, title, tells = "motifs", "Motifs", "runs that are avoided or favoured"
    fields: ClassVar = {
        "run": RUN,
        "both_strands": Field("boolean"),
        "count": Field("integer", "times it occurs"),
        "expected": Field("number"),
        "z": Field("number"),
    }
    identity = ("run", "both_strands")
    working = tuple(INNER)
    conditions = ("run",)
    holdout_wording = "{count} times"

    def fact(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.select(*self.identity, is_favoured=pl.col("count") > pl.col("expected"))

    def runs(self, frame: pl.DataFrame, data: Minable) -> list[Ragged]:
        return self.readings(events_in(data, frame["run"]), frame, data)

    def readings(self, runs: Ragged, frame: pl.DataFrame, data: Minable) -> list[Ragged]:
        return [runs, reverse_complements(runs, data)] if frame["both_strands"].any() else [runs]

    def recount(self, data: Minable, frame: pl.DataFrame, run: Run) -> pl.DataFrame:
        """Also count the `INNER` table, of the places with a known event on both sides.

        The tests use that one, since a run that is cut off by its sequence's end is not avoided.
        """
        strands = self.runs(frame, data)
        parts = [
            part
            for w in strands
            for part in (w, without_last(w), without_first(w), without_first(without_last(w)))
        ]
        counts = count_each_run(data, run, *parts)
        w, prefix, suffix, middle = counts[:4]
        plain = Tables(*np.array([one.count for one in counts[:4]], float))
        inner = Tables(*np.array([w.count, prefix.followed, suffix.preceded, middle.inside], float))
        if len(strands) > 1:
            differs = strands[0].keep(strands[0].values != strands[1].values).lengths > 0
            w, suffix, prefix, middle = counts[4:]  # the other strand is read from the other end
            other = differs * np.array([w.count, prefix.count, suffix.count, middle.count], float)
            plain = plain.pooled(Tables(*other))
            other = differs * np.array([w.count, prefix.preceded, suffix.followed, middle.inside])
            inner = inner.pooled(Tables(*other.astype(float)))
        seen, within = log_odds_ratio(plain.cells), log_odds_ratio(inner.cells)
        effect = np.sign(seen) * np.minimum(abs(seen), abs(within)) * (seen * within > 0)
        error = np.sqrt(copies_in(data, run) * (1 / (inner.cells + 0.5)).sum(axis=0))
        return frame.with_columns(
            count=plain.count.astype(np.int64),
            expected=plain.expected,
            z=plain.z,
            share_of_parts=plain.count / np.maximum(plain.prefix, plain.suffix).clip(1),
            odds_ratio=np.exp(effect),
            score=(abs(effect) - Z * error).clip(0) / np.log(2),
            **dict(zip(INNER, inner, strict=True)),
        )

    def log_p(self, data: Minable, frame: pl.DataFrame, run: Run) -> Floats:
        return inner_tables(frame).log_p() / copies_in(data, run)

    def changes(self, frames: Frames, parameters: Mapping[str, Any]) -> list[Change]:
        count, expected = pl.col("count"), pl.col("expected")
        effect = pl.when(expected > 0).then(count / expected - 1)
        error = pl.when(pl.col("z") != 0).then(effect / pl.col("z")).otherwise(1 / expected.sqrt())
        words = pl.format("{} (against {} predicted)", whole(count), about(expected))
        return [Change.of_estimate("its count", frames, effect, error, words, count)]

    def claim(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        way = pl.when(pl.col("saved_count") < pl.col("saved_expected")).then(pl.lit(" is avoided"))
        return spelled(pl.col("run"), context.items) + way.otherwise(pl.lit(" is favoured"))

    def sentence(self, frame: pl.DataFrame, context: Context) -> pl.Expr:
        run, count, expected = pl.col("run"), pl.col("count"), pl.col("expected")
        size = run.list.len()
        name, *parts = (
            spelled(one, context.items)
            for one in (run, run.list.head(size - 1), run.list.tail(size - 1))
        )
        is_listed = name.str.contains(", ", literal=True)
        quoted = (pl.when(is_listed).then("“" + one + "”").otherwise(one) for one in (name, *parts))
        way = (
            pl.when(count < expected)
            .then(pl.lit("is avoided: it "))
            .otherwise(pl.lit("is favoured: it "))
        )
        times = (
            pl.when(count == 0)
            .then(pl.lit("never occurs"))
            .when(count == 1)
            .then(pl.lit("occurs once"))
        )
        return pl.format(
            "{} {}{}{}, where the counts of {} and {} predict {}.{}",
            next(quoted),
            pl.when(pl.col("z").abs() >= Z).then(way).otherwise(pl.lit("")),
            times.otherwise(pl.format("occurs {} times", whole(count))),
            pl.when("both_strands").then(pl.lit(" on the two strands")).otherwise(pl.lit("")),
            *quoted,
            about(expected),
            # Then the prediction is near the count, however striking the run is.
            pl.when(
                (pl.col("share_of_parts") >= 0.8) & (count > expected) & (count < 1.5 * expected)
            )
            .then(pl.lit(" Those two seldom occur without it."))
            .otherwise(pl.lit("")),
        )

    def picture(self, finding: Mapping[str, Any], context: Context) -> Picture:
        count, expected = finding["count"], finding["expected"]
        bars = [
            Bar("found", number(count), count, odd=True),
            Bar("predicted from its parts", roughly(expected), expected),
        ]
        steps = [(context.items.labels[item], True) for item in finding["run"]]
        return Bars("How often this run occurs" + context.which(), bars, shares=False, steps=steps)


def inner_tables(frame: pl.DataFrame) -> Tables:
    return Tables(*frame.select(INNER).to_numpy().T)


def reverse_complements(runs: Ragged, data: Minable) -> Ragged:
    if (complements := alphabet_of(data).complements) is None:
        raise OptionError(Message("{--both-strands} needs DNA or RNA, and these are other events."))
    mirrors = (runs.offsets[:-1] + runs.offsets[1:] - 1).repeat(runs.lengths)
    return runs.with_values(complements[runs.values[mirrors - np.arange(len(mirrors))]])
