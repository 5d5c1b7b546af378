"""A finding's rows in a real browser: paged, selected and downloaded."""

import re

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat.present import stores
from tests.findings.test_faults import LOG, log
from tests.present.pages import card, cards, download, shown_rows, source_rows


def saved(card):
    return download(card.locator(".pager .link"))


@pytest.fixture(scope="module")
def misspelt(tmp_path_factory):
    """Every 50th of 5,500 orders has its town in lower case."""
    path = tmp_path_factory.mktemp("rows") / "orders.csv"
    towns = np.random.default_rng(0).choice(["Leeds", "Derby", "Exeter"], 5500)
    towns[::50] = "leeds"
    notes = [f"{i} " + "word " * 99 + "end" for i in range(5500)]
    path.write_text("Orders\n\n" + pl.DataFrame({"town": towns, "note": notes}).write_csv())
    return offbeat.find_constraints(path, show="note")


def test_all_rows_are_paged_through(visit, misspelt):
    one = cards(visit(misspelt)).first
    source_rows(one)
    assert one.locator("h3").inner_text().endswith("1 to 5 of 110")
    one.get_by_text("Next").click()
    assert [row["row"] for row in shown_rows(one)] == ["251", "301", "351", "401", "451"]
    one.locator("select").select_option("50")
    numbers = one.locator("td:first-child").all_text_contents()
    while one.get_by_text("Next").is_enabled():
        one.get_by_text("Next").click()
        numbers += one.locator("td:first-child").all_text_contents()
    assert numbers == [str(n) for n in range(1, 5500, 50)]
    one.get_by_text("Previous").click()
    assert one.locator("h3").inner_text().endswith("51 to 100 of 110")


def test_a_download_has_every_row_whole_with_its_place_and_likely_value(visit, misspelt):
    one = cards(visit(misspelt)).first
    assert source_rows(one)[0]["note"].endswith("...")
    assert one.locator(".held").inner_text() == "all 110"
    name, rows = saved(one)
    assert name == "orders.csv rows of finding 1.csv"
    same = {"finding": "1", "kind": "constraints", "file": "orders.csv", "town": "leeds"}
    assert rows == [
        same
        | {"row": str(i + 1), "line": str(i + 4), "likely_value": "Leeds"}
        | {"note": f"{i} " + "word " * 99 + "end"}
        for i in range(0, 5500, 50)
    ]


def test_dragging_over_rows_selects_them_and_does_nothing_else(visit):
    found = offbeat.find_itemsets({"a": list("xxy") * 9, "b": list("pqq") * 9}, min_count=5)
    page = visit(found)
    one = cards(page).nth(1)
    rows, before = source_rows(one), page.evaluate("() => [history.length, location.href]")
    first, last = (one.locator("td").nth(i).bounding_box() for i in (0, -1))
    page.mouse.move(first["x"] + 2, first["y"] + 9)
    page.mouse.down()
    page.mouse.move(last["x"] + last["width"] - 2, last["y"] + 9, steps=5)
    page.mouse.up()
    text = page.evaluate("() => getSelection().toString()")
    assert text.strip().splitlines() == ["\t".join(row.values()) for row in rows]
    assert one.locator("table").is_visible()
    assert page.evaluate("() => [history.length, location.href]") == before


def test_a_partial_download_says_so_on_the_page_in_its_name_and_in_its_lines(visit):
    page = visit(offbeat.find_itemsets({"a": ["x"] * 6000 + ["y"] * 30}, min_count=5))
    one = cards(page).first
    source_rows(one)
    assert one.locator(".held").inner_text() == "only 5,000 of 6,000 rows"
    assert "up to 5,000 for each" in one.inner_text()
    name, rows = saved(one)
    assert name.endswith("(incomplete).csv")
    assert [row["incomplete"] for row in rows] == ["only 5,000 of 6,000 rows"] * 5000
    assert page.inner_text("#rows-held") == "only 5,030 of 6,030 rows"
    name, rows = download(page.locator("#download-rows"))
    assert name.endswith("(incomplete).csv")
    assert {row["a"]: row["incomplete"] for row in rows} == {"x": rows[0]["incomplete"], "y": ""}
    page.fill("#search", "y")
    assert page.inner_text("#rows-held") == "all 30"
    name, rows = download(page.locator("#download-rows"))
    assert (name, len(rows), "incomplete" in rows[0]) == ("data rows.csv", 30, False)


def test_a_finding_whose_rows_the_page_lacks_has_a_line_in_the_download(visit):
    page = visit(offbeat.find_itemsets([list("abcdefghi"), list("abc")], min_count=1))
    assert page.inner_text("#rows-held") == "no baskets for 11 of 511 findings"
    rows = download(page.locator("#download-rows"))[1]
    assert [row["finding"] for row in rows if row["incomplete"]] == [*map(str, range(501, 512))]


def test_columns_past_the_limit_are_said_to_be_missing(visit, monkeypatch):
    monkeypatch.setattr(stores, "COLUMNS", 3)
    table = {name: list("pqrs") * 5 for name in "abcd"} | {"e": list("xxxy") * 5}
    one = cards(visit(offbeat.find_itemsets(table, min_count=10))).first
    assert list(source_rows(one)[0]) == ["row", "e", "a", "b"]
    assert saved(one)[1][0]["incomplete"] == "only 3 of 5 columns"


@pytest.mark.parametrize(
    "written",
    [
        lambda x: f"{x:,.2f}",
        lambda x: f"${x:,.2f}" if x > 0 else f"(${-x:,.2f})",
        lambda x: f"{x:.2f}".replace(".", ","),
    ],
)
def test_a_cell_that_was_read_as_a_number_is_saved_as_one(visit, written):
    amounts = [*np.random.default_rng(0).normal(1500, 90, 300), -29637.6]
    table = {"amount": list(map(written, amounts)), "code": ["-1,2+3"] * 301}
    one = cards(visit(offbeat.find_outliers(table, show="code"))).first
    assert source_rows(one)[0]["amount"] == written(-29637.6)
    [row] = saved(one)[1]
    assert (row["amount"], row["code"]) == ("-29637.6", "'-1,2+3")


def test_a_remark_among_numbers_is_withheld_from_every_row(visit):
    costs = [f"{x:.2f}" for x in np.random.default_rng(0).normal(100, 9, 900)]
    costs[700], costs[800] = "ask zqann", "1O4.5"
    page = visit(offbeat.find_itemsets({"ward": ["a", "b"] * 450, "cost": costs}, min_count=450))
    assert "zqann" not in page.content()
    held = {row["row"]: row["cost"] for row in download(page.locator("#download-rows"))[1]}
    assert (held["701"], held["801"]) == ("[text]", "1O4.5")


def test_a_likely_value_is_withheld_with_its_column(visit):
    codes = [f"ZQ-{7 * i:05}" for i in range(900)]
    codes[5] = "zq-00035"
    table = {"ticket": codes, "ward": ["a", "b"] * 450}
    assert "00035" not in visit(offbeat.find_constraints(table)).content()
    one = cards(visit(offbeat.find_constraints(table, show="ticket"))).first
    assert source_rows(one)[0]["likely value"] == "ZQ-00035"


def test_a_basket_is_one_line_that_leads_with_the_finding_and_is_saved_whole(visit):
    items = [*(f"item {i}" for i in range(20)), "tea"]
    lines = {"order": ["x"] * 21 + ["y"] * 2, "sku": [*items, "jam", "tea"]}
    one = cards(visit(offbeat.find_itemsets(lines, basket="order", item="sku", min_count=2))).first
    long, short = source_rows(one)
    assert re.fullmatch("tea, item 0, .*, item 10 and 9 more", long["sku"])
    assert short == {"basket": "2", "sku": "tea, jam", "order": "y"}
    assert [row["sku"] for row in saved(one)[1]] == [", ".join(items), "jam, tea"]


def test_a_long_sequence_is_shown_and_saved_around_the_run(visit, tmp_path):
    rng, run = np.random.default_rng(0), "GATTACAGG"
    letters = ["".join(rng.choice(list("ACGT"), n)) for n in [70_000, *[300] * 99]]
    (tmp_path / "genome.fa").write_text(f">one\n{run.join(letters)}\n")
    one = cards(visit(offbeat.find_motifs(tmp_path / "genome.fa", length=9))).first
    [row] = source_rows(one)
    assert any(re.fullmatch(r"\.\.\..*GATTACAGG.*\.\.\.", cell) for cell in row.values())
    [row] = saved(one)[1]
    assert row["incomplete"] == "very long cells are cut"
    assert any(re.fullmatch(r"\[[\d,]+ more\] [ACGT]{30000}.*", cell) for cell in row.values())


def test_a_session_is_found_at_the_line_at_fault(visit, tmp_path):
    usual = [["open", "read", "check", "write", "close"]] * 38 + [
        ["open", "read", "check", "crash", "close"],
        ["open", "wait", "read", "check", "write", "close"],
    ]
    lines = log(path := tmp_path / "log.csv", ["open", "read", "melt", "write", "close"], usual)
    for found, words, event in [
        (offbeat.find_anomalies(path, **LOG), "crash", "crash"),
        (offbeat.find_outliers(path, **LOG), "melt", "melt"),
    ]:
        one = card(visit(found), words)
        for row in source_rows(one):
            line = lines[int(row["found at"].split()[1]) - 1]
            assert line.startswith(f"{row['session']},{event},")
        assert {lines[int(row["line"]) - 1].split(",")[1] for row in saved(one)[1]} == {event}


def test_a_motif_is_found_at_the_line_where_its_run_starts(visit, tmp_path):
    rng = np.random.default_rng(0)
    noise = rng.choice(list("abcdefgh"), (200, 2, 6)).tolist()
    usual = [[*before, "b", "d", "f", *after] for before, after in noise]
    lines = log(tmp_path / "log.csv", list("abc"), usual)
    found = offbeat.find_motifs(tmp_path / "log.csv", **LOG)
    for row in source_rows(cards(visit(found)).first):
        step = int(row["positions"].split(",")[0]) - 1
        line = lines[int(row["found at"].split()[1]) - 1]
        assert line == f"{row['session']},{found[0]['run'][0]},{step}"


def test_a_sequence_is_shown_in_order_around_the_run(visit):
    logs = [["x"] * 50 + ["pay", "ship"]] * 60 + [["x"] * 50 + ["pay", "undo", "a"]] * 5
    one = cards(visit(offbeat.find_anomalies(logs, layout="sequences", target="ship"))).first
    assert list(source_rows(one)[0].values()) == ["61", "..." + "x, " * 27 + "pay, undo, a", "51"]
