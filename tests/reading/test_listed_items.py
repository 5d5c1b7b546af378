"""Lines of long data that list several items, and records that list objects."""

import json

import pandas as pd
import polars as pl
import pytest

import offbeat
from tests.reading.views import counts, notes, rows

ROLES = {"basket": "case", "item": "event"}
STEPS = [["open"], ["check", "approve"], ["close"]], [["open"], ["check"], ["approve"]]
ORDERS = [
    {"town": "Ely", "lines": [{"product": "tea", "by": {"way": "van"}, "tags": ["hot", "dry"]}]},
    {"town": "Rye", "lines": [{"product": "jam", "tags": []}, {"product": "tea", "tags": ["hot"]}]},
    {"town": "Ely", "lines": []},
    {"town": "Rye", "lines": None},
]


def log(write):
    lines = [(n, i, write(one), 6) for n, case in enumerate(STEPS) for i, one in enumerate(case)]
    return pl.DataFrame(lines[::-1], ["case", "step", "event", "cost"], orient="row")


@pytest.mark.parametrize("write", [list, str, json.dumps, ";".join, " | ".join, ", ".join])
def test_each_listed_value_is_an_event_or_an_item(write):
    data = offbeat.read(log(write), order="step", **ROLES)
    events = [data.alphabet.names.gather(data.sequences[row]).to_list() for row in range(2)]
    assert events == [["open", "check", "approve"], ["open", "check", "approve", "close"]]
    assert "from 6 lines" in notes(data)
    assert "tied" not in notes(data)
    baskets = offbeat.read(log(write), **ROLES)
    assert counts(baskets) == {"approve": 2, "check": 2, "close": 1, "open": 2}


def test_the_value_of_a_line_counts_once():
    found = offbeat.find_itemsets(log(list), value="cost", min_count=1, all=True, **ROLES)
    own = {tuple(one["items"]): one for one in found.to_polars().to_dicts()}
    assert (own["check",]["value"], own["check",]["item_value"]) == (36, 9)
    assert own["approve", "check"]["item_value"] == 18


def test_a_name_with_a_separator_is_one_item():
    for names in (["Milk", "Milk, whole", "Tea, green"], ["Tea", "Salt &amp; oil", "Jam"]):
        assert rows(offbeat.read({"case": [1] * 3, "event": names}, **ROLES)) == [sorted(names)]


def test_options_settle_whether_cells_are_lists():
    assert "check;approve" in counts(offbeat.read(log(";".join), categorical="event", **ROLES))
    lines = {"case": [1, 1], "event": ["a;b", "c"]}
    assert rows(offbeat.read(lines, multi="event", **ROLES)) == [["a", "b", "c"]]


@pytest.mark.parametrize("form", ["json", "parquet", "dicts", "pandas", "polars", "arrow"])
def test_listed_objects_give_items_by_field(tmp_path, form):
    frame = pl.DataFrame(ORDERS)
    frame.write_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.json").write_text(json.dumps(ORDERS))
    sources = {"dicts": ORDERS, "pandas": pd.DataFrame(ORDERS), "polars": frame}
    source = (sources | {"arrow": frame.to_arrow()}).get(form, tmp_path / f"a.{form}")
    assert rows(offbeat.read(source)) == [
        ["town=Ely", "lines.product=tea", "lines.by.way=van", "lines.tags=dry", "lines.tags=hot"],
        ["town=Rye", "lines.product=jam", "lines.product=tea", "lines.tags=hot"],
        ["town=Ely"],
        ["town=Rye", "lines.product=?", "lines.by.way=?", "lines.tags=?"],
    ]
    assert rows(offbeat.read(source, item="lines.product")) == [["tea"], ["jam", "tea"], [], []]


def test_a_listed_field_is_tidied_as_any_other():
    orders = [{"lines": [{"product": one}]} for one in ("jam", "jam", " JAM")]
    assert counts(offbeat.read(orders)) == {"lines.product=jam": 3}


def test_sequences_of_objects_need_their_field():
    cases = [{"steps": [{"what": "open", "who": "a"}, {"what": "close", "who": "b"}]}] * 2
    with pytest.raises(offbeat.InputError, match=r"which field.*'steps\.what'"):
        offbeat.read(cases, layout="sequences")
    assert len(offbeat.read(cases, layout="sequences", item="steps.what").sequences.values) == 4
