def itemsets(rows, minimum, kind="all", max_length=None):
    """`minimum` is a count, or each item's own."""
    counts = rows.itemsets()
    own = minimum if isinstance(minimum, dict) else dict.fromkeys(rows.items, minimum)
    frequent = {s: n for s, n in counts.items() if n >= min(own[item] for item in s)}
    return {
        s: n
        for s, n in frequent.items()
        if len(s) <= (max_length or len(s))
        and not (kind == "closed" and any(s < t and n == m for t, m in counts.items()))
        and not (kind == "maximal" and any(s < t for t in frequent))
    }
