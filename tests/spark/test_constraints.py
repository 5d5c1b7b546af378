import polars as pl
import pytest

import offbeat
from tests.kinds.constraints import miswritten, synthetic
from tests.spark.synthetic import on_spark

pytestmark = pytest.mark.xdist_group("spark")


@pytest.fixture(scope="module")
def table():
    return synthetic.spoilt(n=2000, each=30).cast({"place": int})


def counts(found):
    return {(one["form"], *one["columns"]): (one["count"], one["broken_count"]) for one in found}


def test_they_are_those_of_one_machine(spark, table):
    options = {"ignore": "place", "value": "charge"}
    found = offbeat.find_constraints(on_spark(spark, table), **options)
    expected = offbeat.find_constraints(table, **options)
    assert found.sentences() == expected.sentences()
    assert len(found) == len(synthetic.FAULTS)
    for i, one in enumerate(found):
        assert one["value"] == pytest.approx(expected[i]["value"])
        assert {row.place for row in found.rows(i).collect()} == set(expected.rows(i)["place"])


def test_candidates_come_from_a_sample_and_counts_from_every_row(spark, table, configured):
    configured(sampleRows=900, taskSize=5_000)
    found = offbeat.find_constraints(on_spark(spark, table), ignore="place")
    assert counts(found) == counts(offbeat.find_constraints(table, ignore="place"))


def test_a_column_that_is_unique_only_in_the_sample_is_no_key(spark, table, configured):
    configured(sampleRows=500)
    lines = table.with_columns(label=pl.col("label").gather(pl.col("place") // 2))
    found = offbeat.find_constraints(on_spark(spark, lines), ignore="place", layout="table")
    assert "duplicate" not in {one["form"] for one in found} != set()


@pytest.mark.parametrize("is_saved", [False, True])
def test_check(spark, table, is_saved):
    claim = offbeat.find_constraints(synthetic.spoilt(3), ignore="place")
    claim = claim if is_saved else "arrived>=left"
    found, expected = (offbeat.check(one, claim) for one in (on_spark(spark, table), table))
    assert list(found) == list(expected)


def bad_cells(seed):
    table, planted = miswritten.export(seed, ["kg", "town", "price"], times=3, n=2000)
    return table.cast({"place": int}), planted


def test_bad_cells_are_those_of_one_machine(spark):
    table, planted = bad_cells(0)
    found = offbeat.find_constraints(on_spark(spark, table), ignore="place", top=3)
    assert found.sentences() == offbeat.find_constraints(table, ignore="place", top=3).sentences()
    assert {one["form"] for one in found} == {"format", "spelling", "range"}
    for i, one in enumerate(found):
        likely = {row.place: row.likely_value for row in found.rows(i).collect()}
        assert likely == planted[one["column"]]


def test_bad_cells_are_found_from_a_sample_and_checked_on_every_row(spark, configured):
    configured(sampleRows=900)
    table, later = bad_cells(0)[0], bad_cells(1)[0]
    found = offbeat.find_constraints(on_spark(spark, table), ignore="place", top=3)
    assert found.sentences() == offbeat.find_constraints(table, ignore="place", top=3).sentences()
    assert list(offbeat.check(on_spark(spark, later), found)) == list(offbeat.check(later, found))
