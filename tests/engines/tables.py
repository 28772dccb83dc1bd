"""Tables, whole and damaged, with what reading each must give. As a program, it reads them in one session."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from uniques.engines.failures import explain
from uniques.engines.options import EngineOptions
from uniques.engines.spark.connectors import open_table
from uniques.engines.start import open_engine
from uniques.errors import UniquesError

FIRST, SECOND = pa.table({"u": ["a", "b"], "n": [1, 2]}), pa.table({"u": ["c"], "n": [3]})


def delta_cases(folder):
    """By kind and place: the values of the first column with its name in front, or what the message must hold."""
    from deltalake import DeltaTable, write_deltalake  # noqa: PLC0415

    whole = folder / "delta"
    write_deltalake(whole, FIRST)
    older = set(whole.glob("*.parquet"))
    write_deltalake(whole, SECOND, mode="append")
    (data,) = (path.name for path in set(whole.glob("*.parquet")) - older)
    DeltaTable(whole).delete("n = 1")
    commit = f"_delta_log/{1:020}.json"

    def copy(name, damage=None):
        path = shutil.copytree(whole, folder / name)
        if damage:
            damage(path)
        return "delta", f"file://{path}"

    return {
        ("delta", str(whole)): ["u", "b", "c"],
        copy("销售 [1] 50%20#@v0"): ["u", "b", "c"],
        copy("lost-data", lambda path: (path / data).unlink()): f"lost-data/{data}",
        copy("cut-data", lambda path: os.truncate(path / data, 100)): f"cut-data/{data}",
        copy("lost-commit", lambda path: (path / commit).unlink()): "lost-commit",
        copy("cut-commit", lambda path: os.truncate(path / commit, 50)): "cut-commit",
        copy("empty-commit", lambda path: os.truncate(path / commit, 0)): f"{commit} is empty",
    }


def iceberg_cases(folder):
    from pyiceberg.catalog.sql import SqlCatalog  # noqa: PLC0415

    catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=f"file://{folder}")
    catalog.create_namespace("db")

    def table(name):
        made = catalog.create_table(f"db.{name}", FIRST.schema)
        made.append(FIRST)
        made.append(SECOND)
        made.delete("n = 1")
        with made.update_schema() as schema:
            schema.rename_column("u", "user")
        return made

    def place(made):
        return "iceberg", made.location()

    whole, lost, cut, unlisted, dropped = map(table, ("whole", "lost", "cut", "unlisted", "again"))
    data = Path(next(iter(lost.scan().plan_files())).file.file_path.removeprefix("file://"))
    data.unlink()
    os.truncate(cut.metadata_location.removeprefix("file://"), 100)
    os.unlink(unlisted.current_snapshot().manifest_list.removeprefix("file://"))
    catalog.drop_table("db.again")
    again = catalog.create_table("db.again", FIRST.schema)
    again.append(SECOND)
    return {
        place(whole): ["user", "b", "c"],
        place(catalog.create_table("db.empty", FIRST.schema)): ["u"],
        place(lost): data.name,
        place(cut): "db/cut",
        place(unlisted): "db/unlisted",
        place(dropped): "only this table's catalog knows",
        ("iceberg", again.metadata_location): ["u", "c"],
    }


VIEW = "CREATE TEMPORARY VIEW `select-1` AS SELECT 'a' AS u"
CATALOG_CASES = {
    ("catalog", "select-1"): ["u", "a"],
    ("catalog", "nowhere.visits"): "no such table or view",
    ("catalog", "range(3)"): "no such table or view",
    ("catalog", "x` UNION SELECT 1 --"): "no such table or view",
    ("catalog", "text.plan"): "no such table or view",
}


def check(cases, engine, folder, statements=(), env=None):
    """Run the SQL statements, and then read each table."""
    (folder / "plan").write_text(json.dumps([engine, statements, list(cases)]))
    subprocess.run([sys.executable, __file__], cwd=folder, env={**os.environ, **(env or {})}, check=True, timeout=900)
    wrong = {}
    for (case, wanted), found in zip(cases.items(), json.loads((folder / "found").read_text()), strict=True):
        is_named = case[1].removeprefix("file://") in found
        if not (found == wanted if isinstance(wanted, list) else is_named and wanted in found):
            wrong[case] = found
    assert not wrong, json.dumps(list(wrong.items()), indent=1)


def _read(engine, kind, place):
    try:
        frame = open_table(engine, kind, place)
        return [frame.columns[0], *sorted(row[0] for row in frame.collect())]
    except Exception as error:
        return str(error if isinstance(error, UniquesError) else explain(error, engine.tables))


def _main():
    name, statements, cases = json.loads(Path("plan").read_text())
    options, needs, found = EngineOptions(engine=name), frozenset(kind for kind, _ in cases), []
    with closing(open_engine(options, None, 0, needs)) as engine:
        for statement in statements:
            engine.spark.sql(statement).collect()
    for kind, place in cases:
        with closing(open_engine(options, None, 0, needs)) as engine:
            found.append(_read(engine, kind, place))
    Path("found").write_text(json.dumps(found))


if __name__ == "__main__":
    _main()
