"""Back and Forward, in a real browser."""

import pytest

import offbeat
from tests.present.pages import EXAMPLES, cards, listed

_VIEW = """() => ({
    scroll: Math.round(scrollY),
    controls: [...document.querySelectorAll("#tools :is(input, select)")].map((one) => one.value),
    listed: [...document.querySelectorAll(".findings > li")].map((one) => one.id),
    open: [...document.querySelectorAll(".findings > li:has(> [open])")].map((one) => one.id),
})"""


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    found = offbeat.find_rules(EXAMPLES / "shop.csv", all=True, min_count=10, min_confidence=0.1)
    found.save(path := tmp_path_factory.mktemp("history") / "report.html")
    return path


def wait_for_view(page, view):
    for _ in range(100):
        if page.evaluate(_VIEW) == view:
            break
        page.wait_for_timeout(50)
    assert page.evaluate(_VIEW) == view


@pytest.mark.parametrize("width", [1200, 390])
@pytest.mark.parametrize("what", ["summary", "a.rank", "#usual button"])
def test_back_gives_the_list_where_it_was_and_forward_returns(visit, rules, what, width):
    page = visit(rules, width)
    if width < 700:
        page.click("#unfold")
    page.fill("#search", "then")
    page.select_option("#sort", label="Lift, highest first")
    page.click("text=Show more")
    target = page.locator(what).first if "#" in what else cards(page).nth(40).locator(what).first
    target.evaluate("(node) => node.scrollIntoView({block: 'center'})")
    before = page.evaluate(_VIEW)
    assert before["scroll"] > 2000
    target.click()
    page.mouse.wheel(0, 300)
    page.wait_for_timeout(300)
    after = page.evaluate(_VIEW)
    assert (after["open"], after["listed"]) != (before["open"], before["listed"])
    page.evaluate("() => history.back()")
    wait_for_view(page, before)
    page.evaluate("() => history.forward()")
    wait_for_view(page, after)


def test_back_restores_a_filter_that_a_link_cleared(visit, rules):
    page = visit(rules)
    page.fill("#search", "no such words")
    page.goto(page.url + "#finding-30")
    page.locator("#finding-30 table").wait_for()
    page.go_back()
    assert (page.input_value("#search"), listed(page)) == ("no such words", [])


def test_a_link_opens_its_finding_again_once_it_was_closed(visit, rules):
    one = cards(visit(rules)).nth(4)
    one.locator("a.rank").click()
    one.locator("table").wait_for()
    one.locator("summary").first.click()
    one.locator("table").wait_for(state="hidden")
    one.locator("a.rank").click()
    one.locator("table").wait_for()
