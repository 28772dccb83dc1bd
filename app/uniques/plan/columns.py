"""Works out where each wanted column comes from: the source, or a step that derives it from others."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial
from typing import TYPE_CHECKING

from uniques.errors import UsageError
from uniques.plan.derived.kind import Derived, Joined, Step
from uniques.plan.finish import Finish, FinishPlan, plan_finish
from uniques.plan.request import Input
from uniques.plan.rules import Rules
from uniques.plan.wanted import TEXT_KINDS, Condition, Field, Wanted, names
from uniques.values.rules import FILE_NAME

if TYPE_CHECKING:
    from uniques.sql.expression import Expression
    from uniques.sql.measures import Aggregate
    from uniques.sql.tree import Typed

WHERE = "_uniques_where"
_NUMBER = re.compile(r"(?:tiny|small|big)?int|float|double|decimal\(\d+,\d+\)")
_DIGITS = re.compile(r"-?[0-9.]+")
# The Spark type of a source's column, or None for text.
TypeOf = Callable[[str], str | None]


class NeedsEngine(Exception):
    """Only Spark can tell the type of this option's SQL, so planning must wait until it runs."""


@dataclass(frozen=True)
class Context:
    """What holds for all the SQL of one run."""

    now: datetime
    # The run is in a session that may have functions of its own.
    has_session: bool = False
    # Takes an expression and its option. Set once an engine runs.
    type_in_engine: Callable[["Expression", str], str] | None = None


@dataclass(frozen=True)
class Test:
    """A `Condition` in one run's plan."""

    name: str
    option: str
    expression: "Expression"
    inputs: tuple[Field, ...]
    is_lenient: bool


@dataclass(frozen=True)
class Operand:
    """What each record gives to one aggregate of a measure, in a column of that aggregate's name.

    That is null if the record does not meet the filter, or has a value that cannot be read. It rejects no record.
    """

    aggregate: "Aggregate"
    argument_inputs: tuple[Field, ...]
    filter_inputs: tuple[Field, ...]

    @property
    def inputs(self) -> tuple[Field, ...]:
        return self.argument_inputs + self.filter_inputs

    @property
    def unbounded_inputs(self) -> tuple[Field, ...]:
        """The typed numbers that may be too large for a measure. Such a number in text is a bad value already."""
        inputs = () if self.aggregate.function == "count" else self.argument_inputs
        return tuple(
            each for each in inputs if (each.ddl or "").startswith(("double", "float", "decimal(3", "decimal(2"))
        )


@dataclass(frozen=True)
class Columns:
    """The source gives `scanned`. Then the steps run in order, and then the tests."""

    wanted: Wanted
    rules: Rules
    scanned: Wanted
    steps: tuple[Step, ...]
    tests: tuple[Test, ...]
    operands: tuple[Operand, ...] = ()
    finish: FinishPlan = field(default_factory=FinishPlan)

    @property
    def where(self) -> Test | None:
        """Beside a segment it is one of `wanted.conditions`, and drops no record while they are read."""
        return next((test for test in self.tests if test.option == "--where"), None)

    @property
    def late_required(self) -> list[tuple[str, ...]]:
        """The required groups that the scan cannot check, since a step gives some of their fields."""
        return [group for group in self.wanted.required if group not in self.scanned.required]

    @property
    def may_reject_late(self) -> bool:
        outputs = (field for step in self.steps for field in step.outputs)
        return self.repeats_records or any(not (field.is_lenient or field.kind in TEXT_KINDS) for field in outputs)

    @property
    def repeats_records(self) -> bool:
        return any(step.derived.repeats_records for step in self.steps)

    @property
    def of_elements(self) -> frozenset[str]:
        """The operands that can differ between the rows of one record."""
        varying: set[str] = set()
        for step in self.steps:
            if step.derived.repeats_records or varying.intersection(names(step.inputs)):
                varying.update(names(step.outputs))
        return frozenset(each.aggregate.name for each in self.operands if varying & {*names(each.argument_inputs)})

    @property
    def expressions(self) -> list[tuple[str, "Expression"]]:
        """Each with its option."""
        of_steps = [(step.derived.option, step.expression) for step in self.steps if step.expression]
        aggregates = [operand.aggregate for operand in self.operands]
        of_measures = [(each.option, part) for each in aggregates for part in (each.argument, each.filter) if part]
        return [*of_steps, *((test.option, test.expression) for test in self.tests), *of_measures]


def plan_columns(given: Input, type_of: TypeOf, context: Context) -> Columns:
    planner, wanted = _Planner(given, type_of, context), given.wanted
    for own in wanted.fields:
        planner.ask(replace(own, normalize=given.rules.normalize if own.kind == "text" else ()))
    where = [] if wanted.where is None else [Condition(WHERE, wanted.where, "--where")]
    tests = tuple(map(planner.test, (*wanted.conditions, *where)))
    finish = planner.finish(wanted.finish)
    operands = tuple(map(planner.operand, finish.aggregates))
    steps = planner.steps()
    known = set(names(planner.scanned))
    required = tuple(group for group in wanted.required if known.issuperset(group))
    scanned = replace(
        wanted, fields=tuple(planner.scanned), required=required, where=None, conditions=(), finish=Finish()
    )
    if any(step.derived.repeats_records for step in steps):
        scanned = replace(scanned, with_place=True)
    return Columns(wanted, given.rules, scanned, steps, tests, operands, finish)


@dataclass
class _Asked:
    """What has been asked of one `Derived` so far."""

    names: dict[str, str] = field(default_factory=dict)
    outputs: list[Field] = field(default_factory=list)


class _Planner:
    def __init__(self, given: Input, type_of: TypeOf, context: Context) -> None:
        self.given, self.source_type, self.context = given, cache(type_of), context
        self.scanned: list[Field] = []
        self.asked = {derived: _Asked() for derived in given.derived}
        self.expressions: dict[Derived, Expression | None] = {}
        # The fields that measures read, by what they are apart from their names. Several measures share one.
        self.measured: dict[Field, Field] = {}
        # Those whose SQL is being read.
        self.pending: set[Derived] = set()
        for derived in given.derived:
            # A mistake is named even in a column that nothing uses.
            self.expression_of(derived)

    def ask(self, wanted: Field, asker: Derived | None = None) -> Field:
        """The field as it will be got."""
        if wanted.kind == "cell" or (derived := self.giver(wanted.column, asker)) is None:
            self.scanned.append(wanted)
            return wanted
        asked = self.asked[derived]
        name = asked.names.setdefault(
            str(derived.own_name(wanted.column)), f"{self.prefix(derived)}value{len(asked.names)}"
        )
        asked.outputs.append(wanted := replace(wanted, column=name))
        return wanted

    def test(self, condition: Condition) -> Test:
        expression = self.read_sql(condition.sql, condition.option, f"{condition.name}_", None)
        inputs = tuple(self.ask(each) for each in self.fields_of(expression, condition.is_lenient, None))
        return Test(condition.name, condition.option, expression, inputs, condition.is_lenient)

    def finish(self, asked: Finish) -> FinishPlan:
        type_of, sql_of = partial(self.type_of, asker=None), partial(self.sql_of, asker=None)
        on_records = {"time_column": self.given.wanted.time_column, "type_of": type_of, "sql_of": sql_of}
        context = self.context
        return plan_finish(asked, on_records, tz=self.given.rules.tz, now=context.now, has_session=context.has_session)

    def operand(self, aggregate: "Aggregate") -> Operand:
        argument, argument_inputs = self.on_shared_fields(aggregate.argument)
        filter_, filter_inputs = self.on_shared_fields(aggregate.filter)
        return Operand(replace(aggregate, argument=argument, filter=filter_), argument_inputs, filter_inputs)

    def on_shared_fields(self, expression: "Expression | None") -> "tuple[Expression | None, tuple[Field, ...]]":
        if expression is None:
            return None, ()
        inputs = []
        for each in self.fields_of(expression, self.given.wanted.has_ledger, None):
            if (unnamed := replace(each, name="")) not in self.measured:
                self.measured[unnamed] = self.ask(replace(each, name=f"measured{len(self.measured)}"))
            inputs.append(self.measured[unnamed])
        uses = (replace(use, name=each.name) for use, each in zip(expression.uses, inputs, strict=True))
        return replace(expression, uses=tuple(uses)), tuple(inputs)

    def steps(self) -> tuple[Step, ...]:
        """Those in use, each after the ones that it reads."""
        in_order: list[Derived] = []
        for derived in self.asked:
            self.add_after_its_givers(derived, in_order)
        steps = []
        # Backwards, since a step is in use only if the job or a later one reads it.
        for derived in reversed(in_order):
            asked = self.asked[derived]
            if asked.outputs or (self.given.counts_unmatched and isinstance(derived, Joined)):
                is_lenient = all(output.is_lenient for output in asked.outputs)
                inputs = tuple(self.ask(each, derived) for each in self.inputs_of(derived, is_lenient))
                expression, prefix = self.expression_of(derived), self.prefix(derived)
                steps.append(Step(derived, asked.names, inputs, expression, tuple(asked.outputs), prefix))
        return tuple(reversed(steps))

    def giver(self, column: str, asker: Derived | None) -> Derived | None:
        """A step sees neither itself nor the later ones of its kind, so `mail=lower(mail)` reads the input's."""
        every = list(self.asked)
        hidden = [each for each in every[every.index(asker) :] if type(each) is type(asker)] if asker else []
        return next((each for each in reversed(every) if each not in hidden and each.gives(column)), None)

    def add_after_its_givers(self, derived: Derived, in_order: list[Derived], above: Sequence[Derived] = ()) -> None:
        if derived in above:
            raise _circle(derived)
        if derived not in in_order:
            for giver in filter(None, (self.giver(each.column, derived) for each in self.inputs_of(derived, False))):
                self.add_after_its_givers(giver, in_order, (*above, derived))
            in_order.append(derived)

    def inputs_of(self, derived: Derived, is_lenient: bool) -> list[Field]:
        prefix, expression = self.prefix(derived), self.expression_of(derived)
        are_keys = isinstance(derived, Joined)
        normalize = self.given.rules.normalize if are_keys else ()
        texts = [
            Field(f"{prefix}read{number}", column, derived.reads_as, is_lenient, are_keys, normalize)
            for number, column in enumerate(derived.reads)
        ]
        return texts + (self.fields_of(expression, is_lenient, derived) if expression else [])

    def fields_of(self, expression: "Expression", is_lenient: bool, asker: Derived | None) -> list[Field]:
        fields = []
        for use in expression.uses:
            # `--null` applies to a value's text.
            may_stay = use.kind == "text" and use.column != FILE_NAME and not self.given.has_null_texts
            ddl = self.type_of(use.column, asker) if may_stay else None
            stays = ddl == "date" or (use.takes_number and _NUMBER.fullmatch(ddl or ""))
            fields.append(Field(use.name, use.column, use.kind, is_lenient, is_typed=True, ddl=ddl if stays else None))
        return fields

    def prefix(self, derived: Derived) -> str:
        return f"derived{list(self.asked).index(derived)}_"

    def expression_of(self, derived: Derived) -> "Expression | None":
        if derived not in self.expressions:
            if derived in self.pending:
                raise _circle(derived)
            self.pending.add(derived)
            sql = derived.sql
            found = self.read_sql(sql, derived.option, self.prefix(derived), derived) if sql else None
            self.expressions[derived] = found and found.held_by(derived.option)
        return self.expressions[derived]

    def type_of(self, column: str, asker: Derived | None) -> str | None:
        if (derived := self.giver(column, asker)) is None:
            return self.source_type(column)
        expression = self.expression_of(derived)
        of_sql = expression.ddl if expression else None
        if expression and not of_sql:
            if self.context.type_in_engine is None:
                raise NeedsEngine(derived.option)
            of_sql = self.context.type_in_engine(expression, derived.option)
        return None if (found := derived.type_of(column, of_sql)) == "string" else found

    def sql_of(self, column: str, asker: Derived | None) -> "Typed | None":
        """That of a derived number, if it means the same to the asker."""
        derived = self.giver(column, asker)
        expression = derived and self.expression_of(derived)
        if not expression or expression.ddl != self.type_of(column, asker):
            return None
        is_hidden = any(self.giver(use.column, asker) is not self.giver(use.column, derived) for use in expression.uses)
        # `--null` applies to a derived value too.
        may_be_missing = any(_DIGITS.fullmatch(text.strip()) for text in self.given.rules.null)
        return None if is_hidden or may_be_missing else expression.tree

    def read_sql(self, sql: str, option: str, prefix: str, asker: Derived | None) -> "Expression":
        from uniques.sql.expression import read_expression  # noqa: PLC0415 - the SQL parser is slow to import

        expression = read_expression(
            sql,
            option=option,
            prefix=prefix,
            condition=asker is None,
            tz=self.given.rules.tz,
            time_column=self.given.wanted.time_column,
            type_of=lambda column: self.type_of(column, asker),
            sql_of=lambda column: self.sql_of(column, asker),
            now=self.context.now,
            has_session=self.context.has_session,
        )
        if self.given.wanted.steady_only and not expression.is_steady:
            raise UsageError(
                f"{option}: its value changes from run to run, so loads could not agree. Give a fixed one."
            )
        return expression


def _circle(derived: Derived) -> UsageError:
    return UsageError(f"{derived.option} depends on a column that is made from it. Give one of them another name.")
