"""`--each NAME=SQL`: a row for each different element of a record's list."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from uniques.errors import UsageError
from uniques.options import as_definitions, defined, option
from uniques.plan.derived.kind import UNREADABLE, Derived, Step, part_after, rejecting
from uniques.plan.request import Input
from uniques.plan.wanted import PLACE
from uniques.values.columns import fold
from uniques.values.rules import RECORD_ID

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame

    from uniques.engines.engine import Engine

_LIST, _ELEMENT = "_uniques_list", "_uniques_element"


def _one_definition(value: Any) -> str:
    definitions = as_definitions("sku=skus")(value)
    if len(definitions) != 1:
        raise ValueError("give one list, since two would count a record under every pair of their elements")
    return definitions[0]


@dataclass(frozen=True)
class EachOptions:
    """Only a job that knows how to count a record once, although it has several rows, can take these."""

    each: str | None = option(
        "count a record under each different element of a list, which is then NAME; NAME.field reaches into it",
        "NAME=SQL",
        convert=_one_definition,
    )

    def exploded(self, given: Input) -> Input:
        return replace(given, derived=(*given.derived, *Each.declared(self)))


class Each(Derived):
    Options = EachOptions
    reads_as = "list"
    repeats_records = True

    def __init__(self, name: str, sql: str) -> None:
        from uniques.sql.expression import lone_column

        self.name, self.option = name, f"--each {name}"
        # SQL would read a column that nothing is done to as a single value.
        column = lone_column(sql)
        self.reads, self.sql = ([column], None) if column else ([], sql)

    @classmethod
    def declared(cls, options: Any) -> Sequence[Derived]:
        return [cls(*defined(options.each))] if options.each else []

    def own_name(self, column: str) -> str | None:
        return self.name if fold(column) == fold(self.name) else self._with_field(column)

    def _with_field(self, column: str) -> str | None:
        return (field := part_after(self.name, column)) and f"{self.name}.{field}"

    def add(self, rows: "DataFrame", step: Step, engine: "Engine") -> "DataFrame":
        from pyspark.sql import functions as F
        from pyspark.sql.types import StringType, StructField, StructType

        # The lists themselves are not copied to the row of each element.
        read = [field.name for field in step.inputs]
        lists = F.expr(step.expression.sql_for(engine.dialect)) if step.expression else F.col(read[0])
        rows = rows.withColumns({RECORD_ID: F.col(PLACE), _LIST: lists}).drop(*read)
        fields = {name: part_after(self.name, column) for column, name in step.names.items()}
        added = [StructField(name, StringType()) for name in (UNREADABLE, _ELEMENT, *fields)]
        function: Any = partial(_by_element, fields)
        rows = rows.mapInArrow(function, StructType([*rows.drop(_LIST).schema, *added]))
        return rejecting(rows, F.col(UNREADABLE).isNotNull(), UNREADABLE)

    def check(self, rows: "DataFrame", step: Step) -> None:
        """A mistyped field would otherwise be missing in every element."""
        from pyspark.sql import functions as F

        if fields := {column: name for column, name in step.names.items() if column != self.name}:
            example, *counts = rows.agg(F.min(_ELEMENT), *map(F.count, fields.values())).collect()[0]
            for column in (column for column, count in zip(fields, counts, strict=True) if example and not count):
                field = part_after(self.name, column)
                raise UsageError(f"{self.option}: no element has a field {field!r}. One of them is {example[:200]}")


def _by_element(fields: Mapping[str, str | None], batches: Iterator["pa.RecordBatch"]) -> Iterator["pa.RecordBatch"]:
    """`fields` says for each column to add which field of the element it is, or None for all of it."""
    import pyarrow as pa

    from uniques.formats.lists import different_elements, field_of

    for batch in filter(len, batches):
        owners, elements, unreadable = different_elements(batch[_LIST])
        rows = batch.select([name for name in batch.schema.names if name != _LIST]).take(owners)
        values = [field_of(elements, field) if field else elements for field in fields.values()]
        yield pa.record_batch(
            [*rows.columns, unreadable.take(owners), elements, *values],
            [*rows.schema.names, UNREADABLE, _ELEMENT, *fields],
        )
