"""The user's SQL on a store's visits. It sees the stored groups, and `day` as a date."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pyspark.sql import DataFrame

from uniques.plan.columns import Columns, TypeOf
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


def computed_on(
    visits: DataFrame, snapshot: Snapshot, columns: Columns, type_of: TypeOf, options: Mapping[str, str]
) -> DataFrame:
    """The visits, with what `columns` plans. `options` says for each scanned field which option wants it."""

    def stored(field: Field) -> Field:
        option = options.get(field.name, "--where")
        return replace(field, column=_DATE if type_of(field.column) else snapshot.group(field.column, option).name)

    # Those that come from a lookup are there already.
    present = visits.columns
    fields = tuple(stored(field) for field in columns.scanned.fields if field.name not in present)
    columns = replace(columns, scanned=replace(columns.scanned, fields=fields))
    return with_columns(visits.selectExpr("*", f"{as_date(DAY)} AS {_DATE}"), columns, snapshot.engine, present)


class Conditions:
    def __init__(self, snapshot: Snapshot, conditions: Sequence[Condition]) -> None:
        self.names, self._snapshot = [condition.name for condition in conditions], snapshot
        given, self._type_of = on_visits(snapshot.manifest, conditions)
        self._columns = snapshot.run.columns(given, self._type_of)

    def added_to(self, visits: DataFrame) -> DataFrame:
        """The visits, with a column for each condition. There is no ledger, so a bad value fails."""
        options = {field.name: test.option for test in self._columns.tests for field in test.inputs}
        found = computed_on(visits, self._snapshot, self._columns, self._type_of, options)
        return found.select(*visits.columns, *self.names)
