"""Gives each part of the SQL the type that is wanted of it, so that no change of type is left to the engine."""

from collections.abc import Callable

from uniques.sql.datatypes import (
    BOOLEAN,
    DATE,
    DECIMAL,
    DOUBLE,
    INTEGER,
    NUMBERS,
    OPEN,
    TEXT,
    TIMES,
    TIMESTAMP,
    UNKNOWN,
    WIDE,
    container,
    from_ddl,
)
from uniques.sql.literals import read_as
from uniques.sql.tree import Call, Column, Constant, Node, Read, Step, Typed, Variable, WrongSql, spell
from uniques.sql.wants import Planner, unclear_order
from uniques.sql.zones import call_in_zone, zone_name

_SIMPLE = (TEXT, BOOLEAN, *NUMBERS, *TIMES)


class Resolver:
    def __init__(self, tz: str | None, time_column: str | None, ddl_of: Callable[[str], str | None]) -> None:
        self._tz, self._ddl_of = tz, ddl_of
        self._planner = Planner(time_column, ddl_of)
        self.type_of = self._planner.type_of

    def resolve(self, node: Node, want: str = "any") -> Typed:
        if want == "int":
            return _as_int(self.resolve(node, INTEGER))
        value: Typed
        if isinstance(node, Column):
            value = self._read(node, want)
        elif isinstance(node, Constant):
            value = self._constant(node, want)
        elif isinstance(node, Variable):
            value = Variable(node.name, self.type_of(node))
        elif node.name == "cast":
            value = self._cast(node.args[0], spell(node.args[1]))
        else:
            value = self._step(node, want)
        return self._converted(value, want)

    def _step(self, call: Call, want: str) -> Step:
        if call.name == "->":
            parameters = (Constant(spell(parameter)) for parameter in call.args[:-1])
            return Step("->", (*parameters, self.resolve(call.args[-1])), UNKNOWN)
        plan = self._planner.plan(call)
        wants, result = plan.wants, plan.result
        if result == OPEN or (want in (TEXT, "any") and self._only_fills_in(call)):
            # What is wanted of a choice between text columns is wanted of each.
            result = want if container(want) in (*_SIMPLE, "list", "map") else TEXT
            if call.name in ("greatest", "least") and result == TEXT:
                raise unclear_order(call)
            wants = [result if each == plan.result else each for each in wants]
        return Step(call.name, tuple(map(self.resolve, call.args, wants)), result)

    def _only_fills_in(self, call: Call) -> bool:
        """`coalesce(id, 0)` does not make a number of the id unless one is wanted."""
        plan = self._planner.plan(call)
        if call.name not in ("coalesce", "case") or plan.result not in NUMBERS:
            return False
        choices = [arg for arg, want in zip(call.args, plan.wants, strict=True) if want == plan.result]
        return {self.type_of(arg) for arg in choices if not isinstance(arg, Constant)} == {OPEN}

    def _read(self, column: Column, want: str) -> Read:
        own, ddl = self.type_of(column), self._ddl_of(column.name) or ""
        if own in TIMES or (want in TIMES and own in (OPEN, *NUMBERS)):
            return Read(column.name, "time", DATE if own == DATE else TIMESTAMP)
        if own == BOOLEAN or (own, want) == (OPEN, BOOLEAN):
            return Read(column.name, "boolean", BOOLEAN)
        if own == OPEN and want in NUMBERS:
            return Read(column.name, "number", DOUBLE if want == DOUBLE else DECIMAL)
        if own == OPEN and container(want) in ("list", "map"):
            ddl = "array<string>" if container(want) == "list" else "map<string,string>"
            return Read(column.name, "json", from_ddl(ddl), ddl)
        if own == OPEN or (own in NUMBERS and want == TEXT):
            return Read(column.name, "text", TEXT)
        # A typed number comes as text, since the kind `number` would cut a double's range and a wide decimal's digits.
        return Read(column.name, "json" if "<" in ddl else "text", own, ddl)

    def _constant(self, constant: Constant, want: str) -> Constant:
        is_quoted = constant.type == TEXT and want in (*NUMBERS, *TIMES, BOOLEAN)
        if not is_quoted and not (constant.type in NUMBERS and want in TIMES):
            return constant
        if found := read_as(constant.value, want, self._tz):
            return found
        noun = "a number" if want in NUMBERS else "a time" if want in TIMES else "true or false"
        raise WrongSql(f"{spell(constant)} stands where {noun} is wanted.")

    def _cast(self, node: Node, ddl: str) -> Typed:
        """Text that is cast to a number or a boolean, and is none, gives NULL rather than a rejected record."""
        own, target = self.type_of(node), from_ddl(ddl)
        if target in TIMES and own in NUMBERS and not isinstance(node, Column):
            node = call_in_zone("timestamp_seconds", node, tz=self._tz)
        elif target in NUMBERS and own in TIMES:
            node = call_in_zone("unix_seconds", node, tz=self._tz)
        if target in (TEXT, *TIMES):
            return self.resolve(node, target)
        value = self.resolve(node)
        if target in (BOOLEAN, INTEGER, DECIMAL, DOUBLE):
            value = self._converted(value, target)
        return value if target == BOOLEAN else Step("cast", (value, Constant(ddl)), target)

    def _converted(self, value: Typed, want: str) -> Typed:
        own = value.type
        # What we do not know and is wanted as text may be bytes, which Spark's functions of text also take.
        if want == own or want not in _SIMPLE or (own, want) == (UNKNOWN, TEXT):
            return value
        if isinstance(value, Constant) and (own, want) == (INTEGER, DECIMAL):
            return Constant(value.value, DECIMAL)
        if own == TEXT and (first := {INTEGER: DECIMAL, WIDE: DECIMAL, DATE: TIMESTAMP}.get(want)):
            value = self._converted(value, first)
        zone = [zone_name(self._tz)] if self._tz and (own, want) == (TEXT, TIMESTAMP) else []
        return Step(f"as {want}", (value, *zone), want)


def _as_int(value: Typed) -> Typed:
    if isinstance(value, Constant) and abs(int(value.value)) < 2**31:
        return value
    return Step("cast", (value, Constant("INT")), INTEGER)
