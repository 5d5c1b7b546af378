"""Rows that are close in time, and alike, are not so many cases."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import offbeat
from benchmarks.stretches import Shape, links, significant, table
from offbeat import check, compare, find_reversals, find_rules, find_subgroups, scan
from offbeat.kinds.base import stretches
from offbeat.kinds.base.scope import Scope

SLOW = ["AR(1) 0.95", "random walks", "categories"]
DAYS, PANEL = Shape(600), Shape(300, stores=4)
IS_LATE = pl.col("date") > pl.col("date").median()


def is_noted(found):
    return any("close in time" in note for note in found.notes)


def periods(data, **options):
    return compare(data.filter(IS_LATE), baseline=data.filter(~IS_LATE), **options)


@pytest.mark.parametrize("shape", [DAYS, PANEL, Shape(200, copies=3)])
@pytest.mark.parametrize("kind", SLOW)
def test_independent_series_are_not_linked(kind, shape):
    data = offbeat.read(table(kind, shape, 0))
    found = find_rules(data)
    assert is_noted(found)
    assert not links(found)
    rows_alone = find_rules(data, no_unit=True)
    assert links(rows_alone)
    assert not is_noted(rows_alone)


@pytest.mark.parametrize(
    ("find", "options"),
    [
        (scan, {}),
        (find_rules, {"holdout": 0.3}),
        (find_subgroups, {"target": "a"}),
        (find_subgroups, {"target": "a", "holdout": 0.3}),
        (find_reversals, {}),
        (offbeat.find_anomalies, {}),
        (offbeat.find_negative, {}),
    ],
)
def test_every_kind_allows_for_time(find, options):
    data = offbeat.read(table("random walks", Shape(2_000), 7))
    assert links(find(data, no_unit=True, **options))
    assert not links(find(data, **options))


@pytest.mark.parametrize("shape", [DAYS, PANEL])
@pytest.mark.parametrize("kind", SLOW)
def test_a_real_link_is_still_found(kind, shape):
    assert {"a", "b"} in significant(find_rules(table(kind, shape, 0, linked=True)))


def test_a_real_link_is_still_a_subgroup():
    data = table("random walks", DAYS, 0, linked=True)
    assert {"a", "b"} in significant(find_subgroups(data, target="b"))


@pytest.mark.parametrize("shape", [DAYS, PANEL])
@pytest.mark.parametrize("kind", SLOW)
def test_two_periods_or_draws_of_one_process_do_not_differ(kind, shape):
    data, other = table(kind, shape, 0), table(kind, shape, 1)
    assert any(significant(periods(data, no_unit=True)))
    assert not any(significant(periods(data)))
    assert not any(significant(compare(data, baseline=other)))


@pytest.mark.parametrize("kind", ["independent", "AR(1) 0.7"])
def test_a_real_shift_is_still_a_difference(kind):
    data = table(kind, Shape(2_000), 0).with_columns(a=pl.col("a") + 1.5 * IS_LATE)
    found = periods(data)
    assert {"a"} in significant(found)
    assert is_noted(found) == (kind != "independent")


@pytest.mark.parametrize("shape", [DAYS, PANEL])
@pytest.mark.parametrize("options", [{}, {"holdout": 0.3}])
def test_nothing_changes_where_rows_are_independent(shape, options):
    data = table("independent", shape, 0, linked=True)
    found, expected = (find_rules(data, no_unit=off, **options) for off in (False, True))
    assert not is_noted(found)
    assert_frame_equal(found.to_polars(), expected.to_polars())


def test_only_the_columns_that_are_alike_pay():
    fresh = table("independent", DAYS, 0, linked=True).sort("date")
    data = fresh.with_columns(table("random walks", DAYS, 0).sort("date").select("c", "d"))
    found, expected = (find_rules(data, target="b", no_unit=off) for off in (False, True))
    assert "alike in 'c', 'd'" in found.notes[0]
    assert found[0]["p_value"] == expected[0]["p_value"] < 1e-20


def test_a_cycle_stands_against_a_drifting_level():
    data = table("random walks", Shape(17_000, Shape(1).step / 24), 0)
    is_day = pl.col("date").dt.hour().is_between(7, 20)
    data = data.select("date", a=pl.col("a") + 2 * pl.col("a").std() * is_day, is_day=is_day)
    found = find_subgroups(data, target="a", max_length=1)
    assert [one["evidence"] for one in found if one["items"][0].startswith("is_day")] == [
        "significant"
    ]


def test_a_claim_about_one_store_rests_on_its_rows():
    [first, *_] = find_subgroups(
        table("random walks", PANEL, 0).select("date", "store", "a"), target="a"
    )
    assert first["items"][0].startswith("store=")
    assert first["evidence"] == "significant"


def test_a_unit_and_a_time_both_count():
    """The shops share each day's values, so to count each shop once is not enough."""
    data = table("random walks", Shape(100, copies=40), 0).sort("date")
    data = data.with_columns(shop=pl.format("s{}", pl.int_range(pl.len()) % 40))
    found = find_rules(data, unit="shop")
    assert found.parameters["unit"] == ["shop"]
    assert not links(found)
    assert links(find_rules(data.drop("date"), unit="shop"))


def test_the_time_can_be_named():
    data = table("random walks", DAYS, 0).with_columns(step=pl.col("date").rank()).drop("date")
    assert links(find_rules(data))
    assert not links(find_rules(data, time="step"))


def test_a_rule_is_checked_with_time_allowed_for():
    data = table("random walks", DAYS, 0)
    [rule, *_] = find_rules(data, no_unit=True, max_antecedent=1, exclude="date")
    text = f"{rule['antecedent'][0]} => {rule['consequent'][0]}"
    assert check(data, text, no_unit=True)[0]["p_value"] < 1e-6
    assert check(data, text)[0]["p_value"] > 1e-3


def test_a_holdout_is_a_few_long_spans():
    data = offbeat.read(table("random walks", PANEL, 0))
    held = [
        Scope.of(data, {"no_unit": False, "holdout": 0.3, "seed": seed}).held_out.table["date"]
        for seed in (0, 1)
    ]
    assert len(held[0]) == 0.3 * len(data)
    assert set(held[0].unique_counts()) == {PANEL.stores}
    assert (held[0].unique().sort().diff() > PANEL.step).sum() in (4, 5)
    assert set(held[0]) != set(held[1])


def test_the_order_of_rows_does_not_matter():
    data = table("AR(1) 0.95", PANEL, 0, linked=True)
    found, expected = (find_rules(one).to_polars() for one in (data, data.sort("a")))
    assert_frame_equal(found, expected)


def test_rows_with_no_time_do_no_harm():
    data = table("random walks", DAYS, 0, linked=True)
    data = data.with_columns(date=pl.when(pl.int_range(pl.len()) % 10 > 0).then("date"))
    named = list(significant(find_rules(data)))
    assert {"a", "b"} in named
    assert all(one <= {"a", "b"} for one in named)


def test_the_histogram_of_moments_is_the_same_however_rows_are_parted(monkeypatch):
    def cells(moments):
        return stretches._coarse(stretches._Cells(0, *np.unique(moments, return_counts=True)))

    monkeypatch.setattr(stretches, "_MOST_CELLS", 50)
    moments = np.r_[np.random.default_rng(0).uniform(1e9, 2e9, 5_000).round(-5), -2e9, 2e11]
    whole, parted = cells(moments), stretches._joined(cells(moments[:30]), cells(moments[30:]))
    assert 25 <= len(whole.starts) <= 50
    assert all(np.array_equal(a, b) for a, b in zip(whole, parted, strict=True))
