"""Runs SQL on the JVM and on Sail. Sail has a process of its own, for which this file is the program."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime, timezone
from zoneinfo import ZoneInfo

from uniques.engines.options import EngineOptions
from uniques.engines.start import open_engine

IN_ONE_SELECT = 60


@dataclass
class Query:
    """`rows` hold text. `columns` makes of them the frame that the SQL is given.

    `group` is a key, the columns that each row gives, and their aggregates.
    """

    rows: list[dict]
    columns: list[str]
    sqls: list[str]
    group: tuple[str, list[str], list[str]] | None = field(default=None)

    def values(self, spark):
        """Of each piece of SQL: its type, and its value in each row."""
        schema = ", ".join(f"`{name}` string" for name in self.rows[0])
        frame = spark.createDataFrame([tuple(row.values()) for row in self.rows], schema).coalesce(1)
        frame = frame.selectExpr(*self.columns)
        if self.group:
            key, operands, aggregates = self.group
            frame = frame.selectExpr(*operands)
            frame = spark.sql(f"SELECT {key}, {', '.join(aggregates)} FROM {{f}} GROUP BY 1 ORDER BY 1", f=frame)
        batches = (self.sqls[start : start + IN_ONE_SELECT] for start in range(0, len(self.sqls), IN_ONE_SELECT))
        return [values for batch in batches for values in _select(frame, batch)]


def _select(frame, sqls):
    try:
        selected = frame.selectExpr(*(f"{sql}\nAS value{place}" for place, sql in enumerate(sqls)))
        columns = zip(*selected.collect(), strict=True)
        return [(ddl, list(values)) for (_, ddl), values in zip(selected.dtypes, columns, strict=True)]
    except Exception as error:
        if len(sqls) == 1:
            return [("failed", [str(error)[:300]])]
        return _select(frame, sqls[: len(sqls) // 2]) + _select(frame, sqls[len(sqls) // 2 :])


def scanned(expressions, rows, tz=None, handed=None):
    """The rows, and the SQL for their fields, as a scan would give them. It hands over the `handed` types as typed."""
    uses = {use.name: use for expression in expressions for use in expression.uses}
    needed = {(use.column, use.kind) for use in uses.values()}
    rows = [
        {"one": "1"} | {f"{name}:{kind}": _field(row[name], kind, tz) for name, kind in sorted(needed)} for row in rows
    ]
    types = {name: (use.takes_number and (handed or {}).get(use.column)) or use.ddl for name, use in uses.items()}
    return rows, ["one", *(f"CAST(`{use.column}:{use.kind}` AS {types[name]}) AS {name}" for name, use in uses.items())]


def _field(text, kind, tz):
    if text is None or kind not in ("time", "utc"):
        return text
    time = datetime.fromisoformat(text)
    if time.tzinfo and (tz or kind == "utc"):
        time = time.astimezone(timezone.utc if kind == "utc" else ZoneInfo(tz))
    return None if kind == "utc" and not time.tzinfo else time.replace(tzinfo=None).isoformat(" ")


def query(expressions, rows, dialect, **how):
    """Sail is not given what it is not said to run."""
    sqls = [each.sql_for(dialect) if each.runs_on(dialect) else "NULL" for each in expressions]
    return Query(*scanned(expressions, rows, **how), sqls)


def on_both(spark, for_spark, for_sail):
    """The values of two dictionaries of queries, by the engine's dialect."""
    with ThreadPoolExecutor() as pool:
        given = pickle.dumps({name: vars(each) for name, each in for_sail.items()})
        sail = pool.submit(subprocess.run, [sys.executable, __file__], input=given, stdout=subprocess.PIPE, check=True)
        on_spark = {name: each.values(spark) for name, each in for_spark.items()}
        return {"spark": on_spark, "sail": pickle.loads(sail.result().stdout)}


if __name__ == "__main__":
    queries = pickle.load(sys.stdin.buffer)
    session = open_engine(EngineOptions(engine="sail")).spark
    session.conf.set("spark.sql.session.timeZone", "UTC")
    pickle.dump({name: Query(**parts).values(session) for name, parts in queries.items()}, sys.stdout.buffer)
