"""`--against`: a second input, whose values are not new."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING, Any

from uniques.errors import UsageError
from uniques.fs.pipes import STANDARD_INPUT
from uniques.jobs.job import Call
from uniques.ledger import Ledger
from uniques.options import flat_inputs, is_frame, option
from uniques.plan.own_options import own_id, without_options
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


def known_keys(
    call: Call, against: Sequence[Any], key: Sequence[Field], like_own: Callable[[Input], Input] = lambda given: given
) -> list[Input]:
    """The inputs of `--against`: one for each id or key that its paths name. `--where` is for the run's own only.

    `like_own` is applied to the one that has the run's key.
    """
    bare = ([without_options(each) for each in paths if isinstance(each, str)] for paths in (call.paths, against))
    if all(STANDARD_INPUT in paths for paths in bare):
        raise UsageError(
            "standard input can be read once. Give - as the input or to --against, and a file as the other."
        )
    by_key: dict[tuple[str, ...], list[Any]] = {}
    for path, columns in map(own_id, against):
        by_key.setdefault(columns, []).append(path)
    return [
        _by_own_key(call, paths, key, columns) if columns else like_own(call.input(_keys(key), paths))
        for columns, paths in by_key.items()
    ]


def _by_own_key(call: Call, paths: Sequence[Any], key: Sequence[Field], columns: Sequence[str]) -> Input:
    if len(columns) != len(key):
        raise UsageError(
            f"--against {paths[0]}: its key {','.join(columns)} cannot equal {','.join(each.column for each in key)}. "
            "Give each as many columns."
        )
    fields = [replace(each, column=column) for each, column in zip(key, columns, strict=True)]
    # It has columns, also where the run's own input is read as whole lines.
    return replace(call, format=None).input(_keys(fields), paths)


def _keys(key: Sequence[Field]) -> Wanted:
    return Wanted(tuple(key), (names(key),), is_compared=True)


def read_against(run: "Run", own: Input, against: Sequence[Input]) -> tuple["Records", "DataFrame | None"]:
    """The run's own records, and the keys that `--against` has."""
    records = run.read(own)
    if not against:
        return records, None
    known = [run.read(given) for given in against]
    records.ledger["against"] = ledger = reduce(Ledger.plus, (each.ledger for each in known))
    run.engine.size_shuffles(records.ledger.kept + ledger.kept)
    keys = (each.frame.select(*names(against[0].wanted.fields)) for each in known)
    return records, reduce(lambda above, below: above.union(below), keys)
