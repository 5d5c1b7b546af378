import re
from datetime import datetime

import polars as pl
import pytest

import offbeat
from offbeat import InputError
from offbeat.text.messages import Interface, worded
from tests.reading.views import counts, kinds, notes, rows


def cleaned(cells, name="x", **options):
    return offbeat.read({name: cells}, layout="table", **options).table[name].to_list()


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,5", "2,25", "3"], [1.5, 2.25, 3]),
        (["1,234.5", "12", "1,23,456"], [1234.5, 12, 123456]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["$1,200.50", "($3.00)", "-$4", "$-5", "6"], [1200.5, -3, -4, -5, 6]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["5%", "7.5 %"], [5, 7.5]),
        (["\u22124", "5-", "+6", "1e3", ".5"], [-4, -5, 6, 1000, 0.5]),
        (["1", "n/a", "NaN", "#DIV/0!", "inf", "?", ""], [1] + [None] * 6),
        ([f"{n} kg" for n in range(20)], list(range(20))),
        ([*map(str, range(60)), "about 5"], [*range(60), None]),
    ],
)
def test_numbers(cells, numbers):
    assert cleaned(cells) == numbers


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "7"],
        ["12E3", "12000"],
        ["NA", "None", "null"],
        ["1", "2", "3", "more"],
        ["9th", "10th"],
        ["$5", "€5"],
        ["1.2.10", "1.3.11"],
        ["9007199254740993", "9007199254740992"],
        ["10-19", "20-29"],
        ["m²", "m2"],
    ],
)
def test_text_that_only_resembles_numbers_stays_as_typed(cells):
    assert cleaned(cells) == cells


def test_the_last_cell_counts_as_much_as_the_first():
    assert cleaned(["7"] * 5000 + ["007"])[-2:] == ["7", "007"]


def test_other_columns_or_an_option_settle_the_decimal_mark(read_text):
    assert read_text("a;b\n1.234;2,5\n").table.row(0) == (1234, 2.5)
    assert read_text("a;b\n1,234;2.5\n").table.row(0) == (1234, 2.5)
    assert read_text("a;b\n1,234;x\n").table["a"][0] == 1.234
    said = read_text('a,b\n"1,234",x\n').notes_for(Interface.COMMAND)
    assert "took '1,234' to mean 1234 (--decimal)" in "\n".join(said)
    assert cleaned(["1.234"], decimal=",") == [1234]


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31 18:05:00",
        "2024-01-31T18:05:00.000Z",
        "2024-01-31T18:05:00+05:30",
        "2024-01-31T18:05-0500",
        "2024/1/31 18:05",
        "31/01/2024 18:05",
        "1/31/24 6:05 PM",
        "31.01.2024, 18:05",
        "31-Jan-24 18:05",
        "January 31st, 2024 6:05pm",
        "Wed, 31 Jan 2024 18:05:00 GMT",
    ],
)
def test_dates(text):
    data = offbeat.read({"at": [text]})
    assert data.table["at"][0] == datetime(2024, 1, 31, 18, 5)
    assert rows(data) == [["at.month=January", "at.weekday=Wednesday", "at.hour=18"]]


@pytest.mark.parametrize("number", [45322, 20240131, 1706659200, 1706659200000])
def test_dates_written_as_numbers_need_a_telling_name(number):
    assert cleaned([number], "order_date") == [datetime(2024, 1, 31)]
    assert cleaned([number], "salary") == [number]


def test_days_have_no_hour_and_times_no_day():
    data = offbeat.read({"d": ["2024-01-01", None], "t": ["6:21", "12:00 am"]})
    assert rows(data) == [
        ["d.month=January", "d.weekday=Monday", "t.hour=06"],
        ["d.month=?", "d.weekday=?", "t.hour=00"],
    ]


def test_day_or_month_first_is_never_guessed():
    with pytest.raises(InputError) as caught:
        cleaned(["01/02/2024"])
    assert re.search(r"'01/02/2024'.*--date-order", worded(caught.value.message, Interface.COMMAND))
    assert cleaned(["01/02/2024"], date_order="mdy") == [datetime(2024, 1, 2)]
    assert cleaned(["01/02/2024", "13/02/2024"])[0] == datetime(2024, 2, 1)
    both = {"a": ["01/02/2024"], "b": ["01/13/2024"], "c": ["x"]}
    assert offbeat.read(both).table["a"][0] == datetime(2024, 1, 2)
    assert rows(offbeat.read({"a": ["01/02/2024"], "c": ["x"]}, ignore="a")) == [["c=x"]]


def test_spellings_of_a_category_are_one_item():
    cells = ["Café", " Café ", "Cafe\u0301", "CAFÉ", "Ca\u200bfé", "\uff23afé"]
    data = offbeat.read({"x": cells})
    assert counts(data) == {"x=Café": 6}
    assert "'CAFÉ' into 'Café' (`keep_case`)" in notes(data)
    assert len(offbeat.read({"x": cells}, keep_case=True).items) == 2


def test_codes_that_differ_in_case_are_named_not_merged():
    data = offbeat.read({"x": ["85123A", "85123a"]})
    assert len(data.items) == 2
    assert "'85123A' and '85123a'" in notes(data)


def test_identifiers_and_free_text_are_left_out_but_kept():
    frame = {
        "n": range(1, 61),
        "ref": [f"R{i}" for i in range(60)],
        "remark": [f"the parcel came {i} days late" for i in range(60)],
        "zip": [f"{90001 + i % 20}.0" for i in range(60)],
        "ring_number": [i % 3 for i in range(60)],
        "price": [i * 7 for i in range(60)],
    }
    data = offbeat.read(frame)
    assert list(kinds(data).values()) == [
        *("identifier", "identifier", "text", "category", "number", "number")
    ]
    assert set(data.items.frame["column"]) == {"zip", "ring_number", "price"}
    assert data.table.columns == list(frame)
    assert data.table["zip"][0] == "90001"
    assert "identifiers: 'n', 'ref'" in notes(data)
    assert "ref=R7" in counts(offbeat.read(frame, categorical="ref"))


def test_a_small_frame_keeps_its_columns():
    data = offbeat.read({"age": range(1, 6), "name": list("abcde"), "id": range(5)})
    assert kinds(data) == {"age": "number", "name": "category", "id": "identifier"}


def test_missing_matches_numbers_by_value():
    assert cleaned(["-999.0", "5"], missing="-999") == [None, 5]
    frame = pl.DataFrame({"x": [-999, 5], "y": ["none", "a"]})
    assert rows(offbeat.read(frame, missing=["-999", "none"]))[0] == ["x=?", "y=?"]


def test_the_note_names_the_words_that_spoil_a_column_of_numbers():
    cells = [*map(str, range(0, 80, 2)), *["refused"] * 9] * 5
    assert "it also has 'refused' (`missing`)" in notes(offbeat.read({"x": cells}))
    assert cleaned(cells, missing="refused")[39:41] == [78, None]


@pytest.mark.parametrize("name", ["code", "diagnosis", "ICD9", "icd_9_cm", "dx1", "version"])
def test_codes_with_a_point_under_the_name_of_a_code(name):
    cells = ["250.1", "250.10", "250.0", "250.00", "250"]
    assert cleaned(cells, name) == cells


@pytest.mark.parametrize("telling", ["V45.1", "038.9"])
def test_codes_with_a_point_among_plainer_codes(telling):
    cells = [*(f"{400 + n}.9" for n in range(60)), "250.1", "250.10"] * 3 + [telling]
    assert cleaned(cells) == cells


def test_amounts_with_and_without_a_last_zero_are_one():
    assert cleaned(["2.5", "2.50", "3"], "price") == [2.5, 2.5, 3]


@pytest.mark.parametrize("name", ["name", "E-mail", "x"])
def test_a_few_people_are_identifiers_too(name):
    cells = [f"p{n}@example.com" if name == "x" else f"Ann {'abcdefgh'[n]}" for n in range(8)]
    assert kinds(offbeat.read({name: cells, "n": [1, 2] * 4}))[name] == "identifier"


@pytest.mark.parametrize("name", ["age_at_dx", "dx", "icd_shocks", "minutes_phone", "users_mobile"])
def test_measurements_under_a_name_that_a_code_could_have(name):
    assert cleaned([f"{n}.5" for n in range(60)], name) == [n + 0.5 for n in range(60)]


def test_telephone_numbers_are_no_amounts():
    data = offbeat.read({"mobile": range(7_700_900_000, 7_700_900_300, 7), "tel": [3] * 43})
    assert kinds(data) == {"mobile": "identifier", "tel": "number"}


def test_a_placeholder_in_one_column_only():
    frame = {"age": [0, 30], "children": [0, 2], "a=b": ["x=1", "y"]}
    for missing in ("age=0", "Age=0", {"age": 0}, {"age": [0, 999]}):
        assert rows(offbeat.read(frame, missing=missing))[0][:2] == ["age=?", "children=0"]
    for missing in ("x=1", "a=b=x=1"):
        assert rows(offbeat.read(frame, missing=missing))[0][2] == "a=b=?"
    with pytest.raises(offbeat.OptionError, match="Did you mean 'children'"):
        offbeat.read(frame, missing="childen=0")
    lines = {"order_id": [0, 0, 1], "item": ["0", "7", "7"]}
    assert rows(offbeat.read(lines, missing="item=0")) == [["7"], ["7"]]
    assert rows(offbeat.read({"a": [1, 0], "b": [1, 1]}, missing="a=1")) == [["b"], ["b"]]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("artistid", [1000 + n * 37 for n in range(30)] * 5),
        ("Your zip, please", [10001 + n * 911 for n in range(30)] * 5),
        ("flight", [1 + n * 7 for n in range(150)] * 5),
        ("x", [300_000_001 + n * 7919 for n in range(30)]),
    ],
)
def test_codes_by_their_values_and_names(name, cells):
    assert kinds(offbeat.read({name: cells}))[name] in ("category", "identifier")


@pytest.mark.parametrize("name", ["paid", "uric acid", "humid", "revenue", "room"])
def test_amounts_under_names_that_are_nearly_those_of_codes(name):
    cells = [(300_000_001 if name == "revenue" else 1000) + n * 37 for n in range(30)]
    assert kinds(offbeat.read({name: cells}))[name] == "number"


def test_signs_apart_from_their_amounts():
    assert cleaned(["+ $1,029.13", "- $11.59", "+ $5"]) == [1029.13, -11.59, 5]


def test_what_is_mostly_amounts_or_dates_is_never_an_identifier():
    amounts, dates = [f"{n}.25" for n in range(30)], [f"2024-01-{n + 1:02}" for n in range(30)]
    assert cleaned([*amounts, *(f"{n}.Mar" for n in range(9))]).count(None) == 9
    assert cleaned([*dates, "Pending"] * 9 + ["Pending"] * 20).count(None) == 29
    tickets = [*map(str, range(100, 140)), *(f"PC {n}" for n in range(9))]
    assert cleaned(tickets) == tickets


def test_an_offset_after_the_zones_name():
    for zone, hours in ("GMT+5:30", 5.5), ("GMT-10", -10):
        data = offbeat.read({"x": [f"2024/03/01 6:05:07 PM {zone}"]}, layout="table")
        assert data.table["x"].to_list() == [datetime(2024, 3, 1, 18, 5, 7)]
        assert data.columns[0].offsets == (3600 * hours,)


def test_day_numbers_and_clock_times_under_the_name_time():
    assert cleaned([45322.5, 45323], "time")[0] == datetime(2024, 1, 31, 12)
    assert cleaned([12_000, 14_500], "time") == [12_000, 14_500]
    clock = [100 * hour + hour * 7 % 60 for hour in range(24)] + [2359, 2400]
    assert [f"{one:%H:%M}" for one in cleaned(clock, "time")[-3:]] == ["23:41", "23:59", "00:00"]
    padded = [f"{one:04}" for one in clock]
    assert cleaned(padded, "time") == cleaned(clock, "time")
    for other in ([*clock, 1275], list(range(100, 2400, 50))):
        assert cleaned(other, "time") == other
