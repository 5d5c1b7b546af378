"""Make a history from past rows, and add a batch to one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from offbeat.data.arrays import Bools
from offbeat.engine.local import LocalDataset
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.gate import cutting
from offbeat.kinds.gate.checks import CHECKS, Key
from offbeat.kinds.gate.counting import Batches, Tally
from offbeat.kinds.gate.cutting import Cut
from offbeat.kinds.gate.feed import Feed, watched_in
from offbeat.kinds.gate.history import History, kept_options
from offbeat.kinds.gate.opening import among, matched, open_history, retyped, with_blanks
from offbeat.kinds.gate.tallies import middles_and_ends, tallies_of
from offbeat.options.option import Options
from offbeat.reading.options import Settings
from offbeat.reading.reader import read_records
from offbeat.reading.records import Cells, has_header
from offbeat.reading.schema.times import timeline_of
from offbeat.reading.sources import join_records
from offbeat.text.messages import Message
from offbeat.text.wording import some

_OPEN = 0.1  # more of the last batch's rows than usual are blank, where its cases are still open


def learnt(source: Any, batch: Cells, settings: Settings, options: Options) -> History:
    """Learn from files, frames, or one table with a time. `batch` is no part of its own history."""
    parts, are_batches = open_history(source, batch, settings)
    frames = [cells.frame for cells, _ in parts]
    dtypes = {name: dtype for frame in frames for name, dtype in frame.schema.items()}
    each = (with_blanks(cells, dtypes) for cells, _ in parts)
    cells = join_records([one.with_frame(one.frame[list(dtypes)]) for one in each])
    settings = matched(settings, [*dtypes, *batch.frame.columns])
    data = read_records(cells, parts[0][1], among(settings, list(dtypes)))
    scope = Scope.of(data, {**options, "no_unit": options["unit"] is None})
    timeline = cutting.time_of(scope, data, frames[-1] if are_batches else batch.frame)
    owners = np.repeat(np.arange(len(parts)), list(map(len, frames)))
    if are_batches and not options["period"]:
        cut = cutting.by_file(data, timeline, owners, [name for _, name in parts])
    else:
        cut = cutting.by_period(scope, data, timeline, batch.frame)

    has = {
        name: np.bincount(cut.places, np.array([name in one for one in frames])[owners]) > 0
        for name in dtypes
        if not all(name in one for one in frames)
    }
    feed = Feed.learnt(data, scope.schema, timeline, cut.places).as_present(has)
    feed = replace(feed, ignored=tuple(dict.fromkeys([*feed.ignored, *settings.ignore])))
    given = {**settings.as_json(), "header" if has_header(cells.frame) else "no_header": True}
    history = History(feed, cut.period, cut.dated_by, kept_options(given, data.name))
    history = _tallied(history, retyped(data, feed), cut, has, scope.schema["status"])
    if not (are_batches or cut.period or cut.places.any()):
        note = Message(
            "The history was taken as one batch. To cut it into several, name its time with "
            "{--time}, or give a folder with a file for each."
        )
        history = replace(history, notes=(*history.notes, note))
    paths = tuple(path for cells, _ in parts for path in cells.paths)
    is_guessed = bool(cut.period) and not (are_batches or options["period"])
    return replace(history, paths=paths, is_period_guessed=is_guessed)


def _tallied(
    history: History,
    data: LocalDataset,
    cut: Cut,
    has: Mapping[str, Bools],
    statuses: Sequence[str],
) -> History:
    """Tally the batches, and take out the figures that say nothing of a new one."""
    feed = history.feed
    batches = Batches(data, cut.places, int(cut.places.max()) + 1, feed.timeline)
    sums = {one.key: one.sums for one in tallies_of(batches, history)}
    sums[Key("rows")][:, cut.partial] = 0
    blanks = {name: sums[key] for name in cut.unsettled if (key := Key("blank", (name,))) in sums}
    shares = {name: own[1] / own[0] for name, own in blanks.items()}
    unsettled = [name for name, own in shares.items() if own[-1] > np.median(own) + _OPEN]
    unsettled += statuses if unsettled else ()
    for key, own in sums.items():
        for name in key.columns:
            if name in has and not feed.columns[name].is_optional:
                own[:, ~has[name]] = 0
            if name in unsettled and CHECKS[key.check].form not in ("type", "format"):
                own[:] = 0
    middles, ends = middles_and_ends(batches, history)
    moments = middles if cut.dated_by == "rows" else cut.moments
    moments = np.full(batches.n, np.nan) if moments is None else moments
    note = f"The history has {some(unsettled)} as filled in later, and not as in a new batch."
    history = replace(history, notes=(note,) if unsettled else ())
    return history.plus(sums, moments, ends[-1], batches.remembered())


def with_batch(history: History, batches: Batches, tallies: Sequence[Tally]) -> History:
    """Give the history with one more batch, to judge it."""
    [middle], [end] = middles_and_ends(batches, history)
    moment = {"rows": middle, "name": cutting.date_in(batches.data.name), None: np.nan}
    sums = {one.key: one.sums for one in tallies}
    return history.plus(sums, np.array([moment[history.dated_by]]), end, history.memory)


def adopting(history: History, data: LocalDataset, afresh: set[str], given: Settings) -> History:
    """Follow from now on the columns that an accepted batch has, and learn some `afresh`."""
    feed = history.feed.widened(data)
    columns = {name: one for name, one in feed.columns.items() if name in data.source}
    kept = columns.keys() - afresh
    timeline = feed.timeline if feed.timeline and kept >= {*feed.timeline.columns} else None
    if names := [name for name in data.source.columns if name in afresh]:
        personal = tuple(name for name in data.options.get("personal", ()) if name in afresh)
        settings = Settings(layout="table", keep_case=True, date_order=given.date_order)
        own = read_records(
            Cells(data.source[names]), data.name, replace(settings, personal=personal)
        )
        # Only a time that was renamed or rewritten is taken from a batch.
        time = own.schema["time"] if feed.timeline and not timeline else ()
        timeline = timeline or timeline_of(own, time)
        schema = own.schema.with_role("time", dict.fromkeys(time, ""))
        columns |= watched_in(own, schema, np.zeros(data.n_rows, np.int64), names)
        feed = replace(feed, private=(*feed.private, *schema["private"]))
    constraints = tuple(one for one in feed.constraints if kept >= {*one.columns})
    feed = replace(feed, columns=columns, timeline=timeline, constraints=constraints)
    return history.following(feed, kept)
