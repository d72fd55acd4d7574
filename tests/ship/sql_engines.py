"""Three real databases, each of which evaluates an expression over an Arrow table."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from datetime import date, time
from pathlib import Path

import duckdb
import psycopg
import pyarrow as pa
import pytest

_TYPES = [
    (pa.types.is_float32, "REAL"),
    (pa.types.is_floating, "DOUBLE PRECISION"),
    (pa.types.is_integer, "BIGINT"),
    (pa.types.is_decimal, "NUMERIC"),
    (pa.types.is_boolean, "BOOLEAN"),
    (pa.types.is_date, "DATE"),
    (pa.types.is_time, "TIME"),
    (pa.types.is_duration, "INTERVAL"),
    (lambda type: getattr(type, "tz", None), "TIMESTAMPTZ"),
    (pa.types.is_timestamp, "TIMESTAMP"),
]


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Engine:
    """A connection with one table, ``t``."""

    def __init__(self, connection):
        self.connection = connection

    def evaluate(self, expression, table):
        self.load(table)
        return self.select(expression)

    def select(self, expression):
        query = f"SELECT {expression} FROM t ORDER BY row_in_table"
        return [value for (value,) in self.connection.execute(query).fetchall()]

    def load(self, table):
        table = table.append_column("row_in_table", pa.array(range(len(table))))
        self.connection.execute("DROP TABLE IF EXISTS t")
        self.create(table)

    def create(self, table):
        columns = [
            f"{_quoted(field.name)} "
            + next((name for fits, name in _TYPES if fits(field.type)), "TEXT")
            for field in table.schema
        ]
        self.connection.execute(f"CREATE TEMP TABLE t ({', '.join(columns)})")
        self.insert(list(zip(*table.to_pydict().values(), strict=True)))


class SQLite(Engine):
    dialect = "sqlite"
    Error = sqlite3.Error

    def insert(self, rows):
        marks = ", ".join("?" * len(rows[0]))
        rows = [list(map(self.adapted, row)) for row in rows]
        self.connection.executemany(f"INSERT INTO t VALUES ({marks})", rows)

    @staticmethod
    def adapted(value):
        is_native = value is None or isinstance(value, int | float | str)
        if isinstance(value, date | time):
            return value.isoformat()
        return value if is_native else str(value)


class DuckDB(Engine):
    dialect = "duckdb"
    Error = duckdb.Error

    def create(self, table):
        self.connection.from_arrow(table).create("t")


class Postgres(Engine):
    dialect = "postgres"
    Error = psycopg.Error

    def insert(self, rows):
        with self.connection.cursor().copy("COPY t FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


@contextmanager
def start_sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield SQLite(connection)


@contextmanager
def start_duckdb():
    # An odd zone shows any time that depends on the session's.
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute("SET TimeZone = 'Asia/Kathmandu'")
        yield DuckDB(connection)


@contextmanager
def start_postgres():
    """Run a server of our own on loopback, in a folder that is then removed."""
    debian = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    control = shutil.which("pg_ctl") or shutil.which("pg_ctl", path=debian)
    if control is None:
        pytest.skip("PostgreSQL is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # PostgreSQL refuses to run as root.
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None

    with tempfile.TemporaryDirectory() as folder:

        def run(*arguments):
            command = [control, "--silent", "--pgdata", "data", *arguments]
            subprocess.run(command, check=True, cwd=folder, user=user)

        if user:
            shutil.chown(folder, user)
        run("init", "-o", "-U tester -A trust -E UTF8 --no-locale --no-sync")
        settings = f"-h 127.0.0.1 -p {port} -k '' -F -c timezone=Asia/Kathmandu"
        run("start", "--log", "log", "-o", settings)
        try:
            address = f"host=127.0.0.1 port={port} user=tester dbname=postgres"
            with psycopg.connect(address, autocommit=True) as connection:
                yield Postgres(connection)
        finally:
            run("stop", "--mode", "immediate")


STARTERS = {"sqlite": start_sqlite, "duckdb": start_duckdb, "postgres": start_postgres}
