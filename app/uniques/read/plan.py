"""Works out what the scan must give, so that Spark can compute the user's columns and conditions from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from pyspark.errors import PySparkException
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uniques.engines.session import Session
from uniques.errors import UsageError
from uniques.formats.logs.options import PLACE_COLUMNS
from uniques.formats.reading import Reading
from uniques.read.label import TEXT_KINDS
from uniques.read.rules import Rules
from uniques.read.wanted import Condition, Field, Wanted, names
from uniques.values.columns import fold

if TYPE_CHECKING:
    from uniques.sql.expression import Expression

WHERE = "_uniques_where"
NOT_PORTABLE = "the SQL of {} is not known to give the same values on Sail"


def weigh_sql(session: Session, wanted: Wanted, rules: Rules, type_of: Callable[[str], str | None]) -> None:
    """Gives up Sail for SQL that tests do not hold equal on it. Unlike a `Plan`, this starts no engine."""
    pieces: list[tuple[str, str | None, str]] = [(f"--column {name}", name, sql) for name, sql in rules.computed]
    pieces += [(each.option, None, each.sql) for each in _conditions(wanted)]
    if not (pieces and session.choice.is_open):
        return
    from uniques.sql.expression import first_not_portable  # noqa: PLC0415 - the SQL parser is slow to import

    if option := first_not_portable(pieces, rules.tz, wanted.time_column, type_of):
        session.choice.need_spark(NOT_PORTABLE.format(option))


def _conditions(wanted: Wanted) -> tuple[Condition, ...]:
    return (*wanted.conditions, *([Condition(WHERE, wanted.where, "--where")] if wanted.where is not None else ()))


@dataclass
class Step:
    """One piece of the user's SQL: a computed column, or a condition."""

    # Of the column that holds its value.
    name: str
    option: str
    expression: "Expression"
    # What the SQL reads.
    inputs: list[Field] = field(default_factory=list)
    # What is read of a computed column, by the job and by later steps.
    outputs: list[Field] = field(default_factory=list)


class Plan:
    """`scanned` is asked of the source. The `columns` that are in use are computed in order, then the `conditions`."""

    def __init__(
        self, session: Session, wanted: Wanted, rules: Rules, reading: Reading, type_of: Callable[[str], str | None]
    ) -> None:
        self.session, self.wanted, self.rules, self.reading = session, wanted, rules, reading
        self._source_type = type_of
        self._scanned: list[Field] = []
        self._defined: list[tuple[str, Step]] = []
        for name, sql in rules.computed:
            self._defined.append((name, self._step(f"computed{len(self._defined)}", sql, f"--column {name}", False)))

        everything = len(self._defined)
        for own in wanted.fields:
            self._ask(replace(own, normalize=rules.normalize if own.kind == "text" else ()), everything)
        asked = _conditions(wanted)
        self.conditions = [self._step(each.name, each.sql, each.option, True) for each in asked]
        for step, condition in zip(self.conditions, asked, strict=True):
            self._ask_inputs(step, everything, condition.is_lenient)
        # Backwards, since a column is in use only if the job or a later one reads it.
        for index, (_, step) in reversed(list(enumerate(self._defined))):
            if step.outputs:
                self._ask_inputs(step, index, all(output.is_lenient for output in step.outputs))
        self.columns = [step for _, step in self._defined if step.outputs]

        known = set(names(self._scanned))
        self.late_required = [group for group in wanted.required if not known.issuperset(group)]
        early_required = tuple(group for group in wanted.required if known.issuperset(group))
        self.scanned = replace(wanted, fields=tuple(self._scanned), required=early_required, where=None, conditions=())

    @property
    def may_reject_late(self) -> bool:
        return any(not (f.is_lenient or f.kind in TEXT_KINDS) for step in self.columns for f in step.outputs)

    def is_from_source(self, column: str) -> bool:
        return not self._computing(column, len(self._defined)) and not self._place(column)

    def check(self) -> None:
        """Have Spark look at the SQL, so that a mistake is named before the input is read."""
        for step in (*self.columns, *self.conditions):
            kind = self.type_of(step)
            if step in self.conditions and kind != T.BooleanType():
                raise UsageError(f"{step.option} is a {kind.simpleString()}, not a condition that is true or false.")

    def type_of(self, step: Step) -> T.DataType:
        uses = step.expression.uses
        nulls = (F.lit(None).cast(use.ddl).alias(use.name) for use in uses)
        try:
            sample = self.session.engine.spark.range(0).select("id", *nulls)
            return sample.select(F.expr(step.expression.sql)).schema[0].dataType
        except PySparkException as error:
            raise UsageError(f"{step.option}: {str(error).strip().splitlines()[0][:300]}") from error

    def expression(self, name: str, sql: str, option: str, is_condition: bool) -> "Expression":
        from uniques.sql.expression import read_expression  # noqa: PLC0415 - the SQL parser is slow to import

        return read_expression(
            sql,
            option=option,
            prefix=f"{name}_",
            condition=is_condition,
            tz=self.rules.tz,
            time_column=self.wanted.time_column,
            type_of=self._column_type,
        )

    def _step(self, name: str, sql: str, option: str, is_condition: bool) -> Step:
        expression = self.expression(name, sql, option, is_condition)
        if self.wanted.steady_only and not expression.is_steady:
            raise UsageError(
                f"{option}: its value changes from run to run, so loads could not agree. Give a fixed one."
            )
        if not expression.is_portable:
            self.session.choice.need_spark(NOT_PORTABLE.format(option))
        return Step(name, option, expression)

    def _column_type(self, column: str) -> str | None:
        if step := self._computing(column, len(self._defined)):
            kind = self.type_of(step).simpleString()
            return None if kind == "string" else kind
        return None if self._place(column) else self._source_type(column)

    def _ask_inputs(self, step: Step, visible: int, is_lenient: bool) -> None:
        for use in step.expression.uses:
            step.inputs.append(self._ask(Field(use.name, use.column, use.kind, is_lenient, is_typed=True), visible))

    def _ask(self, wanted: Field, visible: int) -> Field:
        """Get a field from the last of the first `visible` computed columns that has its name, or from the source."""
        step = self._computing(wanted.column, visible)
        if not step and (place := self._place(wanted.column)):
            wanted = replace(wanted, column=self.reading.ip or "client", place=place, is_typed=False)
            step = self._computing(wanted.column, visible)
        if step:
            step.outputs.append(wanted := replace(wanted, column=step.name))
        else:
            self._scanned.append(wanted)
        return wanted

    def _computing(self, column: str, visible: int) -> Step | None:
        earlier: Sequence[tuple[str, Step]] = self._defined[:visible]
        return next((step for name, step in reversed(earlier) if fold(name) == fold(column)), None)

    def _place(self, column: str) -> str | None:
        return fold(column) if self.reading.geoip and fold(column) in PLACE_COLUMNS else None
