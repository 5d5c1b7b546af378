"""Facts that are known of public tables."""

import polars as pl
import pytest

import offbeat

FACTS = {
    "diamonds.csv.gz": ["z, x or y is 0 in 20 rows", "depth is 200 × z / (x + y)"],
    "telco.csv": ["total_charges is unknown in exactly the 11 rows with tenure 0."],
    "flights.csv.gz": [
        "dep_time, dep_delay, arr_time, arr_delay and air_time are unknown together, in all 8,255",
        "sched_dep_time is 100 × hour + minute, with no exception",
    ],
    "gss.csv.gz": ["age is 89 in 179 rows", "age decides ageGroup"],
    "hypothyroid.csv": ["FTI is TT4 / T4U"],
    "taxis.csv": ["pickup_zone decides pickup_borough"],
    "nursery.csv": [],
}


@pytest.mark.parametrize("name", FACTS)
def test_known_facts_are_in_the_default_list(public, name):
    sentences = offbeat.find_constraints(public / "tables" / name).sentences()
    assert bool(sentences) == bool(FACTS[name])
    for fact in FACTS[name]:
        assert any(one.startswith(fact) for one in sentences), fact


def test_the_worst_stones_come_first(public):
    found = offbeat.find_constraints(public / "tables/diamonds.csv.gz", form="formula")
    worst = found.rows(0).head(25).select(pl.col("y", "z").cast(pl.Float64))
    assert worst["z"][0] == 31.8
    assert {58.9, 31.8} <= set(worst["y"])


def test_equal_columns_are_equal_in_the_rows_counted(public):
    path = public / "tables/nsl_kdd.csv.gz"
    table, found = pl.read_csv(path, infer_schema_length=None), offbeat.find_constraints(path)
    equal = [one for one in found if " equals " in one["text"]]
    assert equal
    for one in equal:
        a, b = table.select(one["columns"])
        assert one["broken_count"] == (a != b).sum()


def test_hospitals_wrong_cells_are_blamed(public):
    dirty, clean = (
        pl.read_csv(public / f"tables/hospital_{one}.csv", infer_schema=False)
        for one in ("dirty", "clean")
    )
    wrong = set()
    for a, b in zip(dirty, clean, strict=True):
        wrong |= {(row, a.name) for row in dirty["index"].filter(a != b)}
    found, blamed = offbeat.find_constraints(dirty, all=True), set()
    for i, one in enumerate(found):
        blamed |= {(row, one["column"]) for row in found.rows(i)["index"]}
    assert len(wrong) == 509
    assert len(blamed & wrong) >= max(0.9 * len(blamed), 0.85 * len(wrong))


def test_a_date_that_counts_as_0_is_a_placeholder_however_common(public):
    [one] = offbeat.find_constraints(public / "faults/mostly_1970.csv")
    assert (one["form"], one["given"], one["count"]) == ("placeholder", "1970-01-01", 179)


@pytest.mark.parametrize(
    ("name", "column", "cells"),
    [
        ("infinite_ratio.parquet", "ratio", {float("inf"): None, float("-inf"): None}),
        ("stray_text.csv", "kg", {"12..5": "12.5", "l8.2": "18.2", "see note": None}),
        (
            "stray_yes_no.csv",
            "insured",
            dict.fromkeys(["yes", "TRUE", "1", "y", "Yes"], "Y")
            | dict.fromkeys(["no", "FALSE", "n"], "N"),
        ),
    ],
)
def test_stray_cells_are_given_with_their_rows(public, name, column, cells):
    path = public / "faults" / name
    table = pl.read_csv(path, infer_schema=False) if name.endswith("csv") else pl.read_parquet(path)
    found = offbeat.find_constraints(path)
    rows = found.rows(0)
    assert dict(rows.select(column, "likely_value").rows()) == cells
    assert rows.height == table[column].is_in(list(cells)).sum()
    assert found[0]["text"] in offbeat.scan(path).sentences()


def test_midnight_is_an_ordinary_hour(public):
    table = pl.read_csv(public / "practice/storms.csv.gz", infer_schema=False)
    assert (table["hour"] == "0").sum() == 4771
    found = offbeat.find_constraints(table.select("hour", "wind", "status"), all=True)
    assert [one["text"] for one in found if "hour" in one["columns"]] == []
