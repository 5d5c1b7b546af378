"""Which columns can be worked out from others, by formulas and dependencies."""

from collections.abc import Iterable, Sequence

from offbeat.constraints.constraint import Constraint

Way = tuple[set[str], str]  # to work out one column: what it takes, and what it gives


def ways_in(constraints: Iterable[Constraint], form: str) -> list[Way]:
    """A formula can be solved for any of its columns, and a dependency only for its last."""
    return [
        (set(one.columns) - {name}, name)
        for one in constraints
        if one.form == form
        for name in (one.columns if form == "formula" else one.columns[-1:])
    ]


def closure(known: set[str], ways: Sequence[Way]) -> set[str]:
    while more := {name for needed, name in ways if needed <= known} - known:
        known = known | more
    return known


def underived(names: Sequence[str], constraints: Sequence[Constraint]) -> list[str]:
    """Drop each column that the rest give, starting with the results of formulas."""
    ways = ways_in(constraints, "formula") + ways_in(constraints, "dependency")
    results, rest = {one.columns[0] for one in constraints if one.form == "formula"}, set(names)
    for name in sorted(names, key=lambda name: name not in results):
        if name in closure(rest - {name}, ways):
            rest.remove(name)
    return [name for name in names if name in rest]
