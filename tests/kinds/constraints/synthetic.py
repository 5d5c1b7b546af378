"""Synthetic parcels, which obey a constraint of every form until they are spoilt."""

import random
from datetime import date, datetime, timedelta

import polars as pl


def parcels(seed=0, n=1200):
    rng = random.Random(seed)

    def parcel(i):
        route, left = rng.randrange(30), datetime(2023, 1, 1) + timedelta(0, rng.randrange(10**7))
        boxes, rate = rng.randint(1, 12), round(rng.uniform(3, 40), 2)
        return {
            "label": f"L-{70_000 + i}",
            "route": f"r{route}",
            "depot": f"depot {'abcdef'[route % 6]}",
            "left": left,
            "arrived": date(left.year, left.month, left.day) + timedelta(rng.randrange(6)),
            "boxes": boxes,
            "rate": rate,
            "charge": round(boxes * rate, 2),
            "girth": round(rng.gauss(150, 15), 1),
            "service": rng.choice(["road", "rail", "air"]),
            "insured": rng.randint(1000, 9000),
        }

    return [parcel(i) for i in range(n)]


def _wrong_depot(row, _, rng):
    row["depot"] = rng.choice([d for one in "abcdef" if (d := f"depot {one}") != row["depot"]])


def _wrong_charge(row, _, rng):
    row["charge"] = round(row["charge"] * rng.choice([3, 10]) + 1, 2)


def _early_arrival(row, _, rng):
    row["arrived"] = row["left"].date() - timedelta(rng.randint(2, 40))


def _collected(row, *_):
    row["service"], row["insured"] = "collected", None


def _unmeasured(row, *_):
    row["girth"] = -999.0


def _reused_label(row, other, _):
    row["label"] = other["label"]


# By form: how a row is spoilt, and the column that is then wrong.
FAULTS = {
    "dependency": (_wrong_depot, "depot"),
    "formula": (_wrong_charge, "charge"),
    "order": (_early_arrival, "arrived"),
    "unknown": (_collected, "insured"),
    "placeholder": (_unmeasured, "girth"),
    "duplicate": (_reused_label, "label"),
}


def spoil(rows, form, n, seed=0):
    """Give the places of the rows that are spoilt. Duplicates come in pairs."""
    rng = random.Random(f"{form} {seed}")
    places = rng.sample(range(len(rows)), n - n % 2)
    for i, place in enumerate(places):
        FAULTS[form][0](rows[place], rows[places[i ^ 1]], rng)
    return set(places)


def spoilt(seed=0, n=1200, each=6):
    rows = parcels(seed, n)
    for form in FAULTS:
        spoil(rows, form, each, seed)
    return table(rows)


def sales(n=600):
    """A shop decides its town and its owner."""
    rng = random.Random(3)
    return [
        {"shop": f"s{k}", "town": f"t{k // 4}", "owner": f"o{k % 7}", "sum": rng.random()}
        for k in (i % 60 for i in range(n))
    ]


def table(rows):
    """Each row's `place` says where it was, and is to be ignored."""
    return pl.DataFrame(rows, infer_schema_length=None).with_row_index("place")
