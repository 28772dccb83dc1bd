"""`--lookup` on a store: its visits get the columns of their groups' matches, which then serve as groups."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.errors import DataError
from uniques.formats.records import FIRST_REJECTED
from uniques.plan.columns import Columns, TypeOf
from uniques.plan.derived.kind import BAD_VALUE, LATE_REASON
from uniques.plan.request import Input
from uniques.plan.wanted import Field, Wanted, names, numbered
from uniques.read.sift import enter_lookups, unmatched_flags
from uniques.store.questions.conditions import computed_on, on_visits
from uniques.store.questions.selection import Selection, day_range, visits_between
from uniques.store.table.manifest import VISITS, Manifest, Part
from uniques.store.table.snapshot import Snapshot
from uniques.transforms.elements import records_meeting
from uniques.write.answer import Answer


def of_question(manifest: Manifest, options: Any) -> tuple[Input, TypeOf]:
    """What `plan_columns` takes, for all the groups, lookups and conditions of a question."""
    selection = Selection.of(options)
    plain, type_of = on_visits(manifest, [*selection.picking, *selection.segment])
    # Keys are spelt as the stored groups were.
    rules = {name: manifest.definitions.get(name) for name in ("tz", "time_format", "decimal", "normalize", "null")}
    wanted = replace(plain.wanted, fields=numbered("group", options.by))
    return replace(Input.of((), wanted, rules | {"lookup": options.lookup}), counts_unmatched=True), type_of


def with_lookups(ask: Callable[[Any, Snapshot], Answer], options: Any, snapshot: Snapshot) -> Answer:
    """The answer to a question. Its ledger says how many of the records in its range had no match."""
    if not options.lookup:
        return ask(options, snapshot)
    given, type_of = of_question(snapshot.manifest, options)
    columns = snapshot.run.with_tables(given, snapshot.run.columns(given, type_of))
    looked_up, selection = _LookedUp(snapshot, columns, type_of), Selection.of(options)
    days = day_range(snapshot, selection)
    if columns.may_reject_late:
        visits = looked_up.read(VISITS) if selection.segment else visits_between(looked_up, days.first, days.last)
        for (value,) in visits.where(F.col(_REASON) >= FIRST_REJECTED.value).agg(F.min(_VALUE)).dropna().collect():
            raise DataError(f"--lookup: {value!r} is not the number or time that the SQL wants. Correct its row.")
    answer, flags = ask(options, looked_up), unmatched_flags(columns)
    visits = visits_between(looked_up, days.first, days.last, selection)
    counts = records_meeting(visits, [F.col(flag) for flag in flags.values()]).collect()[0]
    enter_lookups(answer.ledger, columns, counts, answer.notes)
    answer.notes += answer.ledger.lookup_lines()
    return answer


# The conditions that are added later have columns of the usual names.
_REASON, _VALUE = "looked_up_reason", "looked_up_value"


class _LookedUp(Snapshot):
    """The same version of the store, whose visits have all that the question reads of its lookups."""

    def __init__(self, snapshot: Snapshot, columns: Columns, type_of: TypeOf) -> None:
        super().__init__(snapshot.run, snapshot.folder, snapshot.manifest)
        self.checked, self._type_of = snapshot.checked, type_of
        self._added = [*(name for step in columns.steps for name in names(step.outputs))]
        self._groups = {field.column: field for field in columns.wanted.fields if field.name in self._added}
        self._added += unmatched_flags(columns).values()
        options = {field.name: step.derived.option for step in columns.steps for field in step.inputs}
        # The stored groups are normalized already.
        keys = tuple(replace(field, normalize=()) for field in columns.scanned.fields if field.name in options)
        self._options, self._columns = options, replace(columns, scanned=Wanted(keys), tests=())

    def group(self, column: str, option: str = "--by") -> Field:
        return self._groups.get(column) or super().group(column, option)

    def read(self, table: str, parts: Sequence[Part] | None = None) -> DataFrame:
        rows = super().read(table, parts)
        if table != VISITS:
            return rows
        faults = F.col(LATE_REASON).alias(_REASON), F.col(BAD_VALUE).alias(_VALUE)
        found = computed_on(rows, self, self._columns, self._type_of, self._options)
        return found.select(*rows.columns, *self._added, *faults)
