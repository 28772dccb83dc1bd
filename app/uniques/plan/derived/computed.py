"""`--column NAME=SQL`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from uniques.options import as_definitions, defined, option
from uniques.plan.derived.kind import Derived, Step

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from uniques.engines.engine import Engine


@dataclass(frozen=True)
class ComputedOptions:
    column: tuple[str, ...] = option(
        "add a column, computed by Spark SQL; it may use earlier ones",
        "NAME=SQL",
        (),
        repeats=True,
        convert=as_definitions("mail=lower(mail)"),
    )


class Computed(Derived):
    Options = ComputedOptions

    def __init__(self, name: str, sql: str) -> None:
        self.option, self.columns, self.sql = f"--column {name}", [name], sql

    @classmethod
    def declared(cls, options: Any) -> Sequence[Derived]:
        return [cls(*defined(definition)) for definition in options.column]

    def type_of(self, column: str, type_of_sql: str | None) -> str | None:
        return type_of_sql

    def add(self, rows: "DataFrame", step: Step, engine: "Engine") -> "DataFrame":
        from pyspark.sql import functions as F

        assert step.expression
        (name,) = step.names.values()
        return rows.withColumn(name, F.expr(step.expression.sql_for(engine.dialect)))
