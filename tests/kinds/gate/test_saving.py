"""The saved history, and the user's own rules."""

import json
import re
import shutil
from pathlib import Path

import polars as pl
import pytest

import offbeat
from offbeat import InputError, OptionError, gate
from offbeat.cli import main
from offbeat.kinds.gate import history_format
from tests.kinds.gate.feeds import ROW, day, days, where

C = pl.col
EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def path(saved, tmp_path):
    return Path(shutil.copy(saved, tmp_path / "history.json"))


def test_a_saved_history_judges_as_its_rows_do(saved):
    bad = where(day(28).with_columns(C("price") * 3), "town", ROW < 30, "Ayr")
    assert list(gate(bad, history=saved)) == list(gate(bad, history=days(28)))


def test_a_history_of_version_1_opens():
    """It was learnt from examples/sales.csv, and has the Monday in it."""
    past = Path(__file__).with_name("history_1.json")
    assert [one["form"] for one in gate(EXAMPLES / "sales_tuesday.csv", history=past)] == ["level"]
    monday = pl.read_csv(EXAMPLES / "sales_monday.csv")
    assert "same as an earlier one" in gate(monday, history=past)[0]["text"]
    assert (
        gate(
            monday.with_columns(
                C("sold").str.replace("-14", "-15"), C("receipt").str.replace("R42", "R43")
            ),
            history=past,
        )[0]["form"]
        == "repeats"
    )


def test_only_a_batch_that_passes_or_is_accepted_is_added(path):
    def n_batches(batch, **options):
        gate(batch, history=path, save_history=path, **options)
        return len(history_format.load(path))

    assert n_batches(day(28)[::3]) == n_batches(day(28).clear(), accept=True) == 28
    assert n_batches(day(28)) == 29
    assert n_batches(day(29)[::3], accept=True) == 30


@pytest.mark.parametrize(
    ("change", "n_accepted"),
    [
        (lambda batch: batch.drop("town").rename({"ordered": "at"}), 1),
        (lambda batch: batch.with_columns(pl.format("x{}", "quantity").alias("quantity")), 1),
        (lambda batch: batch.with_columns(C("status").replace("open", "due")), 1),
        (lambda batch: batch.with_columns(C("price", "total") * 100), 2),
    ],
    ids=["columns", "type", "value", "level"],
)
def test_what_is_accepted_becomes_usual(change, n_accepted, path):
    for number in range(28, 28 + n_accepted):
        assert not gate(change(day(number)), history=path, save_history=path, accept=True).passed
    found = gate(change(day(28 + n_accepted)), history=path)
    assert found.passed, found
    assert not any("freshness" in note for note in found.notes)


def test_a_value_of_one_accepted_batch_is_not_missed_in_the_next(path):
    odd = day(28).with_columns(status=pl.lit("test"))
    assert not gate(odd, history=path, save_history=path, accept=True).passed
    assert gate(day(29), history=path).passed


def test_ignoring_a_column_is_remembered_though_it_is_new(path):
    def batch(number):
        return day(number).with_columns(C("status").str.to_uppercase(), extra=ROW)

    assert gate(batch(28), history=path, ignore="status,extra", save_history=path).passed
    assert gate(batch(29), history=path).passed
    with pytest.raises(OptionError, match="saved with another `time`"):
        gate(batch(29), history=path, time="shipped")


def test_options_about_types_may_be_repeated_but_are_never_passed_over(tmp_path):
    path, options = tmp_path / "history.json", {"missing": "void", "categorical": "quantity"}
    gate(day(2), history=days(2), save_history=path, **options)
    assert gate(day(3), history=path, **options).passed
    with pytest.raises(OptionError, match="saved with another `missing`"):
        gate(day(3), history=path, missing="open")


def test_a_history_holds_no_row_key_or_name(tmp_path):
    names = pl.Series(["Ida Moss", "Tom Reed", "Ann Hale"])

    def batch(number):
        who = pl.lit(names).gather(ROW % 3)
        return day(number).with_columns(
            c7=who, pay=ROW % 3 + 917_364, by=pl.format("u{}@x.org", ROW % 2)
        )

    path = tmp_path / "history.json"
    gate(batch(5), history=list(map(batch, range(5))), personal="pay", save_history=path)
    assert "Wells" in (text := path.read_text())
    assert [word for word in ("A-10", "Moss", "917364", "@x.org", "2025-") if word in text] == []
    history = history_format.load(path)
    assert history.sums[[key.columns == ("pay",) for key in history.keys]].max() < 1_000
    assert not any(
        "pay" in key.columns for key in (*history.memory.known, *history.memory.sketches)
    )


def test_a_history_may_be_reformatted_but_not_changed(path):
    content = json.loads(path.read_text())
    path.write_text(json.dumps(content, indent=2, sort_keys=True), "utf-8-sig")
    assert gate(day(28), history=path).passed
    texts = {
        json.dumps(content)[:900]: "is damaged",
        json.dumps(content | {"period": "week"}): "was edited",
        json.dumps(content | {"gate_history": 2}): "Upgrade offbeat",
    }
    for text, cause in texts.items():
        path.write_text(text)
        with pytest.raises(InputError, match=cause):
            gate(day(28), history=path)


def test_nothing_else_is_written_over(path, tmp_path):
    before, other = path.read_bytes(), pl.DataFrame({"x": range(50)})
    with pytest.raises(OptionError, match="another feed's history"):
        gate(other, history=[other + 1], save_history=path)
    found = gate(other, history=[other + 1])
    with pytest.raises(OptionError, match="a gate's history"):
        found.save(path)
    found.save(tmp_path / "found.json")
    with pytest.raises(OptionError, match="not a saved history"):
        gate(day(28), history=path, save_history=tmp_path / "found.json")
    with pytest.raises(InputError, match="no history"):
        gate(day(28), history=tmp_path / "found.json")
    assert path.read_bytes() == before


def test_findings_are_saved_loaded_and_drawn(saved, tmp_path):
    found = gate(day(28)[::2].drop("town"), history=saved, require="quantity<5")
    found.save(tmp_path / "found.json")
    loaded = offbeat.load(tmp_path / "found.json")
    assert (loaded.passed, list(loaded)) == (False, list(found))
    assert [one["form"] for one in loaded] == ["columns", "rule", "volume"]
    assert all(loaded.plot(i).data for i in range(3))
    assert offbeat.find_itemsets([["a"]]).passed is None


def test_a_required_rule_fails_with_its_rows_and_speaks_for_its_cause(saved):
    batch = where(day(28), "price", ROW < 4, -C("price")).with_columns(
        total=C("price") * C("quantity")
    )
    found = gate(batch, history=saved, require=["price>0", "town!=Ayr", "town=Ayr -> price>99"])
    assert [(one["form"], one["columns"], one["usual"]) for one in found] == [
        ("rule", ["price"], None)
    ]
    assert found.rows(0).sort("order_id").equals(batch.head(4))
    assert "No row meets the premise of required rule 3, on town and price." in found.notes


def test_a_rule_that_cannot_be_tested_is_not_passed(saved):
    found = gate(day(28).with_columns(price=None), history=saved, require="price>0")
    assert "cannot be tested" in found[0]["text"]
    for rule in ("prize>0", "town>3", "price>"):
        with pytest.raises(OptionError):
            gate(day(28), history=saved, require=rule)


def test_saved_findings_must_still_hold(saved):
    rule = offbeat.check(day(0), "status!=held")
    assert gate(day(28), history=saved, findings=rule).passed
    found = gate(where(day(28), "status", ROW == 0, "held"), history=saved, findings=rule)
    assert [(one["form"], one["count"]) for one in found] == [("rule", 1)]
    assert gate(day(28), history=saved, findings=offbeat.find_rules(day(0))).passed


def test_the_exit_status_is_the_verdict(saved, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for number in (26, 27, 28):
        day(number).write_csv(f"day{number}.csv")
    day(28).head(9).write_csv("short.csv")
    history = ["--history", str(saved)]
    statuses = [main(["gate", name, *history]) for name in ("day28.csv", "short.csv", "none.csv")]
    assert statuses == [0, 1, 2]
    assert main(["gate", "short.csv", "--history", "day26.csv", "day27.csv", "day28.csv"]) == 2
    assert "in quotes" in capsys.readouterr().err
    monkeypatch.setattr("offbeat.pipeline.gate.causes", None)  # a crash is no verdict
    assert main(["gate", "day28.csv", *history]) == 2


def test_the_report_has_the_verdict_the_picture_and_the_rows(saved, visit):
    page = visit(gate(where(day(28), "town", ROW < 30, None), history=saved))
    assert "Failed the gate" in " ".join(page.inner_text("body").split())
    assert "town is blank in 30 of" in page.inner_text("body")
    assert page.locator("svg").count() > 0


@pytest.mark.parametrize("rows", [True, False])
def test_saved_failures_quote_no_key_or_remark_and_without_rows_no_person(rows, tmp_path):
    def batch(number):
        return day(number).with_columns(
            email=pl.format("u{}@x.org", ROW % 9),
            pay=ROW % 50 + 7_000,
            staff=pl.format("Ann {}", ROW % 30),
        )

    bad = batch(8).with_columns(C("order_id") + "zqkey", email=pl.lit("zq@x.org"), pay=917_364)
    bad = where(bad, "quantity", ROW == 0, "ask zqremark about it")
    bad = where(where(bad, "status", ROW < 60, "zq@y.org"), "staff", ROW > 99, "zqstaff")
    found = gate(
        bad, history=list(map(batch, range(8))), personal="pay,staff", require="email!=zq@x.org"
    )
    assert all(word in str(found) for word in ("zqkey", "zqremark", "zq@", "917364"))
    for name in ("found.json", "found.html", "found.csv"):
        found.save(tmp_path / name, rows=rows)
        text = (tmp_path / name).read_text()
        told = [word for word in ("zqkey", "zqremark", "zq@", "917364") if word in text]
        assert told == (["zq@", "917364"] if rows else [])
    assert ("zqstaff" in (tmp_path / "found.json").read_text()) == rows
    assert not re.search(
        "zq|917364", offbeat.load(tmp_path / "found.json").without_rows().to_json()
    )
