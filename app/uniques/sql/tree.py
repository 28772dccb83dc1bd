"""SQL as a small tree, in which every operator is a call by name, and the way back from the tree to SQL."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from uniques.sql.datatypes import TEXT, UNKNOWN


class WrongSql(Exception):
    """What is wrong with the SQL, in words for the user."""


@dataclass(frozen=True)
class Column:
    name: str


@dataclass(frozen=True)
class Constant:
    """`value` is the text itself for a quoted text, and SQL for anything else."""

    value: str
    type: str = UNKNOWN
    # Of a time that names its offset: the same time in UTC.
    utc: "Constant | None" = None


@dataclass(frozen=True)
class Variable:
    """A lambda's parameter, under a name of our own."""

    name: str
    type: str = UNKNOWN


@dataclass(frozen=True, eq=False)
class Call:
    """`written` is the user's own text before, between and after the arguments. A call that we made up has none."""

    name: str
    args: tuple["Node", ...]
    written: tuple[str, ...] = ()


# SQL as the user wrote it.
Node = Column | Constant | Variable | Call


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
    written: tuple[str, ...] = field(default=(), compare=False)


# SQL in which every type is known.
Typed = Read | Constant | Variable | Step

_INFIX = "or and = <> <=> < <= > >= + - * / % div & | ^".split()
_SYNTAX = {
    "not": "(NOT {})",
    "~": "(~{})",
    "between": "({} BETWEEN {} AND {})",
    "isnull": "({} IS NULL)",
    "cast": "TRY_CAST({} AS {})",
    "[]": "{}[{}]",
    ".": "{}.{}",
    "every column": "*",
    "filter where": "{} FILTER (WHERE {})",
}


def walk(node: Node) -> Iterator[Node]:
    yield node
    for arg in node.args if isinstance(node, Call) else ():
        yield from walk(arg)


def replaced(node: Node, swap: Callable[[Node], Node | None]) -> Node:
    """The tree with whatever `swap` gives in place of a node."""
    if other := swap(node):
        return other
    return (
        Call(node.name, tuple(replaced(arg, swap) for arg in node.args), node.written)
        if isinstance(node, Call)
        else node
    )


def typed_parts(node: Typed) -> Iterator[Typed]:
    yield node
    for arg in node.args if isinstance(node, Step) else ():
        yield from typed_parts(arg)


def quoted(text: str) -> str:
    """Text as a SQL literal. Spark would expand `${name}` even inside quotes, so that `$` is written by its number."""
    text = text.replace("\\", "\\\\").replace("'", "\\'")
    return "'" + re.sub(r"\$(?=\{)|[\x00-\x1f]", lambda found: f"\\u{ord(found[0]):04x}", text) + "'"


def backticked(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def spell(node: Node) -> str:
    """SQL that means the same as the tree, with the user's column names."""
    if isinstance(node, Call):
        return spell_call(node.name, [spell(arg) for arg in node.args])
    if isinstance(node, Constant):
        return quoted(node.value) if node.type == TEXT else node.value
    return backticked(node.name) if isinstance(node, Column) else node.name


def spell_call(name: str, args: Sequence[str]) -> str:
    if name in _INFIX:
        return "(" + f" {name.upper()} ".join(args) + ")"
    if name in _SYNTAX:
        return _SYNTAX[name].format(*args)
    if name in ("like", "ilike"):
        return f"({args[0]} {name.upper()} {' ESCAPE '.join(args[1:])})"
    if name == "in":
        return f"({args[0]} IN ({', '.join(args[1:])}))"
    if name == "case":
        branches = (f"WHEN {when} THEN {then}" for when, then in zip(args[:-1:2], args[1::2], strict=True))
        return f"(CASE {' '.join(branches)} ELSE {args[-1]} END)"
    if name == "->":
        return f"{args[0]} -> {args[1]}" if len(args) == 2 else f"({', '.join(args[:-1])}) -> {args[-1]}"
    return f"{name}({', '.join(args)})"
