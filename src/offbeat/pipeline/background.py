"""What the reader knows already, and so need not be told: a table's plain structure."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import polars as pl

from offbeat.constraints.counting import Counted, constraints_of
from offbeat.data.arrays import Bools, Ragged
from offbeat.data.items import Item, Subject
from offbeat.kinds.base.roles import gap_items
from offbeat.kinds.base.scope import Scope
from offbeat.kinds.base.thresholds import DEFAULT_SUPPORT, count_of
from offbeat.kinds.base.ties import Ties
from offbeat.kinds.shared.counting import known_counts
from offbeat.kinds.shared.strata import subjects_of, variable_of
from offbeat.pipeline.associations import correlations_of, uncertainty_coefficients
from offbeat.pipeline.screening import screened
from offbeat.text.messages import Detail, Message
from offbeat.text.wording import some

# Two variables restate each other at this rank correlation, or where one removes this share of
# the other's entropy. The two figures are about equal for numbers in four ranges.
_RESTATING_RANKS, _RESTATING_ENTROPY = 0.98, 0.75
_SLIPS = 0.01  # of the rows: up to here a flag restates what decides it, and then it follows it
_FEWEST_SHARED = 20  # rows, since a few can be the same by luck
_MOST_NOTED = 2  # sets of items on the same rows
_RARE_UNIT = 0.01  # of the rows. A unit with fewer is a single case, and is not mined


def with_background(scope: Scope) -> Scope:
    """Work out what restates what, and leave out of the search what would only repeat it."""
    scope = scope.without_equivalents()
    if not scope.data.sort.has_cells:
        return scope
    is_rare = scope.data.item_counts < _RARE_UNIT * scope.data.n_rows
    scope = scope.without(scope.data.items.of_columns(scope.unit) & is_rare & ~_asked(scope))
    scope = screened(scope)
    scope = _with_gaps(scope)
    ties = ties_of(scope)
    notes = [Detail(_note_on(same, scope)) for same in ties.same_rows[:_MOST_NOTED]]
    repeats = [item.name for same in ties.same_rows for item in same[1:]]
    is_repeat = scope.data.items.names.is_in(repeats).to_numpy()
    scope = replace(scope, ties=ties).without(is_repeat & ~_asked(scope), notes)
    if scope.in_scan:
        scope = _without_copies(scope)
    return _without_restatements(scope) if scope.is_aimed else scope


def with_ties_round(scope: Scope, items: Iterable[Item]) -> Scope:
    """Prepare to judge given items. In a wide table, only related columns may explain them."""
    own = scope.data.items.of_columns({item.column for item in items if item.column})
    if own.any() and (narrow := screened(replace(scope, targets=own))).screening > 1:
        note = "The data is wide, so only the most related columns were tried as explanations."
        scope = replace(scope.without(~(narrow.allowed | own), [note]), screening=narrow.screening)
    return replace(scope, ties=ties_of(scope))


def ties_of(scope: Scope) -> Ties:
    if not scope.data.sort.has_cells:
        return Ties()
    data, subjects = scope.data, subjects_of(scope)
    correlations = correlations_of(scope, [one for one in subjects if one[1] != "gap"])
    items = data.items
    is_common = ~items.is_unknown & (data.item_counts > _SLIPS * data.n_rows)
    covered, n_common = (
        np.bincount(items.variable, weights * is_common, len(items))
        for weights in (data.item_counts, 1)
    )
    is_flag = (n_common <= 2) & (covered >= (1 - _SLIPS) * known_counts(data))
    flags = {subject for variable, subject in items.subjects.items() if is_flag[variable]}
    pairs = {frozenset((a, b)) for a, b, r in correlations if r >= _RESTATING_RANKS}
    for group in scope.schema.groups.get("restates", ()):
        own = [(name, None) for name in group if (name, None) in subjects]
        pairs.update(map(frozenset, combinations(own, 2)))
    if scope.in_scan:  # a line's money is its item's price, times its quantity
        bought = (name for role in ("item", "label", "quantity") for name in scope.schema[role])
        pairs.update(
            frozenset([(a, None), (b, None)]) for a, b in product(bought, scope.schema["money"][:1])
        )
    closeness = {frozenset((a, b)): r**2 for a, b, r in correlations}
    texts = {one for one in subjects if data.overview().schema[one[0]] == pl.String}
    decided = set()
    for a, b, u in uncertainty_coefficients(scope):
        if u >= _RESTATING_ENTROPY and {a, b} <= texts | flags:
            decided |= {(a, b), (b, a)} if b in flags else {(a, b)}
        pair = frozenset((a, b))
        closeness[pair] = max(closeness.get(pair, 0), u)
        if u >= _RESTATING_ENTROPY and b not in flags:  # a flag is more often an outcome
            pairs.add(pair)
    names = [one.name for one in data.columns if one.chosen and one.name not in scope.excluded]
    if scope.screening > 1:
        searched = set(items.frame["column"].filter(scope.allowed))
        names = [name for name in names if name in searched]
    constraints = constraints_of(scope.whole, names, scope.run.seed)
    derived = {one.columns[0] for one, *_ in constraints if one.form == "formula"}
    derived |= set(scope.schema["total"])
    for counted in constraints:
        for columns in _tied_by(counted, scope):
            ends = ([one for one in subjects if one[0] == name] for name in columns)
            pairs.update(map(frozenset, product(*ends)))
    same_rows = tuple(
        same
        for same in _on_same_rows(scope)
        if not all(
            frozenset((i.column, i.part) for i in two) in pairs for two in combinations(same[:3], 2)
        )
    )
    closeness |= dict.fromkeys(pairs, 1.0)
    calendar = {*scope.schema["time"], *scope.schema["date_part"]}
    return Ties(pairs, decided, closeness, same_rows, derived, calendar)


def _tied_by(counted: Counted, scope: Scope) -> Iterator[tuple[str, ...]]:
    one, tally, _, n_values = counted
    if one.form == "formula":
        yield from product(one.columns[:1], one.columns[1:])
    elif one.form == "dependency" and len(one.columns) == 2:
        # What decides a flag is a finding, unless it is a finer name for it, as a ZIP code is.
        is_category = scope.data.overview().schema[one.columns[0]] == pl.String
        n_wrong = tally.broken_count - tally.disputed_count
        is_finer = is_category and n_values[0] > 2 and n_wrong <= _SLIPS * tally.count
        is_date = scope.data.overview().schema[one.columns[0]].is_temporal()
        if (n_values[1] > 2 or is_finer) and not is_date:
            yield one.columns


def _on_same_rows(scope: Scope) -> tuple[tuple[Item, ...], ...]:
    """Find the items that are on exactly the same rows in three or more columns."""
    data, counts = scope.data, scope.data.item_counts
    least = max(_FEWEST_SHARED, count_of(DEFAULT_SUPPORT, data.n_rows))  # rarer ones are a finding
    ids = np.flatnonzero(scope.allowed & (counts >= least) & (counts < data.n_rows))
    left = pl.DataFrame({"id": ids, "count": counts[ids]}).filter(pl.len().over("count") > 2)
    # Items on the same rows meet any other item equally often, so a few of those sort them out.
    probes = Ragged.singles(ids[:: max(len(ids) // 16, 1)])
    found = []
    if left.height:
        each = np.repeat(left["id"].to_numpy(), len(probes))
        queries = Ragged.singles(each) & probes.take(np.tile(np.arange(len(probes)), left.height))
        left = left.with_columns(profile=data.count(queries, scope.run).reshape(left.height, -1))
        groups = left.group_by("count", "profile", maintain_order=True).agg("id")["id"]
        alike = Ragged.from_series(groups.filter(groups.list.len() > 2))
        is_same = data.count(alike, scope.run) == counts[alike.values[alike.offsets[:-1]]]
        found = [alike[i] for i in np.flatnonzero(is_same).tolist()]
    # Flags that agree are a finding. Only a column with other values to compare shares an item.
    variable = data.items.variable
    has_others = (
        np.bincount(variable[~data.items.is_unknown], minlength=len(variable))[variable] > 2
    )
    kept = ([data.items[i] for i in same] for same in found if has_others[same].sum() > 1)
    # The first stands for the rest. That is the plainest: "No" before "No internet service".
    return tuple(tuple(sorted(same, key=lambda item: len(item.value or ""))) for same in kept)


def _note_on(same: tuple[Item, ...], scope: Scope) -> str:
    count = scope.data.item_counts[scope.data.items.names.index_of(same[0].name)]
    names = some([str(item.column) for item in same], 3)
    return f"{names} each have one value in the same {count:,} rows, which counts as one fact."


def _with_gaps(scope: Scope) -> Scope:
    """Of two dates that are close, mine the parts of the earlier, and the time between them."""
    for earlier, later in scope.schema.gaps.values():
        items = scope.data.items
        if not all(scope.allowed[items.of_columns([name])].any() for name in (earlier, later)):
            continue
        note = Detail(
            f"Searched the time from {earlier} to {later}, and not the month or weekday of {later}."
        )
        has_part = items.frame["part"].is_not_null().to_numpy()
        scope = scope.without(items.of_columns([later]) & has_part & ~_asked(scope), [note])
        scope, _ = scope.extended(gap_items(scope.data, earlier, later), mined=True)
    return scope


def _without_copies(scope: Scope) -> Scope:
    """Leave out the numbers that only follow a date or an earlier number."""
    items, schema = scope.data.items, scope.schema
    mined, asked = (
        set(items.frame["column"].filter(one)) for one in (scope.allowed, _asked(scope))
    )
    groups = ([name for name in one if name in mined] for one in schema.groups.get("restates", ()))
    copies = {
        name: group[0]
        for group in groups
        for name in group[1:]
        if schema.types[name] in ("number", "duration") and name not in asked
    }
    named = "; ".join(f"{name}, which follows {first}" for name, first in copies.items())
    notes = [Detail(f"Left out of all patterns: {named}.")] if copies else []
    return scope.without(items.of_columns(copies), notes)


def _without_restatements(scope: Scope) -> Scope:
    """Set aside the columns that only say the target again."""
    items = scope.data.items
    targets = {items.subjects[one] for one in items.variable[scope.targets].tolist()}
    others = [one for one in subjects_of(scope) if one[0] not in {name for name, _ in targets}]

    def restates(other: Subject, target: Subject) -> bool:
        # A category that nearly decides the target stays, for the rows that break the tie.
        is_tied = scope.ties.are_tied(other, target) and (other, target) not in scope.ties.decided
        return is_tied or _is_cut_of(scope, target, other)

    tied = [other for other in others if all(restates(other, one) for one in targets)]
    variables = [variable for variable, subject in items.subjects.items() if subject in tied]
    aside = np.isin(items.variable, variables)
    names = items.frame["column"].filter(aside).unique(maintain_order=True).to_list()
    note = Message("Set aside, since they restate the {--target}: {names}.", names=some(names, 12))
    return scope.without(aside, [note] if names else [])


def _is_cut_of(scope: Scope, a: Subject, b: Subject) -> bool:
    """Whether one is a number, and the other says with no exception which range it is in."""
    table = scope.data.overview()
    if any(table.schema[name].is_nested() for name, _ in (a, b)):
        return False
    variables = [variable_of(scope.data, one) for one in (a, b)]
    for number, label in (variables, variables[::-1]):
        if not (number.is_category or label.part):
            cells = pl.DataFrame({"number": number.cells(table), "label": label.cells(table)})
            spans = cells.drop_nulls().group_by("label").agg(
                low=pl.col("number").min(), high=pl.col("number").max(), rows=pl.len()
            ).sort("low")  # fmt: skip
            low, high, rows = (spans[name].to_numpy() for name in ("low", "high", "rows"))
            if (rows >= _FEWEST_SHARED).sum() > 1 and (high[:-1] < low[1:]).all():
                return True
    return False


def _asked(scope: Scope) -> Bools:
    return scope.targets & scope.is_aimed
