"""Every kind of destination, in one row each. The first that takes a name gets it."""

from uniques.fs.locate import FileSystems
from uniques.write.options import Writing
from uniques.write.sinks.catalog import CatalogSink
from uniques.write.sinks.database import DatabaseSink
from uniques.write.sinks.folder import FolderSink
from uniques.write.sinks.kind import Sink
from uniques.write.sinks.parquet_file import ParquetFileSink
from uniques.write.sinks.text_file import TextFileSink
from uniques.write.sinks.workbook import WorkbookSink

KINDS: tuple[type[Sink], ...] = (
    CatalogSink,
    DatabaseSink,
    TextFileSink,
    ParquetFileSink,
    WorkbookSink,
    # It takes any name, so it comes last.
    FolderSink,
)


def sink_for(given: str, writing: Writing, filesystems: FileSystems) -> Sink:
    return next(kind for kind in KINDS if kind.takes(given))(given, writing, filesystems)
