"""Judge one batch by a history, and say what could not be judged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from offbeat.engine.local import LocalDataset
from offbeat.kinds.gate import causes, failures
from offbeat.kinds.gate.checks import Key
from offbeat.kinds.gate.columns import tallies_of_column
from offbeat.kinds.gate.counting import Batches, Tally
from offbeat.kinds.gate.departures import FEWEST, Verdicts, judged, unknown_cycle
from offbeat.kinds.gate.failures import Failure
from offbeat.kinds.gate.history import History
from offbeat.kinds.gate.learning import adopting, with_batch
from offbeat.kinds.gate.opening import read_batch
from offbeat.kinds.gate.tallies import tallies_of
from offbeat.kinds.gate.wording import Words
from offbeat.reading.options import Settings
from offbeat.text.messages import Detail, Message, Text
from offbeat.text.wording import counted, some


@dataclass(frozen=True, eq=False)
class Judgement:
    data: LocalDataset
    before: History

    @cached_property
    def batch(self) -> Batches:
        places = np.zeros(self.data.n_rows, np.intp)
        return Batches(self.data, places, 1, self.before.feed.timeline, self.before.memory)

    @cached_property
    def tallies(self) -> dict[Key, Tally]:
        return {one.key: one for one in tallies_of(self.batch, self.before)}

    @cached_property
    def after(self) -> History:
        """The history with this batch's figures, though not yet its hashes."""
        return with_batch(self.before, self.batch, list(self.tallies.values()))

    @cached_property
    def verdicts(self) -> Verdicts:
        return judged(self.after)

    def failures(self) -> list[Failure]:
        """Give every check that fails, though several may have one cause."""
        if not self.data.n_rows:
            return [failures.of_emptiness(self.before)]
        found = [*failures.of_shape(self.data, self.before), *failures.of_dating(self.after)]
        for one in self.verdicts.departures:
            tally = self.tallies[self.after.keys[one.series]]
            found.append(Words(one, tally, self.batch, self.after, self.before.latest).failure())
        return [*found, *causes.swaps(found, self._pass_if_swapped)]

    def _pass_if_swapped(self, a: str, b: str) -> bool:
        columns, source = self.before.feed.columns, self.data.source
        cells = source.with_columns(source[a].alias(b), source[b].alias(a))
        typed = (columns[name].type.clean(cells[name].alias("")).alias(name) for name in (a, b))
        data = replace(self.data, source=cells, table=self.data.table.with_columns(typed))
        batch = Judgement(data, self.before).batch
        tallies = [one for n in (a, b) for one in tallies_of_column(batch, n, columns[n])]
        return not judged(
            with_batch(self.before.following(self.before.feed, {a, b}), batch, tallies)
        ).departures

    @property
    def n_checks(self) -> int:
        """The columns and the presence of rows are always checked."""
        return 2 + int(self.verdicts.is_checked.sum()) if self.data.n_rows else 1

    def notes(self) -> Iterator[Text]:
        if not self.data.n_rows:
            return
        history, verdicts = self.after, self.verdicts
        if len(self.before) < FEWEST:
            yield (
                f"With fewer than {FEWEST} earlier batches, ranges are not checked, and other "
                "figures only for gross changes and for faults that the history never has."
            )
        if np.isnan(self.before.sizes).all():
            yield "Not checked: the number of rows, since no earlier batch is known to be whole."
        elif unknown_cycle(history):
            place = "weekday" if history.period == "day" else "hour"
            yield f"Not checked: the number of rows, since no earlier batch is of this {place}."
        unchecked = np.flatnonzero(verdicts.is_wanted & ~verdicts.is_checked)
        keys = (history.keys[i] for i in unchecked if history.keys[i].check in ("blank", "level"))
        if names := list(dict.fromkeys(key.columns[0] for key in keys)):
            yield f"Not checked: the values of {some(names)}, which recent batches do not show."
        if history.feed.timeline is None and not (history.period and history.moments[-1] > 0):
            yield Message("Not checked: freshness, since no column is the time ({--time}).")
        if history.period and history.last_gap > 1 and not any(failures.of_dating(history)):
            is_usual = history.last_gap <= np.diff(self.before.ordinals).max(initial=1)
            note = f"This batch comes {counted(history.last_gap, history.period)} after the last."
            yield Detail(note) if is_usual else note

    def accepted(self, found: Sequence[Failure], given: Settings) -> History:
        """Give the history with the batch in it. New and retyped columns are learnt afresh."""
        data, feed = self.data, self.before.feed
        mistyped = (one for one in found if one.check == "stray" and (one.present or 0) > 0.5)
        afresh = {one.columns[0] for one in mistyped}
        afresh |= {one.name for one in data.columns if one.chosen} - feed.columns.keys()
        history = adopting(self.before, data, afresh, given)
        data = read_batch(data.records_read, data.name, history.feed) if afresh else data
        again = self if history.feed == feed else Judgement(data, history)
        return replace(again.after, memory=again.batch.remembered())
