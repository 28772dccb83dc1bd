"""Decides what each column is read as, and makes every change of type explicit, so that none is left to the engine."""

import difflib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from uniques.read.sql.functions import REFUSED, SIGNATURES, signatures
from uniques.read.sql.literals import is_iso_time, looks_like_time, read_as
from uniques.read.sql.parse import ONE_RECORD
from uniques.read.sql.tree import Call, Column, Constant, Node, Variable, WrongSql, spell
from uniques.read.sql.types import (
    BOOLEAN,
    DATE,
    DECIMAL,
    DOUBLE,
    INTEGER,
    NULL,
    NUMBERS,
    OPEN,
    TEXT,
    TIMES,
    TIMESTAMP,
    UNKNOWN,
    WIDE,
    container,
    element,
    from_ddl,
)
from uniques.values.columns import fold


@dataclass(frozen=True)
class Read:
    """A column as the scan is to give it. `ddl` is the Spark type that it is then given, if it has one of its own."""

    column: str
    kind: str
    type: str
    ddl: str | None = None


@dataclass(frozen=True)
class Step:
    """A call whose arguments have the types that it wants. A change of type is a step named `as <type>`."""

    name: str
    args: tuple["Typed", ...]
    type: str


Typed = Read | Constant | Step

# The types that a want of the function table stands for. The first is the one that other values are turned into.
_MEANS = {"int": (INTEGER,), "number": (DECIMAL, *NUMBERS), "time": (TIMESTAMP, DATE)}
_SHARED = ("same", "equal", "ordered")
_TAKES_ANYTHING = (*_SHARED, "any", "element", "formatted", UNKNOWN)


class Resolver:
    def __init__(self, tz: str | None, time_column: str | None, type_of: Callable[[str], str | None]) -> None:
        self._tz, self._time_column, self._type_of = tz, time_column, type_of
        self._plans: dict[Call, tuple[list[str], str]] = {}
        self._variables: dict[Variable, str] = {}

    def own_type(self, node: Node) -> str:
        """The type that a node has when nothing is wanted of it."""
        if isinstance(node, Column):
            type_ = from_ddl(self._type_of(node.name) or "string")
            return OPEN if type_ in (TEXT, NULL) or self._type_of(node.name) == "binary" else type_
        if isinstance(node, Call):
            return self._plan(node)[1]
        return node.type if isinstance(node, Constant) else self._variables.get(node, UNKNOWN)

    def resolve(self, node: Node, want: str = "any") -> Typed:
        if isinstance(node, Column):
            return _converted(self._read(node, want), want)
        if isinstance(node, Variable):
            return _converted(Step(node.name, (), self.own_type(node)), want)
        if isinstance(node, Constant):
            return _converted(self._constant(node, want), want)
        wants, result = self._plan(node)
        if node.name == "cast":
            return _converted(self._cast(node.args[0], spell(node.args[1])), want)
        if result == OPEN or (want in (TEXT, "any") and self._only_fills_in(node)):
            # What is wanted of a choice between text columns is wanted of each.
            if node.name in ("greatest", "least") and want in (TEXT, "any"):
                self._refuse_unclear_order(node, node.args)
            chosen, result = result, _MEANS.get(want, (TEXT if want in _TAKES_ANYTHING else want,))[0]
            wants = [result if each == chosen else each for each in wants]
        wants = [TEXT if each == OPEN else each for each in wants]
        return _converted(Step(node.name, tuple(map(self.resolve, node.args, wants)), result), want)

    def _only_fills_in(self, call: Call) -> bool:
        """`coalesce(id, 0)` does not make a number of the id unless one is wanted."""
        if call.name not in ("coalesce", "case") or self.own_type(call) not in NUMBERS:
            return False
        choices = [arg for arg, want in zip(call.args, self._plan(call)[0], strict=True) if want != BOOLEAN]
        return {self.own_type(arg) for arg in choices if not isinstance(arg, Constant)} == {OPEN}

    def _read(self, column: Column, want: str) -> Read:
        own, wanted = self.own_type(column), _MEANS.get(want, (want,))[0]
        if wanted in TIMES and own in (OPEN, *NUMBERS):
            return Read(column.name, "time", TIMESTAMP)
        if own == OPEN:
            if wanted in NUMBERS:
                return Read(column.name, "number", DOUBLE if wanted == DOUBLE else DECIMAL)
            if container(wanted) in ("list", "map"):
                ddl = "array<string>" if container(wanted) == "list" else "map<string,string>"
                return Read(column.name, "json", from_ddl(ddl), ddl)
            return Read(column.name, "boolean", BOOLEAN) if wanted == BOOLEAN else Read(column.name, "text", TEXT)
        ddl = self._type_of(column.name) or ""
        if own in NUMBERS:
            # The kind `number` would cut a double's range and a wide decimal's digits.
            return Read(column.name, "text", TEXT) if wanted == TEXT else Read(column.name, "text", own, ddl)
        if own in TIMES or own == BOOLEAN:
            return Read(column.name, "boolean" if own == BOOLEAN else "time", own)
        return Read(column.name, "json" if "<" in ddl else "text", own, ddl)

    def _constant(self, constant: Constant, want: str) -> Constant:
        wanted = _MEANS.get(want, (want,))[0]
        is_text = constant.type == TEXT and wanted in (*NUMBERS, *TIMES, BOOLEAN)
        if not is_text and not (constant.type in NUMBERS and wanted in TIMES):
            return constant
        if found := read_as(constant.value, wanted, self._tz):
            return found
        noun = "a number" if wanted in NUMBERS else "a time" if wanted in TIMES else "true or false"
        raise WrongSql(f"{spell(constant)} stands where {noun} is wanted.")

    def _cast(self, node: Node, ddl: str) -> Typed:
        """A text that is cast to a number or a boolean and is none gives NULL, as the user of a cast expects."""
        target = from_ddl(ddl)
        if target in TIMES or target == TEXT:
            return self.resolve(node, target)
        value = self.resolve(node)
        if target not in (*NUMBERS, BOOLEAN) or (target == WIDE and value.type == TEXT):
            return Step("cast", (value, Constant(ddl)), target)
        if value.type in TIMES:
            value = Step("unix_timestamp", (_converted(value, TIMESTAMP),), INTEGER)
        value = _converted(value, target)
        return value if target == BOOLEAN else Step("cast", (value, Constant(ddl)), target)

    def _plan(self, call: Call) -> tuple[list[str], str]:
        """What is wanted of each argument, and the type of the result."""
        if call not in self._plans:
            self._plans[call] = self._make_plan(call)
        return self._plans[call]

    def _make_plan(self, call: Call) -> tuple[list[str], str]:
        if call.name == "cast":
            return [], from_ddl(spell(call.args[1]))
        if call.name == "->":
            return ["any"] * len(call.args), _settled(self.own_type(call.args[-1]))
        wants, result = self._signature(call)
        types = [self.own_type(arg) for arg in call.args]
        stands_for = {"first": types[0], "last": types[-1], "element": element(types[0])} if types else {}
        if shared := [arg for arg, want in zip(call.args, wants, strict=True) if want in _SHARED]:
            type_ = self._chosen_type(shared) if "same" in wants else self._compared_type(call, shared, wants[0])
            stands_for |= dict.fromkeys(_SHARED, type_ if result == "same" else _settled(type_))
        if "number" in wants:
            widest = _widest([type_ for type_, want in zip(types, wants, strict=True) if want == "number"])
            stands_for |= {"number": widest, "quotient": DOUBLE if widest == INTEGER else widest}
        if "formatted" in wants:
            is_for_time = types[0] in TIMES or re.search("[yHhms]|MM|dd", spell(call.args[1]))
            stands_for["formatted"] = TIMESTAMP if is_for_time else "number"
        outer, of, inner = result.rpartition(" of ")
        inner = stands_for.get(inner, inner)
        if inner in (OPEN, TEXT) and result.endswith(("first", "last")) and wants[0] != "any":
            # A text column has by now been read as what the function wants.
            inner = TIMESTAMP if "time" in wants else TEXT if result.endswith("last") else f"{wants[0]} of text"
        if stands_for.get("element") == INTEGER:
            stands_for["element"] = "number"
        return [stands_for.get(want, want) for want in wants], outer + of + inner

    def _signature(self, call: Call) -> tuple[list[str], str]:
        if REFUSED.fullmatch(call.name):
            raise WrongSql(f"{call.name}() cannot be used. {ONE_RECORD}")
        if not (known := signatures(call.name)):
            close = difflib.get_close_matches(call.name, SIGNATURES, 1, 0.8)
            raise WrongSql(f"Spark has no function {call.name!r}." + (f" Is it {close[0]}?" if close else ""))
        if call.name in ("exists", "forall", "filter", "transform"):
            match call.args:
                case [items, Call("->", [Variable() as item, *_])]:
                    self._variables[item] = element(self.own_type(items))
        possible = [(wants, each.result) for each in known if (wants := each.wants(len(call.args))) is not None]
        if not possible:
            raise WrongSql(f"{spell(call)} has the wrong number of arguments.")
        for wants, result in possible:
            if all(map(self._fits, call.args, wants)):
                return wants, result
        given = " and ".join(_settled(self.own_type(arg)) for arg in call.args)
        raise WrongSql(f"{spell(call)} cannot be worked out from {given}.")

    def _fits(self, node: Node, want: str) -> bool:
        own, wanted = self.own_type(node), _MEANS.get(want, (want,))[0]
        if want in _TAKES_ANYTHING or own in (NULL, UNKNOWN) or container(own) == want:
            return True
        if isinstance(node, Constant) and own == TEXT:
            return read_as(node.value, wanted, self._tz) is not None
        if own == OPEN:
            return wanted in (TEXT, BOOLEAN, "list", "map", *NUMBERS, *TIMES)
        if wanted in TIMES:
            return own in (TEXT, *TIMES) or (own in NUMBERS and isinstance(node, Column))
        if wanted in NUMBERS:
            return own in (TEXT, BOOLEAN, *NUMBERS)
        return container(own) not in ("list", "map") if wanted == TEXT else (own, wanted) == (TEXT, BOOLEAN)

    def _chosen_type(self, choices: Sequence[Node]) -> str:
        types = {self.own_type(choice) for choice in choices} - {NULL}
        if OPEN in types and all(isinstance(choice, Constant) for choice in choices if self.own_type(choice) == TEXT):
            # Quoted text follows the column that it stands in for.
            return _common(types - {TEXT}) if types <= {OPEN, TEXT} else TEXT if TEXT in types else _common(types)
        return TEXT if TEXT in types else _common(types)

    def _compared_type(self, call: Call, operands: Sequence[Node], how: str) -> str:
        types = {self.own_type(operand) for operand in operands} - {NULL}
        if not types <= {OPEN, TEXT}:
            type_ = _common(types)
            if type_ == UNKNOWN and how == "ordered" and OPEN in types:
                self._refuse_unclear_order(call, [])
            return TIMESTAMP if type_ == DATE and types != {DATE} else type_
        texts = [operand.value for operand in operands if isinstance(operand, Constant) and operand.type == TEXT]
        if OPEN not in types:
            return TEXT
        if any(isinstance(each, Column) and fold(each.name) == fold(self._time_column or "") for each in operands):
            if all(read_as(text, TIMESTAMP, self._tz) for text in texts) and (texts or types == {OPEN}):
                return TIMESTAMP
        elif texts and all(map(looks_like_time if how == "ordered" else is_iso_time, texts)):
            return TIMESTAMP
        if call.name in ("greatest", "least") and types == {OPEN}:
            return OPEN
        if how == "ordered":
            self._refuse_unclear_order(call, operands)
        return TEXT

    def _refuse_unclear_order(self, call: Call, operands: Sequence[Node]) -> None:
        if sum(self.own_type(operand) == OPEN for operand in operands) != 1 and TEXT not in map(
            self.own_type, operands
        ):
            raise WrongSql(
                f"{spell(call)} could compare text, numbers or times. Say which, as in "
                "`a + 0 > b`, `CAST(a AS TIMESTAMP) > b` or `CAST(a AS STRING) > b`."
            )


def _settled(type_: str) -> str:
    return TEXT if type_ == OPEN else type_


def _widest(types: Sequence[str]) -> str:
    """Text is read as a decimal. A value of unknown type is left as it is, as a wide number is."""
    as_number = {OPEN: DECIMAL, TEXT: DECIMAL, UNKNOWN: WIDE}
    return max((as_number.get(each, each if each in NUMBERS else INTEGER) for each in types), key=NUMBERS.index)


def _common(types: set[str]) -> str:
    if len(types) <= 1:
        return next(iter(types), TEXT)
    if types & set(TIMES):
        return TIMESTAMP
    if types & set(NUMBERS):
        return _widest(list(types))
    firm = types - {OPEN, TEXT}
    return firm.pop() if len(firm) == 1 else UNKNOWN


def _converted(value: Typed, want: str) -> Typed:
    if want in _TAKES_ANYTHING or (value.type in _MEANS.get(want, (want,)) and want != "int"):
        return value
    if want == "int":
        if isinstance(value, Constant) and value.type == INTEGER and abs(int(value.value)) < 2**31:
            return value
        return Step("cast", (_converted(value, INTEGER), Constant("INT")), INTEGER)
    target = _MEANS.get(want, (want,))[0]
    if target == WIDE:
        return _converted(value, DECIMAL) if value.type == TEXT else value
    if target not in (TEXT, BOOLEAN, *NUMBERS, *TIMES) or (value.type, target) == (UNKNOWN, TEXT):
        return value
    if value.type == TEXT and target in (INTEGER, DATE):
        value = _converted(value, DECIMAL if target == INTEGER else TIMESTAMP)
    return Step(f"as {target}", (value,), target)
