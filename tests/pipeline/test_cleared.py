"""What a reviewer has cleared does not come back, and what is new does."""

import zipfile
from functools import partial
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import offbeat
from offbeat.cli import main
from tests.findings.books import lines, mark, payments

EXAMPLES = Path(__file__).parents[2] / "examples"
ACCOUNTS = {"by": "card", "time": "time"}
AGAINST = {"baseline": EXAMPLES / "shop.csv", "value": "amount"}
LOG = {"basket": "order", "item": "event", "order": "step"}


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ids(found):
    return [one["id"] for one in found]


def formulas(found):
    return found.filter(pl.col("form") == "formula")


def june(table):
    """The next export: the same rows, 500 more of which two are wrong, and in another order."""
    later = pl.concat([table, payments(500, seed=1, wrong=[20, 400], first=5000)])
    return later.sample(fraction=1, shuffle=True, seed=0)


def odd_amounts(n=3000, odd=None):
    table = payments(n, wrong=()).select("invoice", "town", "price")
    odd = {100: 900.0, 900: 1700.0} if odd is None else odd
    return table.with_columns(table["price"].scatter(list(odd), list(odd.values())))


@pytest.mark.parametrize("find", [offbeat.scan, offbeat.find_constraints])
def test_a_cleared_finding_is_left_out_until_it_has_new_rows(find):
    table = payments()
    found = find(table)
    found.save("work.xlsx")
    mark("work.xlsx", "Findings", lambda one: one["form"] == "formula")
    again = find(table.reverse(), cleared="work.xlsx")
    assert not formulas(again)
    assert "Left out as cleared: 1 finding and 10 rows." in again.notes

    later = june(table)
    new = formulas(find(later, cleared="work.xlsx"))
    assert ids(new) == ids(formulas(found))
    assert (new[0]["broken_count"], new[0]["cleared_count"]) == (12, 10)
    assert sorted(new.rows(0)["invoice"]) == ["INV-005020", "INV-005400"]
    assert later["invoice"][new[0]["row"] - 1] in new.rows(0)["invoice"]  # the example
    new.save("june.xlsx", show="invoice")
    assert sorted(one["invoice"] for one in lines("june.xlsx", "Rows")) == sorted(
        new.rows(0)["invoice"]
    )
    mark("june.xlsx", "Rows")
    assert not formulas(find(later, cleared=["work.xlsx", "june.xlsx"]))


def test_as_many_other_rows_in_a_new_month_are_shown():
    offbeat.find_constraints(payments()).save("work.xlsx")
    mark("work.xlsx", "Findings")
    new = formulas(offbeat.find_constraints(payments(seed=1, first=5000), cleared="work.xlsx"))
    assert new.rows(0).height == 10


@pytest.mark.parametrize("value", ["ok", 0, 1.5, True, "  seen  "])
def test_anything_marks_a_row_and_the_others_stay(value, capsys):
    payments().write_csv("may.csv")
    main(["constraints", "may.csv", "-o", "work.xlsx"])
    [worst, *others] = [one["row"] for one in lines("work.xlsx", "Rows")]
    mark("work.xlsx", "Rows", lambda one: one["row"] == worst, value)
    mark("work.xlsx", "Rows", lambda one: one["row"] == others[0], " ")
    capsys.readouterr()
    main(["constraints", "may.csv", "--cleared", "work.xlsx", "-o", "next.xlsx"])
    said = " ".join(capsys.readouterr().out.split())
    assert [one["row"] for one in lines("next.xlsx", "Rows")] == others
    assert f"Row {others[0]} has total" in said
    assert f"line {others[0] + 1} of may.csv; 1 of these was cleared before" in said
    assert "Left out as cleared: 0 findings and 1 row." in said


def test_a_third_copy_of_a_cleared_pair_is_shown():
    table = payments(wrong=())
    twice = pl.concat([table, table[5], table[70]])
    offbeat.find_constraints(twice, form="duplicate").save("work.xlsx")
    mark("work.xlsx", "Findings")
    assert not offbeat.find_constraints(twice, form="duplicate", cleared="work.xlsx")
    found = offbeat.find_constraints(
        pl.concat([twice, table[5]]), form="duplicate", cleared="work.xlsx"
    )
    assert found.rows(0)["invoice"].to_list() == ["INV-000005"]


@pytest.mark.parametrize(
    ("find", "name", "options"),
    [
        (offbeat.scan, "bookings.csv", {}),
        (offbeat.scan, "shop.csv", {"top": 2}),
        (offbeat.find_itemsets, "shop.csv", {"top": 5}),
        (offbeat.find_rules, "clinic.csv", {"top": 3}),
        (offbeat.find_rules, "shop.csv", {"all": True, "min_support": 0.05}),
        (offbeat.find_anomalies, "clinic.csv", {}),
        (offbeat.find_anomalies, "checkout.csv", LOG),
        (offbeat.find_exceptions, "clinic.csv", {}),
        (offbeat.find_rare, "shop.csv", {}),
        (offbeat.find_negative, "shop.csv", {}),
        (offbeat.find_motifs, "plasmid.fa", {}),
        (offbeat.find_subgroups, "bookings.csv", {}),
        (offbeat.find_trends, "sales.csv", {}),
        (offbeat.find_outliers, "cards.csv", ACCOUNTS),
        (offbeat.find_outliers, "checkout.csv", LOG),
        (offbeat.find_outliers, "clinic.csv", {"all": True, "top": 5}),
        (offbeat.compare, "shop_december.csv", AGAINST),
    ],
)
def test_every_kind_loses_what_is_marked_and_keeps_the_rest(find, name, options):
    found = find(EXAMPLES / name, **options)
    found.save("work.xlsx")
    marked = {ids(found)[0], ids(found)[-1]}
    mark("work.xlsx", "Findings", lambda one: one["id"] in marked)
    again = find(EXAMPLES / name, **options, cleared="work.xlsx")
    assert not marked & set(ids(again))
    assert set(ids(found)) - marked <= set(ids(again))
    assert any(
        note.startswith(f"Left out as cleared: {len(marked)} finding") for note in again.notes
    )


def test_the_next_best_take_the_places_of_those_that_are_cleared():
    best = ids(offbeat.find_rules(EXAMPLES / "shop.csv", top=4))
    offbeat.find_rules(EXAMPLES / "shop.csv", top=2).save("work.xlsx")
    mark("work.xlsx", "Findings")
    assert ids(offbeat.find_rules(EXAMPLES / "shop.csv", top=2, cleared="work.xlsx")) == best[2:]


def test_a_scan_is_ranked_from_one_without_them():
    offbeat.scan(EXAMPLES / "bookings.csv").save("work.xlsx")
    mark("work.xlsx", "Findings", lambda one: one["number"] in (1, 3))
    again = offbeat.scan(EXAMPLES / "bookings.csv", cleared="work.xlsx")
    assert sorted(one["rank"] for one in again) == list(range(1, len(again) + 1))


def test_a_check_leaves_out_cleared_rows_and_keeps_its_verdict():
    table = payments()
    offbeat.check(table, "total<1000").save("work.xlsx")
    mark("work.xlsx", "Findings")
    assert not offbeat.check(table, "total<1000", cleared="work.xlsx")
    later = pl.concat([table, table[0].with_columns(total=1001.0)])
    found = offbeat.check(later, "total<1000", cleared="work.xlsx")
    assert (found[0]["verdict"], found.rows(0)["total"].to_list()) == ("fails", [1001])


def test_a_finding_without_its_rows_is_cleared_only_while_its_counts_stay():
    table = payments()
    offbeat.find_constraints(table).save("work.xlsx", rows=False)
    mark("work.xlsx", "Findings", lambda one: one["form"] == "formula")
    assert not formulas(offbeat.find_constraints(table, cleared="work.xlsx"))
    assert formulas(offbeat.find_constraints(june(table), cleared="work.xlsx")).rows(0).height == 12


@pytest.mark.parametrize("find", [offbeat.find_outliers, offbeat.scan])
@pytest.mark.parametrize("option", ["known", "cleared"])
def test_outliers_that_were_seen_give_way_to_a_new_one(find, option):
    def prices(found):
        own = found.filter(pl.col("kind") == "outliers")
        return sorted(price for i in range(len(own)) for price in own.rows(i)["price"])

    found, path = find(odd_amounts()), "seen.json" if option == "known" else "seen.xlsx"
    found.save(path)
    if option == "cleared":
        mark(path, "Findings")
    seen = prices(found)
    assert 1700 in seen
    later = odd_amounts(3200, {100: 900.0, 900: 1700.0, 3100: 1200.0}).reverse()
    new = prices(find(later, **{option: path}))
    assert 1200 in new
    assert not set(new) & set(seen)


def test_a_spree_is_shown_while_any_of_its_rows_is_open(public):
    find = partial(
        offbeat.find_outliers, public / "faults/spree_of_three.csv", by="card", time="date"
    )
    found = find()
    found.save("work.xlsx")
    mark("work.xlsx", "Rows", lambda one: one["row"] != found[0]["rows"][-1])
    again = find(cleared="work.xlsx")
    assert len(found[0]["rows"]) > 2
    assert len(again) == 1
    assert again.rows(0).equals(found.rows(0).tail(1))
    assert f"and {len(lines('work.xlsx', 'Rows')) - 1} rows" in again.notes[-1]


def test_known_says_how_many_and_works_on_every_row():
    table = odd_amounts()
    every = offbeat.find_outliers(table, all=True)
    again = offbeat.find_outliers(table, known=every)
    assert not again
    assert "Hidden: 2 rows already known." in " ".join(again.notes)
    assert len(offbeat.find_outliers(table, all=True, known=every)) == table.height - 2


def test_outliers_that_were_saved_without_ids_are_known_in_their_own_file_alone():
    saved = offbeat.load(Path(__file__).parents[1] / "findings/format_1.json")
    old = {one["row"] for one in saved if one["kind"] == "outliers"}
    found = offbeat.find_outliers(EXAMPLES / "clinic.csv", all=True, known=saved)
    assert set(range(1, 3001)) - set(found.to_polars()["row"]) == old != set()
    other = offbeat.find_outliers(odd_amounts(), known=saved)
    assert len(other) == 2
    assert any("saved with no ids" in note for note in other.notes)


def test_a_workbook_that_is_of_no_use_says_so(capsys):
    payments().write_csv("may.csv")
    offbeat.scan("may.csv").save("work.xlsx")
    assert "No `cleared` cell is filled" in offbeat.scan("may.csv", cleared="work.xlsx").notes[-1]
    assert main(["scan", "may.csv", "--cleared", "work.xlsx", "-o", "work.xlsx"]) == 2
    assert "is an input" in capsys.readouterr().err
    mark("work.xlsx", "Findings")
    assert "None of what is marked" in offbeat.scan(odd_amounts(), cleared="work.xlsx").notes[-1]


def test_a_wrong_or_newer_workbook_is_refused_with_the_cause():
    offbeat.scan(payments()).save("work.xlsx")
    payments().write_excel("data.xlsx")
    Path("text.xlsx").write_text("id,cleared\n")
    book = openpyxl.load_workbook("work.xlsx")
    book["Rows"].insert_rows(1)
    book["Rows"]["A1"] = "Checked in May"
    book.save("titled.xlsx")
    with zipfile.ZipFile("work.xlsx") as old, zipfile.ZipFile("newer.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'_format">1<', b'_format">2<'))
    for given, cause in {
        "absent.xlsx": "Cannot open",
        "data.xlsx": "no workbook of findings",
        "text.xlsx": "no workbook of findings",
        "titled.xlsx": "first line of the sheet Rows .* lacks 'id'",
        "newer.xlsx": "newer offbeat",
        7: "takes the path",
    }.items():
        with pytest.raises(offbeat.OffbeatError, match=cause):
            offbeat.scan(payments(), cleared=given)


def test_a_cleared_finding_that_now_fails_is_shown():
    found = offbeat.scan(EXAMPLES / "bookings.csv")
    found.save("work.xlsx")
    mark("work.xlsx", "Findings")
    later = pl.read_csv(EXAMPLES / "bookings.csv").with_columns(pl.col("channel").shuffle(0))
    fails = offbeat.check(later, found).filter(pl.col("verdict") == "fails")
    assert fails
    assert set(ids(fails)) <= set(ids(offbeat.check(later, found, cleared="work.xlsx")))
    assert not offbeat.check(EXAMPLES / "bookings.csv", found, cleared="work.xlsx")


def test_rows_that_were_set_aside_are_to_review_too():
    find = partial(offbeat.find_anomalies, EXAMPLES / "clinic.csv", holdout=0.3)
    find()[:1].save("work.xlsx")
    [*done, last] = [one["row"] for one in lines("work.xlsx", "Rows")]
    mark("work.xlsx", "Rows", lambda one: one["row"] in done)
    find(cleared="work.xlsx")[:1].save("next.xlsx")
    assert lines("next.xlsx", "Findings")[0]["rows_to_review"] == 1
    assert [one["row"] for one in lines("next.xlsx", "Rows")] == [last]


def test_a_line_with_a_weight_is_listed_and_cleared_once():
    Path("counts.csv").write_text("a,b,n\nx,p,90\nx,q,30\ny,q,50\n")
    check = partial(offbeat.check, "counts.csv", "a=x -> b=p", weight="n")
    check().save("work.xlsx")
    assert [one["line"] for one in lines("work.xlsx", "Rows")] == [3]
    mark("work.xlsx", "Rows")
    assert not check(cleared="work.xlsx")


def test_an_outlier_of_many_rows_counts_as_one_finding():
    find = partial(
        offbeat.find_outliers, EXAMPLES / "sales_tuesday.csv", baseline=EXAMPLES / "sales.csv"
    )
    find().save("work.xlsx")
    mark("work.xlsx", "Findings")
    n, n_rows = (len(lines("work.xlsx", name)) for name in ("Findings", "Rows"))
    assert n < n_rows
    assert (
        f"Left out as cleared: {n} findings and {n_rows} rows." in find(cleared="work.xlsx").notes
    )


def test_a_new_row_beside_a_cleared_one_tells_the_finding():
    table = pl.read_csv(EXAMPLES / "cards.csv")
    found = offbeat.find_outliers(table, **ACCOUNTS)
    found.save("work.xlsx")
    mark("work.xlsx", "Findings")
    later = pl.concat([table, table[found[0]["row"] - 1].with_columns(amount=900.0)])
    assert offbeat.find_outliers(later, **ACCOUNTS, cleared="work.xlsx")[0]["row"] == later.height


@pytest.mark.parametrize("option", ["known", "cleared"])
def test_with_two_kinds_of_account_the_list_fills_with_new_rows(public, option):
    data = offbeat.read(pl.read_csv(public / "cards/corporate.csv.gz", infer_schema=False)[:30_000])
    find = partial(offbeat.find_outliers, data, by="CARDNUM", time="DATE", also_by="MERCHNUM")
    found = find()
    found.save("work.xlsx")
    mark("work.xlsx", "Findings")
    old = {row for one in found for row in one["rows"]}
    again = find(**{option: found if option == "known" else "work.xlsx"})
    assert len(again) == len(found)
    assert not old & {one["row"] for one in again}
    said = f"20 findings and {len(old)} rows" if option == "cleared" else f"{len(old)} rows already"
    assert said in " ".join(again.notes)
