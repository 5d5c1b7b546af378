"""Declared types keep their values."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest

import offbeat
from tests.reading.views import counts, kinds, notes

UUID = "045522b0-06f1-49a3-a73b-ecf024c7dc73"
LONG = "12345678901234567890.12"
# A type's name, two cells as SQL writes them, and the cells that are read.
SHARED = {
    "text": ("007", "7", ["007", "7"]),
    "boolean": ("true", "false", [True, False]),
    "bigint": (2**63 - 1, 1, [2**63 - 1, 1]),
    "numeric(22,2)": (LONG, "0.1", [Decimal(LONG), Decimal("0.1")]),
    "date": ("2024-02-29", "infinity", [date(2024, 2, 29), None]),
    "timestamp": ("2024-01-01 23:30", "-infinity", [datetime(2024, 1, 1, 23, 30), None]),
    "timestamptz": (
        "2024-01-01 03:30:00+02",
        "infinity",
        [datetime(2024, 1, 1, 1, 30, tzinfo=UTC), None],
    ),
    "time": ("09:30", "24:00", ["09:30:00", "24:00:00"]),
    "timetz": ("09:30:00+02", "09:30:00+03", ["09:30:00+02", "09:30:00+03"]),
    "interval": ("1 month 2 hours", "-1.5 seconds", [timedelta(30, 7200), timedelta(0, -1.5)]),
    "uuid": (UUID, UUID.upper(), [UUID, UUID]),
    "json": ('{"a": 1}', "[]", ['{"a": 1}', "[]"]),
    "bytea": (r"\xff", "tea", ["0xff", "tea"]),
}


def read_cells(make, types, *before):
    columns = ", ".join(f'"{name}" {name}' for name in types)
    rows = (", ".join(f"'{own[row]}'" for own in types.values()) for row in (0, 1))
    inserts = (f"INSERT INTO t VALUES ({row})" for row in rows)
    data = offbeat.read(make(*before, f"CREATE TABLE t ({columns})", *inserts), layout="table")
    assert data.source.to_dict(as_series=False) == {name: own[2] for name, own in types.items()}
    return data


def test_the_types_of_both(typed_database):
    types = SHARED | {"grade": ("aa", "AA", ["aa", "AA"])}
    data = read_cells(typed_database, types, "CREATE TYPE grade AS ENUM ('aa', 'AA')")
    assert {"grade=aa", "grade=AA"} <= counts(data).keys()
    assert "Times are in UTC in 'timestamptz'." in notes(data)


def test_every_type_may_have_no_rows(typed_database):
    columns = ", ".join(f'"{name}" {name}' for name in SHARED)
    assert offbeat.read(typed_database(f"CREATE TABLE t ({columns})")).source.columns == [*SHARED]


@pytest.mark.xdist_group("postgresql")
def test_postgresql(postgresql):
    types = {
        "numeric": ("1.234", "NaN", [Decimal("1.234"), None]),
        "decimal": ("1e40", "1", [str(10**40), "1"]),
        "money": ("1.50", "2", [Decimal("1.5"), 2]),
        "price": ("1.5", "2", [Decimal("1.5"), 2]),
        "char(3)": ("a", "abc", ["a", "abc"]),
        "int4range": ("[1,3)", "empty", ["[1,3)", "empty"]),
        "point": ("(1,2)", "(3,4)", ["(1,2)", "(3,4)"]),
        "int[]": ("{1,2}", "{}", [[1, 2], []]),
        "uuid[]": (f"{{{UUID}}}", "{NULL}", [[UUID], [None]]),
    }
    read_cells(postgresql, types, "CREATE DOMAIN price AS numeric(5,2)")


def test_duckdb(duckdb):
    types = {
        "hugeint": (2**127 - 1, 1, [str(2**127 - 1), "1"]),
        "bit": ("101", "0", ["101", "0"]),
        "int[]": ("[1,2]", "[]", [[1, 2], []]),
        "date[]": ("[infinity]", "[2024-01-01]", [["infinity"], ["2024-01-01"]]),
    }
    read_cells(duckdb, types)


def test_sqlite_dates_and_booleans(sqlite):
    at = "'2024-03-01 18:05:00'"
    stored = f"{at}, julianday({at}), strftime('%s', {at}), strftime('%s', {at}) * 1000"
    place = sqlite(
        "CREATE TABLE t (a DATETIME, b datetime, c TIMESTAMP, d DATE, e DATE, f BOOLEAN, g BOOL)",
        f"INSERT INTO t VALUES ({stored}, {at}, 1, 1), ({stored}, strftime('%s', {at}), 0, 2)",
    )
    data = offbeat.read(place, query="SELECT * FROM t", layout="table")
    assert data.table.select(*"abcde").rows() == [(datetime(2024, 3, 1, 18, 5),) * 5] * 2
    assert data.source.select("f", "g").rows() == [(True, 1), (False, 2)]
    assert kinds(data)["f"] == "category"


@pytest.mark.parametrize("batch", [1, 10])
def test_sqlite_loses_nothing_of_mixed_columns(sqlite, monkeypatch, batch):
    monkeypatch.setattr("offbeat.reading.databases.sqlite.ROWS", batch)
    big = 2**53 + 1
    place = sqlite(
        "CREATE TABLE t (a integer, b, c, d, e)",
        f"INSERT INTO t VALUES (1, 1, {big}, NULL, NULL), ('many', 2.5, 0.5, NULL, NULL), "
        "(x'ff', NULL, 1, 4, NULL)",
    )
    assert offbeat.read(place, layout="table").source.to_dict(as_series=False) == {
        "a": ["1", "many", "0xff"],
        "b": [1, 2.5, None],
        "c": [str(big), "0.5", "1"],
        "d": [None, None, 4],
        "e": [None] * 3,
    }
