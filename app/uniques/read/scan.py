"""One pass over a source. Its tasks hand Spark their rows, rejects and accounts together, in one cached frame."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from uniques.errors import DataError
from uniques.formats.reading import Reading
from uniques.formats.records import Reason
from uniques.read.audit import Audit
from uniques.read.task import MAX_SAMPLES, PLACES_PER_SPLIT, SAMPLE_CHARACTERS, Task
from uniques.read.wanted import ORIGIN, PLACE, RECORD

if TYPE_CHECKING:
    from uniques.read.plan import Plan


class Source(Protocol):
    """Files, or a DataFrame."""

    @property
    def reading(self) -> Reading: ...

    def type_of(self, column: str) -> str | None:
        """The Spark type of a column that has one other than text."""

    def preview(self, task: Task) -> None:
        """Raise what can be told at once, such as a wrong column, without starting Spark."""

    def pruned(self, plan: "Plan") -> "Source":
        """The source, less what `--where` is known to rule out without reading it."""

    def scan(self, task: Task) -> "Scan":
        """Raises the first fault in input order."""


@dataclass(frozen=True)
class Scan:
    rows: DataFrame
    # `split, order, line, reason, record`, with the line counted within the split.
    rejects: DataFrame
    audit: Audit

    def sorted_rejects(self) -> DataFrame:
        """`path, line, reason, record`, in input order."""
        places = [
            (*part, _storable(file.path), lines) for part, (file, lines) in self.audit.parts.items() if file.rejected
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
        return Scan(self.rows.union(rows), self.rejects.union(rejects), self.audit)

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
        return replace(self, rows=self.rows.where(~which), rejects=self.rejects.union(rejects))


def spark_schema(schema: pa.Schema) -> StructType:
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


def _storable(path: str) -> str:
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")
