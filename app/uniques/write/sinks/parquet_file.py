"""One Parquet file."""

from pathlib import Path

from uniques.engines.engine import Engine
from uniques.engines.scratch import new_file
from uniques.values.batches import gathered
from uniques.write.answer import Answer
from uniques.write.rows import SavedRows
from uniques.write.sinks.file import FileSink

_GROUP_ROWS, _GROUP_BYTES = 1 << 19, 32 << 20


class ParquetFileSink(FileSink):
    endings = ("parquet",)
    is_typed = True

    def write(self, engine: Engine, answer: Answer, path: Path) -> None:
        import pyarrow.parquet as pq  # noqa: PLC0415 - slow to import

        rows = SavedRows.of(engine, answer)
        with new_file(path) as file, pq.ParquetWriter(file, rows.schema) as writer:
            for group in gathered(rows, _GROUP_ROWS, _GROUP_BYTES):
                writer.write_batch(group)
