"""What a reader sees without scrolling, and what a list says of the findings that it lacks."""

import logging

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat.present import shortlist
from tests.present.pages import EXAMPLES, cards, download, listed


def spoilt():
    batch = pl.read_csv(EXAMPLES / "sales_tuesday.csv")
    batch = batch.with_columns(shop=pl.lit("Atlantis"), payment=None, quantity=-pl.col("quantity"))
    return offbeat.gate(batch, history=EXAMPLES / "sales.csv")


def shifting():
    """Three columns, which each rise on another day."""
    rng, days = np.random.default_rng(0), np.arange(3000) // 10
    rises = {"price": 70, "weight": 150, "distance": 230}
    columns = {name: rng.normal(50, 5, 3000) + 20 * (days > day) for name, day in rises.items()}
    return pl.DataFrame({"day": np.datetime64("2024-01-01") + days, **columns})


RUNS = {
    "scan": lambda: offbeat.scan(EXAMPLES / "bookings.csv"),
    "subgroups": lambda: offbeat.find_subgroups(EXAMPLES / "bookings.csv", all=True, top=5),
    "trends": lambda: offbeat.find_trends(shifting()),
    "constraints": lambda: offbeat.find_constraints(EXAMPLES / "orders.csv"),
    "outliers": lambda: offbeat.find_outliers(EXAMPLES / "orders.csv", all=True, top=3),
    "rules": lambda: offbeat.find_rules(EXAMPLES / "shop.csv", top=3),
    "gate": spoilt,
}


@pytest.mark.parametrize("command", RUNS)
def test_the_first_screen_has_three_findings_with_their_pictures(visit, command):
    found = RUNS[command]()
    for width, n_seen in [(1280, 3), (390, 1)]:
        page = visit(found, width)
        for i in range(n_seen):
            for part in (".sentence", "figure"):
                box = cards(page).nth(i).locator(part).bounding_box()
                assert box["y"] + box["height"] <= 800


def test_findings_side_by_side_open_in_sight_and_at_full_width(visit):
    page = visit(RUNS["scan"](), 1000)
    for i in range(3):
        cards(page).nth(i).locator("summary").first.click()
        box = cards(page).nth(i).locator(".detail").bounding_box()
        assert box["y"] < 800
        assert box["width"] > 900


def test_the_top_says_which_days_a_table_covers_unless_that_is_left_out(visit):
    days = pl.read_csv(EXAMPLES / "bookings.csv", try_parse_dates=True)["booked"]
    first, last = (f"{day.day} {day:%B %Y}" for day in (days.min(), days.max()))
    found = offbeat.find_rules(EXAMPLES / "bookings.csv")
    assert f"booked runs from {first} to {last}." in visit(found).inner_text("header")
    found = offbeat.find_rules(EXAMPLES / "bookings.csv", exclude="booked")
    assert first not in visit(found).content()


def test_a_scan_of_lines_and_baskets_claims_no_holdout(visit, public):
    found = offbeat.scan(public / "practice/superstore.csv.gz")
    assert "lines" in found.data
    assert "holdout" not in visit(found).inner_text("header")


def test_a_list_says_that_it_was_cut(visit):
    def notes(found):
        return visit(found).locator(".list .note").all_text_contents()

    shop = offbeat.read(EXAMPLES / "shop.csv")
    assert notes(offbeat.find_rules(shop, top=2)) == [
        "This list was cut short. These are the best 2."
    ]
    amounts = [*(20 + n % 37 for n in range(900)), 4_000, 9_000, 20_000]
    [note] = notes(offbeat.find_outliers(pl.DataFrame({"amount": amounts}), top=1))
    assert note.endswith("It lacks the other 2 findings.")
    options = {"all": True, "min_count": 10, "min_confidence": 0.1}
    every = offbeat.find_rules(shop, **options)
    assert notes(every) == []
    [note] = notes(offbeat.find_subgroups(EXAMPLES / "bookings.csv", all=True, top=1))
    assert f"{len(offbeat.find_subgroups(EXAMPLES / 'bookings.csv', all=True)) - 1:,} more" in note


def test_a_full_page_keeps_the_best_and_the_receipt_counts_them(visit, monkeypatch, caplog):
    monkeypatch.setattr(shortlist, "LISTED", 20)
    monkeypatch.setattr("offbeat.pipeline.listing.SORTED_UP_TO", 0)
    options = {"all": True, "min_count": 10, "min_confidence": 0.1}
    for rank_by, words in [(None, "the highest leverage"), ("lift", "the best by lift")]:
        found = offbeat.find_rules(EXAMPLES / "shop.csv", rank_by=rank_by, **options)
        with caplog.at_level(logging.INFO, "offbeat"):
            page = visit(found)
        assert f"Saved 20 of the {len(found):,} findings" in caplog.text
        assert f"20 of the {len(found):,} findings" in page.inner_text(".note")
        assert words in page.inner_text(".note")
        best = found.sort(rank_by or "leverage", descending=True).head(20).sentences()
        assert listed(page) == best
        assert (best == found.head(20).sentences()) == bool(rank_by)
    name, rows = download(page.locator("#download"))
    assert name.endswith("findings (incomplete).csv")
    assert rows[0]["incomplete"] == f"the page lacks {len(found) - 20:,} findings"
