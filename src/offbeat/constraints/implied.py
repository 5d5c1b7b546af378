"""Which constraints add nothing to the others."""

from collections.abc import Sequence

import numpy as np

from offbeat.constraints.constraint import Constraint
from offbeat.constraints.counting import Counted
from offbeat.constraints.derivation import closure, ways_in
from offbeat.data.arrays import Bools, Ints

_COVERED = 0.8  # of a constraint's rows: as for other kinds, that is nearly the same rows
# Where two say the same, the form that says more is kept.
_PRECEDENCE = ["placeholder", "format", "spelling", "range", "formula", "duplicate", "dependency"]
_PRECEDENCE += ["order", "consensus", "unknown"]


def implied(found: Sequence[Counted], columns: Sequence[str]) -> Bools:
    """Mark those that follow from others, and whose rows those others already name."""
    blames = [_corroboration(one, found) for one in found]

    def turn(i: int) -> tuple[int, ...]:
        one, tally, _, n_values = found[i]
        first, last = (columns.index(one.columns[end]) for end in (0, -1))
        if one.is_cellwise:
            return _PRECEDENCE.index(one.form), i
        if not one.is_rule:
            return _PRECEDENCE.index(one.form), -len(one.columns), first
        # Short steps come first, so that ZIP → state follows from ZIP → city and city → state.
        steps = n_values[0], first, -n_values[-1], last
        return (
            _PRECEDENCE.index(one.form),
            -blames[i],
            len(one.columns),
            tally.undecided_count,
            *steps,
        )

    kept: list[Counted] = []
    facts: list[Constraint] = []  # those kept, and the unbroken ones that follow from them
    marks = np.zeros(len(found), bool)
    for i in sorted(range(len(found)), key=turn):
        one, is_unbroken = found[i].constraint, not len(found[i].tally.first_rows)
        marks[i] = _follows(one, facts) if is_unbroken else _is_covered(found[i], kept)
        if not marks[i]:
            kept.append(found[i])
        if is_unbroken or not marks[i]:
            facts.append(one)
    return marks


def _share_within(rows: Ints, others: Sequence[Counted]) -> float:
    theirs = np.concatenate([rows[:0], *(other.tally.first_rows for other in others)])
    return float(np.isin(rows, theirs).mean()) if len(rows) else 1.0


def _corroboration(one: Counted, found: Sequence[Counted]) -> int:
    """Count the rules that the same rows break, and in which the blamed column takes part."""
    rows, blamed = one.tally.first_rows, one.constraint.column
    others = (o for o in found if o.constraint.is_rule and blamed in o.constraint.columns)
    return sum(_share_within(rows, [other]) >= 0.5 for other in others) if len(rows) else 0


def _is_covered(one: Counted, kept: Sequence[Counted]) -> bool:
    """Whether others already name its rows, and some of its columns."""
    constraint, rows, own = one.constraint, one.tally.first_rows, set(one.constraint.columns)
    products = (o.constraint for o in kept if o.constraint.formula)
    if constraint.form == "order" and any(
        own <= set(o.columns) and not o.formula.is_sum for o in products
    ):
        return True  # an amount and its rate, say, which are in different units
    if constraint.form == "consensus":  # a row may lack one, and have or lack another
        return False
    if constraint.is_cellwise:
        sort = constraint.form, constraint.relation
        near = [o for o in kept if constraint.column in o.constraint.columns]
        # One row of totals, or of headings, is bad in every column.
        alike = (o for o in kept if (o.constraint.form, o.constraint.relation) == sort)
        is_echo = len(rows) == 1 and any(np.array_equal(rows, o.tally.first_rows) for o in alike)
        return is_echo or _share_within(rows, near) >= _COVERED
    if constraint.is_rule:  # the same mistakes, seen through another column
        # A formula passes over -999, so a placeholder in its rows is a 0, which says less.
        silent = (
            {"unknown", "placeholder", "range"} if constraint.form == "formula" else {"unknown"}
        )
        near = [
            o for o in kept if o.constraint.form not in silent and own & set(o.constraint.columns)
        ]
        return _share_within(rows, near) >= _COVERED
    alike = (o for o in kept if o.constraint.form == constraint.form)
    wider = [
        o
        for o in alike
        if own <= set(o.constraint.columns) and o.constraint.given == constraint.given
    ]
    return any(constraint.form == "unknown" or _share_within(rows, [o]) >= _COVERED for o in wider)


def _follows(constraint: Constraint, others: Sequence[Constraint]) -> bool:
    own = set(constraint.columns)
    formulas = [set(other.columns) for other in others if other.form == "formula"]
    if any(own <= columns for columns in formulas):
        return True
    ways = ways_in(others, "formula")
    if constraint.form == "formula":
        return any(name in closure(own - {name}, ways) for name in own)
    if constraint.form != "dependency":
        return False
    ways += ways_in(others, "dependency")
    first, last = constraint.columns[0], constraint.columns[-1]
    # Columns that decide each other are said one way only.
    return last in closure({first}, ways) or first in closure({last}, ways)
