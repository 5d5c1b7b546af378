"""Counts and rows against brute force, and planted faults."""

import random
from datetime import date, datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from tests.kinds.constraints import synthetic
from tests.kinds.constraints.synthetic import FAULTS
from tests.naive import constraints as naive


def assert_as_brute_force(found, table):
    rows = table.to_dicts()
    for i, one in enumerate(found):
        places = set(found.rows(i)["place"])
        counted = one["count"], one["broken_count"], places, one["undecided_count"]
        assert counted == naive.outcome(one, rows), one["text"]


@given(st.integers(0, 10**6), st.integers(150, 500), st.sampled_from([0, 0.02, 0.2]))
def test_what_is_found_is_counted_as_by_brute_force(seed, n, unknown):
    rng, rows = random.Random(seed), synthetic.parcels(seed, n)
    for form in FAULTS:
        synthetic.spoil(rows, form, rng.randrange(n // 30), seed)
    for row in rows:
        row.update({name: None for name in row if name != "insured" and rng.random() < unknown})
    table = synthetic.table(rows + rng.sample(rows, rng.choice([0, 3])))
    found = offbeat.find_constraints(table, ignore="place", all=True)
    assert len(found)
    assert_as_brute_force(found, table)


@cache
def saved():
    found = offbeat.find_constraints(synthetic.spoilt(), ignore="place", all=True)
    assert {one["form"] for one in found} == set(FAULTS)
    return found


CELLS = {
    "label": ["L-1", "L-2", "L-3", "L-4"],
    "route": ["r1", "r2", "r3"],
    "depot": ["depot a", "depot a", "depot b"],
    "left": [datetime(2023, 1, 1, 23) + timedelta(hours=h) for h in (0, 1, 2, 30)],
    "arrived": [date(2023, 1, day) for day in (1, 2, 3)],
    "boxes": [0, 1, 2],
    "rate": [0.0, 1.25, 2.5],
    "charge": [0.0, 1.25, 2.5, 2.51, 5.0],
    "girth": [-999.0, 150.5],
    "service": ["road", "collected"],
    "insured": [1000, 2000],
}


@given(
    st.lists(
        st.fixed_dictionaries({name: st.sampled_from([*c, None]) for name, c in CELLS.items()}),
        max_size=25,
    )
)
def test_saved_ones_are_counted_on_any_rows_as_by_brute_force(rows):
    table = synthetic.table([{name: cells[0] for name, cells in CELLS.items()}, *rows])
    assert_as_brute_force(offbeat.check(table, saved()), table)


@given(
    st.lists(st.tuples(*[st.none() | st.integers(-2, 2)] * 2), max_size=20),
    st.sampled_from(["<=", "<", ">=", ">", "=", "!="]),
)
def test_a_comparison_is_counted_as_by_brute_force(pairs, sign):
    pairs = [(0, 1), (5, 4), *pairs]
    holds = naive.COMPARE.get(sign, lambda a, b: a > b)
    truths = {i: holds(*pair) for i, pair in enumerate(pairs) if None not in pair}
    table = synthetic.table([{"a": a, "b": b} for a, b in pairs])
    found = offbeat.check(table, f"a{sign}b", layout="table")
    assert found[0]["count"] == sum(truths.values())
    assert set(found.rows(0)["place"]) == {i for i, truth in truths.items() if not truth}


@pytest.mark.parametrize("form", FAULTS)
@pytest.mark.parametrize("share", [0.001, 0.004, 0.02])
def test_planted_faults_are_found_with_exactly_their_rows(form, share):
    for seed in range(3):
        rows = synthetic.parcels(seed, 4000)
        places = synthetic.spoil(rows, form, round(share * len(rows)), seed)
        found = offbeat.find_constraints(synthetic.table(rows), ignore="place")
        assert (found[0]["form"], found[0]["column"]) == (form, FAULTS[form][1])
        assert set(found.rows(0)["place"]) == places
        assert not any(one["broken_count"] for one in list(found)[1:])


def test_independent_columns_seldom_give_any():
    def column(rng, n):
        skew, width = rng.choice([1, 3, 12]), rng.choice([2, 5, 40, 10**4])
        draw = rng.choice(
            [
                lambda: f"v{int(width * rng.random() ** skew)}",
                lambda: int(width * rng.random() ** skew),
                lambda: round(rng.gammavariate(skew, width), 2),
                lambda: date(2020, 1, 1) + timedelta(rng.randrange(width)),
            ]
        )
        gaps = rng.choice([0, 0, 0.05, 0.6])
        return [None if rng.random() < gaps else draw() for _ in range(n)]

    def has_any(rng):
        n = rng.choice([80, 500, 2000])
        table = pl.DataFrame({f"c{i}": column(rng, n) for i in range(rng.randint(3, 10))})
        return len(offbeat.find_constraints(table, all=True)) > 0

    assert sum(has_any(random.Random(seed)) for seed in range(100)) <= 5


def test_the_order_of_rows_changes_no_count():
    table = synthetic.spoilt()
    a, b = (
        offbeat.find_constraints(one, ignore="place")
        .to_polars()
        .select("form", "columns", "column", "count", "broken_count")
        for one in (table, table.sample(fraction=1, shuffle=True, seed=1))
    )
    assert a.equals(b)


def test_a_formula_whose_result_is_rounded_to_whole_numbers_says_so():
    count = np.random.default_rng(0).integers(20, 500, 600)
    table = pl.DataFrame({"count": count, "third": np.round(count / 3).astype(int)})
    [text] = offbeat.find_constraints(table, form="formula").sentences()
    assert "rounding" in text
