"""The odd rows that an earlier run listed, or that a reviewer has cleared."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
import polars as pl

from offbeat.engine.minable import Minable
from offbeat.findings.ids import row_ids
from offbeat.findings.result import Result
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.outliers.causes import by_cause
from offbeat.kinds.outliers.finding import Outlier
from offbeat.outliers.scoring import Scores
from offbeat.text.messages import Message, Text

T = TypeVar("T", pl.Series, pl.Expr)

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
        is_seen = self._has(rows["id"])
        return rows.filter(~is_seen), self._counts(rows["id"], rows["id"].is_in(self.cleared))

    def without_traces(
        self, traces: pl.DataFrame, views: Sequence[Scores]
    ) -> tuple[pl.DataFrame, dict[str, int]]:
        """Leave them out of the flagged rows, so that the next strangest speaks for the rest."""
        if not self:
            return traces, {}
        traces = traces.with_columns(id=self._ids(traces["row"]))
        found = by_cause(traces).join(traces.filter(self._has(traces["id"])), "row", "semi")
        each = [
            view.members(found.filter(view=i)["row"].to_numpy() - 1).select("lead", "row")
            for i, view in enumerate(views)
            if view.model.by
        ]
        # As in a list, the rows of a spree are its members, flagged or not.
        grouped = found.select(lead="row", row="rows").explode("row", empty_as_null=False)
        members = pl.concat([grouped.clear(), *each])
        told = pl.concat([members, grouped.join(members, "lead", "anti")])
        told = told.with_columns(id=self._ids(told["row"]))
        is_new, is_flagged = ~self._has(pl.col("id")), pl.col("row").is_in(traces["row"].implode())
        leads = told.group_by("lead").agg(
            is_gone=pl.col("id").is_in(self.cleared).all(),
            is_needed=is_new.any() & ~(is_new & is_flagged).any(),  # no new row can speak for it
        )
        needed = leads.filter("is_needed")["lead"].implode()
        ids = pl.concat([traces["row", "id"], told["row", "id"]]).unique("row")["id"]
        rest = traces.filter(is_new | pl.col("row").is_in(needed)).drop("id")
        return rest, self._counts(ids, leads["is_gone"])

    def _ids(self, rows: pl.Series) -> pl.Series:
        return row_ids(self.data, rows.to_numpy() - 1)

    def _has(self, ids: T) -> T:
        return ids.is_in([*self.known, *self.cleared])

    def _counts(self, ids: pl.Series, is_gone: pl.Series) -> dict[str, int]:
        n_cleared = int(ids.is_in(self.cleared).sum())
        counts = {
            "known_rows": int(self._has(ids).sum()) - n_cleared,
            "cleared_rows": n_cleared,
            "cleared_findings": int(is_gone.sum()),
        }
        return {name: n for name, n in counts.items() if n}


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
