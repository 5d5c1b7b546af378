"""Folders as Hive and Spark leave them, and the Parquet that other programs write."""

import polars as pl
import pytest

import offbeat
from tests.reading.views import counts

PART = pl.DataFrame({"town": ["Ely", "Rye"]})


def written(root, *names):
    for name in names:
        (root / name).parent.mkdir(exist_ok=True)
        PART.write_parquet(root / name)
    return root


def test_parquet_that_leaves_out_its_histogram_of_levels(tmp_path):
    """Polars does, for a flat column. PyArrow 19.0.0 takes such a file for damaged."""
    assert counts(offbeat.read(written(tmp_path, "a.parquet"))) == {"town=Ely": 1, "town=Rye": 1}


@pytest.mark.parametrize("column", ["zip", "_zip"])
@pytest.mark.parametrize("names", [("000000_0", "000000_0"), ("part-0.parquet", "000000_0_copy_1")])
def test_partitions(tmp_path, column, names):
    written(tmp_path, f"{column}=02134/{names[0]}", f"{column}=2134/{names[1]}", "_temporary/0")
    for name in ("_SUCCESS", "README", f"{column}=2134/README", f"{column}=2134/.000000_0.crc"):
        (tmp_path / name).write_text("no data")
    (tmp_path / f"{column}=2134/000001_0").touch()
    expected = {"town=Ely": 2, "town=Rye": 2, f"{column}=02134": 2, f"{column}=2134": 2}
    assert counts(offbeat.read(tmp_path)) == expected


def test_parts_with_no_suffix_and_no_partitions(tmp_path):
    assert len(offbeat.read(written(tmp_path, "000000_0", "000001_0"))) == 4


def test_beside_named_data_a_bare_name_is_passed_over(tmp_path):
    (written(tmp_path, "a.parquet") / "Makefile").write_text("all:\n")
    assert len(offbeat.read(tmp_path)) == 2
