"""What a run is asked for: its data, its options, and the items that it may use."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.data.items import Item
from offbeat.data.schema import Schema
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.errors import OptionError
from offbeat.kinds.base.conditions import SIGN, Conditions
from offbeat.kinds.base.equivalents import spare_items
from offbeat.kinds.base.roles import gap_items, notes_on, notes_on_returns, unit_of
from offbeat.kinds.base.selection import matching, select
from offbeat.kinds.base.stretches import Stretches, stretches_of
from offbeat.kinds.base.ties import Ties
from offbeat.options.option import Options
from offbeat.options.values import MAX_RESULTS
from offbeat.reading.options import columns_named
from offbeat.reading.schema.recognising import overridden
from offbeat.reading.schema.times import NO_TIME, may_be_time
from offbeat.stats.significance import ALPHA
from offbeat.text.messages import Message, Text, flag

_TOP = 20  # findings in a short list: about a screen


@dataclass(frozen=True, eq=False, kw_only=True)
class Scope:
    options: Options
    whole: Minable
    data: Minable  # the part to mine
    held_out: Minable | None
    baseline: Minable | None
    run: Run
    allowed: Bools  # by item: not excluded, and not a marker of unknowns
    targets: Bools  # all that are allowed, unless some were named
    excluded: tuple[str, ...]  # the columns that are left out whole
    top: int | None
    named: tuple[
        str, ...
    ] = ()  # the user's words for the targets, with comparisons as items' names
    unit: tuple[str, ...] = ()  # rows that agree in these columns count as one case in tests
    stretches: Stretches | None = None  # of time, if rows that are close in it are alike
    ties: Ties = field(default_factory=Ties)  # known only for a short list
    sides: tuple[int, ...] = ()  # in a comparison, the new side's item, and any for the other
    screening: float = 1  # a wide table has so many times the items that are searched
    in_scan: bool = False
    aside: tuple[str, ...] = ()  # a log's own columns, which a scan excludes for all but incidents
    notes: tuple[Text, ...] = ()

    @classmethod
    def of(cls, whole: Minable, options: Options, baseline: Minable | None = None) -> Self:
        """Match checked options to the data."""
        get = options.get
        run = Run.of(get("threads"), get("seed"), get("max_results"))
        unit, n_mined = unit_of(whole, options), len(whole.items)
        for name in columns_named("time", get("time"), whole.source_columns)[:1]:
            if not (get("by") or may_be_time(whole, name)):  # accounts say which cell is wrong
                raise OptionError(Message("{--time}: " + NO_TIME, name=name))
        words, comparisons = _with_comparisons(whole, get("target") or [])
        whole = whole.extended(comparisons) if comparisons else whole
        allowed, excluded = _after_excluding(whole, get("exclude") or [])
        data, held_out, stretches = whole, None, stretches_of(whole, options, run, excluded)
        if holdout := float(get("holdout") or 0):
            cases = stretches.grouping if stretches and not unit else unit
            data, held_out = whole.split(holdout, run.seed, cases)
            if not (data.n_rows and held_out.n_rows):
                template = "{--holdout} {share:g} leaves one of the parts with no rows."
                raise OptionError(Message(template, share=holdout))
        if get("value") is not None:  # a wrong column fails before the search
            whole.total(Ragged.from_lists([]), options["value"], run)
        targets = allowed
        if get("target"):
            named = select(flag("target"), words, data.items)[:n_mined]
            compared = np.ones(len(allowed) - n_mined, bool)
            targets = allowed & np.concatenate([named, compared])
            if not targets.any():
                raise OptionError(
                    Message("{--exclude} leaves out every item that {--target} names.")
                )
        return cls(
            options=options,
            whole=whole,
            data=data,
            held_out=held_out,
            baseline=baseline,
            run=run,
            allowed=allowed,
            targets=targets,
            excluded=excluded,
            top=get("top"),
            named=(*words, *(item.name for item in comparisons)),
            unit=unit,
            stretches=stretches,
            notes=(
                *notes_on(unit, options),
                *(stretches.notes if stretches else ()),
                *notes_on_returns(whole, get("value"), run),
            ),
        )

    @classmethod
    def of_cells(cls, whole: Minable, options: Options) -> Self:
        """For a kind whose target may also be a column with no items, such as an identifier."""
        mined = [word for word in options["target"] or () if word not in whole.source_columns]
        return replace(cls.of(whole, {**options, "target": mined}), options=options)

    @cached_property
    def schema(self) -> Schema:
        """The data's own, with the roles that this run's options name."""
        return overridden(self.whole.schema, self.options)

    @cached_property
    def wanted(self) -> Bools:
        """Mark the items that the user has not excluded, whatever the run has set aside since."""
        return self.not_excluded(self.options.get("exclude") or [])

    def not_excluded(self, words: list[str]) -> Bools:
        return _after_excluding(self.data, words)[0]

    @property
    def left_out(self) -> set[str]:
        """The columns that the user has excluded."""
        return set(self.excluded).difference(self.aside)

    @property
    def all(self) -> bool:
        return bool(self.options.get("all"))

    @property
    def value(self) -> str | None:
        return self.options.get("value")

    @property
    def rank_by(self) -> str | None:
        return self.options.get("rank_by")

    @property
    def alpha(self) -> float:
        return float(self.options.get("alpha") or ALPHA)

    @property
    def is_aimed(self) -> bool:
        return bool(self.options.get("target"))

    @property
    def accounts(self) -> list[str]:
        columns, get = self.data.source_columns, self.options.get
        return [name for key in ("by", "also_by") for name in columns_named(key, get(key), columns)]

    @property
    def length(self) -> int:
        """The length of a short list."""
        return self.top or _TOP

    @property
    def parameters(self) -> dict[str, Any]:
        """The options of focus that were given, to be saved."""
        given = {name: self.options.get(name) for name in ("target", "exclude", "value", "rank_by")}
        given["exclude"] = [word for word in given["exclude"] or () if word not in self.aside]
        given["unit"] = list(self.unit)
        given["alpha"] = None if self.alpha == ALPHA else self.alpha
        if self.held_out is not None:
            share = float(self.options["holdout"])
            given |= {"holdout": share, "mined_rows": self.data.n_rows, "seed": self.run.seed}
        given |= {"top": self.options.get("top"), "all": self.all}
        return {name: value for name, value in given.items() if value not in (None, [])}

    def without_equivalents(self) -> Self:
        """For a short list, let two items stand for each large set that is on the same rows."""
        return self.without(*spare_items(self.data, self.allowed, self.targets))

    def without(self, items: Bools, notes: Sequence[Text] = ()) -> Self:
        allowed, targets = self.allowed & ~items, self.targets & ~items
        return replace(self, allowed=allowed, targets=targets, notes=(*self.notes, *notes))

    def extended(
        self, items: Sequence[Item], *, mined: bool = False, counted: bool = True
    ) -> tuple[Self, Ints]:
        """Add those of the items that the data lacks, and give the ids of all."""
        names = set(self.data.items.names)
        new = list({item.name: item for item in items if item.name not in names}.values())
        scope = self
        if new:
            data = self.data.extended(new, counted=counted)
            whole, held_out = data, None
            if self.held_out is not None:
                whole, held_out = (
                    one.extended(new, counted=counted) for one in (self.whole, self.held_out)
                )
            added = ~data.items.is_unknown[len(self.allowed) :] & mined
            scope = replace(
                self,
                data=data,
                whole=whole,
                held_out=held_out,
                allowed=np.concatenate([self.allowed, added]),
                targets=np.concatenate([self.targets, added & (not self.is_aimed)]),
            )
        ids = {name: i for i, name in enumerate(scope.data.items.names)}
        return scope, np.array([ids[item.name] for item in items], np.int32)

    def limited(self, max_results: int) -> Self:
        return replace(self, run=replace(self.run, max_results=max_results))

    def roomy(self) -> Self:
        """Give the scope of a step that may build more than the user's own limit on results."""
        return self.limited(max(self.run.max_results, MAX_RESULTS))

    def over(self, items: Bools) -> Self:
        """Give the scope of a step that needs all the itemsets of these items, target or not."""
        return replace(self, allowed=items, targets=items)

    def frequent(self, min_count: int) -> Ints:
        """Give the allowed items that reach a count, rarest first."""
        counts = self.data.item_counts
        items = np.flatnonzero(self.allowed & (counts >= min_count))
        return items[np.argsort(counts[items], kind="stable")]


def _with_comparisons(data: Minable, words: list[str]) -> tuple[list[str], list[Item]]:
    """Part the targets that name items from those, such as `delay>60`, that make new ones."""
    if not words:
        return [], []
    may_be_gaps = [w for w in words if "-" in w and not matching(w, data.items).any()]
    gaps = overridden(data.schema, {"target": may_be_gaps}).gaps if may_be_gaps else {}
    spans = [item for word in may_be_gaps if word in gaps for item in gap_items(data, *gaps[word])]
    words = [word for word in words if not (spans and word in gaps)]
    signed = [word for word in words if data.sort.has_cells and re.search(SIGN, word)]
    new = [word for word in signed if not matching(word, data.items).any()]
    conditions = {word: Conditions(data).compared(word.strip()) for word in new}
    names, items = set(data.items.names), {w: item for w, item in conditions.items() if item}
    own = {item.name: item for item in items.values() if item.name not in names}
    words = [items[word].name if word in items else word for word in words]
    return [word for word in words if word not in own], [*own.values(), *spans]


def _after_excluding(data: Minable, words: list[str]) -> tuple[Bools, tuple[str, ...]]:
    """Give the items that are left, and the columns of which none is."""
    items = data.items
    if not words:
        return ~items.is_unknown, ()
    unmined = [name for name in words if name in data.source_columns and name not in data.mined]
    named = select(flag("exclude"), [word for word in words if word not in unmined], items)
    allowed, columns = ~items.is_unknown & ~named, items.frame["column"].fill_null(items.names)
    excluded = {*columns.filter(named), *unmined}.difference(columns.filter(allowed))
    return allowed, tuple(sorted(excluded))
