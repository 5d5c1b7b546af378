"""Saving bad cells, keeping them private, and holding next month's file to them."""

import json

import polars as pl
import pytest

import offbeat
from tests.kinds.constraints import miswritten
from tests.kinds.constraints.miswritten import NAMES, SORTS


def written(table, path):
    table.write_csv(path)
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("bad")


@pytest.fixture(scope="module")
def found(folder):
    path = written(miswritten.export()[0], folder / "export.csv")
    found = offbeat.find_constraints(path, ignore="place", top=len(NAMES))
    assert {one["column"]: (one["form"], one["relation"]) for one in found} == SORTS
    found.save(folder / "found.json")
    return found


@pytest.fixture(scope="module")
def saved(found, folder):
    return folder / "found.json"


def by_column(found, field):
    return {one["column"]: one[field] for one in found}


def test_json_round_trip(found, tmp_path):
    found.save(tmp_path / "found.json", show=list(NAMES))
    assert list(offbeat.load(tmp_path / "found.json")) == list(found)


def test_a_report_tells_every_relation(found, saved, tmp_path):
    for one in (found, offbeat.load(saved)):
        one.save(tmp_path / "report.html")
        page = (tmp_path / "report.html").read_text()
        assert [text for text in one.sentences() if text[:30] not in page] == []


def test_next_months_file_holds_where_it_is_no_worse(saved, tmp_path):
    table, planted = miswritten.export(seed=1)
    checked = offbeat.check(written(table, tmp_path / "next.csv"), saved)
    assert "fails" not in by_column(checked, "verdict").values()
    for i, one in enumerate(checked):
        rows = checked.rows(i).select(pl.col("place").cast(int), "likely_value").rows()
        assert dict(rows) == planted[one["column"]], one["text"]
    clean = offbeat.check(written(miswritten.export(1, times=0)[0], tmp_path / "next.csv"), saved)
    assert by_column(clean, "verdict") == dict.fromkeys(NAMES, "holds")
    assert by_column(clean, "broken_count") == dict.fromkeys(NAMES, 0)


def test_next_months_file_fails_just_where_it_is_worse(saved, tmp_path):
    table = miswritten.export(1, times=0)[0]
    worse = {}
    for name in ("due", "load", "paid", "ticket", "city", "town", "fee", "fare", "seen", "price"):
        own, planted = miswritten.export(1, [name], times=15)
        table, worse = table.with_columns(own), worse | planted
    checked = offbeat.check(written(table, tmp_path / "next.csv"), saved)
    assert by_column(checked, "verdict") == {
        name: "fails" if name in worse else "holds" for name in NAMES
    }
    assert by_column(checked, "broken_count") == {name: len(worse.get(name, ())) for name in NAMES}
    checked.save(tmp_path / "checked.html")


def test_the_unit_and_the_limits_are_kept_and_spellings_and_medians_are_new(saved):
    table = miswritten.export(1, ["load", "fare", "town", "price"], times=0)[0].with_columns(
        pl.col("load").str.replace("kg", "lb"),
        pl.col("fare", "price").cast(float) * 100,
        pl.col("town").str.to_uppercase(),
    )
    checked = offbeat.check(table, saved)
    broken = by_column(checked, "broken_count")
    assert [broken[name] for name in ("load", "fare", "town", "price")] == [1000, 1000, 0, 0]
    assert by_column(checked, "verdict")["load"] == "fails"


def test_one_that_cannot_be_tested_is_unclear_and_says_why(saved):
    table = miswritten.export(1, ["fee", "price", "town"], times=0)[0]
    table = table.drop("product").with_columns(fare="town", seen="fee")
    checked = offbeat.check(table, saved)
    assert by_column(checked, "verdict") == dict.fromkeys(NAMES, "unclear") | dict.fromkeys(
        ["fee", "town"], "holds"
    )
    texts = by_column(checked, "text")
    assert "'fare' holds text" in texts["fare"]
    assert "'seen' no longer holds dates" in texts["seen"]
    assert "no column 'product'" in texts["price"]
    assert all(f"no column {name!r}" in texts[name] for name in ("kg", "sex", "claim"))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("ticket", {"usual": ["[0-9"]}),
        ("ticket", {"usual": []}),
        ("ticket", {"usual": [None]}),
        ("ticket", {"usual": "[0-9]+"}),
        ("load", {"usual": None}),
        ("kg", {"relation": "sign"}),
        ("kg", {"column": None}),
        ("town", {"columns": ["sex", "town"]}),
        ("fee", {"limits": [0]}),
        ("fee", {"limits": [0, None]}),
        ("fee", {"limits": ["low", "high"]}),
        ("fee", {"limits": None}),
        ("fee", {"relation": None}),
        ("price", {"column": "product"}),
    ],
    ids=str,
)
def test_a_damaged_one_is_refused(saved, name, change, tmp_path):
    content = json.loads(saved.read_text())
    next(one for one in content["findings"] if one["column"] == name).update(change)
    (tmp_path / "found.json").write_text(json.dumps(content))
    with pytest.raises(offbeat.InputError, match="damaged"):
        offbeat.load(tmp_path / "found.json")


@pytest.mark.parametrize("suffix", ["json", "csv", "html"])
def test_an_identifiers_bad_cells_are_saved_only_when_shown(found, suffix, tmp_path):
    path = tmp_path / f"found.{suffix}"
    found.save(path)
    assert "ticket does not have its usual form in 4 of 1,000 rows" in path.read_text()
    assert [word for word in ("TK-", "TK0", "tk-0", "Tarnwick") if word in path.read_text()] == []
    found.save(path, show="ticket")
    assert "TK-00770022" in path.read_text()


@pytest.mark.parametrize("suffix", ["json", "csv", "html"])
def test_a_remark_among_numbers_is_saved_only_when_shown(found, suffix, tmp_path):
    path = tmp_path / f"found.{suffix}"
    found.save(path)
    assert "Venwick" not in path.read_text()
    assert "12..5" in path.read_text()
    found.save(path, show="kg")
    assert "Venwick" in path.read_text()


@pytest.fixture(scope="module")
def personal():
    """Remarks among numbers, dates and codes, and people's names with slips or garbled."""
    table = miswritten.export(names=["kg", "due", "ticket", "town", "load"])[0].drop("place")
    staff = ["Edda Quillfeather", "Ruan Oxenbridge", "Jörn Halvik"]
    slips = ["Edda Quilfeather", "RUAN OXENBRIDGE", "JÃ¶rn Halvik"]
    table = table.with_columns(
        employee=pl.Series([*slips, *(staff[i % 3] for i in range(997))]),
        load=pl.Series(["3 Brannock", *table["load"][1:]]),
    )
    found = offbeat.find_constraints(table, show=["ticket", "kg", "due", "load"])
    text = found.to_json().lower()
    assert [word for word in PRIVATE if word not in text] == []
    return found


PRIVATE = "venwick", "lundaby", "tarnwick", "brannock", "quilfeather", "oxenbridge", "halvik"


@pytest.mark.parametrize("suffix", ["json", "csv", "html"])
@pytest.mark.parametrize("is_loaded", [False, True])
def test_without_rows_no_remark_or_name_is_saved(personal, suffix, is_loaded, tmp_path):
    if is_loaded:
        personal.save(tmp_path / "whole.json")
        personal = offbeat.load(tmp_path / "whole.json")
    personal.save(tmp_path / f"bare.{suffix}", rows=False)
    text = (tmp_path / f"bare.{suffix}").read_text().lower()
    assert [word for word in (*PRIVATE, "quillfeather") if word in text] == []
    assert "kg holds text that is not a number in 5 of 1,000 rows" in text
    assert "employee is spelt inconsistently in " in text
    assert "pitsburgh" in text  # a town names no one


@pytest.mark.parametrize("remark", ["078-05-1120", "07700 900123", "王伟", "12 Zelda"])
def test_a_stray_that_could_name_someone_is_not_saved(remark, tmp_path):
    weights = [f"{20 + i % 70}.{i % 10} kg" for i in range(300)]
    found = offbeat.find_constraints(pl.DataFrame({"load": [remark, *weights]}), form="format")
    assert remark in found[0]["text"]
    for name in ("found.json", "found.html"):
        found.save(tmp_path / name)
        assert remark not in (tmp_path / name).read_text()


def test_a_column_of_numbers_that_now_has_another_type_does_not_hold():
    old = pl.DataFrame({"kg": ["see note", "12..5", *(f"{i}.5" for i in range(200))]})
    new = pl.DataFrame({"kg": [i % 2 == 0 for i in range(200)]})
    assert [one["verdict"] for one in offbeat.check(new, offbeat.find_constraints(old))] == [
        "fails"
    ]
