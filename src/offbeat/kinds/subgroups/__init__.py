"""Subgroups: where an outcome is high, low or concentrated, and where a column is blank."""

from offbeat.kinds.base.declaration import Kind
from offbeat.options import shared
from offbeat.options.option import COUNT, Option

KIND = Kind(
    name="subgroups",
    opens_with=("outcome",),
    entry="offbeat.kinds.subgroups.miner:SubgroupMiner",
    in_scan=True,
    prefers="table",
    summary="Where an outcome is high, low or concentrated.",
    groups={
        "Thresholds": (
            Option("min_count", COUNT, "The least rows in a group.", 10),
            Option("max_length", COUNT, "The most conditions in a group.", 2),
        ),
        "Focus": shared.TESTED_FOCUS,
    },
    examples=("orders.csv", "orders.csv --target profit", "loans.csv --target status=declined"),
    doctest="""
        >>> north = [{"depot": "north", "delay": 3 + i % 11} for i in range(44)]
        >>> south = [{"depot": "south", "delay": i % 7} for i in range(70)]
        >>> find_subgroups(north + south, target="delay").sentences()
        ['delay averages 8 where depot is north (44 rows), against 3 where it is south (70).']
    """,
)
