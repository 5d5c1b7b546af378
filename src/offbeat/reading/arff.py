"""Weka's ARFF, with dense or sparse rows."""

import csv
import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from offbeat.errors import InputError
from offbeat.reading.limits import check_filled
from offbeat.reading.options import Settings
from offbeat.reading.records import Baskets, Cells, Records, as_lists, flatten
from offbeat.reading.text import per_distinct
from offbeat.reading.wording import counted, quoted

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)")
_CELL = rf"""(?:{_QUOTED}|[^,])*,"""


@dataclass(frozen=True)
class _Attribute:
    name: str
    values: tuple[str, ...] | None  # of a nominal attribute

    @property
    def zero(self) -> str:
        """What a sparse row means by leaving the attribute out."""
        return self.values[0] if self.values else "0"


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
    lines, numbers = lines.filter(rows), rows.arg_true() + len(head) + 1
    if lines.str.starts_with("{").any():
        return _sparse(lines, numbers, attributes, settings)
    lists = _split(lines)
    if (wrong := lists.list.len() != len(attributes)).any():
        place = wrong.arg_true()[0]
        raise InputError(
            f"Line {numbers[place]:,} has {counted(len(lists[place]), 'value')} for "
            f"{counted(len(attributes), 'attribute')}."
        )
    return _cells(attributes, per_distinct(flatten(lists)[1], _unquote))


def _attribute(line: str, number: int) -> _Attribute:
    found = _ATTRIBUTE.match(line)
    if found is None or found[2].lower().startswith("relational"):
        raise InputError(f"Line {number:,} is not an attribute that can be read: {quoted(line)}.")
    name = found[1]
    if name[0] in "'\"":
        name = re.sub(r"\\(.)", r"\1", name[1:-1])
    if not found[2].startswith("{"):
        return _Attribute(name, None)
    listed = [found[2][1:].rpartition("}")[0]]
    values = next(csv.reader(listed, quotechar="'", escapechar="\\", skipinitialspace=True), [])
    return _Attribute(name, tuple(value.strip().strip('"') for value in values))


def _split(lines: pl.Series) -> pl.Series:
    """Split at the commas outside quotes. Cells keep their quotes."""
    if not lines.str.contains("['\"]").any():
        return lines.str.split(",")
    return (lines + ",").str.extract_all(_CELL).list.eval(pl.element().str.strip_suffix(","))


def _unquote(cells: pl.Series) -> pl.Series:
    bare = cells.str.strip_chars().str.replace(r"""^'(.*)'$|^"(.*)"$""", "${1}${2}")
    return bare.str.replace_all(r"\\[nrt]", " ").str.replace_all(r"""\\([\\'"%])""", "${1}")


def _cells(attributes: list[_Attribute], flat: pl.Series) -> Cells:
    columns = [flat.gather_every(len(attributes), place) for place in range(len(attributes))]
    cells = Cells.named([attribute.name for attribute in attributes], columns)
    pairs = zip(cells.frame.columns, attributes, strict=True)
    return replace(cells, nominal=frozenset(name for name, one in pairs if one.values))


def _sparse(
    lines: pl.Series, numbers: pl.Series, attributes: list[_Attribute], settings: Settings
) -> Records:
    inner = lines.str.extract(r"^\{(.*)\}$").str.strip_chars()
    lengths, entries = flatten(_split(inner).list.filter(pl.element().str.strip_chars() != ""))
    owners = np.repeat(np.arange(len(lines)), lengths)
    fields = entries.str.extract_groups(r"^\s*(\d+)\s+(\S.*)$").struct.unnest()
    places = fields["1"].cast(pl.Int64, strict=False).fill_null(len(attributes)).to_numpy()
    if wrong := [*inner.is_null().arg_true()[:1], *owners[places >= len(attributes)][:1]]:
        raise InputError(
            f"Line {numbers[int(min(wrong))]:,} is not a sparse row such as {{0 1, 5 yes}} with "
            f"indices below {len(attributes):,}."
        )
    values = per_distinct(fields["2"], _unquote)
    binary = all(a.zero == "0" for a in attributes) and values.is_in(["0", "1"]).all()
    if binary and settings.layout in (None, "onehot") and not (settings.columns or settings.ignore):
        held = (values == "1").to_numpy()
        names = pl.Series([attribute.name for attribute in attributes]).gather(places[held])
        return Baskets(as_lists(np.bincount(owners[held], minlength=len(lines)), names), (), True)
    check_filled(len(lines), len(attributes))
    zeros = pl.Series([attribute.zero for attribute in attributes])
    picks = np.tile(np.arange(len(zeros)), len(lines))
    picks[owners * len(zeros) + places] = len(zeros) + np.arange(len(values))
    return _cells(attributes, pl.concat([zeros, values.alias("")]).gather(picks))
