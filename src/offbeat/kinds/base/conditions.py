"""Read a user's own conditions, such as `age>60, not smoker=yes`, as items."""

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
from offbeat.reading.columns.dates import to_clock

_NOT = re.compile(r"(?:not\s+|¬\s*)", re.IGNORECASE)
SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "==": "="}
SIGN = r"\s*(<=|>=|!=|==|<|>|=|≤|≥|≠)\s*"
FORM = 'Write a rule as "a=1, age>60 -> not c=3", or compare two columns as "a<=b".'


class Conditions:
    def __init__(self, data: Minable, *, on_columns: bool = False) -> None:
        """With `on_columns`, the columns beside baskets can be compared too."""
        self.items, self.has_cells = data.items, data.sort.has_cells or on_columns
        self.kinds = {column.name: column.kind for column in data.columns}
        self.columns = {column.name: column for column in data.columns}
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
                raise OptionError(f"A condition is missing. {FORM}")
            items.append(self.condition(condition))
            del pieces[: condition.count(",") + 1]
        return list(dict.fromkeys(items))

    def condition(self, text: str) -> Item:
        if text in self.ids:
            return self.items[self.ids[text]]
        if negation := _NOT.match(text):
            return _negated(self.condition(text[negation.end() :]))
        if compared := self.compared(text):
            return compared
        alike = [name for name in self.ids if name.casefold() == text.casefold()]
        if len(alike) == 1:
            return self.items[self.ids[alike[0]]]
        what = "an item or a comparison of a column" if self.has_cells else "an item"
        hint = suggest(text, list(self.ids)[:MOST_SUGGESTED])
        raise OptionError(f"{text!r} is not {what} in the data. {hint}")

    def compared(self, text: str) -> Item | None:
        """Read a comparison of a column's cells, or give None if the text is not one."""
        for column in sorted(self.kinds if self.has_cells else (), key=len, reverse=True):
            name = re.escape(column)
            if match := re.fullmatch(rf"{name}{SIGN}(.+)", text, re.IGNORECASE):
                if match[1] == ">=" or f"{column}{match[1]}{match[2]}" not in self.ids:
                    return self.comparison(column, SPELLINGS.get(match[1], match[1]), match[2])
                return self.items[self.ids[f"{column}{match[1]}{match[2]}"]]
            if match := re.fullmatch(rf"(.+?)\s*(<=?)\s*{name}\s*(<=?)\s*(.+)", text):
                low, high = self.edge(column, match[1]), self.edge(column, match[4])
                closed = _closed(match[2] == "<=", match[3] == "<=")
                return Item(text, column, low=low, high=high, closed=closed)
        return None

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
        if self.columns[column].is_duration:
            if (seconds := parse_durations(pl.Series([text]))[0]) is None:
                raise OptionError(f"Compare {column!r} with a length such as 5 min, not {text!r}.")
            return float(seconds)
        shift = to_clock(column, self.columns[column].offsets, text)
        try:
            if is_date:
                return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp() + shift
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
