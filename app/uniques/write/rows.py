"""An answer's rows in a temporary file, for the destinations that this process writes by itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from uniques.engines.engine import Engine
from uniques.engines.private import arrow_schema
from uniques.engines.scratch import new_file
from uniques.write.answer import Answer


@dataclass(frozen=True)
class SavedRows:
    """They are all computed and counted before a destination is touched, and can be gone through twice."""

    path: Path
    schema: pa.Schema
    count: int

    @classmethod
    def of(cls, engine: Engine, answer: Answer) -> "SavedRows":
        # Spark's idea of which columns can be missing differs between engines.
        schema = pa.schema([field.with_nullable(True) for field in arrow_schema(answer.frame.schema)])
        path, weight = engine.scratch() / "rows", answer.left_out and answer.left_out.weight
        count = records = 0
        with new_file(path) as file, pa.ipc.new_stream(file, schema) as writer:
            for batch in filter(len, engine.batches(answer.frame)):
                writer.write_batch(named := batch.rename_columns(schema.names).cast(schema))
                count += len(batch)
                records += pc.sum(named[weight]).as_py() if weight else len(batch)
        answer.enter_left_out(records)
        return cls(path, schema, count)

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        with pa.OSFile(str(self.path)) as file:
            yield from pa.ipc.open_stream(file)
