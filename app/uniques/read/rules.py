"""What the user has said about the meaning of values, in any source. Nothing here loads Arrow."""

import re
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


def _definitions(value: Any) -> tuple[str, ...]:
    pairs = [f"{name}={sql}" for name, sql in value.items()] if isinstance(value, dict) else as_texts(value)
    if not all(re.fullmatch(r"\s*[^=\s][^=]*=[^=]?.*\S\s*", pair, re.DOTALL) for pair in pairs):
        raise ValueError("give NAME=SQL, such as 'mail=lower(mail)'")
    return tuple(pairs)


def _ways(value: Any) -> tuple[str, ...]:
    words = {word.strip().lower() for text in as_texts(value) for word in text.split(",")}
    if not words <= {"case", "width"}:
        raise ValueError("give case, width or case,width")
    return tuple(sorted(words))


@dataclass(frozen=True)
class Rules:
    column: tuple[str, ...] = option(
        "add a column, computed by Spark SQL; it may use earlier ones",
        "NAME=SQL",
        (),
        repeats=True,
        convert=_definitions,
    )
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
    max_rejects: str | None = option(
        "fail above this many rejected records, or this share of a file",
        "N|P%",
        convert=matching(r"[0-9]+|(100|[0-9]?[0-9](\.[0-9]+)?)%", "a count such as 10, or a share such as 2%"),
    )

    @property
    def computed(self) -> list[tuple[str, str]]:
        """The name and SQL of each `--column`."""
        return [(name.strip().strip("`"), sql) for name, _, sql in (pair.partition("=") for pair in self.column)]
