"""Guess what an analyst would want explained, and which columns are money."""

from typing import NamedTuple

import numpy as np
import polars as pl

from offbeat.data.arrays import Floats
from offbeat.data.bins import FEW
from offbeat.data.items import gap
from offbeat.data.schema import Schema
from offbeat.reading import words
from offbeat.reading.schema.cells import Evidence, Reasons

MOST_OUTCOMES = 3
_LEDGER_NUMBERS = 3
_NO_OUTCOME = ("time", "date_part", "unit", "key", "code", "place", "personal", "basket", "item")


class Signs(NamedTuple):
    """What speaks for a column as an outcome. Each is from 0 to 1."""

    heading: float  # it has a word such as `profit`
    status: float  # or, with few values, one such as `fraud`
    trait: float  # or one such as `age`
    first: float  # of the columns that could be one
    last: float
    position: float
    number: float
    flag: float  # it has two values
    variety: float  # its number of values, on a logarithmic scale up to that of the rows
    skew: float  # of a number, or how lopsided a flag is


# Of a logistic regression on the practice tables. `python -m benchmarks.roles` fits them.
WEIGHTS = Signs(
    heading=0.93,
    status=2.62,
    trait=-3.71,
    first=2.48,
    last=2.68,
    position=-0.6,
    number=2.63,
    flag=2.33,
    variety=1.5,
    skew=0.44,
)
_SAID = {  # where a sign is over a half
    "heading": "its heading",
    "status": "its heading",
    "first": "the first that could be one",
    "last": "the last that could be one",
    "flag": "it has two values",
    "variety": "it has many values",
    "skew": "it is skewed",
}


def outcomes_in(seen: Evidence, schema: Schema) -> Reasons:
    signs = signs_of(seen, schema)
    best = sorted(signs, key=lambda name: -np.dot(signs[name], WEIGHTS).round(9))[:MOST_OUTCOMES]

    def reason(name: str) -> str:
        said = dict.fromkeys(
            text for sign, text in _SAID.items() if getattr(signs[name], sign) > 0.5
        )
        return (
            "a wait often is one"
            if name in schema.gaps
            else ", ".join(said) or "no other is likelier"
        )

    return {name: reason(name) for name in best}


def signs_of(seen: Evidence, schema: Schema) -> dict[str, Signs]:
    """Describe each number, each category of few values and each gap that has no other job."""
    taken = {name for role in _NO_OUTCOME for name in schema[role]}.difference(schema["status"])
    taken |= {name for group in schema.groups.get("restates", ()) for name in group[1:]}
    cells = {}
    for name in seen.named("number", "category", "date"):
        kind = seen.columns[name].kind
        if name not in taken and (
            kind == "number" or (kind == "category" and len(seen.values[name]) <= FEW)
        ):
            cells[name] = seen.sample.get_column(name).alias("")
        pairs = ((own, pair) for own, pair in schema.gaps.items() if pair[1] == name)
        cells |= {own: gap(seen.sample, name, pair[0]) for own, pair in pairs}
    found = {}
    for place, (name, own) in enumerate(cells.items()):
        counts = own.drop_nulls().unique_counts().to_numpy()
        if len(counts) < 2:
            continue
        is_number = own.dtype != pl.String and len(counts) > 2
        skew = 1 - 2 * counts.min() / counts.sum() if len(counts) == 2 else 0
        found[name] = Signs(
            heading=words.mentions(name, "outcome") or name in schema.gaps,
            status=words.mentions(name, "status") and len(counts) <= FEW,
            trait=words.mentions(name, "trait"),
            first=place == 0,
            last=place == len(cells) - 1,
            position=place / max(len(cells) - 1, 1),
            number=is_number,
            flag=len(counts) == 2,
            variety=np.log(len(counts)) / np.log(counts.sum()),
            skew=_skew(own) if is_number else skew,
        )
    return found


def _skew(numbers: pl.Series) -> float:
    """Give it from 0 to 1. The ends are pulled in, so that no mistyped cell decides it."""
    low, high = (numbers.quantile(share) for share in (0.001, 0.999))
    return float(np.tanh(abs(np.nan_to_num(numbers.clip(low, high).skew() or 0)) / 2))


def money_in(seen: Evidence, schema: Schema) -> Reasons:
    """Go by a currency or a heading, and else by the cells where only one column can be money."""
    taken = {*schema["time"], *schema["date_part"], *schema["code"], *schema["quantity"]}
    names = [n for n in seen.columns if seen.columns[n].type == "number" and n not in taken]
    names = [name for name in names if seen.columns[name].chosen]
    found = dict.fromkeys(
        sorted(filter(words.money_rank, names), key=words.money_rank), "its heading"
    )
    found |= {name: "it has a currency" for name in names if seen.columns[name].is_money}
    if found:
        return found
    varied = [name for name in names if len(seen.values[name]) > FEW]
    # Only a ledger is read so: a few numbers, beside a time or an account.
    if len(varied) > _LEDGER_NUMBERS or not (schema["time"] or schema["personal"]):
        return {}
    likely = [n for n in varied if not words.mentions(n, "measure", "trait", "coordinate")]
    with_cents = [name for name in likely if _has_cents(seen.numbers(name))]
    if len(with_cents) == 1:
        return {with_cents[0]: "the only amounts with two decimals"}
    if len(likely) == len(varied) == 1 and _are_prices(seen.numbers(likely[0])):
        return {likely[0]: "the only amounts"}
    return {}


def _has_cents(values: Floats) -> bool:
    is_round = np.abs(values * 100 - np.round(values * 100)) < 1e-3
    return bool(is_round.all() and (np.round(values * 100) % 10).any()) and _are_one_way(values)


def _are_prices(values: Floats) -> bool:
    """Whole sums, as of yen, have a long tail."""
    is_skewed = len(values) > 0 and np.abs(values).mean() > 1.05 * np.median(np.abs(values))
    return is_skewed and not (values % 1).any() and _are_one_way(values)


def _are_one_way(values: Floats) -> bool:
    """Payments have one sign, but for a few refunds."""
    return bool(abs(np.sign(values).sum()) >= 0.6 * np.count_nonzero(values))
