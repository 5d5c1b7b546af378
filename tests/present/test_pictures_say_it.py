"""A picture has the figures of its sentence, in labels that can all be read."""

import re
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import offbeat
from tests.kinds.gate.feeds import day, days
from tests.present.pages import EXAMPLES, card, cards, cut, picture
from tests.present.test_pictures_by_group import EXPLAINED, applications, birds

# The texts that stick out of their picture, or lie on each other.
UNREADABLE = """() => [...document.querySelectorAll("figure")].flatMap((figure) => {
    const walker = document.createTreeWalker(figure, NodeFilter.SHOW_TEXT), texts = [];
    while (walker.nextNode()) {
        const range = new Range(), text = walker.currentNode.data.trim();
        range.selectNode(walker.currentNode);
        if (text) texts.push(...[...range.getClientRects()].map((box) => [text, box]));
    }
    const frame = figure.getBoundingClientRect();
    const isOut = (box) => box.left < frame.left - 1 || box.right > frame.right + 1;
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
    return texts.flatMap(([text, box], i) => [
        ...(isOut(box) ? [text] : []),
        ...texts.slice(i + 1).filter(([, b]) => meet(box, b)).map(([other]) => [text, other]),
    ]);
})"""


def staff():
    city = ["Berlin"] * 600 + ["Munich"] * 372 + ["berlin"] * 21 + ["Berlin "] * 7
    years = [str(n % 30) for n in range(974)] + ["none yet"] * 25 + ["ask Zq Quirke first"]
    pay = [*np.random.default_rng(0).normal(70_000, 9_000, 999).round(), 99_999_999_999]
    return pl.DataFrame({"city": city, "years": years, "pay": pay, "country": "DE"})


def sales():
    rng = np.random.default_rng(0)
    year, shop = rng.integers(2001, 2021, 4000), rng.choice(list("abcdefgh"), 4000)
    price = rng.normal(100, 10, 4000) + 40 * (year > 2012) + 30 * (shop == "c")
    return pl.DataFrame({"year": year, "shop": shop, "price": price.round(2)})


def test_the_commonest_values_are_real_ones(visit):
    table = birds().with_columns(country=pl.lit("NO"))
    found = offbeat.find_reversals(table)
    labels = visit(found).locator("#usual .label").all_text_contents()
    in_notebook = [one.text for one in found.dataset.plot().layout.annotations]
    assert len(labels) == len(in_notebook) == 2
    assert not re.search("known|100%|kind", " ".join(labels + in_notebook))
    [(share, low, high)] = re.findall(
        r"(\d+)% size is over ([\d.]+) and at most ([\d.]+)", " ".join(labels)
    )
    inside = table["size"].is_between(float(low), float(high), "right")
    assert int(share) == round(100 * inside.mean())


def test_a_range_that_a_search_made_is_not_a_commonest_value(visit):
    def chart(found):
        return visit(found).locator("#usual .label").all_text_contents()

    found = offbeat.scan(sales())
    assert len(found.dataset.items) > len(offbeat.read(sales()).items)
    assert chart(found) == chart(offbeat.find_constraints(sales()))


def test_bad_cells_are_drawn_as_they_are_written_but_for_remarks(visit):
    found = offbeat.find_constraints(staff())
    page = visit(found)
    assert "600 'Berlin' 21 'berlin' 7 'Berlin '" in picture(card(page, "spelt"))
    said = picture(card(page, "not a number"))
    assert "974 are numbers 25 'none yet' 1 more are not numbers" in said
    assert "Quirke" not in page.content()
    bare = visit(found.without_rows())
    assert "974 are numbers 26 are not numbers" in picture(card(bare, "not a number"))


def test_a_subgroup_is_drawn_beside_the_rest(visit):
    one = card(visit(offbeat.find_subgroups(sales(), target="price")), "where shop is c")
    figure, n_rows = re.search(r"against (\S+) elsewhere \((\S+)\)", one.inner_text()).groups()
    assert f"{figure} elsewhere ({n_rows} rows)" in picture(one)


def test_a_concentration_is_drawn_as_the_share_that_is_held(visit):
    amounts = np.random.default_rng(0).lognormal(3, 2, 3000).round(2)
    table = pl.DataFrame({"amount": amounts, "shop": list("ab") * 1500})
    one = card(visit(offbeat.find_subgroups(table, target="amount")), "The largest")
    of_rows, held = re.search(r"\((\S+%)\) hold (\S+%)", one.inner_text()).groups()
    assert f"{held} where amount" in picture(one)
    assert f"{of_rows} if every row held as much" in picture(one)


def test_a_trend_has_both_its_levels_and_years_as_years(visit):
    found = offbeat.find_trends(sales(), time="year", target="price")
    one = cards(visit(found)).first
    assert f"before: {found[0]['before']:.0f}" in picture(one)
    assert f"after: {found[0]['after']:.0f}" in picture(one)
    assert one.locator(".plot .x").all_text_contents() == ["2001", "2020"]


def test_a_failed_batch_has_its_figure_and_the_usual_one(visit):
    batch = day(28)[::2].rename({"town": "city"})
    found = offbeat.gate(batch, history=days(28))
    page, [rows] = visit(found), [one for one in found if one["form"] == "volume"]
    said = picture(card(page, f"has {len(batch)} rows"))
    assert "The number of rows" in said
    assert f"this batch: {len(batch)}" in said
    assert f"usual: {rows['usual']:.0f}" in said
    assert "2 missing or new" in picture(card(page, "lacks the column town"))


def one_evening():
    """The ends of its timeline are too long to stand at their places."""
    times = [datetime(2025, 1, 1, 18, 0, 7) + timedelta(seconds=13 * n) for n in range(900)]
    amounts = np.random.default_rng(0).normal(4000, 500, 900).round()
    amounts[450] = 900_000
    table = pl.DataFrame({"card": list("abcdefghij") * 90, "when": times, "amount": amounts})
    return offbeat.find_outliers(table, by="card", time="when")


@pytest.mark.parametrize(
    "find",
    [
        lambda: offbeat.scan(EXAMPLES / "orders.csv"),
        lambda: offbeat.find_constraints(staff()),
        lambda: offbeat.find_outliers(
            pl.DataFrame({"size": [*np.linspace(1, 2, 500) / 1e4, 9e-3]})
        ),
        lambda: offbeat.find_reversals(birds()),
        lambda: offbeat.find_rules(applications(EXPLAINED)),
        lambda: offbeat.gate(day(28)[::2], history=days(28)),
        one_evening,
    ],
)
def test_no_label_is_cut_off_or_covered(find, visit):
    found = find()
    for width in (1280, 390):
        page = visit(found, width=width)
        assert cards(page).locator("figure").count() >= len(found) > 0
        assert (page.evaluate(UNREADABLE), cut(page)) == ([], [])
