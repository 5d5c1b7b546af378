"""Constraints: what all or nearly all rows obey, and the rows that don't."""

from offbeat.kinds.base.declaration import Kind
from offbeat.options import shared
from offbeat.options.option import COUNT, Option, choice, switch

_ACROSS = ("dependency", "formula", "order", "unknown")
_FORMS = (*_ACROSS, "placeholder", "duplicate", "consensus", "format", "spelling", "range")

KIND = Kind(
    name="constraints",
    entry="offbeat.kinds.constraints.miner:ConstraintMiner",
    in_scan=True,
    prefers="table",
    summary="What nearly every row obeys, and the rows that don't.",
    groups={
        "Constraints": (
            Option("form", choice("form", *_FORMS), f"Only one of: {', '.join(_FORMS)}."),
        ),
        "Focus": (
            *shared.AIM,
            Option("top", COUNT, "How many findings to list."),
            switch("all", "Every constraint, also those that others imply."),
        ),
    },
    examples=("orders.csv", "orders.csv --form formula --value total -o found.json"),
    doctest="""
        >>> rows = [{"net": n, "tax": n % 7, "gross": n + n % 7} for n in range(100, 1000, 3)]
        >>> rows[5]["gross"] = 999
        >>> print(find_constraints(rows)[0]["text"])  # doctest: +NORMALIZE_WHITESPACE
        gross is net + tax, except in 1 of 300 rows. Row 6 has gross 999, where that gives 118.
    """,
)
