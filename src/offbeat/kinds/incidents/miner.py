"""Make findings of a log's incidents."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Ints
from offbeat.data.logs import LOG_COLUMNS
from offbeat.errors import InputError
from offbeat.kinds.base.features import Features, Footprint, Topic, saturating
from offbeat.kinds.base.listing import Candidates
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.incidents.finding import IncidentFinding
from offbeat.kinds.incidents.incident import Incident, folded
from offbeat.kinds.incidents.lines import LABELS, Lines
from offbeat.kinds.incidents.search import incidents_in
from offbeat.kinds.incidents.windows import TICK
from offbeat.text.messages import Message

_WORKING = dict.fromkeys(["log_p", "log_tests", "score"], pl.Float64)
_TELLING, _SLIGHT = 20, 0.6  # a weight that counts for a half, and one that a scan leaves out
_MOST = 1_000  # incidents that are described
_POINTS = 40  # of a chart


class IncidentMiner(Miner):
    finding: ClassVar[IncidentFinding] = IncidentFinding()
    rankings: ClassVar = {"score": True, "count": True, "start": False}

    def candidates(self) -> Iterator[Candidates]:
        scope, data = self.scope, self.data
        if data.layout != "log":
            template = "Incidents need a log, and {name} was read as {layout} ({--layout})."
            raise InputError(Message(template, name=data.name, layout=data.layout))
        is_used = scope.not_excluded(scope.parameters.get("exclude", []))
        used = set(data.items.frame["column"].filter(is_used))
        # A column that is the same in every line, as the host may be, tells nothing.
        constant = set(data.items.frame["column"].filter(data.item_counts == data.n_rows))
        used -= constant - {"template"}
        categories = {one.name for one in data.columns if one.kind == "category"}
        lines = Lines(data.overview(), data.items, [n for n in LABELS if n in used & categories])
        form = self.options.get("form")
        is_wanted = ~lines.marked(~is_used)
        if (scope.targets & data.items.of_columns(LOG_COLUMNS)).any() and scope.is_aimed:
            is_wanted &= lines.marked(scope.targets)
        found = [
            one
            for one in incidents_in(lines, scope.alpha)
            if form in (None, one.form)
            and one.weight > _SLIGHT * scope.in_scan
            and _is_about(one, is_wanted, scope.alpha)
        ]
        best = sorted(found if scope.all else folded(found, lines), key=lambda one: -one.weight)
        most = None if scope.all else max(_MOST, scope.length)
        rows = [_fields(one, lines) for one in best[:most]]
        timeless = ["Its lines have no time, so it has no bursts or silences."]
        notes = [] if len(lines.times) or not lines.n else timeless
        yield Candidates(
            pl.DataFrame(rows, self.finding.schema | _WORKING),
            notes=notes,
            scan_notes=notes,
            lists_weak=pl.col("evidence").is_null(),
            why_none="Nothing in the log stands out.",
        )

    def ranking(self) -> list[pl.Expr]:
        return [-pl.col("score"), pl.col("start"), pl.col("message")]

    def features(self, frame: pl.DataFrame) -> Features:
        return Features(Topic.CHANGE, frame["score"].to_numpy(), outcome=1.0)

    def footprints(self, frame: pl.DataFrame) -> list[Footprint]:
        """They were folded already, so each is a fact of its own."""
        return [Footprint(frozenset([("incident", place)])) for place in range(frame.height)]


def _fields(one: Incident, lines: Lines) -> dict[str, Any]:
    (start, end), (column, items) = one.span(lines), one.subject
    own = lines.having(column, items) if one.form == "silence" else one.lines
    commonest = {name: _commonest(ids[own]) for name, ids in lines.ids.items()}
    message, n_message, n_messages = commonest.pop("template", (None, 0, 0))
    if not lines.gravity[own].all() or one.form == "silence":
        commonest.pop("level", None)
    shared = (item for name, (item, n, _) in commonest.items() if n == len(own) and name != column)
    charted = lines.timed(own if one.form == "failures" else lines.having(column, items))
    edges = lines.times[[0, -1]] + (0, TICK) if len(lines.times) else np.array([])
    return {
        "form": one.form,
        "column": column,
        "items": list(items),
        "start": _written(start),
        "end": _written(end),
        "count": len(one.lines),
        "total": one.total,
        "usual_figure": one.usual,
        "is_lasting": one.is_lasting,
        "message": None if one.form == "silence" and column != "template" else message,
        "message_count": n_message,
        "messages": n_messages,
        "shared": list(shared),
        "log_span": list(map(_written, edges)),
        "figures": np.histogram(lines.times[charted], _POINTS, tuple(edges))[0].tolist()
        if len(charted)
        else [],
        "log_p": round(one.log_p, 6),
        "log_tests": one.log_tests,
        "score": round(float(saturating(np.array(one.weight), _TELLING)), 9),
    }


def _is_about(one: Incident, is_wanted: Bools, alpha: float) -> bool:
    """One that chance could have made must not take the place of another."""
    return bool(is_wanted[one.lines].mean() > 0.5 and not one.log_p + one.log_tests > np.log(alpha))


def _commonest(ids: Ints) -> tuple[int | None, int, int]:
    """Give the commonest item and its count, and the number of different ones."""
    items, counts = np.unique(ids[ids >= 0], return_counts=True)
    if not len(items):
        return None, 0, 0
    return int(items[counts.argmax()]), int(counts.max()), len(items)


def _written(moment: float) -> str | None:
    return None if np.isnan(moment) else str(np.datetime64(int(moment), "s"))
