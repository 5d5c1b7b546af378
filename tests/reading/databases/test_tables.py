"""What is read of a database, and what is refused."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import offbeat
from offbeat import InputError, LimitError, OptionError
from offbeat.reading import limits
from offbeat.reading.databases import fetching

BOOKINGS = Path(__file__).parents[3] / "examples/bookings.csv"
ORDERS = (
    "CREATE TABLE orders (town text, n integer)",
    "INSERT INTO orders VALUES ('Ely', 1), ('Rye', 2), ('Ely', 3)",
)
COUNTING = "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r {}) SELECT {} FROM r"


def test_a_table_gives_the_findings_of_its_export(database, tmp_path):
    frame = pl.read_csv(BOOKINGS, try_parse_dates=True, infer_schema_length=None)[::2]
    frame = frame.with_columns(pl.col("cancelled") == "yes", pl.col("price", "total") / 4)
    frame.write_csv(tmp_path / "export.csv")
    types = {
        pl.Int64: "integer",
        pl.Float64: "numeric(9,2)",
        pl.Date: "date",
        pl.Boolean: "boolean",
    }
    columns = ", ".join(f'"{name}" {types.get(of, "text")}' for name, of in frame.schema.items())

    def literal(cell):
        return "NULL" if cell is None else str(cell) if isinstance(cell, bool) else f"'{cell}'"

    rows = ", ".join(f"({', '.join(map(literal, row))})" for row in frame.rows())
    place = database(f"CREATE TABLE bookings ({columns})", f"INSERT INTO bookings VALUES {rows}")
    found, exported = (offbeat.scan(one) for one in (place, tmp_path / "export.csv"))
    assert len(exported) >= 3
    assert [one["text"].lower() for one in found] == [one["text"].lower() for one in exported]


def test_tables_are_found_by_name_or_listed(database):
    place = database(
        *ORDERS,
        'CREATE TABLE "Odd ""one"".x" AS SELECT 7 AS a',
        "CREATE VIEW ely AS SELECT * FROM orders WHERE town = 'Ely'",
    )
    for name, height in {"ORDERS": 3, "ely": 2, 'Odd "one".x': 1, '"Odd ""one"".x"': 1}.items():
        assert offbeat.read(place, table=name).n_rows == height
    listed = """Its tables and views: 'Odd "one".x', 'ely', 'orders'."""
    for name, cause in {None: "Choose what", "order": "Did you mean 'orders'"}.items():
        with pytest.raises(InputError, match=f"{cause}.*{listed}"):
            offbeat.read(place, table=name)


def test_a_schema_tells_tables_apart(typed_database):
    more = (f"CREATE TABLE sales.{name} AS SELECT 7 AS a" for name in ("orders", "leads"))
    place = typed_database(*ORDERS, "CREATE SCHEMA sales", *more)
    for name, height in {"orders": 3, "sales.orders": 1, "leads": 1}.items():
        assert offbeat.read(place, table=name).n_rows == height
    with pytest.raises(InputError, match=r"'orders', 'sales\.leads', 'sales\.orders'"):
        offbeat.read(place)


def test_a_query_keeps_its_order_and_its_repeated_names(database):
    place = database(*ORDERS)
    for end in ("", " ; ", " -- last", "; -- last\n"):
        data = offbeat.read(place, query=f"SELECT n, town, n FROM orders ORDER BY 1 DESC{end}")
        assert data.source.rows() == [(3, "Ely", 3), (2, "Rye", 2), (1, "Ely", 1)]
    with pytest.raises(InputError, match=r"says: .*colour"):
        offbeat.read(place, query="SELECT colour FROM orders")


def test_nothing_is_written(database, tmp_path):
    place, out = database(*ORDERS), tmp_path / "out"
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for query in (
        "DELETE FROM orders RETURNING n",
        "SELECT 1; DROP TABLE orders",
        "SET default_transaction_read_only = off; DELETE FROM orders",
        "WITH gone AS (DELETE FROM orders RETURNING n) SELECT * FROM gone",
        "SELECT * INTO other FROM orders",
        "SELECT 1) q; COMMIT; DELETE FROM orders; SELECT * FROM (SELECT 1",
        f"COPY orders TO '{out}'",
        f"ATTACH '{out}' AS other",
        f"VACUUM INTO '{out}'",
    ):
        with pytest.raises(InputError, match="one SELECT statement"):
            offbeat.read(place, query=query)
    assert offbeat.read(place).n_rows == 3
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_duckdb_keeps_to_its_file(duckdb, tmp_path):
    place = duckdb(*ORDERS)
    with pytest.raises(InputError, match="disabled"):
        offbeat.read(place, query=f"FROM '{BOOKINGS}'")
    query = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'"
    assert offbeat.read(place, query=query).source["value"].to_list() == ["false", "false"]


def test_sqlite_with_a_log_is_read_whole_and_gains_no_file(sqlite, tmp_path, monkeypatch):
    place = sqlite("PRAGMA journal_mode = wal", *ORDERS)
    assert offbeat.read(place).n_rows == 3
    assert list(tmp_path.iterdir()) == [Path(place)]
    with closing(sqlite3.connect(place)) as writer:
        writer.executescript(ORDERS[1])
        assert offbeat.read(place).n_rows == 6

    def write(*_):
        with closing(sqlite3.connect(place)) as writer:
            writer.executescript(ORDERS[1])

    monkeypatch.setattr(limits, "check_memory", write)
    with pytest.raises(InputError, match="changed while it was read"):
        offbeat.read(place)


def test_no_rows_are_told_as_in_a_file(database, command):
    status, said = command("scan", database(ORDERS[0]))
    assert status == 2
    assert "nothing to mine in orders of" in said
    assert said.endswith("It has no rows.")


def test_the_memory_limit(database, monkeypatch):
    place = database(*ORDERS)
    monkeypatch.setattr(limits, "ALWAYS_FITS", 0)
    # The database's own work has room, and ours has little.
    monkeypatch.setattr("offbeat.reading.databases.duck.available_memory", lambda: 10**9)
    monkeypatch.setattr(limits, "available_memory", lambda: 100_000)
    short, long = (COUNTING.format("WHERE i < 200", f"'{'x' * size}' AS a") for size in (1, 1000))
    assert offbeat.read(place, query=short).n_rows == 200
    with pytest.raises(LimitError, match="fewer rows"):
        offbeat.read(place, query=long)
    monkeypatch.setattr(fetching, "closing", None)  # so that any fetch would fail
    with pytest.raises(LimitError, match="fewer rows"):
        offbeat.read(place, query=COUNTING.format("", "i"))


@pytest.mark.parametrize(("kind", "name"), [("sqlite", "SQLite"), ("duckdb", "DuckDB")])
def test_damage_is_named(kind, name, request, tmp_path):
    rows = COUNTING.format("WHERE i < 3000", "i, 'row ' || i AS text")
    whole = Path(request.getfixturevalue(kind)(f"CREATE TABLE t AS {rows}")).read_bytes()
    half, path = len(whole) // 2, tmp_path / f"bad.{kind}"
    for content in (whole[:4096], whole[:half], whole[:half] + bytes(half), bytes(20) + whole[20:]):
        path.write_bytes(content)
        with pytest.raises(InputError, match=f"bad.{kind}: It is a damaged {name} database"):
            offbeat.read(path)


def test_options_that_cannot_apply(sqlite, tmp_path):
    place = sqlite(*ORDERS)
    for source in (BOOKINGS, {"a": [1, 2]}):
        with pytest.raises(OptionError, match="`table` is for a database"):
            offbeat.read(source, table="orders")
    with pytest.raises(OptionError, match="already read"):
        offbeat.scan(offbeat.read(place), table="orders")
    with pytest.raises(OptionError, match="not both"):
        offbeat.read(place, table="orders", query="SELECT 1")
    with pytest.raises(OptionError, match="takes text"):
        offbeat.read(place, query=" ")
    with pytest.raises(InputError, match="There is no file"):
        offbeat.read(tmp_path / "absent.duckdb", table="orders")
    assert not (tmp_path / "absent.duckdb").exists()


def test_the_options_go_to_the_sources_that_are_databases(sqlite, tmp_path, command):
    one, other = (sqlite(*ORDERS, "CREATE TABLE more (a)") for _ in range(2))
    export = tmp_path / "orders.csv"
    export.write_text("town,n\nEly,1\nRye,2\n")
    assert offbeat.read([one, export, other], table="orders").n_rows == 8
    for new, old, n_new, n_old in ((one, export, 3, 2), (export, one, 2, 3), (one, other, 3, 3)):
        assert offbeat.compare(new, baseline=old, table="orders").data["rows"] == n_new + n_old
        assert offbeat.find_outliers(new, baseline=old, table="orders").data["rows"] == n_new
    status, said = command("compare", export, "--baseline", export, "--table", "orders")
    assert (status, "--table is for a database" in said) == (2, True)


def test_saved_findings_hold_no_query_and_apply_to_a_file(sqlite, tmp_path, command):
    place, query = sqlite(*ORDERS), "SELECT * FROM orders WHERE town <> 'Zelda'"
    for saved in (tmp_path / "found.html", tmp_path / "found.json"):
        assert command("itemsets", place, "--all", "--query", query, "-o", saved)[0] == 0
        assert "Zelda" not in saved.read_text("utf-8")
    assert json.loads(saved.read_bytes())["data"]["name"].startswith("a query of shop")
    (tmp_path / "new.csv").write_text("town,n\nEly,1\nEly,3\n")
    assert command("check", tmp_path / "new.csv", "--findings", saved)[0] == 0
    assert command("check", place, "--table", "orders", "--findings", saved)[0] == 0


def test_a_missing_driver_names_its_extra(monkeypatch, tmp_path):
    for module in ("duckdb", "adbc_driver_postgresql.dbapi"):
        monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / "a").write_bytes(b"checksumDUCK@\0\0\0")
    for extra, place in {"duckdb": tmp_path / "a", "postgresql": "postgres://127.0.0.1/a"}.items():
        with pytest.raises(InputError, match=f"`{extra}` extra: run `pip install"):
            offbeat.read(place)


def test_the_gate_judges_one_table_by_another_and_saves_no_password(database, tmp_path):
    rows = ", ".join(f"('2025-03-{3 + n // 40:02}', {n % 37 + 10})" for n in range(160))
    place = database(
        "CREATE TABLE orders (day date, amount integer)",
        f"INSERT INTO orders VALUES {rows}",
        "CREATE TABLE staging (day date, amount integer)",
        "INSERT INTO staging SELECT '2025-03-07', amount * 100 FROM orders LIMIT 40",
    )
    saved = tmp_path / "history.json"
    options = {"history": place, "history_table": "orders"}
    found = offbeat.gate(place, table="staging", save_history=saved, **options)
    assert [(one["form"], one["column"]) for one in found] == [("level", "amount")]
    assert "hunter" not in saved.read_text() + found.to_json() + repr(found)
    empty = offbeat.gate(place, query="SELECT * FROM staging WHERE amount < 0", history=saved)
    assert empty.sentences() == ["The batch has no rows, against a usual 40."]
