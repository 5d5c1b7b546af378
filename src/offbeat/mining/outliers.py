"""`find_outliers`: from a source to findings."""

from collections.abc import Collection, Mapping
from typing import Any, Unpack

import polars as pl

from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.errors import LimitError
from offbeat.findings import Findings, Section
from offbeat.options.values import whole_number
from offbeat.outliers.explaining.peers import counted
from offbeat.outliers.fences import FEWEST
from offbeat.outliers.model import Names, checked_method
from offbeat.outliers.scoring import Request, Scores, score_rows
from offbeat.reading import ReadOptions
from offbeat.sources import read_sources
from offbeat.text.messages import Interface, worded

TOP = 20


def find_outliers(
    source: Any,
    *,
    method: str | None = None,
    by: Names | None = None,
    time: Names | None = None,
    baseline: Any = None,
    top: int | None = None,
    all: bool = False,
    threads: int | None = None,
    seed: int | None = None,
    max_results: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Findings:
    """Find the rows that are odd, each with its reasons.

    Args:
        source: Whatever `read` takes, or a LocalDataset.
        method: auto (the default), statistical, distance, density, categorical or contextual.
        by: The column or columns of an account, against which each of its rows is judged.
        time: The column or columns of a row's time, for bursts and odd hours in an account.
        baseline: Older data to learn from. The source is then only scored.
        top: How many of the flagged rows to list.
        all: Give every row in the source's order or, with `top`, the strangest, flagged or not.
    """
    run = Run.of(threads, seed, max_results)
    top = None if top is None else whole_number("--top", top)
    return odd_rows(source, run, method, by, time, baseline, top, bool(all), reading)


def odd_rows(
    source: Any, run: Run, method: str | None = None, by: Names | None = None,
    time: Names | None = None, baseline: Any = None, top: int | None = None, all: bool = False,
    reading: Mapping[str, Any] | None = None, skip: Collection[str] = (),
) -> Findings:  # fmt: skip
    """As `find_outliers`. The columns to `skip` were read, but are not to be judged."""
    method, reading = checked_method(method, by, time), reading or {}
    data, learnt = read_sources(source, baseline, reading, as_table=bool(by))
    wanted = min(top or (data.n_rows if all else TOP), data.n_rows)
    if all:
        check_size(wanted, run)
    scores = score_rows(data, learnt, Request(method, by, time, all, skip), run)
    most = None if all and not top else min(wanted, run.max_results)
    frame, flagged = scores.strangest(most, flagged_only=not all)
    check_size(min(wanted, flagged), run)
    return conclude(
        data, data if learnt is None else learnt, scores, frame, flagged, method, top, all, run
    )


def conclude(
    data: Minable, learnt: Minable, scores: Scores, frame: pl.DataFrame, flagged: int, method: str,
    top: int | None, all: bool, run: Run,
) -> Findings:  # fmt: skip
    """Wrap up the listed rows. `learnt` is the baseline, or else `data` itself."""
    model = scores.model
    if not all:
        frame = frame.with_columns(evidence=pl.lit("significant"))
    parameters = {
        "method": method,
        "by": list(getattr(model, "by", ())) or None,
        "time": list(getattr(model, "time", ())) or None,
        "baseline": None if learnt is data else learnt.name,
        "threshold": model.threshold,
        "flagged": flagged,
        "top": top,
        "all": bool(all),
        "seed": run.seed,
    }
    notes = (
        *(worded(n, Interface.COMMAND) for n in scores.notes),
        _summary(data, learnt, flagged, frame.height, bool(all)),
    )
    return Findings.of("outliers", data, [Section("outliers", frame, parameters, notes)])


def check_size(rows: int, run: Run) -> None:
    if rows > run.max_results:
        raise LimitError(
            f"There would be {rows:,} results, past --max-results {run.max_results:,}. "
            "Raise it, or ask for fewer with --top."
        )


def _summary(data: Minable, learnt: Minable, flagged: int, listed: int, every: bool) -> str:
    noun = "rows" if data.layout == "table" else "baskets"
    rows = counted(data.n_rows, noun)
    against = (
        "" if data is learnt else f" against the {counted(learnt.n_rows, noun)} of the baseline"
    )
    if flagged:
        more = f" For the other {flagged - listed:,}, use --top or --all."
        return f"Flagged {flagged:,} of {rows}{against}." + (
            more * (not every and flagged > listed)
        )
    if learnt.n_rows < FEWEST:
        return f"Nothing is flagged: it takes at least {FEWEST} {noun} to tell what is usual."
    hint = "" if every else " --all --top 10 ranks the least ordinary all the same."
    return f"Nothing is flagged: of {rows}{against}, none is odder than chance explains.{hint}"
