import csv
import json
import math
import signal
import subprocess
import sys

import polars as pl
import pytest

import offbeat
from offbeat.findings import tables
from tests.findings import synthetic


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_infinite_conviction_survives_every_format(tmp_path):
    found = synthetic.shop_rules()
    expected = found.to_polars()["conviction"].to_list()
    assert math.inf in expected
    for name in ("f.csv", "f.json", "f.PARQUET"):
        found.save(tmp_path / name)
    assert [float(row["conviction"]) for row in read_csv(tmp_path / "f.csv")] == expected
    assert offbeat.load(tmp_path / "f.json").to_polars()["conviction"].to_list() == expected
    assert pl.read_parquet(tmp_path / "f.PARQUET").equals(found.to_polars())


def test_lists_of_items_survive_csv(tmp_path):
    found = synthetic.hostile_rules()
    found.save(tmp_path / "f.csv")
    saved = [json.loads(row["antecedent"]) for row in read_csv(tmp_path / "f.csv")]
    assert saved == [finding["antecedent"] for finding in found]
    assert ['<b>x</b>=a, "b" = c'] in saved


@pytest.mark.parametrize("item", ["=1+1", "+A1", "-A1", "@SUM(A1)", "'=x"])
def test_a_formula_is_marked_as_text_in_a_way_that_can_be_undone(item, tmp_path):
    baskets = [["bread", item]] * 27 + [["bread", "jam"]] * 3 + [["tea"]] * 20
    offbeat.find_anomalies(baskets).save(tmp_path / "f.csv")
    (row,) = read_csv(tmp_path / "f.csv")
    assert (row["usual"], row["anomaly"]) == ("'" + item, "jam")
    offbeat.find_itemsets([[item]], min_count=1).save(tmp_path / "f.csv")
    assert read_csv(tmp_path / "f.csv")[0]["text"].startswith("'" + item)


def test_csv_leaves_the_picture_out(tmp_path):
    found = offbeat.find_outliers(synthetic.clinic(), method="statistical")
    found.save(tmp_path / "f.csv")
    row = read_csv(tmp_path / "f.csv")[0]
    assert set(found[0]) - set(row) == {"peers", "more_peers"}
    assert json.loads(row["reasons"]) == found[0]["reasons"]


@pytest.mark.parametrize("name", ["f.csv", "f.json", "f.parquet", "f.html"])
def test_an_interrupted_save_leaves_the_old_file(name, tmp_path, monkeypatch):
    found, described = synthetic.shop_rules(), tables.described
    (tmp_path / name).write_text("old")

    def interrupted(found, section, start, length):
        if length > 1:
            raise KeyboardInterrupt
        return described(found, section, start, length)

    monkeypatch.setattr(tables, "described", interrupted)
    with pytest.raises(KeyboardInterrupt):
        found.save(tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "old"}


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(0o600)
    link.symlink_to(real)
    synthetic.shop_rules().save(link)
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600
    assert len(read_csv(real)) == 6


@pytest.mark.parametrize("source", ["data/sales.csv", "data"])
def test_the_input_is_not_overwritten(source, tmp_path):
    path = tmp_path / "data" / "sales.csv"
    path.parent.mkdir()
    synthetic.clinic(100).write_csv(path)
    before = path.read_bytes()
    found = offbeat.find_itemsets(tmp_path / source, top=3)
    with pytest.raises(offbeat.OptionError, match="input"):
        found.save(path)
    assert path.read_bytes() == before
    for _ in range(2):  # a namesake that holds findings is no input
        found.save(tmp_path / "sales.csv")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("f.docx", "must end in .csv"), ("no/f.csv", "no folder"), ("folder.csv", "not a plain file")],
)
def test_a_path_that_cannot_be_written_is_named(name, cause, tmp_path):
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(offbeat.OptionError, match=cause) as error:
        synthetic.shop_rules().save(tmp_path / name)
    assert str(error.value).count("Cannot write") == 1
    assert not str(error.value).endswith("..")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_while_saving_leaves_only_the_old_file(tmp_path, name):
    (tmp_path / "f.csv").write_text("old")
    script = (
        f"import os, signal, offbeat; signal.signal(signal.{name}, signal.SIG_DFL);"
        f"os.fsync = lambda _: signal.raise_signal(signal.{name});"
        "offbeat.find_itemsets([['a']]).save('f.csv')"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -getattr(
        signal, name
    )
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"f.csv": "old"}
