"""How a run was asked for, as its ledger tells it."""

import os
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

from uniques.options import Option
from uniques.passwords import without_password


def command_entry(job: str, given: Mapping[str, Any], known: Mapping[str, Option]) -> dict[str, Any]:
    """Of the given options, those that are `known`. A ledger is passed around, so it gets no secret and no record."""
    options = {
        name.rstrip("_"): "***" if known[name].is_private else _shown(value)
        for name, value in given.items()
        if name in known and value is not None
    }
    return {"job": job, "options": options}


def _shown(value: Any) -> Any:
    if isinstance(value, int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): _shown(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set):
        return [_shown(each) for each in value]
    if isinstance(value, str | date | timedelta | os.PathLike):
        return without_password(os.fsdecode(value) if isinstance(value, os.PathLike) else str(value))
    # The text of a frame may show its records.
    return f"a {type(value).__name__}"
