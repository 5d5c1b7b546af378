"""Choose among the findings of several kinds so that no story is told twice."""

from dataclasses import replace

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.findings import Section
from offbeat.findings.section import ITEM_FIELDS
from offbeat.mining.pattern import WEAK, Pattern
from offbeat.mining.restating import restating_columns
from offbeat.mining.scope import Scope

TOP = 3
# Each of these says that some columns or items go together, or don't.
_ASSOCIATIONS = ("rules", "rare", "negative")
_NOTHING_NEW = "Findings that repeat another section or restate a column are left out."


class Stories:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.top, self.most_weak = (scope.top, scope.top) if scope.top else (TOP, 1)
        self.restated = [set(pair) for pair in restating_columns(scope).iter_rows()]
        self.subjects: dict[str, list[set[int]]] = {}
        self.rows = Ragged.from_lists([])
        self.sizes = np.empty(0, np.int64)

    def patterns(self, pattern: Pattern, section: Section) -> Section:
        """Keep the best findings that are about new columns and new rows."""
        frame, items = section.frame, self.scope.data.items
        if pattern.kind in _ASSOCIATIONS:  # among so many pairs, a weak one is no lead
            frame = frame.filter(pl.col("evidence") != WEAK)
        if pattern.kind == "negative":  # in a large table, a slight shortfall is significant
            expected = pl.max_horizontal("expected", "expected_given_sizes")
            frame = frame.filter(2 * pl.col("count") <= expected)
        told = self.subjects.setdefault(
            "associations" if pattern.kind in _ASSOCIATIONS else pattern.kind, []
        )
        rows, sizes = pattern.rows(frame, items), frame[pattern.size].to_numpy()
        is_retold, is_weak = self._same_rows(rows, sizes), (frame["evidence"] == WEAK).to_numpy()
        fields = [
            Ragged.from_series(frame[name])
            for name in pattern.identity
            if name in ITEM_FIELDS and name != "instead"
        ]
        chosen: list[int] = []
        for i in np.flatnonzero(~is_retold).tolist():
            subject = {int(items.variable[item]) for field in fields for item in field[i]}
            is_old = any(len(subject & other) >= min(2, len(subject)) for other in told)
            is_trivial = any(pair <= subject for pair in self.restated)
            has_room = len(chosen) < self.top and is_weak[[*chosen, i]].sum() <= self.most_weak
            if has_room and not (is_old or is_trivial):
                chosen.append(i)
                told.append(subject.union(*(pair for pair in self.restated if pair & subject)))
        places = np.array(sorted(chosen, key=lambda i: is_weak[i]), np.int64)
        self.rows = Ragged.stack([self.rows, rows.take(places)])
        self.sizes = np.concatenate([self.sizes, sizes[places]])
        passed_over = (_NOTHING_NEW,) * (frame.height > 0 and not chosen)
        return replace(section, frame=frame[places], notes=passed_over + section.notes)

    def outliers(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Keep the strangest row for each odd value, and for each column in a group of peers."""
        peers, column = pl.col("peers").struct, pl.col("column")
        group = pl.coalesce(peers["label"], pl.col("reasons").list.first())
        value = pl.coalesce(peers["name"], peers["value"].cast(pl.String), "row")
        by_group = pl.struct(column, group) if self.scope.data.layout == "table" else group
        is_new = by_group.is_first_distinct() & pl.struct(column, value).is_first_distinct()
        return frame.filter(is_new).head(self.top)

    def _same_rows(self, rows: Ragged, sizes: Ints) -> Bools:
        new, old = np.indices((len(rows), len(self.rows))).reshape(2, -1)
        shared = self.scope.data.count(rows.take(new) & self.rows.take(old), self.scope.run)
        alike = (shared > 0) & (5 * shared >= 4 * (sizes[new] + self.sizes[old] - shared))
        return np.isin(np.arange(len(rows)), new[alike])
