"""offbeat on Spark: against Spark's own FP-growth, and on many lines with a small driver.

    python -m benchmarks.spark fpgrowth DATA_FOLDER [--repeats 3]
    python -m benchmarks.spark large [--lines 50000000]

Both use every core of this machine, which must otherwise be idle. Times leave out starting Spark
and a small first search, which starts the workers and loads the code of each tool.
"""

import argparse
import os
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import offbeat
from offbeat.spark import Paths
from offbeat.spark.session import session

CASES = {"retail": 9, "T10I4D100K": 10}
PRODUCTS, HABITS, LINES_PER_FILE, SUPPORT = 20_000, 2_000, 1_000_000, 0.001


def start(driver_memory):
    os.environ["PYSPARK_SUBMIT_ARGS"] = f"--driver-memory {driver_memory} pyspark-shell"
    spark = session()
    heap = spark.sparkContext._jvm.Runtime.getRuntime().maxMemory() / 2**30
    cores = spark.sparkContext.defaultParallelism
    print(f"Spark {spark.version} on {cores} cores, with a Java heap of {heap:.1f} GB")
    return spark, cores


def timed(work, *arguments, **options):
    began = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - began, result


def counts(frame, column="count"):
    return {frozenset(items): n for items, n in frame.select("items", column).iter_rows()}


def by_fpgrowth(baskets, count):
    """Leave the itemsets on the executors: bringing them to the driver is not timed."""
    from pyspark.ml.fpm import FPGrowth

    model = FPGrowth(minSupport=(count - 0.5) / baskets.count()).fit(baskets)
    itemsets = model.freqItemsets.cache()
    itemsets.count()
    return itemsets


def against_fpgrowth(folder, repeats):
    from pyspark.sql import functions as sql

    spark, cores = start("4g")
    print("| data | count | itemsets | FPGrowth, s | offbeat, s | times faster | warm-up, s |")
    for name, count in CASES.items():
        lines = spark.read.text(str(folder / "fimi" / f"{name}.dat"))
        items = sql.array_distinct(sql.split(sql.trim("value"), " ")).alias("items")
        baskets = lines.select(items).repartition(cores).cache()
        baskets.count()
        # One tool after the other: Spark ends the Python workers that are idle for a minute.
        first, _ = timed(offbeat.find_itemsets, baskets, min_count=500)
        ours, theirs = [], []
        for _ in range(repeats):
            seconds, found = timed(offbeat.find_itemsets, baskets, min_count=count)
            ours.append(seconds)
        itemsets = by_fpgrowth(baskets, 500)
        for _ in range(repeats):
            itemsets.unpersist(blocking=True)
            seconds, itemsets = timed(by_fpgrowth, baskets, count)
            theirs.append(seconds)
        if counts(found.to_polars()) != counts(pl.DataFrame(itemsets.toArrow()), "freq"):
            sys.exit(f"The itemsets of {name} differ.")
        itemsets.unpersist()
        a, b = statistics.median(theirs), statistics.median(ours)
        figures = " | ".join(f"{figure:.1f}" for figure in (a, b, a / b, first))
        print(f"| {name} | {count} | {len(found):,} | {figures} |", flush=True)
    print("Both gave the same itemsets and counts. The target is 3 times faster.")


def write_lines(folder, n_lines):
    """Synthetic invoices of ten lines: a habit of three products, and seven of skewed popularity.

    Each file has a few lines of every invoice in a range, so reading must bring them together.
    """
    rng = np.random.default_rng(0)
    habits = rng.integers(0, PRODUCTS, (HABITS, 3))
    folder.mkdir()
    for first in range(0, n_lines // 10, LINES_PER_FILE // 5):
        invoices = np.arange(first, min(first + LINES_PER_FILE // 5, n_lines // 10))
        habit = habits[(HABITS * rng.random(len(invoices)) ** 2).astype(int)]
        loose = (PRODUCTS * rng.random((len(invoices), 7)) ** 4).astype(int)
        for i, half in enumerate(np.hsplit(np.hstack([loose[:, :4], habit, loose[:, 4:]]), 2)):
            frame = pl.DataFrame({"invoice": np.repeat(invoices, 5), "sku": half.ravel()})
            frame = frame.with_columns(sku=pl.format("P{}", "sku"))
            frame.write_parquet(folder / f"{i}-{first:012}.parquet")


def many_lines(folder, n_lines):
    _, cores = start("1g")
    roles = {"basket": "invoice", "item": "sku"}
    write_lines(folder / "few", 20_000)
    write_lines(folder / "all", n_lines)
    offbeat.find_itemsets(Paths(folder / "few"), min_count=5, **roles)
    reading, data = timed(offbeat.read, Paths(folder / "all"), **roles)
    mining, found = timed(offbeat.find_itemsets, data, min_support=SUPPORT)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{n_lines:,} lines, {data.n_rows:,} baskets, {len(found):,} itemsets at {SUPPORT:.1%}")
    print(f"The driver's Python peaked at {peak:.2f} GB")
    print("| step | s | core-µs a line | core-hours a billion lines (estimate) |")
    for step, seconds in {"read": reading, "mine": mining, "both": reading + mining}.items():
        cost = seconds * cores / n_lines
        print(f"| {step} | {seconds:.1f} | {cost * 1e6:.2f} | {cost * 1e9 / 3600:.2f} |")
    seconds, local = timed(offbeat.find_itemsets, folder / "all", min_support=SUPPORT, **roles)
    if counts(found.to_polars()) != counts(local.to_polars()):
        sys.exit("The itemsets differ from those found without Spark.")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"Without Spark: the same itemsets, in {seconds:.1f} s and {peak:.1f} GB")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    commands = parser.add_subparsers(dest="what", required=True)
    fpgrowth, large = map(commands.add_parser, ["fpgrowth", "large"])
    fpgrowth.add_argument("folder", type=Path)
    fpgrowth.add_argument("--repeats", type=int, default=3)
    large.add_argument("--lines", type=int, default=50_000_000)
    given = parser.parse_args()
    if given.what == "fpgrowth":
        against_fpgrowth(given.folder, given.repeats)
    else:
        with tempfile.TemporaryDirectory() as folder:
            many_lines(Path(folder), given.lines)


if __name__ == "__main__":
    main()
