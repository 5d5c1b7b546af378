"""Weka's ARFF, with dense and sparse rows.

As in Weka, values are separated by commas or white space, may be quoted either way, and end at a
`%`, which starts a comment.
"""

import re
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import polars as pl

from offbeat.data.arrays import Ints
from offbeat.data.origins import numbered
from offbeat.errors import InputError
from offbeat.reading.formats.grid import line_error
from offbeat.reading.formats.values import series_of
from offbeat.reading.limits import check_filled
from offbeat.reading.options import Settings
from offbeat.reading.records import Cells, Declared, ItemLists, Records, as_lists, flatten
from offbeat.reading.text import per_distinct
from offbeat.text.wording import counted, quoted

# A line is split into Weka's tokens or, where that gives the wrong number, at its commas.
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = rf"{_QUOTED}|%.*|[{{}}]|[^\s,%{{}}]+"
_BETWEEN_COMMAS = rf"""\s*(?:{_QUOTED})?[^,]*,"""
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# Java's patterns for dates, longest first, as `strptime` has them.
_DATE_FIELDS = {
    **{"y{3,}|y(?!y)": "%Y", "yy": "%y", "M{4,}": "%B", "MMM": "%b", "M+": "%m", "d+": "%d"},
    **{"D+": "%j", "E{4,}": "%A", "E+": "%a", "H+": "%H", "h+": "%I", "m+": "%M", "s+": "%S"},
    **{"S+": "%f", "a+": "%p", "Z+|X+": "%z", "z+": "%Z"},
}


@dataclass(frozen=True)
class _Attribute:
    name: str
    declared: Declared = Declared.NOTHING
    zero: str = "0"  # what a sparse row means by leaving the attribute out
    date_format: str | None = None


def read_arff(text: str, settings: Settings) -> Records:
    data = re.search(r"(?im)^[ \t]*@data\b.*\n?", text)
    if data is None:
        raise InputError("It has no @data line, which an ARFF file needs.")
    head = text[: data.start()].split("\n")
    attributes = [
        _attribute(line.strip(), number)
        for number, line in enumerate(head, 1)
        if line.strip().lower().startswith("@attribute")
    ]
    if not attributes:
        raise InputError("It has no @attribute line, which an ARFF file needs.")
    lines = pl.Series([text[data.end() :]]).str.split("\n").explode(empty_as_null=False)
    lines = lines.str.strip_chars()
    rows = (lines != "") & ~lines.str.starts_with("%")
    lines, numbers = lines.filter(rows), rows.arg_true().to_numpy() + len(head) + 1

    width, sparse = len(attributes), lines.str.starts_with("{").to_numpy()
    dense = _dense(lines.filter(~sparse), numbers[~sparse], width)
    owners, places, values = _sparse(lines.filter(sparse), numbers[sparse], width)
    binary = all(a.zero == "0" for a in attributes) and values.is_in(["0", "1"]).all()
    binary = binary and bool(sparse.any()) and dense.is_in(["0", "1"]).all()
    owners = np.flatnonzero(sparse)[owners]
    if sparse.any():  # from here on, a dense row is a sparse one that leaves nothing out
        owners = np.append(owners, np.repeat(np.flatnonzero(~sparse), width))
        places = np.append(places, np.tile(np.arange(width), len(dense) // width))
        values = pl.concat([values, dense])
    if binary and settings.layout in (None, "onehot") and not (settings.columns or settings.ignore):
        held = np.flatnonzero((values == "1").to_numpy())
        held = held[np.argsort(owners[held], kind="stable")]
        names = pl.Series([attribute.name for attribute in attributes]).gather(places[held])
        lists = as_lists(np.bincount(owners[held], minlength=len(lines)), names)
        return ItemLists(lists, onehot=True, origins=numbered("line", numbers))
    if sparse.any():
        check_filled(len(lines), width)
        picks = np.tile(np.arange(width), len(lines))
        picks[owners * width + places] = width + np.arange(len(values))
        dense = pl.concat([pl.Series([one.zero for one in attributes]), values]).gather(picks)
    columns = [
        _typed(dense.gather_every(width, place), attribute, numbers)
        for place, attribute in enumerate(attributes)
    ]
    cells = Cells.named([a.name for a in attributes], columns, [a.declared for a in attributes])
    return replace(cells, origins=numbered("line", numbers))


def _attribute(line: str, number: int) -> _Attribute:
    match [token for token in re.findall(_TOKEN, line)[1:] if not token.startswith("%")]:
        case [name, "{", first, *_]:
            return _Attribute(
                _unquoted(name), Declared.CATEGORY | Declared.VERBATIM, _unquoted(first)
            )
        case [name, kind, *_] if kind.lower() == "string":
            return _Attribute(_unquoted(name), Declared.VERBATIM, "")
        case [name, kind, *pattern] if kind.lower() == "date":
            form = _date_format(" ".join(map(_unquoted, pattern)), number) if pattern else None
            return _Attribute(_unquoted(name), zero="", date_format=form)
        case [name, kind, *_] if kind.lower() != "relational":
            return _Attribute(_unquoted(name))
    raise line_error(number, f"is not an attribute that can be read: {quoted(line)}.")


def _date_format(pattern: str, number: int) -> str:
    def translated(found: re.Match[str]) -> str:
        piece = found[0]
        if not piece.isalpha():
            return (piece.strip("'") or "'").replace("%", "%%")
        for field, code in _DATE_FIELDS.items():
            if re.fullmatch(field, piece):
                return code
        raise line_error(number, f"has a date format with {piece!r}, which cannot be read.")

    return re.sub(r"'[^']*'|([a-zA-Z])\1*|%", translated, pattern)


def _unquoted(token: str) -> str:
    if not re.fullmatch(_QUOTED, token):
        return token

    def meant(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 8)) if escape[1] else _ESCAPES.get(escape[2], escape[2])

    return re.sub(r"\\(?:([0-3]?[0-7]{1,2})|(.))", meant, token[1:-1])


def _values(tokens: pl.Series) -> pl.Series:
    def unquoted(distinct: pl.Series) -> pl.Series:
        return pl.Series([_unquoted(token.strip()) for token in distinct], dtype=pl.String)

    return (per_distinct(tokens, unquoted) if tokens.str.contains("['\"]").any() else tokens).alias(
        ""
    )


def _tokens(lines: pl.Series, numbers: Ints) -> pl.Series:
    """Split lines, less their comments and a weight of 1 at their end."""
    tokens = lines.str.extract_all(_TOKEN).list.filter(~pl.element().str.starts_with("%"))
    size, weight = tokens.list.len(), tokens.list.get(-2, null_on_oob=True)
    weighted = ((size > 3) & (tokens.list.get(-3, null_on_oob=True) == "{")).fill_null(False)
    for place in (weighted & weight.cast(pl.Float64, strict=False).ne_missing(1)).arg_true()[:1]:
        raise line_error(numbers[place], "gives its row a weight, which cannot be read.")
    return pl.select(
        pl.lit(tokens).list.head(pl.lit(size - 3 * weighted.cast(size.dtype)))
    ).to_series()


def _dense(lines: pl.Series, numbers: Ints, width: int) -> pl.Series:
    """Give the rows' values end to end."""
    lists = lines.str.split(",")
    if lines.str.contains(r"""['"%{\s]""").any() or (lists.list.len() != width).any():
        # Weka would refuse a bare `New York` or an empty cell, but commas leave no doubt of them.
        cells = (lines + ",").str.extract_all(_BETWEEN_COMMAS)
        cells = cells.list.eval(pl.element().str.strip_suffix(","))
        tokens = _tokens(lines, numbers)
        fits = (tokens.list.len() == width) | (cells.list.len() != width)
        lists = pl.select(pl.when(fits).then(tokens).otherwise(cells)).to_series()
    for place in (lists.list.len() != width).arg_true()[:1]:
        raise line_error(
            numbers[place],
            f"has {counted(len(lists[place]), 'value')} for {counted(width, 'attribute')}.",
        )
    return _values(flatten(lists)[1])


def _sparse(lines: pl.Series, numbers: Ints, width: int) -> tuple[Ints, Ints, pl.Series]:
    """Give the row, the attribute and the value of each entry."""
    tokens = _tokens(lines, numbers)
    wrong = ((tokens.list.len() % 2 == 1) | (tokens.list.last() != "}")).arg_true().to_numpy()
    if not len(wrong):
        lengths, entries = flatten(tokens.list.filter(~pl.element().is_in(["{", "}"])))
        owners = np.repeat(np.arange(len(lines)), lengths)[::2]
        places = entries.gather_every(2).cast(pl.UInt32, strict=False).fill_null(width).to_numpy()
        wrong = owners[places >= width]
    if len(wrong):
        raise line_error(
            numbers[wrong[0]],
            f"is not a sparse row such as {{0 1, 5 yes}} with indices below {width:,}.",
        )
    return owners, places.astype(np.int64), _values(entries.gather_every(2, 1))


def _typed(cells: pl.Series, attribute: _Attribute, numbers: Ints) -> pl.Series:
    if (form := attribute.date_format) is None:
        return cells
    year = "" if re.search("%[Yy]", form) else "1970 "  # where a time of day alone is kept

    def parsed(text: str) -> datetime | None:
        if text.strip() in ("", "?"):
            return None
        try:
            return datetime.strptime(year + text, ("%Y " if year else "") + form)
        except (ValueError, re.error):
            raise line_error(
                numbers[(cells == text).arg_true()[0]],
                f"has {quoted(text)}, which is not in the date format of {quoted(attribute.name)}.",
            ) from None

    if "%z" in form:  # a typed column has one zone, where text has an offset in each cell
        return per_distinct(cells, lambda texts: series_of(list(map(parsed, texts))))
    return per_distinct(cells, lambda texts: pl.Series(map(parsed, texts), dtype=pl.Datetime("us")))
