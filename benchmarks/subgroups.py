"""Measure the false alarms of `subgroups`, how often it finds a planted group, and its speed.

    python -m benchmarks.subgroups [DATA_FOLDER [PYTHON]]

pysubgroup needs an older NumPy, so PYTHON is another Python that has it.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import offbeat
from benchmarks.tables import print_table

RUNS = 200
TAILS = {
    "lognormal": lambda rng, n: rng.lognormal(3, 1.5, n),
    "Pareto": lambda rng, n: 10 * (1 + rng.pareto(1.1, n)),
    "mostly 0": lambda rng, n: rng.lognormal(3, 1, n) * (rng.random(n) < 0.05),
}
PRACTICE = {"gapminder": "lifeExp", "cps_wages": "wage", "vehicle_claims": "FraudFound_P"}
PEER = """
import json, resource, sys, time, warnings
import pandas as pd, pysubgroup as ps
warnings.simplefilter("ignore")
resource.setrlimit(resource.RLIMIT_AS, (12 << 30, 12 << 30))  # or it takes the whole machine
table, target, seconds = pd.read_csv(sys.argv[1]), sys.argv[2], {}
fine = {"nbins": 64, "intervals_only": False}  # the cuts that offbeat tries; its default is five
for name, search, cuts in (
    ("beam", ps.BeamSearch(), {}),
    ("Apriori", ps.Apriori(), {}),
    ("DFS", ps.DFS(ps.BitSetRepresentation), {}),
    ("fine", ps.DFS(ps.BitSetRepresentation), fine),
):
    start = time.perf_counter()
    conditions = ps.create_selectors(table, ignore=[target], **cuts)
    quality = ps.StandardQFNumeric(0.5)
    try:
        search.execute(ps.SubgroupDiscoveryTask(
            table, ps.NumericTarget(target), conditions, quality, result_set_size=20, depth=2
        ))
        seconds[name] = time.perf_counter() - start
    except MemoryError:
        pass
print(json.dumps(seconds))
"""


def orders(seed, tail="lognormal", n=None):
    """Customers of very unequal size, each with habits of its own. No column tells of another."""
    rng = np.random.default_rng(seed)
    n = n or int(rng.choice([300, 2_000, 10_000]))
    n_customers = max(n // int(rng.choice([5, 20, 100])), 20)
    sizes = rng.lognormal(0, rng.choice([0.3, 1.2]), n_customers)
    who = rng.choice(n_customers, n, p=sizes / sizes.sum())
    levels = rng.lognormal(0, rng.choice([0, 0.3, 1]), (3, n_customers))[:, who]
    return pl.DataFrame(
        {
            "customer_id": [f"C{i:05}" for i in who],
            "segment": rng.choice(["retail", "trade", "public"], n_customers)[who],
            "region": rng.choice(["north", "south", "east", "west", "centre"], n_customers)[who],
            "age": rng.integers(18, 80, n_customers)[who],
            "channel": rng.choice(["web", "phone", "shop"], n, p=[0.5, 0.2, 0.3]),
            "store": [f"S{i:03}" for i in rng.integers(0, 200, n)],
            "distance": rng.gamma(2, 20, n).round(1),
            "voucher": np.where(rng.random(n) < 0.1 * levels[0], None, "none").tolist(),
            "returned": np.where(rng.random(n) < 0.04 * levels[1], "yes", "no"),
            "amount": (TAILS[tail](rng, n) * levels[2]).round(2),
        }
    )


def significant(found):
    return [one for one in found if one["evidence"] == "significant"]


def false_alarms():
    rows = []
    for tail in TAILS:
        tables = [offbeat.read(orders(seed, tail), layout="table") for seed in range(RUNS)]
        alarms = [
            sum(bool(significant(offbeat.find_subgroups(one, target=target))) for one in tables)
            for target in ("amount", "returned", None)
        ]
        rows.append([tail, *(f"{n} of {RUNS}" for n in alarms)])
    print_table(
        "Runs on noise with a significant finding",
        ["amounts", "--target amount", "--target returned", "no option"],
        rows,
    )


def recovery():
    """Multiply the amounts of one group, in 10,000 rows, and look for it in the first three."""
    web, store = pl.col("channel") == "web", pl.col("store") == "S017"
    plants = {
        "a third of the rows, by 1.5": (pl.col("channel") == "shop", 1.5, {"channel=shop"}),
        "one store of 200, by 4": (store, 4, {"store=S017"}),
        "a range, by 2": (pl.col("distance") > 80, 2, {"distance"}),
        "two conditions, by 3": (web & (pl.col("distance") > 60), 3, {"channel=web", "distance"}),
    }
    rows = []
    for name, (group, times, wanted) in plants.items():
        hits = 0
        for seed in range(RUNS // 4):
            amount = pl.col("amount") * pl.when(group).then(times).otherwise(1)
            table = orders(seed, n=10_000).with_columns(amount)
            found = significant(offbeat.find_subgroups(table, target="amount"))[:3]
            hits += any({item.split(">")[0] for item in one["items"]} == wanted for one in found)
        rows.append([name, f"{hits} of {RUNS // 4}"])
    print_table("Planted groups", ["planted", "found"], rows)


def timed(table, target):
    """Give the seconds to read a frame, with its schema, and then to search: the best of three."""
    runs = []
    for _ in range(3):
        start = time.perf_counter()
        data = offbeat.read(table, layout="table")
        assert data.schema
        middle = time.perf_counter()
        offbeat.find_subgroups(data, target=target)
        runs.append((middle - start, time.perf_counter() - middle))
    return np.min(runs, axis=0)


def speed(folder, peer):
    def planted(n):
        web = (pl.col("channel") == "web") & (pl.col("distance") > 60)
        table = orders(0, n=n).drop("customer_id")
        return table.with_columns(pl.col("amount") * (1 + 2 * web)), "amount"

    cases = [("orders", *planted(n)) for n in (10_000, 100_000, 1_000_000, 4_000_000)]
    for name, target in PRACTICE.items() if folder else ():
        table = pl.read_csv(folder / "practice" / f"{name}.csv.gz", infer_schema_length=None)
        cases += [(name, pl.concat([table] * times, rechunk=True), target) for times in (1, 20)]
    rows = []
    for name, table, target in cases:
        reading, search = timed(table, target)
        row = [name, f"{table.height:,} × {table.width}", f"{reading:.3f}", f"{search:.3f}"]
        if peer and table.height <= 1_000_000:
            with tempfile.TemporaryDirectory() as place:
                table.write_csv(file := Path(place, "table.csv"))
                seconds = json.loads(subprocess.check_output([peer, "-c", PEER, file, target]))
            theirs = seconds.get("beam"), min(seconds.values()), seconds.get("fine")
            row += [f"{one:.2f} ({one / search:.1f}×)" if one else "no memory" for one in theirs]
        rows.append([*row, "", "", ""][:7])
    header = ["table", "size", "read (s)", "search (s)", "beam", "its fastest", "the same cuts"]
    print_table("Speed at two conditions", header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("peer", nargs="?")
    arguments = parser.parse_args()
    false_alarms()
    recovery()
    speed(arguments.folder, arguments.peer)
