"""What the first load fixes: which columns are ids, groups and time, and how they are read."""

import os
from collections.abc import Mapping
from typing import Any

from uniques.errors import UsageError
from uniques.options import flag, options_of
from uniques.plan.request import INPUT_OPTIONS
from uniques.store.table.manifest import Manifest
from uniques.values.columns import fold

# These say how files are written, not what is counted, so a later load may give others.
_DEFAULTS = ("sep", "quote", "sheet", "encoding", "member", "decimal")
# Every other option of reading may change what is counted.
_READ_WITH = (name for name in options_of(*INPUT_OPTIONS) if name not in ("max_rejects", "lookup"))
_DEFINED = ("id", "by", "time", "where", *_READ_WITH)


def define(given: Mapping[str, Any], time: str) -> dict[str, Any]:
    """From all the options of a first load."""
    if not given["id"]:
        raise UsageError(
            "the first load into a store needs --id COLS, as in: uniques load STORE logs/ --id user --time at"
        )
    return with_database({name: given[name] for name in _DEFINED} | {"time": time}, given["geoip"])


def with_database(definitions: dict[str, Any], geoip: str | None) -> dict[str, Any]:
    """Later loads take the last GeoIP file that was named. They may start in another folder."""
    if not geoip:
        return definitions
    return definitions | {"geoip": os.path.abspath(geoip) if os.path.exists(geoip) else geoip}


def as_defined(given: Mapping[str, Any], manifest: Manifest) -> dict[str, Any]:
    """The options to read with. Those that were given must agree with the store's."""
    chosen = dict(given)
    for name in _DEFINED:
        value, fixed = given[name], manifest.definitions.get(name)
        # A newer database may take the place of the first, and naming the format that the endings implied is no change.
        may_differ = (
            name in _DEFAULTS
            or (name == "geoip" and fixed)
            or (name == "format" and not fixed and value in {source.format for source in manifest.sources})
        )
        if value and not may_differ and _comparable(name, value) != _comparable(name, fixed or ()):
            has = f"{flag(name)} {shown(fixed)}".strip() if fixed else f"no {flag(name)}"
            raise UsageError(
                f"{flag(name)} differs from the store's first load, which had {has}. "
                f"Leave {flag(name)} out, or load into a new store."
            )
        chosen[name] = (value if may_differ else None) or fixed
    return chosen


def shown(value: Any) -> str:
    return "" if value is True else value if isinstance(value, str) else ",".join(value)


def _comparable(name: str, value: Any) -> Any:
    if isinstance(value, list | tuple):
        items = [fold(item) if name in ("id", "by") else item.strip() for item in value]
        return set(items) if name in ("by", "null") else items
    return fold(value) if name in ("time", "ip") else value.strip() if isinstance(value, str) else value
