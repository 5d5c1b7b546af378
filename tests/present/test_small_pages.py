"""The report on a phone and on paper, where nothing may be cut."""

import io

import numpy as np
import polars as pl
import pytest

import offbeat
from tests.present.pages import EVERY_KIND, EXAMPLES, cards, cut, listed

PHONE = {"width": 390, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def wide():
    """Rules on the last two of 30 columns, beside long numbers and names."""
    rng = np.random.default_rng(0)
    columns = {f"reading_{i}": rng.normal(1e7, 1e6, 400).round(2) for i in range(28)}
    branch = rng.choice(["Northumberland_and_the_Borders_regional_office", "south"], 400)
    table = pl.DataFrame(columns | {"branch": branch, "code": np.char.upper(branch)})
    return offbeat.find_rules(table, all=True, min_confidence=0.99, min_count=150)


def test_nothing_is_cut_on_a_phone(visit, wide):
    cards_by = offbeat.find_outliers(EXAMPLES / "cards.csv", by="card", time="time")
    for found in (wide, cards_by, offbeat.scan(EXAMPLES / "orders.csv"), offbeat.load(EVERY_KIND)):
        page = visit(found, **PHONE)
        cards(page).first.locator("summary").tap()
        cards(page).first.locator(".detail").wait_for()
        page.tap("#unfold")
        page.tap("#open")
        assert page.locator(".detail:visible").count() == len(found)
        assert page.evaluate("() => document.documentElement.scrollWidth") == 390
        assert cut(page) == []


def test_source_rows_lead_with_the_sentences_columns_and_print_whole(visit, wide):
    pypdf = pytest.importorskip("pypdf")
    page = visit(wide)
    page.click("#open")
    assert cards(page).first.locator("th").all_text_contents()[:3] == ["row", "branch", "code"]
    page.get_by_text("more columns to the right").first.wait_for()
    sheets = pypdf.PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    words = " ".join(sheet.extract_text() for sheet in sheets).split()
    for i in range(len(wide)):
        numbers = wide.rows(i).head(5).select(pl.selectors.float()).to_numpy().ravel().tolist()
        assert {str(one).removesuffix(".0") for one in numbers} <= set(words)
    assert "Download" not in words


def test_a_scan_of_baskets_prints_in_a_few_pages(visit, public):
    pypdf = pytest.importorskip("pypdf")
    found = offbeat.scan(public / "baskets/online_retail.csv.gz", layout="long")
    page = visit(found)
    page.click("#open")
    sheets = pypdf.PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    assert len(sheets) <= 7
    printed = "".join("".join(sheet.extract_text() for sheet in sheets).split())
    for text in [*listed(page), *page.locator("figcaption, td").all_text_contents()]:
        assert "".join(text.split()) in printed
    page.set_viewport_size({"width": 390, "height": 800})
    assert cut(page) == []
