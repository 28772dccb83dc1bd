"""`describe`: the columns of an input, before any question is asked of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

from uniques.errors import DataError
from uniques.jobs.job import AGGREGATES, Call, Request, job
from uniques.options import NoOptions
from uniques.plan.request import Input
from uniques.plan.wanted import CELL, VALUE, Field, Wanted
from uniques.values.columns import fold
from uniques.values.rules import UNIQUES
from uniques.write.answer import Answer

if TYPE_CHECKING:
    from pyspark.sql import Row

    from uniques.read.audit import FileAccount
    from uniques.read.records import Records
    from uniques.read.run import Run

_NAMED_LAYOUTS = 10
_FEW_COLUMNS = 16


@job(NoOptions, "uniques describe examples/orders.csv")
def describe(call: Call, _: NoOptions) -> Request:
    """Each column with its number of distinct and of missing values, and an example."""
    # In JSON and XML any record may bring a new column, so a first pass finds them all. It is declared with the derived
    # columns, so that the plan knows all the SQL.
    derived = [column for each in call.input(Wanted(())).derived for column in each.columns]
    survey = call.input(Wanted(_as_text(derived), columns_must_occur=False, columns_may_lack=True, shapes_only=True))
    return Request(partial(_described, survey, derived), [survey], AGGREGATES)


def _described(survey: Input, derived: Sequence[str], run: "Run") -> Answer:
    from uniques.transforms.tuples import in_given_order

    files = run.read(replace(survey, counts_unmatched=False).wanting(fields=())).files
    for lookup, table in survey.joined.items():
        theirs = columns_of(run.read(table.wanting(shapes_only=True)).files, ())
        derived = [*derived, *(f"{lookup.name}.{column}" for column in theirs)]
    shown = columns_of(files, derived)
    given = with_seen_header(survey, files).wanting(shapes_only=False)
    is_derived = {column: any(each.gives(column) for each in given.derived) for column in shown}
    # Engines are slow on rows of many columns, so those come as cells. A derived column needs whole rows.
    as_cells = [column for column in shown if not is_derived[column]] if len(shown) > _FEW_COLUMNS else []
    as_rows = [column for column in shown if is_derived[column] or not as_cells]
    found: dict[str, Sequence[Any]] = {}
    for columns in [as_cells, as_rows] if as_cells and as_rows else [as_cells or as_rows]:
        are_cells = bool(columns) and columns is as_cells
        records = run.read(
            replace(given, counts_unmatched=not are_cells).wanting(fields=_as_text(columns), as_cells=are_cells)
        )
        found |= {columns[number]: summary for number, *summary in _summaries(records, len(columns), are_cells)}

    rows, times = [], []
    for column, name in shown.items():
        uniques, missing, least, greatest = found.get(column, (0, 0, None, None))
        rows.append((name, uniques, missing or 0, least))
        times += [name] if _are_times([least, greatest], survey.rules.time_format) else []
    records.notes.extend([*_layouts(files), *([f"these read as times: {', '.join(times)}"] if times else [])])
    schema = f"`column` string, {UNIQUES} long, missing long, example string"
    return records.answer(in_given_order(run.engine.spark, rows, schema))


def _summaries(records: "Records", width: int, are_cells: bool) -> list["Row"]:
    """A row for each column, however many records there are."""
    from uniques.transforms.describe import describe_cells, describe_column

    if are_cells:
        return describe_cells(records.frame, CELL, VALUE).collect()
    each = [describe_column(records.frame, f"column{number}", number) for number in range(width)]
    # One column at a time takes less memory, but a job for each.
    jobs = [reduce(lambda above, below: above.union(below), each)] if records.is_small and each else each
    return [row for job in jobs for row in job.collect()]


def _as_text(columns: Sequence[str]) -> tuple[Field, ...]:
    return tuple(Field(f"column{index}", column, "json") for index, column in enumerate(columns))


def with_seen_header(given: Input, files: Sequence["FileAccount"]) -> Input:
    """Columns with no name of their own are asked for by position, which alone would imply that no header is there."""
    has_header = given.reading.header or any(file.shape.header_row for file in files)
    return replace(given, reading=replace(given.reading, header=has_header))


def columns_of(files: Sequence["FileAccount"], added: Sequence[str]) -> dict[str, str]:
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
