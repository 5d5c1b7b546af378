"""Spark Connect is refused as that, before anything is started or dialled."""

import pytest

import offbeat
from offbeat.cli import main
from offbeat.spark import Paths

sql = pytest.importorskip("pyspark.sql", exc_type=ImportError)


@pytest.fixture(autouse=True)
def _no_session(monkeypatch, tmp_path):
    monkeypatch.setattr(sql.SparkSession.Builder, "getOrCreate", lambda _: pytest.fail("dialled"))
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))  # a client of Spark Connect has no Java


@pytest.mark.parametrize(
    ("name", "value", "cure"),
    [
        ("SPARK_REMOTE", "sc://127.0.0.1", "SPARK_REMOTE"),
        ("SPARK_CONNECT_MODE_ENABLED", "1", "classic session"),
        ("SPARK_API_MODE", "connect", "SPARK_API_MODE=classic"),
    ],
)
def test_by_the_environment(monkeypatch, name, value, cure):
    monkeypatch.setenv(name, value)
    with pytest.raises(offbeat.OptionError, match=f"Spark Connect.*{cure}"):
        offbeat.read(Paths("a.csv"))


def test_by_the_master(capsys):
    assert main(["scan", "a.csv", "--engine", "spark", "--master", "sc://127.0.0.1"]) == 2
    assert "Spark Connect. --master sc://127.0.0.1" in capsys.readouterr().err


def test_a_frame():
    kind = type("DataFrame", (sql.DataFrame,), {"__module__": "pyspark.sql.connect.dataframe"})
    with pytest.raises(offbeat.InputError, match="Spark Connect"):
        offbeat.scan(object.__new__(kind))
