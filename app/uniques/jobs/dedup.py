"""`dedup`: each line once, or one record for each key."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from uniques.errors import UsageError
from uniques.jobs.against import against_option, known_keys, read_against
from uniques.jobs.job import ApiOption, Call, Request, job
from uniques.jobs.rewriting import Rewrite, as_columns_of_text, folder_fields, rewrite
from uniques.jobs.rivals import RivalOptions
from uniques.options import as_columns, as_path, flag, matching, option, parse, where_option
from uniques.plan.wanted import PLACE, Condition, Field, Wanted, named_time, names
from uniques.write.answer import Answer, LeftOut
from uniques.write.options import Writing

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from uniques.read.records import Records
    from uniques.read.run import Run

MOMENT, DROPPED = "_uniques_moment", "_uniques_dropped"
_LINE = "line"
_NEED_A_KEY = ("or_key", "within", "drop", "partition_by")


def _as_keep(value: Any) -> str:
    keep = matching(r"first|last|latest:.*\S.*", "first, last or latest:COLS")(value)
    ranked_by(keep)
    return keep


@dataclass(frozen=True)
class DedupOptions(ApiOption, RivalOptions):
    keep: str = option("the record that survives: first (default), last or latest:COLS", "WHICH", "", convert=_as_keep)
    drop: str | None = option("leave out the survivors that meet this condition, such as deleted rows", "SQL")
    partition_by: tuple[str, ...] = option("write key=value folders for these columns", "COLS", (), convert=as_columns)
    keep_order: bool = option("keep lines in input order, not sorted")
    duplicates: str | None = option("save the records that did not survive", "DIR", convert=as_path)
    where: str | None = where_option()
    against: tuple[Any, ...] = against_option()

    @property
    def needs_order(self) -> bool:
        return bool(self.key or self.keep_order or self.keep or self.duplicates)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.needs_order and self.api == "rdd":
            raise UsageError(
                "--api rdd gives sorted whole lines only. Leave it out for --key, --keep, --keep-order or --duplicates."
            )
        for name in () if self.key else _NEED_A_KEY:
            if getattr(self, name) not in (None, ()):
                raise UsageError(f"{flag(name)} needs --key COLS. Without it, dedup compares whole lines.")
        if self.or_key and self.against:
            raise UsageError("--against compares one key, so it does not go with --or-key. Run dedup once for each.")

    def wanted(self, format_name: str | None) -> Wanted:
        """What decides which records survive."""
        fields = (*(field for key in self.keys for field in key), *ranked_by(self.keep))
        time, needer = (None, None) if self.within is None else named_time(self.time, format_name, "--within")
        fields += (Field(MOMENT, time, "instant"),) if time else ()
        conditions = () if self.drop is None else (Condition(DROPPED, self.drop, "--drop"),)
        return Wanted(fields, (), self.where, time, conditions, time_needed_by=needer)


@job(DedupOptions, "uniques dedup examples/visits")
def dedup(call: Call, options: DedupOptions) -> Request:
    """Each line once; with --key, one record for each key."""
    folders, wants_columns = folder_fields(options.partition_by), bool(options.key) and _wants_columns(call, options)
    if options.key:
        key, wanted = options.keys[0], options.wanted(call.format_name)
        wanted = replace(wanted, fields=wanted.fields + folders, with_record=True, with_place=True)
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
        given, cells = as_columns_of_text(run, own) if wants_columns else (own, {})
        records, known = read_against(run, given, against)
        if not (own.wanted.with_rejects or own.rules.max_rejects):
            _refuse_rejects(records)
        if options.key:
            return _survivors(
                records, known, options, names(key), rewrite(records, own, cells, folders, run.outputs.writing)
            )
        return _by_line(records, known, options, names(key))

    needs = replace(options.needs, only_aggregates=not (wanted.with_place or against))
    return Request(answer, [own, *against], needs, duplicates=options.duplicates)


def ranked_by(keep: str) -> tuple[Field, ...]:
    """The fields that `latest:COLS` compares, if any."""
    columns = as_columns(keep.partition(":")[2]) if ":" in keep else ()
    return tuple(Field(f"_uniques_rank{index}", column, "rank") for index, column in enumerate(columns))


def _wants_columns(call: Call, options: DedupOptions) -> bool:
    """Whether the destination takes columns, and not records of text. Refuses one that cannot hold folders."""
    from uniques.write.sinks.folder import FolderSink
    from uniques.write.sinks.registry import sink_for

    writing = parse(Writing, call.shared)
    sink = sink_for(writing.output, writing, call.filesystems) if writing.output else None
    if options.partition_by and not isinstance(sink, FolderSink):
        raise UsageError("--partition-by writes folders, so it needs -o DIR.")
    return writing.output_format == "parquet" or bool(sink and sink.is_typed)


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
        return _survivors(lines, known, options, key, Rewrite(lines.frame, [_LINE], [order], {"verbatim": verbatim}))
    if known is not None:
        lines = replace(lines, frame=not_among(lines.frame, known))
    once = distinct_rows(lines.by_range([_LINE]), [_LINE], options.api)
    return lines.answer(once, left_out=LeftOut("duplicate"), verbatim=verbatim)


def _survivors(
    records: "Records", known: "DataFrame | None", options: DedupOptions, key: Sequence[str], written: Rewrite
) -> Answer:
    """No record survives whose key is among the `known`."""
    from uniques.transforms.ranks import compared, kinds_of
    from uniques.transforms.survivors import SURVIVES, marked_by_place, surviving_places

    ranks, rivals = names(ranked_by(options.keep)), records.frame
    kinds = kinds_of(rivals, ranks).collect()[0].asDict() if ranks else {}
    values = [value for rank in ranks for value in compared(rank, kinds)]
    if options.or_key or options.within is not None:
        (rivals, key), known = options.rivals(records, known, MOMENT, ranks), None
    places = surviving_places(rivals, key, PLACE, options.keep.lower() == "last", values, known)
    places = records.engine.hold(places) if options.duplicates or options.drop else places
    marked = kept = marked_by_place(written.frame, places)
    if options.drop:
        dropped = marked_by_place(records.frame.where(DROPPED), places).where(SURVIVES)
        records.ledger.set_aside("filtered", dropped.count())
        kept = marked.where(f"NOT {DROPPED}")
    survivors = written.rows(records.engine, kept.where(SURVIVES))
    in_input_order = written if PLACE in written.order else replace(written, order=[PLACE])
    duplicates = in_input_order.rows(records.engine, marked.where(f"NOT {SURVIVES}")) if options.duplicates else None
    return records.answer(survivors, left_out=LeftOut("duplicate"), duplicates=duplicates, **written.answer)
