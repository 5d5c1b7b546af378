"""What the kinds that heed order have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from offbeat.data.arrays import Bools, Floats, Ints, Ragged, looked_up
from offbeat.data.events import Alphabet, starts_of_run
from offbeat.data.items import Items
from offbeat.engine.local import LocalDataset
from offbeat.engine.minable import Minable, Part
from offbeat.engine.running import Run
from offbeat.engine.runs import Cases, RunCounts, copies_of_a_stretch, count_runs
from offbeat.errors import InputError
from offbeat.findings.description import Context, Field
from offbeat.kinds.base.miner import Miner
from offbeat.kinds.base.pattern import Recountable
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.selection import matching
from offbeat.text.messages import Message

RUN = Field(["item"], is_run=True)


def alphabet_of(data: Minable) -> Alphabet:
    if data.alphabet is None:
        template = (
            "This needs sequences, and {name} was read with the layout {layout}. If each line is "
            "one, give {--layout=sequences}. If each line is an event, give {--order}."
        )
        raise InputError(Message(template, name=data.name, layout=data.layout))
    return data.alphabet


def events_in(data: Minable, items: pl.Series) -> Ragged:
    """Turn a field of items into runs of the data's events."""
    ids = Ragged.from_series(items)
    return ids.with_values(alphabet_of(data).events_of(data.items)[ids.values])


def count_each_run(
    data: Minable, run: Run, *runs: Ragged, unit: Sequence[str] = ()
) -> list[RunCounts]:
    """Count several lists of runs, all of one length, in one pass."""
    counts = np.array(count_runs(data, Ragged.stack(runs), run, Cases(unit)))
    return [RunCounts(*one) for one in np.split(counts, len(runs), axis=1)]


def copies_in(data: Minable, run: Run) -> float:
    """Related genomes repeat each other's evidence. Two like traces in a log are two cases."""
    is_letters = alphabet_of(data).column is not None
    return copies_of_a_stretch(data, run) if is_letters and data.n_rows > 1 else 1.0


def without_first(runs: Ragged) -> Ragged:
    return runs.keep(np.arange(len(runs.values)) != runs.offsets[:-1].repeat(runs.lengths))


def without_last(runs: Ragged) -> Ragged:
    return runs.keep(np.arange(len(runs.values)) != runs.offsets[1:].repeat(runs.lengths) - 1)


def spelled(run: pl.Expr, items: Items) -> pl.Expr:
    """Write `GATC`, `pay, confirm` or `events 5, 22`."""
    labels = looked_up(run, items.labels)
    is_word = labels.list.eval(pl.element().str.contains("^[A-Z]$")).list.all()
    numbers = labels.list.eval(pl.element().str.extract(r"^event (\d+)$"))
    return pl.coalesce(
        pl.when(is_word).then(labels.list.join("")),
        pl.when(run.list.len() > 1).then("events " + numbers.list.join(", ", ignore_nulls=False)),
        labels.list.join(", "),
    )


def steps_of(run: list[int], last: int, context: Context) -> list[tuple[str, bool]]:
    """Lay out a run for a picture, and mark the event that follows it."""
    labels = context.items.labels
    return [*((labels[item], False) for item in run), (labels[last], True)]


def spelling(run: list[int], context: Context) -> str:
    ids = pl.lit(pl.Series([run], dtype=pl.List(pl.Int32)))
    return str(pl.select(spelled(ids, context.items)).item())


class RunPattern(Recountable):
    """A finding about runs. Its rows are the sequences that have them."""

    @abstractmethod
    def runs(self, frame: pl.DataFrame, data: Minable) -> list[Ragged]:
        """Give the run of events behind each finding, and any others that count as the same."""

    def totals(self, frame: pl.DataFrame, data: Minable, column: str, run: Run) -> Floats:
        return totals_of_runs(data, self.runs(frame, data), column, run)

    def readings(self, runs: Ragged, frame: pl.DataFrame, data: Minable) -> list[Ragged]:
        """Give some runs of events, one for each finding, and any others that count as the same."""
        return [runs]

    def records(self, finding: pl.DataFrame, data: Minable, *, checked: bool) -> Any:
        runs = Ragged.stack(self.runs(finding, data)).distinct()[0]
        return data.gathered(lambda part: part.records_with(runs))

    def are_at_fault(
        self, finding: pl.DataFrame, behind: pl.DataFrame, data: LocalDataset
    ) -> Bools:
        """Mark the step that follows the condition or, where that is the end, the last step."""
        if data.row_of_record is None:
            return super().are_at_fault(finding, behind, data)
        n_before = len(finding["antecedent"].item()) if "antecedent" in finding else 0
        steps = Ragged.from_series(behind["positions"])
        places = np.asarray(data.place_of_record)[behind["record"].to_numpy()]
        last = data.sequences.lengths[behind["row"].to_numpy()] - 1
        at = np.minimum(steps.values - 1 + n_before, last[steps.owners])
        return steps.keep(at == places[steps.owners]).lengths > 0


def totals_of_runs(
    data: Minable, runs: list[Ragged], column: str, run: Run, query: Sequence[int] = ()
) -> Floats:
    """Total a column over the sequences that meet a query, and have a finding's run."""
    return data.merged(partial(_totals, runs, alphabet_of(data).end, column, query), run)


def _totals(
    runs: list[Ragged], end: int, column: str, query: Sequence[int], part: Part, _: Run
) -> Floats:
    def total(i: int) -> float:
        owners = np.concatenate([starts_of_run(part.sequences, one[i], end)[0] for one in runs])
        return float(weights[np.intersect1d(owners, rows)].sum())

    weights, rows = part.weights(column), part.rows_of(np.array(query, int))
    return np.array([total(i) for i in range(len(runs[0]))], float)


class RunMiner(Miner):
    """Gives every event an item, and the end too."""

    def __init__(self, scope: Scope) -> None:
        self.alphabet = alphabet_of(scope.data)
        super().__init__(scope.extended(self.alphabet.lacking_in(scope.data.items))[0])
        events = self.alphabet.events_of(self.data.items)
        self.item_of: Ints = np.zeros(self.alphabet.end + 2, np.int32)
        self.item_of[events] = np.arange(len(events))
        self.is_excluded = self._named_by("exclude")
        self.is_target = self._named_by("target") | (not scope.is_aimed)

    def _named_by(self, keyword: str) -> Bools:
        """Mark events. The scope's own marks leave out some that only baskets can spare."""
        named = np.zeros(len(self.data.items), bool)
        for word in self.options.get(keyword) or ():
            named |= matching(word, self.data.items) | (word == self.alphabet.column)
        return named[self.item_of]

    def as_items(self, runs: Ints) -> pl.Series:
        """Take a matrix with a run of events in each line."""
        return Ragged.from_matrix(self.item_of[runs]).to_series()
