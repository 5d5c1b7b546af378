"""Read a user's own conditions, such as `age>60, not smoker=yes`, as items.

A name or a value may hold commas, signs or "not". So a text is read in every way that the data
allows, and must have just one reading. Quotes round a name or a value rule out the others.
"""

import math
import re
from calendar import monthrange
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Literal, NamedTuple, TypeVar

import polars as pl

from offbeat.data.durations import DAY, parse_durations
from offbeat.data.items import Item
from offbeat.data.recoding import marks_of
from offbeat.engine.minable import Minable
from offbeat.errors import OptionError, suggest
from offbeat.kinds.base.selection import MOST_SUGGESTED
from offbeat.reading.columns.dates import to_clock
from offbeat.reading.records import same_column

T = TypeVar("T")

_NOT = re.compile(r"(?:not\s+|¬\s*)", re.IGNORECASE)
SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "==": "="}
SIGN = r"\s*(<=|>=|!=|==|<|>|=|≤|≥|≠)\s*"
ARROW = r"\s*(?:->|=>|→)\s*"
QUOTED = r"""(?:"(?:[^"]|"")*"|'(?:[^']|'')*')"""  # a quote inside is doubled, as in SQL
FORM = 'Write a rule as "a=1, age>60 -> not c=3", or compare two columns as "a<=b".'
_MONTH = re.compile(r"(\d{4})-(\d\d)")
_MOST_READINGS = 4  # that an error shows


class Reading(NamedTuple):
    items: tuple[Item, ...]
    text: str  # which can be read in no other way


class Conditions:
    def __init__(self, data: Minable, *, on_columns: bool = False) -> None:
        """With `on_columns`, the columns beside baskets can be compared too."""
        self.data, self.items = data, data.items
        self.has_cells = data.sort.has_cells or on_columns
        self.columns = {column.name: column for column in data.columns if self.has_cells}
        mined = self.items.frame.with_row_index().filter(~self.items.is_unknown)
        self.ids = {label: i for i, label in mined.select("index", "label").drop_nulls().rows()}
        self.ids |= {name: i for i, name in mined.select("index", "name").rows()}
        self.problems: list[OptionError] = []  # why attempts at a reading failed

    def side(self, text: str) -> list[Reading]:
        """Give the readings of some conditions with commas between. There is at least one."""
        pieces = text.split(",")
        up_to = {0: [Reading((), "")]}  # the readings of so many pieces
        for start in range(len(pieces)):
            if start not in up_to:
                continue
            self.problems, stuck_at = [], pieces[start].strip()
            for end in range(start + 1, len(pieces) + 1):
                for last in self._readings(",".join(pieces[start:end]).strip()):
                    up_to.setdefault(end, []).extend(
                        Reading(one.items + last.items, f"{one.text}, {last.text}".lstrip(", "))
                        for one in up_to[start][:_MOST_READINGS]
                    )
        if len(pieces) not in up_to:
            raise self.problems[0] if self.problems else self._unknown(stuck_at)
        return up_to[len(pieces)]

    def condition(self, text: str) -> Item:
        """Read an item's name, or else a comparison."""
        if item := self.items[self.ids[text]] if text in self.ids else self.compared(text):
            return item
        raise self._unknown(text)

    def compared(self, text: str) -> Item | None:
        """Read a comparison of a column's cells, or give None if the text is not one."""
        self.problems = []
        if found := self._comparisons(text, is_alone=True):
            return only(text, {one.text: one.items[0] for one in found})
        if self.problems:
            raise self.problems[0]
        return None

    def _unknown(self, text: str) -> OptionError:
        if not text:
            return OptionError(f"A condition is missing. {FORM}")
        text = _NOT.sub("", text, 1) if _NOT.match(text) else text
        what = "an item or a comparison of a column" if self.has_cells else "an item"
        hint = suggest(text, list(self.ids)[:MOST_SUGGESTED])
        return OptionError(f"{text!r} is not {what} in the data. {hint}")

    def _readings(self, text: str) -> list[Reading]:
        """Give the ways to read one condition."""
        found = self._comparisons(text)
        name = text if text in self.ids else unquoted(text)
        if name not in self.ids and not found:
            alike = [one for one in self.ids if one.casefold() == name.casefold()]
            name = alike[0] if len(alike) == 1 else name
        if name in self.ids:
            item = self.items[self.ids[name]]
            if all(one.items[0].column != item.column for one in found):
                found.append(Reading((item,), in_quotes(name)))
        if negation := _NOT.match(text):
            for (item,), spelled in self._readings(text[negation.end() :]):
                if item.negated:
                    twice = f"{item.name!r} is negated twice. Leave both out."
                    self.problems.append(OptionError(twice))
                else:
                    found.append(Reading((self._negated(item),), f"not {spelled}"))
        return found

    def _comparisons(self, text: str, *, is_alone: bool = False) -> list[Reading]:
        attempts: dict[str, Callable[[], Item]] = {}
        for before, sign, after in splits(text):
            if column := column_named(before, list(self.columns)):
                is_literal = f"{column}={after}" in self.ids
                value = after if is_literal else unquoted(after)
                is_whole = is_alone or value != after or not re.search(f",|{ARROW}", value)
                is_text = self.columns[column].kind not in ("number", "date")
                spelled = f"{in_quotes(column)}{sign}{in_quotes(value) if is_text else value}"
                attempts[spelled] = partial(self._comparison, column, sign, value, is_whole)
            for name, second, high in splits(after) if sign[0] == "<" else ():
                if second[0] == "<" and (column := column_named(name, list(self.columns))):
                    spelled = f"{before}{sign}{in_quotes(column)}{second}{high}"
                    attempts[spelled] = partial(self._range, before, sign, column, second, high)
        found = []
        for spelled, attempt in attempts.items():
            try:
                found.append(Reading((attempt(),), spelled))
            except OptionError as problem:
                self.problems.append(problem)
        return found

    def _comparison(self, column: str, sign: str, value: str, is_whole: bool) -> Item:
        """Unless the value `is_whole`, it may have run on into the next condition."""
        name = f"{column}{sign}{value}"
        if sign == "!=":
            return self._negated(self._comparison(column, "=", value, is_whole))
        if sign != ">=" and name in self.ids and self.items[self.ids[name]].column == column:
            return self.items[self.ids[name]]
        if sign == "=" and self.columns[column].kind not in ("number", "date"):
            return self._category(column, value, is_whole)
        edge, length = self._edge(column, value)
        low, high = (edge if side in sign or sign == "=" else None for side in "><")
        if length:
            low = None if low is None else low + length * (sign == ">")
            high = None if high is None else high + length * (sign != "<")
            return Item(name, column, low=low, high=high, closed="left")
        return Item(name, column, low=low, high=high, closed=_closed("=" in sign, "=" in sign))

    def _category(self, column: str, value: str, is_whole: bool) -> Item:
        own = self.items.frame.with_row_index().filter(
            pl.col("part").is_null(), column=column, unknown=False
        )
        for is_same in (own["value"] == value, own["value"].str.to_lowercase() == value.lower()):
            if is_same.any():
                return self.items[own["index"].filter(is_same)[0]]
        item = Item(f"{column}={value}", column, value=value)
        if own.is_empty() and (is_whole or marks_of(self.data.overview(), item).any()):
            return item
        hint = suggest(item.name, own["name"]) if own.height else "Put the value in quotes."
        raise OptionError(f"No row has {item.name!r}. {hint}")

    def _range(self, low: str, first: str, column: str, second: str, high: str) -> Item:
        if (name := f"{low}{first}{column}{second}{high}") in self.ids:
            return self.items[self.ids[name]]
        (start, first_length), (end, last_length) = (self._edge(column, one) for one in (low, high))
        start, end = start + first_length * (first == "<"), end + last_length * (second == "<=")
        closed = _closed(first == "<=" or first_length > 0, second == "<=" and not last_length)
        return Item(name, column, low=start, high=end, closed=closed)

    def _edge(self, column: str, text: str) -> tuple[float, int]:
        """Give a value, and the seconds that it lasts: a date alone is a whole day, or month."""
        own, wanted = self.columns[column], "a number"
        if own.is_duration:
            wanted = "a length such as 5 min"
            if (seconds := parse_durations(pl.Series([text]))[0]) is not None:
                return float(seconds), 0
        elif own.kind == "date":
            wanted, month = "a date such as 2024-12-31", _MONTH.fullmatch(text)
            shift = to_clock(column, own.offsets, text)
            with suppress(ValueError):
                start = datetime.fromisoformat(f"{text}-01" if month else text).replace(tzinfo=UTC)
                days = monthrange(start.year, start.month)[1] if month else ":" not in text
                return start.timestamp() + shift, DAY * days
        else:
            with suppress(ValueError):
                if math.isfinite(number := float(text)):
                    return number, 0
        raise OptionError(f"Compare {column!r} with {wanted}, not {text!r}.")

    def _negated(self, item: Item) -> Item:
        is_taken = f"not {item.name}" in self.ids or f"not {item.column}" in self.columns
        return replace(
            item,
            name=f"not ({item.name})" if is_taken else f"not {item.name}",
            label=item.label and f"not {item.label}",
            value=item.value if item.column else item.name,
            negated=True,
        )


def splits(text: str) -> Iterator[tuple[str, str, str]]:
    """Part a text at each of its signs, since a column's name may hold one too."""
    for sign in re.finditer(SIGN, text):
        if (before := text[: sign.start()].strip()) and (after := text[sign.end() :].strip()):
            yield before, SPELLINGS.get(sign[1], sign[1]), after


def column_named(text: str, names: Sequence[str]) -> str | None:
    return same_column(text, names) or same_column(unquoted(text), names)


def only(text: str, readings: dict[str, T]) -> T:
    """Give the one thing that a text means. `readings` are by their spellings."""
    if len(readings) > 1:
        ways = "".join(f"\n  {one}" for one in list(readings)[:_MOST_READINGS])
        raise OptionError(f"{text!r} has several readings. Write one of them:{ways}")
    return next(iter(readings.values()))


def unquoted(text: str) -> str:
    return text[1:-1].replace(2 * text[0], text[0]) if re.fullmatch(QUOTED, text) else text


def in_quotes(text: str) -> str:
    """Use single quotes, since a shell's double ones are round the whole rule."""
    return "'" + text.replace("'", "''") + "'"


def _closed(low: bool, high: bool) -> Literal["right", "left", "both", "none"]:
    return ("both" if high else "left") if low else ("right" if high else "none")
