"""What the report holds, as plain values for its template and its script."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import polars as pl

from offbeat.findings import tables
from offbeat.findings.description import Description
from offbeat.findings.pictures import Picture
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.present import overviews, remarks
from offbeat.present.charts import Json
from offbeat.present.drawing import draw
from offbeat.present.samples import Sampler
from offbeat.text.messages import Interface
from offbeat.text.numbers import number, percent
from offbeat.text.printable import printable

# A page has to open at once and fit in an email. It says where it stops.
LISTED = 10_000  # findings in all
PICTURED = 300  # findings of a kind
SAMPLED = 100  # findings of a kind
SAMPLE_ROWS = 5

_SORTS = ("confidence", "lift", "score", "value", "p_value")
_SHARES = {"support", "confidence", "confidence_low", "confidence_high"}


def contents(found: Result) -> Json:
    sampler = Sampler.of(found)
    used: dict[int, int] = {}  # item ids, and their places in the page's own list
    sections, first = [], 0
    for section, listed in zip(found.sections, _shares(found), strict=True):
        frame = tables.described(found, section, 0, listed)
        findings = frame.to_dicts()
        kind = section.description
        counts = {name: f.meaning for name, f in kind.fields.items() if f.meaning and name in frame}
        measures = [name for name in _numbers(kind, frame) if name not in counts]
        main = set(kind.main_measures or measures)
        measures.sort(key=lambda name: name not in main)
        entries = [_entry(kind, one, [*counts, *measures], used) for one in findings]
        for entry, finding in zip(entries[:PICTURED], findings, strict=False):
            entry["picture"] = _drawn(kind.picture(finding, found.context))
        for place, entry in enumerate(entries[:SAMPLED] if sampler else ()):
            assert sampler
            entry["sample"] = _sample(sampler, first + place)
        sections.append(
            {
                "kind": section.kind,
                "title": kind.title,
                "tells": kind.tells,
                "total": section.frame.height,
                "empty": section.when_empty,
                "notes": [printable(note) for note in section.worded_notes(Interface.COMMAND)],
                "omits": _omits(section, listed, sampler is not None),
                "rowsTitle": kind.records_title(found.context, checked=found.kind == "check"),
                "counts": list(counts.values()),
                "measures": [name.replace("_", " ") for name in measures],
                "main": len(main.intersection(measures)),
                "overviews": _overviews(found, section, findings),
                "findings": entries,
            }
        )
        first += section.frame.height
    items = found.items.frame[list(used)] if used else found.items.frame.clear()
    labels = zip(items["label"].fill_null(items["name"]), items["column"], strict=True)
    usual = None
    if found.dataset is not None and found.kind != "check":  # check keeps only its own items
        usual = overviews.commonest(found.dataset, found.allowed.rows)
    return {
        "sections": sections,
        "items": [[printable(label), column and printable(column)] for label, column in labels],
        "usual": _drawn(usual),
    }


def _shares(found: Result) -> list[int]:
    """Share the page among the sections; what a short one leaves goes to the long ones."""
    sizes = [section.frame.height for section in found.sections]
    room = LISTED
    for done, i in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        sizes[i] = min(sizes[i], room // (len(sizes) - done))
        room -= sizes[i]
    return sizes


def _numbers(kind: Description, frame: pl.DataFrame) -> list[str]:
    """Name the fields of numbers that neither the sentence nor its remarks give."""
    return [
        name
        for name, dtype in frame.schema.items()
        if dtype.is_numeric()
        and name not in (*kind.item_fields, "row")
        and (name == "score" or not remarks.is_remarked(name))
    ]


def _entry(
    kind: Description, finding: Mapping[str, Any], fields: list[str], used: dict[int, int]
) -> Json:
    ids = (finding.get(name) for name in kind.item_fields)
    flat = (item for one in ids for item in (one if isinstance(one, list) else [one]))
    keys = {name: finding.get(name) for name in _SORTS}
    keys["size"] = finding.get(kind.size)
    entry = {
        "text": printable(finding["text"]),
        "mark": remarks.caution(finding) or finding.get("evidence"),
        "remarks": remarks.remarks(kind, finding),
        "reasons": [printable(reason) for reason in remarks.further_reasons(finding)],
        "items": [used.setdefault(item, len(used)) for item in flat if item is not None],
        "column": printable(finding.get("column") or ""),
        "keys": {name: _key(key) for name, key in keys.items() if key is not None and key == key},
        "numbers": [_written(name, finding[name]) for name in fields],
    }
    return {name: value for name, value in entry.items() if value}


def _key(value: float) -> float:
    return max(-1e308, min(float(f"{value:.10g}"), 1e308))


def _written(name: str, value: float | None) -> str:
    if value is None or value != value:
        return "–"
    if value == 0 and name in ("p_value", "fisher_p"):
        return "< 1e-300"
    return percent(value) if name in _SHARES else number(value)


def _drawn(picture: Picture | None) -> Json | None:
    return vars(chart) if picture and (chart := draw(picture)).data else None


def _sample(sampler: Sampler, i: int) -> Json:
    sample = asdict(sampler.sample(i, SAMPLE_ROWS))
    sample["header"] = [printable(name) for name in sample["header"]]
    sample["rows"] = [[printable(cell) for cell in row] for row in sample["rows"]]
    return sample


def _overviews(found: Result, section: Section, findings: list[Json]) -> list[Json]:
    names = section.description.overviews if len(findings) > 1 else ()
    charts = (
        overviews.OVERVIEWS[name](findings, section.frame.height, found.items) for name in names
    )
    return [vars(chart) for chart in charts if chart.data]


def _omits(section: Section, listed: int, has_rows: bool) -> str:
    total = section.frame.height
    said = []
    if listed < total:
        said.append(
            f"This page lists the first {listed:,} of {total:,} and omits the other "
            f"{total - listed:,}; a .csv, .json or .parquet file holds them all."
        )
    if listed > PICTURED:
        said.append(f"Pictures are omitted after the first {PICTURED}.")
    if has_rows and listed > SAMPLED:
        said.append(f"Source rows are omitted after the first {SAMPLED}.")
    return " ".join(said)
