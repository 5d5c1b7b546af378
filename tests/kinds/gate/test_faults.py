"""Each fault is told once, as what it is, with figures that its rows bear out."""

import re

import polars as pl
import pytest

import offbeat
from tests.kinds.gate.feeds import ROW, day, where

B, C = day(28), pl.col
TEXT = B.cast(str)
N = len(B)

# The batch, its form, its columns, and the rows at fault if the fault says how many.
FAULTS = {
    "empty": (B.clear(), "volume", [], 0),
    "half lost": (B[::2], "volume", [], 0),
    "stops at noon": (B.head(N // 3), "volume", [], 0),
    "twice": (pl.concat([B, B]), "repeats", [], N),
    "sent again": (day(21), "repeats", [], len(day(21))),
    "restamped": (
        day(21).with_columns(
            C("order_id").str.replace("A-1", "A-2"),
            C("ordered").str.replace("03-24", "03-31"),
            (C("shipped").str.to_date() + pl.duration(days=7)).cast(str),
        ),
        "repeats",
        [],
        len(day(21)),
    ),
    "key twice": (where(B, "order_id", ROW == 5, B["order_id"][0]), "repeats", ["order_id"], 1),
    "old key": (where(B, "order_id", ROW == 5, day(20)["order_id"][0]), "repeats", ["order_id"], 1),
    "stale": (
        B.with_columns(C("ordered").str.replace("03-31", "03-24")),
        "freshness",
        ["ordered"],
        N,
    ),
    "a year on": (day(28 + 364), "freshness", ["ordered"], 0),
    "1970": (where(B, "ordered", ROW < 2, "1970-01-01 00:00:00"), "freshness", ["ordered"], 2),
    "dropped": (B.drop("ordered"), "columns", ["ordered"], 0),
    "added": (B.with_columns(extra=1), "columns", ["extra"], 0),
    "renamed": (B.rename({"town": "city"}), "columns", ["town", "city"], 0),
    "headings' case": (B.rename(str.upper), "columns", B.columns, 0),
    "swapped": (
        B.with_columns(quantity="price", price="quantity"),
        "columns",
        ["quantity", "price"],
        None,
    ),
    "stray": (where(TEXT, "price", ROW == 7, "tbc"), "type", ["price"], 1),
    "as text": (B.with_columns(C("price").cast(str)), "type", ["price"], N),
    "blank": (where(B, "town", ROW < 12, None), "blanks", ["town"], 12),
    "written blank": (where(B, "town", ROW < 12, "NULL"), "blanks", ["town"], 12),
    "date's form": (
        B.with_columns(C("shipped").str.to_date().dt.strftime("%d/%m/%Y")),
        "format",
        ["shipped"],
        N,
    ),
    "code's form": (where(B, "depot", ROW < 20, C("depot").str.slice(1)), "format", ["depot"], 20),
    "padded": (B.with_columns(C("town") + " "), "format", ["town"], N),
    "negative": (where(B, "quantity", ROW == 3, -1), "range", ["quantity"], 1),
    "absurd": (where(B, "price", ROW < 3, 99_999.5), "range", ["price"], None),
    "shipped first": (where(B, "shipped", ROW < 9, "2025-03-01"), "range", ["shipped"], 9),
    "cents": (B.with_columns(C("price", "total") * 100), "level", None, N),
    "time zone": (
        B.with_columns(
            (C("ordered").str.to_datetime() + pl.duration(hours=3)).dt.strftime("%F %T")
        ),
        "level",
        ["ordered"],
        N,
    ),
    "new value": (where(B, "status", ROW < 40, "held"), "new", ["status"], 40),
    "capitals": (B.with_columns(C("status").str.to_uppercase()), "new", ["status"], N),
    "source lost": (B.filter(C("town") != "Rye"), "vanished", ["town"], 0),
    "mix": (where(B, "status", ROW < N / 2, "open"), "mix", ["status"], None),
    "default": (B.with_columns(price=9.5), "mix", ["price"], N),
    "formula": (
        where(B, "total", ROW < 9, C("total") + 5),
        "constraint",
        ["total", "quantity", "price"],
        9,
    ),
    "lookup": (B.with_columns(C("town").shuffle(1)), "constraint", ["depot", "town"], None),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_one_finding_that_names_it(name, saved):
    batch, form, columns, count = FAULTS[name]
    found = offbeat.gate(batch, history=saved)
    assert found.passed is False
    [one] = found
    assert one["form"] == form, one["text"]
    assert columns is None or sorted(one["columns"]) == sorted(columns)
    assert one["count"] == len(found.rows(0)) == (one["count"] if count is None else count)
    if told := re.search(r"in (\d+) of (\d+) rows \(([\d.]+)%\)", one["text"]):
        assert (int(told[1]), int(told[2])) == (one["count"], len(batch))
        assert float(told[3]) / 100 == pytest.approx(one["count"] / len(batch), abs=0.005)
        assert one["scale"] != "share" or one["present"] == one["count"] / len(batch)
    if one["figures"]:
        assert one["figures"][-1] == pytest.approx(one["present"], rel=1e-5)


def test_the_usual_figure_is_that_of_like_days(saved):
    [one] = offbeat.gate(B[::2], history=saved)
    mondays = pl.Series([len(day(number)) for number in range(0, 28, 7)]).median()
    assert (one["usual"], one["present"]) == (mondays, len(B[::2]))
    assert (
        one["text"]
        == f"The batch has {len(B[::2])} rows, against a usual {mondays:.0f} for a Monday."
    )
    assert one["figures"][:-1] == [len(day(number)) for number in range(28)]
    assert one["times"][-2:] == ["2025-03-30", "2025-03-31"]


def test_two_causes_are_two_findings_and_one_does_not_hide_behind_a_stray(saved):
    batch = where(B.with_columns(C("price") * 100).cast(str), "price", ROW == 0, "tbc")
    found = offbeat.gate(where(batch, "town", ROW > 150, None), history=saved)
    told = [(one["form"], one["column"]) for one in found]
    assert told == [("type", "price"), ("blanks", "town"), ("level", "price")]


def test_the_rows_are_those_at_fault(saved):
    found = offbeat.gate(where(B, "town", ROW % 9 == 4, None), history=saved)
    assert found.rows(0)["order_id"].to_list() == B["order_id"][4::9].to_list()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "has no rows"),
        (",".join(B.columns), "has no rows"),
        (B.write_csv()[:-22], "the file was cut short"),
    ],
    ids=["no bytes", "a header", "half a line"],
)
def test_a_file_that_was_not_written_whole_fails(content, said, saved, tmp_path):
    (tmp_path / "batch.csv").write_text(content)
    found = offbeat.gate(tmp_path / "batch.csv", history=saved)
    assert not found.passed
    assert said in found[0]["text"]
