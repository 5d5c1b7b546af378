"""Times with a zone are compared as instants, and otherwise read as their clocks show them."""

from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pandas as pd
import polars as pl
import pytest

import offbeat
from offbeat import OptionError
from offbeat.data.items import gap
from offbeat.outliers.features import date_parts, features_of
from tests.reading.views import counts

BERLIN, YORK = ZoneInfo("Europe/Berlin"), ZoneInfo("America/New_York")
INDIA, BRAZIL = timezone(timedelta(hours=5.5)), timezone(timedelta(hours=-3))
# Berlin's clocks go back at 01:00 UTC on the 27th.
SENT = [datetime(2024, 10, 25, tzinfo=UTC) + timedelta(minutes=17 * n) for n in range(300)]
MINUTES = [20 + n * 7 % 30 for n in range(300)]


def messages(sender, receiver):
    received = (at + timedelta(minutes=n) for at, n in zip(SENT, MINUTES, strict=True))
    return {
        "sent": [at.astimezone(sender) for at in SENT],
        "received": [at.astimezone(receiver) for at in received],
    }


def as_written(columns, write=datetime.isoformat):
    return pl.DataFrame({name: list(map(write, times)) for name, times in columns.items()})


@pytest.mark.parametrize("zones", [(BERLIN, YORK), (BERLIN, BERLIN), (INDIA, BRAZIL), (UTC, YORK)])
@pytest.mark.parametrize("form", ["frame", "parquet", "iso", "mail", "objects"])
def test_order_and_gaps_go_by_instants(zones, form, tmp_path):
    columns = messages(*zones)
    source = pd.DataFrame(columns)
    if form == "parquet":
        source.to_parquet(source := tmp_path / "a.parquet")
    elif form == "objects":
        source = columns
    elif form != "frame":
        source = as_written(columns, datetime.isoformat if form == "iso" else format_datetime)
    data = offbeat.read(source)
    assert offbeat.check(data, "received>sent")[0]["verdict"] == "holds"
    texts = [one["text"] for one in offbeat.find_constraints(data)]
    assert texts == ["received is never before sent, with no exception in 300 rows."]
    assert (gap(data.table, "received", "sent") / 60).round().to_list() == MINUTES
    assert data.table["sent"].to_list() == [at.replace(tzinfo=None) for at in columns["sent"]]


def test_zones_may_be_written_as_names():
    source = as_written(messages(BERLIN, YORK), lambda at: f"{at:%d %b %Y %I:%M %p %Z}")
    assert offbeat.check(source, "received>sent")[0]["verdict"] == "holds"


def test_a_breach_shows_the_offsets_that_make_it_one():
    source = {"left": ["2024-05-01T10:00-04:00"], "landed": ["2024-05-01T12:00+02:00"]}
    text = offbeat.check(source, "landed>=left")[0]["text"]
    assert "landed 2024-05-01 12:00+02:00 and left 2024-05-01 10:00-04:00" in text


def test_midnight_keeps_its_weekday_and_is_a_whole_day_in_its_own_zone():
    days = [datetime(2024, 1, 1, tzinfo=BERLIN) + timedelta(weeks=n) for n in range(40)]
    paid = [(day + timedelta(minutes=30)).astimezone(YORK) for day in days]
    data = offbeat.read(as_written({"booked": days, "paid": paid}))
    assert counts(data)["booked.weekday=Monday"] == counts(data)["paid.weekday=Sunday"] == 40
    assert offbeat.check(data, "paid=booked")[0]["verdict"] == "holds"


def test_a_time_with_no_zone_is_held_against_the_other_clock():
    source = {"due": ["2024-05-01 10:00"], "done": ["2024-05-01T10:00+09:00"]}
    assert offbeat.check(source, "done=due")[0]["verdict"] == "holds"


def test_the_hour_that_comes_twice_is_no_duplicate():
    hours = [(SENT[0] + timedelta(hours=n)).astimezone(BERLIN) for n in range(400)]
    assert not len(offbeat.find_constraints(as_written({"at": hours})))
    [found] = offbeat.find_constraints(as_written({"at": [*hours, hours[5]]}))
    assert found["text"].startswith("at is unique, except in 2 of 401 rows")


def test_files_in_different_zones_keep_their_instants(tmp_path):
    paths = [tmp_path / "a.parquet", tmp_path / "b.parquet"]
    for path, zones in zip(paths, [(BERLIN, YORK), (YORK, UTC)], strict=True):
        pd.DataFrame(messages(*zones)).to_parquet(path)
    assert offbeat.check(tmp_path, "received>sent")[0]["count"] == 600


def test_a_users_time_with_an_offset_is_an_instant():
    source = as_written(messages(INDIA, BERLIN))
    [found] = offbeat.check(source, "sent<2024-10-25T01:00Z -> received<2024-10-26")
    assert found["count"] == 4
    data = offbeat.read(source, cuts={"sent": "2024-10-25T01:00Z"})
    assert counts(data)["sent<=2024-10-25T06:30:00"] == 4
    with pytest.raises(OptionError, match="several offsets"):
        offbeat.check(source, "received<2024-10-27T02:30+01:00 -> sent<2024-10-28")


def test_events_are_in_the_order_of_their_instants():
    at = ["2024-05-01T12:00+02:00", "2024-05-01T07:00-04:00", "2024-05-01T11:30Z"]
    log = {"case": ["c"] * 3, "event": ["a", "b", "c"], "at": at}
    data = offbeat.read(log, basket="case", item="event", order="at")
    assert data.items.names.gather(data.sequences[0]).to_list() == ["a", "b", "c"]


def test_a_formula_subtracts_instants():
    hours = [5 + n * 37 % 500 for n in range(300)]
    ends = [(at + timedelta(hours=n)).astimezone(YORK) for at, n in zip(SENT, hours, strict=True)]
    table = {"start": [at.astimezone(BERLIN) for at in SENT], "end": ends, "hours": hours}
    [found] = (one for one in offbeat.find_constraints(table) if one["form"] == "formula")
    assert (found["count"], found["broken_count"]) == (300, 0)


def test_a_burst_across_zones_is_timed_by_instants_and_told_by_its_first_clock():
    usual = [SENT[0] + timedelta(days=day, hours=12) for day in range(60)]
    rows = [(f"c{card}", at.astimezone(BERLIN)) for card in range(20) for at in usual]
    zones = [timezone(timedelta(hours=hours)) for hours in (2, -9, 11, -5, 6, -2, 9, -11)]
    start = datetime(2024, 11, 10, 17, tzinfo=UTC)
    rows += [("c0", (start + timedelta(minutes=n)).astimezone(zones[n])) for n in range(8)]
    table = {"card": [card for card, _ in rows], "at": [at.isoformat() for _, at in rows]}
    reasons = str([one["reasons"] for one in offbeat.find_outliers(table, by="card", time="at")])
    assert "8 rows with card 'c0' " in reasons
    assert "7 minutes, from 2024-11-10 19:00+02:00 to 2024-11-10 06:07-11:00" in reasons


def test_a_month_has_no_weekday_to_be_odd():
    data = offbeat.read({"period": [f"2024-{month:02}" for month in range(1, 13)]})
    assert date_parts(data.table, features_of(data.table, data.columns, data.schema)) == []


def test_arff_keeps_the_offsets_of_its_dates(read_text):
    header = [f'@attribute {name} date "yyyy-MM-dd HH:mmZ"' for name in ("left", "landed")]
    lines = ["@relation r", *header, "@data", '"2024-05-01 12:00+0200","2024-05-01 10:00-0400"']
    data = read_text("\n".join(lines), "a.arff")
    assert offbeat.check(data, "landed>left")[0]["verdict"] == "holds"
