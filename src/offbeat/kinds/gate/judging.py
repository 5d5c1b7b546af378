"""Judge one batch by a history, and say what could not be judged."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from offbeat.engine.local import LocalDataset
from offbeat.kinds.gate import causes, failures
from offbeat.kinds.gate.checks import CHECKS, Key
from offbeat.kinds.gate.columns import tallies_of_column
from offbeat.kinds.gate.counting import Batches, Tally
from offbeat.kinds.gate.departures import FEWEST, Verdicts, judged, unknown_cycle
from offbeat.kinds.gate.failures import Failure, Words
from offbeat.kinds.gate.history import History
from offbeat.kinds.gate.learning import with_batch
from offbeat.kinds.gate.tallies import tallies_of
from offbeat.text.messages import Detail, Message, Text
from offbeat.text.wording import counted, listed, some

_CHECKED = {"new": "new values", "level": "levels", "mix": "mixes", "volume": "the number of rows"}
_CHECKED |= {form: f"{form}s" for form in ("type", "format", "range", "constraint")}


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
        found = [*failures.of_shape(self.data, self.before), *failures.of_lateness(self.after)]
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
        return not judged(with_batch(self.before.among({a, b}), batch, tallies)).departures

    @property
    def n_checks(self) -> int:
        """The columns and the presence of rows are always checked."""
        return 2 + int(self.verdicts.is_checked.sum()) if self.data.n_rows else 1

    def notes(self) -> Iterator[Text]:
        if not self.data.n_rows:
            return
        history, verdicts = self.after, self.verdicts
        unchecked = [
            history.keys[i] for i in np.flatnonzero(verdicts.is_wanted & ~verdicts.is_checked)
        ]
        if len(self.before) < FEWEST:
            forms = dict.fromkeys(CHECKS[key.check].form for key in unchecked)
            yield (
                f"Not checked, or only for faults that the history never has: "
                f"{listed([_CHECKED.get(one, one) for one in forms])}. That takes {FEWEST} batches."
            )
        else:
            if unknown_cycle(history):
                place = "weekday" if history.period == "day" else "hour"
                yield f"Not checked: the number of rows, since no earlier batch is of this {place}."
            own = (key for key in unchecked if key.check in ("blank", "level", "commonest"))
            if names := list(dict.fromkeys(name for key in own for name in key.columns)):
                yield f"Not checked: the values of {some(names)}, which few recent batches have."
        if history.feed.timeline is None:
            yield Message("Not checked: freshness, since no column is the time ({--time}).")
        if history.period and 1 < (gap := history.last_gap) <= failures.LATE:
            is_usual = gap <= np.diff(self.before.ordinals).max(initial=1)
            note = f"This batch comes {counted(gap, history.period)} after the history's last."
            yield Detail(note) if is_usual else note
