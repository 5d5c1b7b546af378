"""Put the report together: one file, with nothing to fetch."""

import base64
import hashlib
import json
import math
from collections import Counter
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from itertools import accumulate
from pathlib import PurePath
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from offbeat.engine.local import LocalDataset
from offbeat.findings import disclosure
from offbeat.findings.json_format import strict
from offbeat.findings.result import Result
from offbeat.present.contents import contents
from offbeat.reading.records import ITEMS, column_of
from offbeat.text.messages import Interface, worded
from offbeat.text.printable import for_page
from offbeat.text.wording import counted

# Inside a script element, these could end it or start a comment.
_IN_SCRIPT = str.maketrans({"<": "\\u003c", ">": "\\u003e", "&": "\\u0026"})
_FILE_OPTIONS = ("baseline", "known", "groups", "findings")
_SCRIPTS = ("elements", "pictures", "cells", "downloads", "rows", "findings", "lists", "history")
_NAMED = 120  # characters of columns' names at the top, which must leave room for the findings


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("offbeat.present", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["printable"] = for_page
    return templates


def fill(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


def render(found: Result) -> str:
    """Give the report's HTML."""
    page = _safe(contents(found))
    data = json.dumps(page, ensure_ascii=False, separators=(",", ":"))
    assets = files("offbeat.present") / "page"
    script = "\n".join((assets / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    return fill(
        "report.html",
        found=found,
        page=page,
        facts=_facts(found),
        columns=" ".join(filter(None, [_period(found), _columns(found)])),
        set_aside=_set_aside(found),
        marks={one.get("mark") for section in page["sections"] for one in section["findings"]},
        reading=disclosure.notes_of(found),
        searching=dict.fromkeys(
            note for one in found.sections for note in one.worded_notes(Interface.COMMAND)
        ),
        holds=worded(disclosure.summary(found, with_rows=True), Interface.COMMAND),
        settings=_settings(found),
        data=data.translate(_IN_SCRIPT),
        style="".join((assets / f"{n}.css").read_text("utf-8") for n in ("report", "pictures")),
        script=script,
        hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=version("offbeat"),
    )


def _safe(value: Any) -> Any:
    """Make every text safe to show, and every number fit for JSON."""
    if isinstance(value, str):
        return for_page(value)
    if isinstance(value, list | tuple):
        return [_safe(inner) for inner in value]
    if isinstance(value, dict):
        return {key: _safe(inner) for key, inner in value.items()}
    return value if isinstance(value, int | float) and math.isfinite(value) else strict(value)


def _facts(found: Result) -> list[tuple[str, str]]:
    """Give the numbers at the top, each with its words."""
    noun, frames = found.context.sort.noun, [section.frame for section in found.sections]
    facts = [counted(found.data["rows"], noun)]
    if "passed" in found.data:
        facts.insert(0, "Passed the gate" if found.data["passed"] else "Failed the gate")
    # A scan may list none of the rows that it flags.
    told = [one for one in found.sections if one.frame.height or found.kind != "scan"]
    flagged = [n for one in told if isinstance(n := one.parameters.get("flagged"), int)]
    facts += [f"{n:,} of them flagged as unusual" for n in flagged[:1]]
    if all(frame["flagged"].all() for frame in frames if "flagged" in frame):
        facts.append(counted(len(found), "finding"))
    verdicts = Counter(word for frame in frames if "verdict" in frame for word in frame["verdict"])
    for word, plural in (("fails", "fail"), ("unclear", "unclear"), ("holds", "hold")):
        if word in verdicts:
            facts.append(f"{verdicts[word]:,} {word if verdicts[word] == 1 else plural}")
    return [(fact.partition(" ")[0], fact.partition(" ")[2]) for fact in facts]


def _period(found: Result) -> str:
    """Say which days a table covers, if it has a time that the page may hold."""
    if not (isinstance(data := found.dataset, LocalDataset) and data.sort.has_cells):
        return ""
    names = found.parameters.get("time") or data.schema["time"]
    if len(names) != 1 or names[0] not in {*found.allowed.rows} & {*data.table.columns}:
        return ""
    times = column_of(data.table, names[0]).drop_nulls()
    if times.dtype != pl.Datetime or times.is_empty():
        return ""
    first, last = times.gather([times.arg_min() or 0, times.arg_max() or 0]).dt.strftime(
        "%-d %B %Y"
    )
    if first == last:  # as times of day with no date are
        return ""
    return f"{names[0]} runs from {first} to {last}."


def _columns(found: Result) -> str:
    """Say what a row is made of."""
    names, sort = found.data.get("columns", []), found.context.sort
    if sort.has_cells and names:
        n_named = max(sum(end <= _NAMED for end in accumulate(len(n) + 2 for n in names)), 1)
        more = f" and {len(names) - n_named:,} more" if names[n_named:] else ""
        # The gate examines identifiers too.
        which = "Among the columns" if found.kind == "gate" else "The columns"
        return f"{which} that were examined: {', '.join(names[:n_named])}{more}."
    if sort.has_cells:
        return ""
    what = "events in order" if sort.is_ordered else "items that occur together"
    item = str(found.data.get("item", ITEMS))
    return (
        f"Each {sort.noun} is a list of {what}"
        + (f", from the column {item}" if item != ITEMS else "")
        + "."
    )


def _set_aside(found: Result) -> str:
    of_rows = (one for one in found.sections if not found.is_of_lines(one))
    counts = (found.context_of(section).n_counted for section in of_rows)
    n_rows, n_counted = found.data["rows"], min(counts, default=found.data["rows"])
    if n_counted == n_rows:
        return ""
    return (
        f"The patterns were found and counted in {n_counted:,} of the {found.context.rows}. "
        f"The other {n_rows - n_counted:,}, the holdout, were set aside to try them on."
    )


def _settings(found: Result) -> list[tuple[str, str]]:
    groups = [("reading", found.data["options"])]
    groups += [(section.kind, section.parameters) for section in found.sections]
    lines = [(title, _said(values)) for title, values in groups]
    return [line for line in lines if line[1]]


def _said(values: dict[str, Any]) -> str:
    said = []
    for name, value in strict(values).items():
        if value is None or value is False or value in ([], {}):
            continue
        if name in _FILE_OPTIONS and isinstance(value, str):
            value = PurePath(value).name  # the sender's folders are not the reader's business
        value = f"{value:.3g}" if isinstance(value, float) else value
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        said.append(f"{name.replace('_', '-')} {text}")
    return "; ".join(said)
