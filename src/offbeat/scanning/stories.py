"""Choose among the findings of several kinds so that no story is told twice."""

from dataclasses import replace

import numpy as np

from offbeat.arrays import Bools, Ints, Ragged
from offbeat.findings import Section
from offbeat.findings.section import ITEM_FIELDS
from offbeat.mining.pattern import Pattern
from offbeat.mining.restating import restating_columns
from offbeat.mining.scope import Scope

# Each of these says that some columns or items go together, or don't.
_ASSOCIATIONS = ("rules", "rare", "negative")


class Stories:
    def __init__(self, scope: Scope, top: int) -> None:
        self.scope, self.top = scope, top
        self.restated = [set(pair) for pair in restating_columns(scope).iter_rows()]
        self.subjects: dict[str, list[set[int]]] = {}
        self.rows = Ragged.from_lists([])
        self.sizes = np.empty(0, np.int64)

    def choose(self, pattern: Pattern, section: Section) -> Section:
        """Keep a section's best findings that are about new columns and new rows."""
        frame, data = section.frame, self.scope.data
        told = self.subjects.setdefault(
            "associations" if pattern.kind in _ASSOCIATIONS else pattern.kind, []
        )
        rows, sizes = pattern.rows(frame, data.items), frame[pattern.size].to_numpy()
        is_retold = self._same_rows(rows, sizes)
        fields = [name for name in pattern.identity if name in ITEM_FIELDS]
        chosen: list[int] = []
        for i, finding in enumerate(frame.select(fields).iter_rows()):
            subject = set(data.items.variable[np.hstack(finding).astype(int)].tolist())
            is_old = any(len(subject & other) >= min(2, len(subject)) for other in told)
            is_trivial = any(pair <= subject for pair in self.restated)
            if len(chosen) < self.top and not (is_old or is_trivial or is_retold[i]):
                chosen.append(i)
                told.append(subject)
        places = np.array(chosen, np.int64)
        self.rows = Ragged.stack([self.rows, rows.take(places)])
        self.sizes = np.concatenate([self.sizes, sizes[places]])
        return replace(section, frame=frame[places], notes=_notes(section, len(chosen)))

    def _same_rows(self, rows: Ragged, sizes: Ints) -> Bools:
        new, old = np.indices((len(rows), len(self.rows))).reshape(2, -1)
        shared = self.scope.data.count(rows.take(new) & self.rows.take(old), self.scope.run)
        alike = (shared > 0) & (5 * shared >= 4 * (sizes[new] + self.sizes[old] - shared))
        return np.isin(np.arange(len(rows)), new[alike])


def _notes(section: Section, n_chosen: int) -> tuple[str, ...]:
    """Keep what a section says of its search. What it says of its list is about a longer one."""
    if section.frame.is_empty():
        return section.notes
    if n_chosen == 0:
        return ("Nothing that is not already said above, or plain from the columns.",)
    return tuple(note for note in section.notes if note.startswith("The data is wide"))
