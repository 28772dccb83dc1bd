"""How `dedup --key` writes whole records: as they stand or as columns, in one folder or in `key=value` folders."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from uniques.errors import DataError, UsageError
from uniques.formats.registry import FORMATS
from uniques.fs.names import as_partition, is_in_catalog, is_in_database, partition_name
from uniques.jobs.describe import columns_of, with_seen_header
from uniques.plan.request import Input
from uniques.plan.wanted import FOLDER, PLACE, RECORD, Field, Wanted, names
from uniques.values.columns import distinct_names, find_column, fold, is_position
from uniques.write.answer import Partitions
from uniques.write.options import Writing

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from uniques.engines.engine import Engine
    from uniques.read.records import Records
    from uniques.read.run import Run

# The driver names each folder, and a table of more would be too slow to list.
MAX_FOLDERS = 10_000
_MAX_NAME_BYTES = 255
_CODE = "_uniques_folder"


@dataclass(frozen=True)
class Rewrite:
    """What to select of the frame, what to sort it by, and the fields of the `Answer` that say how to write it."""

    frame: "DataFrame"
    shown: Sequence[Any]
    order: Sequence[str] = (PLACE,)
    answer: dict[str, Any] = field(default_factory=dict)

    def rows(self, engine: "Engine", some: "DataFrame") -> "DataFrame":
        """Some of the frame's records, as they are to be written."""
        from pyspark.sql import functions as F

        sorting = {f"_uniques_order{index}": F.col(name) for index, name in enumerate(self.order)}
        shown = engine.select(some, [*self.shown, *(column.alias(name) for name, column in sorting.items())])
        return shown.orderBy(*sorting).drop(*sorting)


def folder_fields(columns: Sequence[str]) -> tuple[Field, ...]:
    """Not trimmed or normalized, since in Parquet the folder's name is all that is left of the value."""
    return tuple(Field(f"_uniques_part{index}", column, "line") for index, column in enumerate(columns))


def as_columns_of_text(run: "Run", own: Input) -> tuple[Input, dict[str, str]]:
    """The input with a field for each column in place of the whole record; and from each such field to its name.

    Input that has types of its own stays as it is.
    """
    if any(not isinstance(path, str) or is_in_catalog(path) or is_in_database(path) for path in own.paths):
        return own, {}
    # In JSON and XML any record may bring a new column, so a first pass finds them all.
    survey = Wanted((), columns_must_occur=False, columns_may_lack=True, shapes_only=True)
    files = run.read(replace(own, wanted=survey, counts_unmatched=False)).files
    formats = {file.shape.format for file in files if file.shape.format}
    if all(name not in FORMATS or FORMATS[name].is_typed for name in formats):
        return own, {}
    columns = columns_of(files, ())
    cells = tuple(Field(f"_uniques_cell{index}", column, "cell") for index, column in enumerate(columns))
    given = with_seen_header(own, files).wanting(fields=own.wanted.fields + cells, with_record=not cells)
    return given, dict(zip(names(cells), distinct_names(list(columns.values())), strict=True))


def rewrite(
    records: "Records", own: Input, cells: dict[str, str], folders: Sequence[Field], writing: Writing
) -> Rewrite:
    from pyspark.sql import functions as F

    from uniques.write.verbatim import surroundings

    frame, chosen = records.frame, writing.output_format
    if cells or dict(frame.dtypes)[RECORD] != "string":
        as_cells = [F.when(F.col(cell) != "", F.col(cell)).alias(name) for cell, name in cells.items()]
        return _as_columns(records, own, Rewrite(frame, as_cells or [f"{RECORD}.*"]), folders, chosen or "parquet")
    if chosen == "parquet":
        # Only empty files have no columns, and a Parquet file needs one.
        return Rewrite(frame, [RECORD], answer={"output_format": chosen})
    verbatim, shown, order = surroundings(records.shapes, chosen), [RECORD], [PLACE]
    if folders:
        keys = _folder_keys(folders, next((shape.columns for shape in records.shapes.values()), []))
        _refuse_lost_folders(records, keys)
        frame, found = _with_folders(frame, folders, keys)
        if found:
            verbatim, shown, order = replace(verbatim, folders=found), [RECORD, _CODE], [_CODE, PLACE]
    elif FOLDER in frame.columns and writing.output:
        # A record of text stays unchanged, so the columns that its folders give it stay folders.
        verbatim = replace(verbatim, folders=tuple({file.folder for file in records.files}))
        shown, order = [RECORD, FOLDER], [FOLDER, PLACE]
    elif FOLDER in frame.columns:
        records.notes.append("the input's key=value folders are not in these rows; with -o DIR the result keeps them")
    return Rewrite(frame, shown, order, {"verbatim": verbatim, "output_format": "tsv"})


def _as_columns(
    records: "Records", own: Input, plain: Rewrite, folders: Sequence[Field], output_format: str
) -> Rewrite:
    plain = replace(plain, answer={"output_format": output_format})
    if not folders:
        return plain
    if output_format != "parquet":
        raise UsageError("--partition-by writes records that have types as Parquet. Leave --output-format out.")
    columns = records.engine.select(plain.frame, plain.shown).columns
    keys = _folder_keys(folders, columns)
    for folder, key in zip(folders, keys, strict=True):
        if key in columns and any(each.gives(folder.column) for each in own.derived):
            raise UsageError(
                f"--partition-by {key} names a derived column, so the input's own {key} would be in no file. "
                "Derive it under another name, with --column."
            )
    in_files = tuple(place for place, name in enumerate(columns) if name not in keys)
    if not in_files:
        raise UsageError("--partition-by names every column, which leaves none for the files. Leave one out.")
    frame, found = _with_folders(plain.frame, folders, keys)
    if not found:
        return plain
    return Rewrite(
        frame, [*plain.shown, _CODE], [_CODE, PLACE], plain.answer | {"partitions": Partitions(found, in_files)}
    )


def _folder_keys(folders: Sequence[Field], columns: Sequence[str]) -> list[str]:
    """Each as the input spells it. A derived column is none of the input's."""
    own = set(map(fold, columns))
    return [
        columns[find_column(each.column, columns)].strip()
        if fold(each.column) in own or (is_position(each.column) and 0 < int(each.column) <= len(columns))
        else each.column
        for each in folders
    ]


def _refuse_lost_folders(records: "Records", keys: Sequence[str]) -> None:
    parts = (as_partition(part) for file in records.files for part in file.folder.split("/"))
    if lost := sorted({part[0] for part in parts if part and fold(part[0]) not in map(fold, keys)}):
        raise UsageError(
            f"the input has {', '.join(lost)} only in the names of its folders, so other folders would lose that. "
            "Add it to --partition-by, or give --output-format parquet."
        )


def _with_folders(
    frame: "DataFrame", folders: Sequence[Field], keys: Sequence[str]
) -> tuple["DataFrame", tuple[str, ...]]:
    """The frame with the code of each record's folder, and the names of all those folders."""
    from uniques.transforms.segments import with_match
    from uniques.write.verbatim import folder_code

    parts = names(folders)
    values = frame.select(*parts).distinct().limit(MAX_FOLDERS + 1).collect()
    if len(values) > MAX_FOLDERS:
        raise DataError(f"--partition-by would make over {MAX_FOLDERS:,} folders. Name columns with fewer values.")
    found = {tuple(row): "/".join(map(partition_name, keys, row)) for row in values}
    for name in (name for path in found.values() for name in path.split("/")):
        if len(name.encode()) > _MAX_NAME_BYTES:
            raise DataError(f"--partition-by: {name[:60]!r}… is too long for a folder's name. Name another column.")
    if not found:
        return frame, ()
    schema = ", ".join(f"{name} string" for name in (*parts, _CODE))
    codes = frame.sparkSession.createDataFrame([(*row, folder_code(name)) for row, name in found.items()], schema)
    return with_match(frame, codes.hint("broadcast"), parts, "inner"), tuple(set(found.values()))
