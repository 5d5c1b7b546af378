import json
import re
from datetime import datetime, timedelta

import numpy as np
import polars as pl

import offbeat
from offbeat.present.report import render
from tests.findings import synthetic


def contents(html):
    return json.loads(re.search(r'<script id="contents"[^>]*>(.*?)</script>', html)[1])


def test_no_rows_leaves_out_records_and_timelines(tmp_path):
    amounts = np.random.default_rng(0).normal(50, 5, 600).round(2)
    amounts[300], amounts[306] = 4000, 51.2345
    purchases = pl.DataFrame(
        {
            "receipt": [f"receipt-{i}" for i in range(600)],
            "card": [f"card {i % 6}" for i in range(600)],
            "when": [datetime(2024, 1, 1) + timedelta(hours=4 * i) for i in range(600)],
            "amount": amounts,
        }
    )
    found = offbeat.find_outliers(purchases, by="card", time="when")

    def saved(name, **options):
        found.save(tmp_path / name, **options)
        return (tmp_path / name).read_text("utf-8")

    assert "receipt-300" not in saved("plain.html")
    page = saved("with.html", show="receipt")
    assert "receipt-300" in page
    assert "51.2345" in page
    for text in (saved("without.html", rows=False), saved("without.json", rows=False)):
        assert found[0]["text"].replace("card 'card 0'", "[account 1]") in text
        assert "card 0" not in text
        assert "receipt-300" not in text
        assert "51.2345" not in text


def test_the_page_names_no_folder(tmp_path):
    synthetic.clinic().write_csv(tmp_path / "clinic.csv")
    offbeat.find_itemsets(tmp_path / "clinic.csv", top=2).save(tmp_path / "known.json")
    html = render(offbeat.find_itemsets(tmp_path / "clinic.csv", known=tmp_path / "known.json"))
    assert "Read clinic.csv" in html
    assert tmp_path.name not in html


def test_nothing_found_is_said_with_its_reason():
    nothing = offbeat.find_rules(synthetic.shop(), all=True, min_count=99)
    html = render(nothing)
    assert "Nothing found." in html
    assert "No rule meets the thresholds. Try a lower --min-support or --min-confidence." in html


def test_a_rule_that_no_row_can_test_has_a_page():
    html = render(offbeat.check(synthetic.clinic(), "age>900 -> outcome=well"))
    (finding,) = contents(html)["sections"][0]["findings"]
    assert (finding["mark"], finding["sample"]["total"]) == ("unclear", 0)
