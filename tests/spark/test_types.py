"""Spark's types, and those of Parquet that Spark lacks, are read as on one machine."""

import uuid
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import offbeat
from offbeat.spark import Paths, write_scores
from tests.findings.test_disclosure import NEVER, PERSON, export, visits
from tests.spark.synthetic import on_spark, same_rows

pytestmark = [
    pytest.mark.xdist_group("spark"),
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas"),
]


def test_a_timestamp_is_at_the_clock_of_the_session(spark, configured, tmp_path):
    configured(**{"spark.sql.session.timeZone": "America/New_York"})
    frame = spark.sql(
        "select timestamp'2024-01-01 23:00' at, named_struct('at', timestamp'2024-01-01 22:00') s, "
        "interval 5 minutes wait, interval 2 months term, x'ff00' key"
    )
    data = offbeat.read(frame, missing="n/a")
    wanted = {"at.weekday=Monday", "at.hour=23", "s.at.hour=22", "wait=5 min", "key=0xff00"}
    assert wanted <= set(data.items.names)
    assert offbeat.find_itemsets(data).rows(0).first()["at"] == datetime(2024, 1, 1, 23)
    frame.select("at", "s").write.parquet(str(tmp_path / "saved"))
    assert same_rows(offbeat.read(Paths(tmp_path / "saved")), offbeat.read(tmp_path / "saved"))


@pytest.mark.parametrize("unit", ["us", "ns"])
def test_parquet_from_pandas(spark, tmp_path, unit):
    at = pd.date_range("2024-01-01 23:00", periods=30, freq="61min", unit=unit)
    frame = pd.DataFrame(
        {
            "at": at,
            "york": at.tz_localize("America/New_York"),
            "delhi": at.tz_localize("+05:30"),
            "grade": pd.Categorical([str(n % 15) for n in range(30)]),
            "size": pd.Categorical([n % 15 for n in range(30)]),
            "small": pd.array(range(200, 230), "uint8"),
        }
    )
    if unit == "ns":
        frame = frame.assign(wait=at - at[0], month=at.to_period("M"), clock=at.time)
    frame[frame["small"] % 7 > 0].to_parquet(tmp_path / "a.parquet")
    data = offbeat.read(Paths(tmp_path / "a.parquet"), missing="n/a")
    assert same_rows(data, offbeat.read(tmp_path / "a.parquet"))
    assert offbeat.find_itemsets(data).rows(0).count() > 0


def test_binary_keys_and_long_decimals(spark, tmp_path):
    keys = pa.array([uuid.UUID(int=2**127 + n // 2).bytes for n in range(200)], pa.binary(16))
    items = pa.array([Decimal(10**17 + n % 3) for n in range(200)], pa.decimal128(38, 0))
    for kind in (keys, pa.ExtensionArray.from_storage(pa.uuid(), keys)):
        pq.write_table(pa.table({"order_id": kind, "item": items}), tmp_path / "a.parquet")
        data = offbeat.read(Paths(tmp_path / "a.parquet"))
        assert (len(data), len(data.items)) == (100, 3)


def test_what_spark_cannot_read_is_named(spark, tmp_path):
    pq.write_table(pa.table({"big": pa.array([1], pa.decimal256(50, 0))}), tmp_path / "big.parquet")
    with pytest.raises(offbeat.InputError, match="column 'big'"):
        offbeat.read(Paths(tmp_path / "big.parquet"))
    for unit in ("ns", "us"):
        at = pa.array([datetime(2024, 1, 1, tzinfo=UTC) + timedelta(1)], pa.timestamp(unit))
        pq.write_table(pa.table({"at": at}), tmp_path / f"{unit}.parquet")
    with pytest.raises(offbeat.InputError, match="'at' is not of one type"):
        offbeat.read(Paths([tmp_path / "ns.parquet", tmp_path / "us.parquet"]))


def test_saved_files_hold_no_more_than_on_one_machine(spark, tmp_path):
    export(visits(0), tmp_path / "visits.csv")
    options = {"by": "card", "time": "at", "ignore": "secret"}
    data = offbeat.read(Paths(tmp_path / "visits.csv"), layout="table", ignore="secret")
    found = offbeat.scan(data, by="card", time="at", exclude="private")
    local = offbeat.scan(tmp_path / "visits.csv", exclude="private", **options)
    assert found.without_rows().sentences() == local.without_rows().sentences()
    assert NEVER not in found.to_json().lower()
    assert PERSON not in found.without_rows().to_json().lower()
    frame = on_spark(spark, visits(0).select("card", "at", "cost"))
    write_scores(frame, tmp_path / "scores", by="card", ignore="card")
    texts = pl.read_parquet(tmp_path / "scores/*.parquet")["text"].str.join().item()
    assert "rows with [account " in texts
    assert PERSON not in texts


def test_items_on_the_same_rows(spark):
    baskets = pl.DataFrame({"items": [[f"b{i}" for i in range(80)], ["tea"], ["jam"]] * 20})
    found, local = offbeat.find_rules(on_spark(spark, baskets)), offbeat.find_rules(baskets)
    assert (found.sentences(), found.notes) == (local.sentences(), local.notes)
    assert found.notes[0].startswith("80 items")
