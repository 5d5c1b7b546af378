"""A report of findings from Spark is the local one, without source rows."""

import pytest

import offbeat
from tests.present.pages import cards, listed
from tests.spark import synthetic

pytestmark = pytest.mark.xdist_group("spark")


def test_a_report_from_spark(spark, visit):
    table = synthetic.table()
    page, local = (visit(offbeat.scan(data)) for data in (synthetic.on_spark(spark, table), table))
    assert listed(page) == listed(local) != []
    assert cards(page).locator("figure").count() == len(listed(page))
    page.click("#open")
    assert page.locator(".counts").count() > 0
    assert page.locator("table").count() == 0
    assert not page.is_visible("#download-rows")
