"""One finding for each cause, ranked by severity, with the right cell blamed."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import offbeat


def parcels(size=2_000, **changes):
    """Synthetic parcels. `changes` gives columns their values in the first rows."""
    rng = np.random.default_rng(1)
    columns = {name: rng.normal(50, 5, size).round(1) for name in ("a", "b", "c", "d", "e")}
    columns["cost"] = rng.lognormal(3, 1, size).round(2)
    for name, values in changes.items():
        columns[name][: len(values)] = values
    sent = [datetime(2025, 1, 1) + timedelta(i % 300) for i in range(size)]
    return pl.DataFrame(columns | {"sent": sent})


def test_rows_with_one_odd_value_are_one_finding(scored, tmp_path):
    table = parcels(a=[140.5] * 12)
    found = offbeat.find_outliers(table)
    (finding,) = found
    cost = table["cost"][:12].sum()
    assert (finding["stands_for"], sorted(finding["rows"])) == (12, list(range(1, 13)))
    assert (finding["first_date"], finding["last_date"]) == ("2025-01-01", "2025-01-12")
    assert finding["amount"] == pytest.approx(cost)
    assert finding["text"].endswith(
        f"from 2025-01-01 to 2025-01-12 and their cost comes to {cost:.3g}."
    )
    assert found.rows(0).equals(table[[row - 1 for row in finding["rows"]]])
    assert finding["row"] == finding["rows"][0]
    assert scored(table)["flagged"].arg_true().to_list() == list(range(12))
    for suffix in ("json", "csv", "html"):
        found.save(tmp_path / f"found.{suffix}")
    assert list(offbeat.load(tmp_path / "found.json")) == list(found)


def test_a_few_odd_values_are_a_finding_each_and_many_are_one_tail():
    few = offbeat.find_outliers(parcels(a=[200, 400, 300]))
    assert [finding["rows"] for finding in few] == [[2], [3], [1]]
    (tail,) = offbeat.find_outliers(parcels(a=range(200, 1_000, 100)))
    assert tail["rows"] == list(range(8, 0, -1))
    assert "Another 7 rows stand out for high values of a" in tail["text"]


@pytest.mark.parametrize("column", ["a", "cost"])
def test_a_larger_value_of_the_same_kind_ranks_higher(column, scored):
    found = scored(parcels(**{column: np.geomspace(1e4, 1e12, 9)})).head(9)
    assert found["flagged"].all()
    assert (found["score"].diff().drop_nulls() > 0).all()


def test_a_row_odd_in_many_columns_outranks_one_just_past_a_long_tail(scored):
    many = dict.fromkeys("abcde", (70,))
    costs = np.geomspace(1e3, 1e5, 9)
    scores = (scored(parcels(**many, cost=[20, cost]))[:2] for cost in costs)
    found = next(one for one in scores if one["flagged"][1])
    assert found["flagged"][0]
    assert found["score"][0] > found["score"][1]


def boxes():
    """Three lengths that go together. The first row's width is wrong."""
    rng = np.random.default_rng(2)
    size = rng.uniform(10, 100, 3_000)
    size[0] = 20
    sides = {
        name: (size + rng.normal(0, 1, len(size))).round(1) for name in ("long", "wide", "tall")
    }
    sides["wide"][0] = 85
    return pl.DataFrame(sides)


@pytest.mark.parametrize("method", ["auto", "contextual", "statistical"])
@pytest.mark.parametrize("order", [("long", "wide", "tall"), ("wide", "tall", "long")])
def test_the_cell_whose_replacement_restores_the_row_is_blamed(method, order, flagged):
    found = flagged(boxes().select(order), method=method)
    assert {row: finding["column"] for row, finding in found.items()} == {0: "wide"}


@pytest.mark.parametrize("edge", [40.1, 40.2, 59.9, 70.15])
def test_a_flag_does_not_hang_on_where_a_range_ends(edge, flagged):
    level = np.random.default_rng(0).uniform(0, 100, 6_000).round(2)
    level[0] = 95
    grade = np.where(level > edge, "high", "low")
    grade[0] = "low"
    assert list(flagged(pl.DataFrame({"level": level, "grade": grade}))) == [0]


def test_a_long_tail_in_each_subgroup_is_not_flagged(flagged):
    rng = np.random.default_rng(0)
    group = rng.integers(5, size=10_000)
    level = (100 + 30 * group + rng.standard_t(4, len(group))).round(2)
    level[np.flatnonzero(group == 0)[0]] = 200
    found = flagged(pl.DataFrame({"group": [f"g{one}" for one in group], "level": level}))
    assert next(iter(found)) == np.flatnonzero(group == 0)[0]
    assert len(found) <= 5


def test_rows_that_a_constraint_accounts_for_go_to_it(scored):
    rng = np.random.default_rng(0)
    net = rng.uniform(100, 900, 3_000).round(2)
    tax = (net * rng.uniform(0.15, 0.25, len(net))).round(2)
    gross = net + tax
    wrong = np.flatnonzero(net < 200)[:8]
    gross[wrong] += rng.uniform(400, 700, 8).round(2)
    table = pl.DataFrame({"net": net, "tax": tax, "gross": gross.round(2)})
    (finding,) = offbeat.find_outliers(table)
    assert sorted(finding["rows"]) == (wrong + 1).tolist()
    assert "out for breaking one rule about" in finding["text"]
    kinds = [finding["kind"] for finding in offbeat.scan(table)]
    assert "constraints" in kinds
    assert "outliers" not in kinds


@pytest.mark.parametrize("method", ["auto", "statistical"])
def test_rows_that_are_odd_as_a_whole_are_listed_under_the_column_of_their_reason(method):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(2_000, 3))
    points[:, 1] = points[:, 0] + points[:, 1] / 20
    points[:30, :2] = rng.uniform(1, 2, (30, 2)) * rng.choice([-1, 1], (30, 1)) * [1, -1]
    table = pl.DataFrame(points, list("abc"))
    columns = offbeat.find_outliers(table, method=method, all=True).to_polars()["column"]
    several = [one for one in offbeat.find_outliers(table, method=method) if one["cause"]]
    assert several
    for one in several:
        assert f"of {one['column']}" in one["cause"]
        assert {columns[row - 1] for row in one["rows"]} == {one["column"]}


def test_dates_after_a_baseline_count_in_a_findings_dates():
    new = parcels(2, a=[140.5] * 2).with_columns(
        sent=pl.Series([datetime(2025, 3, 3), datetime(2026, 3, 3)])
    )
    (finding,) = offbeat.find_outliers(new, baseline=parcels())
    assert (finding["first_date"], finding["last_date"]) == ("2025-03-03", "2026-03-03")


def test_gss(public):
    found = offbeat.find_outliers(public / "tables/gss.csv.gz")
    (place,) = (i for i, finding in enumerate(found) if "educ is 0" in finding["text"])
    assert found.rows(place).height == 62


def test_flights(public):
    found = offbeat.find_outliers(public / "tables/flights.csv.gz")
    assert {7_073, 216_448} <= {row for finding in found for row in finding["rows"]}
    assert found.parameters["flagged"] < 0.005 * 336_776
