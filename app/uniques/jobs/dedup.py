"""`dedup`: each line once, or one record for each key."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.context import Context
from uniques.errors import DataError, UsageError
from uniques.formats.records import Shape
from uniques.jobs.apis import api
from uniques.read.columns import PLACE, RECORD, Field, names, numbered
from uniques.read.files.scan import Scan
from uniques.transforms.survivors import SURVIVES, by_rank, mark_survivors
from uniques.values.columns import fold
from uniques.write.answer import Answer, Verbatim

_LINE, _RANK, _ORDER = "line", "rank", "_uniques_order"


def dedup(context: Context) -> Answer:
    options = context.options
    in_input_order = bool(options.key or options.keep_order or options.keep or options.duplicates)
    if in_input_order and options.api == "rdd":
        raise UsageError(
            "--api rdd gives sorted whole lines only. Leave it out for --key, --keep, --keep-order or --duplicates."
        )
    return _by_key(context) if options.key else _whole_lines(context, in_input_order)


def _whole_lines(context: Context, with_place: bool) -> Answer:
    options, keep = context.options, (context.options.keep or "").lower()
    if options.format not in (None, "lines") or options.sep or keep.startswith("latest"):
        raise UsageError(
            "--format, --sep and --keep latest:COL need --key COLS. Without it, dedup compares whole lines."
        )
    scan = context.read(context.extract([Field(_LINE, _LINE, "line")], "lines", with_place=with_place))
    verbatim = _surroundings(scan)
    if not with_place:
        lines = api(context, scan).distinct([_LINE]).orderBy(_LINE)
        return Answer(lines, scan.ledger, scan, verbatim, drops_duplicates=True)
    marked = mark_survivors(scan.records, [_LINE], PLACE, keep == "last")
    survivors, duplicates = _divide(context, marked, _LINE, PLACE if options.keep_order else _LINE)
    return Answer(survivors, scan.ledger, scan, verbatim, drops_duplicates=True, duplicates=duplicates)


def _by_key(context: Context) -> Answer:
    key, keep = numbered("key", context.options.key), context.options.keep or "first"
    rank = (Field(_RANK, keep.partition(":")[2].strip(), "rank"),) if ":" in keep else ()
    scan = context.read(context.extract(key + rank, with_record=True, with_place=True))
    is_text = dict(scan.records.dtypes)[RECORD] == "string"
    verbatim, output_format = _surroundings(scan), _output_format(context, scan, is_text)

    records, latest = by_rank(scan.records, _RANK) if rank else (scan.records, list[Column]())
    marked = mark_survivors(records, names(key), PLACE, keep.lower() == "last", latest)
    survivors, duplicates = _divide(context, marked, RECORD if is_text else f"{RECORD}.*", PLACE)
    return Answer(survivors, scan.ledger, scan, verbatim if is_text else None, output_format, True, duplicates)


def _divide(context: Context, marked: DataFrame, shown: str, order: str) -> tuple[DataFrame, DataFrame]:
    if context.options.duplicates:
        marked = context.engine.hold(marked)

    def sorted_by(records: DataFrame, column: str) -> DataFrame:
        return records.select(shown, F.col(column).alias(_ORDER)).orderBy(_ORDER).drop(_ORDER)

    return sorted_by(marked.where(SURVIVES), order), sorted_by(marked.where(~F.col(SURVIVES)), PLACE)


def _output_format(context: Context, scan: Scan, is_text: bool) -> str:
    chosen = context.options.output_format
    if not is_text:
        return chosen or "parquet"
    shapes = [file.shape for file in scan.audit.files if file.records]
    if chosen and shapes and chosen != _as_output_format(shapes[0]):
        raise UsageError("dedup --key leaves records unchanged, in the input's format. Leave --output-format out.")
    return "tsv"


def _as_output_format(shape: Shape) -> str | None:
    return "jsonl" if shape.format == "jsonl" else {"\t": "tsv", ",": "csv", ";": "csv"}.get(shape.separator)


def _surroundings(scan: Scan) -> Verbatim:
    """The one header and footer under which every file's records belong."""
    files = [file for file in scan.audit.files if file.records or file.shape.header]
    for file in files[1:]:
        if _layout(file.shape) != _layout(files[0].shape) or (
            file.shape.format == "lines" and file.shape.header != files[0].shape.header
        ):
            raise DataError(
                f"{file.path} and {files[0].path} differ in format, separator or columns, so their records cannot "
                f"stand under one header:\n  {file.shape.header[:100]!r}\n  {files[0].shape.header[:100]!r}\n"
                "De-duplicate each kind on its own."
            )
    titled = next((file for file in files if file.shape.header), None)
    if titled is None:
        return Verbatim()
    if any("\udc80" <= character <= "\udcff" for character in titled.shape.header):
        raise DataError(f"{titled.path}: its header does not decode. Name its encoding with --encoding.")
    return Verbatim(titled.shape.header, titled.shape.footer)


def _layout(shape: Shape) -> tuple[str, str, Sequence[str]]:
    """JSON and XML records name their own columns, so those may differ."""
    return shape.format, shape.separator, [fold(name) for name in shape.columns] if shape.separator else ()
