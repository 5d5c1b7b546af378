"""Break the change in a total down into the groups that make it up. The parts add up."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats, Ints, Ragged
from offbeat.engine.minable import Part
from offbeat.engine.running import Run
from offbeat.findings.description import Context, Field
from offbeat.findings.pictures import Bar, Bars
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.compare.sides import queries_of
from offbeat.text.wording import listed, number

FIELDS = {"parts": Field(["item"], may_be="absent", is_run=True)}
_MOST_PARTS = 3  # that are named, unless only one more is left
_CLEAR = 4  # standard errors


class Breakdown(NamedTuple):
    parts: list[int]  # the groups' items, the one that departs most from the others first
    part_changes: list[float]
    rest_change: float
    total: float
    baseline_total: float


def breakdown(scope: Scope, column: str, *, if_clear: bool) -> Breakdown | None:
    """Take the column whose groups' shares of the total have moved most, as Adtributor does.

    None means that there are no groups or, with `if_clear`, that chance explains every change.
    """
    data, run = scope.whole, scope.run
    ids, variables = _groups(scope, column)
    if len(set(variables)) == len(ids):
        return None
    sides = Ragged.from_lists(queries_of(data, pl.Series(scope.sides)))
    queries = Ragged.singles(np.tile(ids, 2)) & sides.take(np.repeat([0, 1], len(ids)))
    totals = data.total(queries, column, run, of_items=bool(data.keys)).reshape(2, -1)
    (new, old), whole = totals, data.total(sides, column, run)
    n, size, squares = data.merged(partial(_moments, column), run)
    if not size:
        return None
    # A group's amounts are taken to vary as all do, or more where they are larger.
    counts = data.count(queries, run).reshape(2, -1).clip(1)
    sizes = counts * squares / n * np.maximum(abs(totals) / counts / (size / n), 1) ** 2
    growth = whole[0] / whole[1] if whole[1] else 0
    departures = (new - growth * old) ** 2 / (sizes[0] + growth**2 * sizes[1])
    # χ² by column, less what so many groups give by chance.
    n_groups = np.bincount(variables)
    surprise = (np.bincount(variables, departures) - n_groups) / np.sqrt(n_groups.clip(1))
    # Where no group has clearly moved, a category is more use to a reader than a weekday.
    is_plain = data.items.frame["part"].is_null().to_numpy()[ids]
    surprise -= 1e9 * (np.bincount(variables, is_plain | (departures > _CLEAR**2)) == 0)
    own = np.flatnonzero(variables == np.where(n_groups > 1, surprise, -np.inf).argmax())
    has_moved = departures[own].max() > _CLEAR**2
    is_clear = has_moved or (whole[0] - whole[1]) ** 2 > _CLEAR**2 * squares
    if if_clear and not is_clear:
        return None
    changes = (new - old).round(9)
    first = own[departures[own].argmax()] if has_moved else -1
    order = sorted(own, key=lambda i: (i != first, -abs(changes[i])))
    named = order[: _MOST_PARTS + (len(order) == _MOST_PARTS + 1)]
    rest = round(whole[0] - whole[1] - changes[named].sum(), 6) + 0.0
    return Breakdown(ids[named].tolist(), changes[named].tolist(), rest, *whole.round(9).tolist())


def _groups(scope: Scope, column: str) -> tuple[Ints, Ints]:
    """Give the items, and for each a number that it shares with those of its column."""
    data, items = scope.whole, scope.whole.items
    is_open = scope.targets & (data.item_counts > 0)
    if data.keys:  # a line has one item
        ids = np.flatnonzero(is_open & items.frame["column"].is_null().to_numpy())
        return ids, np.zeros(len(ids), int)
    is_open &= ~(
        items.is_range | items.frame["multivalued"].to_numpy() | items.of_columns([column])
    )
    ids = np.flatnonzero(is_open & data.sort.has_cells)
    return ids, items.variable[ids]


def _moments(column: str, part: Part, _: Run) -> Floats:
    weights = part.weights(column)
    return np.array([len(weights), abs(weights).sum(), weights @ weights])


def _parts(finding: Mapping[str, Any], context: Context) -> list[tuple[str, float]]:
    word = "where" if context.sort.has_cells else "from"
    where = (f"{word} {context.named(item)}" for item in finding["parts"])
    parts = list(zip(where, finding["part_changes"], strict=True))
    return (
        [*parts, ("from all the rest", finding["rest_change"])] if finding["rest_change"] else parts
    )


def _signed(change: float) -> str:
    return f"{'+' if change > 0 else ''}{number(round(change, 2) + 0)}"


def sentence(finding: Mapping[str, Any], context: Context) -> str | None:
    if not finding["parts"]:
        return None
    now, then = (number(round(finding[name], 2)) for name in ("total", "baseline_total"))
    change = _signed(finding["total"] - finding["baseline_total"])
    parts = listed([f"{_signed(own)} {where}" for where, own in _parts(finding, context)])
    subject = f"The total of {context.parameters.get('value', 'the value')}"
    return f"{subject} is {now} against {then}. The difference of {change} is made up of {parts}."


def picture(finding: Mapping[str, Any], context: Context) -> Bars:
    parts = [*_parts(finding, context), ("in all", finding["total"] - finding["baseline_total"])]
    bars = [Bar(where, _signed(own), own, odd=not i) for i, (where, own) in enumerate(parts)]
    return Bars("What makes up the difference between the totals", bars, shares=False)
