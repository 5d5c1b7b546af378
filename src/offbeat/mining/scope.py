"""The options that every miner shares: what to read, where to look, and how much to list."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from offbeat.data.arrays import Bools, Ints, Ragged
from offbeat.engine.minable import Minable
from offbeat.engine.running import MAX_RESULTS, Run
from offbeat.errors import OptionError, suggest
from offbeat.findings import Findings
from offbeat.mining.equivalents import spare_items
from offbeat.mining.known import Known
from offbeat.mining.selection import select
from offbeat.mining.thresholds import Share, optional_count, share, texts
from offbeat.reading import ReadOptions
from offbeat.sources import read
from offbeat.stats.significance import ALPHA

TOP = 20
_LEAST_ALPHA = 1e-9


class RunOptions(ReadOptions, total=False):
    value: str | None
    threads: int | None
    seed: int | None
    max_results: int | None


class FocusOptions(RunOptions, total=False):
    target: str | Sequence[str] | None
    exclude: str | Sequence[str] | None
    known: str | os.PathLike[str] | Findings | None
    top: int | None


class ListOptions(FocusOptions, total=False):
    all: bool | None
    rank_by: str | None


class Options(ListOptions, total=False):
    """For the kinds whose evidence is tested."""

    holdout: Share | None
    alpha: Share | None


@dataclass(frozen=True, eq=False)
class Scope:
    whole: Minable
    data: Minable  # the part to mine
    held_out: Minable | None
    run: Run
    allowed: Bools  # by item: not excluded, and not a marker of unknowns
    targets: Bools  # all that are allowed, unless some were named
    value: str | None
    known: Known | None
    top: int | None
    all: bool
    rank_by: str | None
    alpha: float
    parameters: dict[str, Any]
    excluded: tuple[str, ...] = ()  # the columns that --exclude leaves out whole
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        miner: Callable[..., Any],
        source: Any,
        options: Mapping[str, Any],
        rankings: Iterable[str] = (),
    ) -> Self:
        """Check the shared options of a call to `miner`, and read the source."""
        refuse_unknown(miner, options)
        get = options.get
        run = Run.of(get("threads"), get("seed"), get("max_results"))
        top = optional_count("--top", get("top"))
        alpha = ALPHA if get("alpha") is None else float(share("--alpha", options["alpha"]))
        if alpha < _LEAST_ALPHA:
            raise OptionError(f"--alpha must be at least {_LEAST_ALPHA:g}.")
        value, rank_by = get("value"), _ranking(get("rank_by"), get("value"), rankings)

        data = whole = read(source, **{key: get(key) for key in ReadOptions.__annotations__})
        held_out = holdout = None
        if get("holdout") is not None:
            holdout = float(share("--holdout", options["holdout"]))
            data, held_out = whole.split(holdout, run.seed)
            if not (data.n_rows and held_out.n_rows):
                raise OptionError(f"--holdout {holdout:g} leaves one of the parts with no rows.")
        if value is not None:
            whole.total(Ragged.from_lists([]), value, run)  # a wrong column fails before the search

        target, exclude = texts(get("target")), texts(get("exclude"))
        unmined = [
            name for name in exclude if name in data.source_columns and name not in data.mined
        ]
        named = select("--exclude", [word for word in exclude if word not in unmined], data.items)
        allowed = ~data.items.is_unknown & ~named
        excluded: set[str] = set()
        if exclude:
            columns = data.items.frame["column"].fill_null(data.items.names)
            excluded = {*columns.filter(named), *unmined}.difference(columns.filter(allowed))
        targets = allowed & select("--target", target, data.items) if target else allowed
        if target and not targets.any():
            raise OptionError("--exclude leaves out every item that --target names.")
        known = None if get("known") is None else Known.of(options["known"], data)
        given = {
            "target": target,
            "exclude": exclude,
            "value": value,
            "rank_by": rank_by,
            "alpha": get("alpha") and alpha,
            "holdout": holdout,
            "mined_rows": holdout and data.n_rows,
            "seed": holdout and run.seed,
            "top": top,
        }
        parameters = {name: one for name, one in given.items() if one not in (None, [])}
        parameters["all"] = everything = bool(get("all"))
        return cls(
            whole, data, held_out, run, allowed, targets, value, known, top, everything, rank_by,
            alpha, parameters, tuple(sorted(excluded)),
        )  # fmt: skip

    def without_equivalents(self) -> Self:
        """For a short list, let two items stand for each large set that is on the same rows."""
        if self.all:
            return self
        spare, notes = spare_items(self.data, self.allowed, self.targets)
        return replace(
            self, allowed=self.allowed & ~spare, targets=self.targets & ~spare, notes=notes
        )

    @property
    def length(self) -> int:
        """The length of a short list."""
        return self.top or TOP

    def roomy(self) -> Self:
        """Give the scope of a step that may build more than the user's own limit on results."""
        limit = max(self.run.max_results, MAX_RESULTS)
        return replace(self, run=replace(self.run, max_results=limit))

    def frequent(self, min_count: int) -> Ints:
        """Give the allowed items that reach a count, rarest first."""
        counts = self.data.item_counts
        items = np.flatnonzero(self.allowed & (counts >= min_count))
        return items[np.argsort(counts[items], kind="stable")]


def refuse_unknown(function: Callable[..., Any], options: Mapping[str, Any]) -> None:
    """Refuse keywords that are not in the `Unpack[...]` of the function's `**options`."""
    parameters = dict(inspect.signature(function).parameters)
    shared = parameters.pop("options").annotation.__args__[0].__annotations__
    for name in options.keys() - shared.keys():
        hint = suggest(name, [*list(parameters)[1:], *shared])
        raise OptionError(f"{function.__name__} has no option {name!r}. {hint}")


def _ranking(name: str | None, value: str | None, rankings: Iterable[str]) -> str | None:
    if name is None:
        return None
    name = str(name).lower().replace("-", "_")
    if name == "value" and value is None:
        raise OptionError("--rank-by value needs --value COLUMN.")
    if name not in (choices := [*rankings, "value"]):
        raise OptionError(f"--rank-by: there is no measure {name!r}. {suggest(name, choices)}")
    return name
