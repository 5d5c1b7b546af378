"""Bins, items and the plan that applies them."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import offbeat
from offbeat import InputError
from offbeat.data.bins import choose_bins
from offbeat.reading.alike import read_like
from offbeat.reading.columns.plan import plan_table
from offbeat.reading.columns.tally import Tally
from offbeat.reading.options import Settings
from tests.reading.views import counts, notes, rows


def binned(numbers, **options):
    return counts(offbeat.read({"x": np.array(numbers, float)}, **options))


def test_edges_are_round():
    assert list(binned(np.linspace(0.3, 199.1, 500))) == [
        "x<=50",
        "50<x<=100",
        "100<x<=150",
        "x>150",
    ]
    assert list(binned(np.linspace(0.003, 0.599, 500), bins=2)) == ["x<=0.3", "x>0.3"]


def test_a_spike_and_a_cut_off_value_stand_alone_and_the_rest_is_split():
    found = binned([0] * 9200 + list(range(10, 7510, 10)) + [99999] * 50)
    assert found == {
        "x=0": 9200,
        "0<x<=2000": 200,
        "2000<x<=5000": 300,
        "5000<x<99999": 250,
        "x=99999": 50,
    }


def test_a_low_sentinel_and_a_spike_in_the_middle():
    found = binned([-999] * 5 + list(range(1, 80)) + [40] * 100)
    assert (found["x=-999"], found["x=40"]) == (5, 101)


def test_few_numbers_are_kept():
    assert binned([10, 2, 2, 0.5, -0.0, 0]) == {"x=0": 2, "x=0.5": 1, "x=2": 2, "x=10": 1}


@pytest.mark.parametrize("cuts", [{"x": [40, 30]}, ["x=30,40"], "X=30, 40", ["x=30", "x=40"]])
def test_cuts_include_their_upper_edge(cuts):
    assert binned([30, 31, 40, 41], cuts=cuts) == {"x<=30": 1, "30<x<=40": 2, "x>40": 1}


def test_cuts_on_dates_read_as_phrases():
    data = offbeat.read({"d": ["2020-01-01", "2020-01-02"]}, cuts="d=2020-01-01")
    assert rows(data) == [["d<=2020-01-01"], ["d>2020-01-01"]]
    assert data.items[1].value == "after 2020-01-01"


@given(
    st.dictionaries(
        st.floats(allow_nan=False, allow_infinity=False), st.integers(1, 10**4), min_size=13
    ),
    st.sampled_from([None, 2, 7]),
)
def test_every_number_lies_in_its_bin(tally, wanted):
    values = np.array(sorted(tally))
    bins = choose_bins(values, np.array([tally[value] for value in values]), wanted)
    places = bins.place(values)
    assert len(set(places)) > 1
    for value, place in zip(values, places, strict=True):
        low, from_low, high, to_high = bins.bounds(place)
        assert low is None or low < value or (from_low and low == value)
        assert high is None or value < high or (to_high and high == value)


def _messy(seed, height):
    rng = np.random.default_rng(seed)
    days = np.datetime64("2020-01-01T00") + rng.integers(0, 9000, height)
    columns = {
        "^a$": rng.choice(["b=c", "Red", "red ", "?"], height),
        "^a$=b": rng.choice(["c", "d"], height),
        "gain": np.where(rng.random(height) < 0.5, 0, rng.lognormal(3, 2, height).round(2)),
        "*": rng.choice(["1", "2", "n/a"], height),
        "at": days.astype("M8[s]"),
        "cut": days.astype("M8[D]"),
    }
    return pl.DataFrame(
        {
            name: [
                str(cell) if i == 0 or rng.random() > 0.1 else None for i, cell in enumerate(cells)
            ]
            for name, cells in columns.items()
        }
    )


CUTS = {"cut": ["2020-06-01"]}


@settings(max_examples=15)
@given(st.integers(0, 1000), st.sampled_from([1, 2, 30, 200]))
def test_row_order_changes_nothing_and_recoding_gives_the_same_rows(seed, height):
    frame = _messy(seed, height)
    data, backwards = (offbeat.read(f, cuts=CUTS, layout="table") for f in (frame, frame.reverse()))
    assert data.items.frame.equals(backwards.items.frame)
    assert rows(data) == rows(backwards)[::-1]
    assert data.items.names.is_unique().all()
    assert data.item_counts.all()
    assert (np.diff(data.rows.values.reshape(height, -1)) > 0).all()
    real = [data.items[item] for item in np.flatnonzero(~data.items.is_unknown)]
    names = {item.name for item in real}
    for ours, recoded in zip(rows(data), rows(data.recode(real)), strict=True):
        assert [name for name in ours if name in names] == [n for n in recoded if n in names]


def test_a_pickled_plan_encodes_any_batch():
    frame = _messy(0, 200)
    plan = plan_table([Tally.of(frame, name) for name in frame.columns], Settings())
    plan = pickle.loads(pickle.dumps(plan))
    batches = [
        plan.encode(plan.clean(frame[start : start + 50])).values for start in range(0, 200, 50)
    ]
    assert np.array_equal(np.concatenate(batches), offbeat.read(frame).rows.values)


def test_saved_options_read_the_same_again():
    data = offbeat.read(_messy(0, 50), cuts=CUTS, ignore=["gain"], missing="d", no_header=True)
    assert rows(offbeat.read(_messy(0, 50), **json.loads(json.dumps(data.options)))) == rows(data)


def test_one_row_reads_as_it_does_in_the_baseline():
    frame = _messy(1, 100)
    baseline = offbeat.read(frame, cuts=CUTS)
    for row in range(8):
        alone = read_like(frame[row : row + 1], baseline)
        assert alone.rows[0].tolist() == baseline.rows[row].tolist()
        assert alone.table.equals(baseline.table[row : row + 1])


def test_new_rows_take_the_baseline_types_and_add_their_own_items(read_text, tmp_path):
    baseline = read_text("code;price;day;kind\n007;1,5;01/13/2024;Tea\n8;2;01/14/2024;Tea\n")
    (tmp_path / "new.csv").write_text("kind;code;price;day\nTEA;9;1.000;01/02/2024\n")
    new = read_like(tmp_path / "new.csv", baseline)
    assert rows(new) == [
        ["day.month=January", "kind=Tea", "code=9", "price=1000", "day.weekday=Tuesday"]
    ]
    assert new.items.frame.head(len(baseline.items)).equals(baseline.items.frame)
    assert new.columns == baseline.columns


def test_rows_unlike_the_baseline_are_refused_or_noted():
    baseline = offbeat.read({"n": [1, 2], "k": ["a", "b"]})
    with pytest.raises(InputError, match="lack the baseline's 'k'"):
        read_like({"n": [1]}, baseline)
    with pytest.raises(InputError, match="holds numbers in the baseline"):
        read_like({"n": ["low"] * 9, "k": ["a"] * 9}, baseline)
    assert "'low'" in notes(read_like(offbeat.read({"n": ["low"], "k": ["a"]}), baseline))


def test_baskets_like_a_baseline(read_text, tmp_path):
    assert read_like([["a", "z"]], offbeat.read([["m", "z"]])).rows[0].tolist() == [1, 2]
    (tmp_path / "new.csv").write_text("order,item\n9,b\n")
    assert rows(read_like(tmp_path / "new.csv", read_text("order,item\n1,a\n1,b\n"))) == [["b"]]
    (tmp_path / "new.csv").write_text("id,items\n9,b\n")
    assert rows(read_like(tmp_path / "new.csv", read_text('id,items\n1,"a,b"\n'))) == [["b"]]
