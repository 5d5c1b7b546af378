"""`scan`: the best few findings of every kind, with nothing told twice."""

from collections import defaultdict
from dataclasses import replace
from fractions import Fraction

import numpy as np
import polars as pl

from offbeat.data.arrays import Ragged
from offbeat.errors import LimitError
from offbeat.findings.result import Result
from offbeat.findings.section import Section
from offbeat.kinds.base.declaration import Kind
from offbeat.kinds.base.miner import WEAK, Listing, Miner
from offbeat.kinds.base.narrowing import BUDGET, Affordable
from offbeat.kinds.base.pattern import Pattern
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.registry import KINDS
from offbeat.options.option import Options
from offbeat.pipeline.background import Background
from offbeat.pipeline.copies import copied_columns
from offbeat.pipeline.find import check_options, concluded, find, mined
from offbeat.pipeline.folding import IN_OTHER_SECTION
from offbeat.pipeline.listing import DEPENDENT
from offbeat.stats.significance import ALPHA
from offbeat.text.messages import Message, Text, per_interface

_TOP = 3  # of each kind, so that all fit a screen or two
_SPARE = 37  # folded findings of a kind to choose among, beyond those that are listed
_BUDGET = BUDGET / 4  # there are several kinds to wait for
_NOTHING_NEW = "Findings that repeat another section or restate a column are left out."


def check_scan_options(options: Options) -> None:
    for kind in _in_turn():
        check_options(kind.miner(), _options_of(kind, options))


def scan(scope: Scope) -> Result:
    scope = scope.without_equivalents()
    scanner = _Scanner(scope)
    kinds = [k for k in _in_turn() if scope.data.sort.has_cells or not k.miner().needs_cells]
    by_kind = {kind.name: scanner.section(kind) for kind in kinds}
    sections = [by_kind[name] for name in KINDS if name in by_kind]
    place = next(i for i, one in enumerate(sections) if isinstance(one.description, Pattern))
    notes = (*sections[place].notes, *scope.notes, *scanner.notes)  # about all the patterns
    sections[place] = replace(sections[place], notes=notes)
    accounts = {name: scope.options[name] for name in ("by", "time")}
    parameters = {**scope.parameters, "top": scanner.top, **accounts}
    del parameters["all"]
    return Result.of("scan", scope.data, sections, parameters, scope.excluded)


def _in_turn() -> list[Kind]:
    turns = {name: kind.miner().scan_turn for name, kind in KINDS.items()}
    return [
        KINDS[name] for _, name in sorted((t, name) for name, t in turns.items() if t is not None)
    ]


def _options_of(kind: Kind, options: Options) -> Options:
    return kind.checked({one.keyword: options.get(one.keyword) for one in kind.options})


class _Scanner:
    """Runs the kinds in turn. Each learns what those before it have listed."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.top = scope, scope.top or _TOP
        self.most_weak = scope.top or 1
        self.background, self.affordable = Background.of(scope), Affordable(scope, _BUDGET)
        self.subjects: dict[str, list[set[int]]] = defaultdict(list)  # variables, by group of kinds
        # A copy of a column says nothing new, and a range of account numbers nothing at all.
        self.copies, self.accounts = copied_columns(scope.data), set[str]()
        n_tested = sum(any(one.keyword == "alpha" for one in kind.options) for kind in _in_turn())
        self.options = {
            **scope.options,
            "top": min(self.top + _SPARE, scope.run.max_results),
            "alpha": Fraction(str(ALPHA)) / max(n_tested, 1),
        }

    @property
    def idle(self) -> set[str]:
        """The columns to leave out of the patterns, unless the user asked about them."""
        columns = self.scope.data.items.frame["column"]
        asked = set(columns.filter(self.scope.targets)) if self.scope.is_aimed else set()
        return {*self.copies, *self.accounts}.intersection(columns) - asked

    @property
    def notes(self) -> list[Text]:
        named = "; ".join(
            f"{a}, which follows {b}" for a, b in self.copies.items() if a in self.idle
        )
        return [f"Left out of all patterns: {named}."] * bool(named)

    def section(self, kind: Kind) -> Section:
        for narrowed in kind.miner().scan_attempts(self.affordable):
            try:
                miner, listing = mined(
                    kind.miner(), self._scope_of(kind, narrowed), self.background
                )
            except LimitError:
                continue
            except MemoryError:
                break
            chosen = self._chosen(miner, listing.frame)
            notes = [_NOTHING_NEW] * (chosen.is_empty() and _passed_over(miner, listing))
            section = concluded(miner, chosen, [*notes, *miner.scan_notes])
            self.accounts.update(section.parameters.get("by") or ())
            return section
        return self._stopped(kind)

    def _scope_of(self, kind: Kind, narrowed: Options) -> Scope:
        exclude = [*(self.options["exclude"] or ()), *sorted(self.idle)]
        options = _options_of(kind, {**self.options, "exclude": exclude, **narrowed})
        return replace(
            kind.miner().scope_of(self.scope.data, options),
            excluded=self.scope.excluded,
            in_scan=True,
        )

    def _chosen(self, miner: Miner, frame: pl.DataFrame) -> pl.DataFrame:
        """Keep the best findings that are about new columns, and few weak ones. Those come last."""
        kind, items = miner.finding, self.scope.data.items
        if not isinstance(kind, Pattern):
            return frame.head(self.top)
        told = self.subjects[miner.scan_group or kind.name]
        dependent = [set(pair) for pair in self.background.dependencies.pairs.iter_rows()]
        itemsets, is_weak = kind.items_of(frame), (frame["evidence"] == WEAK).to_numpy()
        chosen: list[int] = []
        for i in range(frame.height):
            subject = set(items.variable[itemsets[i]].tolist())
            is_old = any(len(subject & other) >= min(2, len(subject)) for other in told)
            has_room = len(chosen) < self.top and is_weak[[*chosen, i]].sum() <= self.most_weak
            if has_room and not is_old:
                chosen.append(i)
                told.append(subject.union(*(pair for pair in dependent if pair & subject)))
        frame = frame[np.array(sorted(chosen, key=lambda i: is_weak[i]), np.int64)]
        listed = Ragged.stack([self.background.listed, kind.rows(frame, items)])
        self.background = replace(self.background, listed=listed)
        return frame

    def _stopped(self, kind: Kind) -> Section:
        """Stand in for a kind that passed a limit, so that the other kinds are still told."""
        no_rows = self.scope.data.split(0, 0)[1]  # on which a miner gives just its fields
        [section] = find(kind.miner(), Scope.of(no_rows, kind.checked({}))).sections
        template = (
            "This search would pass the limit on results or on memory. "
            "`{own}` has options that narrow it."
        )
        own = per_interface(command=f"offbeat {kind.name}", python=kind.function)
        return replace(section, parameters={"stopped": True}, notes=(Message(template, own=own),))


def _passed_over(miner: Miner, listing: Listing) -> bool:
    """Whether the scan hid findings that the kind's own command might list."""
    n_dependent = 0 if miner.hides_dependent_columns else listing.hidden.get(DEPENDENT)
    return bool(listing.frame.height or listing.folded.get(IN_OTHER_SECTION) or n_dependent)
