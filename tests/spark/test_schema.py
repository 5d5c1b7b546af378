"""The schema, and a scan's two views, are as on one machine."""

import pytest

import offbeat
from tests.pipeline.test_views import order_lines, place_of
from tests.spark.synthetic import on_spark

pytestmark = pytest.mark.xdist_group("spark")


def test_it_is_recognised_and_obeyed(spark):
    lines = order_lines()
    assert offbeat.read(on_spark(spark, lines)).schema == offbeat.read(lines).schema
    with pytest.raises(offbeat.InputError, match="'depot' cannot be a number"):
        offbeat.read(on_spark(spark, lines), schema=offbeat.Schema({"depot": "number"}))


def test_lines_are_scanned_in_both_ways(spark):
    lines = order_lines()
    found, expected = offbeat.scan(on_spark(spark, lines)), offbeat.scan(lines)
    assert found.sentences() == expected.sentences()
    place = place_of(found, "green tea", "lemon")
    assert found.rows(place).count() == expected.rows(place).height
    assert expected.match(on_spark(spark, lines)).count() == expected.match(lines).height
