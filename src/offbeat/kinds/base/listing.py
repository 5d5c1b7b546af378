"""What passes between a kind and the pipeline: its candidates, and the list made of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import polars as pl

from offbeat.data.arrays import Bools, Floats
from offbeat.text.messages import Message, Text, per_interface

SIGNIFICANT, WEAK = "significant", "weak"  # the values of `evidence`
TIED = "between columns of which one restates the other"
SAME_ROWS = "about nearly the same rows as one listed"
MORE = per_interface(command="--top K lists more.", python="A higher `top` lists more.")
# The columns that a frame of candidates may have beside a finding's fields. None is saved.
WORKING = {
    "serial": "the kind's own number for a candidate",
    "effect": "its size, where only the search can tell",
    "log_p": "of the kind's own test",
    "log_tests": "the number of hypotheses that α is shared among",
    "log_critical": "the highest `log_p` that is significant",
    "unexplained": "the share of a link that no third column accounts for",
}


class Candidates(NamedTuple):
    """What a search found, and all that is to be said of the search."""

    frame: pl.DataFrame
    n_unbuilt: int | None = 0  # further ones that were only counted; None if they were not even
    parameters: Mapping[str, Any] = {}  # as used, where they differ from the options
    notes: Sequence[Text] = ()  # on what was searched
    scan_notes: Sequence[Text] = ()  # the few that a scan keeps
    why_none: Text = "Nothing meets the thresholds."
    qualifies: pl.Expr | bool = True  # the thresholds, for one whose ranges have been moved
    lists_weak: pl.Expr | bool = True  # whether, or which, are listed though not significant
    n_best: int = 0  # where the search kept only its so many best


class Filter(NamedTuple):
    """Hides candidates from a short list. Its reason follows a count: "12 too slight to matter"."""

    reason: str
    marks: Callable[[pl.DataFrame], Bools]
    # It sees all that were found, all that are left once ranked, or just the best, being costly.
    of: Literal["found", "ranked", "best"] = "found"


class Test(NamedTuple):
    """For each candidate, in logarithms."""

    log_p: Floats
    log_tests: Floats
    confirms: Callable[[pl.DataFrame], Bools] | None = None  # a further demand on those that pass


@dataclass(frozen=True, eq=False)
class Listing:
    """The findings to list, and what became of the other candidates."""

    frame: pl.DataFrame
    among: pl.DataFrame  # all the candidates that were judged
    found: Candidates
    hidden: Mapping[str, int] = field(default_factory=dict)  # before folding, by reason
    folded: Mapping[str, int] = field(default_factory=dict)  # into another finding, by reason
    n_known: int = 0
    n_more: int = 0  # with no place in the list
    is_final: bool = False  # further candidates would not be looked at

    @property
    def found_none(self) -> bool:
        return self.frame.is_empty() and not self.n_known

    def notes(self) -> list[Text]:
        reasons = {**self.hidden, **self.folded, "already known": self.n_known}
        notes: list[Text] = []
        if counted := [f"{n:,} {reason}" for reason, n in reasons.items() if n]:
            notes.append(f"Hidden: {'; '.join(counted)}.")
        if self.found.n_unbuilt is not None and (n_more := self.n_more + self.found.n_unbuilt):
            template = "Not listed: {n:,} more that rank lower. Raise {--top} for them."
            notes.append(Message(template, n=n_more))
        if self.found_none and self.hidden.get(TIED):
            own = per_interface(command="offbeat constraints", python="find_constraints")
            template = "Nothing else was found. `{own}` says what restates what."
            return [*notes, Message(template, own=own)]
        return [*notes, self.found.why_none] if self.found_none else notes


class Folding(NamedTuple):
    """How the best of several findings comes to stand for them all. By default, by their rows."""

    reason: str = SAME_ROWS
    key: Callable[[pl.DataFrame], pl.Series] | None = None  # what they share, if not their rows
    # How many of the ranked candidates to fold into a full list, whose last is at this place.
    reach: Callable[[pl.DataFrame, int], int] | None = None
    # Improves the folded findings, given the known ones, and chooses among so many `spare`.
    refined: Callable[[Listing, list[pl.DataFrame]], Listing] = lambda listing, _: listing
    spare: int = 0
