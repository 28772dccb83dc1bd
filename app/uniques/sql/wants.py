"""Decides what is wanted of each argument of a call, and so what type each part of the SQL has."""

import difflib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from uniques.sql.datatypes import (
    BOOLEAN,
    DECIMAL,
    DOUBLE,
    ELAPSED,
    EXACT,
    INTEGER,
    INTEGER_DIGITS,
    INTERVAL,
    NULL,
    NUMBERS,
    OPEN,
    TEXT,
    TIMES,
    TIMESTAMP,
    UNKNOWN,
    common_type,
    decimal,
    element,
    family,
    from_ddl,
    widest,
)
from uniques.sql.decimals import result_type
from uniques.sql.functions import ONE_RECORD, REFUSED, SIGNATURES, is_foreign, signatures
from uniques.sql.literals import PLAIN_NUMBER, decimal_of, is_iso_time, looks_like_time, read_as
from uniques.sql.tree import Call, Column, Constant, Node, Variable, WrongSql, spell, walk
from uniques.values.columns import fold

_SHARED = ("same", "equal", "ordered")
_SECONDS = ("s", "sec", "secs", "second", "seconds")
# A double tells apart all numbers of so many digits.
_DOUBLE_DIGITS = 15


@dataclass(frozen=True)
class Wants:
    """A want is a type, or `any`, `int`, `json`, `list` or `map` as in the table of functions."""

    args: list[str]
    result: str


class Types:
    def __init__(self, time_column: str | None, ddl_of: Callable[[str], str | None]) -> None:
        self._time_column, self._ddl_of = fold(time_column or ""), ddl_of
        self._found: dict[Call, Wants] = {}
        self._variables: dict[Variable, str] = {}

    def type_of(self, node: Node) -> str:
        """The type that a node has when nothing is wanted of it."""
        if isinstance(node, Column):
            ddl = self._ddl_of(node.name) or "string"
            return OPEN if from_ddl(ddl) in (TEXT, NULL) or ddl.lower() == "binary" else from_ddl(ddl)
        if isinstance(node, Call):
            return self.wants(node).result
        return node.type if isinstance(node, Constant) else self._variables.get(node, node.type)

    def wants(self, call: Call) -> Wants:
        if call not in self._found:
            self._found[call] = self._new_wants(call)
        return self._found[call]

    def _new_wants(self, call: Call) -> Wants:
        if call.name == "cast":
            return Wants([], from_ddl(spell(call.args[1])))
        if call.name == "with rest":
            return Wants([EXACT, DOUBLE], EXACT)
        if call.name == "->":
            return Wants([], _decided(self.type_of(call.args[-1])))
        wanted = self._signature(call)
        stands_for = self._placeholders(call, wanted)
        printed = iter(self._printed_types(call) if "formatted" in wanted.args else [])
        wants = [next(printed, TEXT) if want == "formatted" else stands_for.get(want, want) for want in wanted.args]
        outer, of, inner = wanted.result.rpartition(" of ")
        inner = stands_for.get(inner, inner)
        if inner == DECIMAL and DECIMAL in wants:
            inner = self._decimal_result(call, wants)
        elif call.name == "date_part" and (
            spell(call.args[0]).lower().strip("'") in _SECONDS or not _is_fixed(call.args[0])
        ):
            inner = DECIMAL
        return Wants([want.rstrip("!") for want in wants], f"{outer}{of}{_decided(inner)}" if outer else inner)

    def as_decimal(self, node: Node, is_operand: bool = True) -> str:
        """The decimal that Spark takes a number for, when it meets one."""
        if self.type_of(node) != INTEGER:
            return self.type_of(node)
        match node:
            case Constant(digits):
                return decimal_of(digits) if is_operand else decimal(10 if abs(int(digits)) < 2**31 else 20, 0)
            case Column(name):
                return decimal(INTEGER_DIGITS[str(self._ddl_of(name)).lower()], 0)
            case Call("cast", [_, Constant(ddl)]):
                return decimal(INTEGER_DIGITS.get(ddl.lower(), 20), 0)
            case Call("+" | "-" | "*"):
                return decimal(20, 0)
        return DECIMAL

    def _decimal_result(self, call: Call, wants: Sequence[str]) -> str:
        numbers = [arg for arg, want in zip(call.args, wants, strict=True) if want == DECIMAL]
        types = [self.as_decimal(arg, not call.name.isalpha()) for arg in numbers if self.type_of(arg) != NULL]
        places: int | None = 0
        if wants[-1] == "int":
            last = call.args[-1]
            places = int(last.value) if isinstance(last, Constant) and last.type == INTEGER else None
        return result_type(call.name, types, places)

    def _signature(self, call: Call) -> Wants:
        if REFUSED.fullmatch(call.name):
            raise WrongSql(f"{call.name}() cannot be used. {ONE_RECORD}")
        if not (known := signatures(call.name)):
            if not call.name.isidentifier():
                raise WrongSql(f"Spark has no function {call.name!r}.")
            # It may be one of the session's own. If not, Spark says so before anything is read.
            return Wants([TEXT] * len(call.args), UNKNOWN)
        match call:
            case Call("exists" | "forall" | "filter" | "transform", [items, Call("->", [Variable() as item, *_])]):
                self._variables[item] = element(self.type_of(items))
        options = [Wants(wants, each.result) for each in known if (wants := each.wants(len(call.args))) is not None]
        if not options:
            raise WrongSql(f"{call.name}() has the wrong number of arguments.")
        # A column of numbers can hold epochs, but it is taken for times only where no signature takes a number.
        for fits in (self._fits, self._fits_as_epoch):
            if wanted := next((wanted for wanted in options if all(map(fits, call.args, wanted.args))), None):
                return wanted
        if "json" in options[0].args:
            first = spell(call.args[0])
            raise WrongSql(
                f"{call.name}() reads JSON text, and {first} is a {family(self.type_of(call.args[0]))}. "
                f"Pick from it as in {first}[0], or give to_json({first})."
            )
        given = " and ".join(_decided(self.type_of(arg)) for arg in call.args)
        raise WrongSql(f"{spell(call)} cannot be worked out from {given}.")

    def _fits(self, node: Node, want: str) -> bool:
        own, want = family(self.type_of(node)), {"int": EXACT, "number": EXACT, "json": TEXT}.get(want, want)
        own = INTERVAL if own == ELAPSED else own
        if want == "days":
            is_whole = re.fullmatch(r"INTERVAL '-?\d+' (DAY|WEEK|MONTH|YEAR)", spell(node))
            return bool(is_whole) or self.type_of(node) == ELAPSED
        if want.endswith("!"):
            return own == want.rstrip("!")
        if want in (*_SHARED, "any", "element", "formatted", own) or own in (NULL, UNKNOWN):
            return True
        if isinstance(node, Constant) and own == TEXT:
            return read_as(node.value, want, None) is not None
        if want == TEXT:
            return own not in ("list", "map")
        if want in TIMES:
            return own in (OPEN, TEXT, *TIMES)
        if want in NUMBERS:
            return own in (OPEN, TEXT, BOOLEAN, *NUMBERS)
        return own in (OPEN, TEXT) if want == BOOLEAN else own == OPEN and want in ("list", "map")

    def _fits_as_epoch(self, node: Node, want: str) -> bool:
        holds_numbers = isinstance(node, Column) and family(self.type_of(node)) in NUMBERS
        return self._fits(node, want) or (want in TIMES and holds_numbers)

    def _placeholders(self, call: Call, wanted: Wants) -> dict[str, str]:
        """The type that each of the table's words stands for in this call."""
        types = [self.type_of(arg) for arg in call.args]
        found = {"days": INTERVAL, "same": TEXT}
        if types:
            first = f"{wanted.args[0]} of {TEXT}" if types[0] == OPEN else types[0]
            found |= {"first": first, "last": types[-1], "element": element(first)}
        if shared := [arg for arg, want in zip(call.args, wanted.args, strict=True) if want in _SHARED]:
            type_ = self._chosen_type(shared) if "same" in wanted.args else self._compared_type(call, wanted.args[0])
            found |= dict.fromkeys(_SHARED, type_ if wanted.result == "same" else _decided(type_))
        if "number" in wanted.args:
            number = widest(type_ for type_, want in zip(types, wanted.args, strict=True) if want == "number")
            found |= {"number": number, "quotient": DECIMAL if number == DECIMAL else DOUBLE}
        if "element" in wanted.args and found["element"] == INTEGER:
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
            if type_ in NUMBERS and INTERVAL in types:
                raise WrongSql(
                    f"{spell(call)} compares an interval with a number. "
                    "Compare it with one such as INTERVAL 2 HOURS, or use timestampdiff(HOUR, a, b)."
                )
            return DOUBLE if type_ == EXACT and self._doubles_serve(call) else type_
        if OPEN in types and self._compares_times(call.args, how):
            return TIMESTAMP
        if orders_by_quoted_number(call) and all(_is_fixed(arg) or self.type_of(arg) == OPEN for arg in call.args):
            return DOUBLE if self._doubles_serve(call) else EXACT
        if how == "ordered" and TEXT not in types and own.count(OPEN) > 1:
            if call.name not in ("greatest", "least"):
                raise unclear_order(call)
            return OPEN
        return TEXT

    def _doubles_serve(self, call: Call) -> bool:
        """Text compares with short numbers as a double, as in Spark. That is quicker, and holds 1e-15."""
        texts = [arg for arg in call.args if not _is_fixed(arg)]
        limits = [spell(arg) for arg in call.args if _is_fixed(arg)]
        is_short = all(len(re.sub(r"\D", "", limit).lstrip("0")) <= _DOUBLE_DIGITS for limit in limits)
        is_one_text = len(texts) == 1 and self.type_of(texts[0]) in (OPEN, TEXT)
        return is_short and is_one_text and call.name not in ("greatest", "least")

    def _compares_times(self, operands: Sequence[Node], how: str) -> bool:
        """Whether text that is compared with text is meant as times."""
        texts = [operand.value for operand in operands if isinstance(operand, Constant) and operand.type == TEXT]
        if any(isinstance(operand, Column) and fold(operand.name) == self._time_column for operand in operands):
            if texts:
                return all(read_as(text, TIMESTAMP, None) for text in texts)
            return how == "ordered" and TEXT not in map(self.type_of, operands)
        return bool(texts) and all(map(looks_like_time if how == "ordered" else is_iso_time, texts))


def orders_by_quoted_number(call: Call) -> bool:
    """As `amount > '100'` does. A cast to text says that text is meant."""
    limits = [arg for arg in call.args if isinstance(arg, Constant)]
    is_plain = all(limit.type == TEXT and PLAIN_NUMBER.fullmatch(limit.value) for limit in limits)
    is_cast = any(isinstance(arg, Call) and arg.name == "cast" for arg in call.args)
    is_order = call.name in ("<", "<=", ">", ">=", "between")
    return is_order and 0 < len(limits) < len(call.args) and is_plain and not is_cast


def _is_fixed(node: Node) -> bool:
    return isinstance(node, Constant)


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
