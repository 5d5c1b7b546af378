"""Sequences give the same findings over partitions as on one machine."""

import polars as pl
import pytest

import offbeat
from offbeat.spark import Paths, write_findings
from tests.sequences import synthetic

pytestmark = pytest.mark.xdist_group("spark")


@pytest.fixture(scope="module")
def logs():
    return [*synthetic.orders(900, 12), ["login", "open"]]


def same(found, expected):
    assert len(expected)
    assert found.to_polars().equals(expected.to_polars())


def test_lists(spark, logs, tmp_path):
    frame = spark.createDataFrame([(log,) for log in logs], "items array<string>").coalesce(3)
    there, here = (offbeat.read(one, layout="sequences") for one in (frame, logs))
    assert there.chunks.rdd.getNumPartitions() > 1
    for find in (offbeat.find_motifs, offbeat.find_outliers, offbeat.find_anomalies):
        same(found := find(there), expected := find(here))
    assert sorted(row.positions for row in found.rows(0).collect()) == sorted(
        expected.rows(0)["positions"].to_list()
    )
    same(offbeat.check(there, expected), offbeat.check(here, expected))
    with pytest.raises(offbeat.OptionError, match="of sequences"):
        write_findings(there, tmp_path / "out", "anomalies", min_count=9)


def test_scattered_lines(spark, logs, configured):
    configured(taskSize=40_000)
    lines = [(f"c{n}", event, i) for n, log in enumerate(logs) for i, event in enumerate(log)]
    lines = pl.DataFrame(lines, ["case", "event", "step"], orient="row").sort(-pl.col("step"))
    roles = {"basket": "case", "item": "event", "order": "step"}
    there = spark.createDataFrame(lines.to_arrow())
    same(offbeat.find_anomalies(there, **roles), offbeat.find_anomalies(lines, **roles))


def test_fasta_files(spark, tmp_path):
    for i in range(3):
        genome = synthetic.with_word(synthetic.bases(20_000 + i, i), "TTGCAGA", 40)
        (tmp_path / f"{i}.fa").write_text(synthetic.fasta([genome]))
    same(*(offbeat.find_motifs(one, both_strands=True) for one in (Paths(tmp_path), tmp_path)))
