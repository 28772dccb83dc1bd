"""Reads Spark SQL into our tree, with sqlglot."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, ClassVar

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.dialects.spark import Spark

from uniques.sql.datatypes import BOOLEAN, DOUBLE, INTEGER, INTERVAL, TEXT, decimal_type
from uniques.sql.functions import ONE_RECORD
from uniques.sql.shorthands import NOTHING, call
from uniques.sql.tree import Call, Column, Constant, Node, Variable, WrongSql, backticked


class _AsWritten(Spark):
    """sqlglot would translate each function into a form of its own. We need its name and arguments as written."""

    class Tokenizer(Spark.Tokenizer):
        # 'O''Brien' has an apostrophe in standard SQL and in the newest Spark. Older ones drop it.
        STRING_ESCAPES: ClassVar = ["\\", "'", '"']

    class Parser(Spark.Parser):  # type: ignore[misc,valid-type]
        FUNCTIONS: ClassVar[dict[str, Any]] = {}
        EXTRACT_FUNCTIONS: ClassVar[dict[str, Any]] = {}
        # These have keywords between their arguments.
        FUNCTION_PARSERS: ClassVar = {
            name: Spark.Parser.FUNCTION_PARSERS[name]
            for name in "CAST TRY_CAST EXTRACT OVERLAY POSITION SUBSTR SUBSTRING TRIM".split()
        }
        NO_PAREN_FUNCTION_PARSERS: ClassVar = {
            name: Spark.Parser.NO_PAREN_FUNCTION_PARSERS[name] for name in ("ANY", "CASE")
        }
        # In Spark, `||` binds as tightly as `+`.
        TERM: ClassVar = {**Spark.Parser.TERM, TokenType.DPIPE: exp.DPipe}


_OPERATORS: dict[type[exp.Expr], str] = {
    exp.EQ: "=", exp.NEQ: "<>", exp.NullSafeEQ: "<=>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">=",
    exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%", exp.IntDiv: "div",
    exp.BitwiseAnd: "&", exp.BitwiseOr: "|", exp.BitwiseXor: "^", exp.RegexpLike: "rlike",
    exp.BitwiseLeftShift: "shiftleft", exp.BitwiseRightShift: "shiftright",
}  # fmt: skip
# The name of each other form, and sqlglot's names for its arguments, in order.
_FORMS: dict[type[exp.Expr], str] = {
    **{form: f"{name} this expression" for form, name in _OPERATORS.items()},
    exp.Not: "not this",
    exp.Neg: "negative this",
    exp.BitwiseNot: "~ this",
    exp.Between: "between this low high",
    exp.In: "in this expressions",
    exp.Bracket: "[] this expressions",
    exp.Tuple: "struct expressions",
    exp.Concat: "concat expressions",
    exp.Substring: "substr this start length",
    exp.StrPosition: "locate substr this position",
    exp.Overlay: "overlay this expression from_ for_",
    exp.CurrentDate: "current_date",
    exp.CurrentTimestamp: "current_timestamp",
    exp.CurrentTime: "current_time",
    exp.CurrentUser: "current_user",
    exp.SessionUser: "session_user",
}


@lru_cache(maxsize=256)
def parse(sql: str) -> Node:
    try:
        statements = sqlglot.parse(f"SELECT * WHERE {sql}", dialect=_AsWritten)
    except sqlglot.errors.SqlglotError:
        raise SyntaxError from None
    match statements:
        case [exp.Select(args={"where": where} as parts)] if sum(map(bool, parts.values())) == 2:
            if where.find(exp.Query, exp.Window, exp.Star, exp.Distinct, exp.Filter):
                raise WrongSql(ONE_RECORD)
            for node in where.walk():
                node.pop_comments()
            return _node(where.this, {})
    raise SyntaxError


def number(digits: str) -> Constant:
    """A number as SQL writes it, with the type that Spark would give it."""
    whole, point, places = digits.lstrip("+-").partition(".")
    if "e" in digits.lower():
        return Constant(digits, DOUBLE)
    if not point and len(whole) < 20 and abs(int(digits)) < 2**63:
        return Constant(str(int(digits)), INTEGER)
    return Constant(digits, decimal_type(len(whole), len(places)))


def _node(source: exp.Expr, variables: Mapping[str, Variable]) -> Node:
    def nodes(*sources: exp.Expr | None) -> list[Node]:
        return [_node(source, variables) for source in sources if source is not None]

    if constant := _constant(source):
        return constant
    if (parts := _dotted_name(source)) is not None:
        return _reference(parts, variables)
    match source:
        case exp.Paren():
            return _node(source.this, variables)
        case exp.And() | exp.Or():
            return call(source.key, *nodes(*source.flatten()))
        case exp.DPipe():
            return call("concat", *nodes(*source.flatten()))
        case exp.Anonymous():
            return call(source.name.lower(), *nodes(*source.expressions))
        case exp.Alias() if isinstance(source.parent, exp.Anonymous | exp.Tuple):
            return call("as", *nodes(source.this), Constant(source.alias, TEXT))
        case exp.Cast():
            return call("cast", *nodes(source.this), Constant(_unexpanded(source.to.sql("spark"))))
        case exp.Dot() if isinstance(source.expression, exp.Identifier):
            return _field(_node(source.this, variables), [source.name])
        case exp.Extract():
            return call("date_part", Constant(source.name, TEXT), *nodes(source.expression))
        case exp.Collate():
            return call("collate", *nodes(source.this), Constant(source.expression.name, TEXT))
        case exp.Trim():
            name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(source.text("position"), "trim")
            return call(name, *nodes(source.expression, source.this))
        case exp.NullSafeNEQ():
            return call("not", call("<=>", *nodes(source.this, source.expression)))
        case exp.Is():
            value, state = nodes(source.this, source.expression)
            test = call("isnull", value) if state is NOTHING else call("<=>", value, state)
            return call("not", test) if source.args.get("negate") else test
        case exp.Like() | exp.ILike():
            return _like(source, [], variables)
        case exp.Escape(this=exp.Like() | exp.ILike()):
            return _like(source.this, nodes(source.expression), variables)
        case exp.Case():
            subject, args = nodes(source.this), []
            for branch in source.args["ifs"]:
                when, then = nodes(branch.this, branch.args["true"])
                args += [call("=", *subject, when) if subject else when, then]
            return call("case", *args, *(nodes(source.args.get("default")) or [NOTHING]))
        case exp.Lambda():
            own = {
                name.name.lower(): Variable(f"lambda_{source.depth}_{place}")
                for place, name in enumerate(source.expressions)
            }
            return Call("->", (*own.values(), _node(source.this, {**variables, **own})))
    if type(source) not in _FORMS:
        raise SyntaxError
    name, *keys = _FORMS[type(source)].split()
    found = (source.args.get(key) for key in keys)
    return call(name, *nodes(*(arg for item in found for arg in (item if isinstance(item, list) else [item]))))


def _constant(source: exp.Expr) -> Constant | None:
    match source:
        case exp.Null():
            return NOTHING
        case exp.Boolean():
            return Constant(source.sql(), BOOLEAN)
        case exp.RawString() | exp.Literal(is_string=True):
            return Constant(source.name, TEXT)
        case exp.Literal() | exp.Neg(this=exp.Literal(is_string=False)):
            return number(source.sql())
        case exp.HexString():
            return Constant(source.sql("spark"))
        case exp.Interval(this=exp.Literal() | exp.Neg(this=exp.Literal())):
            return Constant(re.sub(r"(?<=[A-Z])S$", "", _unexpanded(source.sql("spark"))), INTERVAL)
    return None


def _dotted_name(source: exp.Expr) -> list[str] | None:
    if isinstance(source, exp.Identifier):
        return [source.name]
    if isinstance(source, exp.Column):
        return [part.name for part in source.parts]
    if isinstance(source, exp.Dot) and isinstance(source.expression, exp.Identifier):
        start = _dotted_name(source.this)
        return start and [*start, source.name]
    return None


def _reference(parts: list[str], variables: Mapping[str, Variable]) -> Node:
    variable = variables.get(parts[0].lower())
    return _field(variable, parts[1:]) if variable else Column(".".join(parts))


def _field(node: Node, names: Iterable[str]) -> Node:
    for name in names:
        node = Call(".", (node, Constant(_unexpanded(backticked(name)))))
    return node


def _like(source: exp.Expr, escape: list[Node], variables: Mapping[str, Variable]) -> Node:
    """`a LIKE ANY (x, y)` is `a LIKE x OR a LIKE y`."""
    patterns, joint = [source.expression], "or"
    if isinstance(source.expression, exp.Any | exp.All):
        listed = source.expression.this
        patterns = listed.expressions if isinstance(listed, exp.Tuple) else [listed]
        joint = "or" if isinstance(source.expression, exp.Any) else "and"
    value = _node(source.this, variables)
    tests = [call(source.key, value, _node(pattern, variables), *escape) for pattern in patterns]
    if source.args.get("negate"):
        tests = [call("not", test) for test in tests]
    return call(joint, *tests) if len(tests) > 1 else tests[0]


def _unexpanded(sql: str) -> str:
    """For the few pieces that go to Spark as the user wrote them, where `${name}` cannot be escaped."""
    if "${" in sql:
        raise SyntaxError
    return sql
