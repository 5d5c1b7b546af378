"""False alarms and power on tables of series: python -m benchmarks.stretches [--runs N]."""

import argparse
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.signal import lfilter

import offbeat
from offbeat.data.arrays import Floats

Random = np.random.Generator
NAMES = list("abcde")
_WARM_UP = 200


def _autoregressive(rho: float) -> Callable[[Random, int], Floats]:
    def draw(random: Random, n: int) -> Floats:
        return np.asarray(lfilter([1], [1, -rho], random.normal(size=n + _WARM_UP))[_WARM_UP:])

    return draw


def _seldom_changing(random: Random, n: int) -> Floats:
    spells = (random.random(n) < random.choice([0.01, 0.02, 0.05])).cumsum()
    return np.asarray(random.integers(4, size=n + 1)[spells], float)


SERIES = {
    "independent": _autoregressive(0),
    "AR(1) 0.7": _autoregressive(0.7),
    "AR(1) 0.95": _autoregressive(0.95),
    "random walks": lambda random, n: random.normal(size=n).cumsum(),
    "categories": _seldom_changing,
}


class Shape(NamedTuple):
    moments: int
    step: timedelta = timedelta(days=1)
    stores: int = 1  # each has series of its own
    copies: int = 1  # rows at each moment, which share its values but for some noise


SHAPES = (
    Shape(200),
    Shape(1_000),
    Shape(5_000, timedelta(hours=1)),
    Shape(400, stores=5),
    Shape(300, copies=4),
)


def table(kind: str, shape: Shape, seed: int, *, linked: bool = False) -> pl.DataFrame:
    """Give a date and five independent series, in shuffled rows. If `linked`, b is a plus noise."""
    random, is_category = np.random.default_rng(seed), kind == "categories"

    def noisy(values: Floats, scale: float) -> Floats:
        if is_category:
            others = random.integers(4, size=len(values))
            return np.where(random.random(len(values)) < scale / 2, others, values)
        return np.asarray(values + scale * values.std() * random.normal(size=len(values)))

    def column() -> Floats:
        values = np.concatenate([SERIES[kind](random, shape.moments) for _ in range(shape.stores)])
        return noisy(values.repeat(shape.copies), 0.3) if shape.copies > 1 else values

    columns = {name: column() for name in NAMES}
    if linked:
        columns["b"] = noisy(columns["a"], 0.5)
    store, moment = np.divmod(np.arange(len(columns["a"])) // shape.copies, shape.moments)
    frame = pl.DataFrame(
        {"date": [datetime(2020, 1, 1) + shape.step * one for one in moment.tolist()], **columns}
    )
    if is_category:
        frame = frame.with_columns(pl.col(NAMES).replace_strict(range(4), list("pqrs")))
    if shape.stores > 1:
        frame = frame.with_columns(store=pl.Series([f"store {one}" for one in store]))
    return frame[random.permutation(frame.height)]


def significant(found: Any) -> Iterator[set[str]]:
    """Give the series that each significant finding names."""
    items = found.items.frame
    for section in found.sections:
        frame = section.frame
        if section.kind == "trends" or "evidence" not in frame:
            continue
        for one in frame.filter(evidence="significant").iter_rows(named=True):
            fields = (one.get(name) for name in section.description.item_fields)
            ids = [i for own in fields for i in (own if isinstance(own, list) else [own])]
            yield {items["column"][i] for i in ids if i is not None} & set(NAMES)


def links(found: Any) -> bool:
    return any(len(names) > 1 for names in significant(found))


def trial(kind: str, shape: Shape, seed: int, **options: Any) -> dict[str, bool]:
    data, other = (table(kind, shape, 2 * seed + one) for one in (0, 1))
    linked = table(kind, shape, 2 * seed, linked=True)
    is_late = pl.col("date") > pl.col("date").median()
    late, early = data.filter(is_late), data.filter(~is_late)
    return {
        "scan": links(offbeat.scan(data, **options)),
        "scan, target": links(offbeat.scan(data, target="a", **options)),
        "rules": links(offbeat.find_rules(data, **options)),
        "holdout": links(offbeat.find_rules(data, holdout=0.3, **options)),
        "compare periods": any(significant(offbeat.compare(late, baseline=early, **options))),
        "compare draws": any(significant(offbeat.compare(data, baseline=other, **options))),
        "power, scan": any(
            {"a", "b"} <= one for one in significant(offbeat.scan(linked, **options))
        ),
        "power, rules": any(
            {"a", "b"} <= one for one in significant(offbeat.find_rules(linked, **options))
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=12, help="for each kind of series and shape")
    parser.add_argument("--seed", type=int, default=1_000, help="the first")
    parser.add_argument("--no-unit", action="store_true", help="count every row as a case")
    given = parser.parse_args()
    for place, kind in enumerate(SERIES):
        seeds = range(given.seed, given.seed + given.runs * len(SHAPES))
        runs = pl.DataFrame(
            trial(kind, SHAPES[seed % len(SHAPES)], seed, no_unit=given.no_unit) for seed in seeds
        )
        if not place:
            print(f"| of {runs.height} runs", *runs.columns, sep=" | ", end=" |\n")
            print("|---" * (runs.width + 1) + "|")
        print(f"| {kind}", *runs.sum().row(0), sep=" | ", end=" |\n", flush=True)


if __name__ == "__main__":
    main()
