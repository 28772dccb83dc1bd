"""Gives each part of the SQL the type that is wanted of it, so that no text is left for the engine to convert."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from uniques.sql.datatypes import (
    BOOLEAN,
    DATE,
    DECIMAL,
    DIGITS,
    DOUBLE,
    EXACT,
    FLOAT,
    INTEGER,
    NUMBERS,
    OPEN,
    TEXT,
    TIMES,
    TIMESTAMP,
    UNKNOWN,
    family,
    from_ddl,
    size,
)
from uniques.sql.literals import moment, read_as
from uniques.sql.shorthands import call
from uniques.sql.tree import Call, Column, Constant, Node, Read, Step, Typed, Variable, WrongSql, spell
from uniques.sql.wants import Types, orders_by_quoted_number, unclear_order
from uniques.sql.zones import clock_of_text, in_zone

_SIMPLE = (TEXT, BOOLEAN, *NUMBERS, *TIMES)


@dataclass(frozen=True)
class Setting:
    """What the SQL's meaning depends on, beside its text."""

    ddl_of: Callable[[str], str | None]
    now: datetime
    tz: str | None = None
    time_column: str | None = None
    # Whether a scan converts the columns. If not, they are a frame's, and the SQL takes them as they are.
    is_scanned: bool = True
    # The SQL of a column that is an exact number. It stands in the column's place, so that no digit is lost between.
    sql_of: Callable[[str], Typed | None] = lambda _: None


class Resolver:
    def __init__(self, setting: Setting) -> None:
        self._setting, self._types = setting, Types(setting.time_column, setting.ddl_of)
        self.type_of = self._types.type_of

    def resolve(self, node: Node, want: str = "any") -> Typed:
        if want == "int":
            return _as_int(self.resolve(node, INTEGER))
        if want == DECIMAL and self.type_of(node) == INTEGER:
            return Step("as decimal", (self.resolve(node),), self._types.as_decimal(node))
        value: Typed
        if isinstance(node, Column):
            value = self._read(node, want) if self._setting.is_scanned else self._as_it_is(node)
        elif isinstance(node, Constant):
            value = self._constant(node, want)
        elif isinstance(node, Variable):
            value = Variable(node.name, self.type_of(node))
        elif node.name == "cast":
            value = _in_brackets(self._cast(node.args[0], spell(node.args[1])))
        else:
            value = self._step(node, want)
        return self._converted(value, TEXT if want == "json" else want)

    def _step(self, node: Call, want: str) -> Typed:
        if node.name == "->":
            parameters = (Constant(spell(parameter)) for parameter in node.args[:-1])
            return Step("->", (*parameters, self.resolve(node.args[-1])), UNKNOWN)
        wanted = self._types.wants(node)
        wants, result = wanted.args, wanted.result
        if node.name == "current_timestamp":
            return moment(self._setting.now, self._setting.tz)
        if node.name == "/" and wants == [EXACT, EXACT]:
            return Step("quotient", tuple(self.resolve(arg, DOUBLE) for arg in node.args), DOUBLE)
        if result == OPEN or (want in (TEXT, "any") and self._only_fills_in(node)):
            # What is wanted of a choice between text columns is wanted of each.
            result = EXACT if want == DECIMAL else want if family(want) in (*_SIMPLE, "list", "map") else TEXT
            if node.name in ("greatest", "least") and result == TEXT:
                raise unclear_order(node)
            wants = [result if each == wanted.result else each for each in wants]
        step = Step(node.name, tuple(map(self.resolve, node.args, wants)), result, node.written)
        if wants[:1] == [TEXT] and orders_by_quoted_number(node):
            # Text that SQL has worked out cannot be rejected, so where it is no number it compares as text.
            as_numbers = tuple(self._converted(self._number_or_text(arg), EXACT) for arg in step.args)
            return Step("coalesce", (Step(step.name, as_numbers, BOOLEAN), step), BOOLEAN)
        return in_zone(step, self._setting.tz)

    def _number_or_text(self, text: Typed) -> Typed:
        return self._constant(text, EXACT) if isinstance(text, Constant) else text

    def _only_fills_in(self, node: Call) -> bool:
        """`coalesce(id, 0)` does not make a number of the id unless one is wanted."""
        wanted = self._types.wants(node)
        if node.name not in ("coalesce", "case") or wanted.result not in NUMBERS:
            return False
        choices = [arg for arg, want in zip(node.args, wanted.args, strict=True) if want == wanted.result]
        return {self.type_of(arg) for arg in choices if not isinstance(arg, Constant)} == {OPEN}

    def _read(self, column: Column, want: str) -> Typed:
        own, ddl = self.type_of(column), self._setting.ddl_of(column.name) or ""
        if own in TIMES or (want in TIMES and family(own) in (OPEN, *NUMBERS)):
            has_no_offset = own == DATE or ddl.lower() == "timestamp_ntz"
            type_ = DATE if own == DATE else TIMESTAMP
            return Read(column.name, "time", type_, type_.upper() if has_no_offset else None)
        if own == BOOLEAN or (own, want) == (OPEN, BOOLEAN):
            return Read(column.name, "boolean", BOOLEAN)
        if own == OPEN and family(want) in NUMBERS:
            return Read(column.name, "number", DIGITS)
        if own == OPEN and family(want) in ("list", "map"):
            ddl = "array<string>" if family(want) == "list" else "map<string,string>"
            return Read(column.name, "json", from_ddl(ddl), ddl)
        if own == OPEN or (family(own) in NUMBERS and want == TEXT):
            return Read(column.name, "json" if want == "json" else "text", TEXT)
        if own == EXACT and (worked_out := self._setting.sql_of(column.name)):
            return _in_brackets(worked_out)
        # A typed number comes as text, since the kind `number` would cut a double's range and a wide decimal's digits.
        return Read(column.name, "json" if "<" in ddl else "text", own, ddl)

    def _as_it_is(self, column: Column) -> Read:
        own = self.type_of(column)
        return Read(column.name, "frame", TEXT if own == OPEN else own, own.upper() if own in TIMES else None)

    def _constant(self, constant: Constant, want: str) -> Constant:
        is_quoted = constant.type == TEXT and family(want) in (*NUMBERS, *TIMES, BOOLEAN)
        if not is_quoted and not (family(constant.type) in NUMBERS and want in TIMES):
            return constant
        if found := read_as(constant.value, want, self._setting.tz):
            return found
        noun = "a number" if family(want) in NUMBERS else "a time" if want in TIMES else "true or false"
        raise WrongSql(f"{spell(constant)} stands where {noun} is wanted.")

    def _cast(self, node: Node, ddl: str) -> Typed:
        """Text that is cast to a number or a boolean, and is none, gives NULL rather than a rejected record."""
        own, target = family(self.type_of(node)), from_ddl(ddl)
        if target in TIMES and own in NUMBERS and not isinstance(node, Column):
            node = call("timestamp_seconds", node)
        elif family(target) in NUMBERS and own in TIMES:
            micros = call("/", call("unix_micros", node), Constant("1000000", INTEGER))
            node = call("unix_seconds", node) if target == INTEGER else micros
        if target in (TEXT, *TIMES):
            return self.resolve(node, target)
        value = self.resolve(node)
        if target in (BOOLEAN, INTEGER, EXACT, DOUBLE):
            value = self._converted(value, target)
        elif value.type == TEXT and family(target) in NUMBERS:
            _, places = size(target) or (0, 99)
            # Rounding twice could move the last digit, so only a size with places to spare goes through ours.
            value = self._converted(value, EXACT) if places < 12 else Step("as digits", (value,), DIGITS)
        return value if target in (BOOLEAN, EXACT, DOUBLE) else Step("cast", (value, Constant(ddl)), target)

    def _converted(self, value: Typed, want: str) -> Typed:
        own = family(value.type)
        if family(want) == DECIMAL:
            # Spark has its own rules for numbers that meet its decimals.
            return value if own in (*NUMBERS, UNKNOWN, "null") else self._converted(value, EXACT)
        # What we do not know and is wanted as text may be bytes, which Spark's functions of text also take.
        if want == own or want not in _SIMPLE or (own, want) == (UNKNOWN, TEXT):
            return value
        if isinstance(value, Constant) and own in (INTEGER, DECIMAL) and want in (EXACT, DOUBLE):
            return Constant(value.value + "E0" * (want == DOUBLE), want)
        if own == TEXT and want in TIMES:
            return self._converted(clock_of_text(value, self._setting.tz), want)
        if own == TEXT and want in NUMBERS:
            return self._converted(Step("as digits", (value,), DIGITS), want)
        if own == DIGITS and want in (INTEGER, FLOAT):
            value = self._converted(value, EXACT if want == INTEGER else DOUBLE)
        return Step(f"as {want}", (value,), want)


def _in_brackets(value: Typed) -> Typed:
    """A cast that changes nothing is left out, and its brackets must not go with it."""
    if not (isinstance(value, Step) and len(value.written) > 1):
        return value
    first, *middle, last = value.written
    return replace(value, written=(f"({first.lstrip()}", *middle, f"{last})"))


def _as_int(value: Typed) -> Typed:
    if isinstance(value, Constant) and abs(int(value.value)) < 2**31:
        return value
    return Step("cast", (value, Constant("INT")), INTEGER)
