"""Times with a zone are instants on Spark too, and other written values are read alike."""

import pandas as pd
import polars as pl
import pytest

import offbeat
from offbeat.spark import Paths
from tests.reading.test_zones import BERLIN, INDIA, YORK, as_written, messages
from tests.spark.synthetic import on_spark, same_rows

pytestmark = [
    pytest.mark.xdist_group("spark"),
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas"),
]
IN_ORDER = ["received is never before sent, with no exception in 300 rows."]


def constraints(source):
    return [one["text"] for one in offbeat.find_constraints(source)]


def test_parquet_and_text_in_two_zones(spark, tmp_path):
    pd.DataFrame(messages(INDIA, YORK)).to_parquet(tmp_path / "a.parquet")
    assert constraints(Paths(tmp_path / "a.parquet")) == IN_ORDER
    texts = as_written(messages(BERLIN, YORK))
    data = offbeat.read(on_spark(spark, texts))
    assert same_rows(data, offbeat.read(texts))
    assert offbeat.check(data, "received>sent")[0]["count"] == 300
    assert offbeat.check(data, "sent.weekday=Friday -> received<2024-10-26")[0]["count"] == 78


@pytest.mark.parametrize(("zone", "hour"), [("Europe/Berlin", "02"), ("GMT+8", "08")])
def test_timestamps_are_instants_at_the_clock_of_the_session(spark, configured, zone, hour):
    configured(**{"spark.sql.session.timeZone": zone})
    frame = on_spark(spark, as_written(messages(BERLIN, YORK)))
    frame = frame.select(*(frame[name].cast("timestamp") for name in frame.columns))
    assert offbeat.check(frame, "received>sent")[0]["count"] == 300
    assert f"sent.hour={hour}" in offbeat.read(frame.limit(1)).items.names


def test_months_durations_and_marks_are_read_as_on_one_machine(spark):
    table = pl.DataFrame(
        {
            "period": [f"{2020 + n // 12}-{n % 12 + 1:02}" for n in range(60)],
            "day": ["3 listopada 2024"] * 59 + ["3 rujna 2024"],
            "run": [f"{n // 2}:05:00" for n in range(60)],
            "output": [f"{400 + 7 * n}{'*' * (n > 55)}" for n in range(60)],
        }
    )
    data = offbeat.read(on_spark(spark, table))
    assert [one.kind for one in data.columns] == ["date", "date", "number", "number"]
    assert same_rows(data, offbeat.read(table))
