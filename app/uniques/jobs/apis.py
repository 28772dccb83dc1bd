"""The three steps that decide an answer, on DataFrames or through the RDD forms, as `--api` says."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uniques.context import Context
from uniques.read.columns import WEIGHT
from uniques.read.files.scan import Scan
from uniques.transforms import rdd
from uniques.transforms.counts import RECORDS, UNIQUES, count_groups, count_rows


@dataclass(frozen=True)
class Frames:
    context: Context
    scan: Scan

    def distinct(self, columns: Sequence[str]) -> DataFrame:
        return self._ranged(self.scan.records.select(*columns), columns).distinct()

    def count_distinct(self, ids: Sequence[str], keys: Sequence[str]) -> DataFrame:
        return count_groups(self.scan.records, ids, keys, F.col(WEIGHT), self.context.options.approx)

    def count_rows(self, keys: Sequence[str], passing: str | None = None) -> DataFrame:
        records = self.scan.records.where(passing) if passing else self.scan.records
        return count_rows(self._ranged(records.select(*keys, WEIGHT), keys), keys, F.col(WEIGHT))

    def _ranged(self, records: DataFrame, columns: Sequence[str]) -> DataFrame:
        return records if self.scan.is_small else self.context.engine.by_range(records, columns)


@dataclass(frozen=True)
class Rdds:
    scan: Scan

    def distinct(self, columns: Sequence[str]) -> DataFrame:
        return self._frame(rdd.distinct(self._tuples(*columns)), columns)

    def count_distinct(self, ids: Sequence[str], keys: Sequence[str]) -> DataFrame:
        width = len(keys)
        counts = rdd.count_distinct_by_key(self._tuples(*keys, *ids).map(lambda row: (row[:width], row[width:])))
        frame = self._counts(counts, keys, UNIQUES)
        # A count of nothing is 0, not no row.
        return frame if keys else frame.agg(F.coalesce(F.sum(UNIQUES), F.lit(0)).alias(UNIQUES))

    def count_rows(self, keys: Sequence[str], passing: str | None = None) -> DataFrame:
        rows = self._tuples(passing or F.lit(True), WEIGHT, *keys)
        counts = rdd.filter_then_count(
            rows, keep=lambda row: row[0], key=lambda row: row[2:], weight=lambda row: row[1]
        )
        return self._counts(counts, keys, RECORDS)

    def _tuples(self, *columns: Any) -> Any:
        return self.scan.records.select(*columns).rdd.map(tuple)

    def _counts(self, counts: Any, keys: Sequence[str], name: str) -> DataFrame:
        return self._frame(counts.map(lambda pair: (*pair[0], pair[1])), keys, T.StructField(name, T.LongType()))

    def _frame(self, rows: Any, columns: Sequence[str], *more: T.StructField) -> DataFrame:
        schema = T.StructType([*(self.scan.records.schema[name] for name in columns), *more])
        return self.scan.records.sparkSession.createDataFrame(rows, schema, verifySchema=False)


def api(context: Context, scan: Scan) -> Frames | Rdds:
    return Rdds(scan) if context.options.api == "rdd" else Frames(context, scan)
