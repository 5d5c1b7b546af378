"""What a reviewer has marked in the `cleared` columns of workbooks."""

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import polars as pl

from offbeat.errors import InputError, OptionError
from offbeat.text.messages import Message, per_interface

FINDINGS, ROWS = "Findings", "Rows"  # the sheets
FORMAT, FORMAT_NAME = 1, "offbeat_format"  # the workbook defines that name as its version
TO_REVIEW = "rows_to_review"
_SAVING = per_interface(command="-o FILE.xlsx", python='save("FILE.xlsx")')
_OPTIONAL = ("kind", "verdict")
_NEEDED = {FINDINGS: ("id", "cleared"), ROWS: ("id", "cleared", "row_id")}


@dataclass(frozen=True)
class Cleared:
    # By id, the lines of marked findings whose rows the workbook does not list.
    findings: dict[str, Mapping[str, str | None]] = field(default_factory=dict)
    # The ids of marked rows, by their finding's id, and again by its kind.
    rows: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    kinds: dict[str, str | None] = field(default_factory=dict)  # by id, of any with a mark
    verdicts: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by id
    paths: tuple[Path, ...] = ()

    @classmethod
    def of(cls, given: Any) -> Self:
        """Read one workbook or several. To mark a finding is to mark all its rows there."""
        names = given if isinstance(given, list | tuple) else [given]
        if not all(isinstance(name, str | os.PathLike) for name in names):
            raise OptionError(Message("{--cleared} takes the path of a workbook, or several."))
        found = cls(paths=tuple(Path(name).expanduser().absolute() for name in names))
        for path in found.paths:
            findings, rows = _sheets(path)
            marked = findings.drop_nulls("cleared")
            rows = rows.drop_nulls("row_id")
            is_marked = pl.col("cleared").is_not_null() | pl.col("id").is_in(marked["id"].implode())
            for finding, kind, row in rows.filter(is_marked).select("id", "kind", "row_id").rows():
                found.kinds[finding] = kind
                found.rows[finding].add(row)
                found.rows[kind].add(row)
            for finding, verdict in findings.select("id", "verdict").drop_nulls().rows():
                found.verdicts[finding].add(verdict)
            for line in marked.join(rows, "id", "anti").iter_rows(named=True):
                found.findings[line["id"]], found.kinds[line["id"]] = line, line["kind"]
        return found


def has_marks(path: Path) -> bool:
    try:
        return any(sheet["cleared"].count() for sheet in _sheets(path))
    except InputError:
        return False


def _sheets(path: Path) -> list[pl.DataFrame]:
    """Give the lines of both sheets as text, with null for a blank cell."""
    import fastexcel

    try:
        book = fastexcel.read_excel(path.read_bytes())
        names = {name.strip().casefold(): name for name in book.sheet_names}
        sheets = {
            name: book.load_sheet(names[name.casefold()], dtypes="string").to_polars()
            for name in _NEEDED
            if name.casefold() in names
        }
        versions = [one.formula for one in book.defined_names() if one.name == FORMAT_NAME]
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from None
    except fastexcel.FastExcelError:
        sheets, versions = {}, []
    if not sheets:
        template = "{path} is no workbook of findings. Save one with {saving}."
        raise InputError(Message(template, path=path, saving=_SAVING))
    if any(one.isdigit() and int(one) > FORMAT for one in versions):
        raise InputError(f"{path} is from a newer offbeat. Upgrade offbeat to open it.")
    return [_lines(sheets.get(name), name, path) for name in _NEEDED]


def _lines(sheet: pl.DataFrame | None, name: str, path: Path) -> pl.DataFrame:
    wanted = (*_NEEDED[name], *_OPTIONAL)
    if sheet is None:
        return pl.DataFrame(schema=dict.fromkeys(wanted, pl.String))
    own = {one.name.strip().casefold(): one for one in reversed(sheet.get_columns())}
    if lacking := [column for column in _NEEDED[name] if column not in own]:
        raise InputError(f"The first line of the sheet {name} in {path} lacks {lacking[0]!r}.")
    sheet = pl.DataFrame(dict.fromkeys(_OPTIONAL, pl.repeat(None, sheet.height, eager=True)) | own)
    cells = pl.all().cast(pl.String).str.strip_chars().replace("", None)
    return sheet.select(cells).drop_nulls("id")
