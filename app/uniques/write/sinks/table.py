"""What the tables of catalogs and of databases share: when one may be replaced, and which columns it must have."""

from collections.abc import Mapping, Sequence

from uniques.errors import UsageError
from uniques.values.columns import fold
from uniques.write.answer import Answer
from uniques.write.sinks.kind import Sink


class TableSink(Sink):
    is_typed = True

    def check_options(self) -> None:
        if self.writing.output_format or self.writing.bom:
            raise UsageError(f"-o {self.given} is a table, so it takes neither --output-format nor --bom.")

    def refuse_unless_replacing(self) -> None:
        """For a table that exists."""
        if not (self.writing.overwrite or self.writing.replace_periods):
            raise UsageError(
                f"{self.given} exists. Give --overwrite to replace its rows, or --replace-periods to replace those "
                "of this result's periods."
            )

    def period_to_replace(self, answer: Answer) -> int | None:
        """With `--replace-periods`, the position of the result's column of periods."""
        if not self.writing.replace_periods:
            return None
        if not (answer.chart and answer.chart.every):
            raise UsageError(
                "--replace-periods needs a result that has periods: counts with --every. Otherwise give --overwrite."
            )
        return answer.chart.period_at

    def matched(self, names: Sequence[str], columns: Mapping[str, bool]) -> list[str]:
        """The table's name for each of the result's columns. `columns` says which the table fills by itself."""
        by_folded = {fold(column): column for column in columns}
        found = [name if name in columns else by_folded.get(fold(name), name) for name in names]
        if set(found) - columns.keys() or any(not columns[column] for column in columns.keys() - found):
            raise UsageError(
                f"{self.given} has the columns {', '.join(columns)}, and this result has {', '.join(names)}. "
                "Write to another table, or alter or drop this one."
            )
        return found
