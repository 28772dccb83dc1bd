"""The options of `report`. Nothing here loads Spark."""

from dataclasses import dataclass
from typing import Any

from uniques.errors import UsageError
from uniques.options import as_day, as_path, option

_LANGUAGES = {"en": "en", "zh": "zh-CN", "zh-cn": "zh-CN"}


def _language(value: Any) -> str:
    if language := _LANGUAGES.get(str(value).lower().replace("_", "-")):
        return language
    raise ValueError("give en or zh-CN")


@dataclass(frozen=True)
class ReportOptions:
    output: str = option("write the page to this file", "FILE", "", convert=as_path)
    overwrite: bool = option("replace an earlier report")
    from_: str | None = option("the first day", "DAY", convert=as_day)
    to: str | None = option("the last day", "DAY", convert=as_day)
    lang: str = option("the page's language: en (default) or zh-CN", "LANG", "en", convert=_language)

    def __post_init__(self) -> None:
        if not self.output:
            raise UsageError("report needs --output, as in: uniques report shop -o shop.html")
