"""Measure whether default lists say only what simpler facts don't explain.

python -m benchmarks.surprise alarms [RUNS]
python -m benchmarks.surprise planted DATA_FOLDER [RUNS]
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import offbeat
from benchmarks.tables import print_table

PATTERNS = ("rules", "anomalies", "exceptions", "reversals", "rare", "negative")
LARGE_TABLES = (
    *("census.csv", "diamonds.csv.gz", "flights.csv.gz", "gss.csv.gz", "mushrooms.csv"),
    *("nsl_kdd.csv.gz", "nursery.csv", "taxis.csv", "telco.csv"),
)


def columns_in(finding):
    """Name the generated columns, which are called c0, c1 and so on, that a finding is about."""
    fields = ("antecedent", "consequent", "usual", "anomaly", "unless", "items", "left", "right")
    text = " ".join(str(finding.get(field)) for field in fields)
    return sorted({i for i in range(10) if f"c{i}" in text})


def smooth(rng):
    """Numbers with a common factor, or in a chain. Any two may go together, but that is all."""
    n, k, tight = rng.choice([1000, 5000, 20000]), rng.integers(3, 7), rng.uniform(0.4, 0.95)
    source, is_chain, columns = rng.normal(size=n), rng.random() < 0.5, {}
    for i in range(k):
        column = tight * source + np.sqrt(1 - tight**2) * rng.normal(size=n)
        source = column if is_chain else source
        columns[f"c{i}"] = (np.exp(column) if rng.random() < 0.3 else 50 + 10 * column).round(2)
    return pl.DataFrame(columns), lambda f: f["kind"] in ("rules", "negative") and is_pair(f)


def is_pair(finding):
    return len(columns_in(finding)) == 2


def chain(rng):
    """Each column copies the one before it in some of the rows. Neighbours go together."""
    n, k, values = rng.choice([1000, 5000, 20000]), rng.integers(3, 7), rng.integers(2, 6)
    odds = rng.choice([1, 0.6]) ** np.arange(values)
    columns, column = {}, rng.choice(values, n, p=odds / odds.sum())
    for i in range(k):
        columns[f"c{i}"] = np.array(list("pqrst"))[column]
        fresh = rng.choice(values, n, p=odds / odds.sum())
        column = np.where(rng.random(n) < rng.uniform(0.4, 0.85), column, fresh)

    def is_structure(finding):
        own = columns_in(finding)
        is_link = finding["kind"] in ("rules", "negative", "rare")
        return is_link and np.ptp(own) == len(own) - 1

    return pl.DataFrame(columns), is_structure


def customers(rng):
    """Independent attributes of customers, each with 1 to 20 rows."""
    n = rng.choice([200, 500, 1500])
    owner = rng.permutation(np.repeat(np.arange(n), rng.integers(1, 21, n)))
    columns = {rng.choice(["customer_id", "who"]): [f"K{i:04}" for i in owner]}
    for i in range(6):
        odds = rng.choice([1, 0.5, 0.2]) ** np.arange(rng.integers(2, 6))
        column = rng.choice(list("pqrst"[: len(odds)]), n, p=odds / odds.sum())
        columns[f"c{i}"] = (rng.normal(50, 10, n).round(1) if rng.random() < 0.25 else column)[
            owner
        ]
    columns["c6"] = rng.choice(list("pqr"), len(owner))
    return pl.DataFrame(columns), lambda _: False


def baskets(rng):
    """Independent items, in baskets of widely varying size."""
    n, k = rng.choice([2000, 10000]), rng.choice([20, 60, 200])
    sizes = rng.lognormal(0, rng.uniform(0.6, 1.2), n)
    odds = 0.3 / np.arange(1, k + 1) ** rng.uniform(0.4, 0.9)
    held = rng.random((n, k)) < -np.expm1(-sizes[:, None] * odds)
    return [[f"i{i}" for i in np.flatnonzero(row)] for row in held], lambda _: False


def optional(rng):
    """Independent answers, in blocks of questions that only some are asked."""
    n, columns = rng.choice([1000, 5000, 20000]), {}
    for block in range(3):
        asked = rng.random(n) < (1 if block == 0 else rng.choice([0.03, 0.15, 0.5]))
        if block and rng.random() < 0.5:  # it depends on the first answer
            asked = np.where(columns["c0"].to_numpy() == "p", rng.random(n) < 0.9, asked)
        for i in range(3):
            answers = pl.Series(rng.choice(list("pqrs"[: rng.integers(2, 5)]), n))
            columns[f"c{3 * block + i}"] = answers.set(pl.Series(~asked), None)
    return pl.DataFrame(columns), lambda _: False


def alarms(generator, runs, **options):
    """Count the runs in which each command calls anything significant beyond the structure."""
    commands = {name: getattr(offbeat, f"find_{name}") for name in PATTERNS}
    commands |= {} if options else {"scan": offbeat.scan}
    counts = dict.fromkeys(commands, 0)
    for seed in range(runs):
        source, is_structure = generator(np.random.default_rng(seed))
        data = offbeat.read(source)
        for name, command in commands.items():
            found = (one for one in command(data, **options) if one["kind"] in PATTERNS)
            counts[name] += any(
                f["evidence"] == "significant" and not is_structure(f) for f in found
            )
    return [*counts.values(), *[""] * bool(options)]


def groups_of(table, least, most):
    """List each value of a column that has few, with its rows, if their share is in a range."""
    found = []
    for cells in (
        cells for cells in table if cells.n_unique() <= (110 if cells.dtype == pl.String else 12)
    ):
        for value, n in cells.drop_nulls().value_counts().sort(cells.name).rows():
            if least <= n / len(table) <= most:
                found.append((cells.name, (cells == value).fill_null(False).to_numpy()))
    return found


def pairs_of(first, second, rng):
    """Give the rows of two values of different columns, in random order."""
    for place in rng.permutation(len(first) * len(second)):
        (a, x), (b, y) = first[place // len(second)], second[place % len(second)]
        if a != b:
            yield x, y


def with_anomaly(table, rng):
    """In one group the new column has its usual value, but for 40 rows that share another."""
    groups = groups_of(table, max(0.07, 400 / len(table)), 0.5)
    _, x = groups[rng.integers(len(groups))]
    column = rng.choice(["p", "q", "r", "s", "odd"], len(table), p=[0.3, 0.25, 0.2, 0.15, 0.1])
    column[x] = "p"
    column[rng.choice(np.flatnonzero(x), 40, replace=False)] = "odd"
    return column, lambda f: f.get("anomaly") == "planted=odd"


def with_exception(table, rng):
    """The new column is yes in 90% of each of two groups, but no in the 100 or so rows of both."""
    for x, i in pairs_of(groups_of(table, 0.05, 0.6), groups_of(table, 0.001, 0.4), rng):
        if 90 <= (x & i).sum() <= min(150, 0.2 * x.sum(), 0.3 * i.sum()):
            is_yes = (rng.random(len(table)) < np.where(x | i, 0.9, 0.6)) & ~(x & i)
            column = np.where(is_yes, "yes", "no")
            return column, lambda f: f["kind"] == "exceptions" and f["usual"] == "planted=yes"
    return None, None


def with_reversal(table, rng):
    """The new column is higher in one group overall, and lower within a third column's values."""
    groups = groups_of(table, 0.1, 0.7)
    for x, z in pairs_of(groups, groups, rng):
        gap = z[x].mean() - z[~x].mean()
        if abs(gap) > 0.25 and min((a & b).mean() for a in (x, ~x) for b in (z, ~z)) > 0.02:
            column = (2 * z / gap - x + rng.normal(0, 0.5 / abs(gap), len(table))).round(2)
            return (
                column,
                lambda f: f["kind"] == "reversals" and "planted" in (f["left"], f["right"]),
            )
    return None, None


def planted_in(table, plant, seed):
    """Give the table with a planted column, a schema for it, and a test for the finding."""
    rng = np.random.default_rng(seed)
    column, is_planted = plant(table, rng)
    if column is None:
        return None
    table = table.clone().insert_column(
        int(rng.integers(table.width + 1)), pl.Series("planted", column)
    )
    # A scan puts a reversal high only where it is about the outcome.
    schema = offbeat.Schema(roles={"outcome": ("planted",)}) if plant is with_reversal else None
    return table, schema, is_planted


def planted(path, plant, runs):
    """Count the runs with the planted finding among a scan's first five."""
    table = pl.read_csv(path, infer_schema_length=None, null_values=["NA", "?"])
    hits = 0
    for seed in range(runs):
        if not (made := planted_in(table, plant, seed)):
            return "no two values suit"
        frame, schema, is_planted = made
        found = offbeat.scan(frame, schema=schema)
        hits += any(one["rank"] <= 5 and is_planted(one) for one in found)
    return hits


def main(part, *arguments):
    if part == "alarms":
        runs = int(*arguments or [200])
        cases = [(one, {}) for one in (smooth, chain, customers, baskets, optional)]
        cases.insert(3, (customers, {"holdout": 0.5}))
        lines = (
            [f"{one.__name__}{', holdout' * bool(options)}", *alarms(one, runs, **options)]
            for one, options in cases
        )
        print_table(f"Runs of {runs} with a false alarm", ["data", *PATTERNS, "scan"], lines)
        return
    folder, runs = Path(arguments[0], "tables"), int(*arguments[1:] or [10])
    plants = (with_anomaly, with_exception, with_reversal)
    lines = ([n, *(planted(folder / n, one, runs) for one in plants)] for n in LARGE_TABLES)
    heads = ["table", "anomaly", "exception", "reversal"]
    print_table(f"Runs of {runs} with it in the first five", heads, lines)


if __name__ == "__main__":
    main(*sys.argv[1:])
