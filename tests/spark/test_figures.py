"""What a sentence leaves out, and what a file withholds, is as on one machine."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import offbeat
from tests.kinds.test_subgroups import every_form
from tests.kinds.trends.worlds import eventful
from tests.sentences.test_constraints import ledger
from tests.sentences.worlds import Baskets, claims, till
from tests.spark.synthetic import on_spark

pytestmark = pytest.mark.xdist_group("spark")


@pytest.mark.parametrize("options", [{}, {"holdout": 0.3}])
def test_values_are_net_of_returns(spark, options):
    lines, options = pl.DataFrame(till(0, 300)), {"value": "amount", **Baskets.options, **options}
    found, expected = (
        offbeat.find_rules(one, **options) for one in (on_spark(spark, lines), lines)
    )
    assert [(one["text"], one["value"], one["item_value"]) for one in found] == [
        (one["text"], one["value"], one["item_value"]) for one in expected
    ]
    assert found.notes == expected.notes
    assert "in no basket" in " ".join(found.notes)
    assert found.rows(0).count() == expected.rows(0).height


def test_unknown_outcomes_and_far_out_numbers(spark):
    table = pl.DataFrame(claims(0), infer_schema_length=None).drop("n", "day")
    table = table.with_columns(pl.when(pl.int_range(pl.len()) % 9 > 0).then("outcome"))
    there, told = offbeat.read(on_spark(spark, table)), ""
    for find, options in (
        (offbeat.find_anomalies, {}),
        (offbeat.find_reversals, {"target": "cost"}),
    ):
        sentences = find(there, top=8, **options).sentences()
        assert sentences == find(table, top=8, **options).sentences()
        told += " ".join(sentences)
    assert "more have none" in told
    assert "This leaves out the 1 row" in told


def test_disputes_and_placeholders(spark):
    table = pl.DataFrame(ledger(0), infer_schema_length=None).drop("n")
    saved = offbeat.find_constraints(table)
    found, expected = (offbeat.check(one, saved) for one in (on_spark(spark, table), table))
    assert list(found) == list(expected)
    assert found.to_polars().select(pl.col("disputed_count", "skipped_count").sum() > 0).row(0) == (
        True,
        True,
    )


def test_a_blank_key_and_a_withheld_placeholder(spark):
    old = pl.DataFrame({"key": [f"T{i}" for i in range(200)], "who": ["Ann", "Orla"] * 100})
    old = old.with_columns(desk=pl.lit("a"))
    new = old.with_columns(key=pl.lit(None, pl.String))
    new, old = (on_spark(spark, one) for one in (new, old))
    found = offbeat.compare(new, baseline=old, ignore="who", missing="Orla")
    assert found[0]["text"].startswith("New: key is unknown in 100% of rows")
    assert "Orla" not in found.to_json()


def test_subgroups_of_every_form_and_a_breakdown(spark):
    giant = pl.when(pl.int_range(pl.len()) == 7).then(1e6).otherwise("amount")
    table = every_form(0).with_columns(amount=giant)
    there, options = offbeat.read(on_spark(spark, table)), {"unit": "vendor", "value": "size"}
    found, expected = (offbeat.find_subgroups(one, **options) for one in (there, table))
    assert_frame_equal(found.to_polars(), expected.to_polars(), rel_tol=1e-9)
    assert {one["statistic"] for one in found} >= {"median", "share", "total"}
    assert found.rows(0).count() == expected[0]["count"]
    options = {"split": "late", "value": "size", "max_length": 1}
    found, expected = (offbeat.compare(one, **options)[-1] for one in (there, table))
    assert (found["form"], found["text"]) == ("total", expected["text"])


def test_trends_are_the_same_from_partitions(spark):
    table = eventful(0).sample(fraction=1, shuffle=True, seed=0)
    found, expected = (offbeat.find_trends(one) for one in (on_spark(spark, table), table))
    assert_frame_equal(found.to_polars(), expected.to_polars(), rel_tol=1e-6)
    assert {one["form"] for one in found} >= {"shift", "spike", "gap", "season", "onset"}
    spike = next(i for i, one in enumerate(found) if one["form"] == "spike")
    assert found.rows(spike).count() == expected[spike]["count"]
