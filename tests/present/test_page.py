"""The report in a real browser: its top, its lists and its controls."""

import re

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat.text.printable import printable
from tests.findings import synthetic
from tests.present.pages import (
    EVERY_KIND,
    EXAMPLES,
    bars,
    card,
    cards,
    downloaded,
    listed,
    picture,
    source_rows,
)


@pytest.fixture(scope="module")
def scan():
    return offbeat.scan(EXAMPLES / "clinic.csv", show="visit")


def by_rank(found):
    return sorted(found, key=lambda one: one["rank"])


def test_a_scan_opens_with_the_data_and_the_ranked_findings(visit, scan):
    page = visit(scan)
    top = page.inner_text("header")
    assert "3,000 rows" in top
    assert all(name in top for name in ("age", "first_drug", "outcome"))
    assert listed(page) == [one["text"] for one in by_rank(scan)]
    assert listed(page) != scan.sentences()
    assert cards(page).locator("figure:visible").count() == len(scan)
    cards(page).nth(2).locator("a.rank").click()
    assert page.url.endswith("#finding-3")
    cards(page).nth(2).locator("table").wait_for()


def test_plain_structure_comes_last(visit, public):
    found = offbeat.scan(public / "tables/hypothyroid.csv")
    page = visit(found)
    plain = [one["text"] for one in by_rank(found) if one["plain"]]
    assert plain
    assert listed(page) == [one["text"] for one in by_rank(found)]
    assert page.locator("#list-1 .sentence").all_text_contents() == plain


def test_jargon_and_options_are_under_details(visit, scan):
    jargon = r"(?i)stands for|kulczynski|score|p value|--[a-z]|min-"
    shop, clinic = offbeat.read(EXAMPLES / "shop.csv"), synthetic.clinic()
    ranking = offbeat.find_outliers(clinic, all=True, top=5)
    for found in (scan, offbeat.find_negative(shop), offbeat.find_rules(clinic), ranking):
        page = visit(found)
        assert re.findall(jargon, page.inner_text("body")) == []
        page.click("#open")
        page.evaluate(
            "() => document.querySelectorAll('details').forEach((one) => one.open = true)"
        )
        assert re.findall(jargon, page.inner_text("body"))


def test_rules_are_narrowed_by_side(visit, public):
    options = {"all": True, "min_count": 15, "min_confidence": 0.35}
    found = offbeat.find_rules(public / "baskets/groceries.csv", **options)
    page = visit(found)
    page.select_option("#filter", label="yogurt")
    counts = []
    for side, fields in [
        ("", ["antecedent", "consequent"]),
        ("conditions", ["antecedent"]),
        ("outcomes", ["consequent"]),
    ]:
        page.select_option("#side", side)
        wanted = [one["text"] for one in found if any("yogurt" in one[name] for name in fields)]
        assert page.inner_text("#status").startswith(f"{len(wanted):,} of {len(found):,} findings")
        assert [row["text"] for row in downloaded(page, "#download")] == wanted
        counts.append(len(wanted))
    assert counts[0] == counts[1] + counts[2] > counts[2] > 25


def test_filters_by_column_side_and_kind_and_clear(visit, scan):
    page, findings = visit(scan), by_rank(scan)

    def those(test):
        some = [finding["text"] for finding in findings if test(finding)]
        assert 0 < len(some) < len(findings)
        return some

    page.select_option("#filter", label="age")
    assert listed(page) == those(lambda one: re.search(r"\bage\b", one["text"]))
    page.select_option("#side", "outcomes")
    assert listed(page) == those(lambda one: one.get("column") == "age")
    page.click("#clear")
    assert (len(listed(page)), page.inner_text("#status")) == (len(scan), "")
    page.select_option("#kind", "subgroups")
    assert listed(page) == those(lambda one: one["kind"] == "subgroups")


def test_search_takes_whole_words(visit):
    baskets = [["ham", "mustard"]] * 30 + [["hamburger", "bun"]] * 30 + [["tea"]] * 30
    page = visit(offbeat.find_rules(baskets, all=True, min_count=5))
    for words, wanted in [("HAM", "mustard"), ("hambu", "bun"), ("ham then", "mustard")]:
        page.fill("#search", words)
        assert [wanted in text for text in listed(page)] == [True, True]
    page.fill("#search", "no (such words")
    assert listed(page) == []


def test_a_filter_finds_an_outlier_by_its_peers(visit):
    rng = np.random.default_rng(0)
    role = rng.choice(["clerk", "intern"], 1000)
    age = np.where(role == "intern", rng.normal(21, 1, 1000), rng.normal(45, 9, 1000)).round()
    pay = rng.normal(100, 9, 1000).round()
    role[0], age[0], pay[1] = "intern", 50, 900
    page = visit(offbeat.find_outliers(pl.DataFrame({"role": role, "age": age, "pay": pay})))
    assert len(listed(page)) == 2
    for label in ("role", "role is intern"):
        page.select_option("#filter", label=label)
        assert [text[:16] for text in listed(page)] == ["Row 1: age is 50"]


def test_a_sort_shows_its_value_on_each_line(visit):
    found = synthetic.shop_rules().sort("confidence")
    page = visit(found)
    for label, key, words in [
        ("Number of baskets, fewest first", lambda r: r["count"], "{count} baskets"),
        (
            "Lift, highest first",
            lambda r: -r["lift"],
            "{lift:.3g} times what chance gives",
        ),
    ]:
        page.select_option("#sort", label=label)
        rules = sorted(found, key=key)
        assert rules != list(found)
        assert listed(page) == [rule["text"] for rule in rules]
        assert page.locator(".sorted").all_text_contents() == [words.format(**r) for r in rules]


def test_back_restores_the_controls_and_the_list(visit, scan):
    page = visit(scan)
    page.select_option("#kind", "subgroups")
    page.fill("#search", "cardiology")
    before = listed(page)
    assert 0 < len(before) < len(scan)
    page.goto("about:blank")
    page.go_back()
    assert (page.input_value("#kind"), page.input_value("#search")) == ("subgroups", "cardiology")
    assert listed(page) == before


def test_a_link_leads_to_a_finding_far_down_a_long_list(visit):
    found = offbeat.find_itemsets([list("abcdefghijklmn"), list("abc")], min_count=1)
    page = visit(found)
    assert "10,000 of the 16,383 findings: those with the highest count" in page.inner_text(".note")
    assert listed(page) == [one["text"] for one in found[:25]]
    page.click("text=Show more")
    assert len(listed(page)) == 125
    page.fill("#search", "no such words")
    page.goto(page.url + "#finding-900")
    last = page.locator("#finding-900")
    assert last.locator(".sentence").inner_text() == found[899]["text"]
    assert bars(last) == pytest.approx([found[899]["support"]], abs=0.01)
    assert "only the first 500" in last.inner_text()


def test_the_commonest_items_lead_to_their_findings_by_keyboard(visit):
    found = synthetic.shop_rules()
    page = visit(found)
    page.locator("#usual button", has_text="jam").focus()
    page.keyboard.press("Enter")
    assert listed(page) == [text for text in found.sentences() if "jam" in text]
    assert page.locator("figure").count() == page.locator(".findings figure, #usual figure").count()


def test_a_finding_opens_by_keyboard_to_its_counts_and_rows(visit):
    found = offbeat.find_rules(synthetic.clinic(), top=8, show="patient")
    page, rule = visit(found), found[1]
    second = cards(page).nth(1)
    second.locator("a.rank").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    second.locator("table").wait_for()
    counts = second.locator(".counts dt").all_text_contents()
    assert counts[:2] == [f"{rule['antecedent_count']:,}", f"{rule['count']:,}"]
    shown = [cell for cell in second.locator("td").all_text_contents() if "patient-" in cell]
    assert shown == found.rows(1)["patient"].head(5).to_list()


def test_the_list_and_its_rows_are_downloaded(visit, scan):
    page = visit(scan)
    page.select_option("#kind", "subgroups")
    groups = [one for one in by_rank(scan) if one["kind"] == "subgroups"]
    assert [
        (int(r["finding"]), r["text"], int(r["count"])) for r in downloaded(page, "#download")
    ] == [(one["rank"], one["text"], one["count"]) for one in groups]
    assert [row["id"] for row in downloaded(page, "#download")] == [one["id"] for one in groups]
    cards(page).first.locator("summary").click()
    assert cards(page).first.locator(".id code").inner_text() == groups[0]["id"]
    numbers = [int(row["finding"]) for row in downloaded(page, "#download-rows")]
    assert numbers == [one["rank"] for one in groups for _ in range(one["count"])]


def test_the_number_flagged_is_at_the_top(visit):
    rng = np.random.default_rng(0)
    clean = pl.DataFrame({"size": rng.normal(50, 5, 2000).round(1), "kind": ["a", "b"] * 1000})
    top = visit(offbeat.find_outliers(clean, all=True)).inner_text(".facts")
    assert "0 of them flagged" in top
    assert "findings" not in top
    wild = clean.with_columns(size=pl.col("size") + 1000 * (pl.int_range(2000) >= 1500))
    found = offbeat.find_outliers(wild, baseline=clean)
    assert len(found) < 500
    assert "500 of them flagged" in visit(found).inner_text(".facts")
    page = visit(offbeat.find_outliers(wild, baseline=clean, all=True))
    assert not any("not flagged" in text for text in listed(page))


def test_a_check_shows_then_and_now_and_is_narrowed_by_verdict(visit, tmp_path):
    def table(n_well):
        rows = [("a", "well")] * n_well + [("a", "ill")] * (400 - n_well) + [("b", "sore")] * 600
        return pl.DataFrame(rows, ["drug", "outcome"], orient="row")

    saved = offbeat.find_rules(table(380), all=True, min_count=50)
    offbeat.check(table(100), saved).save(tmp_path / "checked.json")
    for found in (offbeat.check(table(100), saved), offbeat.load(tmp_path / "checked.json")):
        page = visit(found)
        assert "1 fails" in page.inner_text(".facts")
        page.select_option("#verdict", "fails")
        [text] = listed(page)
        assert "was 95% (380 of 400) and is now 25% (100 of 400)" in text
        assert "95% then (380 of 400) 25% now (100 of 400)" in picture(cards(page).first)
        assert bars(cards(page).first) == pytest.approx([0.95, 0.25], abs=0.01)


def test_weak_findings_are_marked_and_can_be_left_out(visit):
    found = offbeat.load(EVERY_KIND)
    page = visit(found)
    weak = [one["text"] for one in found if one.get("evidence") == "weak"]
    assert page.locator(".mark.weak").count() == len(weak) > 0
    page.select_option("#verdict", "significant")
    assert listed(page) == [one["text"] for one in found if one.get("evidence") == "significant"]


def test_hostile_text_stays_text(visit):
    found = synthetic.hostile_rules()
    page = visit(found)
    assert listed(page) == [printable(text) for text in found.sentences()]
    page.click("#open")
    assert page.evaluate("() => window.owned") is None
    assert page.locator("img, a[href^=http], svg a").count() == 0
    assert set(page.locator("td").all_text_contents()) >= set(map(printable, synthetic.HOSTILE))
    drawn = "".join(page.locator("figure").all_text_contents())
    for text in ("<img", "<b>x</b>", "&amp;", "$x^2$", "%{y}"):
        assert text in drawn
    rows = downloaded(page, "#download-rows")
    cells = {cell for row in rows for pair in row.items() for cell in pair}
    assert {"'=HYPERLINK(A1)", "''quoted", 'a, "b" = c'} <= cells
    assert not any(cell.startswith("=") for cell in cells)


def test_right_to_left_values_keep_their_places(visit):
    first, second = "שלום", "مرحبا"
    baskets = [[first, second, "x\u202ey"]] * 20 + [["tea"]] * 9
    page = visit(offbeat.find_itemsets(baskets, min_count=20))
    assert "\u202e" not in page.content()
    assert "x\\u202ey" in picture(card(page, "u202e"))
    lefts = """(node, words) => words.map((word) => {
        const range = new Range(), at = node.firstChild.data.indexOf(word);
        range.setStart(node.firstChild, at);
        range.setEnd(node.firstChild, at + word.length);
        return range.getBoundingClientRect().left;
    })"""
    sentence = card(page, ", ").locator(".sentence")
    words = sorted([first, second, "20"], key=sentence.text_content().index)
    places = sentence.evaluate(lefts, words)
    assert places == sorted(places)
    page.fill("#search", first)
    assert len(listed(page)) == 4


def test_the_sentences_need_no_script(visit, scan):
    page = visit(scan, java_script_enabled=False)
    text = page.inner_text("main")
    places = [text.index(one["text"]) for one in by_rank(scan)]
    assert places == sorted(places)
    assert "line 1208 of clinic.csv" in text
    assert not page.is_visible("#tools")


def test_back_keeps_a_filter_that_hides_the_finding_in_the_address(visit, scan):
    page = visit(scan)
    cards(page).first.locator("a.rank").click()
    page.select_option("#kind", "subgroups")
    before = listed(page)
    page.reload()
    assert listed(page) == before
    assert len(before) < len(scan)


def test_search_ignores_commas_in_numbers_and_quotation_marks(visit):
    page = visit(offbeat.find_constraints(EXAMPLES / "orders.csv"))
    for words in ("1653", "1,653", '"never before"'):
        page.fill("#search", words)
        assert [text[:16] for text in listed(page)] == ["shipped is never"]


def test_the_rows_of_a_difference_come_from_both_sources(visit):
    found = offbeat.compare(EXAMPLES / "shop_december.csv", baseline=EXAMPLES / "shop.csv")
    files = [row["found at"].split()[-1] for row in source_rows(cards(visit(found)).first)]
    assert files[:2] == ["shop_december.csv", "shop.csv"]
