"""What `uniques.run` returns."""

from dataclasses import dataclass, field

from pyspark.sql import DataFrame

from uniques.ledger import Ledger


@dataclass(frozen=True)
class Result:
    """`frame` is sorted and cached; `frame.unpersist()` frees it."""

    frame: DataFrame
    ledger: Ledger
    notes: list[str] = field(default_factory=list)
