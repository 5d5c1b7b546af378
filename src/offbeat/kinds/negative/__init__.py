"""Negative patterns (Han, Kamber and Pei): frequent itemsets that are seldom together."""

from dataclasses import replace

from offbeat.kinds.base.declaration import Kind
from offbeat.options import shared
from offbeat.options.option import COUNT, SHARE_FROM_ZERO, Option, choice

KIND = Kind(
    name="negative",
    entry="offbeat.kinds.negative.miner:NegativeMiner",
    in_scan=True,
    summary="Common items that avoid each other.",
    groups={
        "Negative patterns": (
            Option(
                "method",
                choice("method", "avoidance", "kulczynski", "lift"),
                "avoidance, kulczynski or lift. Default: avoidance, then kulczynski.",
            ),
            Option("epsilon", SHARE_FROM_ZERO, "The greatest Kulczynski measure. Default: 0.01."),
            Option(
                "max_lift",
                replace(SHARE_FROM_ZERO, placeholder="NUMBER"),
                "The greatest lift, for {--method=lift}. Default: 0.5.",
            ),
            Option("max_length", COUNT, "The most items on each side.", 1),
        ),
        "Thresholds": shared.THRESHOLDS,
        "Focus": shared.TESTED_FOCUS,
    },
    examples=("baskets.csv", "baskets.csv --method kulczynski --epsilon 0.02 --all"),
    doctest="""
        >>> rows = [{"drink": "tea", "cup": "small"}] * 40 + [{"drink": "cola", "cup": "big"}] * 60
        >>> print(find_negative(rows).sentences()[0])  # doctest: +ELLIPSIS
        If drink is ..., cup is never ...: 0 of ... rows, against 24 expected.
    """,
)
