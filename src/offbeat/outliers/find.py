"""`find_outliers`: from a source to findings."""

from typing import Any

import polars as pl

from offbeat.findings import Findings, Section
from offbeat.outliers.model import fit_table
from offbeat.reading import read
from offbeat.running import Run


def find_outliers(
    source: Any,
    *,
    method: str | None = None,
    top: int | None = None,
    all: bool = False,
    by: Any = None,
    time: Any = None,
    baseline: Any = None,
    threads: int | None = None,
    seed: int | None = None,
    max_results: int | None = None,
    **reading: Any,
) -> Findings:
    run = Run.of(threads, seed, max_results)
    data = read(source, **reading)
    names = [c.name for c in data.columns if c.chosen and c.kind in ("category", "number", "date")]
    table = (
        pl.DataFrame([data.table.get_column(n) for n in names])
        if data.layout == "table"
        else pl.DataFrame({"size": data.rows.lengths})
    )
    verdicts = fit_table(table, method or "auto", run).score(table, run, own=True)
    if all:
        frame = verdicts.frame()
    else:
        rows = verdicts.strangest(min(top or 20, int(verdicts.flagged.sum())))
        frame = verdicts.frame(rows, pictures=True).with_columns(evidence=pl.lit("significant"))
    return Findings.of("outliers", data, [Section("outliers", frame, {"method": method or "auto"})])
