"""The time and peak memory of reading.

    python -m benchmarks.reading DATA_FOLDER

Each case runs in a process of its own. Times leave out imports; memory is the process's peak, and
for `growth` its rise over the imports. Needs an otherwise idle machine.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl

import offbeat

BASKETS, PRODUCTS, MEAN_SIZE = 2_700_000, 354_000, 10


def polars_as_text(path):
    return pl.read_csv(path, infer_schema=False).height


def split_loop(path):
    """Baskets as item ids, the plain way."""
    ids = {}
    with Path(path).open() as lines:
        baskets = [sorted({ids.setdefault(i, len(ids)) for i in line.split()}) for line in lines]
    return len(baskets)


def read(path):
    return offbeat.read(path).n_rows


def read_and_mine(path):
    return len(offbeat.find_itemsets(offbeat.read(path), min_count=200))


def purchases(baskets):
    """Synthetic order lines: every product is sold, and a few are sold very often."""
    rng = np.random.default_rng(0)
    orders = np.repeat(np.arange(baskets), 1 + rng.poisson(MEAN_SIZE - 1, baskets))
    products = (PRODUCTS * rng.random(len(orders)) ** 3).astype(np.int32)
    products[:PRODUCTS] = rng.permutation(PRODUCTS)[: len(orders)]
    frame = pl.DataFrame({"order_id": orders, "sku": products})
    return frame.with_columns(sku=pl.format("P{}", "sku"))


def write_long(path, baskets):
    purchases(baskets).write_csv(path)


def write_baskets(path, baskets):
    lines = purchases(baskets).group_by("order_id").agg("sku").select(pl.col("sku").list.join(","))
    lines.write_csv(path, include_header=False, quote_style="never")


def write_table(path, rows):
    rng = np.random.default_rng(0)
    columns = {f"kind{j}": rng.choice(["red", "green", "blue"], rows) for j in range(6)}
    columns |= {f"amount{j}": rng.lognormal(3, 1, rows).round(2) for j in range(3)}
    columns["day"] = np.datetime64("2024-01-01") + rng.integers(0, 700, rows)
    pl.DataFrame(columns).write_csv(path)


def peak():
    scale = 1e9 if sys.platform == "darwin" else 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / scale


def alone(case, *arguments):
    """Run a function of this file in a new process."""
    command = [sys.executable, __file__, "--case", case.__name__, json.dumps(arguments)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def run_case(name, arguments):
    for module in ("offbeat.calls", "offbeat.functions", "pyarrow.csv", "chardet", "numpy.ma"):
        import_module(module)
    before, wall, cpu = peak(), time.perf_counter(), time.process_time()
    result = globals()[name](*json.loads(arguments))
    spent = {"seconds": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    print(json.dumps({"result": result, **spent, "peak": peak(), "rise": peak() - before}))


def show(label, run):
    print(
        f"{label:44} {run['seconds']:6.2f} s {run['cpu']:6.2f} s of CPU {run['peak']:5.2f} GB"
        f" {run['result']:>12,}"
    )
    return run


def public(folder):
    for name, peer in [
        ("baskets/online_retail.csv.gz", polars_as_text),
        ("fimi/retail.dat", split_loop),
        ("fimi/connect.dat", split_loop),
    ]:
        for case in (peer, read):
            runs = [alone(case, str(folder / name)) for _ in range(3)]
            show(f"{Path(name).name}, {case.__name__}", min(runs, key=lambda run: run["seconds"]))


def growth(path):
    for write, size in [(write_table, 300_000), (write_long, 100_000), (write_baskets, 100_000)]:
        runs = []
        for rows in (size, 10 * size):
            alone(write, path, rows)
            runs.append(show(write.__name__.removeprefix("write_"), alone(read, path)))
        ratios = {key: runs[1][key] / runs[0][key] for key in ("seconds", "cpu", "rise")}
        print("  tenfold: {seconds:.1f}× time, {cpu:.1f}× CPU, {rise:.1f}× memory".format(**ratios))


def large(path):
    for write in (write_baskets, write_long):
        alone(write, path, BASKETS)
        show(f"{write.__name__.removeprefix('write_')}, read and mined", alone(read_and_mine, path))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--case"]:
        run_case(*sys.argv[2:])
    else:
        public(Path(sys.argv[1]))
        with tempfile.TemporaryDirectory() as scratch:
            for part in (growth, large):
                part(str(Path(scratch, "synthetic.csv")))
