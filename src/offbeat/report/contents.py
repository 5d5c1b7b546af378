"""What the report holds, as plain values for its template and its script."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import polars as pl

from offbeat.findings import Findings, Section, remarks, tables
from offbeat.findings.samples import Sampler
from offbeat.findings.section import ITEM_FIELDS
from offbeat.report import overviews
from offbeat.report.charts import Json, Picture, percent
from offbeat.report.patterns import picture, unit
from offbeat.text.printable import printable

# A page has to open at once and fit in an email. It says where it stops.
LISTED = 10_000  # findings in all
PICTURED = 300  # findings of a kind
SAMPLED = 100  # findings of a kind
SAMPLE_ROWS = 5

_RULE = {"antecedent_count": "meet the condition", "usual_count": "of them have the usual"}
_COUNTS = {
    "itemsets": {"count": "have all the items"},
    "rare": {
        "count": "have all the items",
        "min_item_count": "have the rarest of them",
        "max_item_count": "have the commonest of them",
    },
    "rules": {
        "antecedent_count": "meet the condition",
        "count": "of them have the outcome",
        "consequent_count": "have the outcome overall",
        "known_count": "have a known outcome",
    },
    "anomalies": _RULE
    | {
        "other_count": "of them deviate",
        "anomaly_count": "of those have the anomaly",
        "overlap_count": "have the usual and the anomaly",
    },
    "exceptions": _RULE
    | {
        "unless_count": "meet the condition and the “unless”",
        "exception_count": "of those lack the usual",
        "instead_count": "have what happens instead",
        "reference_count": "meet the “unless” overall",
        "reference_exception_count": "of those lack the usual",
    },
    "negative": {
        "left_count": "have the first",
        "right_count": "have the second",
        "count": "have both",
    },
    "outliers": {},
}
_SIZE = {"anomalies": "anomaly_count", "exceptions": "exception_count"}
_SORTS = ("confidence", "lift", "score", "value", "p_value")
_MAIN = {"support", *_SORTS}  # a rule's measures that are shown without a further click
_SHARES = {"support", "confidence", "confidence_low", "confidence_high"}


def contents(found: Findings) -> Json:
    sampler = Sampler.of(found)
    used: dict[int, int] = {}  # item ids, and their places in the page's own list
    sections, first = [], 0
    for section, listed in zip(found.sections, _shares(found), strict=True):
        frame = tables.described(found, section, 0, listed)
        findings = frame.to_dicts()
        counts = {name: label for name, label in _COUNTS[section.kind].items() if name in frame}
        measures = [name for name in _numbers(frame) if name not in counts]
        main = _MAIN if section.kind == "rules" else set(measures)
        measures.sort(key=lambda name: name not in main)
        entries = [_entry(section.kind, one, [*counts, *measures], used) for one in findings]
        for entry, finding in zip(entries[:PICTURED], findings, strict=False):
            entry["picture"] = _plain(picture(found, section.kind, finding))
        for place, entry in enumerate(entries[:SAMPLED] if sampler else ()):
            assert sampler
            entry["sample"] = _sample(sampler, first + place)
        title, tells = remarks.HEADINGS[section.kind]
        sections.append(
            {
                "kind": section.kind,
                "title": title,
                "tells": tells,
                "total": section.frame.height,
                "empty": section.when_empty,
                "notes": [printable(note) for note in section.notes],
                "omits": _omits(section, listed, sampler is not None),
                "rowsTitle": _rows_title(found, section.kind),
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
        "usual": _plain(usual),
    }


def _shares(found: Findings) -> list[int]:
    """Share the page among the sections; what a short one leaves goes to the long ones."""
    sizes = [section.frame.height for section in found.sections]
    room = LISTED
    for done, i in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        sizes[i] = min(sizes[i], room // (len(sizes) - done))
        room -= sizes[i]
    return sizes


def _numbers(frame: pl.DataFrame) -> list[str]:
    """Name the fields of numbers that neither the sentence nor its remarks give."""
    return [
        name
        for name, dtype in frame.schema.items()
        if dtype.is_numeric()
        and name not in (*ITEM_FIELDS, "row")
        and (name == "score" or not remarks.is_remarked(name))
    ]


def _entry(kind: str, finding: Mapping[str, Any], fields: list[str], used: dict[int, int]) -> Json:
    ids = (finding.get(name) for name in ITEM_FIELDS)
    flat = (item for one in ids for item in (one if isinstance(one, list) else [one]))
    keys = {name: finding.get(name) for name in _SORTS}
    keys["size"] = finding.get(_SIZE.get(kind, "count"))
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
    return percent(value) if name in _SHARES else remarks.number(value)


def _plain(drawn: Picture | None) -> Json | None:
    return vars(drawn) if drawn and drawn.data else None


def _sample(sampler: Sampler, i: int) -> Json:
    sample = asdict(sampler.sample(i, SAMPLE_ROWS))
    sample["header"] = [printable(name) for name in sample["header"]]
    sample["rows"] = [[printable(cell) for cell in row] for row in sample["rows"]]
    return sample


def _rows_title(found: Findings, kind: str) -> str:
    if kind == "outliers":
        return "As it is in the source"
    breaks = found.kind == "check" and kind == "rules"
    return f"{unit(found).title()} {'that break it' if breaks else 'behind it'}"


def _overviews(found: Findings, section: Section, rules: list[Json]) -> list[Json | None]:
    if section.kind != "rules" or len(rules) < 2:
        return []
    drawn = [overviews.scatter(rules, section.frame.height), overviews.graph(rules, found.items)]
    return [_plain(one) for one in drawn if one.data]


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
