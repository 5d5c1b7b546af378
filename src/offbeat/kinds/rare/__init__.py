"""Rare patterns: uncommon items that go together, and minimal rare itemsets."""

from offbeat.kinds.base.declaration import Kind
from offbeat.options import shared
from offbeat.options.option import Option, choice

KIND = Kind(
    name="rare",
    entry="offbeat.kinds.rare.miner:RareMiner",
    in_scan=True,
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
        >>> print(find_rare(baskets).sentences()[0])  # doctest: +ELLIPSIS
        strap and watch occur together in 12 baskets, against 0.14 expected. Each is in 12...
    """,
)
