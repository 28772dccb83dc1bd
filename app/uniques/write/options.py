"""Where a result and its accounts go. Nothing here loads Spark."""

from dataclasses import dataclass

from uniques.errors import UsageError
from uniques.fs.names import is_in_catalog, is_in_database
from uniques.options import as_path, as_texts, option


@dataclass(frozen=True)
class Writing:
    output: str | None = option(
        "write the result to a folder; to one .csv, .tsv, .jsonl, .parquet or .xlsx file; to table:db.name; or to a "
        "database, as in sqlite:///bi.db?table=uv (default: standard output)",
        "PLACE",
        convert=as_path,
    )
    output_format: str | None = option("how to write it", "NAME", choices=("tsv", "csv", "jsonl", "parquet"))
    bom: bool = option("start the text with a byte-order mark, so that Excel opens it as UTF-8")
    overwrite: bool = option("replace an earlier result")
    replace_periods: bool = option("in a table, replace only the rows of this result's periods")

    @property
    def first_text(self) -> str:
        return "\ufeff" if self.bom else ""

    def __post_init__(self) -> None:
        if self.output_format == "parquet" and not self.output:
            raise UsageError("--output-format parquet needs -o DIR.")
        if self.replace_periods and self.overwrite:
            raise UsageError("--overwrite replaces all rows, and --replace-periods only some. Give one of them.")
        if self.replace_periods and not (self.output and (is_in_catalog(self.output) or is_in_database(self.output))):
            raise UsageError("--replace-periods is for a table, as in -o 'sqlite:///bi.db?table=uv' or -o table:bi.uv.")
        if self.bom and self.output_format in ("parquet", "jsonl"):
            raise UsageError(f"--bom is for text that Excel opens, so it does not go with {self.output_format}.")


@dataclass(frozen=True)
class Accounting:
    ledger: str | None = option("also save the ledger here, as JSON", "FILE", convert=as_path)
    rejects: str | None = option("save every rejected record, with its place and reason", "DIR", convert=as_path)
    require: tuple[str, ...] = option(
        "exit 3 and write nothing unless the ledger meets this, such as 'rejected = 0 AND rows > 0'",
        "SQL",
        (),
        repeats=True,
        convert=as_texts,
    )
