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
@pytest.mark.parametrize("form", ["frame", "parquet", "iso", "mail"])
def test_order_and_gaps_go_by_instants(zones, form, tmp_path):
    columns = messages(*zones)
    source = pd.DataFrame(columns)
    if form == "parquet":
        source.to_parquet(source := tmp_path / "a.parquet")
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
    assert found["text"].startswith("at is unique, except in 2 rows")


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
