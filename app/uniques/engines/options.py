"""Which engine runs a job, and with what. Nothing here loads Spark."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from uniques.errors import UsageError
from uniques.options import as_positive, as_texts, matching, option, parse


def _settings(value: Any) -> tuple[str, ...]:
    pairs = [f"{key}={setting}" for key, setting in value.items()] if isinstance(value, Mapping) else as_texts(value)
    return tuple(map(matching(r"[^=]+=.*", "KEY=VALUE"), pairs))


@dataclass(frozen=True)
class EngineOptions:
    engine: str | None = option(
        "what runs the job (default: $UNIQUES_ENGINE, else auto). Sail needs no Java and uses one machine; auto takes "
        "it for a shell command on local files where that is safe, and Spark otherwise",
        "NAME",
        choices=("auto", "spark", "sail"),
    )
    master: str | None = option("the Spark master (default: local[*])", "URL")
    remote: str | None = option("a Spark Connect server, such as sc://host:15002", "URL")
    memory: str | None = option(
        "Spark's heap, or Sail's memory pool (default: sized to machine and input)",
        "SIZE",
        convert=matching(r"[1-9][0-9]*[mg]b?", "a size such as 800m or 4g"),
    )
    conf: tuple[str, ...] = option("one Spark setting", "KEY=VALUE", (), repeats=True, convert=_settings)
    partitions: int | None = option("the number of tasks that read the input", "N", convert=as_positive)
    explain: bool = option("print what the run would do, and on which engine; run nothing")
    debug: bool = option("show tracebacks and Spark's log")
    # Set from the plan.
    may_spill: bool = False
    is_roomy: bool = False

    @property
    def settings(self) -> dict[str, str]:
        return {key.strip(): value for key, _, value in (pair.partition("=") for pair in self.conf)}


def engine_options(given: Mapping[str, Any]) -> EngineOptions:
    options = parse(EngineOptions, given)
    try:
        usual = {"engine": options.engine or os.environ.get("UNIQUES_ENGINE") or None}
        return replace(options, engine=parse(EngineOptions, usual).engine)
    except UsageError as error:
        raise UsageError(f"UNIQUES_ENGINE, the default of {error}") from None
