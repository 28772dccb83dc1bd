"""What the first load fixes: which columns are ids, groups and time, and how they are read."""

from collections.abc import Mapping
from typing import Any

from uniques.errors import UsageError
from uniques.formats.registry import time_column
from uniques.options import flag
from uniques.store.table.manifest import Manifest
from uniques.values.columns import fold

_FIXED = ("id", "by", "time", "tz", "format", "where", "null", "time_format", "header")
# These say how files are written, not what is counted, so a later load may give others.
_DEFAULTS = ("sep", "encoding", "member")


def define(given: Mapping[str, Any]) -> dict[str, Any]:
    """From all the options of a first load."""
    time = given["time"] or time_column(given["format"])
    for name, value in (("--id COLS", given["id"]), ("--time COL", time)):
        if not value:
            raise UsageError(
                f"the first load into a store needs {name}, as in: uniques load STORE logs/ --id user --time at"
            )
    return {name: given[name] for name in (*_FIXED, *_DEFAULTS)} | {"time": time}


def as_defined(given: Mapping[str, Any], manifest: Manifest) -> dict[str, Any]:
    """The options to read with. Those that were given must agree with the store's."""
    stored = manifest.definitions
    chosen = {name: given[name] or stored.get(name) for name in _DEFAULTS}
    for name in _FIXED:
        value, fixed = given[name], stored.get(name)
        # Naming the format that the endings of the loaded files implied changes nothing.
        if name == "format" and not fixed and value in {source.format for source in manifest.sources}:
            continue
        if value and _comparable(name, value) != _comparable(name, fixed or ()):
            has = f"{flag(name)} {_shown(fixed)}".strip() if fixed else f"no {flag(name)}"
            raise UsageError(
                f"{flag(name)} differs from the store's first load, which had {has}. "
                f"Leave {flag(name)} out, or load into a new store."
            )
        chosen[name] = fixed
    return {**given, **chosen}


def _comparable(name: str, value: Any) -> Any:
    if name in ("by", "null"):
        return set(map(fold, value)) if name == "by" else set(value)
    if name == "id":
        return list(map(fold, value))
    return fold(value) if name == "time" else value.strip() if isinstance(value, str) else value


def _shown(value: Any) -> str:
    return "" if value is True else value if isinstance(value, str) else ",".join(value)
