"""Every option, once: the command line and `uniques.run` both take theirs from this table."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from typing import Any

from uniques.errors import UsageError
from uniques.values.rules import PERIODS, WHITE_SPACE

FORMATS = ("delimited", "jsonl", "parquet", "xml-rows", "access-log", "track-log", "products", "key-value", "lines")
_SEPARATOR_NAMES = {"tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " ", r"\t": "\t"}
_SEPARATOR_NAMES |= dict.fromkeys((r"\x01", r"\001", r"\u0001"), "\x01")


@dataclass(frozen=True)
class Option:
    help: str
    # What stands for the value in help; None for a switch.
    value: str | None = None
    choices: Sequence[str] = ()
    repeats: bool = False
    convert: Callable[[Any], Any] = str


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set) else [value]


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(str, _listed(value)))


def _columns(value: Any) -> tuple[str, ...]:
    """A text is split at commas; the items of a list are taken whole."""
    names = re.split("[,，]", value) if isinstance(value, str) else _texts(value)
    columns = tuple(dict.fromkeys(name.strip(WHITE_SPACE) for name in names))
    if "" in columns:
        raise ValueError("a column's name is empty")
    return columns


def _separator(value: str) -> str:
    sep = _SEPARATOR_NAMES.get(value.lower(), value)
    if len(sep) != 1 or not sep.isascii() or sep in '"\r\n':
        raise ValueError(f"give one ASCII character, or one of {', '.join(_SEPARATOR_NAMES)}")
    return sep


def _matching(pattern: str, expected: str) -> Callable[[Any], str]:
    def convert(value: Any) -> str:
        if not re.fullmatch(pattern, str(value), re.IGNORECASE):
            raise ValueError(f"give {expected}")
        return str(value)

    return convert


def _positive(value: Any) -> int:
    return int(_matching(r"0*[1-9][0-9]{0,8}", "a whole number, 1 or more")(value))


def _window(value: Any) -> int:
    return int(_matching(r"0*[1-9][0-9]{0,4}", "a number of days, from 1 to 99999")(value))


def _day(value: Any) -> str:
    return date.fromisoformat(_matching(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", "a day such as 2025-03-02")(value)).isoformat()


def _path(value: Any) -> str:
    if not (path := os.fsdecode(value)):
        raise ValueError("the path is empty")
    return path


def _settings(value: Any) -> tuple[str, ...]:
    pairs = [f"{key}={setting}" for key, setting in value.items()] if isinstance(value, Mapping) else _texts(value)
    return tuple(map(_matching(r"[^=]+=.*", "KEY=VALUE"), pairs))


def _option(text: str, value: str | None = None, default: Any = None, **more: Any) -> Any:
    return field(default=False if value is None else default, metadata={"option": Option(text, value, **more)})


@dataclass(frozen=True)
class Options:
    id: tuple[str, ...] = _option("the columns that make an id: names or positions", "COLS", (), convert=_columns)
    by: tuple[str, ...] = _option("the columns to group by", "COLS", (), convert=_columns)
    time: str | None = _option("the column that holds the time", "COL")
    every: str | None = _option("count by period", "PERIOD", choices=PERIODS)
    totals: bool = _option("put first in each period a row for all groups together")
    approx: bool = _option("estimate with a sketch; the ledger states the error bound")
    key: tuple[str, ...] = _option("compare these columns, not whole lines", "COLS", (), convert=_columns)
    keep: str | None = _option(
        "the record that survives: first (default), last or latest:COL",
        "WHICH",
        convert=_matching(r"first|last|latest:.*\S.*", "first, last or latest:COL"),
    )
    keep_order: bool = _option("keep lines in input order, not sorted")
    duplicates: str | None = _option("save the records that did not survive", "DIR", convert=_path)
    where: str | None = _option("keep the records for which this Spark SQL condition holds", "SQL")
    api: str = _option("the Spark API that computes the answer", "API", "dataframe", choices=("dataframe", "rdd"))

    replace: bool = _option("let a changed file take the place of the loaded one")
    add: bool = _option("count a file that looks like a changed one beside the loaded one")
    from_: str | None = _option("the first day", "DAY", convert=_day)
    to: str | None = _option("the last day", "DAY", convert=_day)
    rolling: int | None = _option("for each day, count the N days that end on it", "N", convert=_window)
    new: bool = _option("add a column of the ids that are seen for the first time")
    before: str | None = _option("drop the days before this one, but for each id's first", "DAY", convert=_day)
    # `forget --id` takes values, which may hold commas.
    id_: tuple[str, ...] = _option(
        "an id to erase; one of several columns as a CSV row", "VALUE", (), repeats=True, convert=_texts
    )

    format: str | None = _option(
        "how the input is written (default: by job, or by file ending)", "NAME", choices=FORMATS
    )
    sep: str | None = _option("the field separator (default: the one that fits)", "CHAR", convert=_separator)
    header: bool = _option("the input has a header, although no column is given by name")
    encoding: str | None = _option("the input's encoding, such as gb18030 or utf-16 (default: UTF-8)", "NAME")
    member: str | None = _option("read only the members of an archive that match", "PATTERN")
    null: tuple[str, ...] = _option(
        "one more text that means a missing value", "TEXT", (), repeats=True, convert=_texts
    )
    tz: str | None = _option("convert epochs and times with an offset to this zone", "ZONE")
    time_format: str | None = _option("how times are written, in strftime codes", "CODES")
    max_rejects: str | None = _option(
        "fail above this many rejected records, or this share of a file",
        "N|P%",
        convert=_matching(r"[0-9]+|(100|[0-9]?[0-9](\.[0-9]+)?)%", "a count such as 10, or a share such as 2%"),
    )

    output: str | None = _option("write the result to this folder (default: standard output)", "DIR", convert=_path)
    # `report -o` takes a file.
    output_: str | None = _option("write the page to this file", "FILE", convert=_path)
    output_format: str | None = _option("how to write it", "NAME", choices=("tsv", "csv", "jsonl", "parquet"))
    overwrite: bool = _option("replace an earlier result")
    ledger: str | None = _option("also save the ledger here, as JSON", "FILE", convert=_path)
    rejects: str | None = _option("save every rejected record, with its place and reason", "DIR", convert=_path)

    engine: str | None = _option(
        "what runs the job (default: $UNIQUES_ENGINE, else spark). Sail needs no Java and uses one machine; while it "
        "runs, its loopback port has no authentication, so any user of the machine can run code as you",
        "NAME",
        choices=("spark", "sail"),
    )
    master: str | None = _option("the Spark master (default: local[*])", "URL")
    remote: str | None = _option("a Spark Connect server, such as sc://host:15002", "URL")
    memory: str | None = _option(
        "Spark's heap, or Sail's memory pool (default: sized to machine and input)",
        "SIZE",
        convert=_matching(r"[1-9][0-9]*[mg]b?", "a size such as 800m or 4g"),
    )
    conf: tuple[str, ...] = _option("one Spark setting", "KEY=VALUE", (), repeats=True, convert=_settings)
    partitions: int | None = _option("the number of tasks that read the input", "N", convert=_positive)
    debug: bool = _option("show tracebacks and Spark's log")


OPTIONS: dict[str, Option] = {option.name: option.metadata["option"] for option in fields(Options)}


def flag(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")


def parse_options(given: Mapping[str, Any]) -> Options:
    """Options from keyword arguments or the command line. None means not given."""
    return Options(**{name: _value(name, value) for name, value in given.items() if value is not None})


def _value(name: str, value: Any) -> Any:
    option = OPTIONS[name]
    if option.value is None:
        return bool(value)
    if option.choices:
        if str(value).lower() not in option.choices:
            raise UsageError(f"{flag(name)}: no such choice as {value!r}. Choose from: {', '.join(option.choices)}.")
        return str(value).lower()
    try:
        return option.convert(value)
    except (ValueError, TypeError) as error:
        raise UsageError(f"{flag(name)} {value!r}: {error}.") from None
