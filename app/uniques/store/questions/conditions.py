"""The user's SQL on a store's visits. It sees the stored groups, and `day` as a date."""

from collections.abc import Sequence
from dataclasses import replace

from pyspark.sql import DataFrame

from uniques.formats.reading import Reading
from uniques.read.convert import with_fields
from uniques.read.plan import Plan
from uniques.read.rules import Rules
from uniques.read.wanted import Condition, Field, Wanted
from uniques.store.table.days import as_date
from uniques.store.table.manifest import DAY
from uniques.store.table.snapshot import Snapshot
from uniques.values.columns import fold


class Conditions:
    """Making one reads the SQL, and starts no engine."""

    def __init__(self, snapshot: Snapshot, conditions: Sequence[Condition]) -> None:
        definitions, self.names = snapshot.manifest.definitions, [condition.name for condition in conditions]
        # A group that is called `day` keeps its name.
        has_day = all(fold(group.column) != DAY for group in snapshot.groups)

        def type_of(column: str) -> str | None:
            return "date" if has_day and fold(column) == DAY else None

        self._rules = Rules(tz=definitions["tz"], time_format=definitions["time_format"])
        wanted = Wanted((), time_column=definitions["time"], conditions=tuple(conditions))
        self._plan = Plan(snapshot.session, wanted, self._rules, Reading(), type_of)
        self._days: list[Field] = []
        self._groups: list[Field] = []
        for step in self._plan.conditions:
            for field in step.inputs:
                if type_of(field.column):
                    self._days.append(field)
                else:
                    self._groups.append(replace(field, column=snapshot.group(field.column, step.option).name))

    def added_to(self, visits: DataFrame) -> DataFrame:
        """The visits, with a column for each condition. There is no ledger, so a bad value fails."""
        self._plan.check()
        keeping, texts = visits.columns, [field for field in self._groups if field.kind == "text"]
        if others := tuple(field for field in self._groups if field not in texts):
            visits = with_fields(visits, Wanted(others), self._rules, keeping)
        ready = [f"{field.column} AS {field.name}" for field in texts]
        ready += [f"{as_date(DAY)} AS {field.name}" for field in self._days]
        holds = (f"coalesce({step.expression.sql}, false) AS {step.name}" for step in self._plan.conditions)
        return visits.selectExpr("*", *ready).selectExpr(*keeping, *holds)
