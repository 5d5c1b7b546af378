"""What tests read off a report in the browser."""

import csv
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
EVERY_KIND = Path(__file__).parents[1] / "findings" / "format_1.json"

# Whatever sticks out of the page, or is hidden by the box that holds it.
_CUT = """() => [...document.querySelectorAll("main *")].filter((node) => {
    const own = node.getBoundingClientRect(), width = document.documentElement.clientWidth;
    const isClipped = node.scrollWidth > node.clientWidth + 1
        && getComputedStyle(node).overflowX !== "visible" && node.tagName !== "SELECT";
    return node.checkVisibility() && (own.left < -1 || own.right > width + 1 || isClipped);
}).map((node) => node.outerHTML.slice(0, 80))"""


def listed(page):
    return page.locator(".list:visible .sentence").all_text_contents()


def cards(page):
    return page.locator(".list:visible .findings > li")


def card(page, words):
    return cards(page).filter(has=page.locator(".sentence", has_text=words)).first


def picture(card):
    """Give a finding's picture in words."""
    return " ".join(card.locator("figure").inner_text().split())


def bars(card):
    """Give each bar's signed length, as a share of its track. Zero is at the left, or marked."""
    return card.locator(".track").evaluate_all(
        """(tracks) => tracks.map((track) => {
            const parts = [track, track.querySelector(".bar"), track.querySelector(".zero")];
            const [whole, bar, zero] = parts.map((node) => node?.getBoundingClientRect());
            return bar ? (bar.left + bar.right - 2 * (zero ?? whole).left) / whole.width : 0;
        })"""
    )


def dots(card, name):
    """Give the places of a plot's `odd` or `usual` points, from 0 to 100 and upwards."""
    return card.locator(f"circle.{name}").evaluate_all(
        """(dots) => dots.map((dot) => [
            parseFloat(dot.getAttribute("cx")), 100 - parseFloat(dot.getAttribute("cy"))])"""
    )


def source_rows(card):
    card.locator("summary").first.click()
    return shown_rows(card)


def shown_rows(card):
    card.locator("tbody").wait_for()
    names = card.locator("th").all_text_contents()
    rows = (row.locator("td").all_text_contents() for row in card.locator("tbody tr").all())
    return [dict(zip(names, row, strict=True)) for row in rows]


def download(button):
    """Give the name and the lines of the file that a button saves."""
    with button.page.expect_download() as waiting:
        button.click()
    with waiting.value.path().open(encoding="utf-8-sig", newline="") as file:
        return waiting.value.suggested_filename, list(csv.DictReader(file))


def downloaded(page, selector):
    return download(page.locator(selector))[1]


def cut(page):
    return page.evaluate(_CUT)
