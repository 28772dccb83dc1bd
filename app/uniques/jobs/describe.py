"""`describe`: the columns of an input, before any question is asked of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from uniques.errors import DataError
from uniques.jobs.job import AGGREGATES, Call, Request, job
from uniques.options import NoOptions
from uniques.plan.request import Input
from uniques.plan.wanted import Field, Wanted, names
from uniques.values.columns import fold
from uniques.values.rules import UNIQUES
from uniques.write.answer import Answer

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from uniques.read.audit import FileAccount
    from uniques.read.records import Records
    from uniques.read.run import Run

_NAMED_LAYOUTS = 10
_RECORDS_TO_PAY_FOR_A_JOB = 10_000


@job(NoOptions, "uniques describe examples/orders.csv")
def describe(call: Call, _: NoOptions) -> Request:
    """Each column with its number of distinct and of missing values, and an example."""
    # In JSON and XML any record may bring a new column, so a first pass finds them all. It derives every column too,
    # so that the plan knows all the SQL.
    derived = [column for each in call.input(Wanted(())).derived for column in each.columns]
    survey = call.input(Wanted(_as_text(derived), columns_must_occur=False, columns_may_lack=True, shapes_only=True))
    return Request(partial(_described, survey, derived), [survey], AGGREGATES)


def _described(survey: Input, derived: Sequence[str], run: "Run") -> Answer:
    from uniques.transforms.tuples import in_given_order

    files = run.read(survey).files
    shown = _columns(files, derived)
    fields = _as_text(list(shown))
    # Columns without a name of their own are asked for by position, which alone would imply that there is no header.
    has_header = survey.reading.header or any(file.shape.header_row for file in files)
    records = run.read(
        replace(survey.wanting(fields=fields, shapes_only=False), reading=replace(survey.reading, header=has_header))
    )
    # There is a row for each column, however many records there are.
    found = {row["place"]: row for summary in _summaries(records, names(fields)) for row in summary.collect()}
    rows, times = [], []
    for place, column in enumerate(shown.values()):
        _, uniques, missing, least, greatest = found.get(place, (place, 0, 0, None, None))
        rows.append((column, uniques, missing or 0, least))
        times += [column] if _are_times([least, greatest], survey.rules.time_format) else []
    records.notes.extend([*_layouts(files), *([f"these read as times: {', '.join(times)}"] if times else [])])
    schema = f"`column` string, {UNIQUES} long, missing long, example string"
    return records.answer(in_given_order(run.engine.spark, rows, schema))


def _summaries(records: "Records", columns: Sequence[str]) -> list["DataFrame"]:
    """One column at a time is twice as fast, and takes less memory, once there is enough in each to pay for a job."""
    from uniques.transforms.describe import describe_column, describe_columns

    if records.is_small or records.ledger.kept < _RECORDS_TO_PAY_FOR_A_JOB * len(columns):
        return [describe_columns(records.frame, columns)]
    return [describe_column(records.frame, column, place) for place, column in enumerate(columns)]


def _as_text(columns: Sequence[str]) -> tuple[Field, ...]:
    return tuple(Field(f"column{index}", column, "json") for index, column in enumerate(columns))


def _columns(files: Sequence["FileAccount"], added: Sequence[str]) -> dict[str, str]:
    """From what to ask for, to what to call it."""
    found: dict[str, tuple[str, str]] = {}
    for file in files:
        own = [name.strip() for name in file.shape.columns]
        exact, alike = Counter(own), Counter(map(fold, own))
        for place, name in enumerate(own, 1):
            asked, is_twin = name if name and exact[name] == 1 else str(place), alike[fold(name)] > 1
            found.setdefault(asked if is_twin else fold(asked), (asked, name or asked))
    for name in (*(key for file in files for key in file.folder_keys), *added):
        found.setdefault(fold(name), (name, name))
    return dict(found.values())


def _layouts(files: Sequence["FileAccount"]) -> list[str]:
    """One line for each way in which files are laid out, with the first such file."""
    found: dict[str, str] = {}
    for file in (file for file in files if file.shape.format):
        shape = file.shape
        parts = [f"format {shape.format}", f"separator {shape.separator!r}" * bool(shape.separator)]
        found.setdefault(
            ", ".join(filter(None, [*parts, f"header in row {shape.header_row}" * bool(shape.header_row)])), file.path
        )
    return [f"{path}: {layout}" for layout, path in found.items()][:_NAMED_LAYOUTS]


def _are_times(ends: Sequence[str | None], time_format: str | None) -> bool:
    """Judged by a column's least and greatest value."""
    import pyarrow as pa

    from uniques.values.times import parse_times

    try:
        return bool(parse_times(pa.array(ends, pa.string()), None, time_format).valid.all())
    except DataError:
        # They are dates, but need --time-format.
        return True
