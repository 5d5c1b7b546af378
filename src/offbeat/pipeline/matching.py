"""Find the new rows that meet each finding's conditions."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints, Ragged
from offbeat.data.events import starts_of_run
from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable
from offbeat.errors import OptionError
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.findings.views import apart
from offbeat.kinds.base.pattern import Recountable
from offbeat.kinds.shared.runs import RunPattern, alphabet_of, events_in
from offbeat.outliers.verdicts import names_of
from offbeat.pipeline.check import reading_for

Conditions = list[tuple[int, Ragged, bool]]  # a section's first finding, and whether they are runs


def reading_to_match(found: Result, source: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """New rows may be very few, and may lack the outcome's column."""
    reading = reading_for(found, source, given) | {"categorical": given.get("categorical")}
    if found.data["layout"] == "long" and hasattr(source, "columns") and "item" in found.data:
        is_long = found.data["item"] in source.columns
        reading = {"layout": "long", "item": found.data["item"]} | reading if is_long else reading
    return reading


def with_conditions(found: Result) -> list[Result]:
    """Give the views of the findings that rows could meet."""
    # A filter leaves empty sections behind. One that leaves no finding at all matches no row.
    each = [
        view
        for view in apart(found)
        if any(
            _has_conditions(one) and (one.frame.height or not len(found)) for one in view.sections
        )
    ]
    if not each:
        raise OptionError("These findings have no conditions that rows could meet.")
    return each


def _has_conditions(section: Section) -> bool:
    return isinstance(section.description, Recountable) and bool(section.description.conditions)


def match(found: Result, views: Sequence[Result], datasets: Sequence[Minable]) -> Any:
    first, *rest = (_in_view(found, *pair) for pair in zip(views, datasets, strict=True))
    if not rest:
        return first
    if isinstance(first, pl.DataFrame):
        return pl.concat([first, *rest], how="diagonal")
    return first.unionByName(rest[0], allowMissingColumns=True)


def _in_view(found: Result, view: Result, data: Minable) -> Any:
    sections, first = [], 0
    for section in found.sections:
        kind = section.description
        if isinstance(kind, Recountable) and kind.conditions and section in view.sections:
            sections.append((first, kind, section.frame))
        first += section.frame.height
    lists = [kind.conditions_in(frame) for _, kind, frame in sections]
    used = np.unique(np.concatenate([one.values for one in lists]))
    data, conditions = data.recode([found.items[i] for i in used]), Conditions()
    for (first, kind, frame), own in zip(sections, lists, strict=True):
        queries = own.with_values(used.searchsorted(own.values))
        if isinstance(kind, RunPattern):
            runs = kind.readings(events_in(data, queries.to_series()), frame, data)
            conditions += [(first, one, True) for one in runs]
        else:
            conditions.append((first, queries, False))
    return data.gathered(partial(_matches, conditions))


def _matches(conditions: Conditions, part: LocalDataset) -> pl.DataFrame:
    rows: list[Ints] = [np.empty(0, np.int64)]
    findings = rows.copy()
    for first, queries, are_runs in conditions:
        for i in range(len(queries)):
            if are_runs:
                rows.append(starts_of_run(part.sequences, queries[i], alphabet_of(part).end)[0])
            else:
                rows.append(part.rows_of(queries[i]))
            findings.append(np.full(len(rows[-1]), first + i))
    pairs = pl.DataFrame({"row": np.concatenate(rows), "finding": np.concatenate(findings)})
    pairs = pairs.unique().sort("row", "finding")
    names = names_of(part)
    named = [] if names is None else [names.gather(pairs["row"]).alias("basket")]
    return pairs.with_columns(
        *named, row=part.numbers[pairs["row"].to_numpy()].astype(np.int64) + 1
    )
