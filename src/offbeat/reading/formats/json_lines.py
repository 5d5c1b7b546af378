"""JSON Lines, or one JSON array: a record or a basket each."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeGuard

import numpy as np

from offbeat.data.origins import numbered
from offbeat.errors import EmptyError, InputError
from offbeat.reading.formats.frames import read_columns
from offbeat.reading.formats.grid import line_error
from offbeat.reading.formats.objects import read_rows
from offbeat.reading.formats.values import series_of
from offbeat.reading.options import Settings
from offbeat.reading.records import Records

# Numbers stay as written, so that they are typed by the same rules as in any other file.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)


def read_json(text: str, settings: Settings, *, one_a_line: bool) -> Records:
    """With `one_a_line`, the name says JSON Lines, so a lone object is a record."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise EmptyError("There is no data in it.")
    if lines[0][1].rstrip()[-1] not in "]}" or len(lines) == 1:
        whole = _decode(text, 1)
        if (columns := None if one_a_line else _columns(whole)) is not None:
            return read_columns(columns[0], map(series_of, columns[1]))
        whole = _unwrapped(whole)
        many = isinstance(whole, list) and all(isinstance(row, list | dict) for row in whole)
        return read_rows(whole if many else [whole], settings)
    records = read_rows((_decode(line, number) for number, line in lines), settings)
    numbers = [number for number, _ in lines[len(lines) - records.frame.height :]]  # less a header
    return replace(records, origins=numbered("line", np.array(numbers)))


def _columns(whole: Any) -> tuple[list[str], Iterable[Sequence[Any]]] | None:
    """Give the names and cells of an object of lists, or of pandas' `orient="split"`."""
    if not isinstance(whole, dict) or not whole:
        return None
    names, rows = whole.get("columns"), whole.get("data")
    if whole.keys() == {"name", "index", "data"} and isinstance(rows, list):  # of a Series
        return [whole["name"] or ""], [rows]
    if isinstance(names, list) and _are_lists(rows) and all(len(row) == len(names) for row in rows):
        names = [".".join(map(str, n)) if isinstance(n, list) else str(n) for n in names]
        return names, ([row[place] for row in rows] for place in range(len(names)))
    columns = list(whole.values())
    if not _are_lists(columns) or any(isinstance(c[0], dict) for c in columns if c):
        return None
    if len(set(map(len, columns))) > 1:
        raise InputError(
            "It is an object of lists that differ in length, so they are not columns. "
            "If each list is a basket, save them as an array of arrays."
        )
    return list(whole), columns


def _are_lists(values: Any) -> TypeGuard[list[list[Any]]]:
    return isinstance(values, list) and all(isinstance(one, list) for one in values)


def _unwrapped(whole: Any) -> Any:
    """Take the records out of `{"data": [...]}`, or of pandas' object of columns."""
    values = list(whole.values()) if isinstance(whole, dict) else []
    tables = [one for one in values if isinstance(one, list) and one and isinstance(one[0], dict)]
    if len(tables) == 1:
        return tables[0]
    if values and all(isinstance(one, dict) and one.keys() == values[0].keys() for one in values):
        if all(map(str.isdigit, whole)):  # its object of rows
            return values
        return [{name: cells[row] for name, cells in whole.items()} for row in values[0]]
    return whole


def _decode(text: str, line: int) -> Any:
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise line_error(line + error.lineno - 1, f"is not JSON: {error.msg}.") from None
    except RecursionError:
        raise line_error(line, "is nested too deeply.") from None
    if not isinstance(value, list | dict):
        raise line_error(line, "is neither a JSON object nor a list of items.")
    return value
