"""Bad cells, merged dependencies and the search for slips, against brute force."""

import random
from functools import cache
from itertools import permutations
from unittest import mock

import polars as pl
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import offbeat
from offbeat.constraints.cellwise import slips
from tests.kinds.constraints import miswritten, synthetic
from tests.kinds.constraints.miswritten import SORTS
from tests.naive import bad_cells
from tests.naive import constraints as naive

JUDGED = [name for name, (form, _) in SORTS.items() if form != "spelling"]
CODES = [("fee", "-999"), ("fare", "99999")]
UNSHRUNK = [Phase.generate]  # seeds and small tables get no simpler


def assert_as_brute_force(found, table, forms=("format", "range")):
    rows = table.to_dicts()
    for i, one in enumerate(found):
        if one["form"] not in forms:
            continue
        counted = one["count"], one["broken_count"], set(found.rows(i)["place"])
        assert (*counted, one["undecided_count"]) == naive.outcome(one, rows), one["text"]


def damaged(table, seed, unknown):
    """Empty some cells, and put a placeholder among the fees and the fares."""
    rng, rows = random.Random(seed), table.to_dicts()
    for row in rows:
        row.update({name: None for name in row if name != "place" and rng.random() < unknown})
        row.update({name: code for name, code in CODES if name in row and rng.random() < 0.03})
    return pl.DataFrame(rows, schema=table.schema)


@settings(max_examples=6, phases=UNSHRUNK)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.02, 0.2]))
def test_what_is_found_is_counted_as_by_brute_force(seed, unknown):
    names = random.Random(seed).sample(JUDGED, 6)
    table = damaged(miswritten.export(seed, names, n=700)[0], seed, unknown)
    found = offbeat.find_constraints(table, ignore="place")
    assert {"format", "range"} & {one["form"] for one in found}
    assert_as_brute_force(found, table)


@cache
def saved():
    table = damaged(miswritten.export(0, JUDGED)[0], 0, 0)
    found = offbeat.find_constraints(table, ignore="place", top=50)
    told = {one["column"]: one for one in found if one["form"] in ("format", "range")}
    assert {name: (one["form"], one["relation"]) for name, one in told.items()} == {
        name: SORTS[name] for name in JUDGED
    }
    assert all(told[name]["skipped"] == [{"column": name, "value": int(n)}] for name, n in CODES)
    return found


# Cells on a limit and next to one, and others that are easily miscounted.
EDGES = {
    "fee": ["0", "-0.01", "-999"],
    "debit": ["0", "0.01"],
    "month": ["0", "1", "12", "13"],
    "latitude": ["90", "-90", "-90.001"],
    "fare": ["0", "-5000", "99999", "inf"],
    "claim": ["490", "490.01", "499.99", "500"],
    "payment": ["749.99", "750", "750.01"],
    "price": ["0", "-3", "9000000"],
    "product": ["kite", "cot"],
    "ticket": ["TK-123456789", "TK-1234567", "TK-12345678 x"],
    "load": ["50", "50.5 kg"],
    "due": ["2024-02-29", "2023-02-29", "NA"],
    "kg": ["NA", "NULL"],
}


@settings(max_examples=4, phases=UNSHRUNK)
@given(st.integers(0, 10**6), st.integers(150, 250), st.sampled_from([0, 0.2]))
def test_saved_ones_are_counted_on_new_rows_as_by_brute_force(seed, n, unknown):
    rng, table = random.Random(seed), miswritten.export(seed, JUDGED, n=n)[0]
    rows = damaged(table, seed, unknown).to_dicts()
    for name, cells in EDGES.items():
        for row in rng.sample(rows, 6):
            row[name] = rng.choice(cells)
    table = pl.DataFrame(rows, schema=table.schema)
    checked = offbeat.check(table, saved())
    assert len(checked) == len(saved())
    assert_as_brute_force(checked, table)


@cache
def merged():
    found = offbeat.find_constraints(synthetic.sales(), form="dependency")
    assert [sorted([*one["columns"], *one["also"]]) for one in found] == [["owner", "shop", "town"]]
    return found


def shops():
    """Groups of rows that mostly agree."""
    row = st.tuples(st.sampled_from("xy"), *[st.sampled_from([*"aaaabc", None])] * 2)
    return st.lists(row, min_size=4, max_size=16).map(
        lambda rows: synthetic.table(
            [dict(zip(("shop", "town", "owner"), row, strict=True)) for row in ["zaa", *rows]]
        )
    )


@settings(max_examples=25)
@given(shops())
def test_the_rows_that_break_a_merged_dependency_are_as_by_brute_force(table):
    checked, rows = offbeat.check(table, merged()), table.to_dicts()
    [one] = checked
    broken, own = (naive.dependency(finding, rows).rows for finding in (one, {**one, "also": []}))
    assert sorted(checked.rows(0)["place"]) == sorted(broken)
    unsettled = naive.dependency(one, rows).undecided_count
    assert one["broken_count"] == len(broken)
    assert len(broken - own) <= one["also_count"] <= len(broken - own) + unsettled


@settings(max_examples=25, phases=UNSHRUNK)
@given(shops())
def test_no_row_is_counted_twice_or_lost_in_a_merged_dependency(table):
    assert_as_brute_force(offbeat.check(table, merged()), table, ["dependency"])


@given(st.sets(st.text("abéB", min_size=3, max_size=5), min_size=2, max_size=40))
def test_the_index_finds_the_neighbours_that_comparing_all_pairs_does(values):
    with mock.patch.object(slips, "_sureness", return_value=slips._SURE):
        pairs = slips._neighbours(pl.DataFrame({"value": sorted(values)}))
    assert sorted(pairs.select("value", "value_right").rows()) == [
        (a, b)
        for a, b in permutations(sorted(values), 2)
        if bad_cells.osa_distance(a.lower(), b.lower()) == 1
    ]


def test_every_slip_of_a_letter_is_a_neighbour_and_none_of_a_digit():
    right, ends = "harbour 12", range(len("harbour"))
    near = {right[:i] + new + right[i + n :] for i in ends for new in ("", "x") for n in (0, 1)}
    near |= {right[:i] + right[i + 1] + right[i] + right[i + 2 :] for i in ends[:-1]}
    far = {"harbour 13", "harbour 21", "harbour 1", "harbour 122", "hrabuor 12", "arbourh 12"}
    pairs = slips._neighbours(pl.DataFrame({"value": sorted(near | far)}))
    assert set(pairs.filter(value_right=right)["value"]) == near - {right}
