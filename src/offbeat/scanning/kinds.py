"""Run each kind of search at a size that the data can afford."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Unpack

from offbeat.errors import LimitError, OptionError
from offbeat.findings import Findings, Section
from offbeat.mining import anomalies, exceptions, negative, rare, rules
from offbeat.mining.narrowing import BUDGET, affordable_length, default_min_count
from offbeat.mining.scope import FocusOptions, Scope, refuse_unknown
from offbeat.mining.thresholds import of_rows
from offbeat.outliers import find_outliers
from offbeat.scanning.stories import Stories
from offbeat.stats.significance import ALPHA

TOP = 3
_CANDIDATES = 10  # looked at for each finding listed
_FLOOD = 1_000_000  # past this many bare findings, a shorter search says more


def scan(
    source: Any,
    *,
    by: str | Sequence[str] | None = None,
    time: str | Sequence[str] | None = None,
    **options: Unpack[FocusOptions],
) -> Findings:
    """Say what is usual in the data and what is not. `top` is the most of each kind.

    >>> baskets = [["bread", "butter"]] * 27 + [["bread", "jam"]] * 3 + [["tea"]] * 20
    >>> scan(baskets)[1]["text"]
    'If bread, usually butter (27 of 30). When not, jam (3 of 3).'
    """
    refuse_unknown(scan, options)
    if time and not by:
        raise OptionError("--time orders each account's rows, so it needs --by.")
    if by and not options.get("layout"):
        options["layout"] = "table"
    scope = Scope.of(scan, source, options)
    top = scope.top or TOP
    running: dict[str, Any] = {
        name: options.get(name) for name in ("threads", "seed", "max_results")
    }
    outliers = find_outliers(scope.data, by=by, time=time, top=top, **running)

    shared: dict[str, Any] = {
        **running,
        **{name: options.get(name) for name in ("target", "exclude", "value")},
        "known": scope.known and scope.known.saved,
        "top": min(top * _CANDIDATES, top + 200),
        "alpha": ALPHA / 5,  # the five kinds that are tested share it
    }
    least = default_min_count(scope, budget=BUDGET / 2)
    length = affordable_length(scope, least, BUDGET / 2)
    stories = Stories(scope, top)
    sections = [
        stories.choose(pattern, section)
        for pattern, section in [
            (rules.PATTERN, rules.find_rules(scope.data, **shared).sections[0]),
            (anomalies.PATTERN, _narrowed(anomalies.find_anomalies, scope, least, length, shared)),
            (
                exceptions.PATTERN,
                _narrowed(exceptions.find_exceptions, scope, None, length, shared),
            ),
            (rare.PATTERN, rare.find_rare(scope.data, **shared).sections[0]),
            (negative.PATTERN, negative.find_negative(scope.data, **shared).sections[0]),
        ]
    ]
    parameters = {**scope.parameters, "top": top, "by": by, "time": time}
    del parameters["all"]
    return Findings.of("scan", scope.data, [*sections, *outliers.sections], parameters)


def _narrowed(
    miner: Callable[..., Findings], scope: Scope, least: int | None, length: int,
    shared: dict[str, Any],
) -> Section:  # fmt: skip
    """Shorten X until the findings are no flood."""
    for longest in range(length, 0, -1):
        limit = min(scope.run.max_results, _FLOOD) if longest > 1 else scope.run.max_results
        options = shared | {"min_count": least, "max_antecedent": longest, "max_results": limit}
        try:
            [section] = miner(scope.data, **options).sections
            break
        except LimitError:
            if longest == 1:
                raise
    if longest == 3:
        return section
    rows = of_rows(section.parameters["min_count"], scope.data.n_rows)
    note = f"The data is wide or dense, so X has at most {longest} here, and X → Y needs {rows}."
    return replace(section, notes=(note, *section.notes))
