"""What a run is asked for: its data, its options, and the items that it may use."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.engine.minable import Minable
from offbeat.engine.running import Run
from offbeat.errors import OptionError
from offbeat.kinds.base.equivalents import spare_items
from offbeat.kinds.base.selection import select
from offbeat.options.option import Options
from offbeat.options.values import MAX_RESULTS
from offbeat.stats.significance import ALPHA
from offbeat.text.messages import Message, flag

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
    in_scan: bool = False
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, whole: Minable, options: Options, baseline: Minable | None = None) -> Self:
        """Match checked options to the data."""
        get = options.get
        run = Run.of(get("threads"), get("seed"), get("max_results"))
        data, held_out = whole, None
        if holdout := float(get("holdout") or 0):
            data, held_out = whole.split(holdout, run.seed)
            if not (data.n_rows and held_out.n_rows):
                template = "{--holdout} {share:g} leaves one of the parts with no rows."
                raise OptionError(Message(template, share=holdout))
        if get("value") is not None:  # a wrong column fails before the search
            whole.total(Ragged.from_lists([]), get("value"), run)
        allowed, excluded = _after_excluding(data, get("exclude") or [])
        targets = allowed
        if target := get("target"):
            targets = allowed & select(flag("target"), target, data.items)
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
        )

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
    def length(self) -> int:
        """The length of a short list."""
        return self.top or _TOP

    @property
    def parameters(self) -> dict[str, Any]:
        """The options of focus that were given, to be saved."""
        given = {name: self.options.get(name) for name in ("target", "exclude", "value", "rank_by")}
        given["alpha"] = None if self.alpha == ALPHA else self.alpha
        if self.held_out is not None:
            share = float(self.options["holdout"])
            given |= {"holdout": share, "mined_rows": self.data.n_rows, "seed": self.run.seed}
        given |= {"top": self.options.get("top"), "all": self.all}
        return {name: value for name, value in given.items() if value not in (None, [])}

    def without_equivalents(self) -> Self:
        """For a short list, let two items stand for each large set that is on the same rows."""
        spare, notes = spare_items(self.data, self.allowed, self.targets)
        return replace(
            self, allowed=self.allowed & ~spare, targets=self.targets & ~spare, notes=notes
        )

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
