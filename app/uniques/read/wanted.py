"""What a job wants from its input. Nothing here loads Spark or Arrow."""

from collections.abc import Sequence
from dataclasses import dataclass

# Columns that reading adds when asked: the whole record; a number that grows in input order; its file's number.
RECORD, PLACE, FILE = "record", "place", "file"


@dataclass(frozen=True)
class Field:
    """One column of the frame: its `name` there, the input's `column` that fills it, and its `kind`:

    text          trimmed; null when missing
    line          exactly as it stands
    digits        whether it matches `[0-9]*`; if not, the fields after it are not checked
    integer       64-bit; anything else is `bad_value`
    number        a decimal number as text, or null when missing; anything else is `bad_value`
    time          as ISO text, or null when missing; anything else is `bad_time`
    rank          a struct of the value as a `time` and as a `number`; one that is neither is `bad_value`
    hour, day, week, month      the period's label; a missing or unreadable time is `bad_time`
    """

    name: str
    column: str
    kind: str = "text"


@dataclass(frozen=True)
class Wanted:
    fields: tuple[Field, ...]
    # Groups of fields, by name. A record in which all of one group are missing is skipped as `missing_id`.
    required: tuple[tuple[str, ...], ...] = ()
    # The user's SQL. Records for which it does not hold are skipped as `filtered`.
    where: str | None = None
    # The run's time column, which SQL always compares as a time.
    time_column: str | None = None
    with_record: bool = False
    with_place: bool = False
    with_rejects: bool = False
    # In JSON and XML, whether a column that no record has is an error.
    columns_must_occur: bool = True

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(field.column for field in self.fields))


def numbered(prefix: str, columns: Sequence[str]) -> tuple[Field, ...]:
    """Text fields under names of our own, so that a user's column name never meets Spark's parser."""
    return tuple(Field(f"{prefix}{index}", column) for index, column in enumerate(columns))


def names(fields: Sequence[Field]) -> tuple[str, ...]:
    return tuple(field.name for field in fields)
