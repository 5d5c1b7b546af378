"""Put the report together: one file, with nothing to fetch."""

import base64
import gzip
import hashlib
import json
from collections import Counter
from importlib.metadata import distribution, version
from importlib.resources import files
from pathlib import PurePath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from offbeat.findings import disclosure
from offbeat.findings.json_format import strict
from offbeat.findings.result import Result
from offbeat.present.contents import contents
from offbeat.text.messages import Interface, worded
from offbeat.text.printable import printable

# Inside a script element, these could end it or start a comment.
_IN_SCRIPT = str.maketrans({"<": "\\u003c", ">": "\\u003e", "&": "\\u0026"})
_FILE_OPTIONS = ("baseline", "known", "groups", "findings")


def fill(template: str, **values: Any) -> str:
    templates = Environment(
        loader=PackageLoader("offbeat.present", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"printable": printable, "whole": "{:,}".format}
    return templates.get_template(template).render(values)


def render(found: Result) -> str:
    """Give the report's HTML."""
    page = contents(found)
    data = json.dumps(strict(page), ensure_ascii=False, separators=(",", ":"))
    assets = files("offbeat.present") / "page"
    script = (assets / "report.js").read_text("utf-8")
    plotly = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    return fill(
        "report.html",
        found=found,
        unit=found.context.rows,
        page=page,
        tally=_tally(found),
        notes=disclosure.notes_of(found),
        holds=worded(disclosure.summary(found, with_rows=True), Interface.COMMAND),
        settings=_settings(found),
        data=data.translate(_IN_SCRIPT),
        style=(assets / "report.css").read_text("utf-8"),
        script=script,
        hashes=[_hash(script.encode()), _hash(plotly)],
        # Packed, it is a third of the size, and the browser shows the text before unpacking it.
        plotly=base64.b64encode(gzip.compress(plotly, 6, mtime=0)).decode(),
        licence=_plotly_licence(),
        version=version("offbeat"),
    )


def _hash(script: bytes) -> str:
    return base64.b64encode(hashlib.sha256(script).digest()).decode()


def _plotly_licence() -> str:
    texts = map(distribution("plotly").read_text, ("licenses/LICENSE.txt", "LICENSE.txt"))
    return next(filter(None, texts), "The MIT licence.")


def _tally(found: Result) -> dict[str, int]:
    field = "verdict" if found.kind == "check" else "evidence"
    marks: Counter[str] = Counter()
    for section in found.sections:
        if field in section.frame:
            marks.update(dict(section.frame[field].drop_nulls().value_counts().rows()))
    order = ("significant", "weak", "holds", "fails", "unclear")
    return {mark: marks[mark] for mark in order if marks[mark]}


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
