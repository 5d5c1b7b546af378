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
from offbeat.reading.text import words as words_of

MOST_OUTCOMES = 3
_MOST_COMPARED = 50
_LEDGER_NUMBERS = 3
_NO_OUTCOME = ("time", "date_part", "unit", "key", "code", "place", "personal", "basket", "item")


class Signs(NamedTuple):
    """What speaks for a column as an outcome. Each is from 0 to 1."""

    heading: float  # it has a word such as `profit`
    status: float  # or, with few values, one such as `fraud`
    named: float  # and no other word
    trait: float  # it has a word such as `age`, or ends as `studyid` does
    first: float  # of all the table's columns
    early: float  # 1 over its place among those that could be one
    late: float  # the same, from the end
    flag: float  # it has two values
    variety: float  # its number of values, on a logarithmic scale up to the most that any has
    linked: float  # its mean correlation with the others, as a share of the highest
    copy: float  # its highest squared correlation with one of them
    fixed: float  # it is the same in all the rows of a unit, so it describes the unit
    serial: float  # it has each of 1, 2, 3 and so on, as labels do


# `python -m benchmarks.roles` fits these to labelled tables.
WEIGHTS = Signs(
    heading=0.84,
    status=1.63,
    named=0.95,
    trait=-1.58,
    first=1.04,
    early=1.62,
    late=1.43,
    flag=1.02,
    variety=2.11,
    linked=1.81,
    copy=-1.14,
    fixed=-2.14,
    serial=-1.77,
)
_SAID = {  # where a sign is over a half
    "heading": "its heading",
    "status": "its heading",
    "early": "the first that could be one",
    "late": "the last that could be one",
    "flag": "it has two values",
    "variety": "it has many values",
    "linked": "it goes with other columns",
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
    sizes = {name: n for name, own in cells.items() if (n := own.drop_nulls().n_unique()) > 1}
    if not sizes:
        return {}
    links, found = _correlations([cells[name] for name in sizes]), {}
    linked, first = links.mean(axis=1), next(iter(seen.columns))
    units = pl.DataFrame({f"{i}": seen.sample.get_column(n) for i, n in enumerate(schema["unit"])})
    n_units = units.n_unique() if units.width else 0
    for place, (name, n_values) in enumerate(sizes.items()):
        heading = words.mentions(name, "outcome")
        status = words.mentions(name, "status", "happening") and n_values <= FEW
        found[name] = Signs(
            heading=heading,
            status=status,
            named=(heading or status) and len(words_of(name)) == 1,
            trait=words.mentions(name, "trait") or words.ends_with(name, "run-in id", "number"),
            first=name == first,
            early=1 / (place + 1),
            late=1 / (len(sizes) - place),
            flag=n_values == 2,
            variety=np.log(n_values) / np.log(max(sizes.values())),
            linked=linked[place] / (linked.max() or 1),
            copy=links[place].max() ** 2,
            fixed=bool(n_units) and units.with_columns(cells[name]).n_unique() == n_units,
            serial=n_values > FEW and name in seen.values and _is_serial(seen.values[name]),
        )
    return found


def _is_serial(values: pl.Series) -> bool:
    return np.array_equal(values.to_numpy(), np.arange(1, len(values) + 1))


def _correlations(columns: list[pl.Series]) -> Floats:
    """Give each column's rank correlation, without its sign, with each of a few dozen others."""
    frame = pl.DataFrame({str(place): one for place, one in enumerate(columns)})
    ranks = frame.select((pl.all().rank() - (pl.all().count() + 1) / 2).fill_null(0))
    x = ranks.to_numpy().astype(float)
    x /= np.linalg.norm(x, axis=0)
    others = np.arange(0, len(columns), 1 + len(columns) // _MOST_COMPARED)
    links = np.abs(x.T @ x[:, others])
    links[others, np.arange(len(others))] = 0
    return np.asarray(links.round(9))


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
