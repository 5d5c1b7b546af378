"""Each form is found, dated and placed, and told once."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import offbeat
from offbeat import find_trends
from offbeat.cli import main
from tests.kinds.trends.worlds import (
    CHANNEL,
    DATE,
    SHOP,
    daily,
    day,
    eventful,
    noise,
    quiet,
    raised,
)


def only(table, **options):
    [one] = find_trends(table, **options)
    return one


def is_near(text, n, days=2):
    return abs((date.fromisoformat(text) - day(n)).days) <= days


def test_a_column_goes_blank():
    table = quiet(rare=0.004).with_columns(
        courier=pl.when((day(64) > DATE) | (pl.int_range(pl.len()) % 3 == 0)).then("courier")
    )
    found = find_trends(table)
    assert found.sentences()[0].startswith(
        "From 9 March 2021, courier is unknown in 67% of rows, up"
    )
    assert (len(found), found[0]["form"], found[0]["column"]) == (1, "shift", "courier")
    assert found.rows(0)["courier"].is_null().all()


def test_a_trend_and_its_turn():
    values = 100 + np.minimum(np.arange(730), 730 - np.arange(730)) / 4 + noise(0, 730, 4)
    rise, fall = sorted(find_trends(daily(values)), key=lambda one: one["start"])
    assert (rise["form"], fall["form"]) == ("trend", "trend")
    assert is_near(fall["start"], 365, 25)
    assert rise["before"] < rise["after"] == fall["before"] > fall["after"]


def test_a_rise_in_stages_says_where_it_began():
    values = np.interp(range(60), [0, 20, 40, 60], [10, 30, 30, 50]) + noise(0, 60, 0.2)
    best = find_trends({"year": list(range(1950, 2010)), "price": values})[0]
    assert best["text"].endswith(" in 1950.")
    assert (best["start"][:3], best["origin_figure"]) == ("199", pytest.approx(values[0]))


def test_a_spike_names_the_segment_that_has_most_of_it():
    table = quiet(weekend=0.4, rate=180)
    extra = table.filter(SHOP == "Ely").sample(200, seed=0).with_columns(date=pl.lit(day(130)))
    one = only(pl.concat([table, extra]), form="spike")
    assert (one["column"], one["items"], one["start"]) == (None, ["shop=Ely"], "2021-05-14")
    assert one["whole_after"] == 200 + table.filter(day(130) == DATE).height
    assert one["whole_before"] == pytest.approx(180, rel=0.1)  # of Fridays, and not of all days


def test_a_shop_with_no_rows_is_one_gap():
    table = quiet().filter(~((SHOP == "Leeds") & DATE.is_between(day(29), day(46))))
    one = only(table)
    assert one["text"].startswith(
        "There are no rows where shop is Leeds from 2 to 19 February 2021"
    )
    assert (one["form"], one["items"], one["after"]) == ("gap", ["shop=Leeds"], 0)


def test_a_period_with_no_rows_is_seen_though_no_row_names_it():
    one = only(daily(50 + noise(0, 200)).filter(~DATE.is_between(day(90), day(92))))
    assert (one["form"], one["start"], one["end"]) == ("gap", str(day(90)), str(day(92)))


@pytest.mark.parametrize(
    ("is_new", "words"), [(True, "first appear on"), (False, "last appear on")]
)
def test_a_value_begins_or_ends(is_new, words):
    is_then = (day(119) <= DATE) if is_new else (day(119) >= DATE)
    lost = pl.when(is_then & (pl.int_range(pl.len()) % 8 == 0)).then(pl.lit("lost"))
    one = only(quiet().with_columns(status=lost.otherwise("status")))
    assert one["text"].startswith(f"Rows where status is lost {words} 3 May 2021")
    assert (one["form"], one["column"]) == ("onset", "status")


def test_seasons_of_the_month_and_days_that_recur():
    table = daily(100 + noise(0, 1461, 3))
    month, is_feast = DATE.dt.month(), DATE.dt.strftime("%m-%d") == "12-25"
    is_monday = (month == 5) & (DATE.dt.weekday() == 1) & (DATE.dt.day() > 24)
    times = 1 + 0.3 * (1 - (month - 6).abs() / 5) - 0.6 * is_feast - 0.4 * is_monday
    found = {one["cycle"]: one for one in find_trends(table.with_columns(pl.col("value") * times))}
    assert found.keys() == {"month", "day of the year"}
    assert (found["month"]["after_at"], found["month"]["before_at"]) == (["June"], ["December"])
    assert found["day of the year"]["after_at"] == ["25 December", "the last Monday of May"]


def test_the_hours_show_though_the_period_is_a_day():
    table = quiet(n_days=90)
    hours = pl.Series(np.random.default_rng(0).integers(0, 24, table.height))
    table = table.with_columns(date=DATE.cast(pl.Datetime) + pl.duration(hours=hours))
    found = find_trends(raised(table, DATE.dt.hour() == 3, 3))
    assert [(one["cycle"], one["after_at"]) for one in found] == [("hour", ["03:00"])]
    assert set(found.rows(0)["date"].dt.hour()) == {3}
    assert "90 periods, each one day" in " ".join(found.notes)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("where", "items"),
    [
        (SHOP == "York", ["shop=York"]),
        ((SHOP == "York") & (CHANNEL == "till"), ["channel=till", "shop=York"]),
    ],
)
def test_a_shift_is_told_once_in_its_own_segment(seed, where, items):
    one = only(raised(quiet(seed, rate=200), where & (day(170) <= DATE)))
    assert (one["form"], one["column"], sorted(one["items"])) == ("shift", "amount", items)
    assert is_near(one["start"], 170, 3 ** len(items))  # a smaller segment has fewer rows a day
    assert one["after"] / one["before"] == pytest.approx(1.5, rel=0.15)


def test_a_shift_everywhere_names_no_segment():
    one = only(raised(quiet(rate=200), day(170) <= DATE))
    assert (one["items"], one["mix"], one["start"]) == ([], None, str(day(170)))


def test_changes_that_cancel_out_show_within_their_segments():
    table = raised(quiet(rate=200), (SHOP == "York") & (day(100) <= DATE))
    table = raised(table, (SHOP == "Hull") & (day(100) <= DATE), 0.5)
    assert sorted(one["items"] for one in find_trends(table)) == [["shop=Hull"], ["shop=York"]]


def test_a_store_stands_out_from_noise_that_all_stores_share():
    weather = np.exp(noise(0, 200, 0.5))
    stores = [
        daily(weather * (10 + i) * (1 + noise(i, 200, 0.05))).with_columns(store=pl.lit(f"S{i}"))
        for i in range(1, 7)
    ]
    is_raised = (pl.col("store") == "S4") & (day(120) <= DATE)
    one = only(pl.concat(stores).with_columns(pl.col("value") * (1 + is_raised / 2)), form="shift")
    assert (one["items"], one["start"]) == (["store=S4"], str(day(120)))


def test_a_change_of_mix_alone_is_said_to_be_one():
    table = raised(quiet(rate=200), CHANNEL == "till", 4)
    table = table.filter(
        (day(150) > DATE) | (CHANNEL != "till") | (pl.int_range(pl.len()) % 4 == 0)
    )
    [one] = (one for one in find_trends(table, target="amount"))
    assert (one["mix"], one["items"]) == ("channel", [])
    assert "new mix of channel" in one["text"]


def test_one_event_in_five_series_is_one_finding():
    step = 20 + 5 * (np.arange(200) >= 80)
    one = only(
        daily(
            step + noise(0, 200), **{name: step + noise(i, 200) for i, name in enumerate("abcd", 1)}
        )
    )
    assert {one["column"], *one["also"]} == {"value", *"abcd"}


def test_a_panel_by_every_fifth_year():
    rows = [
        {"country": f"C{i}", "year": year, "life": 40 + i + (year - 1952) / 3 + np.sin(i * year)}
        for i in range(20)
        for year in range(1952, 2008, 5)
    ]
    one = only(rows)
    assert (one["period"], one["start"], one["end"]) == ("5 years", "1952-01-01", "2007-01-01")


@pytest.mark.parametrize(
    ("columns", "time", "start"),
    [
        (lambda d: {"year": d.year, "month": d.month}, None, "2005-01-01"),
        (lambda d: {"year": d.year, "month": d.strftime("%B")}, None, "2005-01-01"),
        (lambda d: {"date": round(d.year + (d.month - 1) / 12, 2)}, None, "2005-01-01"),
        (lambda d: {"date": d + timedelta(27)}, None, "2005-01-01"),
        (lambda d: {"trial": (d.year - 2000) * 12 + d.month}, "trial", "61"),
    ],
)
def test_every_way_to_write_the_time(columns, time, start):
    months = [date(2000 + i // 12, i % 12 + 1, 1) for i in range(120)]
    values = 20 + 9 * (np.arange(120) >= 60) + noise(0, 120)
    found = find_trends(
        [{**columns(d), "level": x} for d, x in zip(months, values, strict=True)], time=time
    )
    assert [(one["form"], one["start"]) for one in found] == [("shift", start)]
    assert len(found.rows(0)) == 60


def test_a_date_and_an_hour_in_two_columns():
    hours = [datetime(2024, 3, 1) + timedelta(hours=i) for i in range(240)]
    table = {"day": [one.date() for one in hours], "hour": [one.hour for one in hours]}
    table["load"] = 50 + noise(0, 240) + 30 * (np.arange(240) == 110)
    one = only(table, time=["day", "hour"])
    assert one["text"].startswith("At 14:00 on 5 March 2024, load was ")
    assert (one["start"], one["end"]) == ("2024-03-05T14:00:00",) * 2


def test_the_users_period_is_used():
    one = only(raised(quiet(n_days=900), date(2022, 3, 1) <= DATE), period="month", form="shift")
    assert (one["period"], one["start"], one["end"]) == ("month", "2022-03-01", "2023-05-31")


def test_saved_findings_open_whole_and_draw_without_the_rows(tmp_path):
    found = find_trends(eventful(0))
    found.save(tmp_path / "found.json")
    again = offbeat.load(tmp_path / "found.json")
    assert again.to_polars().equals(found.to_polars())
    for place, one in enumerate(again):
        line, marks, *_ = again.plot(place).data
        assert list(line["y"]) == one["figures"]
        assert 0 < len(marks["y"]) <= len(line["y"])
    text = (tmp_path / "found.json").read_text()
    (tmp_path / "found.json").write_text(text.replace('"2021-', '"soon-'))
    with pytest.raises(offbeat.InputError, match="fields do not agree"):
        offbeat.load(tmp_path / "found.json")


def test_the_terminal_draws_the_series_and_marks_the_change(tmp_path, capsys):
    daily([10.0, 11] * 5 + [20, 21] * 5).write_csv(tmp_path / "a.csv")
    assert main(["trends", str(tmp_path / "a.csv")]) == 0
    assert "▁▂▁▂▁▂▁▂▁▂[▇█▇█▇█▇█▇█]" in capsys.readouterr().out


def test_a_scan_tells_a_change_and_not_its_echoes():
    table = raised(quiet(), day(99) == DATE, 30)
    found = offbeat.scan(table)
    assert [one["start"] for one in found if one["kind"] == "trends"] == [str(day(99))]
    assert not [
        one
        for one in found
        if one["kind"] == "outliers" and table["date"][one["row"] - 1] == day(99)
    ]


def test_a_scan_does_not_say_a_shift_or_an_outage_again_as_a_link_with_the_date():
    table = raised(quiet(), (SHOP == "York") & (day(200) <= DATE), 2)
    found = offbeat.scan(table.filter(~((SHOP == "Leeds") & DATE.is_between(day(28), day(55)))))
    assert {one["form"] for one in found if one["kind"] == "trends"} == {"shift", "gap"}
    assert not [one["text"] for one in found if one["kind"] != "trends" and "date" in one["text"]]


def test_known_changes_are_hidden_from_a_later_export_and_are_not_rechecked():
    table = raised(quiet(n_days=400), (SHOP == "York") & (day(100) <= DATE), 2)
    table = table.filter(~((SHOP == "Leeds") & DATE.is_between(day(340), day(355))))
    earlier = find_trends(table.filter(day(300) > DATE))
    assert [one["form"] for one in earlier] == ["shift"]
    assert [one["form"] for one in find_trends(table, known=earlier)] == ["gap"]
    with pytest.raises(offbeat.OptionError, match="their own dates"):
        offbeat.check(table, findings=earlier)


def test_a_stores_own_shift_is_not_lost_in_another_series_that_changed_that_day():
    is_later = day(120) <= DATE
    stores = pl.concat(
        daily(50 + noise(i, 200), visits=90 + noise(50 + i, 200)).with_columns(
            store=pl.lit(f"S{i}")
        )
        for i in range(30)
    ).with_columns(
        pl.col("value") * (1 + (is_later & (pl.col("store") == "S4")) / 2),
        pl.col("visits") * (1 + is_later),
    )
    found = {one["column"]: one["items"] for one in find_trends(stores)}
    assert found == {"value": ["store=S4"], "visits": []}
