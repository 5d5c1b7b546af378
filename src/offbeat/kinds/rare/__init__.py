"""Rare patterns: uncommon items that go together, and minimal rare itemsets."""

from __future__ import annotations

from typing import TYPE_CHECKING

from offbeat.kinds.base.declaration import Kind
from offbeat.options import shared
from offbeat.options.option import (
    Option,
    choice,
)

if TYPE_CHECKING:
    from offbeat.kinds.base.miner import Miner


def _miner() -> type[Miner]:
    from offbeat.kinds.rare.miner import RareMiner

    return RareMiner


KIND = Kind(
    name="rare",
    miner=_miner,
    summary="Uncommon items that go together far more than chance.",
    groups={
        "Rare patterns": (
            Option(
                "kind",
                choice("kind", "associated", "minimal"),
                "associated or minimal.",
                "associated",
            ),
            shared.MAX_LENGTH,
        ),
        "Thresholds": shared.THRESHOLDS,
        "Rare items": shared.OWN_THRESHOLDS,
        "Focus": shared.TESTED_FOCUS,
    },
    examples=("baskets.csv", "baskets.csv --item-count 'watch*=5'"),
    doctest="""
        >>> baskets = [["bread", "milk"]] * 988 + [["strap", "watch"]] * 12
        >>> find_rare(baskets).sentences()
        ['strap and watch occur together in 12 rows, against 0.14 expected. Each occurs in 12.']
    """,
)
