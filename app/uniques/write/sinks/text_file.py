"""One file of CSV, TSV or JSON Lines."""

from pathlib import Path

from uniques.engines.engine import Engine
from uniques.engines.scratch import new_file
from uniques.errors import UsageError
from uniques.write.answer import Answer, Verbatim
from uniques.write.printed import as_text, names_line
from uniques.write.sinks.file import FileSink


class TextFileSink(FileSink):
    endings = ("csv", "tsv", "jsonl")

    def write(self, engine: Engine, answer: Answer, path: Path) -> None:
        if answer.verbatim:
            self._refuse_misfit(answer.verbatim)
        # As TSV, a verbatim answer's records are left as they are.
        text = as_text(engine, answer, "tsv" if answer.verbatim else self.output_format)
        with new_file(path) as file:
            file.write(self.writing.first_text.encode())
            if self.output_format == "tsv" and not answer.verbatim:
                file.write(names_line(answer.frame.columns))
            file.writelines(text)

    def _refuse_misfit(self, verbatim: Verbatim) -> None:
        if verbatim.folders:
            raise UsageError(
                f"{self.given} cannot hold the input's key=value folders, and the records stay unchanged. "
                "Write a folder, or a .parquet file."
            )
        if verbatim.format not in (None, self.output_format):
            raise UsageError(
                f"dedup --key leaves records unchanged, and these are {verbatim.format}, not {self.output_format}. "
                "Write a folder, a file with the input's ending, or a .parquet or .xlsx file."
            )
