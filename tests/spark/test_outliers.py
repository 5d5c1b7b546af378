from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import offbeat
from benchmarks.outliers.synthetic import premiums
from offbeat.spark import write_scores
from tests.outliers.accounts.test_money import lines
from tests.spark import synthetic
from tests.spark.synthetic import on_spark

pytestmark = pytest.mark.xdist_group("spark")


@pytest.fixture(scope="module")
def table(spark):
    return offbeat.read(on_spark(spark, synthetic.table()))


@pytest.fixture(scope="module")
def cards(spark):
    return offbeat.read(on_spark(spark, synthetic.purchases()), layout="table")


def assert_alike(found, expected):
    a, b = found.to_polars(), expected.to_polars()
    assert a["score"].to_list() == pytest.approx(b["score"].to_list())
    assert a.drop("score").rows() == b.drop("score").rows() != []
    assert found.notes == expected.notes


@pytest.mark.parametrize(
    "options", [{}, {"all": True}, {"method": "density", "all": True, "top": 5}]
)
def test_data_no_larger_than_the_sample_is_judged_as_on_one_machine(table, options):
    expected = offbeat.find_outliers(synthetic.table(), **options)
    assert_alike(offbeat.find_outliers(table, **options), expected)


def test_a_sample_is_fitted_and_every_row_is_scored(table, configured, tmp_path):
    configured(sampleRows=250)
    found = offbeat.find_outliers(table)
    assert found[0]["row"] == 334
    assert "a sample of 250 rows" in found.notes[0]
    assert " sampled rows " in found[0]["text"]
    assert [row.cost for row in found.rows(0).collect()] == [9000]
    assert write_scores(table, tmp_path / "scores") == 600
    written = pl.read_parquet(tmp_path / "scores" / "*.parquet").sort("row")
    assert written["row"].to_list() == list(range(1, 601))
    assert written["text"][333] == found[0]["text"]


def test_subgroups_are_the_users_ranges(spark, configured):
    data = offbeat.read(on_spark(spark, premiums()), cuts="age=40")
    assert_alike(offbeat.find_outliers(data), offbeat.find_outliers(premiums(), cuts="age=40"))
    configured(sampleRows=1_000)
    assert "rows with age over 40 it is" in offbeat.find_outliers(data)[0]["text"]
    found = offbeat.find_outliers(on_spark(spark, premiums().head(5)), baseline=data)
    assert "baseline rows with age over 40 it is" in found[0]["text"]


def test_a_late_date_is_odd_among_its_own_rows(spark):
    days = [datetime(2024, 1, 1) + timedelta(i % 28) for i in range(299)] + [datetime(2026, 1, 1)]
    frame = pl.DataFrame({"posted": days, "kind": ["a", "b", "b"] * 100})
    assert_alike(offbeat.find_outliers(on_spark(spark, frame)), offbeat.find_outliers(frame))


def test_baskets_of_long_data(spark, configured):
    configured(taskSize=20_000)
    frame = synthetic.lines()
    found = offbeat.find_outliers(on_spark(spark, frame), all=True)
    assert_alike(found, offbeat.find_outliers(frame, all=True))


def test_accounts_are_judged_whole(cards, configured):
    configured(taskSize=3_000)
    expected = offbeat.find_outliers(synthetic.purchases(), by="card", all=True)
    assert_alike(offbeat.find_outliers(cards, by="card", all=True), expected)
    configured(sampleRows=200)
    found = offbeat.find_outliers(cards, by="card", top=2)
    assert {finding["row"] for finding in found} == {16, 308}
    assert "from a sample" in " ".join(found.notes)
    assert "in all" in " ".join(expected.notes)
    assert "in all" not in " ".join(found.notes)


def test_episodes_and_a_second_kind_of_account(spark, configured, tmp_path):
    configured(taskSize=20_000)
    rng = np.random.default_rng(0)
    places = (rng.integers(size, size=1_500) for size in (30, 360, 40))
    planted = [
        lines(3, 400, range(9), np.arange(900, 909)),
        lines(range(12), 420, 5, np.arange(12) + 300),
    ]
    frame = pl.concat([*planted, lines(*places, rng.lognormal(5, 0.6, 1_500))])
    options = {"by": "card", "time": "date", "also_by": "merchant"}
    data, expected = on_spark(spark, frame), offbeat.find_outliers(frame, **options)
    found = offbeat.find_outliers(data, **options)
    assert_alike(found, expected)
    assert [found.rows(place).count() for place in (0, 1)] == [9, 12]
    assert write_scores(data, tmp_path / "scores", **options) == frame.height
    written = pl.read_parquet(tmp_path / "scores" / "*.parquet").sort("row")
    scores = offbeat.find_outliers(frame, all=True, **options).to_polars()["score"]
    assert written["score"].to_list() == pytest.approx(scores.to_list())


@pytest.mark.parametrize("where", ["memory", "spark"])
def test_accounts_against_a_baseline(spark, cards, configured, where):
    configured(taskSize=4_000)
    old = synthetic.purchases()[320:]
    expected = offbeat.find_outliers(synthetic.purchases(), by="card", baseline=old)
    baseline = old if where == "memory" else on_spark(spark, old)
    assert_alike(offbeat.find_outliers(cards, by="card", baseline=baseline), expected)
