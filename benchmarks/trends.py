"""Measure the false alarms of `trends`, how well it places a planted shift, and its speed.

    python -m benchmarks.trends alarms
    python -m benchmarks.trends planted DATA_FOLDER
    python -m benchmarks.trends marked TCPD_FOLDER
    python -m benchmarks.trends speed

TCPD_FOLDER is a copy of the Turing Change Point Dataset (van den Burg and Williams, 2020).
"""

import json
import subprocess
import sys
import tempfile
import time
from datetime import date, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from scipy.signal import lfilter

import offbeat
from benchmarks.tables import print_table

RUNS = 200
FIRST_SEED = 20_000  # the constants were set on lower ones
NOISES = {
    "weekends": {"weekend": 0.4},
    "a partial last day": {"last": 0.3},
    "small shares": {"rare": 0.004},
    "AR(1) days, 0.7": {"phi": 0.7},
    "AR(1) days, 0.9": {"phi": 0.9},
    "all of these": {"weekend": 0.4, "last": 0.3, "rare": 0.004, "phi": 0.7},
}
# A file, its amount, and the columns whose values make the segments.
REAL = {
    "practice/superstore.csv.gz": ("Quantity", ["Region", "Segment", "Category"]),
    "practice/texas_housing.csv.gz": ("median", ["city"]),
    "practice/airport_weather.csv.gz": ("wind_speed", ["origin"]),
    "tables/taxis.csv": ("fare", ["payment", "color"]),
    "practice/food_inspections.csv.gz": ("Score", ["Zip Code"]),
    "practice/aid_shipments.csv.gz": ("Line Item Quantity", ["Product Group", "Shipment Mode"]),
    "tables/flights.csv.gz": ("air_time", ["origin", "carrier"]),
}


def wandering(rng, n, phi):
    """AR(1) noise with a standard deviation of 1."""
    return lfilter([np.sqrt(1 - phi**2)], [1, -phi], rng.normal(size=n + 200))[200:]


def orders(seed, weekend=1.0, last=1.0, rare=0.1, phi=None, n_days=None, rate=None):
    """Orders in which nothing changes. They start on a Monday."""
    rng = np.random.default_rng(seed)
    n_days, rate = n_days or rng.choice([60, 200, 500, 900]), rate or rng.choice([8, 40, 150])
    moods = np.exp([0.15 * wandering(rng, n_days, phi or 0) * (phi is not None) for _ in "ab"])
    rates = rate * moods[0] * np.where(np.arange(n_days) % 7 >= 5, weekend, 1)
    rates[-1] *= last
    days = np.repeat(np.arange(n_days), rng.poisson(rates))
    n = len(days)
    return pl.DataFrame(
        {
            "date": np.datetime64("2021-01-04") + days,
            "shop": rng.choice(["Leeds", "York", "Hull", "Bath", "Ely"], n),
            "channel": rng.choice(["web", "phone", "till"], n, p=[0.6, 0.1, 0.3]),
            "status": rng.choice(["paid", "held", "void"], n, p=[1 - 2 * rare, rare, rare]),
            "courier": pl.Series(rng.choice(["A", "B"], n)).set(
                pl.Series(rng.random(n) < rare), None
            ),
            "amount": (rng.lognormal(3, 0.8, n) * moods[1][days]).round(2),
        }
    )


def false_findings(found, weekend=1.0, **_):
    """Quiet weekends are really there."""
    frame = found.to_polars()
    return frame.filter(
        pl.col("cycle").ne_missing("weekday") | pl.col("column").is_not_null() | (weekend == 1)
    )


def alarms():
    rows = []
    for name, noise in NOISES.items():
        each = [
            false_findings(offbeat.find_trends(orders(FIRST_SEED + seed, **noise)), **noise)
            for seed in range(RUNS)
        ]
        n_sure = sum("significant" in one["evidence"] for one in each)
        rows.append([name, f"{n_sure / RUNS:.1%}", f"{sum(map(bool, map(len, each))) / RUNS:.1%}"])
    print_table("False alarms", ["noise", "runs with a significant finding", "with any"], rows)


def is_placed(table, time_column, amount, columns, seed):
    """Raise an amount by half in one segment from some date. Is that found, and in what period?"""
    rng = np.random.default_rng(seed)
    column = str(rng.choice(columns))
    known = table.drop_nulls([amount, column])
    counts = known[column].value_counts(sort=True)
    large = counts.filter(pl.col("count") >= min(0.1 * known.height, counts["count"][0]))
    value = rng.choice(sorted(large[column]))
    moment = table[time_column].sort()[int(rng.uniform(0.3, 0.7) * table.height)]
    is_planted = (pl.col(column) == value) & (pl.col(time_column) >= moment)
    table = table.with_columns(pl.when(is_planted).then(pl.col(amount) * 1.5).otherwise(amount))
    found = offbeat.find_trends(table, time=time_column).to_polars()
    found = found.filter(pl.col("items").list.contains(f"{column}={value}"), form="shift")
    found = found.filter(pl.col("also").list.contains(amount) | (pl.col("column") == amount))
    if found.is_empty():
        return np.inf
    length = timedelta(hours={"hour": 1, "day": 24, "week": 168, "month": 744}[found["period"][0]])
    if isinstance(moment, float):
        moment = date(int(moment), round(moment % 1 * 12) + 1, 1)
    at = datetime.fromisoformat(str(moment)).replace(tzinfo=None)
    return min(abs(datetime.fromisoformat(one) - at) // length for one in found["start"])


def planted(folder):
    rows = []
    for name, (amount, columns) in REAL.items():
        data = offbeat.read(Path(folder) / name, layout="table")
        table, time_column = data.table, data.schema["time"][0]
        errors = np.array(
            [is_placed(table, time_column, amount, columns, FIRST_SEED + i) for i in range(20)]
        )
        rows.append([name, amount, *(f"{(errors <= n).sum()} of 20" for n in (1e9, 7, 2))])
    print_table(
        "A shift of 50% in one segment",
        ["table", "amount", "segment named", "within 7 periods", "within 2"],
        rows,
    )


def f1_score(marks, found, margin=5):
    """Precision is against all the people's marks together, and recall is the mean of each's."""

    def n_matched(true):
        left = {0, *found}
        for mark in sorted(true):
            near = min(left, key=lambda one: (abs(one - mark), one), default=np.inf)
            left -= {near} if abs(near - mark) <= margin else set()
        return len({0, *found}) - len(left)

    each = [{0, *one} for one in marks]
    precision = n_matched(set().union(*each)) / len({0, *found})
    recall = np.mean([n_matched(one) / len(one) for one in each])
    return 2 * precision * recall / (precision + recall)


def covering(marks, found, n):
    def pieces(cuts):
        return list(pairwise(sorted({0, n, *cuts})))

    def overlap(a, b, c, d):
        return max(min(b, d) - max(a, c), 0) / (max(b, d) - min(a, c))

    each = (
        sum((b - a) * max(overlap(a, b, *other) for other in pieces(found)) for a, b in pieces(one))
        for one in marks
    )
    return sum(each) / n / len(marks)


def change_points(values):
    table = pl.DataFrame({"t": np.arange(len(values)), "value": values}, nan_to_null=True)
    found = offbeat.find_trends(table, time="t", target="value").to_polars()
    starts = found.filter(pl.col("form").is_in(["shift", "trend"]))["start"]
    return sorted({int(one) for one in starts} - {0})


def binary_segmentation(values, times_log_n):
    import ruptures

    n, known = len(values), np.flatnonzero(~np.isnan(values))
    filled = np.interp(np.arange(n), known, values[known])
    signal = np.column_stack(
        [(filled - filled.mean()) / filled.std(), np.arange(n) / n, np.ones(n)]
    )
    search = ruptures.Binseg(model="linear", jump=1, min_size=3).fit(signal)
    return search.predict(pen=times_log_n * np.log(n))[:-1]


def marked(folder):
    methods = {"offbeat": change_points, "no change at all": lambda _: []}
    for k in (1, 2, 3):
        methods[f"ruptures, penalty {k} log n"] = lambda one, k=k: binary_segmentation(one, k)
    annotations, scores = json.loads((Path(folder) / "annotations.json").read_text()), []
    for path in sorted(Path(folder).glob("datasets/*/*.json")):
        if len(series := json.loads(path.read_text())["series"]) == 1:
            values, marks = np.array(series[0]["raw"], float), annotations[path.stem].values()
            each = [method(values) for method in methods.values()]
            scores.append(
                [(f1_score(marks, one), covering(marks, one, len(values))) for one in each]
            )
    means = np.mean(scores, 0)
    rows = [[name, *(f"{x:.3f}" for x in own)] for name, own in zip(methods, means, strict=True)]
    print_table("Marked series", [f"{len(scores)} series", "F1", "covering"], rows)


def speed():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for n in (10_000, 1_000_000, 10_000_000):
            path, table = Path(folder) / "orders.parquet", orders(1, n_days=1000, rate=n / 1000)
            is_planted = (pl.col("shop") == "York") & (pl.col("date") >= date(2022, 6, 1))
            table.with_columns(pl.col("amount") * (1 + is_planted / 2)).write_parquet(path)
            del table
            command = [sys.executable, "-m", "offbeat", "trends", path]
            calls = (
                lambda command=command: subprocess.run(command, check=True, capture_output=True),
                lambda path=path: offbeat.find_trends(path),
            )
            rows.append(
                [f"{n:,}", *(f"{min(_seconds(one) for _ in range(3)):.2f}" for one in calls)]
            )
    print_table("Speed", ["rows", "command, s", "Python, s"], rows)


def _seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


if __name__ == "__main__":
    {"alarms": alarms, "planted": planted, "marked": marked, "speed": speed}[sys.argv[1]](
        *sys.argv[2:]
    )
