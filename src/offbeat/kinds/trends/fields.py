"""An event's dates and figures, as the fields of a finding."""

from typing import Any

import numpy as np

from offbeat.data.arrays import Ints
from offbeat.data.items import Item
from offbeat.kinds.trends.charts import points_of
from offbeat.kinds.trends.events import Event
from offbeat.kinds.trends.series import Series


def fields_of(event: Event) -> dict[str, Any]:
    """Give all but those that need the items' ids."""
    series, change, outcome = event.series, event.change, event.measure.outcome
    periods, n_rows = series.calendar.periods, round(series.n_rows(change.now))
    times, figures = points_of(series, change)
    spans = (
        (periods.first_of(one[0]), periods.last_of(one[-1])) for one in (change.then, change.now)
    )
    others = (one for one in event.also if one.measure != event.measure and not _share_of(one))
    return {
        "form": change.form,
        "column": outcome.name,
        "start": periods.first_of(change.start),
        "end": periods.last_of(change.stop - 1),
        "before": _figure(series, change.then),
        "after": _figure(series, change.now),
        "count": n_rows,
        "statistic": "blank" if outcome.is_blank else series.statistic,
        "is_single": len(change.now) == 1 and (series.statistic != "mean" or n_rows == 1),
        "is_matched": change.is_matched,
        "is_sharp": change.is_sharp,
        "is_lasting": change.is_lasting,
        "period": periods.name,
        "spans": [end for span in spans for end in span],
        "window": change.window,
        "cycle": change.cycle,
        "before_at": change.names[0],
        "after_at": change.names[1],
        "mix": event.mix,
        "also": list(dict.fromkeys(map(_title, others))),
        "whole_before": _figure(event.whole, change.then),
        "whole_after": _figure(event.whole, change.now),
        "origin": periods.first_of(change.origin[0]) if len(change.origin) else None,
        "origin_figure": _figure(series, change.origin),
        "times": times,
        "figures": figures,
        # That a level has moved is a plain fact, which claims no more than its figures.
        "log_p": round(float(change.log_p), 6) if event.is_significant else np.nan,
        "log_tests": event.log_tests,
        "score": event.score,
    }


def shares_with(event: Event) -> list[Item]:
    """Give the other values whose shares moved with it."""
    each = (_share_of(one) for one in event.also if one.measure != event.measure)
    return list(dict.fromkeys(filter(None, each)))


def _share_of(event: Event) -> Item | None:
    return event.measure.outcome.item if event.series.statistic == "share" else None


def _title(event: Event) -> str:
    outcome = event.measure.outcome
    if outcome.name is None:
        return "the number of rows"
    return f"the blanks of {outcome.name}" if outcome.is_blank else outcome.name


def _figure(series: Series | None, periods: Ints) -> float | None:
    """Sums of floats differ in their last digits with the order of rows, so those are dropped."""
    return float(f"{series.figure(periods):.11g}") if series and len(periods) else None
