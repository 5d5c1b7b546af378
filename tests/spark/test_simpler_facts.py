"""Third columns, units, time, reversals and fitted cuts are the same on a cluster."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import offbeat
from benchmarks import stretches
from tests.kinds.test_reversals import houses
from tests.pipeline import synthetic
from tests.pipeline.test_cuts import levels
from tests.spark.synthetic import on_spark

pytestmark = pytest.mark.xdist_group("spark")


def linked_visits():
    table = synthetic.visits(0, 150).sample(fraction=1, shuffle=True, seed=0)
    return table.with_columns(diet=pl.when(blood="y").then(pl.lit("y")).otherwise("diet"))


def household_lines():
    lines = [
        (basket, f"H{basket % 50}", good)
        for basket, goods in enumerate(synthetic.trips(0, 600))
        for good in sorted(goods) + ["gin", "tonic"] * (basket % 7 == 0)
    ]
    return pl.DataFrame(lines, ["invoice", "customer", "product"], orient="row")


def linked_walks():
    return stretches.table("random walks", stretches.Shape(700, stores=2), 0, linked=True)


@pytest.mark.parametrize(
    ("kind", "make", "options"),
    [
        ("rules", linked_walks, {"holdout": 0.4, "max_antecedent": 1}),
        ("subgroups", linked_walks, {"target": "b", "max_length": 1}),
        ("rules", lambda: synthetic.admissions(0), {}),
        ("rules", linked_visits, {"holdout": 0.4}),
        ("rules", household_lines, {"holdout": 0.4, "top": 3}),
        ("rules", levels, {"target": "level>30"}),
        ("anomalies", levels, {"target": "ill=false", "min_confidence": 0.7}),
        ("reversals", lambda: houses(effect=-30), {}),
    ],
)
def test_it_equals_the_local_result(spark, configured, kind, make, options):
    configured(taskSize=20_000)
    find, table = getattr(offbeat, f"find_{kind}"), make()
    expected, found = (find(source, **options) for source in (table, on_spark(spark, table, 3)))
    assert len(expected)
    assert found.notes == expected.notes
    assert_frame_equal(found.to_polars(), expected.to_polars())
