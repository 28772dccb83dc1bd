"""The user's SQL on a store's visits. It sees the stored groups, and `day` as a date."""

from collections.abc import Sequence
from dataclasses import replace

from pyspark.sql import DataFrame

from uniques.plan.columns import TypeOf
from uniques.plan.request import Input
from uniques.plan.wanted import Condition, Field, Wanted
from uniques.read.compute import with_columns
from uniques.store.table.days import as_date
from uniques.store.table.manifest import DAY, Manifest
from uniques.store.table.snapshot import Snapshot
from uniques.values.columns import fold

WHERE = "_uniques_is_picked"
_DATE = "_uniques_date"


def on_visits(manifest: Manifest, conditions: Sequence[Condition]) -> tuple[Input, TypeOf]:
    """What `plan_columns` takes."""
    definitions = manifest.definitions
    # A group that is called `day` keeps its name.
    has_day = DAY not in map(fold, definitions["by"])
    wanted = Wanted((), time_column=definitions["time"], conditions=tuple(conditions))
    given = Input.of((), wanted, {name: definitions.get(name) for name in ("tz", "time_format", "decimal")})
    return given, lambda column: "date" if has_day and fold(column) == DAY else None


class Conditions:
    def __init__(self, snapshot: Snapshot, conditions: Sequence[Condition]) -> None:
        self.names, self._engine = [condition.name for condition in conditions], snapshot.engine
        given, type_of = on_visits(snapshot.manifest, conditions)
        columns = snapshot.run.columns(given, type_of)
        options = {field.name: test.option for test in columns.tests for field in test.inputs}

        def stored(field: Field) -> Field:
            option = options.get(field.name, "--where")
            return replace(field, column=_DATE if type_of(field.column) else snapshot.group(field.column, option).name)

        fields = tuple(map(stored, columns.scanned.fields))
        self._columns = replace(columns, scanned=replace(columns.scanned, fields=fields))

    def added_to(self, visits: DataFrame) -> DataFrame:
        """The visits, with a column for each condition. There is no ledger, so a bad value fails."""
        dated = visits.selectExpr("*", f"{as_date(DAY)} AS {_DATE}")
        return with_columns(dated, self._columns, self._engine, visits.columns).select(*visits.columns, *self.names)
