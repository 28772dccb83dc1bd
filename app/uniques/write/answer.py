"""What a job hands back."""

from dataclasses import dataclass, field

from pyspark.sql import DataFrame

from uniques.ledger import Ledger
from uniques.read.files.scan import Scan


@dataclass(frozen=True)
class Verbatim:
    """The rows are the input's own records, to be written as they are, between a header and a footer."""

    header: str = ""
    footer: str = ""


@dataclass
class Answer:
    # Sorted, under the names that users see.
    # Only rename or drop columns after the sort: Sail loses the order otherwise.
    frame: DataFrame
    ledger: Ledger
    # Where the rejects are, if a scan was made.
    scan: Scan | None = None
    verbatim: Verbatim | None = None
    # The format to write, where the job decides that and not `--output-format`.
    output_format: str | None = None
    # Kept records that are not in the frame are duplicates. The ledger learns how many as the rows are written.
    drops_duplicates: bool = False
    duplicates: DataFrame | None = None
    # Lines for standard error, after the ledger's.
    notes: list[str] = field(default_factory=list)

    def settle(self, rows: int | None) -> None:
        if self.drops_duplicates and rows is not None:
            self.ledger.set_aside("duplicate", self.ledger.kept - rows)
            self.drops_duplicates = False
