"""One pass over a source. Its tasks hand over their rows, rejects and accounts together."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from uniques.engines.engine import Engine
from uniques.errors import DataError
from uniques.formats.records import Reason
from uniques.plan.columns import Columns
from uniques.plan.wanted import ORIGIN, PLACE, RECORD
from uniques.read.audit import Audit
from uniques.read.task import DOUBTED, MAX_SAMPLES, PLACES_PER_SPLIT, REJECTS, ROWS, SAMPLE_CHARACTERS, Task
from uniques.values.text import storable


class Source(ABC):
    """Files, a table or a DataFrame. What takes no engine here is what a plan is made from: see `plan.plan.Seen`."""

    @property
    def size(self) -> int:
        return 0

    @property
    def connectors(self) -> frozenset[str]:
        return frozenset()

    def type_of(self, column: str) -> str | None:
        return None

    def preview(self, task: Task) -> None:
        """Raise what can be told at once, such as a wrong column."""
        return

    def opened(self, engine: Engine) -> "Source":
        """The source once its connectors have opened it."""
        return self

    def pruned(self, engine: Engine, columns: Columns) -> "Source":
        """The source, less what `--where` is known to rule out without reading it."""
        return self

    @abstractmethod
    def scan(self, engine: Engine, task: Task) -> "Scan":
        """Raises the first fault in input order."""


@dataclass(frozen=True)
class Scan:
    rows: DataFrame
    # `split, order, line, reason, record`, with the line counted within the split.
    rejects: DataFrame
    # Like `rows`, for the records that a bad value has rejected, if the task asked for them.
    doubted: DataFrame | None
    audit: Audit

    @classmethod
    def of(cls, held: Mapping[str, DataFrame], audit: Audit) -> "Scan":
        return cls(held[ROWS], held[REJECTS], held.get(DOUBTED), audit)

    def sorted_rejects(self) -> DataFrame:
        """`path, line, reason, record`, in input order."""
        places = [
            (*part, storable(file.path), lines) for part, (file, lines) in self.audit.parts.items() if file.rejected
        ]
        known = self.rows.sparkSession.createDataFrame(places, "split long, `order` long, path string, before long")
        found = self.rejects.join(F.broadcast(known), ["split", "order"])
        in_file = found.withColumn("line", F.col("before") + F.col("line"))
        return in_file.orderBy("split", "order", "line").select("path", "line", "reason", RECORD)

    def then(self, other: "Scan") -> "Scan":
        """Both, with the other's records after these."""
        if self.rows.dtypes != other.rows.dtypes:
            paths = " and ".join(scan.audit.files[0].path for scan in (self, other) if scan.audit.files)
            raise DataError(f"{paths} differ in format or columns. De-duplicate each kind on its own.")
        shift, rows = self.audit.extend(other.audit), other.rows
        if PLACE in rows.columns:
            rows = rows.withColumn(PLACE, F.col(PLACE) + shift * PLACES_PER_SPLIT)
        if ORIGIN in rows.columns:
            origin = F.col(ORIGIN)
            parts = [(origin["split"] + shift).alias("split"), *(origin[n].alias(n) for n in ("order", "line", RECORD))]
            rows = rows.withColumn(ORIGIN, F.struct(*parts))
        rejects = other.rejects.withColumn("split", F.col("split") + shift)
        doubted = self.doubted and other.doubted and self.doubted.union(other.doubted)
        return Scan(self.rows.union(rows), self.rejects.union(rejects), doubted, self.audit)

    def rejecting(self, which: Column, reason: Column, value: Column) -> "Scan":
        """Moves rows that have an ORIGIN among the rejects. Without the whole record, the bad value stands for it."""
        reasons = F.array(*(F.lit(each.name.lower()) for each in Reason))
        origin = F.col(ORIGIN)
        rejects = self.rows.where(which).select(
            *(origin[name].alias(name) for name in ("split", "order", "line")),
            F.element_at(reasons, reason + 1).alias("reason"),
            F.coalesce(origin[RECORD], value).alias(RECORD),
        )
        for split, order, why, count in rejects.groupBy("split", "order", "reason").count().collect():
            self.audit.parts[split, order][0].counts.update({"kept": -count, why: count})
        nth = F.row_number().over(Window.partitionBy("split", "order").orderBy("line"))
        for split, order, line, why, text in sorted(
            rejects.withColumn("nth", nth).where(f"nth <= {MAX_SAMPLES}").drop("nth").collect()
        ):
            file, before = self.audit.parts[split, order]
            file.add_sample(before + line, why, text[:SAMPLE_CHARACTERS])
        doubted = self.doubted and self.doubted.union(self.rows.where(which))
        return replace(self, rows=self.rows.where(~which), rejects=self.rejects.union(rejects), doubted=doubted)


def spark_schema(schema: pa.Schema) -> StructType:
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)
