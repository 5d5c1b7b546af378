"""Differences and matches, counted row by row. A row is a set of items' names."""


def is_known(row, item, *, table):
    column = item.partition("=")[0]
    return not table or item.endswith("=?") or any(one.startswith(column + "=") for one in row)


def has(row, item):
    if item.endswith("=?"):
        return not any(one.startswith(item[:-1]) for one in row)
    return item in row


def shift(rows, antecedent, consequent, *, table):
    """Count the rows with the whole rule, and those that could have it."""
    covered = [
        row for row in rows if row >= set(antecedent) and is_known(row, consequent, table=table)
    ]
    return sum(has(row, consequent) for row in covered), len(covered)


def holding(sequences, run):
    """Count the sequences that have a run. The empty run is in all."""
    closed = ([*one, "(end)"] for one in sequences)
    return sum(any(one[i : i + len(run)] == run for i in range(len(one))) for one in closed)
