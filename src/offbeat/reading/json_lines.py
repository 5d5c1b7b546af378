"""JSON Lines, or one JSON array: a record or a basket each."""

import json
from typing import Any

from offbeat.errors import InputError
from offbeat.reading.objects import read_rows
from offbeat.reading.options import Settings
from offbeat.reading.records import Records

# Numbers stay as written, so that they are typed by the same rules as in any other file.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)


def read_json(text: str, settings: Settings) -> Records:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise InputError("There is no data in it.")
    if lines[0][1].rstrip()[-1] not in "]}" or len(lines) == 1:
        whole = _unwrapped(_decode(text, 1))
        many = isinstance(whole, list) and all(isinstance(row, list | dict) for row in whole)
        return read_rows(whole if many else [whole], settings)
    return read_rows((_decode(line, number) for number, line in lines), settings)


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
        raise InputError(f"Line {line + error.lineno - 1:,} is not JSON: {error.msg}.") from None
    except RecursionError:
        raise InputError(f"Line {line:,} is nested too deeply.") from None
    if not isinstance(value, list | dict):
        raise InputError(f"Line {line:,} is neither a JSON object nor a list of items.")
    return value
