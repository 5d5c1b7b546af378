"""Measure whether `compare` and `check --findings` tell a change from chance.

python -m benchmarks.changes halves|planted|saved|weakened [RUNS] [FILE...]
"""

import os
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

import offbeat
from benchmarks.tables import print_table

DATA = Path(os.environ["OFFBEAT_DATA"])
TABLES = (
    *("berkeley.csv", "census.csv", "diamonds.csv.gz", "flights.csv.gz", "gss.csv.gz"),
    *("hypothyroid.csv", "mushrooms.csv", "nsl_kdd.csv.gz", "nursery.csv", "penguins.csv"),
    *("taxis.csv", "telco.csv", "titanic.csv"),
)
JOURNEY = {"basket": "basket_id", "item": "product_type"}
MEMBERS = {"basket": "Member_number,Date", "item": "itemDescription"}
# By label: the file, its reading options, and the column whose values are split whole.
SOURCES = {
    **{name.split(".")[0]: (f"tables/{name}", {}, None) for name in TABLES},
    "groceries": ("baskets/groceries.csv", {}, None),
    "supermarket": ("baskets/supermarket.arff", {}, None),
    "online_retail": ("baskets/online_retail.csv.gz", {}, None),
    "journey": ("baskets/journey_summer.csv.gz", JOURNEY, None),
    "journey_households": ("baskets/journey_summer.csv.gz", JOURNEY, "household_id"),
    "members": ("baskets/members.csv", MEMBERS, None),
    "members_whole": ("baskets/members.csv", MEMBERS, "Member_number"),
    "hdfs": ("sequences/hdfs_normal.txt", {"layout": "sequences"}, None),
}


def halves_of(name, runs):
    """Give the reading options, and two random halves of the records for each seed."""
    path, options, whole = SOURCES[name]
    data = offbeat.read(DATA / path, **options)
    frame, keys = data.source, [whole] if whole else list(data.keys)
    groups = frame.select(pl.struct(keys).rank("dense") if keys else pl.int_range(pl.len()))
    groups = groups.to_series().to_numpy()
    for seed in range(runs):
        is_first = (np.random.default_rng(seed).random(groups.max() + 1) < 0.5)[groups]
        yield {**options, "layout": data.layout}, frame.filter(is_first), frame.filter(~is_first)


def halves(runs, names):
    def line(name):
        found = (offbeat.compare(a, baseline=b, **how) for how, a, b in halves_of(name, runs))
        return name, sum(any(f["evidence"] == "significant" for f in one) for one in found)

    print_table(f"Of {runs} pairs of halves", ["data", "differ"], map(line, names or SOURCES))


def planted(runs, names):
    """A new flag is set in 10% of all rows, but in 60% of a subgroup of 100 on the new side."""

    def line(name):
        tried = found = 0
        for seed, (how, a, b) in enumerate(halves_of(name, runs)):
            rng = np.random.default_rng(seed)
            if conditions := _subgroup(a, b, rng):
                inside = pl.all_horizontal(pl.col(c) == value for c, value in conditions)
                a, b = (
                    one.with_columns(planted=pl.lit(pl.Series(rng.random(len(one)))) < rate)
                    for one, rate in ((a, 0.1 + 0.5 * inside.fill_null(False)), (b, 0.1))
                )
                best = offbeat.compare(a, baseline=b, **how)[:3]
                tried += 1
                found += any(_is_about(best.rows(i), inside) for i in range(len(best)))
        return name, tried, found

    tables = names or [name for name in SOURCES if SOURCES[name][0].startswith("tables")]
    print_table("A planted shift", ["table", "runs", "in the first three"], map(line, tables))


def _subgroup(a, b, rng):
    """Draw two conditions that 90 to 110 rows of each half meet."""
    names = [one.name for one in offbeat.read(a, layout="table").columns if one.kind == "category"]
    for _ in range(60 * (len(names) > 1)):
        pair = rng.choice(names, 2, replace=False).tolist()
        sizes = [
            one.group_by(pair).len().filter(pl.col("len").is_between(90, 110)) for one in (a, b)
        ]
        cells = sizes[0].join(sizes[1], pair).select(pair).sort(pair)
        cells = cells.filter(~pl.any_horizontal(pl.all().is_in(["", "?", "NA"])))
        if len(cells):
            return list(zip(pair, cells.row(rng.integers(len(cells))), strict=True))
    return None


def _is_about(rows, inside):
    """Whether a finding's rows agree in the flag, and are mostly the subgroup's."""
    return rows["planted"].n_unique() == 1 and rows.select(inside.mean()).item() >= 0.7


def saved(runs, names):
    kinds = (
        "scan",
        "find_rules",
        "find_anomalies",
        "find_exceptions",
        "find_rare",
        "find_negative",
    )
    total = {kind: Counter() for kind in kinds}

    def line(name):
        own = Counter()
        for how, a, b in halves_of(name, runs):
            a, b = (offbeat.read(one, **how) for one in (a, b))
            for kind in kinds:
                found = getattr(offbeat, kind)(a)
                verdicts = [one["verdict"] for one in offbeat.check(b, found)]
                own.update(verdicts)
                total[kind].update(verdicts)
        return name, own["holds"], own["unclear"], own["fails"]

    heads = ["hold", "unclear", "fail"]
    print_table("Saved from one half", ["data", *heads], map(line, names or SOURCES))
    lines = ((k, n["holds"], n["unclear"], n["fails"]) for k, n in total.items())
    print_table("The same, by command", ["command", *heads], lines)


def weakened(runs, _):
    """A rule over 1,000 rows is 30 points or more above its base rate, and loses half of that."""

    def table(rng, others, confidence):
        x = np.arange(10_000) < 1000
        return pl.DataFrame({"x": x, "y": rng.random(len(x)) < np.where(x, confidence, others)})

    def line(case):
        others, excess = case
        fails, confidence = 0, others + excess / 0.9
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            found = offbeat.find_rules(
                table(rng, others, confidence), layout="table", target="y=True"
            )
            fails += (
                offbeat.check(table(rng, others, confidence - excess / 2), found)[0]["verdict"]
                == "fails"
            )
        return f"{others + excess / 9:.0%}", f"{confidence:.0%}", fails

    cases = [(0.02, 0.3), (0.3, 0.3), (0.6, 0.3), (0.1, 0.7)]
    print_table(f"Of {runs} weakened rules", ["base rate", "confidence", "fail"], map(line, cases))


if __name__ == "__main__":
    job, runs, *names = [*sys.argv[1:], "25"][: max(len(sys.argv) - 1, 2)]
    {"halves": halves, "planted": planted, "saved": saved, "weakened": weakened}[job](
        int(runs), names
    )
