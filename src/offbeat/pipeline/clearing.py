"""Leave out what a reviewer has cleared, and say how much that is.

A cleared finding is found and folded as ever, so that no variant of it takes its place.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.findings.behind import Locator
from offbeat.findings.cleared import TO_REVIEW, Cleared
from offbeat.findings.description import CLEARED_ROWS, Description
from offbeat.findings.ids import row_ids, with_ids
from offbeat.findings.result import Result, with_origins
from offbeat.findings.section import Section
from offbeat.kinds.base.listing import Listing
from offbeat.kinds.base.scope import Scope
from offbeat.text.wording import counted

_TALLIES = ("cleared_findings", "cleared_rows")  # parameters of a section


def n_spare(kind: Description, scope: Scope) -> int:
    """Count the findings that a list may lose. The miner of outliers leaves rows out itself."""
    if (cleared := scope.options.get("cleared")) is None:
        return 0
    ids = cleared.findings if kind.is_row else cleared.kinds
    return sum(cleared.kinds[one] in (kind.name, None) for one in ids)


def marked(
    kind: Description,
    frame: pl.DataFrame,
    data: Minable,
    cleared: Cleared,
    *,
    checked: bool = False,
) -> pl.DataFrame:
    """Say of each finding whether it `is_cleared`, and of how many of its rows that is so."""
    assert isinstance(data, LocalDataset)
    locator, frame = Locator(data, checked=checked), with_ids(kind, frame, data.items)
    frame = frame.with_columns(
        pl.lit([], pl.List(pl.Int64)).alias(CLEARED_ROWS),
        is_cleared=False,
        cleared_count=pl.lit(0, pl.Int64),
    )
    # An odd row stays cleared, whichever others it is told with next.
    pooled = cleared.rows.get(kind.name, set()) if kind.is_row and "rows" in frame else set()

    def judged(finding: pl.DataFrame) -> pl.DataFrame:
        n_rows = finding.select(kind.n_to_review(finding, checked=checked)).item()
        name, now = finding["id"].item(), finding.row(0, named=True) | {TO_REVIEW: n_rows}
        marks = cleared.rows.get(name, set()) | pooled if name in cleared.rows else pooled
        is_whole = name in cleared.findings and _is_as_then(now, cleared.findings[name])
        # Whatever was listed held at the time, unless it was checked.
        may_go = now.get("verdict", "holds") in ("holds", *cleared.verdicts.get(name, ()))
        if is_whole or not (marks and n_rows):
            is_gone = (is_whole or name in cleared.rows) and may_go
            return finding.with_columns(is_cleared=is_gone, cleared_count=n_rows * is_gone)
        rows = np.unique(locator.with_cleared(kind, finding)["row"].to_numpy())
        gone = rows[[one in marks for one in row_ids(data, rows)]]
        if len(gone):
            finding = kind.without_rows(finding, gone, data)
        return finding.with_columns(
            pl.Series(CLEARED_ROWS, [gone.tolist()]),
            is_cleared=len(gone) == len(rows) and may_go,
            cleared_count=len(gone),
        )

    is_touched = frame["id"].is_in(list(cleared.kinds)).to_numpy() | bool(pooled)
    places = np.flatnonzero(is_touched)
    changed = [judged(frame.slice(place, 1)).cast(frame.schema) for place in places.tolist()]
    order = np.argsort(np.concatenate([np.flatnonzero(~is_touched), places]))
    return pl.concat([frame.filter(~is_touched), *changed])[order]


def _is_as_then(now: Mapping[str, Any], then: Mapping[str, str | None]) -> bool:
    """Where the workbook has none of a finding's rows, any change of a count may be a new row."""
    counts = (name for name in now if name.endswith("count") or name == TO_REVIEW)
    is_same = (then.get(one) in (None, str(now[one])) for one in counts if one != "cleared_count")
    return not now[TO_REVIEW] or all(is_same)


def without_cleared(kind: Description, listing: Listing, length: int | None = None) -> Listing:
    """Take out those that are `marked`, and keep the first `length` of the others."""
    if "is_cleared" not in listing.frame:
        return listing
    frame, parameters = _tallied(kind, listing.frame, listing.found.parameters, length)
    n_more = listing.n_more + int((~listing.frame["is_cleared"]).sum()) - frame.height
    found = listing.found._replace(parameters=parameters)
    return replace(listing, frame=frame, found=found, n_more=n_more)


def _tallied(
    kind: Description, frame: pl.DataFrame, parameters: Mapping[str, Any], length: int | None = None
) -> tuple[pl.DataFrame, dict[str, Any]]:
    if length is not None:
        frame = frame.filter(pl.col("is_cleared") | ((~pl.col("is_cleared")).cum_sum() <= length))
    # The miner of outliers has counted the rows that it knew of.
    n_rows = pl.col("cleared_count") * (pl.col("is_cleared") | (not kind.is_row))
    tallies = zip(_TALLIES, frame.select("is_cleared", n_rows).sum().row(0), strict=True)
    totals = {name: parameters.get(name, 0) + n for name, n in tallies}
    return frame.filter(~pl.col("is_cleared")).drop("is_cleared"), {**parameters, **totals}


def finished(found: Result, cleared: Cleared) -> Result:
    """Clear the findings that no search has listed, such as those of `check`, and add the note."""

    def sifted(section: Section) -> Section:
        frame, data = section.frame, found.dataset_of(section)
        assert data is not None
        if "cleared_count" in frame and not frame["cleared_count"].has_nulls():
            return section
        frame = marked(section.description, frame, data, cleared, checked=found.kind == "check")
        frame, parameters = _tallied(section.description, frame, section.parameters)
        return with_origins(replace(section, frame=frame, parameters=parameters), data)

    *others, last = sections = list(map(sifted, found.sections))
    n_findings, n_rows = (sum(one.parameters.get(name, 0) for one in sections) for name in _TALLIES)
    note = f"Left out as cleared: {counted(n_findings, 'finding')} and "
    note += f"{counted(n_rows, found.context.sort.noun)}."
    if not (n_findings or n_rows):
        why = "None of what is marked was found" if cleared.kinds else "No `cleared` cell is filled"
        note = f"{why}, so nothing is left out as cleared."
    sections = [*others, replace(last, notes=(*last.notes, note))]
    return replace(found, sections=tuple(sections), inputs=(*found.inputs, *cleared.paths))
