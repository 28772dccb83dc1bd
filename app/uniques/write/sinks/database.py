"""A table of a SQL database, written in one transaction."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from uniques.databases.address import Address
from uniques.databases.registry import connected
from uniques.databases.sqlite import place_in_file
from uniques.engines.engine import Engine
from uniques.fs.names import is_in_database
from uniques.write.answer import Answer
from uniques.write.rows import SavedRows
from uniques.write.sinks.kind import Publish
from uniques.write.sinks.table import TableSink


class DatabaseSink(TableSink):
    @classmethod
    def takes(cls, given: str) -> bool:
        return is_in_database(given)

    def __str__(self) -> str:
        return f"the table {self._address.shown}"

    @property
    def place(self) -> str:
        return self._found[0]

    def check(self) -> None:
        if self._found[1]:
            self.refuse_unless_replacing()

    @contextmanager
    def staged(self, engine: Engine, answer: Answer) -> Iterator[Publish]:
        period_at = self.period_to_replace(answer)
        rows = SavedRows.of(engine, answer)
        with connected(self._address, may_write=True) as database:
            database.begin()
            names = rows.schema.names
            if columns := database.columns():
                # Another run may have made it since `check`.
                self.refuse_unless_replacing()
                names = self.matched(names, columns)
                if period_at is not None:
                    periods = {each for batch in rows for each in batch.column(period_at).unique().to_pylist()}
                    database.delete(names[period_at], sorted(periods))
                elif answer.ledger.had_no_records and database.has_rows():
                    raise self.no_records()
                else:
                    database.delete_all()
            else:
                database.create(rows.schema)
            database.insert(names, rows)
            yield lambda _: database.commit()

    @cached_property
    def _address(self) -> Address:
        return Address.of(self.given)

    @cached_property
    def _found(self) -> tuple[str, bool]:
        """The table's place, and whether it exists."""
        address = self._address
        if address.kind == "sqlite" and not os.path.exists(address.database):
            return place_in_file(address.database, address.table[0]), False
        with connected(address) as database:
            return database.place(), bool(database.columns())
