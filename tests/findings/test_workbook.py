"""What a workbook holds."""

from datetime import datetime, time
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import offbeat
from offbeat.cli import main
from offbeat.present import sheets
from tests.findings.books import lines, mark, marked_cells, payments

EXAMPLES = Path(__file__).parents[2] / "examples"
LOG = {"basket": "order", "item": "event", "order": "step"}


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_broken_row_is_there_with_its_line_its_cell_and_the_right_value(capsys):
    table = payments()
    Path("may.csv").write_text("Payments of May\n\n" + table.write_csv())
    assert main(["constraints", "may.csv", "-o", "work.xlsx"]) == 0
    assert "and 10 rows to review to work.xlsx" in " ".join(capsys.readouterr().err.split())
    [formula] = [one for one in lines("work.xlsx", "Findings") if one["form"] == "formula"]
    assert (formula["rows_to_review"], formula["broken_count"]) == (10, 10)
    rows, text = lines("work.xlsx", "Rows"), Path("may.csv").read_text().splitlines()
    assert sorted(one["row"] for one in rows) == list(range(8, 1500, 150))
    for one in rows:
        assert (one["id"], one["file"], one["column"]) == (formula["id"], "may.csv", "total")
        assert text[one["line"] - 1].startswith(table["invoice"][one["row"] - 1])
        assert one["likely_value"] == pytest.approx(one["quantity"] * one["price"])
        assert one["total"] == table["total"][one["row"] - 1]
        assert one["paid"].date() == table["paid"][one["row"] - 1]
    assert marked_cells("work.xlsx") == [["total"]] * 10


def test_both_sheets_have_filters_a_frozen_header_and_an_empty_cleared():
    offbeat.scan(payments()).save("work.xlsx")
    book = openpyxl.load_workbook("work.xlsx")
    assert book.sheetnames == ["Findings", "Rows"]
    for sheet in book:
        assert sheet.auto_filter.ref == sheet.dimensions
        assert sheet.freeze_panes[1:] == "2"
        assert {one["cleared"] for one in lines("work.xlsx", sheet.title)} == {None}


def test_a_scan_is_numbered_as_in_the_terminal():
    found = offbeat.scan(EXAMPLES / "bookings.csv")
    found.save("work.xlsx")
    told = [(one["number"], one["id"], one["text"]) for one in lines("work.xlsx", "Findings")]
    assert told == sorted((one["rank"], one["id"], one["text"]) for one in found)


def test_a_dependency_gives_the_usual_value_and_a_placeholder_marks_only_its_cells():
    row = pl.int_range(pl.len())
    table = payments(wrong=()).with_columns(
        town=pl.when(row == 40).then(pl.lit("Frome")).otherwise("town"),
        low=pl.when(row % 50 == 0).then(-999).otherwise(row * 7 % 101 + 20),
        high=pl.when(row % 100 == 0).then(-999).otherwise(row * 11 % 97 + 50),
    )
    offbeat.find_constraints(table).save("work.xlsx")
    assert "low; high" in [one["columns"] for one in lines("work.xlsx", "Findings")]
    rows, marks = lines("work.xlsx", "Rows"), marked_cells("work.xlsx")
    [town] = [one for one in rows if one["column"] == "town"]
    assert (town["row"], town["likely_value"]) == (41, payments()["town"][40])
    assert {one[name] for one, own in zip(rows, marks, strict=True) for name in own} == {
        "Frome",
        -999,
    }


def test_a_miswritten_cell_is_shown_as_it_was_written_and_a_remark_is_not():
    cells = [f"{100 + n * 37 % 900}.50" for n in range(600)]
    cells[5], cells[9] = "12O.50", "ask Ann Smith on 555 0199"
    pl.DataFrame({"amount": cells, "kind": ["a", "b"] * 300}).write_csv("in.csv")
    offbeat.find_constraints("in.csv").save("work.xlsx")
    shown = {one["row"]: (one["amount"], one["likely_value"]) for one in lines("work.xlsx", "Rows")}
    assert shown == {6: ("12O.50", 120.5), 10: ("[text]", None)}


def test_text_stays_text_and_values_are_real():
    texts = ["=1+1", "+cmd|x", "@SUM(A1)", "http://example.com", "<r><t>x</t></r>", "007", "{=1}"]
    texts += ["a\x07b", "_x000D_", "1e5"]
    n = len(texts)
    table = pl.DataFrame(
        {
            "=name": texts,
            "amount": ["-29,637.60", "$1,200.00", *["5.5"] * (n - 2)],
            "big": ["12345678901234567"] * n,
            "when": ["1850-01-02 03:04", *["2024-02-29 12:30"] * (n - 1)],
            "clock": ["08:15:00"] * n,
            "Cleared": ["no"] * n,
        }
    )
    table.write_csv("in.csv")
    offbeat.check("in.csv", "amount>99999", show=table.columns).save("work.xlsx")
    book = openpyxl.load_workbook("work.xlsx")
    cells = [cell for sheet in book for line in sheet.rows for cell in line]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    again = pl.read_excel("work.xlsx", sheet_name="Rows", columns=["row", "=name"]).sort("row")
    assert again["=name"].to_list() == texts
    first, second, *_ = sorted(lines("work.xlsx", "Rows"), key=lambda one: one["row"])
    assert (first["amount"], second["amount"]) == (-29637.6, 1200)
    assert (first["when"], second["when"]) == ("1850-01-02 03:04", datetime(2024, 2, 29, 12, 30))
    assert (first["big"], first["clock"]) == ("12345678901234567", time(8, 15))
    assert (first["cleared"], first["Cleared_"]) == (None, "no")


def test_identifiers_are_in_it_only_if_shown_and_no_rows_leaves_the_sheet_empty():
    found = offbeat.find_constraints(payments())
    for name, options in {
        "plain": {},
        "shown": {"show": "invoice"},
        "bare": {"rows": False},
    }.items():
        found.save(f"{name}.xlsx", **options)
    assert "invoice" not in lines("plain.xlsx", "Rows")[0]
    assert lines("shown.xlsx", "Rows")[0]["invoice"].startswith("INV-")
    assert lines("bare.xlsx", "Rows") == []
    assert lines("bare.xlsx", "Findings")[0]["rows_to_review"] == 10


def test_a_rule_on_a_column_that_no_file_holds_still_gets_its_rows():
    offbeat.check(payments(), "invoice!=INV-000012", ignore="invoice").save("work.xlsx")
    assert [one["row"] for one in lines("work.xlsx", "Rows")] == [13]
    assert "INV-" not in repr(lines("work.xlsx", "Findings") + lines("work.xlsx", "Rows"))


@pytest.mark.parametrize(
    ("find", "name", "options", "has_rows"),
    [
        (offbeat.find_anomalies, "clinic.csv", {}, True),
        (offbeat.find_exceptions, "clinic.csv", {}, True),
        (offbeat.find_outliers, "cards.csv", {"by": "card", "time": "time"}, True),
        (offbeat.find_outliers, "clinic.csv", {"all": True}, True),
        (offbeat.find_outliers, "checkout.csv", LOG, True),
        (offbeat.find_rare, "shop.csv", {}, True),
        (offbeat.find_rules, "shop.csv", {}, False),
        (offbeat.find_subgroups, "bookings.csv", {}, False),
        (offbeat.find_trends, "sales.csv", {}, False),
        (offbeat.find_motifs, "plasmid.fa", {}, False),
    ],
)
def test_rows_has_what_the_findings_give_where_those_are_to_look_at(find, name, options, has_rows):
    found = find(EXAMPLES / name, **options)
    found.save("work.xlsx")
    assert [one["id"] for one in lines("work.xlsx", "Findings")] == [one["id"] for one in found]
    told = [i for i, one in enumerate(found) if has_rows and one.get("flagged", True)]
    expected = [found[i]["id"] for i in told for _ in range(found.rows(i).height)]
    assert len(found)
    assert bool(expected) == has_rows
    assert [one["id"] for one in lines("work.xlsx", "Rows")] == expected


def test_in_a_log_the_step_that_deviates_is_marked():
    found = offbeat.find_anomalies(EXAMPLES / "checkout.csv", **LOG)[:1]
    found.save("work.xlsx")
    rows, marks = lines("work.xlsx", "Rows"), marked_cells("work.xlsx")
    blamed = [one["event"] for one, own in zip(rows, marks, strict=True) if own == ["event"]]
    assert blamed == [found[0]["anomaly"]] * found[0]["anomaly_count"]
    assert len(rows) > len(blamed)


def test_a_gate_lists_the_rows_that_show_each_failure():
    days = [payments(200, seed, wrong=(), first=200 * seed).drop("paid") for seed in range(9)]
    spoiled = days[8].with_columns(pl.when(pl.int_range(pl.len()) >= 60).then("town"))
    offbeat.gate(spoiled, history=days[:8]).save("work.xlsx")
    assert [one["row"] for one in lines("work.xlsx", "Rows")] == list(range(1, 61))
    assert marked_cells("work.xlsx") == [["town"]] * 60


def test_dates_of_findings_are_dates_and_an_empty_list_is_a_workbook_too():
    found = offbeat.find_trends(EXAMPLES / "sales.csv")
    found.save("work.xlsx")
    assert lines("work.xlsx", "Findings")[0]["start"] == datetime.fromisoformat(found[0]["start"])
    found[:0].save("none.xlsx")
    assert lines("none.xlsx", "Findings") == lines("none.xlsx", "Rows") == []


def test_findings_of_the_released_format_make_a_workbook():
    loaded = offbeat.load(Path(__file__).with_name("format_1.json"))
    loaded.save("work.xlsx")
    assert [one["text"] for one in lines("work.xlsx", "Findings")] == loaded.sentences()
    assert len({one["id"] for one in lines("work.xlsx", "Findings")}) == len(loaded)


def test_rows_past_a_sheet_are_refused_and_the_old_file_stays(monkeypatch):
    found = offbeat.find_constraints(payments())
    monkeypatch.setattr(sheets, "MOST_LINES", 10)
    found.save("work.xlsx")
    monkeypatch.setattr(sheets, "MOST_LINES", 9)
    with pytest.raises(offbeat.LimitError, match="Rows would have 10 lines"):
        found.save("work.xlsx")
    assert len(lines("work.xlsx", "Rows")) == 10


def test_a_workbook_with_marks_is_never_written_over(capsys):
    payments().write_csv("may.csv")
    found = offbeat.find_constraints("may.csv")
    found.save("work.xlsx")
    found.save("work.xlsx")
    mark("work.xlsx", "Rows", lambda one: one["row"] == 8)
    with pytest.raises(offbeat.OptionError, match="marks, which would be lost"):
        found.save("work.xlsx")
    assert main(["scan", "may.csv", "-o", "work.xlsx"]) == 2
    assert "marks" in capsys.readouterr().err
    assert sum(bool(one["cleared"]) for one in lines("work.xlsx", "Rows")) == 1


def test_each_session_of_an_outlier_has_its_own_line_at_fault():
    usual = ["login", "search", "cart", "pay", "logout"]
    sessions = [usual] * 600 + [[*usual[:n], "crash", *usual[n:]] for n in (1, 2, 4)]
    steps = [(f"S{i}", n, one) for i, own in enumerate(sessions) for n, one in enumerate(own)]
    found = offbeat.find_outliers(
        pl.DataFrame(steps, ["order", "step", "event"], orient="row"), **LOG
    )
    found.save("work.xlsx")
    blamed = [(one["step"], one["event"]) for one in lines("work.xlsx", "Rows") if one["column"]]
    assert len(found) == 1
    assert sorted(blamed) == [(1, "crash"), (2, "crash"), (4, "crash")]
