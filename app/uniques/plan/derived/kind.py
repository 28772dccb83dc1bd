"""What a kind of derived column must say about itself, and what it is given to work with.

`--help` imports every kind for its options, so a kind imports Spark and Arrow inside `add`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from uniques.plan.wanted import Field
from uniques.values.columns import fold

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from uniques.engines.engine import Engine
    from uniques.sql.expression import Expression


class Derived(ABC):
    """Columns that one use of an option adds to every record. They serve wherever a column of the input does."""

    # The dataclass of its options, which every job that reads records then takes.
    Options: ClassVar[type[Any]]
    # For messages, such as "--column total".
    option: str
    # The names that it gives.
    columns: Sequence[str] = ()
    # What it is made from: other columns, as trimmed text, and a piece of the user's SQL.
    reads: Sequence[str] = ()
    sql: str | None = None

    @classmethod
    @abstractmethod
    def declared(cls, options: Any) -> Sequence["Derived"]:
        """One for each use in these `Options`, in order. Raises a UsageError for options that will not do."""

    def gives(self, column: str) -> bool:
        return fold(column) in map(fold, self.columns)

    def type_of(self, column: str, type_of_sql: str | None) -> str | None:
        """The Spark type of one of its columns, or None for text."""
        return None

    @abstractmethod
    def add(self, rows: "DataFrame", step: "Step", engine: "Engine") -> "DataFrame":
        """The same rows, with a column for each of `step.names`. A row may stand for several equal records."""


@dataclass(frozen=True)
class Step:
    """A `Derived` in one run's plan. The rows that it gets have a column for each of its inputs."""

    derived: Derived
    # For each of its columns that the run uses, by folded name: what to call it in the frame.
    names: Mapping[str, str]
    # One for each of `derived.reads`, and then those of its SQL.
    inputs: tuple[Field, ...]
    expression: "Expression | None"
    # What the job and later steps read of its columns.
    outputs: tuple[Field, ...]
