"""One finding of a report, as plain values: its words, its numbers and its picture."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from string import Formatter
from typing import Any

import polars as pl

from offbeat.findings.description import Context, Description
from offbeat.findings.pictures import Bar, Bars, Pairs, Picture
from offbeat.present import remarks
from offbeat.present.charts import Json

_UNREMARKED = ("score", "stands_for")  # the terminal's shorthand; a page has them under details
_NOT_MEASURES = ("row", "rank", "line", "record", "index")


def counts_of(kind: Description, frame: pl.DataFrame) -> dict[str, str]:
    """Give the fields that count rows, with their meanings."""
    return {name: one.meaning for name, one in kind.fields.items() if one.meaning and name in frame}


def numbers_of(kind: Description, frame: pl.DataFrame) -> list[str]:
    """Name the fields of numbers, the counts first."""
    numbers = (name for name, dtype in frame.schema.items() if dtype.is_numeric())
    others = (name for name in numbers if name not in (*kind.item_fields, *_NOT_MEASURES))
    return list(dict.fromkeys([*counts_of(kind, frame), *others]))


def entry(kind: Description, finding: Json, numbers: list[str], context: Context) -> Json:
    said = {name: value for name, value in finding.items() if name not in _UNREMARKED}
    is_ordinary = finding.get("flagged") is False
    picture = kind.shown(finding, context)
    made = {
        "text": finding["text"],
        "mark": "not flagged"
        if is_ordinary
        else remarks.caution(finding) or finding.get("evidence"),
        "remarks": remarks.remarks(kind, said, context.parameters.get("unit") or ()),
        "reasons": remarks.further_reasons(finding),
        "numbers": [_rounded(finding[name]) for name in numbers],
        "named": _named(kind, finding, context),
        "picture": plain(picture),
        "morePictures": picture and plain(picture.more),
    }
    return {name: value for name, value in made.items() if value}


def _named(kind: Description, finding: Mapping[str, Any], context: Context) -> dict[str, str]:
    """Word the items that the meanings of counts name."""
    meanings = (one.meaning for one in kind.fields.values() if one.meaning and "{" in one.meaning)
    names = (name for text in meanings for _, name, *_ in Formatter().parse(text) if name)
    return {
        name: context.having(finding[name]) if name in finding else f"with the {name} of them"
        for name in names
    }


def _rounded(value: float | None) -> float | None:
    """Keep six digits, and the cents of a sum. More would double the size of a long page."""
    if not isinstance(value, float):
        return value
    return float(f"{value:.6g}") if abs(value) < 1e4 else round(value, 2)


def plain(value: Any) -> Any:
    """Turn a picture into what page/pictures.js draws. What is empty or false is left out."""
    if isinstance(value, list | tuple):
        return [plain(inner) for inner in value]
    if not is_dataclass(value):
        return value
    own = {one.name: plain(getattr(value, one.name)) for one in fields(value) if one.name != "more"}
    if isinstance(value, Bar):
        own |= {
            "length": _rounded(value.length),
            "interval": [*map(_rounded, value.interval or ())],
        }
    if isinstance(value, Picture):
        own["form"] = type(value).__name__
    if isinstance(value, Bars | Pairs):
        own["span"] = value.span
    return {name: one for name, one in own.items() if not (one is False or one in (None, "", []))}
