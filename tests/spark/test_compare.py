"""Differences and matches are those of one machine."""

import polars as pl
import pytest

import offbeat
from tests.kinds.test_compare import till, visits
from tests.sequences import synthetic
from tests.spark.synthetic import on_spark

pytestmark = pytest.mark.xdist_group("spark")


def logs(refunds):
    return pl.DataFrame({"items": synthetic.orders(500, refunds)})


@pytest.mark.parametrize(
    ("new", "old", "options"),
    [
        (visits(5, 2000, urban=0.6), visits(6, 1500), {}),
        (till(1, 0.05), till(2, 0.5), {"value": "amount"}),
        (logs(90), logs(5), {"layout": "sequences"}),
    ],
    ids=["tables", "long", "sequences"],
)
def test_two_sources(spark, new, old, options):
    found = offbeat.compare(on_spark(spark, new), baseline=on_spark(spark, old), **options)
    expected = offbeat.compare(new, baseline=old, **options)
    assert found.sentences() == expected.sentences() != []
    assert found[0].get("value_change") == expected[0].get("value_change")
    assert found.rows(0).count() == len(expected.rows(0))


def test_two_groups_and_a_match(spark):
    rows = visits(5, 2000)
    there = offbeat.read(on_spark(spark, rows))
    found = offbeat.compare(there, split="area")
    assert found.sentences() == offbeat.compare(rows, split="area").sentences() != []
    assert sorted(map(tuple, found.match(there).collect())) == found.match(rows).rows()
