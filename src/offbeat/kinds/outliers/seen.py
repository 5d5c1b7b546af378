"""The odd rows that an earlier run listed, or that a reviewer has cleared."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from offbeat.engine.minable import Minable
from offbeat.findings.ids import row_ids
from offbeat.findings.result import Result
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.outliers.finding import Outlier
from offbeat.outliers.scoring import Scores
from offbeat.text.messages import Message, Text

_NO_IDS = Message(
    "{--known} cannot hide its outliers: they were saved with no ids, and from other data."
)


@dataclass(frozen=True)
class Seen:
    data: Minable
    known: list[str]  # the rows' ids
    cleared: list[str]
    notes: list[Text]

    @classmethod
    def of(cls, scope: Scope) -> Self:
        saved, cleared = scope.options.get("known"), scope.options.get("cleared")
        known = [] if saved is None else _ids_in(saved, scope.data)
        marked = list(cleared.rows.get(Outlier.name, ())) if cleared else []
        return cls(scope.data, known or [], marked, [_NO_IDS] if known is None else [])

    def __len__(self) -> int:
        return len(self.known) + len(self.cleared)

    def without(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, int]]:
        """Leave them out of a list with a finding for each row, and count them."""
        return self._without(rows, rows["id"], pl.col("row"))

    def without_traces(
        self, traces: pl.DataFrame, views: Sequence[Scores]
    ) -> tuple[pl.DataFrame, dict[str, int]]:
        """Leave them out of the flagged rows, so that the next strangest speaks for the rest.

        A spree stays whole for as long as any of its rows is new.
        """
        if not self:
            return traces, {}
        ids = self._ids(traces["row"])
        old = traces["row"].filter(self._has(ids))
        n_unflagged = 0
        for view in (one for one in views if one.model.by and len(old)):
            members = view.members(old.to_numpy() - 1)
            members = members.with_columns(id=self._ids(members["row"]))
            open_leads = members.filter(~self._has(members["id"]))["lead"].implode()
            ids = ids.set(traces["row"].is_in(open_leads), "")
            gone = members.filter(
                ~pl.col("lead").is_in(open_leads), pl.col("id").is_in(self.cleared)
            )
            n_unflagged += gone.join(traces, "row", "anti")["row"].n_unique()
        traces, counts = self._without(traces, ids, pl.struct("cause", "key"))
        return traces, counts | {
            "cleared_rows": counts.get("cleared_rows", 0) + n_unflagged
        } if n_unflagged else counts

    def _ids(self, rows: pl.Series) -> pl.Series:
        return row_ids(self.data, rows.to_numpy() - 1)

    def _has(self, ids: pl.Series) -> pl.Series:
        return ids.is_in([*self.known, *self.cleared])

    def _without(
        self, rows: pl.DataFrame, ids: pl.Series, finding: pl.Expr
    ) -> tuple[pl.DataFrame, dict[str, int]]:
        is_cleared, is_seen = ids.is_in(self.cleared), self._has(ids)
        n_cleared, n_seen = int(is_cleared.sum()), int(is_seen.sum())
        n_before, n_after = (
            one.select(finding.n_unique()).item() for one in (rows, rows.filter(~is_cleared))
        )
        counts = {
            "known_rows": n_seen - n_cleared,
            "cleared_rows": n_cleared,
            "cleared_findings": n_before - n_after,
        }
        return rows.filter(~is_seen), {name: n for name, n in counts.items() if n}


def _ids_in(saved: Result, data: Minable) -> list[str] | None:
    """Release 0.1 saved only rows' numbers, which hold for the same file alone."""
    ids: list[str] = []
    for section in saved.sections:
        if not (section.description.is_row and section.frame.height):
            continue
        frame = section.frame.filter("flagged")
        if "id" in frame:
            own = frame.get_column("row_ids", default=frame["id"])
            ids.extend(own.explode(empty_as_null=False).drop_nulls())
        elif (saved.data["name"], saved.data["rows"]) == (data.name, data.n_rows):
            rows = frame.get_column("rows", default=frame["row"]).explode(empty_as_null=False)
            ids.extend(row_ids(data, np.clip(rows.to_numpy(), 1, data.n_rows) - 1))
        else:
            return None
    return ids
