from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offbeat
from offbeat.outliers.accounts.clock import times_of
from offbeat.outliers.accounts.medians import Medians
from offbeat.outliers.accounts.purchases import Purchases
from offbeat.outliers.accounts.timeline import Timeline
from tests.naive import outliers as naive


def purchases(accounts, times):
    accounts = np.array(accounts)
    return Purchases(np.empty((len(times), 0)), np.array(times, float), True, accounts, 3, accounts)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 60)), min_size=1), st.integers(0, 70))
def test_crowds_agree_with_counting(rows, window):
    accounts, times = zip(*rows, strict=True)
    timeline = Timeline.of(purchases(accounts, times))
    sizes, starts = timeline.crowds(window)
    assert (
        sizes.tolist() == np.array(naive.crowds(accounts, times, window))[timeline.order].tolist()
    )
    assert (timeline.times[starts + sizes - 1] - timeline.times[starts] <= window).all()


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 30), st.integers(0, 5)), min_size=1),
    st.integers(0, 10),
)
def test_the_heaviest_windows_and_the_rows_near_a_mark_agree_with_counting(rows, window):
    accounts, times, weights = map(np.array, zip(*rows, strict=True))
    timeline = Timeline.of(purchases(accounts, times))
    sizes, starts = timeline.crowds(window, weights * 1.0)
    totals = timeline.totals(weights * 1.0, starts, sizes)
    greatest, is_near = (
        timeline.greatest(window, weights * 1.0),
        timeline.is_near(weights == 5, window),
    )
    for place, row in enumerate(timeline.order):
        own = [(t, w) for a, t, w in rows if a == accounts[row]]
        firsts = [t for t, _ in own if t <= times[row] <= t + window]
        windows = [[w for t, w in own if first <= t <= first + window] for first in firsts]
        best = max((sum(one), len(one)) for one in windows)
        assert (totals[place], sizes[place]) == best
        assert greatest[place] in [max(one) for one in windows if (sum(one), len(one)) == best]
        assert is_near[row] == any(w == 5 and abs(t - times[row]) <= window for t, w in own)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9) | st.just(np.nan)), min_size=1))
def test_medians_leave_their_own_row_out(rows):
    accounts, values = zip(*rows, strict=True)
    history = purchases(accounts, values)
    medians = Medians.of(history.times, history).of_others(history.accounts, True, 4.5)[0]
    assert medians.tolist() == naive.other_medians(accounts, values, 4.5)


@pytest.mark.parametrize(
    "columns",
    [
        {"at": datetime(2002, 9, 1, 18, 21)},
        {"y": 2002.0, "m": 9.0, "d": 1.0, "t": "18:21"},
        {"y": 2002.0, "m": "September", "d": "01", "t": "6:21 PM"},
        {"y": 2002.0, "m": "Sept.", "d": 1.0, "t": "18:21"},
        {"y": 2002.0, "m": "septiembre", "d": 1.0, "t": "18:21"},
        {"y": 2002.0, "m": 9.0, "d": 1.0, "h": 18.0, "min": 21.0},
        {"date": datetime(2002, 9, 1), "t": datetime(1970, 1, 1, 18, 21)},
    ],
)
def test_a_time_may_span_columns(columns):
    table = pl.DataFrame({name: [value, None] for name, value in columns.items()})
    expected = datetime(2002, 9, 1, 18, 21, tzinfo=UTC).timestamp()
    np.testing.assert_array_equal(times_of(table, list(columns)), [expected, np.nan])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"y": 2002.0, "m": 2.0, "d": 30.0}, "cannot read '2002-2-30'"),
        ({"d": 1.0, "m": 2.0, "y": 3.0}, "cannot read '1-2-3'"),
        ({"date": datetime(2002, 9, 1), "t": "25:00"}, "cannot read '25:00'"),
        ({"city": "Rome"}, "cannot read 'Rome'"),
        ({"t": datetime(1970, 1, 1, 6, 21)}, "times of day alone"),
        ({"a": 1.0, "b": 2.0}, "`time` takes"),
    ],
)
def test_a_time_that_cannot_be_read_is_refused(columns, message):
    with pytest.raises(offbeat.OffbeatError, match=message):
        times_of(pl.DataFrame([columns]), list(columns))
