"""Reads `--measure NAME=SQL`: the aggregates to take over a row's records, and the SQL that makes a value of them.

A job works out each aggregate's `argument` and `filter` on the records, as it does any expression. It then groups with
`Aggregate.sql_for`, under the aggregate's `name`, and last selects each measure's `value` or `text` from those rows.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone

from uniques.sql.datatypes import (
    BOOLEAN,
    DOUBLE,
    EXACT,
    EXACT_DDL,
    INTEGER,
    NULL,
    NUMBERS,
    OPEN,
    TEXT,
    TIMESTAMP,
    UNKNOWN,
    family,
)
from uniques.sql.doubles import held, in_range, unrounded
from uniques.sql.expression import Expression, as_usage_error, on_frame, on_records, own_name, parsed
from uniques.sql.forms.aggregates import rest_of, weighted_sum
from uniques.sql.functions import REFUSED
from uniques.sql.resolve import Resolver, Setting
from uniques.sql.tree import Call, Column, Constant, Node, Step, Typed, WrongSql, replaced, spell, walk
from uniques.values.columns import fold

_FUNCTIONS = ("sum", "avg", "min", "max", "count")
# The division that keeps decimals, so that every engine prints the same digits.
_DIVIDE = "exact/"
_QUOTIENT_PLACES = Constant("6", INTEGER)


@dataclass(frozen=True)
class Aggregate:
    """`function` is `sum`, `min`, `max` or `count`; an average is a sum and a count. `count(*)` has no argument."""

    name: str
    # Of the first measure that has it.
    option: str
    function: str
    argument: Expression | None
    filter: Expression | None
    # Set if this is a double: what the aggregate of that name loses by rounding to 12 places, or else NULL.
    rest_of: str | None = None

    @property
    def ddl(self) -> str:
        if self.rest_of:
            return "double"
        return "bigint" if self.function == "count" or not self.argument else str(self.argument.ddl)

    def sql_for(self, value: str, weight: str) -> str:
        """For `agg`. `value` is the column of what each row gives, and `weight` of how many records it stands for."""
        if self.function == "count":
            return f"coalesce(sum(IF({value} IS NULL, NULL, {weight})), 0)"
        if self.rest_of:
            return rest_of(self.function, self.rest_of, value, weight, self.option)
        return weighted_sum(value, weight, self.option) if self.function == "sum" else f"{self.function}({value})"


@dataclass(frozen=True)
class Measure:
    """`value` and `text` read the aggregates and the row's own columns by their names, and no other measure.

    A number is a `bigint` or a `decimal(38,12)`, already rounded. `text` is the value as it is to be printed.
    """

    name: str
    value: Expression
    text: Expression


@dataclass(frozen=True)
class Measures:
    """An aggregate that several measures have is listed once."""

    aggregates: tuple[Aggregate, ...]
    measures: tuple[Measure, ...]

    def runs_on(self, dialect: str) -> bool:
        parts = [part for each in self.aggregates for part in (each.argument, each.filter) if part]
        return all(part.runs_on(dialect) for part in (*parts, *(measure.value for measure in self.measures)))


def read_measures(
    definitions: Sequence[tuple[str, str]],
    *,
    columns: Mapping[str, str],
    has_records: bool = True,
    tz: str | None = None,
    time_column: str | None = None,
    type_of: Callable[[str], str | None] = lambda _: None,
    sql_of: Callable[[str], Typed | None] = lambda _: None,
    now: datetime | None = None,
    has_session: bool = False,
) -> Measures:
    """Each definition is a name and its SQL. `columns` are the row's own, such as `uniques`, by name and Spark type.

    Without `has_records`, an aggregate is refused. The other parameters are those of `read_expression`.
    """
    setting = Setting(type_of, now or datetime.now(timezone.utc), tz, time_column, sql_of=sql_of)
    reader = _Reader(columns, has_records, setting)
    measures = []
    for name, sql in definitions:
        with as_usage_error(sql, f"--measure {name}", condition=False):
            measures.append(reader.measure(name, parsed(sql, has_session)))
    return Measures(tuple(reader.aggregates.values()), tuple(measures))


class _Reader:
    def __init__(self, columns: Mapping[str, str], has_records: bool, setting: Setting) -> None:
        self._columns, self._has_records, self._setting = columns, has_records, setting
        self._option, self._is_rounded = "", False
        self.aggregates: dict[str, Aggregate] = {}
        # Before they are rounded, and whether they are to be.
        self._earlier: dict[str, tuple[Node, bool]] = {}

    def measure(self, name: str, tree: Node) -> Measure:
        if fold(name) in map(fold, (*self._columns, *self._earlier)):
            raise WrongSql(f"the result has a column {name!r} already. Give the measure another name.")
        self._option, self._is_rounded = f"--measure {name}", any(map(_divides, walk(tree)))
        on_row = self._on_row(tree)
        self._earlier[name] = on_row, self._is_rounded
        types = {**self._columns, **{each.name: each.ddl for each in self.aggregates.values()}}
        resolver = Resolver(replace(self._setting, ddl_of=types.get, is_scanned=False))
        own = family(resolver.type_of(on_row))
        value: Typed = resolver.resolve(on_row, EXACT if own in NUMBERS and own != INTEGER else "any")
        if value.type == EXACT and (self._is_rounded or own == DOUBLE):
            value = Step("round", (value, _QUOTIENT_PLACES), EXACT)
        checked = in_range(held(value, self._option), self._option)
        text = checked if value.type == TEXT else Step("as text", (checked,), TEXT)
        return Measure(name, replace(on_frame(value), last_step=checked), on_frame(text))

    def _on_row(self, node: Node) -> Node:
        match node:
            case Call("filter where", [Call(function, args), condition]) if function in _FUNCTIONS:
                return self._aggregated(function, args, condition)
            case Call(function, args) if function in _FUNCTIONS:
                return self._aggregated(function, args, None)
            case Call(name) if REFUSED.fullmatch(name):
                raise WrongSql(
                    f"{name}() cannot be used. Of the aggregates, a measure has only sum, avg, min, max and count."
                )
            case Call("->"):
                return replaced(node, lambda part: self._on_row(part) if isinstance(part, Column) else None)
            case Call(name, args):
                plain = Call(_DIVIDE if name == "/" else name, tuple(map(self._on_row, args)))
                closer = _divided_last(plain)
                may_overflow = closer is not plain and not any(isinstance(arg, Constant) for arg in args)
                return Call("coalesce", (closer, plain)) if may_overflow else closer
            case Column(name):
                return self._named(name)
        return node

    def _named(self, name: str) -> Node:
        try:
            name = own_name(name, [*self._columns, *self._earlier])
        except WrongSql as error:
            hint = f" A record's column goes in an aggregate, as in sum({name})." * self._has_records
            raise WrongSql(f"{error}{hint}") from None
        tree, is_rounded = self._earlier.get(name, (Column(name), False))
        self._is_rounded |= is_rounded
        return tree

    def _aggregated(self, function: str, args: tuple[Node, ...], condition: Node | None, read_as: str = "") -> Node:
        """The argument is read as for the function `read_as`, if that is another."""
        if not self._has_records:
            raise WrongSql(f"{function}() needs records, and here a measure has only {', '.join(self._columns)}.")
        calls = [arg.name for arg in args if isinstance(arg, Call)]
        if "distinct" in calls:
            raise WrongSql("a measure takes no DISTINCT. To count different values, use --metric.")
        if len(args) != 1 or ("every column" in calls and function != "count"):
            raise WrongSql(f"{function}() takes one value, as in {function}(amount).")
        if function == "avg":
            # A value that the sum cannot read must not be counted either.
            return Call(_DIVIDE, tuple(self._aggregated(each, args, condition, "sum") for each in ("sum", "count")))
        read_as = read_as or function
        key = read_as + spell(Call(function, (*args, condition) if condition else args))
        if key not in self.aggregates:
            name = f"aggregate{len(self.aggregates)}"
            argument = None if "every column" in calls else self._argument(read_as, args[0], f"{name}_")
            filter_ = on_records(condition, self._setting, f"{name}_if", BOOLEAN) if condition else None
            self.aggregates[key] = Aggregate(f"_uniques_{name}", self._option, function, argument, filter_)
            if argument and function != "count" and (double := unrounded(argument.tree)):
                own, argument = self.aggregates[key], replace(argument, last_step=double)
                self.aggregates[f"rest {key}"] = replace(
                    own, name=f"{own.name}_rest", argument=argument, rest_of=own.name
                )
        value, rest = Column(self.aggregates[key].name), self.aggregates.get(f"rest {key}")
        return Call("with rest", (value, Column(rest.name))) if rest else value

    def _argument(self, function: str, node: Node, prefix: str) -> Expression:
        own = family(Resolver(self._setting).type_of(node))
        is_time = isinstance(node, Column) and fold(node.name) == fold(self._setting.time_column or "")
        if function == "count":
            want = "any"
        elif function == "sum":
            if own not in (OPEN, TEXT, BOOLEAN, NULL, UNKNOWN, *NUMBERS):
                raise WrongSql(f"{spell(node)} is a {own}, and only numbers can be added up.")
            want = EXACT
        else:
            want = TIMESTAMP if is_time else EXACT if own in (OPEN, NULL, UNKNOWN, *NUMBERS) else "any"
        argument = on_records(node, self._setting, prefix, want)
        if function != "count" and not argument.ddl:
            raise WrongSql(f"the type of {spell(node)} is not known. Cast it to a number, a time or text.")
        return argument


def _divides(node: Node) -> bool:
    return isinstance(node, Call) and node.name in ("/", "avg")


def _divided_last(node: Call) -> Call:
    """A quotient has 12 places, and a product would move its error up into those that are printed."""
    match node:
        case Call("*", [Call("exact/", [top, bottom]), factor] | [factor, Call("exact/", [top, bottom])]):
            return _divided_last(Call(_DIVIDE, (_divided_last(Call("*", (_exact(top), factor))), bottom)))
        case Call("exact/", [Call("exact/", [top, bottom]), divisor]):
            return _divided_last(Call(_DIVIDE, (top, _divided_last(Call("*", (_exact(bottom), divisor))))))
        case Call("exact/", [dividend, Call("exact/", [top, bottom])]):
            not_zero = Call(
                "case", (Call("<>", (bottom, Constant("0", INTEGER))), _exact(bottom), Constant("NULL", NULL))
            )
            return _divided_last(Call(_DIVIDE, (_divided_last(Call("*", (not_zero, dividend))), top)))
    return node


def _exact(node: Node) -> Node:
    """A product of counts could overflow an integer."""
    return Call("cast", (node, Constant(EXACT_DDL)))
