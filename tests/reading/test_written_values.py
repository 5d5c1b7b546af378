"""Dates, durations and numbers in the forms that reports and other countries write."""

from datetime import datetime

import numpy as np
import pytest

import offbeat
from tests.reading.test_column_types import cleaned
from tests.reading.views import counts, kinds, notes

MONTHS = [(year, month) for year in (2022, 2023, 2024) for month in range(1, 13)]


def read(cells, **options):
    return offbeat.read({"x": cells}, layout="table", **options)


@pytest.mark.parametrize(
    "text",
    [
        "2024.02.01.",
        "2024. 02. 01.",
        "1. 2. 2024.",
        "1er février 2024",
        "1 févr. 2024",
        "jeudi 1 FEVRIER 2024",
        "Donnerstag, 1. Februar 2024",
        "1 de febrero de 2024",
        "1º febbraio 2024",
        "01-fev-24",
        "2024-02-01 00:00:00 +0100 CET",
        "2024-02-01T00:00+01:00[Europe/Berlin]",
        "1st of February 2024",
        "1 lutego 2024 r.",
        "1. února 2024",
        "2024. február 1.",
        "2024. febr. 1.",
        "1. helmikuuta 2024",
        "1 ŞUBAT 2024",
        "1 Φεβρουαρίου 2024",
        "1 февраля 2024 \u0433.",
        "1 лютого 2024",
        "31 janvier 2024 à 24:00",
    ],
)
def test_the_first_of_february(text):
    assert cleaned([text]) == [datetime(2024, 2, 1)]


def test_a_month_that_is_also_a_weekday():
    assert cleaned(["mar 5 2024 10:00", "mar. 5 mars 2024 10:00"]) == [datetime(2024, 3, 5, 10)] * 2


def test_a_name_with_two_meanings_goes_by_the_other_names():
    assert cleaned(["3 listopada 2024", "3 grudnia 2024"])[0].month == 11
    assert cleaned(["3. listopada 2024.", "3. rujna 2024."])[0].month == 10
    assert [one.month for one in cleaned(["1 červen 2024", "1 července 2024"])] == [6, 7]


@pytest.mark.parametrize(
    "form", ["%Y-%m", "%Y/%m", "%m/%Y", "%m.%Y", "%Y.%m.", "%YM%m", "%b %Y", "%B %Y", "%Y-%b"]
)
def test_a_year_and_month_has_no_weekday(form):
    firsts = [datetime(year, month, 1) for year, month in MONTHS]
    data = read([f"{one:{form}}" for one in firsts])
    assert data.table["x"].to_list() == firsts
    assert counts(data) == {f"x.month={one:%B}": 3 for one in firsts}


def test_months_in_other_languages():
    assert cleaned(["mars 2024", "août 2024"]) == [datetime(2024, 3, 1), datetime(2024, 8, 1)]
    assert cleaned(["marzo de 2024"]) == cleaned(["2024. március"]) == [datetime(2024, 3, 1)]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([f"{year}.{month:02}" for year, month in MONTHS], "number"),
        (["10.2024", "3.1999", "12.2001"], "number"),
        (["2009-10", "2010-11", "2011-12"], "category"),
        (["2010/11", "2011/12"], "category"),
        ([f"2024-{n:02}" for n in range(1, 20)], "category"),
        (["4711-01", "4711-02"], "category"),
        (["Mar-24", "Apr-24"], "category"),
        (["Office 2019", "Office 2021"], "category"),
        (["3 jui 2024"], "category"),
    ],
)
def test_what_only_looks_like_a_month(cells, kind):
    assert kinds(read(cells * 4))["x"] == kind


def test_a_month_is_named_printed_and_compared_whole():
    table = {
        "period": ["2024-02", "2024-03", "2024-03"],
        "paid": ["2024-02-29"] * 2 + ["2024-03-31"],
    }
    [found] = offbeat.check(table, "paid=period")
    assert "except in 1 of 3 rows. Row 2 has paid 2024-02-29 and period 2024-03." in found["text"]
    assert offbeat.check(table, "period=2024-03 -> paid=2024-03")[0]["confidence"] == 0.5
    assert counts(offbeat.read(table, cuts={"period": "2024-02"}))["period>2024-02"] == 2


def test_hours_that_no_clock_shows_make_all_of_a_column_durations():
    assert cleaned(["1:05:00", "26:05:00", "0:00:30.5"]) == [3900, 93_900, 30.5]
    assert cleaned(["-0:30:00", "8:00:00", "120:00:00"]) == [-1800, 28_800, 432_000]
    data = read([f"{hours}:30" for hours in range(10, 30)])
    assert data.table["x"][-1] == 29.5 * 3600
    assert "read as hours and minutes" in notes(data)


def test_clock_times_shifts_and_ratios_are_no_durations():
    assert [f"{one:%d %H:%M}" for one in cleaned(["23:30", "24:00"])] == ["01 23:30", "01 00:00"]
    assert cleaned(["06:00-10:00", "10:00-18:00"]) == ["06:00-10:00", "10:00-18:00"]
    assert cleaned(["50:50", "60:40"]) == ["50:50", "60:40"]
    laps = [f"{minutes}:30" for minutes in range(17, 45)]
    assert kinds(read(laps * 5)) == {"x": "category"}


def test_one_slip_leaves_clock_times_as_they_are():
    data = read([f"{8 + n % 9:02}:{n % 60:02}" for n in range(200)] + ["81:08"])
    assert kinds(data) == {"x": "date"}
    assert "'81:08'" in notes(data)


def test_account_codes_are_no_months():
    codes = {"account": [f"{ledger}-0{n}" for ledger in (1900, 2010, 2020) for n in (1, 2, 3)] * 9}
    assert kinds(offbeat.read(codes, layout="table")) == {"account": "category"}


@pytest.mark.parametrize("mark", ["*", "**", " †", "‡", "²", "¹⁾", "[1]", "[a][2]", " (p)", "ᵃ"])
@pytest.mark.parametrize("form", ["{}", "${:,}.00", "{},0", "{}%"])
def test_numbers_lose_their_footnote_marks(mark, form):
    numbers = list(range(990, 1020))
    data = read([form.format(n) + mark * (n % 5 == 0) for n in numbers])
    assert data.table["x"].to_list() == numbers
    assert "dropped a footnote's mark from 6 cells" in notes(data)


def test_a_marked_number_is_judged_like_any_other(read_text):
    amounts = np.random.default_rng(0).integers(400, 800, 60)
    lines = [
        "region,output",
        "a,9000*",
        *(f"{'ab'[n % 2]},{n}{'†' * int(n < 450)}" for n in amounts),
    ]
    [found] = offbeat.find_outliers(read_text("\n".join(map(str, lines))))
    assert "output is 9,000" in found["text"]


def test_marks_that_are_part_of_the_value():
    assert cleaned(["3", "4", "4*", "5*"] * 30)[:4] == ["3", "4", "4*", "5*"]
    assert kinds(read([f"{n}**" for n in range(900, 940)]))["x"] == "identifier"
    areas = read([f"{n} m²" for n in range(30, 60)])
    assert areas.table["x"][0] == 30
    assert "footnote" not in notes(areas)
