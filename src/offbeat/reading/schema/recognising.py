"""Decide a source's schema: what the user stated, and a guess for the rest."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import polars as pl

from offbeat.data.bins import FEW
from offbeat.data.logs import LOG_COLUMNS, LOG_ROLES
from offbeat.data.recoding import holds_numbers
from offbeat.data.schema import LINE_ROLES, Column, Schema, gap_name
from offbeat.data.sorts import TABLES
from offbeat.engine.minable import Minable
from offbeat.errors import InputError, OptionError
from offbeat.reading import words
from offbeat.reading.columns.identity import identifies, may_identify
from offbeat.reading.layouts.long import Roles
from offbeat.reading.layouts.roles import find_events, find_roles
from offbeat.reading.options import Settings, columns_named, given_names
from offbeat.reading.records import same_column
from offbeat.reading.schema import relations
from offbeat.reading.schema.cells import Evidence, Reasons, grouping_of
from offbeat.reading.schema.outcomes import money_in, outcomes_in
from offbeat.reading.schema.times import date_parts_in, largest_first, time_in
from offbeat.reading.schema.units import unit_in

# A table has one of each, so a stated one is final. Any other role is also sought among the
# columns whose type the schema does not list.
_FINAL = ("time", "outcome", "money", "unit", *LINE_ROLES)
_GROUPS = {"restates": relations.restating, "alike": relations.named_alike, "gaps": relations.gaps}
_BY_HEADING: dict[str, Callable[[str], bool]] = {
    "status": lambda name: words.ends_with(name, "status"),
    "total": lambda name: words.mentions(name, "total"),
    "rate": lambda name: words.mentions(name, "rate") and not words.mentions(name, "total"),
    "merchant": lambda name: words.is_named(name, "merchant"),
    "batch": lambda name: words.is_named(name, "batch"),
}
_OPTIONS = {"time": "time", "value": "money", "unit": "unit", "personal": "personal"}
_GOODS = ("item", "label", "description", "event")
_STATED, _FEWEST_PAIRED = "stated", 5  # values; fewer can match another column's by chance


def recognise(
    data: Minable, lines: pl.DataFrame, roles: Roles | None, settings: Settings
) -> Schema:
    """`lines` are the source's first records, and `roles` those that long data was read by."""
    stated = settings.schema.schema if settings.schema else Schema()
    columns = [one for one in data.columns if one.name != data.side]
    seen = Evidence(data.overview(), columns)
    reasons = {
        one.name: {"type": _STATED if one.name in stated.types else _type_reason(seen, one)}
        for one in columns
    }
    groups = {sort: _groups(sort, seen, stated) for sort in _GROUPS}
    schema = Schema({one.name: one.type for one in columns}, {}, groups, data.layout, reasons)

    def decide(role: str, guess: Callable[[], Reasons]) -> None:
        nonlocal schema
        if role not in stated.roles:
            found = _in_log(role, guess(), seen) if data.is_log else guess()
        else:
            found = dict.fromkeys(stated[role], _STATED)
            if role not in _FINAL and schema.types.keys() - stated.types.keys():
                found = {n: why for n, why in guess().items() if n not in stated.types} | found
        schema = schema.with_role(role, found)

    decide("time", lambda: time_in(seen))
    decide("date_part", lambda: date_parts_in(seen, schema["time"]))
    roles = Roles(("session",), "template") if settings.session else roles
    if roles is not None:  # they are the stated ones, but for what options have changed
        stated = replace(
            stated,
            roles={
                k: v
                for k, v in stated.roles.items()
                if k not in LINE_ROLES or (k == "label" and not roles.label)
            },
        )
    elif data.layout == "table" and "basket" not in stated.roles:
        roles = _lines_in(seen, lines, schema, settings)
    for role, names in _of_lines(roles, seen).items():
        decide(role, partial(_all_for, names, "how the lines group"))
    decide("key", lambda: _keys(seen))
    decide("code", lambda: _codes(seen, schema))
    for role, is_named_so in _BY_HEADING.items():
        decide(role, partial(_all_for, filter(is_named_so, seen.columns), "its heading"))
    decide("place", lambda: {name: "its heading" for name in seen.columns if _is_place(seen, name)})
    decide("personal", lambda: _personal(seen, schema))
    decide("private", lambda: _private(seen, schema))
    decide("unit", lambda: unit_in(seen, schema, data))
    decide("money", lambda: money_in(seen, schema))
    decide(
        "outcome", lambda: outcomes_in(seen, schema) if data.layout in TABLES or data.keys else {}
    )
    return overridden(schema, vars(settings))


def _in_log(role: str, guessed: Reasons, seen: Evidence) -> Reasons:
    """The reader made a log's own columns, so their roles need no guess."""
    if role in LINE_ROLES:
        return guessed
    known = (name for name in LOG_ROLES.get(role, ()) if name in seen.columns)
    return _all_for(known, "it is a log's") | {
        n: w for n, w in guessed.items() if n not in LOG_COLUMNS
    }


def _all_for(names: Iterable[str], reason: str) -> Reasons:
    return dict.fromkeys(names, reason)


def _groups(sort: str, seen: Evidence, stated: Schema) -> relations.Groups:
    is_open = sort not in stated.groups
    found = _GROUPS[sort](seen) if is_open or seen.columns.keys() - stated.types.keys() else ()
    own = (one for one in found if is_open or set(one) - stated.types.keys())
    groups = dict.fromkeys([*stated.groups.get(sort, ()), *own])
    # An option may have given a stated date another type.
    dates = {name for name, one in seen.columns.items() if one.kind == "date"}
    return tuple(one for one in groups if sort != "gaps" or dates.issuperset(one))


def overridden(schema: Schema, options: Mapping[str, Any]) -> Schema:
    """Apply --time, --value, --unit, --personal and --target."""
    names = list(schema.types)
    for keyword, role in _OPTIONS.items():
        with suppress(OptionError):  # whoever uses the option says what is wrong with it
            if given := columns_named(keyword, options.get(keyword), names):
                given = largest_first(given) if role == "time" else given
                kept = () if role in ("time", "unit") else schema[role]
                why = {name: schema.reasons[name][role] for name in kept if name not in given}
                schema = schema.with_role(role, dict.fromkeys(given, _STATED) | why)
    dates = [name for name in names if schema.types[name] == "date"]
    outcomes = {}
    for word in given_names("target", options.get("target") or None):
        pairs = [(a, b) for a in dates for b in dates if a != b and gap_name(a, b) == word]
        if name := same_column(word, names):
            outcomes[name] = _STATED
        elif pairs:
            others = (pair for pair in schema.gaps.values() if pair[1] != pairs[0][1])
            schema = replace(schema, groups={**schema.groups, "gaps": (*others, pairs[0])})
            outcomes[word] = _STATED
    return schema.with_role("outcome", outcomes) if outcomes else schema


def _type_reason(seen: Evidence, column: Column) -> str:
    n_values = len(seen.values[column.name])
    if not n_values:
        return "it is empty"
    said = {
        "number": "whole numbers" if seen.is_whole(column.name) else "numbers",
        "identifier": "values, which seldom repeat",
        "text": "texts of several words, which seldom repeat",
        "list": "values, several to a cell",
        "category": "values",
    }.get(column.type, f"{column.type}s")
    return "1 value" if n_values == 1 else f"{n_values:,} different {said}"


def _lines_in(
    seen: Evidence, lines: pl.DataFrame, schema: Schema, settings: Settings
) -> Roles | None:
    """Find how a table's rows also make baskets or sequences, where that is plain."""
    if settings.weight:
        return None
    if log := find_events(seen.table, seen.named("category", "identifier", "number")):
        case = seen.cells[log[0]]
        times = [name for name in schema["time"] if len(schema["time"]) == 1]
        # Failing a time, the events are in order by a number that no case has twice.
        steps = (
            n for n in seen.named("number") if seen.is_whole(n) and _differs_in(seen.cells[n], case)
        )
        order = next((name for name in chain(times, steps) if seen.known_share(name) == 1), None)
        return Roles(log[:1], log[1], order=order) if order else None
    with suppress(InputError):  # it is not plain
        return find_roles(lines, replace(settings, layout=None))
    return None


def _differs_in(cells: pl.Series, groups: pl.Series) -> bool:
    pairs = pl.DataFrame({"cell": cells, "group": groups})
    return not pairs.is_duplicated().any() and (
        cells.n_unique() < len(cells) / 2 or cells.is_sorted()
    )


def _of_lines(roles: Roles | None, seen: Evidence) -> dict[str, list[str]]:
    if roles is None:
        return {role: [] for role in LINE_ROLES}
    chosen = (name for name, one in seen.columns.items() if one.chosen)
    labels = [name for name in chosen if words.is_named(name, "label", "description")]
    label = roles.label or (None if roles.item in labels else next(iter(labels), None))
    own = {"item": roles.item, "label": label, "quantity": roles.quantity, "order": roles.order}
    return {"basket": list(roles.basket)} | {
        role: [one] if one else [] for role, one in own.items()
    }


def _keys(seen: Evidence) -> Reasons:
    found = {}
    for name in (name for name, one in seen.columns.items() if one.kind == "identifier"):
        values, n_known = seen.values[name], seen.cells[name].count()
        if len(values) == n_known and values.str.contains(r"^\S*\d\S*$").all():
            found[name] = "a different code in every row"
        elif len(values) > 0.9 * n_known and words.ends_with(name, "id"):
            found[name] = "its heading, and it seldom repeats"
    return found


def _codes(seen: Evidence, schema: Schema) -> Reasons:
    found = {}
    for name, column in seen.columns.items():
        values = seen.values[name]
        if name in (*schema["key"], *schema["date_part"]) or len(values) <= 2:
            continue
        if column.kind in ("category", "identifier") and holds_numbers(values):
            found[name] = "its heading, or how its numbers are spread"
        elif seen.is_whole(name) and len(values) <= FEW and words.names_a_label(name):
            found[name] = "its heading"
    return found


def _is_place(seen: Evidence, name: str) -> bool:
    """A number under `area` or `region` is a measure, unless it is a code or a coordinate."""
    is_label = seen.columns[name].kind in ("category", "identifier")
    return words.is_about(name, "place" if is_label else "coordinate")


def _labels(seen: Evidence) -> dict[str, pl.Series]:
    """Give the distinct texts or whole numbers of each column. Dates and fractions name nobody."""
    return {
        name: values if values.dtype == pl.String else values.cast(pl.Int64, strict=False)
        for name, values in seen.values.items()
        if not seen.columns[name].letters and (values.dtype == pl.String or seen.is_whole(name))
    }


def _personal(seen: Evidence, schema: Schema) -> Reasons:
    found, labels = {}, _labels(seen)
    for name, values in labels.items():
        # A column of lists is named in the plural.
        is_plural = seen.columns[name].kind == "list" or name in schema["item"]
        heading = name.removesuffix("s") if is_plural else name
        if values.dtype == pl.String and (why := identifies(heading, values)):
            found[name] = why
    sizes = {len(labels[name]) for name in found}
    paired = {
        name: grouping_of(seen.cells[name])
        for name, values in labels.items()
        if len(values) in sizes and _FEWEST_PAIRED <= len(values) <= seen.table.height / 2
    }
    people = {paired[name]: name for name in found if name in paired}
    for name, rows in paired.items():
        if rows in people and not words.is_ordinary(name):
            found.setdefault(name, f"it has one value for each {people[rows]}")
    return {name: found[name] for name in labels if name in found}


def _private(seen: Evidence, schema: Schema) -> Reasons:
    found = {}
    for name, values in _labels(seen).items():
        if name in (*schema["personal"], *schema["date_part"]):
            continue
        if name in (*schema["item"], *schema["label"]) and words.is_named(name, *_GOODS):
            continue
        if why := may_identify(name, values):
            found[name] = why
    return found
