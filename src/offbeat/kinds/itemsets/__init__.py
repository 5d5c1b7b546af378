"""Frequent itemsets: all, closed or maximal."""

from offbeat.kinds.base.declaration import Kind
from offbeat.options import shared
from offbeat.options.option import Option, choice

KIND = Kind(
    name="itemsets",
    entry="offbeat.kinds.itemsets.miner:ItemsetMiner",
    lists_everything=True,
    is_one_search=True,
    summary="Items that often occur together.",
    groups={
        "Itemsets": (
            Option(
                "kind", choice("kind", "all", "closed", "maximal"), "all, closed or maximal.", "all"
            ),
            shared.MAX_LENGTH,
        ),
        "Thresholds": shared.THRESHOLDS,
        "Rare items": shared.OWN_THRESHOLDS,
        "Focus": shared.FOCUS,
    },
    examples=("baskets.csv --top 20", "baskets.csv --min-support 1% --kind closed -o itemsets.csv"),
    doctest="""
        >>> find_itemsets([["a", "b"], ["a", "c"], ["c"]], min_count=2).sentences()
        ['a occurs in 2 baskets (67%).', 'c occurs in 2 baskets (67%).']
    """,
)
