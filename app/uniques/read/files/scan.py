"""Reads the input once, for result and ledger together."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.errors import UniquesError
from uniques.formats.opening import Cuttable, inspect_file, record_type
from uniques.ledger import Ledger
from uniques.packing.unpack import Unpacker, packing
from uniques.read.account import Account
from uniques.read.audit import Audit, add_up, fault
from uniques.read.columns import RECORD, WEIGHT, Extract
from uniques.read.files.cuts import Inspect, settle
from uniques.read.files.feed import over_files
from uniques.read.files.listing import InputFile
from uniques.read.files.splits import Split
from uniques.read.files.window import Window
from uniques.read.task import ACCOUNT, REJECTS, ROWS, Task
from uniques.spark.engine import CACHED_BATCH_ROWS, Engine

# A larger archive may have to be unpacked far before its first wanted member.
_MAX_PREVIEWED_ARCHIVE = 16 << 20
_SMALL_ROWS, _SMALL_BYTES = 200_000, 32 << 20


@dataclass
class Scan:
    # The kept records: the extract's fields, and WEIGHT for the number of records that each row stands for.
    records: DataFrame
    ledger: Ledger
    audit: Audit
    # One task can take all the records, so nothing needs a shuffle.
    is_small: bool
    _packs: DataFrame

    def enter_filter(self, holds: Column) -> None:
        """Enter in the ledger the records that a filter on `holds` drops."""
        dropped = self.records.where(~F.coalesce(holds, F.lit(False)))
        self.ledger.set_aside("filtered", dropped.agg(F.sum(WEIGHT)).collect()[0][0] or 0)

    def rejects(self) -> DataFrame:
        """`path, line, reason, record`, in input order. The extract must have asked for them."""
        places = [(split, order, _storable(path), lines) for split, order, path, lines in self.audit.places]
        known = self._packs.sparkSession.createDataFrame(places, "split long, `order` long, path string, before long")
        found = self._packs.select(F.inline(REJECTS)).join(F.broadcast(known), ["split", "order"])
        in_file = found.withColumn("line", F.col("before") + F.col("line"))
        return in_file.orderBy("split", "order", "line").select("path", "line", "reason", RECORD)


def preview(file: InputFile, extract: Extract) -> None:
    """Try the first block of a local file here, so that a wrong column or encoding is named before Spark starts."""
    if not file.filesystem.is_direct:
        return
    split = Split(0, 0, file.entry.path, file.entry.size)
    with file.filesystem.open(split.path) as stream:
        if packing(stream.read(8192)) and split.size > _MAX_PREVIEWED_ARCHIVE:
            return
    accounts: list[Account] = []
    with Window(split) as window, closing(_task([file], extract).read(split, window, accounts)) as tables:  # type: ignore[arg-type]
        next(tables, None)
    if accounts:
        add_up(accounts, [split])


def scan(engine: Engine, files: Sequence[InputFile], extract: Extract, partitions: int | None = None) -> Scan:
    """Raises if a file is at fault, or has too many rejects."""
    task = _task(files, extract)

    def inspect(index: int) -> Cuttable | None:
        with files[index].filesystem.open(files[index].entry.path) as stream:
            return inspect_file(files[index].entry.path, stream, extract.reading, extract.columns)

    def read(cuttable: Inspect) -> tuple[DataFrame, list[Account], list[Split]]:
        packs, tasks = over_files(engine, files, task, task.schema, partitions, cuttable)
        # A pack is a batch in itself.
        with engine.setting(CACHED_BATCH_ROWS, "1"):
            packs = engine.hold(packs)
            reported = packs.select(ACCOUNT).where(F.col(ACCOUNT).isNotNull()).collect()
        accounts = [Account.from_json(row[0]) for row in reported]
        return packs, accounts, [split for splits in tasks for split in splits]

    packs, audit = settle([file.entry.path for file in files], extract, inspect, read)
    is_small = audit.folded_rows < _SMALL_ROWS and audit.folded_bytes < _SMALL_BYTES and (partitions or 1) == 1
    engine.size_shuffles(audit.folded_rows)
    records = packs.select(F.inline(ROWS))
    return Scan(records.coalesce(1) if is_small else records, audit.ledger(), audit, is_small, packs)


def _task(files: Sequence[InputFile], extract: Extract) -> Task:
    """Whole records are text, unless the input is Parquet: then Spark must know their columns beforehand."""
    first = next((file for file in files if file.entry.size), None)
    if first is None or not extract.with_record:
        return Task(extract)
    with first.filesystem.open(first.entry.path) as stream:
        try:
            for member in Unpacker(extract.reading.member).members(stream):
                return Task(extract, record_type(first.entry.path, member, extract.reading) or pa.string())
        except UniquesError as error:
            raise fault(first.entry.path, Account(0, fault=str(error))) from error
    return Task(extract)


def _storable(path: str) -> str:
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")
