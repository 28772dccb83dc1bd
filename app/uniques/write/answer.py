"""What a job hands back. Nothing here loads Spark."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from uniques.ledger import Ledger

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True)
class Verbatim:
    """The rows are the input's own records, to be written as they are, between a header and a footer."""

    header: str = ""
    footer: str = ""
    # The `key=value` folders to write the records into. The second column then holds each record's `folder_code`.
    folders: tuple[str, ...] = ()
    # What the records are written in, such as "csv". Whole lines have no format.
    format: str | None = None


@dataclass(frozen=True)
class Partitions:
    """The `key=value` folders to write Parquet into. The last column holds each row's `folder_code`."""

    folders: tuple[str, ...]
    # By position, the columns that the files hold. As in Hive, the others are only in the folders' names.
    in_files: tuple[int, ...]


@dataclass(frozen=True)
class Chart:
    """What `Result.plot` draws. The keys are the columns before the `measure` and the `metrics`."""

    measure: str
    # The key at `period_at` is such a period.
    every: str | None = None
    title: str | None = None
    # The names of more counts to draw beside the measure.
    metrics: tuple[str, ...] = ()
    # A funnel's steps. The last key is then the step's number.
    steps: tuple[str, ...] = ()
    # The last key is how often the ids came.
    is_frequency: bool = False
    # An option such as --top has left rows out, so a row that is absent may not be a zero.
    lacks_rows: bool = False
    period_at: int = 0


@dataclass(frozen=True)
class LeftOut:
    """The job's chain drops kept records, for this reason. They are counted as the rows are written, to save a pass."""

    reason: str
    # The column that says how many records a row stands for, if not one.
    weight: str | None = None


@dataclass
class Answer:
    # Sorted, under the names that users see.
    # Only rename or drop columns after the sort: not every engine keeps the order otherwise.
    frame: "DataFrame"
    ledger: Ledger = field(default_factory=Ledger)
    rejects: "Callable[[], DataFrame] | None" = None
    # Lines for standard error, after the ledger's.
    notes: list[str] = field(default_factory=list)
    chart: Chart | None = None
    left_out: LeftOut | None = None
    verbatim: Verbatim | None = None
    partitions: Partitions | None = None
    duplicates: "DataFrame | None" = None
    # The format to write, where the job decides that and not `--output-format`.
    output_format: str | None = None
    # False where the job has written its own file, and the rows are only for Python callers.
    is_printed: bool = True
    # Why the data has failed the job's check. A command says so, and exits 3, once the rows are delivered.
    failure: str | None = None
    # The zone of the rows' times that name none, if the user has told it.
    zone: str | None = None

    def enter_left_out(self, present: int | None) -> None:
        """`present` records are in the frame."""
        if self.left_out and present is not None:
            self.ledger.set_aside(self.left_out.reason, self.ledger.kept - present)
            self.left_out = None
