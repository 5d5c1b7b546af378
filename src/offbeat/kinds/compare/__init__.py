"""Differences between two sources or groups (Bay and Pazzani's contrast sets)."""

from offbeat.kinds.base.declaration import Kind
from offbeat.options import shared
from offbeat.options.option import COUNT, Form, Option

KIND = Kind(
    name="compare",
    entry="offbeat.kinds.compare.miner:DifferenceMiner",
    is_verb=True,
    joins_baseline=True,
    summary="What differs between two sources, or two groups of one.",
    groups={
        "Sides": (
            Option("baseline", Form("FILE", "Any"), "The older data, to compare with."),
            Option(
                "split",
                Form("COL[=VALUE]"),
                "Compare a column's two values, or the rows with a value or a range and the rest.",
            ),
        ),
        "Thresholds": (
            Option("min_count", COUNT, "The least rows of a combination, on both sides together."),
            Option("max_length", COUNT, "The most items in a combination.", 3),
        ),
        "Focus": shared.TESTED_FOCUS,
    },
    examples=("june.csv --baseline may.csv", "patients.csv --split smoker=yes"),
    doctest="""
        >>> summer = [["milk", "melon"]] * 40 + [["milk"]] * 60
        >>> winter = [["milk", "melon"]] * 2 + [["milk"]] * 98
        >>> compare(winter, baseline=summer).sentences()
        ['melon is in 2% of baskets (2 of 100), down from 40% (40 of 100).']
    """,
)
