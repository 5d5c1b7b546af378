"""Open saved findings, in every format that was ever written."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, get_args

import polars as pl

from offbeat.data.events import END, EVENT
from offbeat.data.items import DatePart, Item, Items
from offbeat.data.letters import position_in
from offbeat.data.sorts import sort_of
from offbeat.engine.running import refuse_fork
from offbeat.errors import InputError
from offbeat.findings.allowed import Allowed
from offbeat.findings.description import CHANGE, TYPES, Description, Field
from offbeat.findings.json_format import FORMAT, type_name
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.text.messages import Message, Text, per_interface

Kinds = Mapping[str, Callable[[], Description]]  # by name; only those in the file are asked for

_SAVING = per_interface(command="-o FILE.json", python='save("FILE.json")')
_ITEM = {name: type_name(dtype) for name, dtype in Items.of([]).frame.schema.items()}
_PYTHON_TYPES = {"text": str, "integer": int, "boolean": bool}
_PARTS = (None, *get_args(DatePart), EVENT, END)


class _DamageError(Exception):
    """Says what is wrong with the file."""


def load(path: str | os.PathLike[str], kinds: Kinds) -> Result:
    """Open findings that were saved as JSON, and are of these kinds."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"Saved findings are opened by a file's path, not a {type(path).__name__}."
        )
    refuse_fork()
    path = Path(path).expanduser()
    try:
        saved = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            Message(
                "{path} is damaged or is not JSON ({error}). "
                "Only findings saved with {saving} can be opened again.",
                path=path,
                error=str(error),
                saving=_SAVING,
            )
        ) from None
    version = saved.get("format") if isinstance(saved, dict) else None
    if type(version) is not int or version < 1:
        template = "{path} holds no saved findings. Save some with {saving}."
        raise InputError(Message(template, path=path, saving=_SAVING))
    if version > FORMAT:
        raise InputError(
            f"{path} is in format {version}, and this offbeat reads up to format {FORMAT}. "
            "Upgrade offbeat to open it."
        )
    try:
        return _findings(saved, kinds)
    except (_DamageError, OverflowError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}.") from None


def _get(record: Any, name: str, expected: type) -> Any:
    value = record.get(name) if isinstance(record, dict) else None
    if type(value) is not expected:
        raise _DamageError(f"{name!r} is missing or of the wrong type")
    return value


def _findings(saved: dict[str, Any], kinds: Kinds) -> Result:
    kind, data = _get(saved, "kind", str), _get(saved, "data", dict)
    if kind not in (*kinds, "scan", "check"):
        raise _DamageError(f"{kind!r} is not a command")
    for name, expected in {"rows": int, "layout": str, "name": str, "options": dict}.items():
        _get(data, name, expected)
    _texts(data, "notes")
    for name in data.keys() & {
        "left_out",
        "columns",
        "aliases",
        "incomplete",
        "free_text",
        "texts",
    }:
        _texts(data, name)
    for record, name in (
        (data, "item"),
        (data, "label"),
        (data["options"], "item"),
        (data["options"], "label"),
    ):
        _value(record.get(name), "text", name, {})
    if "lines" in data:
        for name, expected in {"rows": int, "layout": str, "item": str}.items():
            _get(data["lines"], name, expected)
        _texts(data["lines"], "basket")
        for name in ("label", "quantity", "order"):
            _value(data["lines"].get(name), "text", name, {})
    if "identifying" in data or "aliases" in data:
        _texts({"identifying": list(_get(data, "identifying", dict).values())}, "identifying")
    # Half of a surrogate pair is no text. Polars refuses one in the items and findings.
    heads = _get(saved, "sections", list)
    json.dumps([data, heads, saved.get("parameters")], ensure_ascii=False).encode()
    items = Items.of(_item(item) for item in _get(saved, "items", list))
    ids = {name: i for i, name in enumerate(items.names)}
    if len(ids) < len(items):
        raise _DamageError("an item is defined twice")

    # Findings are matched to sections by kind, so a file still opens after some are deleted.
    records = defaultdict(list)
    for record in _get(saved, "findings", list):
        records[_get(record, "checked" if kind == "check" else "kind", str)].append(record)
    waiting = Counter(_get(head, "kind", str) for head in heads)
    if stray := records.keys() - waiting.keys():
        raise _DamageError(f"findings of kind {min(stray)!r} have no section")
    sections = []
    for head in heads:
        waiting[head["kind"]] -= 1
        own = records[head["kind"]]
        count = _get(head, "count", int) if waiting[head["kind"]] else len(own)
        if (name := head["kind"]) not in kinds:
            raise _DamageError(f"{name!r} is not a kind of finding (is it from a newer offbeat?)")
        # A check may be of other data than the findings were made from, so it says which it was.
        layout = str(_get(head, "parameters", dict).get("layout", data["layout"]))
        sections.append(_section(kinds[name]().for_sort(sort_of(layout)), head, own[:count], ids))
        del own[:count]
    parameters = _get(saved, "parameters", dict)
    allowed = Allowed(tuple(data.get("columns", ())))
    return Result(kind, tuple(sections), items, data, parameters, described=True, allowed=allowed)


def _texts(record: Mapping[str, Any], name: str) -> tuple[str, ...]:
    if not all(isinstance(text, str) for text in _get(record, name, list)):
        raise _DamageError(f"{name!r} is of the wrong type")
    return tuple(record[name])


def _item(saved: Any) -> Item:
    _get(saved, "name", str)
    values = {
        name: _value(saved[name], form, name, {})
        for name, form in _ITEM.items()
        if saved.get(name) is not None
    }
    item = Item(**values)
    undefined = item.column is not None and item.value is None and item.closed is None
    undefined |= (item.part == "gap") != (item.since is not None)
    undefined |= item.part not in _PARTS and not position_in(item.part)
    if undefined or item.closed not in (None, "right", "left", "both", "none"):
        raise _DamageError(f"the item {item.name!r} is not properly defined")
    return item


def _section(
    kind: Description, head: dict[str, Any], records: list[dict[str, Any]], ids: dict[str, int]
) -> Section:
    types, of_items = _get(head, "fields", dict), kind.item_fields
    dtypes = {name: _dtype(form) for name, form in types.items()}
    if types.get("id", "text") != "text" or types.get("row_ids", ["text"]) != ["text"]:
        raise _DamageError("an id is of the wrong type")
    for name, field in {"text": Field("text"), **kind.fields}.items():
        if field.may_be != "absent" and (
            types.get(name) != field.type or _is_blank(name, field, records)
        ):
            raise _DamageError(f"a finding of {kind.name} lacks {name!r}")
    columns = []
    for name, form in types.items():
        if (name in of_items) != (form in ("item", ["item"])):
            raise _DamageError(f"{name!r} is of the wrong type")
        if any(name not in record for record in records):
            raise _DamageError(f"a finding of {kind.name} lacks {name!r}")
        values = [_value(record[name], form, name, ids) for record in records]
        columns.append(pl.Series(name, values, dtypes[name]))
    section = Section(kind, pl.DataFrame(columns), _get(head, "parameters", dict), _notes(head))
    _check_parameters(section)
    if "changes" in types and not _are_changes(types["changes"], records):
        raise _DamageError("'changes' is incomplete")
    for damage in filter(None, map(kind.damage, records)):
        raise _DamageError(damage)
    return section


def _are_changes(form: Any, records: list[dict[str, Any]]) -> bool:
    each = (one for record in records for one in record["changes"] or ())
    return form == [CHANGE] and all(one.get(name) is not None for one in each for name in CHANGE)


def _notes(head: dict[str, Any]) -> tuple[Text, ...]:
    """Notes are saved as the command says them and, if Python says them otherwise, so too."""
    notes = _texts(head, "notes")
    in_python = _texts(head, "python_notes") if "python_notes" in head else notes
    if len(in_python) != len(notes):  # someone has edited them
        return notes
    return tuple(per_interface(command=a, python=b) for a, b in zip(notes, in_python, strict=True))


def _is_blank(name: str, field: Field, records: list[dict[str, Any]]) -> bool:
    blanks: list[Any] = [None] if field.may_be == "empty" else [None, []]
    return field.may_be != "null" and any(record.get(name) in blanks for record in records)


def _check_parameters(section: Section) -> None:
    given = section.parameters
    stated = [name for name in ("min_support", "min_confidence") if given.get(name) is not None]
    for name in () if section.was_stopped else (*section.description.thresholds, *stated):
        if not isinstance(given.get(name), int | float):
            raise _DamageError(f"the parameter {name!r} is missing or of the wrong type")
    for name in ("by", "also_by", "unit", "target", "exclude"):
        if given.get(name) is not None:
            _texts(given, name)


def _dtype(form: Any) -> pl.DataType:
    match form:
        case "item":
            return pl.Int32()
        case str() if form in TYPES:
            return TYPES[form]
        case [inner]:
            return pl.List(_dtype(inner))
        case dict():
            return pl.Struct({name: _dtype(inner) for name, inner in form.items()})
    raise _DamageError(f"{form!r} is not a type of field")


def _value(value: Any, form: Any, name: str, ids: dict[str, int]) -> Any:
    """Check a value against its declared type; restore infinities and item ids."""
    if form == "item" and isinstance(value, str):
        if value not in ids:
            raise _DamageError(f"the item {value!r} has no definition")
        return ids[value]
    if isinstance(form, str):
        if form == "number" and (type(value) in (int, float) or value in ("inf", "-inf")):
            return float(value)
        if form == "integer" and type(value) is int and not -(2**63) <= value < 2**63:
            raise _DamageError(f"{name!r} is out of range")
        if type(value) is _PYTHON_TYPES.get(form):
            return value
    elif isinstance(form, list) and isinstance(value, list):
        if None not in value:
            return [_value(inner, form[0], name, ids) for inner in value]
    elif isinstance(form, dict) and isinstance(value, dict):
        return {key: _value(value.get(key), inner, key, ids) for key, inner in form.items()}
    if value is not None:
        raise _DamageError(f"{name!r} is of the wrong type")
    return None
