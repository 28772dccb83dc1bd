"""Reads a user's SQL: which columns it needs, as what, and the SQL that the engine is to run in its place.

Spark would compare the text `'1.5'` with 1 by cutting it to an integer or failing, and a date by its spelling. So the
scan converts each column by our rules, and enters a value that does not convert in the ledger.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timezone

from uniques.errors import UsageError
from uniques.sql.bounds import Bound, bounds_of
from uniques.sql.datatypes import (
    BOOLEAN,
    DATE,
    DIGITS,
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
    size,
)
from uniques.sql.dialects import DIALECTS
from uniques.sql.doubles import held, settled
from uniques.sql.functions import UNSTEADY, is_foreign
from uniques.sql.parse import parse
from uniques.sql.resolve import Resolver, Setting
from uniques.sql.tree import (
    Call,
    Column,
    Constant,
    Node,
    Read,
    Step,
    Typed,
    WrongSql,
    backticked,
    replaced,
    spell,
    typed_parts,
    walk,
)
from uniques.sql.wants import refuse_foreign
from uniques.sql.write import write
from uniques.values.columns import find_column, fold
from uniques.values.rules import FILE_NAME

_DDL = {TEXT: "string", BOOLEAN: "boolean", DATE: "date", TIMESTAMP: "timestamp_ntz"}
_DDL |= {INTEGER: "bigint", EXACT: EXACT_DDL.lower(), DOUBLE: "double"}


@dataclass(frozen=True)
class Use:
    """A column that the SQL needs. `name` stands for it in the SQL, and `kind` says what the scan makes of it:

    text      trimmed; null when missing
    number    a decimal number as text
    time      a TIMESTAMP_NTZ: what the clock read in the run's zone
    utc       a TIMESTAMP_NTZ: the same time in UTC if it names its own offset, and else null
    boolean   a boolean
    json      text, and a list, map or struct as JSON text
    frame     no scan: it is a frame's column, as it is

    If `takes_number`, the SQL casts the field to the type that it wants, so the scan may give a column of integers,
    decimals or doubles as it is, in place of text. That is so for the kind `number`, and for a column that `type_of`
    calls a number. The kind of that one is `text`, since `number` would reject a double such as 1e300.
    """

    name: str
    column: str
    kind: str
    takes_number: bool = False

    @property
    def ddl(self) -> str:
        return {"boolean": "boolean", "time": "timestamp_ntz", "utc": "timestamp_ntz"}.get(self.kind, "string")


@dataclass(frozen=True)
class Expression:
    """One piece of the user's SQL, on the fields that `uses` names. It needs no engine until its SQL is run."""

    uses: tuple[Use, ...]
    tree: Typed
    # Whether it gives the same value in every run. `now()` and `input_file_name()` do not.
    is_steady: bool
    # What is run in place of the tree: a check or a reading of it from `sql/doubles.py`, which every engine has.
    last_step: Typed | None = None

    def sql_for(self, dialect: str) -> str:
        """What an engine is to run, in a session whose zone is UTC. `dialect` is that of `Engine.dialect`."""
        names = {(use.column, use.kind, use.takes_number): use.name for use in self.uses}
        tree = self.tree if self.last_step is None else self.last_step
        sql = write(settled(tree), DIALECTS[dialect], lambda read: names[_field(read)])
        return f"CAST({sql} AS {self.ddl})" if self.ddl and self.tree.type in (INTEGER, TIMESTAMP) else sql

    def runs_on(self, dialect: str) -> bool:
        """Whether an engine of this dialect is known to give Spark's values. If not, the run needs Spark."""
        return DIALECTS[dialect].can_run(self.tree)

    def held_by(self, option: str) -> "Expression":
        """For a value that is kept: the run fails if it is a number too small for its places."""
        return replace(self, last_step=held(self.tree, option))

    @property
    def ddl(self) -> str | None:
        """The type of its value, or None where only an engine can tell. A time is a `timestamp_ntz`, as in `Use`."""
        parts = [part for part in typed_parts(self.tree) if not isinstance(part, Constant)]
        if self.tree.type not in (BOOLEAN, TIMESTAMP) and any(part.type == UNKNOWN for part in parts):
            return None
        return self.tree.type if size(self.tree.type) else _DDL.get(self.tree.type)

    @property
    def is_deterministic(self) -> bool:
        """Whether, within a run, its value depends on one record's fields alone, and so may be worked out anywhere.

        Whatever else Spark has is refused, so this is false only if it calls a function of the session.
        """
        return not any(isinstance(part, Step) and is_foreign(part.name) for part in typed_parts(self.tree))

    @property
    def conjuncts(self) -> tuple["Expression", ...]:
        """The parts that a condition joins with AND, or else itself. Their uses keep the names that they have here."""
        if not (isinstance(self.tree, Step) and self.tree.name == "and"):
            return (self,)
        return tuple(inner for part in self.tree.args for inner in self._part(part).conjuncts)

    @property
    def bounds(self) -> tuple[Bound, ...]:
        """What a record must meet for the condition to be true. All of them hold, and a column may have several."""
        return tuple(bounds_of(self.tree))

    def _part(self, tree: Typed) -> "Expression":
        fields = _fields(tree)
        uses = tuple(use for use in self.uses if (use.column, use.kind, use.takes_number) in fields)
        return Expression(uses, tree, self.is_steady)


def read_expression(
    sql: str,
    *,
    option: str,
    prefix: str,
    condition: bool,
    tz: str | None = None,
    time_column: str | None = None,
    type_of: Callable[[str], str | None] = lambda _: None,
    sql_of: Callable[[str], Typed | None] = lambda _: None,
    now: datetime | None = None,
    has_session: bool = False,
) -> Expression:
    """Raises a UsageError that starts with `option`. Each text is parsed once, so a second call with types is cheap.

    The uses are named `prefix` and a number. `input_file_name()` is a use of the column FILE_NAME.
    `type_of` gives the Spark type of a column that has one, by its whole name, such as `c.province`.
    `sql_of` gives the tree of an exact column that this SQL may work out for itself.
    `now` is the run's one moment, with a zone, for `now()` and its kin.
    `has_session` says that the run is in a session that may define functions. If not, an unknown one is refused.
    """
    with as_usage_error(sql, option, condition):
        setting = Setting(type_of, now or datetime.now(timezone.utc), tz, time_column, sql_of=sql_of)
        return on_records(parsed(sql, has_session), setting, prefix, BOOLEAN if condition else "any")


def read_on_frame(
    sql: str,
    *,
    option: str,
    condition: bool,
    columns: Mapping[str, str],
    tz: str | None = None,
    now: datetime | None = None,
    has_session: bool = False,
) -> Expression:
    """SQL on a frame that has these `columns`, by name and Spark type. It can be given to that frame as it is.

    No scan is there to reject a value, so text that is wanted as a number or a time, and is none, is NULL.
    """
    with as_usage_error(sql, option, condition):
        tree, names = parsed(sql, has_session), list(columns)
        setting = Setting(columns.get, now or datetime.now(timezone.utc), tz, is_scanned=False)
        named = replaced(tree, lambda node: Column(own_name(node.name, names)) if isinstance(node, Column) else None)
        return on_frame(_resolved(named, setting, BOOLEAN if condition else "any"), _is_steady(tree))


def lone_column(sql: str) -> str | None:
    """The column's name, if the SQL is nothing else."""
    with suppress(WrongSql, SyntaxError, RecursionError):
        if isinstance(tree := parse(sql), Column):
            return tree.name
    return None


def parsed(sql: str, has_session: bool) -> Node:
    tree = parse(sql)
    if not has_session:
        refuse_foreign(tree)
    return tree


def on_records(tree: Node, setting: Setting, prefix: str, want: str) -> Expression:
    def file_name(node: Node) -> Node | None:
        is_asked = isinstance(node, Call) and (node.name, node.args) == ("input_file_name", ())
        return Call("cast", (Column(FILE_NAME), Constant("STRING"))) if is_asked else None

    of_files = replace(setting, ddl_of=lambda column: None if column == FILE_NAME else setting.ddl_of(column))
    typed = _resolved(replaced(tree, file_name), of_files, want)
    uses = (Use(f"{prefix}{place}", *field) for place, field in enumerate(_fields(typed)))
    return Expression(tuple(uses), typed, _is_steady(tree))


def on_frame(typed: Typed, is_steady: bool = True) -> Expression:
    return Expression(tuple(Use(backticked(field[0]), *field) for field in _fields(typed)), typed, is_steady)


def own_name(name: str, names: Sequence[str]) -> str:
    """The frame's spelling of a column's name."""
    if fold(name) not in map(fold, names):
        raise WrongSql(f"no column {name!r}. The columns are: {', '.join(names)}.")
    return names[find_column(name, names)]


def _resolved(tree: Node, setting: Setting, want: str) -> Typed:
    resolver = Resolver(setting)
    if want == BOOLEAN:
        _check_condition(tree, resolver.type_of(tree))
    return resolver.resolve(tree, want)


def _field(read: Read) -> tuple[str, str, bool]:
    return read.column, read.kind, family(read.type) in (DIGITS, *NUMBERS)


def _fields(tree: Typed) -> list[tuple[str, str, bool]]:
    return list(dict.fromkeys(_field(part) for part in typed_parts(tree) if isinstance(part, Read)))


def _check_condition(tree: Node, type_: str) -> None:
    if not _names_column(tree) and any(isinstance(node, Constant) and node.type == TEXT for node in walk(tree)):
        raise WrongSql("it names no column. Quotes make a text; put a column's name in `backticks`.")
    if type_ not in (BOOLEAN, OPEN, NULL, UNKNOWN):
        raise WrongSql(f"{spell(tree)} is not a condition: its value is not true or false.")


def _names_column(tree: Node) -> bool:
    return any(isinstance(node, Column) for node in walk(tree))


def _is_steady(tree: Node) -> bool:
    return not any(isinstance(node, Call) and node.name in UNSTEADY for node in walk(tree))


@contextmanager
def as_usage_error(sql: str, option: str, condition: bool) -> Iterator[None]:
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
