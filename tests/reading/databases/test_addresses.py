"""Servers and their passwords. Every password here has `hunter` in each of its parts."""

import logging
import socket
from contextlib import suppress
from pathlib import Path
from select import select
from threading import Thread
from urllib.parse import quote

import pytest

import offbeat
from offbeat import InputError, OffbeatError
from offbeat.spark import Paths

pytestmark = pytest.mark.xdist_group("postgresql")

BOOKINGS = Path(__file__).parents[3] / "examples/bookings.csv"
TABLE = (
    "CREATE TABLE t AS SELECT i % 3 = 0 AS paid, i % 3 = 0 OR i % 7 = 0 AS cancelled "
    "FROM generate_series(1, 90) i"
)


def all_of(error):
    """Word an error and those behind it, even the ones that a traceback would leave out."""
    return f"{error!r} {error} {all_of(error.__cause__ or error.__context__)}" if error else ""


def test_each_way_to_give_the_password(postgresql, server, monkeypatch, tmp_path):
    postgresql(TABLE)
    bare = server.address("ann")
    monkeypatch.delenv("PGPASSWORD", raising=False)
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "pgpass"))
    with pytest.raises(InputError, match="no password supplied"):
        offbeat.read(bare)
    short = bare.replace("postgresql:", "postgres:")
    assert offbeat.read(f"{short}?password={quote(server.password, safe='')}").n_rows == 90
    with monkeypatch.context() as patch:
        patch.setenv("PGPASSWORD", server.password)
        assert offbeat.read(bare).n_rows == 90
    (tmp_path / "pgpass").touch(0o600)
    (tmp_path / "pgpass").write_text("*:*:*:ann:" + server.password.replace(":", r"\:"))
    assert offbeat.read(bare).n_rows == 90


def test_no_password_is_printed_or_saved(postgresql, command, tmp_path, caplog):
    address = postgresql(TABLE)
    caplog.set_level(logging.DEBUG)
    said = repr(offbeat.read(address))
    for name, words in {
        "a.html": ["scan", address],
        "a.json": ["outliers", address, "--baseline", address, "--table", "t"],
        "b.json": ["compare", address, "--baseline", address],
        "a.toml": ["schema", address],
    }.items():
        status, printed = command(*words, "--verbose", "-o", tmp_path / name)
        assert status == 0
        said += printed + (tmp_path / name).read_text("utf-8")
    assert "t of postgres" in said
    assert "postgresql://ann:***@127.0.0.1" in said  # where scan says how to list more
    assert "hunter" not in said + caplog.text


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://ann:hunter@{}/postgres",
        "POSTGRESQL://ann:hunter%40hunter@{}/absent",
        "postgresql://ann:hunter@hunter@{}/postgres",
        "postgresql://ann:hunter/hunter@{}/postgres",
        "postgresql://ann:hunter%zz hunter?hunter@{}/postgres",
        "postgresql://ann:hunter@[{}/postgres",
        "postgresql://ann@{}/postgres?password=hunter&hunter=hunter",
        "postgresql://ann@{}/postgres&password=hunter",
        "postgresql:/ann:hunter@{}",
        "postgresql//ann:hunter@{}",
        " postgresql://ann:hunter@{}",
        "postgresql+psycopg://ann:hunter@{}/postgres",
        "mysql://ann:hunter@{}",
        "jdbc:postgresql://{}/postgres?user=ann&password=hunter",
        "host=127.0.0.1 user=ann password=hunter",
    ],
)
def test_no_password_is_in_an_error(form, server, command, caplog):
    address = form.format(f"127.0.0.1:{server.port}")
    caplog.set_level(logging.DEBUG)
    said = ""
    for source in (address, Path(address), [address, "a.csv"]):
        with pytest.raises(OffbeatError) as caught:
            offbeat.read(source, table="t")
        said += all_of(caught.value)
    for words in (
        ["schema", address, BOOKINGS],
        ["compare", BOOKINGS, "--baseline", address],
        ["schema", address, "--engine", "spark"],
    ):
        status, printed = command(*words)
        assert status == 2
        said += printed
    assert "hunter" not in said + caplog.text


def test_an_address_in_the_wrong_place(command):
    address = "postgresql://ann:hunter@127.0.0.1/shop"
    wrong = (["scan", BOOKINGS, option, address] for option in ("--known", "--top", "-o"))
    for words in ([address], ["check", BOOKINGS, address], *wrong):
        status, said = command(*words)
        assert (status, "hunter" in said) == (2, False)
    with pytest.raises(InputError, match=r"ann:\*\*\*@"):
        offbeat.load(address)


def test_spark_keeps_its_own_addresses():
    for address in ("abfss://box@account/a.csv", "hdfs://node:8020/year=2024/a@b.csv"):
        assert Paths(address).paths == address


def test_a_function_cannot_write(postgresql):
    wipe = "CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM t; SELECT 1' LANGUAGE sql"
    with pytest.raises(InputError, match="read-only"):
        offbeat.read(postgresql(TABLE, wipe), query="SELECT wipe()")


def test_a_lost_connection_gives_no_result(postgresql, server, command, tmp_path):
    address = postgresql("CREATE VIEW v AS SELECT i, md5(i || '') FROM generate_series(1, 50000) i")

    def relay(listener):
        """Pass on half of the rows, and hang up."""
        left = 1_000_000
        with listener.accept()[0] as client, socket.create_connection(own) as upstream:
            while left > 0:
                for one in select([client, upstream], [], [])[0]:
                    if not (piece := one.recv(65_536)):
                        return
                    (upstream if one is client else client).sendall(piece)
                    left -= len(piece)
        cuts.append(left)

    def serve(listener):
        with suppress(OSError):
            while not cuts:  # the driver first connects to learn the types
                relay(listener)

    own, cuts = ("127.0.0.1", server.port), []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = Thread(target=serve, args=[listener], daemon=True)
        thread.start()
        relayed = address.replace(f":{server.port}/", f":{listener.getsockname()[1]}/")
        status, said = command("itemsets", relayed, "-o", tmp_path / "a.json")
        thread.join(5)
    assert cuts
    assert (status, "connection" in said, list(tmp_path.iterdir())) == (2, True, [])
