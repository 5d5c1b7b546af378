"""The report in a real browser."""

from pathlib import Path

import pytest

import offbeat
from offbeat.results import Findings
from offbeat.text.printable import printable
from tests.findings import synthetic

EVERY_KIND = Path(__file__).parents[1] / "findings" / "format_1.json"


@pytest.fixture(scope="module")
def clinic():
    data = offbeat.read(synthetic.clinic(), show="patient")
    parts = [
        offbeat.find_rules(data, top=8),
        offbeat.find_anomalies(data),
        offbeat.find_outliers(data, method="statistical"),
    ]
    return Findings.of("scan", data, [part.sections[0] for part in parts], {})


def listed(page, kind=None):
    section = f"[data-kind={kind}]" if kind else ".kind"
    return page.locator(f"{section}:visible .sentence").all_text_contents()


def wait_for_pictures(page, count):
    page.locator(".chart.js-plotly-plot").nth(count - 1).wait_for()
    page.evaluate("() => drawing")


def test_search_and_filter(visit, clinic):
    page, findings = visit(clinic), list(clinic)

    def those(test):
        some = [finding["text"] for finding in findings if test(finding)]
        assert 0 < len(some) < len(findings)
        return some

    assert listed(page) == clinic.sentences()
    page.fill("#search", "EAST drug")
    matching = those(lambda one: "east" in one["text"] and "drug" in one["text"])
    assert listed(page) == matching
    assert page.inner_text("#status") == f"{len(matching)} of {len(findings)} findings match."
    page.fill("#search", "no such words")
    assert listed(page) == []
    page.click("#summary a")
    assert listed(page) == clinic.sentences()

    def names(one):
        sides = [*one.get("antecedent", []), *one.get("consequent", [])]
        return [*sides, one.get("usual", ""), one.get("anomaly", ""), one.get("column", "")]

    page.select_option("#filter", label="drug=c")
    assert listed(page) == those(lambda one: "drug=c" in names(one))
    page.select_option("#filter", label="age")
    assert listed(page) == those(lambda one: any("age" in name for name in names(one)))


def test_sort_and_hiding_the_weak(visit):
    found = offbeat.load(EVERY_KIND)
    page, rules = visit(found), [one for one in found if one["kind"] == "rules"]
    for label, key in [
        ("Fewest rows", lambda r: r["count"]),
        ("Highest lift", lambda r: -r["lift"]),
    ]:
        page.select_option("#sort", label=label)
        assert sorted(rules, key=key) != rules
        assert listed(page, "rules") == [rule["text"] for rule in sorted(rules, key=key)]
    page.check("#strong")
    assert set(listed(page)) == {one["text"] for one in found if one.get("evidence") != "weak"}
    assert len(listed(page)) < len(found)


def test_a_finding_opens_by_keyboard_to_its_counts_picture_and_rows(visit, clinic):
    page = visit(clinic)
    page.locator(".findings summary").first.focus()
    page.keyboard.press("Enter")  # closes the first
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    second, rule = page.locator(".findings > li").nth(1), clinic[1]
    second.locator(".chart svg").first.wait_for()
    counts = second.locator(".counts dt").all_text_contents()
    assert counts[:2] == [f"{rule['antecedent_count']:,}", f"{rule['count']:,}"]
    shown = [cell for cell in second.locator("td").all_text_contents() if "patient-" in cell]
    assert shown == clinic.rows(1)["patient"].head(5).to_list()


def test_hostile_text_stays_text(visit):
    found = synthetic.hostile_rules()
    page = visit(found)
    assert listed(page) == [printable(text) for text in found.sentences()]
    page.click("#open")
    wait_for_pictures(page, len(found) + 3)
    assert page.evaluate("() => window.owned") is None
    assert page.locator("img, a[href^=http], svg a").count() == 0
    assert set(page.locator("td").all_text_contents()) >= set(map(printable, synthetic.HOSTILE))
    drawn = "".join(page.locator(".chart text").all_text_contents())
    for text in ("<img", "<b>x</b>", "&amp;", "$x^2$", "%{y}"):
        assert text in drawn


def test_every_kind_is_drawn_and_fits_a_phone(visit):
    found = offbeat.load(EVERY_KIND)
    page = visit(found, width=360)
    wait_for_pictures(page, len(found.sections) + 2)
    for section in found.sections:
        assert page.locator(f"[data-kind={section.kind}] .detail .chart svg").count()
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360
    spilling = """() => [...document.querySelectorAll(".chart text")].filter((text) => {
        const own = text.getBoundingClientRect();
        const box = text.closest(".chart").getBoundingClientRect();
        return own.width && (own.left < box.left - 1 || own.right > box.right + 1);
    }).map((text) => text.textContent)"""
    assert page.evaluate(spilling) == []


def test_a_long_list_is_paged_and_says_what_it_omits(visit):
    found = offbeat.find_itemsets([list("abcdefghijklmn")], min_count=1)
    page = visit(found)
    assert "the first 10,000 of 16,383 and omits the other 6,383" in page.inner_text(".omits")
    assert listed(page) == [one["text"] for one in found[:25]]
    page.click("text=Show more")
    assert len(listed(page)) == 125
    page.fill("#search", found[9999]["text"])
    assert page.inner_text("#status").endswith("of 10,000 findings match.")
    assert listed(page)


def test_the_sentences_need_no_script(visit, clinic):
    text = visit(clinic, java_script_enabled=False).inner_text("main")
    assert [sentence for sentence in clinic.sentences() if sentence not in text] == []
