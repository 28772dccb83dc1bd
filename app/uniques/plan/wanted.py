"""What a job wants from its input. Nothing here loads Spark or Arrow."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from uniques.errors import UnknownColumn, UsageError
from uniques.formats.registry import time_column
from uniques.plan.finish import Finish
from uniques.values.rules import FILE_NAME, PERIODS

# Columns that reading adds when asked: the whole record; a number that grows in input order; its file's number.
RECORD, PLACE, FILE = "record", "place", "file"
# Beside a whole record of text, a code for its file's `key=value` folders, where the input has such.
FOLDER = "folder"
# Where a record is, so that it can still be rejected after Spark has computed a column of it.
ORIGIN = "origin"
# The columns of `Wanted.as_cells`.
CELL, VALUE = "cell", "value"
# The field of the time, in jobs that put records in order of it.
INSTANT = "instant"
TEXT_KINDS = ("text", "json", "list", "line", "cell")
# Those in which a list or map is a value, as JSON text.
JSON_KINDS = ("json", "list", "cell")
TIME_KINDS = ("time", "utc", "instant", *PERIODS)
_LOG_TIME = "time"


@dataclass(frozen=True)
class Field:
    """One column of the frame: its `name` there, the input's `column` that fills it, and its `kind`:

    text          trimmed; null when missing
    json          the same, and a list or map as JSON text
    list          as `json`, with each value in a typed list spelt as `text` spells it
    line          exactly as it stands
    cell          the same, and a list or map as JSON text; the input's own, even where a derived column has its name
    digits        whether it matches `[0-9]*`; if not, the fields after it are not checked
    integer       64-bit; anything else is `bad_value`
    number        a decimal number as text, or null when missing; anything else is `bad_value`
    boolean       true or false, or null when missing; anything else is `bad_value`
    rank          a struct of the value as a `time` with its `rest`, and as a `number`; or else `bad_value`
    time          what the clock read, or null when missing; anything else is `bad_time`
    utc           the same time in UTC if it names its own offset, and else null
    instant       microseconds since 1970; a missing or unreadable time is `bad_time`
    hour, day, week, month      the period's label; a missing or unreadable time is `bad_time`
    """

    name: str
    column: str
    kind: str = "text"
    # A bad value rejects no record. It is null, and true in the column `bad_flag(name)`.
    is_lenient: bool = False
    # Its values tell records or people apart, so one that a spreadsheet has rounded fails the run.
    is_id: bool = False

    # The rest is filled in by `plan.columns`. The words of `--normalize`:
    normalize: tuple[str, ...] = ()
    # SQL relies on the column having the type that the source has told.
    is_typed: bool = False
    # The SQL takes the column as it is: a number or a date of this Spark type.
    ddl: str | None = None


@dataclass(frozen=True)
class Condition:
    """A column of the frame that is true where the user's SQL holds for the record, and else false."""

    name: str
    sql: str
    # For messages.
    option: str
    # A value that the SQL cannot read rejects no record; the condition is false for it.
    is_lenient: bool = False


@dataclass(frozen=True)
class Wanted:
    fields: tuple[Field, ...]
    # Groups of fields, by name. A record in which all of one group are missing is skipped as `missing_id`.
    required: tuple[tuple[str, ...], ...] = ()
    # The user's SQL. Records for which it does not hold are skipped as `filtered`.
    where: str | None = None
    # The run's time column, which SQL always compares as a time.
    time_column: str | None = None
    conditions: tuple[Condition, ...] = ()
    # What becomes of the counts. The frame gets a column for each aggregate of its measures: see `Operand`.
    finish: Finish = Finish()  # noqa: RUF009 - it is immutable
    # Our own SQL on the fields and conditions. Where it does not hold, a record is skipped as `missing_id` too.
    required_sql: str | None = None
    # Whether enough records are alike in these fields to pay for folding those that lie far apart.
    may_repeat: bool = True
    with_record: bool = False
    with_place: bool = False
    with_rejects: bool = False
    with_origin: bool = False
    # In JSON and XML, whether a column that no record has is an error.
    columns_must_occur: bool = True
    # Whether a column that a file lacks is missing in its records, and no error.
    columns_may_lack: bool = False
    # With no ledger to enter it in, a value that a measure cannot read must fail.
    has_ledger: bool = True
    # Refuse SQL whose value changes from run to run.
    steady_only: bool = False
    # Only the files' shapes are wanted, so a file that declares its columns need not be read.
    shapes_only: bool = False
    # Its ids are matched with those of another input.
    is_compared: bool = False
    # Give a row for each field of each record: its number in CELL, and its text in VALUE.
    as_cells: bool = False
    # The time column is only a default. If the input lacks it, this option or job is what needs `--time`.
    time_needed_by: str | None = None

    @property
    def columns(self) -> list[str]:
        """Those that the source must have."""
        return list(dict.fromkeys(field.column for field in self.fields if field.column != FILE_NAME))

    @property
    def ids(self) -> tuple[Field, ...]:
        """The fields of `--id`, in a job that counts ids."""
        return tuple(field for field in self.fields if field.is_id and field.name in self.required[0])

    @property
    def id_columns(self) -> set[str]:
        required = {name for group in self.required for name in group}
        return {field.column for field in self.fields if field.is_id or field.name in required}


def numbered(prefix: str, columns: Sequence[str]) -> tuple[Field, ...]:
    """Text fields under names of our own, so that a user's column name never meets Spark's parser."""
    return tuple(
        Field(f"{prefix}{index}", column, is_id=prefix in ("id", "key")) for index, column in enumerate(columns)
    )


def names(fields: Sequence[Field]) -> tuple[str, ...]:
    return tuple(field.name for field in fields)


def bad_flag(name: str) -> str:
    return f"{name}_is_bad"


def named_time(given: str | None, format_name: str | None, needer: str) -> tuple[str, str | None]:
    """The user's time column, else the format's, else a web log's; and the value for `Wanted.time_needed_by`."""
    column = given or (time_column(format_name) if format_name else _LOG_TIME)
    if not column:
        raise _time_is_needed(needer)
    return column, None if given else needer


@contextmanager
def asking_for_the_time(wanted: Wanted) -> Iterator[None]:
    """The user never named a default time column, so its absence is told as that of `--time`."""
    try:
        yield
    except UnknownColumn as error:
        if wanted.time_needed_by and error.column == wanted.time_column:
            raise _time_is_needed(wanted.time_needed_by) from error
        raise


def _time_is_needed(needer: str) -> UsageError:
    return UsageError(f"{needer} needs --time COL, the column that holds the time.")
