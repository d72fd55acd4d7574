"""Six real databases, each of which evaluates an expression over an Arrow table.

Each runs in an odd zone, to show any time that depends on the session's.
"""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from datetime import date, datetime, time
from multiprocessing import get_context
from pathlib import Path
from time import sleep

import duckdb
import psycopg
import pyarrow as pa

import sql_hosts
from installed import require_findable, require_package, require_program

ZONE = "Asia/Kathmandu"
_INSTALL_GROUP = "pip install --group databases"

# For each test of an Arrow type: the standard column type, and MySQL's.
_TYPES = [
    (pa.types.is_float32, "REAL", "FLOAT"),
    (pa.types.is_floating, "DOUBLE PRECISION", "DOUBLE"),
    (pa.types.is_integer, "BIGINT", "BIGINT"),
    (pa.types.is_decimal, "NUMERIC", "DECIMAL(12, 2)"),
    (pa.types.is_boolean, "BOOLEAN", "BOOLEAN"),
    (pa.types.is_binary, "BYTEA", "BLOB"),
    (pa.types.is_date, "DATE", "DATE"),
    (pa.types.is_time, "TIME", "TIME(6)"),
    (pa.types.is_duration, "INTERVAL", None),
    (lambda type: getattr(type, "tz", None), "TIMESTAMPTZ", "TIMESTAMP(6)"),
    (pa.types.is_timestamp, "TIMESTAMP", "DATETIME(6)"),
    (lambda type: True, "TEXT", "TEXT"),
]


class Engine:
    """A connection with one table, ``t``."""

    quote = '"'
    type_names = 1  # Which of `_TYPES`' names it uses.

    def __init__(self, connection):
        self.connection = connection

    def evaluate(self, expression, table):
        self.load(table)
        return self.select(expression)

    def select(self, expression, source="t"):
        rows = self.run(f"SELECT row_in_table, {expression} AS answer FROM {source}")
        return [value for _, value in sorted(rows)]

    def run(self, query):
        return self.connection.execute(query).fetchall()

    def can_hold(self, value):
        return True

    def load(self, table):
        self.create(table.append_column("row_in_table", pa.array(range(len(table)))))

    def create(self, table):
        columns = [
            f"{self.quote}{field.name.replace(self.quote, self.quote * 2)}{self.quote} "
            + next(names[self.type_names] for names in _TYPES if names[0](field.type))
            for field in table.schema
        ]
        self.connection.execute("DROP TABLE IF EXISTS t")
        self.connection.execute(f"CREATE TEMPORARY TABLE t ({', '.join(columns)})")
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
        is_native = value is None or isinstance(value, int | float | str | bytes)
        if isinstance(value, date | time):
            return value.isoformat()
        return value if is_native else str(value)


class DuckDB(Engine):
    dialect = "duckdb"
    Error = duckdb.Error

    def create(self, table):
        self.connection.execute("DROP TABLE IF EXISTS t")
        self.connection.from_arrow(table).create("t")


class Postgres(Engine):
    dialect = "postgres"
    Error = psycopg.Error

    def insert(self, rows):
        with self.connection.cursor().copy("COPY t FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


class MySQL(Engine):
    dialect = "mysql"
    quote = "`"
    type_names = 2

    def __init__(self, cursor):
        super().__init__(cursor)
        self.Error = cursor.connection.Error

    def run(self, query):
        self.connection.execute(query)
        return list(self.connection.fetchall())

    def can_hold(self, value):
        return not isinstance(value, float) or abs(value) < float("inf")

    def insert(self, rows):
        marks = ", ".join(["%s"] * len(rows[0]))
        rows = [list(map(self.adapted, row)) for row in rows]
        self.run("SET time_zone = '+00:00'")  # A local time may be ambiguous.
        self.connection.executemany(f"INSERT INTO t VALUES ({marks})", rows)
        self.run("SET time_zone = SYSTEM")

    @staticmethod
    def adapted(value):
        return value.isoformat() if isinstance(value, datetime) else value


class Hosted(Engine):
    """An engine of `sql_hosts`, in a process of its own."""

    Error = sql_hosts.QueryError

    def __init__(self, pool, dialect):
        super().__init__(pool)
        self.dialect = dialect

    def run(self, query):
        return self.connection.submit(sql_hosts.call, "run", query).result()

    def create(self, table):
        self.connection.submit(sql_hosts.call, "create", table).result()


@contextmanager
def start_sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield SQLite(connection)


@contextmanager
def start_duckdb():
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute(f"SET TimeZone = '{ZONE}'")
        yield DuckDB(connection)


@contextmanager
def start_postgres():
    """Run a server of our own on loopback, in a folder that is then removed."""
    control = require_program(
        "pg_ctl",
        install="apt-get install postgresql",
        also_in=Path("/usr/lib/postgresql").glob("*/bin"),
    )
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
        settings = f"-h 127.0.0.1 -p {port} -k '' -F -c jit=off -c timezone={ZONE}"
        run("start", "--log", "log", "-o", settings)
        try:
            address = f"host=127.0.0.1 port={port} user=tester dbname=postgres"
            with psycopg.connect(address, autocommit=True) as connection:
                yield Postgres(connection)
        finally:
            run("stop", "--mode", "immediate")


@contextmanager
def start_mysql():
    """Run a server of our own on a Unix socket, in a folder that is then removed."""
    install = "micromamba install -c conda-forge mysql-server"
    program = require_program("mysqld", install=install)
    pymysql = require_package("pymysql", install=_INSTALL_GROUP)
    with tempfile.TemporaryDirectory() as folder:
        address, log = Path(folder, "socket"), Path(folder, "log")
        command = [program, "--no-defaults", f"--datadir={folder}/data"]
        command += [f"--log-error={log}", "--innodb-flush-method=nosync"]
        command += ["--user=root"] * (os.geteuid() == 0)
        subprocess.run([*command, "--initialize-insecure"], check=True)
        command += [f"--socket={address}", "--skip-networking", "--mysqlx=OFF"]
        command += ["--skip-log-bin", "--performance-schema=OFF"]
        # The system's zone, since the server knows no others until they are loaded.
        with subprocess.Popen(
            command, env=os.environ | {"TZ": "Europe/Oslo"}
        ) as server:
            try:
                while not address.exists():
                    assert server.poll() is None, log.read_text()
                    sleep(0.05)
                options = {"unix_socket": str(address), "autocommit": True}
                with pymysql.connect(user="root", **options) as connection:
                    engine = MySQL(connection.cursor())
                    engine.run("CREATE DATABASE tests")
                    engine.run("USE tests")
                    yield engine
            finally:
                server.kill()


@contextmanager
def _start_hosted(host, dialect):
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        pool.submit(sql_hosts.start, host, folder, ZONE).result()
        try:
            yield Hosted(pool, dialect)
        finally:
            pool.submit(sql_hosts.call, "stop").result()


def start_clickhouse():
    require_findable("chdb", install=_INSTALL_GROUP)
    return _start_hosted(sql_hosts.ClickHouse, "clickhouse")


def start_spark():
    require_program("java", install="apt-get install default-jre-headless")
    require_findable("pyspark", install=_INSTALL_GROUP)
    return _start_hosted(sql_hosts.Spark, "spark")


STARTERS = {
    "sqlite": start_sqlite,
    "duckdb": start_duckdb,
    "postgres": start_postgres,
    "mysql": start_mysql,
    "clickhouse": start_clickhouse,
    "spark": start_spark,
}
