"""Read a user's own rule, such as `age>60, not smoker=yes -> risk=low`."""

import math
import re
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal

import polars as pl

from offbeat.data.durations import parse_durations
from offbeat.data.items import Item
from offbeat.engine.minable import Minable
from offbeat.errors import OptionError, suggest
from offbeat.kinds.base.selection import MOST_SUGGESTED
from offbeat.kinds.constraints.cells import without_numbers
from offbeat.options.values import whole_text
from offbeat.reading.records import same_column

_ARROW = re.compile(r"\s*(?:->|=>|→)\s*")
_NOT = re.compile(r"(?:not\s+|¬\s*)", re.IGNORECASE)
_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "==": "="}
_SIGN = r"\s*(<=|>=|!=|==|<|>|=|≤|≥|≠)\s*"
_FORM = 'Write a rule as "a=1, age>60 -> not c=3", or compare two columns as "a<=b".'


def has_arrow(text: str) -> bool:
    return _ARROW.search(text) is not None


def parse_comparison(text: str, data: Minable) -> tuple[str, str, str]:
    """Read `shipped>=ordered` as two columns with `<=`, `<`, `=` or `!=` between them."""
    whole_text("The rule", text)
    kinds = {column.name: column.kind for column in data.columns if data.sort.has_cells}
    problem = OptionError(f"{text!r} has no arrow. {_FORM}")
    for sign in re.finditer(_SIGN, text):  # a column's name may hold one too
        sides = text[: sign.start()].strip(), text[sign.end() :].strip()
        a, b = (same_column(side, list(kinds)) for side in sides)
        if a is None or b is None:
            if a or b:
                other = sides[b is None]
                what = f"{text!r} has no arrow, and {other!r} is not a column."
                problem = OptionError(f"{what} {suggest(other, kinds)} {_FORM}")
            continue
        relation = _SPELLINGS.get(sign[1], sign[1])
        types = {kinds[name] if kinds[name] in ("number", "date") else "text" for name in (a, b)}
        if not without_numbers(data, (a, b)):
            types = {"number"}  # perhaps codes or identifiers
        if a == b:
            raise OptionError(f"{a!r} is on both sides of the comparison.")
        if len(types) > 1 or (types == {"text"} and relation not in ("=", "!=")):
            raise OptionError(
                f"Cannot compare {a!r} with {b!r}: both must hold numbers, or both dates. "
                "Two columns of text can only be equal or not."
            )
        return (b, relation.replace(">", "<"), a) if relation[0] in ">=!" else (a, relation, b)
    raise problem


def parse_claim(text: str, data: Minable) -> tuple[list[Item], list[Item]]:
    """Give the conditions on each side of the arrow."""
    whole_text("The rule", text)
    reader, problem = _Reader(data), OptionError(f"{text!r} has no arrow. {_FORM}")
    # A value may hold an arrow too (`income=>50K`), so take the first split that can be read.
    arrows = sorted(_ARROW.finditer(text), key=lambda arrow: "=" in arrow[0])
    for i, arrow in enumerate(arrows):
        try:
            left, right = reader.side(text[: arrow.start()]), reader.side(text[arrow.end() :])
        except OptionError as error:
            problem = problem if i else error
            continue
        for item in set(left) & set(right):
            raise OptionError(f"{item.name!r} is on both sides of the rule.")
        return left, right
    raise problem


class _Reader:
    def __init__(self, data: Minable) -> None:
        self.items, self.has_cells = data.items, data.sort.has_cells
        self.kinds = {column.name: column.kind for column in data.columns}
        self.durations = {column.name for column in data.columns if column.is_duration}
        mined = self.items.frame.with_row_index().filter(~self.items.is_unknown)
        self.ids = {label: i for i, label in mined.select("index", "label").drop_nulls().rows()}
        self.ids |= {name: i for i, name in mined.select("index", "name").rows()}

    def side(self, text: str) -> list[Item]:
        """Conditions are separated by commas, but an item's name may hold some."""
        pieces, items = text.split(","), []
        while pieces:
            joined = (",".join(pieces[:n]).strip() for n in range(len(pieces), 1, -1))
            whole = next((one for one in joined if _NOT.sub("", one, 1) in self.ids), None)
            condition = whole or pieces[0].strip()
            if not condition:
                raise OptionError(f"A condition is missing. {_FORM}")
            items.append(self.condition(condition))
            del pieces[: condition.count(",") + 1]
        return list(dict.fromkeys(items))

    def condition(self, text: str) -> Item:
        if text in self.ids:
            return self.items[self.ids[text]]
        if negation := _NOT.match(text):
            return _negated(self.condition(text[negation.end() :]))
        for column in sorted(self.kinds if self.has_cells else (), key=len, reverse=True):
            name = re.escape(column)
            if match := re.fullmatch(rf"{name}{_SIGN}(.+)", text, re.IGNORECASE):
                if match[1] == ">=" or f"{column}{match[1]}{match[2]}" not in self.ids:
                    return self.comparison(column, _SPELLINGS.get(match[1], match[1]), match[2])
                return self.items[self.ids[f"{column}{match[1]}{match[2]}"]]
            if match := re.fullmatch(rf"(.+?)\s*(<=?)\s*{name}\s*(<=?)\s*(.+)", text):
                low, high = self.edge(column, match[1]), self.edge(column, match[4])
                closed = _closed(match[2] == "<=", match[3] == "<=")
                return Item(text, column, low=low, high=high, closed=closed)
        alike = [name for name in self.ids if name.casefold() == text.casefold()]
        if len(alike) == 1:
            return self.items[self.ids[alike[0]]]
        what = "an item or a comparison of a column" if self.has_cells else "an item"
        hint = suggest(text, list(self.ids)[:MOST_SUGGESTED])
        raise OptionError(f"{text!r} is not {what} in the data. {hint}")

    def comparison(self, column: str, sign: str, value: str) -> Item:
        name = f"{column}{sign}{value}"
        if sign == "!=":
            return _negated(self.comparison(column, "=", value))
        if sign == "=" and self.kinds[column] not in ("number", "date"):
            values = [one for one in self.ids if self.items[self.ids[one]].column == column]
            alike = [one for one in values if one.casefold() == name.casefold()]
            if values and not alike:
                raise OptionError(f"No row has {name!r}. {suggest(name, values)}")
            return self.items[self.ids[alike[0]]] if alike else Item(name, column, value=value)
        edge = self.edge(column, value)
        low, high = (edge if side in sign or sign == "=" else None for side in "><")
        if self.kinds[column] == "date" and ":" not in value:  # a date alone means its whole day
            low, high = (
                None if low is None else low + 86400 * (sign == ">"),
                None if high is None else high + 86400 * (sign != "<"),
            )
            return Item(name, column, low=low, high=high, closed="left")
        return Item(name, column, low=low, high=high, closed=_closed("=" in sign, "=" in sign))

    def edge(self, column: str, text: str) -> float:
        is_date = self.kinds[column] == "date"
        if column in self.durations:
            if (seconds := parse_durations(pl.Series([text]))[0]) is None:
                raise OptionError(f"Compare {column!r} with a length such as 5 min, not {text!r}.")
            return float(seconds)
        try:
            if is_date:
                return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()
            if math.isfinite(number := float(text)):
                return number
        except ValueError:
            pass
        wanted = "a date such as 2024-12-31" if is_date else "a number"
        raise OptionError(f"Compare {column!r} with {wanted}, not {text!r}.")


def _closed(low: bool, high: bool) -> Literal["right", "left", "both", "none"]:
    return ("both" if high else "left") if low else ("right" if high else "none")


def _negated(item: Item) -> Item:
    if item.negated:
        raise OptionError(f"{item.name!r} is negated twice. Leave both out.")
    return replace(
        item,
        name=f"not {item.name}",
        label=item.label and f"not {item.label}",
        value=item.value if item.column else item.name,
        negated=True,
    )
