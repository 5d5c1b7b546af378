"""Names get aliases by their cells, under any heading."""

import polars as pl
import pytest

import offbeat
from offbeat.cli import main

PEOPLE = {
    "full names": ["Ilse Varnholt", "Tomás de Orellano", "Kwame Adjetey", "Mei O'Dwyer"],
    "surnames first": ["VARNHOLT, Ilse", "ADJETEY, Kwame", "ORELLANO, Tomás"],
    "surnames": ["Varnholt", "Adjetey", "Brown", "Orellano"],
    "user names": ["ivarnholt", "kadjetey", "t.orellano"],
    "Cyrillic": ["Ирина Волкова", "Олег Сомов", "Анна Лещук"],
    "Chinese": ["王小明", "李娜", "陈伟"],
    "British numbers": ["07700 900111", "07700 900222", "07700 900333"],
    "short numbers": ["555-0111", "555-0122", "555-0133"],
    "French numbers": ["06.39.98.00.11", "06.39.98.00.22", "06.39.98.00.33"],
    "bare numbers": [5550100111, 5550100222, 5550100333],
    "addresses": ["8 Orchard Close", "114 Station Lane", "2 Mill Road"],
}


def bare(heading, values, **options):
    table = pl.DataFrame(
        {heading: values * 30, "site": (["north", "south"] * 99)[: 30 * len(values)]}
    )
    found = offbeat.find_itemsets(table, all=True, min_count=1, **options)
    return found, found.without_rows()


@pytest.mark.parametrize("heading", ["Requester", "Sachbearbeiter", "col3", "Head of Department"])
@pytest.mark.parametrize("values", PEOPLE.values(), ids=PEOPLE)
def test_they_get_aliases_with_the_same_counts(heading, values):
    found, hidden = bare(heading, values)
    text = hidden.to_json()
    assert [value for value in values if str(value) in text] == []
    assert [one["count"] for one in hidden] == [one["count"] for one in found]
    assert "site=north" in text


@pytest.mark.parametrize("heading", ["group", "site"])
@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_full_names_are_hidden_even_under_an_ordinary_heading(heading, case):
    found = offbeat.find_itemsets({heading: list(map(case, PEOPLE["full names"])) * 30})
    assert case("Varnholt") in found.to_json()
    assert case("Varnholt") not in found.without_rows().to_json()


@pytest.mark.parametrize(
    "values",
    [["low", "medium", "high"], ["Approved", "Rejected"], ["18-24", "25-39", "40+"], ["A", "B+"]],
)
def test_plain_categories_stay_unless_the_user_says_otherwise(values):
    assert f"col3={values[0]}" in bare("col3", values)[1].to_json()
    assert f"col3={values[0]}" not in bare("col3", values, personal="col3")[1].to_json()


def test_a_schema_can_clear_a_column_but_never_one_that_it_does_not_list():
    cleared = {"roles": {"personal": (), "private": ()}}
    names = PEOPLE["surnames"]
    assert (
        "Adjetey"
        in bare("pen", names, schema=offbeat.Schema({"pen": "category"}, **cleared))[1].to_json()
    )
    assert (
        "Adjetey"
        not in bare("pen", names, schema=offbeat.Schema({"site": "category"}, **cleared))[
            1
        ].to_json()
    )


def test_saving_says_which_texts_stay_readable(tmp_path, capsys):
    table = {"who": PEOPLE["surnames"] * 30, "site": ["north", "south"] * 60, "n": [1, 2, 3] * 40}
    pl.DataFrame(table).write_csv(tmp_path / "t.csv")
    assert (
        main(["itemsets", str(tmp_path / "t.csv"), "--no-rows", "-o", str(tmp_path / "f.json")])
        == 0
    )
    said = " ".join(capsys.readouterr().err.split())
    assert "Aliases stand for the values of 'who'. The text of 'site' stays readable" in said


@pytest.mark.parametrize(("heading", "is_hidden"), [("Prüfer", True), ("product", False)])
def test_the_items_of_baskets_are_hidden_unless_they_are_named_as_goods(heading, is_hidden):
    lines = pl.DataFrame({"file": sorted([*range(60)] * 2), heading: PEOPLE["surnames"] * 30})
    found = offbeat.find_itemsets(lines, basket="file", item=heading).without_rows()
    assert ("Varnholt" not in found.to_json()) == is_hidden


def test_telephone_numbers_are_hidden_under_the_heading_of_a_kind():
    assert "900111" not in bare("contact_type", PEOPLE["British numbers"])[1].to_json()


def test_a_name_that_is_hidden_in_one_column_is_hidden_in_all():
    colours = ["Ilse Varnholt", *["red", "blue"] * 300][:600]
    table = pl.DataFrame({"who": PEOPLE["full names"] * 150, "colour": colours})
    for found in (
        offbeat.find_outliers(table),
        offbeat.find_itemsets(table, all=True, min_count=1),
    ):
        assert "colour is Ilse Varnholt" in found.to_json()
        assert "Varnholt" not in found.without_rows().to_json()
