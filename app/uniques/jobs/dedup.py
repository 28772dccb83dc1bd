"""`dedup`: each line once, or one record for each key."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from uniques.errors import UsageError
from uniques.jobs.against import against_option, known_keys, read_against
from uniques.jobs.job import ApiOption, Call, Request, job
from uniques.options import as_columns, as_path, matching, option, where_option
from uniques.plan.wanted import FOLDER, PLACE, RECORD, Field, Wanted, names, numbered
from uniques.write.answer import Answer, LeftOut
from uniques.write.options import Writing

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from uniques.read.records import Records
    from uniques.read.run import Run

_LINE = "line"


@dataclass(frozen=True)
class DedupOptions(ApiOption):
    key: tuple[str, ...] = option("compare these columns, not whole lines", "COLS", (), convert=as_columns)
    keep: str = option(
        "the record that survives: first (default), last or latest:COL",
        "WHICH",
        "",
        convert=matching(r"first|last|latest:.*\S.*", "first, last or latest:COL"),
    )
    keep_order: bool = option("keep lines in input order, not sorted")
    duplicates: str | None = option("save the records that did not survive", "DIR", convert=as_path)
    where: str | None = where_option()
    against: tuple[Any, ...] = against_option()

    @property
    def needs_order(self) -> bool:
        return bool(self.key or self.keep_order or self.keep or self.duplicates)

    def __post_init__(self) -> None:
        if self.needs_order and self.api == "rdd":
            raise UsageError(
                "--api rdd gives sorted whole lines only. Leave it out for --key, --keep, --keep-order or --duplicates."
            )


@job(DedupOptions, "uniques dedup examples/visits")
def dedup(call: Call, options: DedupOptions) -> Request:
    """Each line once; with --key, one record for each key."""
    if options.key:
        key = numbered("key", options.key)
        wanted = Wanted(key + ranked_by(options.keep), where=options.where, with_record=True, with_place=True)
    elif call.format_name not in (None, "lines") or call.shared.get("sep") or ranked_by(options.keep):
        raise UsageError(
            "--format, --sep and --keep latest:COL need --key COLS. Without it, dedup compares whole lines."
        )
    else:
        # With --normalize, lines are compared in one spelling, and the survivor is written in its own.
        fields = (Field(_LINE, _LINE, "line"), *([Field("key", _LINE)] if call.shared.get("normalize") else []))
        call, key = call.of("lines"), fields[-1:]
        wanted = Wanted(fields, where=options.where, with_place=options.needs_order or len(fields) > 1)
    own, against = call.input(wanted), known_keys(call, options.against, key)

    def answer(run: "Run") -> Answer:
        records, known = read_against(run, own, against)
        if not (own.wanted.with_rejects or own.rules.max_rejects):
            _refuse_rejects(records)
        if options.key:
            return _by_key(records, known, options, names(key), run.outputs.writing)
        return _by_line(records, known, options, names(key))

    needs = replace(options.needs, only_aggregates=not (wanted.with_place or against))
    return Request(answer, [own, *against], needs, duplicates=options.duplicates)


def ranked_by(keep: str) -> tuple[Field, ...]:
    """The field that `latest:COL` compares, if any."""
    return (Field("_uniques_rank", keep.partition(":")[2].strip(), "rank"),) if ":" in keep else ()


def _refuse_rejects(records: "Records") -> None:
    """The result takes the input's place, so a record that is in neither would be lost."""
    from uniques.read.audit import rejects_error

    for file in records.files:
        if lost := file.rejected - file.counts["total_row"]:
            what = f"{lost:,} of {file.records:,} records are rejected, and would be in no output."
            raise rejects_error(file, what, "Give --rejects DIR to save them, or --max-rejects N to drop them.")


def _by_line(lines: "Records", known: "DataFrame | None", options: DedupOptions, key: Sequence[str]) -> Answer:
    from uniques.transforms.distinct import distinct_rows
    from uniques.transforms.segments import not_among
    from uniques.write.verbatim import surroundings

    verbatim = surroundings(lines.shapes, None)
    if PLACE in lines.frame.columns:
        order = PLACE if options.keep_order else _LINE
        return _survivors(lines, known, options, key, [_LINE], [order], verbatim=verbatim)
    if known is not None:
        lines = replace(lines, frame=not_among(lines.frame, known))
    once = distinct_rows(lines.by_range([_LINE]), [_LINE], options.api)
    return lines.answer(once, left_out=LeftOut("duplicate"), verbatim=verbatim)


def _by_key(
    records: "Records", known: "DataFrame | None", options: DedupOptions, key: Sequence[str], writing: Writing
) -> Answer:
    from uniques.write.verbatim import surroundings

    chosen = writing.output_format
    if dict(records.frame.dtypes)[RECORD] != "string":
        output_format = chosen or "parquet"
        return _survivors(records, known, options, key, [f"{RECORD}.*"], [PLACE], output_format=output_format)
    verbatim, shown, order = surroundings(records.shapes, chosen), [RECORD], [PLACE]
    if FOLDER in records.frame.columns and writing.output:
        # A record of text stays unchanged, so the columns that its folders give it stay folders.
        verbatim = replace(verbatim, folders=tuple({file.folder for file in records.files}))
        shown, order = [RECORD, FOLDER], [FOLDER, PLACE]
    elif FOLDER in records.frame.columns:
        records.notes.append("the input's key=value folders are not in these rows; with -o DIR the result keeps them")
    return _survivors(records, known, options, key, shown, order, verbatim=verbatim, output_format="tsv")


def _survivors(
    records: "Records",
    known: "DataFrame | None",
    options: DedupOptions,
    key: Sequence[str],
    shown: list[str],
    order: list[str],
    **more: Any,
) -> Answer:
    """No record survives whose key is among the `known`."""
    from uniques.transforms.ranks import compared, kinds_of
    from uniques.transforms.survivors import either_side, marked_by_place, surviving_places

    ranks, frame = names(ranked_by(options.keep)), records.frame
    kinds = kinds_of(frame, ranks).collect()[0].asDict() if ranks else {}
    values = [value for rank in ranks for value in compared(rank, kinds)]
    places = surviving_places(frame, key, PLACE, options.keep.lower() == "last", values, known)
    marked = marked_by_place(frame, records.engine.hold(places) if options.duplicates else places)
    survivors = either_side(marked, True, shown, order)
    duplicates = either_side(marked, False, shown, order if PLACE in order else [PLACE])
    return records.answer(survivors, left_out=LeftOut("duplicate"), duplicates=duplicates, **more)
