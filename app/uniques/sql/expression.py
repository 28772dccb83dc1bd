"""Reads a user's SQL: which columns it needs, as what, and the SQL that the engine is to run in its place.

Spark would compare the text `'1.5'` with 1 by cutting it to an integer or failing, and a date by its spelling. So the
scan converts each column by our rules, and enters a value that does not convert in the ledger.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from uniques.errors import UsageError
from uniques.sql.datatypes import BOOLEAN, DECIMAL, DECIMAL_DDL, NULL, OPEN, TEXT, TIMESTAMP, UNKNOWN
from uniques.sql.functions import UNSTEADY
from uniques.sql.parse import parse
from uniques.sql.portable import is_portable
from uniques.sql.resolve import Resolver
from uniques.sql.tree import Call, Column, Constant, Node, Read, WrongSql, spell, walk
from uniques.sql.write import write
from uniques.sql.zones import in_zone
from uniques.values.columns import fold

# The other portable types have Spark's own names.
_DDL = {TEXT: None, DECIMAL: DECIMAL_DDL}


@dataclass(frozen=True)
class Use:
    """A column that the SQL needs. `name` stands for it in the SQL, and `kind` says what the scan makes of it:

    text      trimmed; null when missing
    number    a decimal number as text
    time      a TIMESTAMP_NTZ: what the clock read in the run's zone
    utc       a TIMESTAMP_NTZ: the same time in UTC if it names its own offset, and else null
    boolean   a boolean
    json      a list, map or struct as JSON text
    """

    name: str
    column: str
    kind: str

    @property
    def ddl(self) -> str:
        return {"boolean": "boolean", "time": "timestamp_ntz", "utc": "timestamp_ntz"}.get(self.kind, "string")


@dataclass(frozen=True)
class Expression:
    uses: tuple[Use, ...]
    sql: str
    # Whether it gives the same value in every run.
    is_steady: bool
    # Whether tests hold it equal on the JVM and on Sail.
    is_portable: bool
    # One of `datatypes`.
    type: str

    def sql_for(self, dialect: str) -> str:
        """What an engine is to run. `dialect` is that of `Engine.dialect`."""
        return self.sql


def read_expression(
    sql: str,
    *,
    option: str,
    prefix: str,
    condition: bool,
    tz: str | None = None,
    time_column: str | None = None,
    type_of: Callable[[str], str | None] = lambda _: None,
) -> Expression:
    """`type_of` gives the Spark type of a column that has one. The SQL is for a session whose zone is UTC.

    A time that it gives is a TIMESTAMP_NTZ, since it is already what the clock read in the run's zone.
    """
    uses: dict[tuple[str, str], Use] = {}

    def field_of(read: Read) -> str:
        return uses.setdefault((read.column, read.kind), Use(f"{prefix}{len(uses)}", read.column, read.kind)).name

    with _as_usage_error(sql, option, condition):
        tree = parse(sql)
        resolver = Resolver(tz, time_column, type_of)
        if condition:
            _check_condition(tree, resolver.type_of(tree))
        typed = resolver.resolve(in_zone(tree, tz), BOOLEAN if condition else "any")
        written = write(typed, field_of)
        if typed.type == TIMESTAMP:
            written = f"CAST({written} AS TIMESTAMP_NTZ)"
        is_steady = not any(map(_is_unsteady, walk(tree)))
        return Expression(tuple(uses.values()), written, is_steady, is_portable(typed), typed.type)


def first_not_portable(
    pieces: Sequence[tuple[str, str | None, str]],
    tz: str | None,
    time_column: str | None,
    type_of: Callable[[str], str | None],
) -> str | None:
    """Each piece is an option, the name of the column that it computes or None for a condition, and its SQL."""
    computed: dict[str, str | None] = {}

    def known_type(column: str) -> str | None:
        return computed[fold(column)] if fold(column) in computed else type_of(column)

    for option, name, sql in pieces:
        how: dict[str, Any] = {"tz": tz, "time_column": time_column, "type_of": known_type}
        try:
            expression = read_expression(sql, option=option, prefix="c", condition=name is None, **how)
        except UsageError:
            # The run will say what is wrong, if it is wrong with a table's own types too.
            continue
        if not expression.is_portable:
            return option
        if name is not None:
            computed[fold(name)] = _DDL.get(expression.type, expression.type)
    return None


def conjuncts(sql: str, option: str) -> list[str]:
    """The parts that a condition joins with AND, each a condition itself. One that names no column is left out."""
    with _as_usage_error(sql, option, condition=True):
        parts = (part for part in _and_parts(parse(sql)) if _names_column(part))
        return [f"{spell(part)} = TRUE" if isinstance(part, Column) else spell(part) for part in parts]


def _and_parts(node: Node) -> list[Node]:
    if isinstance(node, Call) and node.name == "and":
        return [part for arg in node.args for part in _and_parts(arg)]
    return [node]


def _check_condition(tree: Node, type_: str) -> None:
    if not _names_column(tree) and any(isinstance(node, Constant) and node.type == TEXT for node in walk(tree)):
        raise WrongSql("it names no column. Quotes make a text; put a column's name in `backticks`.")
    if type_ not in (BOOLEAN, OPEN, NULL, UNKNOWN):
        raise WrongSql(f"{spell(tree)} is not a condition: its value is not true or false.")


def _names_column(tree: Node) -> bool:
    return any(isinstance(node, Column) for node in walk(tree))


def _is_unsteady(node: Node) -> bool:
    return isinstance(node, Call) and node.name in UNSTEADY


@contextmanager
def _as_usage_error(sql: str, option: str, condition: bool) -> Iterator[None]:
    try:
        yield
    except WrongSql as error:
        raise UsageError(f"{option}: {error}") from None
    except RecursionError:
        raise UsageError(f"{option}: the SQL is nested too deeply.") from None
    except SyntaxError:
        example = "condition such as \"city = 'East' AND price > 2\"" if condition else "value such as lower(mail)"
        raise UsageError(
            f"{option} {sql!r} is not a SQL {example}. Put a name that holds spaces or signs in `backticks`."
        ) from None
