"""A scan may take one source in two ways: as a table, and as the baskets or sequences of its lines.

The findings of both are one result, with one list of items. Its `data` describes the table, and
`data["lines"]` the second view, whose sections have that `layout` among their parameters.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints, looked_up
from offbeat.data.schema import LINE_ROLES
from offbeat.findings.description import Description
from offbeat.findings.result import Result
from offbeat.reading.columns.plan import with_unique_names


def joined(table: Result, lines: Result) -> Result:
    assert lines.dataset is not None
    n, items = (
        len(table.items),
        with_unique_names(pl.concat([table.items.frame, lines.items.frame])),
    )
    dataset = lines.dataset.mapped(
        lambda part: replace(part, items=items, rows=part.rows.with_values(part.rows.values + n))
    )
    layout, new_id = lines.data["layout"], np.arange(n, len(items))
    sections = (
        replace(
            one,
            frame=renumbered(one.description, one.frame, new_id),
            parameters={**one.parameters, "layout": layout},
            dataset=dataset,
        )
        for one in lines.sections
    )
    roles = {role: own for role in LINE_ROLES if (own := lines.data["options"].get(role))}
    roles = roles or {"basket": list(lines.dataset.keys), "item": lines.data["item"]}  # a log's
    data = {**table.data, "lines": {"layout": layout, "rows": lines.data["rows"], **roles}}
    if "identifying" in lines.data:  # after a check, which keeps what the saved run knew
        data["identifying"] = {**data["identifying"], **lines.data["identifying"]}
        data |= {"label": lines.data["label"]} if "label" in lines.data else {}
    if table.is_log:  # whose table has every column of its sessions
        lines = replace(lines, allowed=table.allowed)
    columns = [*table.allowed.rows, *lines.allowed.rows]
    return replace(
        table,
        sections=(*table.sections, *sections),
        items=items,
        data=data,
        allowed=replace(
            table.allowed,
            rows=tuple(dict.fromkeys(columns)),
            sentences=table.allowed.sentences | lines.allowed.sentences,
        ),
    )


def apart(found: Result) -> list[Result]:
    """Give the findings of each view that has any, as if its data had been read alone."""
    if "lines" not in found.data:
        return [found]
    data, lines = {k: v for k, v in found.data.items() if k != "lines"}, found.data["lines"]
    table, second = (
        tuple(one for one in found.sections if found.is_of_lines(one) == own)
        for own in (False, True)
    )
    own = {"options": reading_of(data["options"], lines), "item": lines["item"]}
    own |= {"layout": lines["layout"], "rows": lines["rows"]}
    views = [
        replace(found, sections=table, data=data),
        replace(found, sections=second, data=data | own),
    ]
    return [one for one in views if len(one)] or views[:1]


def reading_of(
    options: Mapping[str, Any], lines: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Turn reading options into those of the table or, given their roles, those of its lines."""
    kept = {key: one for key, one in options.items() if key not in LINE_ROLES}
    if lines is None:
        return kept | {"layout": "table"}
    kept = {key: one for key, one in kept.items() if key not in ("cuts", "bins", "multi")}
    if "session" in kept:
        return kept | {"layout": "sequences"}
    own = {role: lines[role] for role in LINE_ROLES if lines.get(role)}
    return kept | own | {"layout": "sequences" if "order" in own else "long"}


def renumbered(kind: Description, frame: pl.DataFrame, new_id: Ints) -> pl.DataFrame:
    ids = pl.Series(new_id, dtype=pl.Int32)
    return frame.with_columns(
        looked_up(pl.col(name), ids)
        if frame.schema[name] == pl.List
        else pl.lit(ids).gather(pl.col(name)).alias(name)
        for name in kind.item_fields
        if name in frame.columns
    )
