"""What a task reports of one split, or of one member of an archive."""

from dataclasses import dataclass, field
from typing import Any

from uniques.errors import DataError, UniquesError, UnknownColumn, UsageError
from uniques.formats.records import Shape


class Undecodable(DataError):
    def __init__(self, line: int) -> None:
        super().__init__("its text does not decode. Name its encoding with --encoding, such as gb18030.")
        self.line = line


@dataclass
class Fault:
    """One of our errors, in a form that JSON can carry from a task to the driver."""

    message: str
    is_usage: bool = False
    # If the fault is that the file lacks this column.
    column: str | None = None
    # Counted within the split.
    line: int | None = None

    @classmethod
    def of(cls, error: UniquesError) -> "Fault":
        column = error.column if isinstance(error, UnknownColumn) else None
        line = error.line if isinstance(error, Undecodable) else None
        return cls(str(error), isinstance(error, UsageError), column, line)

    def error(self, path: str, lines_before: int = 0) -> UniquesError:
        message = f"{path}:{lines_before + self.line}: {self.message}" if self.line else f"{path}: {self.message}"
        if self.column is not None:
            return UnknownColumn(message, self.column)
        return UsageError(message) if self.is_usage else DataError(message)


@dataclass
class Account:
    # Splits and files are numbered in input order.
    split: int
    file: int
    path: str
    # None if it does unless an earlier account of the file comes.
    starts_file: bool | None = True
    # The member's place in its archive.
    order: int = 0
    lines: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    # The first rejects, each as line within the split, reason and text.
    samples: list[tuple[int, str, str]] = field(default_factory=list)
    # The earliest and latest instant of the kept records, in microseconds, where the job has a period.
    span: list[int] = field(default_factory=list)
    has_clock: bool = False
    # Counts that speak for or against a way to read the values. Only their sum over a whole file is judged.
    evidence: dict[str, int] = field(default_factory=dict)
    shape: Shape = field(default_factory=lambda: Shape(""))
    passed_over: list[str] = field(default_factory=list)
    # The keys of the `key=value` folders on the way to the file.
    folder_keys: list[str] = field(default_factory=list)
    # Those of them for which a record of JSON or XML has another value of its own.
    own_keys: list[str] = field(default_factory=list)
    # Those of the folders that its whole records belong in.
    folder: str = ""
    # Of the bytes of a remote split, so that a second reading of other bytes gives another account.
    checksum: int | None = None
    # The columns of its whole records in which a time is finer than a microsecond.
    nanosecond_columns: list[str] = field(default_factory=list)
    ended_at_boundary: bool = True
    # In a task's last account: what the task has handed to Spark, after folding its repeats.
    rows: int = 0
    bytes: int = 0
    # A fault is reported, not raised: it counts only if the split turns out to have started at a record.
    fault: Fault | None = None

    @classmethod
    def from_dict(cls, found: dict[str, Any]) -> "Account":
        fault = found["fault"] and Fault(**found["fault"])
        return cls(**{**found, "shape": Shape(**found["shape"]), "fault": fault})
