"""Each picture shows its finding's point, as measured in the browser."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import offbeat
from tests.findings import synthetic
from tests.present.pages import EVERY_KIND, EXAMPLES, bars, card, cards, dots, picture
from tests.sequences.synthetic import orders

BY = {"by": "card", "time": "when"}
START = datetime(2025, 1, 1)


def purchases():
    """Each of 30 cards buys once a day, at home and by day."""
    rng, rows = np.random.default_rng(0), []
    for day in range(90):
        for owner in range(30):
            when = START + timedelta(day, hours=10, minutes=int(rng.integers(480)))
            rows.append((f"c{owner}", when, round(rng.normal(40, 6), 2), f"town {owner % 5}"))
    return pl.DataFrame(rows, ["card", "when", "amount", "city"], orient="row")


def more(*times, amount=41.5, city="town 2"):
    rows = [("c7", when, amount + i, city) for i, when in enumerate(times)]
    return pl.DataFrame(rows, ["card", "when", "amount", "city"], orient="row")


def the_one(visit, extra, words, **settings):
    found = offbeat.find_outliers(pl.concat([purchases(), extra]), **BY)
    return card(visit(found, **settings), words)


def test_every_saved_kind_has_a_picture(visit):
    found = offbeat.load(EVERY_KIND)
    page = visit(found)
    assert [one.locator(".track, .plot").count() > 0 for one in cards(page).all()] == [True] * len(
        found
    )


def test_every_row_of_a_long_ranking_has_a_picture(visit):
    clean = pl.DataFrame({"size": np.random.default_rng(0).normal(50, 5, 2000).round(1)})
    wild = pl.DataFrame({"size": [*range(1000, 1350), *[50] * 100]}, {"size": pl.Float64})
    page = visit(offbeat.find_outliers(wild, baseline=clean, all=True, top=400))
    for _ in range(4):
        page.click("text=Show more")
    assert cards(page).locator("figure").count() == 400
    assert "this row: 1,010" in picture(card(page, "size is 1,010"))
    own, limit = bars(cards(page).last)
    assert own < limit
    card(page, "size is 1,010").locator("summary").click()
    card(page, "size is 1,010").locator("td", has_text="1010").wait_for()


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Tokyo"])
def test_an_odd_hour_is_drawn_in_the_clock_time_of_the_data(visit, zone):
    one = the_one(visit, more(datetime(2025, 3, 14, 3, 12)), "03:12", timezone_id=zone)
    assert "the time of day" in picture(one)
    assert "this row: 03:12 (2025-03-14 03:12)" in picture(one)
    [(_, own)] = dots(one, "odd")
    assert own == pytest.approx(100 * (3.2 + 0.96) / 25.92, abs=0.1)  # of 24 hours and two margins
    assert own < min(y for _, y in dots(one, "usual"))


def test_a_new_place_has_its_own_lane(visit):
    one = the_one(visit, more(datetime(2025, 3, 14, 15), city="Lisbon"), "Lisbon")
    assert one.locator(".plot .y").all_text_contents() == ["town 2", "Lisbon"]
    [(_, own)], others = dots(one, "odd"), {y for _, y in dots(one, "usual")}
    assert len(others) == 1
    assert own > max(others)


def test_a_burst_is_drawn_as_a_number_of_rows(visit):
    times = (datetime(2025, 3, 14, 15, minute) for minute in range(0, 24, 2))
    one = the_one(visit, more(*times, amount=30.0), "one of 12 rows")
    assert picture(one).startswith("Rows within 22 minutes")
    [(_, own)] = dots(one, "odd")
    assert own == pytest.approx(12 * max(y for _, y in dots(one, "usual")))


def test_against_a_baseline_the_usual_points_are_the_baselines(visit):
    new = more(*(datetime(2025, 4, day, 15) for day in range(1, 28, 4)))
    new = new.with_columns(amount=pl.Series([900.0, *[41.0] * 6]))
    one = cards(visit(offbeat.find_outliers(new, baseline=purchases(), **BY))).first
    assert "baseline rows" in picture(one)
    [(when, _)] = dots(one, "odd")
    assert max(x for x, _ in dots(one, "usual")) < when


def test_an_odd_date_and_a_small_difference_are_written_as_in_the_data(visit):
    rng = np.random.default_rng(0)
    born = [START + timedelta(int(day)) for day in rng.integers(0, 700, 500)]
    ratio = rng.normal(1.002, 0.0002, 500).round(4)
    born[3], ratio[9] = datetime(1924, 3, 5), 1.0049
    page = visit(offbeat.find_outliers(pl.DataFrame({"born": born, "ratio": ratio})))
    date, close = card(page, "1924-03-05"), card(page, "1.0049")
    assert "this row: 1924-03-05" in picture(date)
    assert date.locator(".plot .x").first.inner_text() == "1924-03-05"
    assert "this row: 1.0049" in picture(close)
    assert close.locator(".plot .x").all_text_contents() == ["1.002", "1.003", "1.004", "1.005"]


def test_a_rare_pair_has_each_count_beside_its_item(visit):
    baskets = [["ale", "zest"]] * 20 + [["ale", "tea"]] * 15 + [["zest"]] * 2 + [["tea"]] * 2000
    one = card(visit(offbeat.find_rare(baskets, min_support=0.05)), "zest")
    assert "zest is in 22 baskets, and ale in 35." in one.inner_text()
    one.locator("summary").click()
    one.locator(".counts").wait_for()
    assert "22 with zest 35 with ale" in " ".join(one.locator(".counts").inner_text().split())


def test_a_picture_says_which_rows_it_counts(visit):
    rows = [("a", "well")] * 300 + [("b", "ill")] * 500 + [("a", None)] * 200
    table = pl.DataFrame(rows, ["drug", "outcome"], orient="row")
    said = picture(card(visit(offbeat.find_rules(table, all=True)), "then outcome is well"))
    assert "Not counted: rows with no outcome" in said
    assert "overall (300 of 800)" in said
    page = visit(offbeat.find_rules(table.drop_nulls().vstack(table[:200]), holdout=0.3))
    assert "counted in 700 of the rows. The other 300" in page.inner_text("header")
    assert "Not counted: the 300 rows that were set aside" in picture(cards(page).first)
    assert "of 700)" in picture(cards(page).first)


def test_the_rows_that_break_a_constraint_are_off_its_line(visit):
    page = visit(offbeat.find_constraints(EXAMPLES / "orders.csv"))
    formula, order = card(page, "quantity × price"), card(page, "never before")
    assert all(y == pytest.approx(x, abs=0.01) for x, y in dots(formula, "usual"))
    assert [y > x for x, y in dots(formula, "odd")] == [True] * 12
    assert len(dots(order, "odd")) == 5
    assert max(y for _, y in dots(order, "odd")) < min(y for _, y in dots(order, "usual"))
    assert "84 rows with -999" in picture(card(page, "-999"))


def test_a_step_is_drawn_in_its_sequence(visit):
    logs = [["open", "read", "write", "close"]] * 500 + [["open", "read", "crash", "close"]]
    one = cards(visit(offbeat.find_outliers(logs, layout="sequences"))).first
    assert one.locator(".steps li").all_text_contents() == [*logs[-1], "the end"]
    assert one.locator(".steps .odd").all_text_contents() == ["crash"]
    found = offbeat.find_anomalies(orders(), layout="sequences")
    steps = cards(visit(found)).first.locator(".steps li").all_text_contents()
    assert steps == [*found[0]["antecedent"], found[0]["anomaly"]]


def test_one_small_share_is_not_drawn_as_everything(visit):
    page = visit(offbeat.find_itemsets(synthetic.shop(), min_count=5))
    assert bars(card(page, "butter and jam")) == pytest.approx([0.1], abs=0.01)


def test_a_slight_error_in_a_formula_is_drawn_as_its_gap(visit):
    net, tax = np.random.default_rng(0).integers(100, 9000, (2, 500))
    table = pl.DataFrame({"net": net, "tax": tax, "gross": net + tax + 5 * (np.arange(500) < 3)})
    one = card(visit(offbeat.find_constraints(table)), "except in 3")
    [usual] = {y for _, y in dots(one, "usual")}
    assert all(abs(y - usual) > 50 for _, y in dots(one, "odd"))


def test_an_odd_value_never_reads_as_the_usual_one(visit):
    table = pl.DataFrame({"v": [5.0000001, *[5.0] * 599], "kind": ["a", "b"] * 300})
    one = cards(visit(offbeat.find_outliers(table))).first
    assert "v is 5.0000001, where it is usually 5." in one.inner_text()
    assert "this row: 5.0000001" in picture(one)


def test_a_broken_formula_of_durations_is_told_and_drawn(visit):
    seconds = np.random.default_rng(0).integers(100, 9000, 500)
    table = pl.DataFrame({"cost": seconds + 3000 * (np.arange(500) < 3), "wait": seconds})
    found = offbeat.find_constraints(
        table.select(pl.duration(seconds="wait").alias("wait"), "cost")
    )
    assert len(dots(card(visit(found), "except in 3"), "odd")) == 3
