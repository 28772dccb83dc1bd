"""Debian's PostgreSQL and MariaDB, each on a loopback port with a data folder of its own; and SQLite."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from glob import glob
from itertools import count
from pathlib import Path
from typing import Any

import psycopg
import pymysql
import pytest

from cluster.components.processes import LOOPBACK, free_ports, serving

# As people type one into a URL: with nothing escaped.
PASSWORD = "s3cr@t/密#码"
# Neither server runs as root.
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.getuid() == 0 else []
_numbers = count()


@dataclass
class Database:
    kind: str
    start: str
    connect: Any
    password: str = PASSWORD

    def url(self, table):
        return f"{self.start}?table={table}"

    def sql(self, text):
        """On a connection of its own. Names stand in double quotes."""
        with closing(self.connect()) as connection, closing(connection.cursor()) as cursor:
            cursor.execute(text)
            return [tuple(row) for row in cursor.fetchall()] if cursor.description else None

    def tables(self):
        if self.kind == "sqlite":
            return self.sql("SELECT name FROM sqlite_master")
        schema = "'public'" if self.kind == "postgresql" else "database()"
        return self.sql(f"SELECT table_name FROM information_schema.tables WHERE table_schema = {schema}")

    def cut_other_connections(self):
        if self.kind == "postgresql":
            others = "datname = current_database() AND pid <> pg_backend_pid()"
            self.sql(f"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE {others}")
            return
        others = "db = database() AND id <> connection_id()"
        for (number,) in self.sql(f"SELECT id FROM information_schema.processlist WHERE {others}"):
            with suppress(pymysql.Error):
                self.sql(f"KILL {number}")


@contextmanager
def _own_folder():
    """Not one of pytest's, which other users cannot enter."""
    with tempfile.TemporaryDirectory(prefix="uniques-database-") as folder:
        if AS_NOBODY:
            shutil.chown(folder, 65534, 65534)
        yield Path(folder)


def _answers(connect):
    with suppress(psycopg.Error, pymysql.Error):
        connect().close()
        return True
    return False


@pytest.fixture(scope="session")
def postgresql_server():
    with postgresql() as server:
        yield server


@contextmanager
def postgresql():
    programs, (port,) = Path(max(glob("/usr/lib/postgresql/*/bin/initdb"))).parent, free_ports(1)

    def connect(name="postgres"):
        return psycopg.connect(host=LOOPBACK, port=port, user="ann", password=PASSWORD, dbname=name, autocommit=True)

    with _own_folder() as folder:
        (folder / "password").write_text(PASSWORD, "utf-8")
        make = ["-D", "data", "-U", "ann", "--pwfile=password", "-A", "md5", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([*AS_NOBODY, programs / "initdb", *make], cwd=folder, check=True, capture_output=True)
        start = ["-D", "data", "-h", LOOPBACK, "-p", port, "-k", "", "-F", "-c", "TimeZone=Asia/Shanghai"]
        with serving([*AS_NOBODY, programs / "postgres", *start], folder / "log") as server:
            server.wait_until(lambda: _answers(connect))
            yield port, connect
            # A killed server would leave its shared memory behind.
            server.process.terminate()
            server.process.wait(60)


@pytest.fixture(scope="session")
def mysql_server():
    (port,) = free_ports(1)

    def connect(name=None):
        login = {"user": "ann", "password": PASSWORD.encode(), "database": name}
        return pymysql.connect(host=LOOPBACK, port=port, autocommit=True, sql_mode="ANSI_QUOTES", **login)

    with _own_folder() as folder:
        own = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}", "--innodb-log-file-size=8M"]
        subprocess.run(
            [*AS_NOBODY, "mariadb-install-db", *own, "--skip-test-db"], cwd=folder, check=True, capture_output=True
        )
        grant = f"SET NAMES utf8mb4;\nGRANT ALL ON *.* TO ann@'{LOOPBACK}' IDENTIFIED BY '{PASSWORD}';\n"
        (folder / "start.sql").write_text(grant, "utf-8")
        start = [f"--bind-address={LOOPBACK}", f"--port={port}", f"--socket={folder}/socket", "--skip-name-resolve"]
        start += [f"--init-file={folder}/start.sql", "--default-time-zone=+08:00", "--sql-mode="]
        with serving([*AS_NOBODY, "/usr/sbin/mariadbd", *own, *start], folder / "log") as server:
            server.wait_until(lambda: _answers(connect))
            yield port, connect


@pytest.fixture(params=["sqlite", "postgresql", "mysql"])
def database(request, tmp_path):
    """A new, empty one."""
    kind, name = request.param, f"shop{next(_numbers)}"
    if kind == "sqlite":
        path = tmp_path / "商 店.db"
        return Database(kind, f"sqlite:///{path}", lambda: sqlite3.connect(path, isolation_level=None))
    port, connect = request.getfixturevalue(f"{kind}_server")
    Database(kind, "", connect).sql(f"CREATE DATABASE {name}")
    return Database(kind, f"{kind}://ann:{PASSWORD}@{LOOPBACK}:{port}/{name}", lambda: connect(name))
