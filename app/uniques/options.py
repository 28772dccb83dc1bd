"""How options are declared. A group of them is a frozen dataclass, which stands beside the code that it steers.

The command line and `uniques.run` both take their names, help and checks from those classes.
"""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date, timedelta
from difflib import get_close_matches
from typing import Any, TypeVar

from uniques.errors import UsageError
from uniques.values.rules import WHITE_SPACE

Group = TypeVar("Group")
# What stands in help for a value that is a path.
PATH_VALUES = ("DIR", "FILE", "INPUT", "PLACE")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
# By command and flag, why it lacks an option that its neighbours have.
_LEFT_OUT = {
    ("load", "--anonymous"): "a later record could change who an earlier one was, and stored days would then be wrong. "
    "Run count --anonymous on the files",
}


@dataclass(frozen=True)
class Option:
    help: str
    # What stands for the value in help; None for a switch.
    value: str | None = None
    choices: Sequence[str] = ()
    repeats: bool = False
    # Raises ValueError, with the cure, for a value that will not do.
    convert: Callable[[Any], Any] = str
    # Its value is a record's own text, so no ledger shows it.
    is_private: bool = False


def option(text: str, value: str | None = None, default: Any = None, **more: Any) -> Any:
    """A field of a group."""
    return field(default=False if value is None else default, metadata={"option": Option(text, value, **more)})


def options_of(*groups: Any) -> dict[str, Option]:
    return {each.name: each.metadata["option"] for group in groups for each in fields(group) if each.metadata}


def flag(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")


def parse(group: type[Group], given: Mapping[str, Any]) -> Group:
    """The group's own options out of keyword arguments. None means not given."""
    wanted = ((name, each) for name, each in options_of(group).items() if given.get(name) is not None)
    return group(**{name: _value(name, each, given[name]) for name, each in wanted})


def given_in(*groups: Any) -> dict[str, Any]:
    """The keyword arguments that would give these groups."""
    return {name: getattr(group, name) for group in groups for name in options_of(group)}


def paths_in(group: Any) -> list[Any]:
    """The values of its options that name a file, a folder or an input."""
    named = (getattr(group, name) for name, each in options_of(group).items() if each.value in PATH_VALUES)
    return flat_inputs([value for value in named if value])


def known_only(command: str, given: Mapping[str, Any], *groups: Any) -> dict[str, Any]:
    """Refuses an option that none of the groups has. `from` is a keyword, so its option is `from_`; both are taken."""
    known = options_of(*groups)
    named = {f"{name}_" if f"{name}_" in known else name: value for name, value in given.items()}
    for name in named:
        if name not in known:
            raise unknown_option(command, flag(name), *groups)
    return named


def unknown_option(command: str, given: str, *groups: Any) -> UsageError:
    if reason := _LEFT_OUT.get((command, given)):
        return UsageError(f"{command} takes no {given}: {reason}.")
    flags = [flag(name) for name in options_of(*groups)]
    nearest = guess(given, flags) or f" The nearest is {get_close_matches(given, flags, 1, 0)[0]}."
    return UsageError(f"{command} has no option {given}.{nearest}")


def guess(given: str, known: Sequence[str]) -> str:
    close = get_close_matches(given, known, 1, 0.75)
    return f" Did you mean {close[0]}?" if close else ""


def as_texts(value: Any) -> tuple[str, ...]:
    return tuple(map(str, value if isinstance(value, list | tuple | set) else [value]))


def as_columns(value: Any) -> tuple[str, ...]:
    """A text is split at commas; the items of a list are taken whole."""
    names = re.split("[,，]", value) if isinstance(value, str) else as_texts(value)
    columns = tuple(dict.fromkeys(name.strip(WHITE_SPACE) for name in names))
    if "" in columns:
        raise ValueError("a column's name is empty")
    return columns


def as_column(value: Any) -> str:
    if len(columns := as_columns(value)) != 1:
        raise ValueError("give one column")
    return columns[0]


def as_definitions(example: str) -> Callable[[Any], tuple[str, ...]]:
    """For an option that takes NAME=SQL: a text, a list of such, or a dict."""

    def convert(value: Any) -> tuple[str, ...]:
        pairs = [f"{name}={sql}" for name, sql in value.items()] if isinstance(value, Mapping) else as_texts(value)
        if not all(re.fullmatch(r"\s*[^=\s][^=]*=[^=]?.*\S\s*", pair, re.DOTALL) for pair in pairs):
            raise ValueError(f"give NAME=SQL, such as '{example}'")
        return tuple(pairs)

    return convert


def defined(definition: str) -> tuple[str, str]:
    """The name and the SQL."""
    name, _, sql = definition.partition("=")
    return name.strip().strip("`"), sql


def matching(pattern: str, expected: str) -> Callable[[Any], str]:
    def convert(value: Any) -> str:
        if not re.fullmatch(pattern, str(value), re.IGNORECASE):
            raise ValueError(f"give {expected}")
        return str(value)

    return convert


def as_positive(value: Any) -> int:
    return int(matching(r"0*[1-9][0-9]{0,8}", "a whole number, 1 or more")(value))


def as_day(value: Any) -> str:
    return date.fromisoformat(matching(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", "a day such as 2025-03-02")(value)).isoformat()


def as_duration(value: Any) -> timedelta:
    if isinstance(value, timedelta) and value >= timedelta(0):
        return value
    # A capital M could be months.
    if not (found := re.fullmatch(r"\s*([0-9]{1,7}) ?([smhdwSHDW])\s*", str(value))):
        raise ValueError("give a whole number and s, m, h, d or w, such as 30m, 2h or 7d")
    return timedelta(**{_UNITS[found[2].lower()]: int(found[1])})


def as_path(value: Any) -> str:
    if not (path := os.fsdecode(value)):
        raise ValueError("the path is empty")
    return path


def _value(name: str, wanted: Option, value: Any) -> Any:
    if wanted.value is None:
        return bool(value)
    if wanted.choices:
        if str(value).lower() not in wanted.choices:
            raise UsageError(f"{flag(name)}: no such choice as {value!r}. Choose from: {', '.join(wanted.choices)}.")
        return str(value).lower()
    try:
        return wanted.convert(value)
    except (ValueError, TypeError) as error:
        raise UsageError(f"{flag(name)} {value!r}: {error}.") from None


def id_option() -> Any:
    return option("the columns that make an id: names or positions", "COLS", (), convert=as_columns)


def by_option() -> Any:
    return option("the columns to group by", "COLS", (), convert=as_columns)


def time_option() -> Any:
    return option("the column that holds the time", "COL", convert=str.strip)


def totals_option() -> Any:
    return option("put first in each period a row for all groups together")


def where_option() -> Any:
    return option("keep the records for which this Spark SQL condition holds", "SQL")


def top_option() -> Any:
    return option("keep in each period the N groups with the most uniques, largest first", "N", convert=as_positive)


def did_option() -> Any:
    return option("keep the ids that have a record that meets this", "SQL", (), repeats=True, convert=as_texts)


def never_option() -> Any:
    return option("keep the ids that have no record that meets this", "SQL", (), repeats=True, convert=as_texts)


def is_in_memory(given: Any) -> bool:
    """Whether it is a pandas or Polars frame, or an Arrow table."""
    return hasattr(given, "__arrow_c_stream__") and hasattr(given, "columns") and not hasattr(given, "sparkSession")


def is_frame(given: Any) -> bool:
    return is_in_memory(given) or hasattr(given, "sparkSession")


def flat_inputs(given: Sequence[Any]) -> list[Any]:
    """Paths as text, and DataFrames as they are. Each may come in a list."""
    each = (one for item in given for one in (item if isinstance(item, list | tuple) else [item]))
    return [os.fspath(one) if isinstance(one, os.PathLike) else one for one in each]


@dataclass(frozen=True)
class NoOptions:
    """For a command that has none of its own."""
