"""Read a user's own conditions, such as `age>60, not smoker=yes`, as items.

A name or a value may hold commas, signs or "not". So a text is read in every way that the data
allows, and must have just one reading. Quotes round a name or a value rule out the others.
"""

import math
import re
from calendar import day_name, month_name, monthrange
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import partial
from typing import Literal, NamedTuple, TypeVar

import polars as pl

from offbeat.data.durations import DAY, parse_durations
from offbeat.data.items import Item
from offbeat.data.letters import position_in
from offbeat.data.recoding import marks_of
from offbeat.engine.minable import Minable
from offbeat.errors import OptionError, suggest
from offbeat.kinds.base.selection import MOST_SUGGESTED
from offbeat.reading.columns.dates import parse_dates, to_clock
from offbeat.reading.records import column_of, same_column

T = TypeVar("T")

_NOT = re.compile(r"(?:not\s+|¬\s*)", re.IGNORECASE)
SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "==": "="}
SIGN = r"\s*(<=|>=|!=|==|<|>|=|≤|≥|≠)\s*"
ARROW = r"\s*(?:->|=>|→)\s*"
QUOTED = r"""(?:"(?:[^"]|"")*"|'(?:[^']|'')*')"""  # a quote inside is doubled, as in SQL
FORM = 'Write a rule as "age>0", as "a=1, age>60 -> not c=3", or on two columns as "a<=b".'
_MONTH = re.compile(r"(\d{4})-(\d\d)")
_DATE = re.compile(r"\d{4}-\d\d")
_NAME = re.compile(r"[^\W\d]|['\"]")  # how a column's name starts, unlike a number or a date
_PARTS = {
    "month": "|".join(month_name[1:]),
    "weekday": "|".join(day_name),
    "hour": r"[01]\d|2[0-3]",
}
_NEAR = 0.8  # difflib's ratio, from which a value may be a column's name that is misspelt
_MOST_READINGS = 4  # that an error shows


class UntestableError(OptionError):
    """A rule is well formed, but a column that it names is missing, blank or of another type."""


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
        sides = [(before, after) for before, _, after in splits(text)]
        # In `0<age<9` the name stands between the signs.
        names = [name for name, _ in sides[:1] if _NAME.match(name)]
        names += [name for _, after in sides[:1] for name, _, _ in splits(after)]
        if names and self.columns and "." not in names[0]:  # as a part of a date has
            hint = f"{names[0]!r} is not a column. {suggest(unquoted(names[0]), self.columns)}"
        error = UntestableError if names else OptionError
        return error(f"{text!r} is not {what} in the data. {hint}")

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
                is_text = self._is_text(column)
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
        if sign == "=" and self._is_text(column):
            return self._category(column, value, is_whole)
        edge, length = self._edge(column, value)
        low, high = (edge if side in sign or sign == "=" else None for side in "><")
        if length:
            low = None if low is None else low + length * (sign == ">")
            high = None if high is None else high + length * (sign != "<")
            return Item(name, column, low=low, high=high, closed="left")
        return Item(name, column, low=low, high=high, closed=_closed("=" in sign, "=" in sign))

    def _is_text(self, column: str) -> bool:
        return self.columns[column].kind not in ("number", "date")

    def _is_date(self, column: str, value: str) -> bool:
        return self.columns[column].kind == "date"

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
        elif self._is_date(column, text):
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
        # What could be a missing column's name, or suit another type, is no slip of the pen.
        is_date = _DATE.match(text) and parse_dates(pl.Series([text]), "ymd").count()
        is_value = is_date or parse_durations(pl.Series([text])).count()
        error = UntestableError if is_value or _NAME.match(text) else OptionError
        near = get_close_matches(text, set(self.columns) - {column}, 1)
        hint = "".join(f" Did you mean the column {name!r}?" for name in near)
        raise error(f"Compare {column!r} with {wanted}, not {text!r}.{hint}")

    def _negated(self, item: Item) -> Item:
        is_taken = f"not {item.name}" in self.ids or f"not {item.column}" in self.columns
        return replace(
            item,
            name=f"not ({item.name})" if is_taken else f"not {item.name}",
            label=item.label and f"not {item.label}",
            value=item.value if item.column else item.name,
            negated=True,
        )


class Demands(Conditions):
    """Conditions that rows should meet, which may well name what no row has. `x=?` is a blank."""

    quoted: Collection[str] = ()  # the values that the text at hand has in quotes

    def _is_text(self, column: str) -> bool:
        """A column with no known cell has no type of its own."""
        return super()._is_text(column) or not column_of(self.data.overview(), column).count()

    def _is_date(self, column: str, value: str) -> bool:
        is_open = self._is_text(column)
        return bool(_DATE.match(value)) if is_open else super()._is_date(column, value)

    def needs(self, item: Item) -> str | None:
        """Say if an item compares its column's cells as numbers or as dates."""
        column = str(item.column)
        if item.part:
            return None if position_in(item.part) else "date"
        if item.closed is None:
            return None
        edge = item.name.removeprefix("not " * item.negated).replace(column, "", 1).lstrip("(<>=")
        return "date" if self._is_date(column, edge) else "number"

    def _readings(self, text: str) -> list[Reading]:
        if (found := super()._readings(text)) or not text or _NOT.match(text):
            return found
        if not (self.has_cells or re.search(f",|{SIGN}|{ARROW}", text)):
            return [Reading((Item(unquoted(text)),), text)]
        for before, sign, value in splits(text):
            name, _, part = before.rpartition(".")
            column = column_named(name, list(self.columns))
            if column and sign in ("=", "!=") and re.fullmatch(_PARTS.get(part, "$^"), value):
                item = Item(f"{column}.{part}={value}", column, part, value)
                found.append(Reading((item if sign == "=" else self._negated(item),), text))
        return found

    def _comparison(self, column: str, sign: str, value: str, is_whole: bool) -> Item:
        if (sign, value) == ("=", "?") and f"{column}=?" not in self.ids:
            return Item(f"{column}=?", column, unknown=True)
        if sign == "=" and value not in self.quoted and self._has_strays(column, value):
            return replace(self._range(value, "<=", column, "<=", value), name=f"{column}={value}")
        return super()._comparison(column, sign, value, is_whole)

    def _has_strays(self, column: str, value: str) -> bool:
        """Whether a column is text only for some of its cells, and the rest are like this value."""
        cells = column_of(self.data.overview(), column).drop_nulls()
        if cells.dtype != pl.String:
            return False
        texts = pl.concat([pl.Series([value]), cells])
        is_date = _DATE.match(value)
        read = parse_dates(texts, "dmy") if is_date else texts.cast(pl.Float64, strict=False)
        return read[0] is not None and 0 < 2 * read.null_count() <= len(cells)

    def _category(self, column: str, value: str, is_whole: bool) -> Item:
        item, cells = Item(f"{column}={value}", column, value=value), self.data.overview()
        if marks_of(cells, item).any():
            return super()._category(column, value, is_whole)
        if value in self.quoted:
            return item
        # A slip that is taken for a value would make `a!=...` hold.
        if not is_whole or re.search(SIGN, value):
            raise OptionError(f"No row has {item.name!r}. If that is meant, quote the value.")
        own = column_of(cells, column).drop_nulls()
        for name in get_close_matches(value, set(self.columns) - {column}, cutoff=_NEAR):
            other = column_of(cells, name)
            if own.dtype == other.dtype == pl.String and own.is_in(other.implode()).any():
                raise UntestableError(
                    f"No row has {item.name!r}. Did you mean the column {name!r}? A comparison "
                    "of two columns stands alone. If you meant a value, quote it."
                )
        return item

    def side(self, text: str) -> list[Reading]:
        self.quoted = {unquoted(one) for one in re.findall(rf"=\s*({QUOTED})", text)}
        return super().side(text)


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
