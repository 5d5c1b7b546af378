"""Partitioned folders give on Spark what they give on one machine."""

import polars as pl
import pytest

import offbeat
from offbeat.spark import Paths
from tests.reading.views import counts

pytestmark = pytest.mark.xdist_group("spark")


@pytest.mark.parametrize(
    ("column", "name"), [("zip", "part-0.parquet"), ("_zip", "000000_0"), ("zip", "part-0.csv")]
)
def test_partition_values_stay_as_written(spark, tmp_path, column, name):
    values, part = ["02134", "2134", "1E3", "1000"], pl.DataFrame({"town": ["Ely", "Rye", "Ely"]})
    for value in [*values, "__HIVE_DEFAULT_PARTITION__"]:
        (folder := tmp_path / f"{column}={value}").mkdir()
        (part.write_csv if name.endswith("csv") else part.write_parquet)(folder / name)
    (folder / "000001_0").touch()
    (tmp_path / "_SUCCESS").touch()
    before = spark.conf.getAll
    expected = {"town=Ely": 10, "town=Rye": 5} | {f"{column}={one}": 3 for one in [*values, "?"]}
    assert counts(offbeat.read(Paths(tmp_path))) == counts(offbeat.read(tmp_path)) == expected
    assert spark.conf.getAll == before


def test_listed_events_and_objects(spark, tmp_path):
    events = [["open"], ["check", "approve"], [], ["check"]]
    lines = [[{"product": "tea", "qty": 1}], [{"product": "jam", "qty": 2}]] * 2
    frame = pl.DataFrame({"case": [1, 1, 2, 2], "event": events, "lines": lines})
    frame.with_columns(text=pl.col("event").list.join(";")).write_parquet(tmp_path / "a.parquet")
    for options in ({}, {"basket": "case", "item": "event"}, {"basket": "case", "item": "text"}):
        there, here = (offbeat.read(one, **options) for one in (Paths(tmp_path), tmp_path))
        assert counts(there) == counts(here)
        assert counts(there)["check" if options else "lines.product=tea"] == 2
