"""`--against`: a second input, whose values are not new."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from uniques.errors import UsageError
from uniques.jobs.job import Run
from uniques.options import flat_inputs, option
from uniques.read.wanted import Field, Wanted, names

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from uniques.read.records import Records


def against_option() -> Any:
    return option("leave out what this input has too", "INPUT", (), repeats=True, convert=_as_inputs)


def _as_inputs(value: Any) -> tuple[Any, ...]:
    inputs = flat_inputs([value])
    if not all(each if isinstance(each, str) else hasattr(each, "sparkSession") for each in inputs):
        raise ValueError("give a path or a DataFrame")
    return tuple(inputs)


def read_against(
    run: Run, wanted: Wanted, against: Sequence[Any], key: Sequence[Field]
) -> tuple["Records", "DataFrame | None"]:
    """The run's records, and the keys that `against` has. `--where` is for the run's own input only."""
    if not against:
        return run.read(wanted), None
    if all(any(isinstance(each, str) and each == "-" for each in inputs) for inputs in (run.inputs, against)):
        raise UsageError(
            "standard input can be read once. Give - as the input or to --against, and a file as the other."
        )
    # Opened first, so that a wrong path or column is named before any work is done.
    read_known = replace(run, inputs=against).read_later(Wanted(tuple(key), (names(key),)))
    records, known = replace(run, has_join=True).read(wanted), read_known()
    records.ledger["against"] = known.ledger
    records.engine.size_shuffles(records.ledger.kept + known.ledger.kept)
    return records, known.frame.select(*names(key))
