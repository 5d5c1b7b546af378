"""The time and peak memory of `auto` as rows grow, beside Isolation Forest and ECOD.

    python -m benchmarks.outliers.speed [ROWS ...]

Each case runs in a process of its own, on a synthetic frame of ten columns that is already in
memory. Times include imports and reading the frame. Needs PyOD, and an otherwise idle machine.
"""

import resource
import subprocess
import sys
import time

import numpy as np
import polars as pl

from benchmarks.outliers import synthetic

SIZES = [250_000, 500_000, 1_000_000]


def numbers(rows):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(rows, 4)) @ rng.normal(size=(4, 10)) / 2
    points += rng.normal(0, 0.4, points.shape)
    points[:, 7:] = np.exp(points[:, 7:] / 2)
    points[rng.choice(rows, rows // 1_000), 0] += 12
    return synthetic.frame(points)


def mixed(rows):
    """Make four of the columns categories, and leave a twentieth of another unknown."""
    categories = "k" + pl.col("x3", "x4", "x5", "x6").round().cast(pl.Int64).cast(pl.String)
    known = pl.when(pl.int_range(pl.len()) % 20 > 0).then("x1")
    return numbers(rows).with_columns(categories.name.keep(), known)


def every_row(table):
    import offbeat

    offbeat.find_outliers(table, all=True).to_polars()


def short_list(table):
    import offbeat

    offbeat.find_outliers(table).to_polars()


def isolation_forest(table):
    from sklearn.ensemble import IsolationForest

    points = table.to_numpy()
    IsolationForest(random_state=0, n_jobs=-1).fit(points).score_samples(points)


def ecod(table):
    from pyod.models.ecod import ECOD

    ECOD().fit(table.to_numpy())


CASES = {
    "auto, every row, numbers": (every_row, numbers),
    "auto, every row, mixed": (every_row, mixed),
    "auto, short list, numbers": (short_list, numbers),
    "Isolation Forest, numbers": (isolation_forest, numbers),
    "ECOD, numbers": (ecod, numbers),
}


def measure(case, rows):
    work, make = CASES[case]
    table = make(rows)
    wall, cpu = time.perf_counter(), time.process_time()
    work(table)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1_024 / 1e9
    print(f"| {case} | {rows:,} | {wall:.1f} | {cpu:.1f} | {peak:.2f} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--case"]:
        measure(sys.argv[2], int(sys.argv[3]))
    else:
        print(
            "| case | rows | seconds | CPU seconds | peak GB |\n|---|---|---|---|---|", flush=True
        )
        for case in CASES:
            for rows in sys.argv[1:] or SIZES:
                subprocess.run(
                    [sys.executable, "-m", __spec__.name, "--case", case, str(rows)], check=True
                )
