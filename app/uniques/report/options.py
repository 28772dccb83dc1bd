"""The options of `report`. Nothing here loads Spark."""

from dataclasses import dataclass

from uniques.errors import UsageError
from uniques.options import as_path, option


@dataclass(frozen=True)
class ReportOptions:
    output: str = option("write the page to this file", "FILE", "", convert=as_path)
    overwrite: bool = option("replace an earlier report")

    def __post_init__(self) -> None:
        if not self.output:
            raise UsageError("report needs --output, as in: uniques report shop -o shop.html")
