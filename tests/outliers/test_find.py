import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import offbeat
from offbeat.outliers.tables import METHODS


def test_the_list_is_the_flagged_rows_strangest_first(staff):
    found = offbeat.find_outliers(staff).to_polars()
    assert dict(found.select("row", "column").rows()) == {
        1: "pay",
        2: "age",
        3: "licence",
        4: "site",
    }
    assert found["score"].is_sorted(descending=True)
    assert set(found["evidence"]) == {"significant"}
    assert found["text"][0].startswith("Row 1: pay is 2,000,000.5, where it is usu")


def test_all_gives_every_row_in_order_and_agrees_with_the_list(staff, scored):
    every, listed = scored(staff), offbeat.find_outliers(staff).to_polars().sort("row")
    assert every["row"].to_list() == list(range(1, 1_501))
    assert "evidence" not in every.columns
    shared = ["row", "score", "column", "reasons"]
    assert every.filter("flagged").select(shared).equals(listed.select(shared))
    assert every["flagged"].equals(every["score"] > 1)
    assert every["reasons"][10].to_list() == []


def test_top_cuts_the_list_and_says_so(staff, scored):
    found = offbeat.find_outliers(staff, top=1)
    assert len(found) == 1
    assert "Flagged 4 of 1,500 rows. For the other 3 findings," in found.notes[-1]
    assert scored(staff, top=6)["flagged"].to_list() == [True] * 4 + [False] * 2


def test_an_empty_result_says_why():
    found = offbeat.find_outliers(pl.DataFrame({"a": np.linspace(0, 1, 50), "b": ["x", "y"] * 25}))
    assert len(found) == 0
    assert "`all=True, top=10`" in found.notes[-1]
    few = offbeat.find_outliers(pl.DataFrame({"a": [1.5, 2.5, 900.0], "b": [1.0, 2.0, 3.5]}))
    assert "at least 8 rows" in few.notes[-1]


def test_pictures_hold_the_peers_and_survive_saving(staff, tmp_path):
    found = offbeat.find_outliers(staff)
    pictures = dict(found.sections[0].frame.select("column", "peers").rows())
    interns = (staff["role"] == "intern").sum()
    assert pictures["age"]["label"] == f"the {interns} rows with role 'intern'"
    assert (sum(pictures["age"]["y"]), pictures["age"]["value"]) == (interns, 58)
    assert len(pictures["age"]["x"]) == len(pictures["age"]["y"]) + 1
    assert (pictures["site"]["names"][-1], pictures["site"]["y"][-1]) == ("moon", 1)
    found.save(tmp_path / "found.json")
    assert offbeat.load(tmp_path / "found.json").to_polars().equals(found.to_polars())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "densty"}, "Did you mean 'density'"),
        ({"time": "when"}, "no column 'when'"),
        ({"by": "role", "method": "density"}, "leave out `method='density'`"),
        ({"by": "rol"}, "Did you mean 'role'"),
        ({"by": 3}, "names of columns"),
        ({"top": 0}, "`top`"),
        ({"all": True, "max_results": 10}, "`max_results`"),
    ],
)
def test_bad_options_are_refused(staff, options, message):
    with pytest.raises(offbeat.OffbeatError, match=message):
        offbeat.find_outliers(staff, **options)


def test_threads_do_not_change_scores(scored):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(rng.normal(size=(17_000, 3)) @ rng.normal(size=(3, 3)))
    assert scored(table, threads=1).equals(scored(table, threads=3))


def test_names_that_look_like_patterns_are_plain_names(staff, flagged):
    renamed = pl.DataFrame({{"pay": "^p.*$", "role": "*"}.get(c.name, c.name): c for c in staff})
    assert flagged(renamed)[0]["column"] == "^p.*$"
    assert flagged(renamed, by="*")[0]["column"] == "^p.*$"


_NUMBERS = st.sampled_from([None, 0.0, 1.0, 2.5, -3.0, 1e-9, 1e12, 1e300]) | st.floats(-50, 50)
_RECORDS = st.tuples(_NUMBERS, _NUMBERS, st.sampled_from([None, "a", "b", "c"]))


@settings(max_examples=40)
@given(
    st.lists(st.tuples(_RECORDS, st.sampled_from([1, 1, 2, 60])), min_size=1, max_size=14),
    st.sampled_from([*({"method": method} for method in METHODS), {"by": "k"}]),
    st.booleans(),
)
def test_any_small_table_gives_finite_scores_and_a_reason_for_each_flag(records, options, frozen):
    rows = [record for record, copies in records for _ in range(copies)] + [(1.5, 0.5, "a")]
    table = pl.DataFrame(rows, {"x": pl.Float64, "y": pl.Float64, "k": pl.String}, orient="row")
    baseline = table.tail(len(table) // 2) if frozen else None
    options = options | {"baseline": baseline, "layout": "table", "threads": 1}
    every = options.get("method") != "auto" or len(records) % 3 == 0  # ranking is the slow part
    found = offbeat.find_outliers(table, all=every, **options)
    listed = sum(finding["stands_for"] for finding in found) if not every else len(found)
    assert listed == (table.height if every else found.parameters["flagged"])
    for finding in found:
        assert math.isfinite(finding["score"])
        assert bool(finding["reasons"]) == finding["flagged"]
