"""Scored rows, and the frames that findings are made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints
from offbeat.engine.local import LocalDataset
from offbeat.findings.faults import FAULT, FAULT_TYPE
from offbeat.outliers.explaining.peers import MORE_PEERS, PEERS, Reason
from offbeat.outliers.traces import Trace
from offbeat.reading.records import column_of
from offbeat.reading.text import as_text
from offbeat.text.quoting import MARKED, reworded

_MOST_DRAWN = 10_000  # rows of a ranking that get pictures, which is as many as a report lists
NO_MEMBERS = pl.DataFrame(
    schema={"time": pl.Float64, "amount": pl.Float64, "lead": pl.Int64, "row": pl.Int64}
)


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Every row's score. Reasons cost more, so they are made only for the rows asked about."""

    scores: Floats
    threshold: float
    explain: Callable[[Ints, bool], list[list[Reason]]]  # of flagged rows; with pictures or not
    trace: Callable[[Ints], pl.DataFrame]  # of flagged rows; see traces.py
    baskets: pl.Series | None = None  # what long data calls each row
    # Of flagged rows whose reasons count them among several: those rows. See `Scores.members`.
    members: Callable[[Ints], pl.DataFrame] = lambda _: NO_MEMBERS

    @property
    def flagged(self) -> Bools:
        return self.scores > self.threshold

    def traces(self) -> pl.DataFrame:
        """Say of each flagged row what it is flagged for."""
        rows = np.flatnonzero(self.flagged)
        return self.trace(rows).with_columns(row=rows.astype(np.int64) + 1, score=self.scores[rows])

    def strangest(self, most: int | None) -> tuple[pl.DataFrame, Ints]:
        """Give the strangest rows or, with no `most`, all in order, and which are flagged."""
        rows = None if most is None else np.argsort(-self.scores, kind="stable")[:most]
        pictures = most is not None and most <= _MOST_DRAWN
        return self.frame(rows, pictures=pictures), np.flatnonzero(self.flagged)

    def frame(self, rows: Ints | None = None, *, pictures: bool = False) -> pl.DataFrame:
        """Give row, score, flagged, column and reasons, for `rows` or for every row in order."""
        rows = np.arange(len(self.scores)) if rows is None else rows
        flagged = self.flagged[rows]
        explained = self.explain(rows[flagged], pictures)
        # One blank entry follows those of the flagged rows, and all other rows share it.
        firsts = [*(reasons[0].column for reasons in explained), None]
        marked: dict[str, tuple[list[Any], pl.DataType]] = {
            "reasons": ([*([one.text for one in r] for r in explained), []], pl.List(pl.String))
        }
        if pictures:
            marked["peers"] = ([*(r[0].picture for r in explained), None], PEERS)
            marked["more_peers"] = ([*map(_more_peers, explained), []], MORE_PEERS)
        why = [pl.Series("column", firsts, pl.String)]
        if pictures:
            why.append(pl.Series("odds", [*(r[0].odds for r in explained), None], pl.Float64))
        if self.baskets is not None:
            why.append(pl.Series(FAULT, [*map(_fault, explained), None], FAULT_TYPE))
        for name, (values, dtype) in marked.items():
            why.append(pl.Series(name, reworded(values), dtype))
            why.append(pl.Series(MARKED + name, values, dtype))
        entry = np.where(flagged, flagged.cumsum() - 1, len(explained))
        scored = {"row": rows.astype(np.int64) + 1, "score": self.scores[rows], "flagged": flagged}
        keys = [] if self.baskets is None else [self.baskets.gather(rows).alias("basket")]
        return pl.DataFrame(scored).hstack([*(column.gather(entry) for column in why), *keys])


def _more_peers(reasons: list[Reason]) -> list[dict[str, Any]]:
    return [{"column": one.column, **one.picture} for one in reasons[1:] if one.picture]


def trace_of(told: list[tuple[Reason, Trace]]) -> Trace:
    """Give the trace of a row's first reason, with the part of the row that is at fault."""
    return told[0][1]._replace(**_fault([reason for reason, _ in told]) or {})


def _fault(reasons: list[Reason]) -> dict[str, Any] | None:
    """Take the first reason that blames one part of its row."""
    blaming = (one for one in reasons if one.position or one.item is not None)
    return next(({"position": one.position, "item": one.item} for one in blaming), None)


def names_of(data: LocalDataset) -> pl.Series | None:
    """Name each row as its header does, or its first line of long data: `invoice=536365`."""
    if data.names:
        return column_of(data.source, data.names[0])
    if data.row_of_record is None:
        return None
    firsts = data.first_lines
    parts = [
        f"{name}=" + as_text(column_of(data.source, name).gather(firsts)) for name in data.keys
    ]
    return pl.select(pl.concat_str(parts, separator=", ")).to_series()
