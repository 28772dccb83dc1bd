"""What the user has said about the meaning of values, in any source. Nothing here loads Arrow."""

from dataclasses import dataclass

from uniques.options import as_texts, matching, option


def _zone(name: str) -> str:
    from uniques.values.times import time_zone  # noqa: PLC0415 - loads Arrow

    time_zone(name)
    return name


def _time_format(pattern: str) -> str:
    from uniques.values.times import check_time_format  # noqa: PLC0415 - loads Arrow

    check_time_format(pattern)
    return pattern


@dataclass(frozen=True)
class Rules:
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
