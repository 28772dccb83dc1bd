"""What `uniques.run` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pyspark.sql import DataFrame

from uniques.commands import Options
from uniques.ledger import Ledger
from uniques.report.charts import require_plotly
from uniques.report.table import html_table

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, repr=False)
class Result:
    """`frame` is sorted and cached; `frame.unpersist()` frees it."""

    frame: DataFrame
    ledger: Ledger
    notes: list[str]
    row_count: int
    job: str
    options: Options

    def plot(self) -> "Figure":
        """A Plotly figure: lines for periods, bars for the top groups, a triangle for retention."""
        require_plotly("plot()")
        from uniques.report.plot import plot  # noqa: PLC0415 - an optional extra

        return plot(self.frame, self.job, self.options)

    def __repr__(self) -> str:
        rows = f"{self.row_count:,} row{'s' * (self.row_count != 1)}"
        return "\n  ".join([f"Result of {self.job}: {rows} of {', '.join(self.frame.columns)}", *self._remarks()])

    def _repr_html_(self) -> str:
        return html_table(self.frame, self.row_count, self._remarks())

    def _remarks(self) -> list[str]:
        return [*(self.ledger.summary() if self.ledger.files else ()), *self.notes]
