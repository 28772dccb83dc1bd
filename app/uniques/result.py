"""What Python callers get from `uniques.run` and from a `Store`."""

from functools import cached_property
from typing import TYPE_CHECKING

from pyspark.sql import DataFrame

from uniques.engines.engine import Engine, total
from uniques.errors import UsageError
from uniques.ledger import Ledger
from uniques.report.charts import require_plotly
from uniques.report.table import html_table
from uniques.write.answer import Answer

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Result:
    def __init__(self, job: str, answer: Answer, engine: Engine) -> None:
        self.job, self.answer = job, answer
        answer.ledger["engine"] = engine.name
        answer.notes = [*answer.notes, *engine.notes]

    def keep(self, engine: Engine) -> None:
        """Compute the rows now, so that they outlast the run."""
        answer = self.answer
        answer.frame, self.row_count = engine.keep(answer.frame)
        weight = answer.left_out and answer.left_out.weight
        answer.enter_left_out(answer.frame.agg(total(weight)).collect()[0][0] if weight else self.row_count)

    @property
    def frame(self) -> DataFrame:
        """Sorted and cached; `frame.unpersist()` frees it."""
        return self.answer.frame

    @property
    def ledger(self) -> Ledger:
        return self.answer.ledger

    @property
    def notes(self) -> list[str]:
        return self.answer.notes

    @cached_property
    def row_count(self) -> int:
        return self.frame.count()

    @property
    def remarks(self) -> list[str]:
        """What the command line prints on standard error. Most of a store's commands read no files."""
        return [*(self.ledger.summary() if self.ledger.files else ()), *self.notes]

    def plot(self) -> "Figure":
        """A Plotly figure: lines for periods, bars for the top groups, a funnel, a triangle for retention."""
        if self.answer.chart is None:
            raise UsageError(f"{self.job} gives no counts to draw. Jobs such as count, query and retention do.")
        require_plotly("plot()")
        from uniques.report.plot import plot  # noqa: PLC0415 - an optional extra

        return plot(self.frame, self.answer.chart)

    def __repr__(self) -> str:
        rows = f"{self.row_count:,} row{'s' * (self.row_count != 1)}"
        return "\n  ".join([f"Result of {self.job}: {rows} of {', '.join(self.frame.columns)}", *self.remarks])

    def _repr_html_(self) -> str:
        return html_table(self.frame, self.row_count, self.remarks)
