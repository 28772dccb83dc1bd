"""What the user has asked of a job, with its options parsed and checked. Nothing here loads Spark or Arrow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from uniques.command import command_entry
from uniques.engines.options import EngineOptions, engine_options
from uniques.errors import UsageError
from uniques.jobs.job import Job
from uniques.options import flag, is_in_memory, known_only, options_of, parse, paths_in
from uniques.write.options import Accounting, Writing


@dataclass(frozen=True)
class Asked:
    name: str
    # The job's own options, and those that jobs share.
    own: Any
    shared: Mapping[str, Any]
    writing: Writing
    accounting: Accounting
    engine: EngineOptions
    # Every path and frame to read, also those in options.
    inputs: Sequence[Any]
    # For the ledger.
    command: dict[str, Any]

    @classmethod
    def of(cls, name: str, job: Job, paths: Sequence[Any], options: dict[str, Any]) -> "Asked":
        given = known_only(name, options, job.options, *job.shared)
        own = parse(job.options, given)
        _refuse_incomplete(name, job, paths, own)
        shared = {option: value for option, value in given.items() if not hasattr(own, option)}
        groups = parse(Writing, shared), parse(Accounting, shared), engine_options(shared)
        # The engine's options change no answer, and may hold keys and tokens.
        command = command_entry(name, given, options_of(job.options, *(set(job.shared) - {EngineOptions})))
        return cls(name, own, shared, *groups, [*paths, *paths_in(own)], command)

    def session(self) -> Any:
        """That of the first Spark DataFrame, if there is one."""
        frames = [given for given in self.inputs if not isinstance(given, str) and not is_in_memory(given)]
        for frame in frames:
            if not hasattr(frame, "sparkSession"):
                kinds = "a path, a DataFrame of Spark, pandas or Polars, or an Arrow table"
                raise UsageError(f"an input is {kinds}, not a {type(frame).__name__}.")
        return frames[0].sparkSession if frames else None


def _refuse_incomplete(name: str, job: Job, paths: Sequence[Any], own: Any) -> None:
    words = sum(not word.startswith("[") for word in job.paths.split())
    is_empty = any(isinstance(path, str) and not path for path in paths)
    if len(paths) < words or (len(paths) > words and "..." not in job.paths) or is_empty:
        raise UsageError(f"{name} takes {job.paths}, as in: {job.example}")
    for required in job.required:
        if not getattr(own, required):
            raise UsageError(f"{name} needs {flag(required)}, as in: {job.example}")
