"""Exact distinct counts and de-duplication on Spark, with every record accounted for."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from uniques.errors import CheckError, DataError, UniquesError, UsageError

if TYPE_CHECKING:
    from uniques import rdd
    from uniques.facade import Store
    from uniques.frames.counts import count_uniques, frequency, funnel, sessions
    from uniques.frames.records import compare, dedup_records, distinct_values, repeated_keys
    from uniques.ledger import Ledger
    from uniques.result import Result
    from uniques.runner import run

__version__ = "0.2.0"
__all__ = [
    "CheckError",
    "DataError",
    "Ledger",
    "Result",
    "Store",
    "UniquesError",
    "UsageError",
    "compare",
    "count_uniques",
    "dedup_records",
    "distinct_values",
    "frequency",
    "funnel",
    "rdd",
    "repeated_keys",
    "run",
    "sessions",
]

# Loaded on first use, so that `--help` and executors import neither Spark nor more than they need.
_HOMES = {
    "Ledger": "ledger",
    "Result": "result",
    "Store": "facade",
    "run": "runner",
    "compare": "frames.records",
    "count_uniques": "frames.counts",
    "dedup_records": "frames.records",
    "distinct_values": "frames.records",
    "frequency": "frames.counts",
    "sessions": "frames.counts",
    "funnel": "frames.counts",
    "repeated_keys": "frames.records",
}


def __getattr__(name: str) -> Any:
    if name == "rdd":
        return import_module("uniques.rdd")
    if name in _HOMES:
        return getattr(import_module(f"uniques.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'uniques' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
