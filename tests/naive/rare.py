"""Rare itemsets, straight from their definitions."""

from tests.naive.data import subsets


def _item_counts(rows):
    return {item: rows.count([item]) for item in rows.items}


def associated(rows, usual, max_length=None, max_spread=None):
    """With the automatic thresholds."""
    alone, found = _item_counts(rows), {}
    for itemset, count in rows.itemsets(max_length).items():
        least, most = min(map(alone.get, itemset)), max(map(alone.get, itemset))
        if (
            len(itemset) > 1
            and least < usual
            and count >= 3
            and count * 10 >= least
            and count * len(rows) >= 5 * least * most
            and (max_spread is None or most - least <= max_spread)
        ):
            found[itemset] = count
    return found


def with_a_rare_item(rows, usual, minimums, max_length=None):
    """With a minimum for each item."""
    alone = _item_counts(rows)
    return {
        itemset: count
        for itemset, count in rows.itemsets(max_length).items()
        if count >= min(map(minimums.get, itemset)) and min(map(alone.get, itemset)) < usual
    }


def minimal(rows, minimums, max_length=None):
    counts = rows.itemsets(max_length)
    frequent = {s for s, count in counts.items() if count >= min(map(minimums.get, s))}
    return {
        itemset: count
        for itemset, count in counts.items()
        if itemset not in frequent and frequent.issuperset(subsets(itemset, 1, len(itemset) - 1))
    }
