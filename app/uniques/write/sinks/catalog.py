"""A table of the session's catalog: `table:db.name`."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from pyspark.sql import Column
from pyspark.sql import functions as F

from uniques.engines.choice import WAREHOUSE, Needs
from uniques.engines.engine import EVERY_ROW, Engine, total
from uniques.engines.spark.catalog import CatalogTable
from uniques.fs.names import CATALOG_PREFIX, is_in_catalog
from uniques.write.answer import Answer
from uniques.write.conformed import conformed
from uniques.write.parts import summed
from uniques.write.publish import refuse_overlap
from uniques.write.sinks.kind import Publish
from uniques.write.sinks.table import TableSink


class CatalogSink(TableSink):
    @classmethod
    def takes(cls, given: str) -> bool:
        return is_in_catalog(given)

    @property
    def needs(self) -> Needs:
        return Needs(connectors=frozenset(["catalog", WAREHOUSE]))

    @property
    def place(self) -> None:
        return None

    def keep_clear_of(self, inputs: Collection[str], option: str) -> None:
        for location in self._table.locations():
            refuse_overlap(option, self.given, self.filesystems.resolved(location), inputs)

    def check(self) -> None:
        table = self._table
        table.refuse_unless_writable()
        if table.exists():
            self.refuse_unless_replacing()

    @contextmanager
    def staged(self, engine: Engine, answer: Answer) -> Iterator[Publish]:
        period_at = self.period_to_replace(answer)
        table, rows = self._table, engine.hold(answer.frame)
        answer.enter_left_out(rows.agg(total(summed(answer) or EVERY_ROW)).collect()[0][0])
        answer.notes += [f"{self.given} lasts only as long as this session"] * table.is_temporary()
        if not table.exists():
            yield lambda _: table.create(rows)
            return
        self.refuse_unless_replacing()
        earlier = table.read()
        names = self.matched(rows.columns, dict.fromkeys(earlier.columns, False))
        rows = engine.hold(conformed(rows, [earlier.schema[name] for name in names], self.given, answer.zone))
        # A value that does not fit must fail here, before anything is written.
        rows.count()
        if period_at is not None:
            period = _quoted(names[period_at]).cast("string")
            periods = [each for (each,) in rows.select(period).distinct().collect()]
            rows = rows.unionByName(earlier.where(period.isNull() | ~period.isin(periods)))
        elif answer.ledger.had_no_records and not earlier.isEmpty():
            raise self.no_records()
        with table.replacing(rows.select(*map(_quoted, earlier.columns))) as replace:
            yield lambda _: replace()

    @property
    def _table(self) -> CatalogTable:
        assert self.filesystems.engine
        return CatalogTable(self.filesystems.engine, self.given.removeprefix(CATALOG_PREFIX))


def _quoted(name: str) -> Column:
    return F.col("`" + name.replace("`", "``") + "`")
