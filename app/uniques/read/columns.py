"""What a job wants from its input."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from uniques.formats.reading import Reading

# Columns that the scan adds to the fields.
WEIGHT, RECORD, PLACE, FILE = "records", "record", "place", "file"


@dataclass(frozen=True)
class Field:
    """One column of the scanned frame. Its `kind` is one of:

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
class Extract:
    reading: Reading
    fields: tuple[Field, ...]
    # Groups of text fields. A record in which all of one group are missing is skipped as `missing_id`.
    required: tuple[tuple[str, ...], ...] = ()
    nulls: tuple[str, ...] = ()
    tz: str | None = None
    time_format: str | None = None
    # Add RECORD, the whole record; PLACE, a number that grows in input order.
    with_record: bool = False
    with_place: bool = False
    # Read only these, each given as its file's index and its place in the archive, and add FILE: its number here.
    members: Mapping[tuple[int, int], int] | None = field(default=None, hash=False)
    with_rejects: bool = False
    max_rejects: str | None = None
    # In JSON and XML, whether a column that no record has is an error.
    columns_must_occur: bool = True

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(field.column for field in self.fields))


def numbered(prefix: str, columns: tuple[str, ...]) -> tuple[Field, ...]:
    """Text fields under names of our own, so that a user's column name never meets Spark's parser."""
    return tuple(Field(f"{prefix}{index}", column) for index, column in enumerate(columns))


def names(fields: tuple[Field, ...]) -> tuple[str, ...]:
    return tuple(field.name for field in fields)
