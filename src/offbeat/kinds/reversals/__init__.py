"""Reversals (Simpson's paradox): a link that turns round within the groups of a third column."""

from offbeat.kinds.base.declaration import Kind
from offbeat.options import shared

KIND = Kind(
    name="reversals",
    entry="offbeat.kinds.reversals.miner:ReversalMiner",
    in_scan=True,
    prefers="table",
    summary="Links that turn round within the groups of a third column.",
    groups={"Focus": shared.TESTED_FOCUS},
    examples=("patients.csv", "patients.csv --target outcome"),
    doctest="""
        >>> cases = {("mild", "pill", "yes"): 720, ("mild", "pill", "no"): 180,
        ...          ("mild", "surgery", "yes"): 95, ("mild", "surgery", "no"): 5,
        ...          ("grave", "pill", "yes"): 30, ("grave", "pill", "no"): 70,
        ...          ("grave", "surgery", "yes"): 400, ("grave", "surgery", "no"): 400}
        >>> names = ["case", "care", "cured"]
        >>> rows = [dict(zip(names, case)) for case, n in cases.items() for _ in range(n)]
        >>> [(one["left"], one["right"], one["within"]) for one in find_reversals(rows)]
        [('care=surgery', 'cured=yes', 'case')]
    """,
)
