"""What Python callers get from `uniques.run` and from a `Store`."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from pyspark.sql import DataFrame

from uniques import __version__
from uniques.engines.engine import Engine, total
from uniques.errors import CheckError, UsageError
from uniques.ledger import Ledger
from uniques.report.charts import require_plotly
from uniques.report.table import html_table
from uniques.write.answer import Answer
from uniques.write.requirements import Requirements

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Result:
    def __init__(self, command: dict[str, Any], answer: Answer, engine: Engine) -> None:
        self.job, self.answer = command["job"], answer
        self._is_kept = False
        answer.ledger.update(engine=engine.name, version=__version__, command=command)
        answer.notes = [*answer.notes, *engine.notes]

    def keep(self, engine: Engine) -> None:
        """Compute the rows now, so that they outlast the run."""
        answer = self.answer
        answer.frame, self.row_count = engine.keep(answer.frame)
        self._is_kept = True
        weight = answer.left_out and answer.left_out.weight
        answer.enter_left_out(answer.frame.agg(total(weight)).collect()[0][0] if weight else self.row_count)

    def require(self, requirements: Requirements, engine: Engine) -> None:
        """Raises a CheckError unless the run meets them."""
        # Records that the job's chain leaves out are known only once the rows are.
        if not self._is_kept and (requirements.reads_rows or self.answer.left_out):
            self.keep(engine)
        try:
            requirements.check(engine, self.ledger, self.row_count if self._is_kept else None)
        except CheckError:
            if self._is_kept:
                self.frame.unpersist()
            raise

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
