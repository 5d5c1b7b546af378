"""What tools that watch series get wrong."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import offbeat
from benchmarks import trends as benchmark
from offbeat import OptionError, find_trends
from tests.kinds.trends.worlds import DATE, daily, day, noise, quiet, raised


def said(found):
    return " ".join(found.notes)


@pytest.mark.parametrize("name", benchmark.NOISES)
def test_noise_seldom_gives_an_alarm(name):
    own = benchmark.NOISES[name]
    each = (find_trends(quiet(seed, 150, 15, **own)) for seed in range(20))
    assert sum(len(benchmark.false_findings(one, **own)) > 0 for one in each) <= 2


def test_a_random_walk_may_be_told_but_is_seldom_significant():
    each = [find_trends(daily(100 + noise(seed, 300).cumsum())) for seed in range(30)]
    evidence = [{one["evidence"] for one in found} for found in each]
    assert sum("significant" in one for one in evidence) <= 2 < sum(None in one for one in evidence)


def test_weekends_and_month_ends_are_cycles_and_no_alarms():
    table = quiet(n_days=400, rate=100, weekend=0.1)
    table = pl.concat([table, *[table.filter(DATE.dt.month_end() == DATE)] * 2])
    found = {one["cycle"]: one["after_at"] for one in find_trends(table)}
    assert found == {"weekday": ["Saturday", "Sunday"], "day of the month": ["the last day"]}


def test_closed_days_are_no_gaps_but_a_closed_week_is():
    table = quiet(weekend=0).filter(~DATE.is_between(day(70), day(76)))
    found = [(one["form"], one["start"], one["end"]) for one in find_trends(table, form="gap")]
    assert found == [("gap", str(day(70)), str(day(74)))]


def test_a_short_history_is_said_to_be_one():
    assert "To know a cycle by month takes 2 years" in said(find_trends(quiet()))
    assert "cycle by" not in said(find_trends(quiet(n_days=800, rate=5)))


@pytest.mark.parametrize("period", [None, "week", "month"])
def test_an_unfinished_last_period_is_no_drop(period):
    found = find_trends(quiet(n_days=303, rate=300, last=0.2), period=period)
    assert len(found) == 0
    assert "last period, as perhaps incomplete" in said(found)


def test_a_placeholder_date_does_not_stretch_the_periods():
    table = raised(quiet(), day(170) <= DATE)
    stray = pl.when(pl.int_range(pl.len()) % 20 == 0).then(date(1900, 1, 1)).otherwise(DATE)
    found = find_trends(table.with_columns(date=stray))
    assert [(one["period"], one["start"]) for one in found] == [("day", str(day(170)))]
    assert "far from all the others" in said(found)


def test_ids_dates_and_labels_of_the_load_are_not_followed():
    table = quiet().with_columns(
        order_id=pl.int_range(pl.len()) + 1000,
        load=DATE.dt.strftime("L%Y%m"),
        campaign=pl.format("C{}", (DATE.dt.ordinal_day() + pl.int_range(pl.len()) % 20) // 25),
        due=DATE + pl.duration(days=30),
    )
    assert find_trends(table).sentences() == []


def test_a_sure_but_slight_change_is_not_told():
    table = quiet(n_days=100, rate=3000)
    assert len(find_trends(raised(table, day(50) <= DATE, 1.04))) == 0
    assert len(find_trends(raised(table, day(50) <= DATE, 1.2))) == 1


def test_one_giant_row_is_no_spike():
    table = quiet().with_row_index()
    assert len(find_trends(raised(table, pl.col("index") == 5000, 1e6).drop("index"))) == 0


def test_closed_cases_do_not_look_quicker_at_the_end():
    table = quiet(n_days=400)
    days = pl.Series(np.random.default_rng(0).exponential(30, table.height).astype(int))
    closed = DATE + pl.duration(days=days)
    table = table.select("date", "shop", closed=pl.when(closed <= day(399)).then(closed))
    found = find_trends(table)
    assert found.sentences() == []
    assert "later cases may be open" in said(found)
    slower = pl.col("closed") + pl.duration(days=20 * DATE.is_between(day(100), day(250)))
    assert {one["column"] for one in find_trends(table.with_columns(closed=slower))} == {
        "closed-date"
    }


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ({"a": [1.5, 2.5] * 20, "b": ["x", "y"] * 20}, "No column looks like the time"),
        ({"date": [day(i % 4) for i in range(40)], "a": list(range(40))}, "fills only 4 periods"),
        ({"month": ["May", "June", "July", "April"] * 9, "a": [1, 2, 3] * 12}, "has no year"),
        ([["tea", "jam"], ["tea"]] * 20, "Trends need a column of times"),
    ],
)
def test_with_no_time_or_too_little_it_says_so_and_names_the_option(source, words):
    found = find_trends(source)
    assert len(found) == 0
    assert words in found.notes[-1]
    assert "`time`" in found.notes[-1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"period": "weak"}, "week"),
        ({"form": "spikes"}, "spike"),
        ({"period": "hour"}, "shorter than the steps"),
        ({"time": "amount", "period": "day"}, "mere number"),
        ({"time": "shop"}, "cannot be the time"),
    ],
)
def test_bad_options_name_their_cause(options, words):
    with pytest.raises(OptionError, match=words):
        find_trends(quiet(n_days=30), **options)


def meter(seed):
    return np.random.default_rng(seed).integers(3, 12, 600).cumsum()


@pytest.mark.parametrize("seed", range(3))
def test_a_meter_has_nothing_but_its_rise(seed):
    table = daily(meter(seed))
    assert [(one["kind"], one["form"]) for one in offbeat.scan(table)] == [("trends", "trend")]
    assert len(offbeat.find_outliers(table)) == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_meter_that_is_too_low_for_six_days_has_a_dip(seed):
    values = meter(seed)
    values[500:506] = values[300] + np.array([0, 0, 1, -2, 1, 1])
    found = offbeat.scan(daily(values))
    assert sorted(one["form"] for one in found) == ["spike", "trend"]
    dip = next(i for i, one in enumerate(found) if one["form"] == "spike")
    assert found.rows(dip)["date"].to_list() == [day(i) for i in range(500, 506)]


def test_a_weekday_of_the_early_years_is_not_compared_with_the_late_years():
    table = daily(np.exp(np.linspace(0, 6, 3000)) * (1 + noise(0, 3000, 0.01)))
    is_saturday = DATE.dt.weekday() == 6
    table = table.filter(~is_saturday | (day(1000) > DATE)).with_columns(
        pl.col("value") * (1 + is_saturday / 50)
    )
    assert len(find_trends(table, target="value", form="season")) == 0


def monthly(values):
    return {
        "month": [date(2015 + i // 12, i % 12 + 1, 1) for i in range(len(values))],
        "sales": values,
    }


@pytest.mark.parametrize("seed", range(3))
def test_a_step_on_a_season_is_measured_against_the_same_months(seed):
    values = (
        100 + 30 * np.sin(np.arange(48) * np.pi / 6) + 15 * (np.arange(48) >= 42) + noise(seed, 48)
    )
    [one] = find_trends(monthly(values), form="shift")
    assert one["start"] == "2018-07-01"
    assert one["after"] - one["before"] == pytest.approx(15, abs=3)


@pytest.mark.parametrize("place", [6, 12])
def test_one_odd_month_in_two_years_is_no_season(place):
    values = 100 + noise(0, 24, 3) - 80 * (np.arange(24) == place)
    assert [one["form"] for one in find_trends(monthly(values))] == ["spike"]


def stores(n_days):
    return pl.concat(
        daily(50 + noise(i, n_days)).with_columns(store=pl.lit(f"S{i}")) for i in range(5)
    )


def test_the_start_of_a_step_is_no_spike():
    is_blank = (pl.col("store") == "S2") & (day(100) <= DATE)
    found = find_trends(stores(200).with_columns(pl.when(~is_blank).then("value")))
    assert [(one["form"], one["items"]) for one in found] == [("shift", ["store=S2"])]


def test_a_store_that_opens_in_a_short_panel_is_an_onset():
    [one] = find_trends(stores(12).filter((pl.col("store") != "S2") | (day(6) <= DATE)))
    assert (one["form"], one["outcome"], one["start"]) == ("onset", "store=S2", str(day(6)))


def test_the_figures_of_all_rows_include_the_days_that_a_segment_lacks():
    table = raised(quiet(n_days=365, rate=5), (pl.col("shop") == "York") & (day(180) <= DATE), 5)
    [one] = find_trends(table)
    first, last = map(date.fromisoformat, one["spans"][2:])
    assert one["whole_after"] == pytest.approx(
        table.filter(DATE.is_between(first, last))["amount"].mean()
    )


def test_open_cases_are_no_new_status():
    table = quiet(n_days=200)
    days = pl.Series(np.random.default_rng(0).exponential(10, table.height).astype(int))
    is_closed = (closed := DATE + pl.duration(days=days)) <= day(199)
    status = pl.when(is_closed).then(pl.lit("closed")).otherwise(pl.lit("open"))
    table = table.select("date", "shop", closed=pl.when(is_closed).then(closed), status=status)
    assert find_trends(table).sentences() == []


@pytest.mark.parametrize("zone", ["Europe/London", "America/New_York"])
@pytest.mark.parametrize("month", [3, 10])
def test_a_change_of_the_clocks_is_no_gap_or_spike(zone, month):
    ends = date(2023, month, 1), date(2023, month + 1, 15)
    hours = pl.datetime_range(*ends, "1h", time_zone=zone, eager=True)
    assert find_trends({"at": hours, "value": 50 + noise(0, len(hours))}).sentences() == []


def test_columns_may_be_named_like_patterns_and_findings_have_a_value():
    table = daily(20 + noise(0, 60) + 9 * (np.arange(60) >= 30)).rename(
        {"date": "^d$", "value": "^v$"}
    )
    [one] = find_trends(table, value="^v$", rank_by="value")
    assert one["value"] == pytest.approx(one["after"] * 30)


def test_a_change_in_all_rows_lends_no_evidence_to_noise_in_a_segment():
    def n_told(seed):
        table = quiet(seed, 180, 20, rare=0.01)
        is_kept = pl.Series(np.random.default_rng(seed).random(table.height) < 0.4)
        blanked = table.with_columns(pl.when((day(147) > DATE) | is_kept).then("courier"))
        return len(find_trends(blanked))

    assert {n_told(seed) for seed in range(35, 45)} == {1}
