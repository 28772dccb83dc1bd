"""`--require`: conditions on the ledger that a run must meet before it publishes anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from pyspark.sql import functions as F

from uniques.engines.engine import Engine
from uniques.errors import CheckError
from uniques.formats.records import Reason
from uniques.ledger import SKIP_REASONS, Ledger

if TYPE_CHECKING:
    from uniques.sql.expression import Expression

_ROWS = "rows"
_REASONS = tuple(dict.fromkeys([*SKIP_REASONS, *(reason.name.lower() for reason in Reason if reason != Reason.KEPT)]))
_COLUMNS = dict.fromkeys(("read", "kept", "rejected", "skipped", _ROWS, *_REASONS), "bigint")


@dataclass(frozen=True)
class Requirements:
    # Each is the user's text, and what it means.
    conditions: tuple[tuple[str, "Expression"], ...] = ()

    @classmethod
    def of(cls, texts: Sequence[str], now: datetime, has_session: bool) -> "Requirements":
        if not texts:
            return cls()
        from uniques.sql.expression import read_on_frame  # noqa: PLC0415 - the SQL parser is slow to import

        def read(sql: str) -> "Expression":
            return read_on_frame(
                sql, option="--require", condition=True, columns=_COLUMNS, now=now, has_session=has_session
            )

        return cls(tuple((sql, read(sql)) for sql in texts))

    def __bool__(self) -> bool:
        return bool(self.conditions)

    @property
    def expressions(self) -> list[tuple[str, "Expression"]]:
        return [("--require", condition) for _, condition in self.conditions]

    @property
    def reads_rows(self) -> bool:
        return any(use.column == _ROWS for _, condition in self.conditions for use in condition.uses)

    def check(self, engine: Engine, ledger: Ledger, rows: int | None) -> None:
        """`rows` is how many the answer has, if `reads_rows`. A condition that is NULL, as after 0 / 0, is not met."""
        reasons = ledger.skipped | ledger.rejected
        values = {name: reasons.get(name, 0) for name in _REASONS} | {"read": ledger.read, "kept": ledger.kept}
        values |= {"skipped": sum(ledger.skipped.values()), "rejected": sum(ledger.rejected.values()), _ROWS: rows or 0}
        # Added to a column, so that no engine works the conditions out as constants, by rules of its own.
        row = engine.spark.range(0, 1, 1, 1).select(*((F.col("id") + n).alias(name) for name, n in values.items()))
        tests = (F.expr(each.sql_for(engine.dialect)).alias(f"c{n}") for n, (_, each) in enumerate(self.conditions))
        failures = []
        for (sql, condition), holds in zip(self.conditions, row.select(*tests).collect()[0], strict=True):
            if holds is not True:
                found = ", ".join(dict.fromkeys(f"{use.column} is {values[use.column]:,}" for use in condition.uses))
                failures.append(f"--require {sql!r} is not met{': ' * bool(found)}{found}.")
        if failures:
            raise CheckError("\n".join([*failures, "Nothing was written or changed.", *ledger.summary()]), ledger)
