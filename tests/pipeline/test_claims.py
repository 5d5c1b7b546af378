"""Any column or value can be named in a rule, and a rule never has two meanings."""

import polars as pl
import pytest

import offbeat
from offbeat import OptionError

TABLE = pl.DataFrame(
    {
        "Weight, kg": [20 + n % 5 for n in range(60)],
        "paid": [n % 4 for n in range(60)],
        "not paid": [n % 3 for n in range(60)],
        "a>b": [n % 2 for n in range(60)],
        "in -> out": [n % 6 for n in range(60)],
        "status": ["open", "shut, for good", "it's new -> old", "open, paid=1"] * 15,
        "owner": [f"Name{n}, A" for n in range(60)],
    }
)


def covered(condition):
    return offbeat.check(TABLE, f"{condition} -> Weight, kg>0")[0]["count"]


@pytest.mark.parametrize(
    ("condition", "count"),
    [
        ("Weight, kg>22", 24),
        ("21<=weight, kg<23, a>b=1", 12),
        ("not Weight, kg>22", 36),
        ("status = SHUT, for good, paid=1", 15),
        ("status!=shut, for good", 45),
        ("status=it's new -> old", 15),
        ("status='it''s new -> old'", 15),
        ("in -> out=0", 10),
        ('"not paid">0', 40),
        ("not 'paid'>0", 15),
        ("not 'paid'>0, 'not paid'>0", 10),
        ("owner=Name7, A, paid=3", 1),
    ],
)
def test_names_and_values_with_commas_signs_and_arrows(condition, count):
    assert covered(condition) == count


@pytest.mark.parametrize(
    ("source", "rule", "counts"),
    [
        (TABLE, "not paid>0 -> Weight, kg>0", {40, 15}),
        (TABLE, "status=open, paid=1 -> Weight, kg>0", {15, 0}),
        (
            [["tea", "green", "x"], ["tea, green", "x"], ["tea, green", "x"]],
            "tea, green -> x",
            {1, 2},
        ),
        ([["not tea", "x"], ["tea"], ["x"]], "not tea -> x", {1, 2}),
        ({"a": [1, 2], "a=b": [1, 1], "b=c": [1, 2], "c": [1, 0]}, "a=b=c", {1, 2}),
    ],
)
def test_two_readings_are_an_error_that_spells_each(source, rule, counts):
    with pytest.raises(OptionError, match="several readings") as error:
        offbeat.check(source, rule)
    spellings = str(error.value).splitlines()[1:]
    assert {offbeat.check(source, one)[0]["count"] for one in spellings} == counts


def test_a_slip_is_not_taken_for_part_of_a_value():
    with pytest.raises(OptionError, match="'payd=3' is not"):
        covered("owner=Name7, A, payd=3")


def test_compared_columns_may_be_quoted():
    assert offbeat.check(TABLE, "'in -> out' < Weight, kg")[0]["count"] == 60


def test_options_name_columns_with_commas():
    assert offbeat.read(TABLE, columns="Weight, kg,paid").mined == ("Weight, kg", "paid")
    assert offbeat.find_itemsets(TABLE, target="'not paid'>1", max_length=1)[0]["count"] == 20


def test_each_end_of_a_range_of_dates_is_a_whole_day():
    times = {"at": ["2024-01-01 09:00", "2024-01-02 09:00", "2024-01-03 09:00"], "n": [1, 1, 2]}
    for signs, count in (("<=", "<="), 3), (("<", "<"), 1):
        rule = "2024-01-01{}at{}2024-01-03 -> n>0".format(*signs)
        assert offbeat.check(times, rule)[0]["count"] == count
