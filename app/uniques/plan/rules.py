"""What the user has said about the meaning of values, in any source. Nothing here loads Arrow."""

from dataclasses import dataclass
from typing import Any

from uniques.options import as_texts, matching, option
from uniques.values.clock import check_time_format, time_zone


def _zone(name: str) -> str:
    time_zone(name)
    return name


def _time_format(pattern: str) -> str:
    check_time_format(pattern)
    return pattern


def _ways(value: Any) -> tuple[str, ...]:
    words = {word.strip().lower() for text in as_texts(value) for word in text.split(",")}
    if not words <= {"case", "width"}:
        raise ValueError("give case, width or case,width")
    return tuple(sorted(words))


@dataclass(frozen=True)
class Rules:
    normalize: tuple[str, ...] = option(
        "lower the case of ids, keys and groups (case), or make full-width letters plain (width)",
        "case,width",
        (),
        convert=_ways,
    )
    null: tuple[str, ...] = option(
        "one more text that means a missing value", "TEXT", (), repeats=True, convert=as_texts
    )
    tz: str | None = option("convert epochs and times with an offset to this zone", "ZONE", convert=_zone)
    time_format: str | None = option("how times are written, in strftime codes", "CODES", convert=_time_format)
    decimal: str | None = option("the decimal mark in numbers such as 1,234 and 1.234", "MARK", choices=(".", ","))
    max_rejects: str | None = option(
        "fail above this many rejected records, or this share of a file",
        "N|P%",
        convert=matching(r"[0-9]+|(100|[0-9]?[0-9](\.[0-9]+)?)%", "a count such as 10, or a share such as 2%"),
    )
    # The path and column of each file that a first reading has shown to have a decimal comma.
    commas: frozenset[tuple[str, str]] = frozenset()

    def decimal_mark(self, path: str, column: str) -> str | None:
        return "," if (path, column) in self.commas else self.decimal
