"""A scan's list covers the table, tells each fact once, and has no filler."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import offbeat


def said(source, **options):
    return offbeat.scan(source, **options).sort("rank").sentences()


def test_many_drivers_leave_room_for_a_change_and_a_mistake():
    rng, n = np.random.default_rng(0), 6000
    flags, days = rng.random((12, n)) < 0.4, np.sort(rng.integers(0, 300, n))
    table = pl.DataFrame({f"f{i}": np.where(one, "yes", "no") for i, one in enumerate(flags)})
    table = table.with_columns(
        day=pl.Series([date(2024, 1, 1) + timedelta(int(one)) for one in days]),
        town=np.where(rng.random(n) < 0.01, "leeds", rng.choice(["Leeds", "York", "Hull"], n)),
        price=(50 + 10 * flags.sum(axis=0) + 15 * (days > 150) + rng.normal(0, 5, n)).round(1),
    )
    found = offbeat.scan(table)
    assert len(found) == 10
    assert {one["kind"] for one in found} == {"subgroups", "trends", "constraints"}


@pytest.mark.parametrize("seed", range(3))
def test_a_table_with_nothing_to_tell_gives_no_filler(seed):
    """A lopsided outcome has anomalies by luck, which only `top` lists."""
    rng = np.random.default_rng(seed)
    table = pl.DataFrame({name: rng.choice(list("pqrst"), 1000) for name in "abcdef"})
    table = table.with_columns(
        status=rng.choice(["ok", "late", "lost"], 1000, p=[0.88, 0.09, 0.03])
    )
    assert said(table) == []
    assert "weak" in {one["evidence"] for one in offbeat.scan(table, top=2)}


def test_the_copies_of_a_column_are_one_fault():
    values = np.random.default_rng(0).normal(50, 5, (2, 400)).round(2)
    [found] = offbeat.scan(pl.DataFrame(dict(zip("abcd", values[[0, 1, 0, 0]], strict=True))))
    assert ("equals" in found["text"], found["plain"]) == (True, False)


def test_a_flag_that_is_a_cut_of_a_number_leaves_the_number_an_outcome():
    rng = np.random.default_rng(0)
    team = rng.choice(["a", "b", "c"], 900)
    hours = (rng.integers(1, 9, 900) + 6 * (team == "a")) * (rng.random(900) > 0.1)
    table = pl.DataFrame({"team": team, "idle": hours == 0, "hours": hours + 0.0})
    found = said(table, schema=offbeat.Schema(roles={"outcome": ("idle", "hours")}))
    assert any("hours" in text and "team is a" in text for text in found)


@pytest.mark.parametrize("name", ["telco", "census"])
def test_the_order_of_the_columns_changes_no_fact(public, name, tmp_path):
    source, shuffled = public / f"tables/{name}.csv", tmp_path / "shuffled.csv"
    data, table = offbeat.read(source), pl.read_csv(source, infer_schema=False)
    table.select(np.random.default_rng(1).permutation(table.columns).tolist()).write_csv(shuffled)
    assert said(shuffled, schema=data.schema) == said(data)
