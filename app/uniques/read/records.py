"""The one door for input: `read` takes a source and the wanted fields, and gives the kept records with their ledger."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.formats.records import Shape
from uniques.ledger import Ledger
from uniques.read.audit import FileAccount, check_columns_occur, check_rejects
from uniques.read.rules import Rules
from uniques.read.scan import Source
from uniques.read.wanted import Wanted, names
from uniques.spark.engine import Engine, total
from uniques.spark.session import Session
from uniques.values.rules import WEIGHT
from uniques.write.answer import Answer

_SMALL_ROWS, _SMALL_BYTES = 200_000, 32 << 20


@dataclass(frozen=True)
class Records:
    # The wanted fields of the kept records, and WEIGHT.
    frame: DataFrame
    ledger: Ledger
    files: list[FileAccount]
    rejects: Callable[[], DataFrame]
    engine: Engine
    # One task can take all the records, so nothing needs a shuffle.
    is_small: bool

    @property
    def shapes(self) -> dict[str, Shape]:
        """By path, of the files that have records or a header."""
        return {file.path: file.shape for file in self.files if file.records or file.shape.header}

    def keep(self, holds: Column, reason: str = "filtered") -> "Records":
        """Those for which the condition holds. The others are counted, and entered in the ledger."""
        dropped = self.frame.where(~F.coalesce(holds, F.lit(False)))
        self.ledger.set_aside(reason, dropped.agg(total(WEIGHT)).collect()[0][0])
        return replace(self, frame=self.frame.where(holds))

    def by_range(self, columns: Sequence[str]) -> DataFrame:
        """The frame, dealt out so that grouping and then sorting by these columns share one shuffle."""
        return self.frame if self.is_small else self.engine.by_range(self.frame, columns)

    def answer(self, frame: DataFrame, **more: Any) -> Answer:
        return Answer(frame, self.ledger, self.rejects, **more)


def read(session: Session, source: Source, wanted: Wanted, rules: Rules) -> Records:
    """Raises if the source is at fault, or has too many rejects."""
    condition = None
    if wanted.where is not None:
        from uniques.read.sql.condition import read_condition  # noqa: PLC0415 - the SQL parser takes long to import

        condition = read_condition(wanted.where, rules.tz, wanted.time_column)
        wanted = replace(wanted, fields=wanted.fields + condition.fields)
    if session.started is None:
        source.preview(wanted, rules)
    if condition:
        condition.check(session.engine.spark)

    scan = source.scan(wanted, rules)
    audit = scan.audit
    check_rejects(audit.files, rules.max_rejects)
    if wanted.columns_must_occur:
        check_columns_occur(audit.files, wanted.columns)

    is_small = audit.rows < _SMALL_ROWS and audit.bytes < _SMALL_BYTES and (session.options.partitions or 1) == 1
    session.engine.size_shuffles(audit.rows)
    frame = scan.rows.coalesce(1) if is_small else scan.rows
    records = Records(frame, audit.ledger(), audit.files, scan.rejects, session.engine, is_small)
    if condition:
        records = records.keep(F.expr(condition.sql))
        return replace(records, frame=records.frame.drop(*names(condition.fields)))
    return records
