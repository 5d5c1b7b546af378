"""The picture of a pattern that a third column accounts for."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.findings.description import Context
from offbeat.findings.pictures import Picture
from offbeat.kinds.base.links import Links
from offbeat.kinds.base.pattern import Pattern
from offbeat.kinds.shared.by_group import Grouped, Groups, side_by_side


class Explainable(Grouped, Pattern):
    """A pattern with links. Its main link is drawn overall, and within the column's groups."""

    def compared(self, frame: pl.DataFrame, context: Context) -> tuple[Links, tuple[str, str]]:
        """Give one finding's link, and words for the rows that meet `given` and for the others."""
        link = self.links(frame, context.items)[0]
        return link, (_having(link.given[0], context), f"the other {context.rows}")

    def by_group(
        self, finding: Mapping[str, Any], context: Context, groups: Groups
    ) -> Picture | None:
        types = {
            name: pl.Int32 if self.fields[name].type == "item" else pl.List(pl.Int32)
            for name in self.item_fields
            if name in finding
        }
        frame, data = pl.DataFrame([finding], schema_overrides=types), groups.data
        (link, labels), own = self.compared(frame, context), self.items_of(frame)

        def marks(query: Ragged) -> Bools:
            marked = np.zeros(data.n_rows, bool)
            marked[data.rows_of(query[0])] = True
            return marked

        counted = marks(link.among & data.items.known(own))
        given, outcome = (counted & marks(one) for one in (link.given, link.outcome))
        # A link may have been judged in fewer rows, where its columns apply. These would belie it.
        expected = groups.sums(given) @ (groups.sums(outcome) / groups.sums(counted).clip(1))
        if not math.isclose(expected, finding["expected_within"], rel_tol=1e-6, abs_tol=1e-9):
            return None
        measure = f"Share of {context.rows} {_having(link.outcome[0], context)}"
        if among := _having(link.among[0], context):
            measure += f", among those {among}"
        drawn = side_by_side(groups, measure, np.where(counted, outcome, np.nan), given, labels)
        return drawn and replace(drawn, caption=drawn.caption + context.which(own[0].tolist()))


def _having(query: Ints, context: Context) -> str:
    """Word a query, but for its demands that columns be known."""
    held = query[query >= 0].tolist()
    lacked = [one for one in (~query[query < 0]).tolist() if not context.items.is_unknown[one]]
    parts = [context.having(one, lacking=True) for one in lacked]
    return " and ".join([context.having(held), *parts] if held else parts)
