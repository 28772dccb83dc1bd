"""Decides what is wanted of each argument of a call, and so what type each part of the SQL has."""

import difflib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from uniques.sql.datatypes import (
    BOOLEAN,
    DECIMAL,
    DOUBLE,
    INTEGER,
    INTERVAL,
    NULL,
    NUMBERS,
    OPEN,
    TEXT,
    TIMES,
    TIMESTAMP,
    UNKNOWN,
    common_type,
    container,
    element,
    from_ddl,
    widest,
)
from uniques.sql.functions import ONE_RECORD, REFUSED, SIGNATURES, is_foreign, signatures
from uniques.sql.literals import is_iso_time, looks_like_time, read_as
from uniques.sql.tree import Call, Column, Constant, Node, Variable, WrongSql, spell, walk
from uniques.values.columns import fold

_SHARED = ("same", "equal", "ordered")


@dataclass(frozen=True)
class Plan:
    """A want is a type, or `any`, `int`, `list` or `map` as in the table of functions."""

    wants: list[str]
    result: str


class Planner:
    def __init__(self, time_column: str | None, ddl_of: Callable[[str], str | None]) -> None:
        self._time_column, self._ddl_of = fold(time_column or ""), ddl_of
        self._plans: dict[Call, Plan] = {}
        self._variables: dict[Variable, str] = {}

    def type_of(self, node: Node) -> str:
        """The type that a node has when nothing is wanted of it."""
        if isinstance(node, Column):
            ddl = self._ddl_of(node.name) or "string"
            return OPEN if from_ddl(ddl) in (TEXT, NULL) or ddl.lower() == "binary" else from_ddl(ddl)
        if isinstance(node, Call):
            return self.plan(node).result
        return node.type if isinstance(node, Constant) else self._variables.get(node, UNKNOWN)

    def plan(self, call: Call) -> Plan:
        if call not in self._plans:
            self._plans[call] = self._new_plan(call)
        return self._plans[call]

    def _new_plan(self, call: Call) -> Plan:
        if call.name == "cast":
            return Plan([], from_ddl(spell(call.args[1])))
        if call.name == "->":
            return Plan([], _decided(self.type_of(call.args[-1])))
        plan = self._signature(call)
        stands_for = self._placeholders(call, plan)
        printed = iter(self._printed_types(call) if "formatted" in plan.wants else [])
        wants = [next(printed, TEXT) if want == "formatted" else stands_for.get(want, want) for want in plan.wants]
        outer, of, inner = plan.result.rpartition(" of ")
        inner = stands_for.get(inner, inner)
        return Plan([want.rstrip("!") for want in wants], f"{outer}{of}{_decided(inner)}" if outer else inner)

    def _signature(self, call: Call) -> Plan:
        if REFUSED.fullmatch(call.name):
            raise WrongSql(f"{call.name}() cannot be used. {ONE_RECORD}")
        if not (known := signatures(call.name)):
            if not call.name.isidentifier():
                raise WrongSql(f"Spark has no function {call.name!r}.")
            # It may be one of the session's own. If not, Spark says so before anything is read.
            return Plan([TEXT] * len(call.args), UNKNOWN)
        match call:
            case Call("exists" | "forall" | "filter" | "transform", [items, Call("->", [Variable() as item, *_])]):
                self._variables[item] = element(self.type_of(items))
        plans = [Plan(wants, each.result) for each in known if (wants := each.wants(len(call.args))) is not None]
        if not plans:
            raise WrongSql(f"{call.name}() has the wrong number of arguments.")
        # A column of numbers can hold epochs, but it is taken for times only where no signature takes a number.
        for fits in (self._fits, self._fits_as_epoch):
            if plan := next((plan for plan in plans if all(map(fits, call.args, plan.wants))), None):
                return plan
        given = " and ".join(_decided(self.type_of(arg)) for arg in call.args)
        raise WrongSql(f"{spell(call)} cannot be worked out from {given}.")

    def _fits(self, node: Node, want: str) -> bool:
        own, want = self.type_of(node), DECIMAL if want in ("int", "number") else want
        if want == "days":
            return own == INTERVAL and bool(re.fullmatch(r"INTERVAL '-?\d+' (DAY|WEEK|MONTH|YEAR)", spell(node)))
        if want.endswith("!"):
            return own == want.rstrip("!")
        if want in (*_SHARED, "any", "element", "formatted", container(own)) or own in (NULL, UNKNOWN):
            return True
        if isinstance(node, Constant) and own == TEXT:
            return read_as(node.value, want, None) is not None
        if want == TEXT:
            return container(own) not in ("list", "map")
        if want in TIMES:
            return own in (OPEN, TEXT, *TIMES)
        if want in NUMBERS:
            return own in (OPEN, TEXT, BOOLEAN, *NUMBERS)
        return own in (OPEN, TEXT) if want == BOOLEAN else own == OPEN and want in ("list", "map")

    def _fits_as_epoch(self, node: Node, want: str) -> bool:
        return self._fits(node, want) or (want in TIMES and isinstance(node, Column) and self.type_of(node) in NUMBERS)

    def _placeholders(self, call: Call, plan: Plan) -> dict[str, str]:
        """The type that each of the table's words stands for in this call."""
        types = [self.type_of(arg) for arg in call.args]
        found = {"days": INTERVAL, "same": TEXT}
        if types:
            first = f"{plan.wants[0]} of {TEXT}" if types[0] == OPEN else types[0]
            found |= {"first": first, "last": types[-1], "element": element(first)}
        if shared := [arg for arg, want in zip(call.args, plan.wants, strict=True) if want in _SHARED]:
            type_ = self._chosen_type(shared) if "same" in plan.wants else self._compared_type(call, plan.wants[0])
            found |= dict.fromkeys(_SHARED, type_ if plan.result == "same" else _decided(type_))
        if "number" in plan.wants:
            number = widest(type_ for type_, want in zip(types, plan.wants, strict=True) if want == "number")
            found |= {"number": number, "quotient": DOUBLE if number == INTEGER else number}
        if "element" in plan.wants and found["element"] == INTEGER:
            # 1.5 is not to be cut to 1 and then found in a list of integers.
            found["element"] = widest([types[-1]])
        return found

    def _printed_types(self, call: Call) -> list[str]:
        if call.name == "format_string":
            letters = re.findall(r"%(?:\d+\$)?[-#+ 0,(\d.]*([A-Za-z%])", spell(call.args[0]))
            types = dict.fromkeys("doxX", INTEGER) | dict.fromkeys("eEfgG", DOUBLE)
            return [types.get(letter, TEXT) for letter in letters if letter not in "%n"]
        own = self.type_of(call.args[0])
        if own in TIMES or (isinstance(call.args[1], Constant) and re.search("[yHh]|MM|dd|EEE", call.args[1].value)):
            return [TIMESTAMP]
        return [widest([own])]

    def _chosen_type(self, choices: Sequence[Node]) -> str:
        types = {self.type_of(choice) for choice in choices} - {NULL}
        worked_out = {self.type_of(choice) for choice in choices if not isinstance(choice, Constant)}
        # Quoted text follows the text column that it stands in for.
        if types == {OPEN, TEXT} and TEXT not in worked_out:
            return OPEN
        return TEXT if TEXT in types else common_type(types)

    def _compared_type(self, call: Call, how: str) -> str:
        own = [self.type_of(operand) for operand in call.args]
        types = set(own) - {NULL}
        if not types <= {OPEN, TEXT}:
            type_ = common_type(types)
            if (type_, how) == (UNKNOWN, "ordered") and OPEN in types:
                raise unclear_order(call)
            return type_
        if OPEN in types and self._compares_times(call.args, how):
            return TIMESTAMP
        if how == "ordered" and TEXT not in types and own.count(OPEN) > 1:
            if call.name not in ("greatest", "least"):
                raise unclear_order(call)
            return OPEN
        return TEXT

    def _compares_times(self, operands: Sequence[Node], how: str) -> bool:
        """Whether text that is compared with text is meant as times."""
        texts = [operand.value for operand in operands if isinstance(operand, Constant) and operand.type == TEXT]
        if any(isinstance(operand, Column) and fold(operand.name) == self._time_column for operand in operands):
            if texts:
                return all(read_as(text, TIMESTAMP, None) for text in texts)
            return how == "ordered" and TEXT not in map(self.type_of, operands)
        return bool(texts) and all(map(looks_like_time if how == "ordered" else is_iso_time, texts))


def refuse_foreign(tree: Node) -> None:
    for name in (node.name for node in walk(tree) if isinstance(node, Call) and is_foreign(node.name)):
        close = difflib.get_close_matches(name, SIGNATURES, 1, 0.8)
        raise WrongSql(f"Spark has no function {name!r}." + (f" Is it {close[0]}?" if close else ""))


def unclear_order(call: Call) -> WrongSql:
    return WrongSql(
        f"{spell(call)} could compare text, numbers or times. Say which, as in "
        "`a + 0 > b`, `CAST(a AS TIMESTAMP) > b` or `CAST(a AS STRING) > b`."
    )


def _decided(type_: str) -> str:
    return TEXT if type_ == OPEN else type_
