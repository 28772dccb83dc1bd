"""What a kind of derived column must say about itself, and what it is given to work with.

`--help` imports every kind for its options, so a kind imports Spark and Arrow inside `add`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from uniques.ledger import Ledger
from uniques.plan.wanted import Field, Wanted
from uniques.values.columns import fold

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame

    from uniques.engines.engine import Engine
    from uniques.sql.expression import Expression

# Why a record falls out, now that its columns are derived; and the value that was to blame.
LATE_REASON, BAD_VALUE = "_uniques_late_reason", "_uniques_bad_value"
# A list that could not be taken apart, from a kind that `repeats_records`.
UNREADABLE = "_uniques_unreadable"


class Derived(ABC):
    """Columns that one use of an option adds to every record. They serve wherever a column of the input does."""

    # The dataclass of its options, which every job that reads records then takes.
    Options: ClassVar[type[Any]]
    # For messages, such as "--column total".
    option: str
    # The names that it gives.
    columns: Sequence[str] = ()
    # What it is made from: other columns, as fields of the kind `reads_as`, and a piece of the user's SQL.
    reads: Sequence[str] = ()
    reads_as: ClassVar[str] = "text"
    sql: str | None = None
    # It gives a record several rows, which RECORD_ID ties together, and may reject records. The rows have a PLACE.
    repeats_records: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def declared(cls, options: Any) -> Sequence["Derived"]:
        """One for each use in these `Options`, in order. Raises a UsageError for options that will not do."""

    def gives(self, column: str) -> bool:
        return self.own_name(column) is not None

    def own_name(self, column: str) -> str | None:
        """What it calls a column that it gives. None for any other."""
        return fold(column) if fold(column) in map(fold, self.columns) else None

    def type_of(self, column: str, type_of_sql: str | None) -> str | None:
        """The Spark type of one of its columns, or None for text."""
        return None

    @abstractmethod
    def add(self, rows: "DataFrame", step: "Step", engine: "Engine") -> "DataFrame":
        """The same rows, with a column for each of `step.names`. A row may stand for several equal records."""

    def check(self, rows: "DataFrame", step: "Step") -> None:
        """Raise what only all the rows together show."""
        return


class Joined(Derived):
    """Columns that come from an input of its own. That is listed and sized with the run's inputs, and read first.

    Its `reads` are keys, and so are normalized. Its `add` gives `step.outputs` converted, and `step.unmatched`.
    """

    # Its key under `lookups` in the ledger.
    name: str
    # Paths and frames.
    paths: Sequence[Any]

    @abstractmethod
    def wanted(self, step: "Step") -> Wanted:
        """What to read of its input."""

    @abstractmethod
    def table_of(self, rows: "DataFrame", count: int, step: "Step", engine: "Engine") -> "DataFrame":
        """What `add` is to find in `step.table`, from the rows of its input. That has so many records."""


@dataclass(frozen=True)
class Table:
    """The input of a `Joined`, once it is read."""

    rows: "DataFrame"
    ledger: Ledger
    notes: Sequence[str]


@dataclass(frozen=True)
class Step:
    """A `Derived` in one run's plan. The rows that it gets have a column for each of its inputs."""

    derived: Derived
    # For each of its columns that the run uses, by its `own_name`: what to call it in the frame.
    names: Mapping[str, str]
    # One for each of `derived.reads`, and then those of its SQL.
    inputs: tuple[Field, ...]
    expression: "Expression | None"
    # What the job and later steps read of its columns.
    outputs: tuple[Field, ...]
    # Starts the names of its own columns in the frame.
    prefix: str
    table: Table | None = None

    @property
    def unmatched(self) -> str:
        """The column that is true where a `Joined` has found no match."""
        return f"{self.prefix}unmatched"


def part_after(name: str, column: str) -> str | None:
    """`city` of `c.city`, if the name is `c`."""
    dots = name.count(".") + 1
    *start, rest = column.split(".", dots)
    return rest.strip() or None if fold(".".join(start)) == fold(name) else None


def rejecting(rows: "DataFrame", which: "Column", value: str, is_time: bool = False) -> "DataFrame":
    """Marks rows as rejected for what they have in the column `value`, unless they have a reason already."""
    from pyspark.sql import functions as F

    from uniques.formats.records import Reason

    is_first = (F.col(LATE_REASON) == Reason.KEPT.value) & which
    reason = Reason.BAD_TIME if is_time else Reason.BAD_VALUE
    blamed = {LATE_REASON: F.lit(reason.value), BAD_VALUE: F.coalesce(F.col(value).cast("string"), F.lit(""))}
    return rows.withColumns({name: F.when(is_first, now).otherwise(F.col(name)) for name, now in blamed.items()})
