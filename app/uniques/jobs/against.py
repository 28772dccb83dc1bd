"""`--against`: a second input, whose values are not new."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from uniques.errors import UsageError
from uniques.fs.pipes import STANDARD_INPUT
from uniques.jobs.job import Call
from uniques.options import flat_inputs, is_frame, option
from uniques.plan.request import Input
from uniques.plan.wanted import Field, Wanted, names

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from uniques.read.records import Records
    from uniques.read.run import Run


def against_option() -> Any:
    return option("leave out what this input has too", "INPUT", (), repeats=True, convert=_as_inputs)


def _as_inputs(value: Any) -> tuple[Any, ...]:
    inputs = flat_inputs([value])
    if not all(each if isinstance(each, str) else is_frame(each) for each in inputs):
        raise ValueError("give a path or a DataFrame")
    return tuple(inputs)


def known_keys(call: Call, against: Sequence[Any], key: Sequence[Field]) -> list[Input]:
    """The input of `--against`, if it is given. `--where` is for the run's own input only."""
    if all(any(isinstance(each, str) and each == STANDARD_INPUT for each in paths) for paths in (call.paths, against)):
        raise UsageError(
            "standard input can be read once. Give - as the input or to --against, and a file as the other."
        )
    return [call.input(Wanted(tuple(key), (names(key),)), against)] if against else []


def read_against(run: "Run", own: Input, against: Sequence[Input]) -> tuple["Records", "DataFrame | None"]:
    """The run's own records, and the keys that `--against` has."""
    records = run.read(own)
    for given in against:
        known = run.read(given)
        records.ledger["against"] = known.ledger
        run.engine.size_shuffles(records.ledger.kept + known.ledger.kept)
        return records, known.frame.select(*names(given.wanted.fields))
    return records, None
