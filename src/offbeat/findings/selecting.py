"""Pick and reorder findings. What is picked is a result like any other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.errors import OptionError, suggest
from offbeat.findings import tables
from offbeat.findings.result import Result
from offbeat.findings.section import Section

F = TypeVar("F", bound=Result)


def taken(found: F, places: Ints) -> F:
    """Give these findings in this order. Where kinds take turns, a kind has several sections."""
    starts = np.cumsum([0, *(section.frame.height for section in found.sections)])
    owners = starts.searchsorted(places, "right") - 1
    breaks = np.flatnonzero(np.diff(owners)) + 1
    turns = [
        (int(own[0]), some)
        for own, some in zip(*(np.split(x, breaks) for x in (owners, places)), strict=True)
        if len(some)
    ]
    turns += [(i, places[:0]) for i in range(len(found.sections)) if i not in owners]
    sections: list[Section] = []
    for owner, some in turns:
        section = found.sections[owner]
        # A note on how the list was cut, or on its verdicts, is about the list that was.
        notes = section.notes if section.was_stopped else ()
        if len(some) or not any(
            one.kind == section.kind and found.is_of_lines(one) == found.is_of_lines(section)
            for one in sections
        ):
            sections.append(
                replace(section, frame=section.frame[some - starts[owner]], notes=notes)
            )
    return replace(found, sections=tuple(sections))


def meeting(found: Result, condition: pl.Expr) -> Ints:
    if not isinstance(condition, pl.Expr):
        raise OptionError('filter takes a Polars expression, such as pl.col("lift") > 2.')
    names = None if condition.meta.has_multiple_outputs() else condition.meta.root_names()
    try:
        return np.asarray(_fields(found, names).filter(condition)["_place"].to_numpy(), np.int64)
    except pl.exceptions.PolarsError as error:
        raise OptionError(
            f"The filter does not fit the findings: {str(error).splitlines()[0]}"
        ) from None


def in_order_of(found: Result, field: str, descending: bool) -> Ints:
    if not isinstance(field, str):
        raise OptionError('sort takes the name of a field, such as "lift".')
    frame = _fields(found, [field]).sort(
        field, descending=descending, nulls_last=True, maintain_order=True
    )
    return np.asarray(frame["_place"].to_numpy(), np.int64)


def _fields(found: Result, names: Sequence[str] | None) -> pl.DataFrame:
    """Give some fields as `to_polars` has them, or all, and each finding's `_place`."""
    batches = tables.uniform_batches(found)
    empty = next(batches)
    for name in names or ():
        if name not in empty.columns:
            raise OptionError(
                f"The findings have no field {name!r}. {suggest(name, empty.columns)}"
            )
    kept = list(dict.fromkeys(["kind", *(names or empty.columns)]))
    return pl.concat([empty[kept], *(one[kept] for one in batches)]).with_row_index("_place")
