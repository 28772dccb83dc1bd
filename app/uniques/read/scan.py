"""One pass over a source. Its tasks hand Spark their rows, rejects and accounts together, in one cached frame."""

import json
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from uniques.read.account import Account
from uniques.read.audit import Audit
from uniques.read.rules import Rules
from uniques.read.task import ACCOUNTS, REJECTS, ROWS
from uniques.read.wanted import RECORD, Wanted
from uniques.spark.engine import CACHED_BATCH_ROWS, Engine


@dataclass(frozen=True)
class Scan:
    packs: DataFrame
    audit: Audit

    @property
    def rows(self) -> DataFrame:
        return self.packs.select(F.inline(ROWS))

    def rejects(self) -> DataFrame:
        """`path, line, reason, record`, in input order."""
        places = [(split, order, _storable(path), lines) for split, order, path, lines in self.audit.places]
        known = self.packs.sparkSession.createDataFrame(places, "split long, `order` long, path string, before long")
        found = self.packs.select(F.inline(REJECTS)).join(F.broadcast(known), ["split", "order"])
        in_file = found.withColumn("line", F.col("before") + F.col("line"))
        return in_file.orderBy("split", "order", "line").select("path", "line", "reason", RECORD)


class Source(Protocol):
    def preview(self, wanted: Wanted, rules: Rules) -> None:
        """Raise what can be told at once, such as a wrong column, without starting Spark."""

    def scan(self, wanted: Wanted, rules: Rules) -> Scan:
        """Raises the first fault in input order."""


def run_tasks(engine: Engine, packs: DataFrame) -> tuple[DataFrame, list[Account]]:
    """The packs, now cached, and the tasks' accounts."""
    # A pack is a batch in itself.
    with engine.setting(CACHED_BATCH_ROWS, "1"):
        packs = engine.hold(packs)
        reports = packs.select(ACCOUNTS).where(F.col(ACCOUNTS).isNotNull()).collect()
    return packs, [Account.from_dict(found) for (report,) in reports for found in json.loads(report)]


def spark_schema(schema: pa.Schema) -> StructType:
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


def _storable(path: str) -> str:
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")
