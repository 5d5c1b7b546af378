"""Dependencies among the same columns, the share of duplicates, and older saved files."""

import json

import polars as pl
import pytest

import offbeat
from tests.kinds.constraints import synthetic

NEW_FIELDS = "usual", "limits", "also", "copy_count", "beyond_count", "also_count"


def sales(**wrong):
    """Give the rows at these places another value, by column."""
    rows = synthetic.sales()
    for name, places in wrong.items():
        for place in places:
            rows[place][name] = rows[place - 8][name]
    return synthetic.table(rows)


def find(table, **options):
    return offbeat.find_constraints(table, ignore="place", **options)


def links(found):
    return [(*one["columns"], *one["also"]) for one in found if one.get("form") == "dependency"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path, found = tmp_path_factory.mktemp("sales") / "found.json", find(sales(town=range(9, 99, 9)))
    assert links(found) == [("shop", "town", "owner")]
    assert found[0]["text"].startswith(
        "shop decides town, except in 10 of 600 rows. It always decides owner. Row "
    )
    found.save(path)
    return path


def test_a_further_column_fails_at_its_first_breach(saved):
    assert offbeat.check(sales(town=[20, 30]), saved)[0]["verdict"] == "holds"
    checked = offbeat.check(sales(town=[20, 30], owner=[30, 77]), saved)
    [one] = checked
    assert (one["verdict"], one["broken_count"], one["also_count"]) == ("fails", 3, 1)
    assert "Row 78 has owner " in one["text"]
    assert sorted(checked.rows(0)["place"]) == [20, 30, 77]


def test_a_further_column_fails_when_a_group_first_has_no_usual_value(saved):
    """Half of one shop's ten rows have another owner. With a column to itself, that fails."""
    table = sales(owner=range(10, 310, 60))
    alone = find(sales().drop("town"))
    assert [offbeat.check(table, one)[0]["verdict"] for one in (alone, saved)] == ["fails"] * 2


def test_it_is_not_said_to_hold_of_a_column_that_is_missing(saved):
    [one] = offbeat.check(sales().drop("owner"), saved)
    assert one["verdict"] == "unclear" or "no column 'owner'" in one["text"], one["text"]


def test_broken_ones_stay_apart_and_a_scan_lists_one():
    table = sales(town=range(9, 99, 9), owner=range(200, 270, 10))
    assert links(find(table)) == [("shop", "town"), ("shop", "owner")]
    assert len(links(offbeat.scan(table, ignore="place"))) == 1


def test_a_column_of_one_text_with_slips_is_a_matter_of_spelling():
    table = sales().with_columns(kind=pl.Series(["invoice"] * 598 + ["invioce", "invoicee"]))
    [one] = find(table, target="kind", all=True)
    assert (one["form"], one["broken_count"]) == ("spelling", 2)


def as_saved_before(found, path, **changes):
    content = json.loads(found.to_json())
    for fields in (content["sections"][0]["fields"], *content["findings"]):
        for name in NEW_FIELDS:
            del fields[name]
    content["findings"][0].update(changes)
    path.write_text(json.dumps(content))
    return path


def test_a_file_without_the_newer_fields_loads_and_checks_alike(tmp_path):
    rows = synthetic.parcels()
    found = offbeat.find_constraints(synthetic.spoilt(), ignore="place")
    old = as_saved_before(found, tmp_path / "old.json")
    offbeat.load(old).save(tmp_path / "old.html", rows=False)
    synthetic.spoil(rows, "dependency", 50)
    a, b = (offbeat.check(pl.DataFrame(rows), one) for one in (old, found))
    fields = "form", "verdict", "count", "broken_count"
    assert a.to_polars().select(fields).equals(b.to_polars().select(fields))
    assert [one["form"] for one in a if one["verdict"] == "fails"] == ["dependency"]


def test_a_saved_dependency_of_one_column_still_checks(tmp_path):
    changes = {"columns": ["kind"], "column": "kind", "count": 598, "broken_count": 2}
    old = as_saved_before(find(sales()), tmp_path / "old.json", **changes)
    for n_other, verdict in [(0, "holds"), (60, "fails")]:
        table = sales().with_columns(kind=pl.Series(["bill"] * n_other + ["invoice"] * 600)[:600])
        checked = offbeat.check(table, old)
        assert checked[0]["text"].startswith("“kind has one value, except in 2 of 600 rows”")
        assert checked[0]["verdict"] == verdict
        assert checked.rows(0)["place"].to_list() == list(range(n_other))


@pytest.mark.parametrize("also", [[None], "owner"], ids=str)
def test_damaged_further_columns_are_refused(saved, also, tmp_path):
    content = json.loads(saved.read_text())
    content["findings"][0]["also"] = also
    (tmp_path / "found.json").write_text(json.dumps(content))
    with pytest.raises(offbeat.InputError, match="damaged"):
        offbeat.load(tmp_path / "found.json")


def test_copies_are_the_rows_after_the_first_of_each_set():
    rows = synthetic.parcels(n=300)
    [one] = offbeat.find_constraints(rows + rows[:2] + rows[:1] * 2, form="duplicate", top=1)
    assert (one["count"], one["copy_count"]) == (6, 4)


def test_a_key_of_the_schema_may_repeat_in_more_rows(tmp_path):
    rows = synthetic.parcels(n=300)
    synthetic.spoil(rows, "duplicate", 120)
    (tmp_path / "columns.toml").write_text('version = 1\n[roles]\nkey = ["label"]\n')
    options = {"form": "duplicate", "layout": "table"}
    [one] = offbeat.find_constraints(rows, schema=tmp_path / "columns.toml", **options)
    assert one["text"].startswith("label is unique, except in 120 of 300 rows (40%).")
    assert one["copy_count"] == 60
    assert not len(offbeat.find_constraints(rows, **options))


def test_the_rest_is_tested_where_a_further_column_is_missing(saved):
    [one] = offbeat.check(sales(town=range(0, 600, 7)).drop("owner"), saved)
    assert one["verdict"] == "fails"
