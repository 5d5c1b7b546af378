"""Archives, partitioned folders, other encodings, and formats that are refused."""

import gzip
import sqlite3
import zipfile
from contextlib import closing

import pandas as pd
import polars as pl
import pytest

import offbeat
from offbeat import InputError
from tests.reading.views import counts, notes, rows

FRAME = pl.DataFrame({"kind": list("abab"), "n": [1, 2, 3, 4], "site": ["a b", "a b", "c/d", None]})


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def test_a_zip_of_one_data_file(tmp_path):
    files = {"out/a.csv": FRAME.write_csv(), "README.txt": "Hello", "__MACOSX/._a.csv": "\0"}
    assert rows(offbeat.read(zipped(tmp_path / "a.zip", files))) == rows(offbeat.read(FRAME))
    with pytest.raises(InputError, match=r"2 data files \('out/a\.csv', 'b\.csv'\)\. Unpack"):
        offbeat.read(zipped(tmp_path / "b.zip", files | {"b.csv": "a,b"}))


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_partitioned_folder(tmp_path, suffix):
    names = {"a b": "a%20b", "c/d": "c%2Fd", None: "__HIVE_DEFAULT_PARTITION__"}
    for (site,), part in FRAME.group_by("site"):
        (folder := tmp_path / "year=1999" / f"site={names[site]}").mkdir(parents=True)
        getattr(part.drop("site"), f"write_{suffix}")(folder / f"0.{suffix}")
    assert counts(offbeat.read(tmp_path / "year=1999")) == counts(offbeat.read(FRAME))
    assert counts(offbeat.read(tmp_path))["year=1999"] == 4


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["яблоки", "гречка", "сметана"]),
        ("gbk", ["苹果", "大米", "蔬菜", "啤酒"]),
        ("shift_jis", ["りんご", "ビール", "野菜"]),
        ("cp1252", ["£5", "£7"]),
        ("cp1252", ["€5"]),
        ("cp1252", ["café", "thé"]),
        ("cp949", ["커피", "사과", "우유"]),
        ("cp1250", ["mąka", "śliwki", "żółty ser"]),
        ("cp1254", ["yoğurt", "şeker", "fındık"]),  # noqa: RUF001
        ("cp1253", ["ψωμί", "γάλα", "τυρί"]),
    ],
)
def test_encodings(read_text, encoding, words):
    text = "kind;what\n" + "".join(f"{'ab'[n % 2]};{words[n % len(words)]}\n" for n in range(12))
    data = read_text(text.encode(encoding))
    assert data.source.equals(read_text(text).source)
    assert "(`encoding`)" in notes(data)


def test_databases_and_statistics_files_are_named(tmp_path, read_text):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.execute("create table t (a)")
    with pytest.raises(InputError, match=r"an SQLite database. Give the path"):
        read_text(gzip.compress((tmp_path / "a.db").read_bytes()), "a.db.gz")
    for version in (114, 118):
        pd.DataFrame({"a": [1]}).to_stata(tmp_path / "a.dta", version=version)
        with pytest.raises(InputError, match=r"a Stata file. Export"):
            offbeat.read(tmp_path / "a.dta")
    with pytest.raises(InputError, match=r"an SPSS file. Export"):
        read_text(b"$FL2@(#) IBM SPSS STATISTICS" + bytes(100), "a.sav")


@pytest.mark.parametrize(
    "line",
    [
        '10.0.0.{0} - - [01/Mar/2024:10:00:{0} +0000] "GET /a HTTP/1.1" 200 5',
        "Mar  1 10:00:{0} web sshd[{0}]: Failed password for root",
        "2024-03-01 10:00:{0},120 INFO [main] store.Orders: saved {0}",
        "[Fri Mar 01 10:00:{0} 2024] [error] no such file",
    ],
)
def test_a_raw_log_is_one_under_any_name(read_text, line):
    assert read_text("\n".join(map(line.format, range(10, 40)))).layout == "log"


def test_a_parsed_log_is_a_table(read_text):
    lines = [f"2024-03-01 10:00:{n},INFO,disk error {n % 3}" for n in range(10, 40)]
    assert len(read_text("\n".join(["at,level,text", *lines]))) == 30
    assert (
        len(read_text("".join(f"Order {123400 + n} error in milk,{n}\n" for n in range(30)))) == 30
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "ref,note\n" + "".join(f"R{n},came {n} days too late\n" for n in range(40)),
            "identifiers",
        ),
        ("order_id,item\n", "It has no baskets"),
        ("a,b\n?,?\n?,?\n", "empty or unknown"),
    ],
)
def test_nothing_to_mine_is_an_error(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=rf"nothing to mine in a\.csv.*{cause}"):
        offbeat.scan(tmp_path / "a.csv", header=True)
