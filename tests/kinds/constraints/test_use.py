"""Options, saving, `check` and `scan`."""

import json

import polars as pl
import pytest

import offbeat
from offbeat.cli import main
from offbeat.constraints import counting
from tests.kinds.constraints import synthetic
from tests.kinds.constraints.synthetic import FAULTS


@pytest.fixture(scope="module")
def table():
    return synthetic.spoilt().drop("place")


@pytest.fixture(scope="module")
def found(table):
    return offbeat.find_constraints(table)


def forms(found):
    return [one["form"] for one in found]


def by_form(found, field):
    return {one["form"]: one[field] for one in found}


def test_broken_ones_come_before_those_that_hold():
    rows = synthetic.parcels()
    synthetic.spoil(rows, "order", 2)
    found = offbeat.find_constraints(pl.DataFrame(rows))
    assert [(one["form"], one["broken_count"]) for one in found] == [
        ("order", 2), ("formula", 0), ("dependency", 0),
    ]  # fmt: skip


def test_focus(table, found):
    assert sorted(forms(found)) == sorted(FAULTS)
    assert set(forms(offbeat.find_constraints(table, form="order"))) == {"order"}
    assert forms(offbeat.find_constraints(table, target="label")) == ["duplicate"]
    assert forms(offbeat.find_constraints(table, target="depot=depot a")) == ["dependency"]
    assert "formula" not in forms(offbeat.find_constraints(table, exclude="rate"))
    assert "unknown" not in forms(offbeat.find_constraints(table, exclude="service=collected"))
    assert forms(offbeat.find_constraints(table, top=2)) == forms(found)[:2]
    known = offbeat.find_constraints(table, top=2)
    assert forms(offbeat.find_constraints(table, known=known)) == forms(found)[2:]
    with pytest.raises(offbeat.OptionError, match="formula"):
        offbeat.find_constraints(table, form="formulas")


def test_value_totals_the_rows(table):
    found = offbeat.find_constraints(table, value="charge")
    for i, one in enumerate(found):
        assert one["value"] == pytest.approx(found.rows(i)["charge"].sum())
        assert found.rows(i).columns == table.columns


def test_baskets_have_none_and_say_why():
    found = offbeat.find_constraints([["a", "b"], ["a"], ["b", "c"]])
    assert not len(found)
    assert "read as baskets" in found.notes[0]


def test_invoice_lines_are_read_as_a_table():
    lines = [
        {"invoice": f"I{i // 4}", "product": f"p{i * 7 % 31}", "till": f"t{i // 4 % 5 + (i == 9)}"}
        for i in range(800)
    ]
    assert offbeat.read(pl.DataFrame(lines)).layout == "long"
    assert offbeat.find_constraints(pl.DataFrame(lines))[0]["columns"] == ["invoice", "till"]


def test_they_are_worked_out_once_and_lead_a_scan(table, found, monkeypatch):
    calls, discovered = [], counting._discovered
    monkeypatch.setattr(counting, "_discovered", lambda *a: calls.append(a) or discovered(*a))
    data = offbeat.read(table)
    offbeat.find_constraints(data, form="order")
    first = offbeat.scan(data)[:3]
    assert {finding["text"] for finding in first} <= set(found.sentences())
    assert len(calls) == 1


def test_json_round_trip(table, tmp_path):
    found = offbeat.find_constraints(table, show="label")
    found.save(tmp_path / "found.json")
    assert list(offbeat.load(tmp_path / "found.json")) == list(found)


@pytest.mark.parametrize("suffix", ["json", "csv", "html"])
def test_an_identifiers_values_are_saved_only_when_shown(table, found, suffix, tmp_path):
    label = found.rows(forms(found).index("duplicate"))["label"][0]
    assert label in by_form(found, "text")["duplicate"]
    path = tmp_path / f"found.{suffix}"
    found.save(path)
    assert "label is unique, except in 6 of 1,200 rows (0.5%). Rows " in path.read_text()
    assert "L-7" not in path.read_text()
    found.save(path, show="label")
    assert label in path.read_text()


@pytest.mark.parametrize(
    ("form", "change"),
    [
        ("order", {"form": "sequence"}),
        ("order", {"columns": ["left"]}),
        ("order", {"relation": "~"}),
        ("formula", {"formula": None}),
        ("formula", {"columns": ["charge", "rate"]}),
        ("dependency", {"columns": []}),
    ],
)
def test_a_damaged_one_is_refused(found, form, change, tmp_path):
    saved = json.loads(found.to_json())
    saved["findings"][forms(found).index(form)] |= change
    (tmp_path / "found.json").write_text(json.dumps(saved))
    with pytest.raises(offbeat.InputError, match="damaged"):
        offbeat.load(tmp_path / "found.json")


@pytest.mark.parametrize("form", sorted(set(FAULTS) - {"unknown"}))
def test_next_months_file_fails_only_where_it_is_worse(found, form, tmp_path):
    found.save(tmp_path / "found.json")
    rows = synthetic.parcels(seed=9)
    synthetic.spoil(rows, "unknown", 6)
    places = synthetic.spoil(rows, form, 50)
    synthetic.table(rows).write_csv(tmp_path / "next.csv")
    checked = offbeat.check(tmp_path / "next.csv", tmp_path / "found.json")
    assert by_form(checked, "verdict") == dict.fromkeys(FAULTS, "holds") | {form: "fails"}
    assert set(map(int, checked.rows(forms(checked).index(form))["place"])) == places


def test_a_dependency_fails_when_its_groups_have_no_usual_value(found):
    rows = synthetic.parcels(seed=9)
    for row in rows[::2]:
        row["depot"] = "elsewhere"
    assert by_form(offbeat.check(pl.DataFrame(rows), found), "verdict")["dependency"] == "fails"


@pytest.mark.parametrize(("keep_case", "broken"), [(False, 0), (True, 20)])
def test_a_comparison_of_text_follows_keep_case(keep_case, broken):
    table = pl.DataFrame({"bill": ["Leeds", "York"] * 20, "ship": ["LEEDS", "York"] * 20})
    assert offbeat.check(table, "bill=ship", keep_case=keep_case)[0]["broken_count"] == broken


def test_identifiers_that_are_numbers_can_be_compared():
    table = pl.DataFrame({"old_id": range(50), "new_id": range(5, 55), "x": ["a", "b"] * 25})
    assert offbeat.check(table, "old_id<new_id")[0]["count"] == 50


def test_one_that_had_no_exception_fails_at_the_first():
    rows = synthetic.parcels(seed=9)
    rows[3]["charge"] += 1
    saved = offbeat.find_constraints(pl.DataFrame(synthetic.parcels()), form="formula")
    checked = offbeat.check(pl.DataFrame(rows), saved)
    assert (checked[0]["verdict"], checked[0]["broken_count"]) == ("fails", 1)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda table: table.drop("rate"), "The data has no column 'rate'"),
        (lambda table: table.with_columns(rate="service"), "'rate' holds text"),
    ],
)
def test_one_that_cannot_be_tested_is_unclear(table, found, change, why):
    checked = offbeat.check(change(table), found)
    assert by_form(checked, "verdict") == dict.fromkeys(FAULTS, "holds") | {"formula": "unclear"}
    assert why in by_form(checked, "text")["formula"]


def test_a_comparison(table, tmp_path):
    checked = offbeat.check(table, "arrived >= left")
    assert checked[0]["text"].startswith("arrived is never before left, except in 6 of 1,200 rows.")
    assert checked[0]["verdict"] == "fails"
    assert offbeat.check(table, "left<=arrived", min_confidence="98%")[0]["verdict"] == "holds"
    assert offbeat.check(table, "route != depot")[0]["verdict"] == "holds"
    checked.save(tmp_path / "claim.json")
    again = offbeat.check(pl.DataFrame(synthetic.parcels()), tmp_path / "claim.json")
    assert (again[0]["verdict"], again[0]["count"]) == ("holds", 1200)


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("arived>=left", "'arived' is not a column. Did you mean 'arrived'"),
        ("left<rate", "both must hold numbers, or both dates"),
        ("route<depot", "can only be equal or not"),
        ("rate<rate", "on both sides"),
        ("rate", "has no arrow"),
    ],
)
def test_a_bad_comparison(table, claim, message):
    with pytest.raises(offbeat.OptionError, match=message):
        offbeat.check(table, claim)


def test_the_command_saves_a_table(table, found, tmp_path):
    table.write_csv(tmp_path / "parcels.csv")
    for name, read in (("found.csv", pl.read_csv), ("found.parquet", pl.read_parquet)):
        assert main(["constraints", str(tmp_path / "parcels.csv"), "-o", str(tmp_path / name)]) == 0
        saved = read(tmp_path / name)
        assert dict(saved.select("form", "count").rows()) == by_form(found, "count")
