"""A database of each kind, made from SQL. PostgreSQL's is on a server that is started here."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from urllib.parse import quote

import pytest

from offbeat.cli import main

ON_SERVER = pytest.mark.xdist_group("postgresql")


@dataclass
class Server:
    port: int
    password: str = "hunter/2 @hunter:%&?"
    database: str = "postgres"

    def address(self, login=None):
        login = f"ann:{quote(self.password, safe='')}" if login is None else login
        return f"postgresql://{login}@127.0.0.1:{self.port}/{self.database}"

    def run(self, *statements):
        from adbc_driver_postgresql.dbapi import connect

        with connect(self.address(), autocommit=True) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)


@pytest.fixture(scope="session")
def server():
    pytest.importorskip("adbc_driver_postgresql")
    initdb = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    if not initdb or os.name != "posix":
        pytest.skip("PostgreSQL's server is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as free:
        started = Server(free.getsockname()[1])
    with tempfile.TemporaryDirectory() as folder:  # pytest's own are closed to other users

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(started.password)
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)
        run("initdb", "-N", "-Uann", "-Amd5", "--pwfile=password", "-EUTF8", "--locale=C")
        settings = f"-h 127.0.0.1 -p {started.port} -k '' -F -c timezone=Asia/Tokyo"
        run("pg_ctl", "start", "-l", "log", "-o", settings)
        try:
            yield started
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture
def postgresql(server):
    def make(*statements):
        server.run(
            "DROP SCHEMA IF EXISTS public, sales CASCADE", "CREATE SCHEMA public", *statements
        )
        return server.address()

    return make


@pytest.fixture
def sqlite(tmp_path):
    numbers = count(1)

    def make(*statements):
        path = tmp_path / f"shop #{next(numbers)}'s?.db"
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(";".join(["PRAGMA synchronous = off", *statements]))
        return str(path)

    return make


@pytest.fixture
def duckdb(tmp_path):
    library, numbers = pytest.importorskip("duckdb"), count(1)

    def make(*statements):
        path = tmp_path / f"shop #{next(numbers)}'s.db"
        with library.connect(path) as connection:
            connection.execute(";".join(statements))
        return str(path)

    return make


@pytest.fixture(params=["sqlite", "duckdb", pytest.param("postgresql", marks=ON_SERVER)])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["duckdb", pytest.param("postgresql", marks=ON_SERVER)])
def typed_database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def command(capsys):
    """Run the command, and give its status with all that it printed."""

    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, " ".join("".join(capsys.readouterr()).split())

    return run
