"""How well and how quickly `constraints` finds faults, and how seldom it invents any.

python -m benchmarks.constraints DATA_FOLDER [hospital|planted|independent|speed]
"""

import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

import offbeat
from benchmarks.tables import print_table

RUNS = 100


def independent_column(rng, n):
    """Draw a column of one of the shapes that real ones have, lopsided ones included."""
    k = int(rng.integers(2, 60))
    shapes = [
        lambda: rng.normal(rng.uniform(0, 100), rng.uniform(1, 30), n).round(rng.integers(0, 4)),
        lambda: rng.lognormal(rng.uniform(0, 6), rng.uniform(0.3, 2), n).round(rng.integers(0, 3)),
        lambda: rng.uniform(0, 10 ** rng.integers(0, 4), n),
        lambda: rng.poisson(rng.choice([0.05, 0.5, 3, 20]), n),
        lambda: rng.zipf(rng.uniform(1.8, 3), n),
        lambda: rng.integers(0, 10 ** rng.integers(1, 8), n),
        lambda: (rng.random(n) < rng.choice([0.01, 0.05, 0.5, 0.97])).astype(int),
        lambda: rng.exponential(50, n).round(2) * (rng.random(n) < rng.uniform(0.05, 0.8)),
        lambda: rng.choice(k, n, p=rng.dirichlet(np.full(k, rng.choice([0.1, 1])))),
        lambda: rng.choice(rng.lognormal(2, 1, k).round(2), n),
        lambda: np.char.add(
            "kind ", rng.choice(k, n, p=rng.dirichlet(np.full(k, 0.1))).astype(str)
        ),
        lambda: np.char.add("c", rng.integers(0, n // rng.integers(2, 30) + 2, n).astype(str)),
        lambda: np.char.add("P", rng.integers(10**5, 10**6, n).astype(str)),
        lambda: rng.choice(["regular customer", "regular supplier"], n, p=[0.98, 0.02]),
        lambda: days(rng.integers(0, rng.integers(30, 2000), n) + rng.integers(0, 1500)),
    ]
    cells = pl.Series(shapes[rng.integers(len(shapes))]())
    gaps = rng.random(n) < rng.choice([0, 0, 0, 0.02, 0.3, 0.9])
    return cells.scatter(np.flatnonzero(gaps), None)


def days(numbers):
    return np.datetime64("2020-01-01") + np.asarray(numbers).astype("timedelta64[D]")


def independent_table(rng, n, width):
    return pl.DataFrame({f"v{i}": independent_column(rng, n) for i in range(width)})


def dependency(rng, n, bad):
    key = rng.integers(0, rng.choice([20, n // 50, n // 12]), n)
    value = rng.permutation(key.max() + 1)[key] % (m := int(rng.integers(3, 15)))
    value[bad] = (value[bad] + rng.integers(1, m, len(bad))) % m
    key = key if rng.random() < 0.3 else np.char.add("S", key.astype(str))
    return {"shop": key, "town": np.char.add("town ", value.astype(str))}


def formula(rng, n, bad):
    a, b = rng.lognormal(3, 1, n).round(2) + 1, rng.uniform(5, 90, n).round(2)
    c, q, d = rng.normal(50, 8, n).round(1), rng.integers(1, 12, n), rng.choice([0, 0.1, 0.25], n)
    results = [
        *(a + b, a - b, a + b + c - q, 60 * q + b, q * a, 1.2 * q * b, a * b / c, q * a * (1 - d)),
        *(a / b, 100 * a / (b + c), 100 * (b - c) / b, 100 * b / (b + c), 1.8 * c + 32),
    ]
    result = results[rng.integers(len(results))].round(2)
    errors = [
        result[bad] * 10 + 5,
        result[bad] + rng.uniform(1, 20, len(bad)),
        result[bad] / 2 - 40,
    ]
    result[bad] = errors[rng.integers(len(errors))].round(2)
    return {"a": a, "b": b, "c": c, "q": q, "d": d, "result": result}


def order(rng, n, bad):
    start, length = (
        rng.integers(0, 700, n),
        rng.integers(rng.integers(0, 3), rng.integers(6, 90), n),
    )
    length[bad] = -rng.integers(1, rng.choice([4, 30, 400]), len(bad))
    scale = days if rng.random() < 0.6 else lambda numbers: numbers * 1.5 + 1000
    return {"start": scale(start), "end": scale(start + length)}


def unknown(rng, n, bad):
    first, second = (pl.Series(rng.normal(size=n)).scatter(bad, None) for _ in range(2))
    state = rng.choice(["open", "closed", "moved"], n)
    state[bad] = "new"
    return {"first": first, **({"second": second} if rng.random() < 0.5 else {"state": state})}


def placeholder(rng, n, bad):
    length, cost = rng.normal(170, 12, n).round(1), rng.lognormal(4, 0.7, n).round(2)
    cells, code = [(length, 0), (length, -999), (length, 999), (cost, -1), (cost, 99999)][
        rng.integers(5)
    ]
    cells[bad] = code
    return {"measured": cells}


def duplicate(rng, n, bad):
    source = np.arange(n)
    source[bad[1::2]] = bad[: len(bad) - 1 : 2]
    source[bad[-1]] = source[bad[-2]]
    keys = [
        np.char.add("INV-", source.astype(str)),
        source + 5000,
        rng.integers(2**62, size=n)[source].astype(str),
    ]
    return {"invoice": keys[rng.integers(len(keys))]}


def is_found(plant, seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([3_000, 10_000, 20_000]))
    bad = rng.choice(n, round(n * 0.001 * 20 ** rng.random()), replace=False)
    table = independent_table(rng, n, 6).with_columns(**plant(rng, n, bad))
    found = offbeat.find_constraints(table.with_row_index("place"), ignore="place")
    own = (i for i, one in enumerate(found) if one["form"] == plant.__name__)
    return any(set(found.rows(i)["place"]) == set(bad) for i in own)


def planted(_):
    plants = dependency, formula, order, unknown, placeholder, duplicate
    lines = ([one.__name__, sum(is_found(one, seed) for seed in range(RUNS))] for one in plants)
    print_table("Planted in 0.1% to 2% of the rows", ["form", f"exactly, of {RUNS}"], lines)


def invented(seed):
    rng = np.random.default_rng(seed)
    n, width = rng.choice([60, 300, 2_000, 20_000]), rng.integers(3, 25)
    return offbeat.find_constraints(independent_table(rng, int(n), width), all=True)


def independent(_):
    n = sum(len(invented(seed)) > 0 for seed in range(4 * RUNS))
    print_table("Independent columns", ["tables", "with any constraint"], [[4 * RUNS, n]])


def hospital(folder):
    dirty, clean = (
        pl.read_csv(folder / f"tables/hospital_{one}.csv", infer_schema=False)
        for one in ("dirty", "clean")
    )
    pairs = zip(dirty, clean, strict=True)
    wrong = {(row, a.name) for a, b in pairs for row in dirty["index"].filter(a != b)}

    def line(everything):
        found = offbeat.find_constraints(dirty, all=everything, top=None if everything else 100)
        blamed = {
            (row, one["column"]) for i, one in enumerate(found) for row in found.rows(i)["index"]
        }
        right = len(blamed & wrong)
        return [
            "--all" if everything else "default",
            f"{right / len(blamed):.3f}",
            f"{right / len(wrong):.3f}",
        ]

    print_table(
        f"Hospital's {len(wrong)} wrong cells",
        ["list", "precision", "recall"],
        map(line, (True, False)),
    )


def seconds(source):
    def once():
        data = offbeat.read(source, layout="table")
        start = time.perf_counter()
        offbeat.find_constraints(data)
        return time.perf_counter() - start

    return float(np.median([once() for _ in range(3)]))


def speed(folder):
    rng, n = np.random.default_rng(0), 10_000
    flights = pl.read_csv(folder / "tables/flights.csv.gz", infer_schema=False)
    related = rng.normal(size=(n, 4)) @ rng.normal(size=(4, 200)) + rng.normal(0, 0.3, (n, 200))
    cases = {
        "flights, 336,776 rows": flights,
        "a tenth of its rows": flights.gather_every(10),
        "200 independent columns of 10,000 rows": independent_table(rng, n, 200),
        "200 closely correlated ones": pl.DataFrame((related + 20).round(2)),
    }
    print_table(
        "Beyond reading",
        ["table", "seconds"],
        ([name, seconds(one)] for name, one in cases.items()),
    )


def main(folder, *chosen):
    for part in (hospital, planted, independent, speed):
        if part.__name__ in chosen or not chosen:
            part(Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
