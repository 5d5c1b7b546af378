"""The workbook: a line for each finding, and one for each row that somebody should look at."""

from collections.abc import Iterator
from dataclasses import replace
from typing import IO

import numpy as np
import polars as pl

from offbeat.engine.local import LocalDataset
from offbeat.findings import tables
from offbeat.findings.behind import Locator
from offbeat.findings.cleared import FINDINGS, ROWS, TO_REVIEW
from offbeat.findings.identifying import basket_columns
from offbeat.findings.ids import row_ids
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.present import sheets
from offbeat.present.cells import REMARK, Source
from offbeat.present.sheets import Column
from offbeat.reading.records import same_column

_FIRST = ("id", "cleared", "number", "kind")
_DATES = ("start", "end", "first_date", "last_date")  # fields that are ISO text
_UNSHOWN = ("rank", "rows", "row_ids", "times", "figures", "spans", "checked")
_LINES = pl.Schema(
    {
        "id": pl.String(),
        "number": pl.Int64(),
        "kind": pl.String(),
        "row": pl.Int64(),
        "record": pl.Int64(),
        "columns": pl.List(pl.String),
        "likely_value": pl.String(),
        "is_miswritten": pl.Boolean(),
        "row_id": pl.String(),
    }
)


def write(found: Result, file: IO[bytes]) -> int:
    """Give the number of lines in `Rows`."""
    sheets.check_size(FINDINGS, len(found))
    findings = _findings(found)
    lines = pl.DataFrame(schema=_LINES)
    if isinstance(found.dataset, LocalDataset):
        if not found.data["options"].get("weight"):
            sheets.check_size(ROWS, int(findings[TO_REVIEW].sum()))
        lines = pl.concat([lines, *_lines(found, findings)], how="diagonal_relaxed")
        lines = lines.sort("number", maintain_order=True)
    own = {FINDINGS: _finding_columns(findings.sort("number")), ROWS: _row_columns(found, lines)}
    sheets.write(own, file, n_frozen=_FIRST.index("number") + 1)
    return lines.height


def _findings(found: Result) -> pl.DataFrame:
    """Give the usual table, with each finding's `number` in the terminal and its rows' count."""
    frame, is_checked = pl.concat(tables.uniform_batches(found)), found.kind == "check"
    counts = [pl.Series(dtype=pl.Int64)]
    for one in found.sections:
        n_rows = one.description.n_to_review(one.frame, checked=is_checked)
        n_rows -= pl.col("cleared_count") if "cleared_count" in one.frame else 0
        counts.append(one.frame.with_columns(n=n_rows.cast(pl.Int64))["n"])
    is_ranked = found.is_one_list and "rank" in frame
    return frame.with_columns(
        pl.concat(counts).alias(TO_REVIEW),
        id=pl.col("id") if "id" in frame else pl.lit(None, pl.String),
        kind="checked" if "checked" in frame else "kind",
        number="rank" if is_ranked else pl.int_range(1, pl.len() + 1),
    )


def _finding_columns(findings: pl.DataFrame) -> list[Column]:
    findings = findings.with_columns(cleared=pl.lit(None, pl.String))
    first = [*_FIRST, "text", TO_REVIEW]
    columns = list(map(_column, findings.select(first)))
    for field in findings.drop(*first, *_UNSHOWN, strict=False):
        if field.dtype == pl.List(pl.String) or field.dtype in (pl.List(pl.Int64), pl.List(float)):
            field = field.cast(pl.List(pl.String)).list.join("; ").replace("", None)
        if field.count() and not field.dtype.is_nested():  # which is the data of a picture
            columns.append(_column(field))
    return [replace(one, wraps=one.name == "text") for one in columns]


def _column(field: pl.Series) -> Column:
    text = field.cast(pl.String)
    if field.name in _DATES:
        return Column(field.name, text, date=_dates(text))
    return Column(field.name, text, None if field.dtype == pl.String else field)


def _dates(texts: pl.Series) -> pl.Series:
    forms = ("%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M")
    each = (pl.lit(texts).str.to_datetime(one, time_unit="us", strict=False) for one in forms)
    return pl.select(pl.coalesce(each)).to_series()


def _lines(found: Result, findings: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Give the records that the findings point at, a section at a time."""
    first, n_lines = 0, 0
    for section in found.sections:
        told, data = findings.slice(first, section.frame.height), found.dataset_of(section)
        first += section.frame.height
        assert isinstance(data, LocalDataset)
        locator, each = Locator(data, checked=found.kind == "check"), []
        for place in np.flatnonzero(told[TO_REVIEW].to_numpy()).tolist():
            own = _lines_of(found, section, place, locator)
            each.append(own.hstack(told.select("id", "number", "kind")[[place] * own.height]))
            sheets.check_size(ROWS, n_lines := n_lines + own.height)
        if each:
            lines = pl.concat(each, how="diagonal_relaxed")
            yield lines.with_columns(row_id=row_ids(data, lines["row"].to_numpy()))


def _lines_of(found: Result, section: Section, place: int, locator: Locator) -> pl.DataFrame:
    kind, finding, data = section.description, section.located_by(place), locator.dataset
    behind = locator.behind(kind, finding)
    if data.options.get("weight") and data.origins is not None:  # list a line once, not its copies
        places = data.origins[behind["record"]].to_struct()
        behind = behind.filter(places.is_first_distinct())
    if data.row_of_record is None:
        faults = kind.faults(finding, behind["row"].to_numpy(), data)
    else:
        blamed = pl.when("at_fault").then(
            pl.concat_list(pl.lit(basket_columns(found)[0], pl.String))
        )
        faults = behind.select(columns=blamed)
    is_miswritten = kind.is_about_writing(finding)
    return behind.select("row", "record").hstack(faults).with_columns(is_miswritten=is_miswritten)


def _row_columns(found: Result, lines: pl.DataFrame) -> list[Column]:
    """Ours come first, and a column of the source that has one of their names gets a `_`."""
    lines = lines.with_columns(pl.col("row") + 1, cleared=pl.lit(None, pl.String))
    columns, cells = list(map(_column, lines.select(*_FIRST, "row"))), list[Column]()
    if isinstance(found.dataset, LocalDataset):
        source = Source(found, found.dataset)
        columns += map(_column, source.places(lines["record"]))
        cells = [_cells(source, name, lines) for name in source.columns]
    columns.append(Column("column", lines["columns"].list.join("; ").replace("", None)))
    columns.append(_likely_values(lines["likely_value"], cells))
    taken = {one.name for one in columns} | {"row_id"}
    for one in cells:
        name = one.name
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        columns.append(replace(one, name=name))
    return [*columns, Column("row_id", lines["row_id"])]


def _cells(source: Source, name: str, lines: pl.DataFrame) -> Column:
    records, blamed = lines["record"].to_numpy(), lines["columns"].explode(empty_as_null=False)
    own = [one for one in blamed.drop_nulls().unique() if same_column(one, source.columns) == name]
    is_marked = lines["columns"].list.eval(pl.element().is_in(own)).list.any().fill_null(False)
    text, value = source.texts(name, records), source.values(name, records)
    column = Column(
        name, text.list.join("; ") if text.dtype == pl.List else text, is_marked=is_marked
    )
    if value is None:
        return column
    value = value.set(is_marked & lines["is_miswritten"], None)
    return (
        replace(column, date=value) if value.dtype.is_temporal() else replace(column, number=value)
    )


def _likely_values(texts: pl.Series, cells: list[Column]) -> Column:
    """A likely value is a cell put right, so it is shown only where the cell is, and as that is."""

    def of(some: list[Column]) -> pl.Series:
        marks = (pl.lit(one.is_marked) & one.text.ne_missing(REMARK) for one in some)
        return pl.select(pl.when(pl.any_horizontal(False, *marks)).then(texts)).to_series()

    numbers = of([one for one in cells if one.number is not None]).cast(float, strict=False)
    dates = _dates(of([one for one in cells if one.date is not None]))
    return Column("likely_value", of(cells), numbers, dates)
