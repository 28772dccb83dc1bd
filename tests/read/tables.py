"""Reads a table with no engine, and writes the parts of one that no Python library does."""

import json
import pickle
import struct
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
from pyroaring import BitMap64

from uniques.fs.local import LocalFiles
from uniques.read.tables.opening import open_snapshot
from uniques.read.tables.pieces import read_pieces


def read_table(kind, path, parts=1):
    """With each file that can be cut in so many parts. Pieces and columns are pickled together, as for a task."""
    snapshot = open_snapshot(kind, LocalFiles(), str(path))
    assert snapshot.connector is None
    pieces = []
    for piece in snapshot.pieces:
        cuts = [piece.file.size * part // parts for part in range(parts if piece.is_cuttable else 1)]
        pieces += map(piece.part, cuts, [*cuts[1:], None])
    batches = read_pieces(*pickle.loads(pickle.dumps((pieces, snapshot.columns))))
    named = [pa.record_batch(batch.columns[:-1], names=snapshot.schema.names) for batch in batches]
    return pa.Table.from_batches(named, snapshot.schema)


def parquet(path, ids=(), **columns):
    """`ids` are the field ids of the columns. Returns the path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    table = pa.table(columns)
    if ids:
        fields = zip(table.schema, ids, strict=True)
        table = table.cast(pa.schema(field.with_metadata({"PARQUET:field_id": str(id)}) for field, id in fields))
    pq.write_table(table, path, row_group_size=3)
    return path


def vector(rows):
    """A deletion vector as it lies in a file: its length, itself, and its checksum."""
    data = struct.pack("<I", 1681511377) + BitMap64(rows).serialize()
    return struct.pack(">I", len(data)) + data + struct.pack(">I", zlib.crc32(data))


def commit(table, *actions):
    """The next commit of a Delta table."""
    (log := table / "_delta_log").mkdir(parents=True, exist_ok=True)
    lines = (json.dumps(action) + "\n" for action in actions)
    (log / f"{len(list(log.glob('*.json'))):020}.json").write_text("".join(lines))


def head(types, keys=(), features=(), mapping="none"):
    """The actions that start a Delta table. With a mapping, column `a` is stored as `col-a` and numbered from 1."""
    fields = [
        {"name": name, "type": kind, "metadata": {f"delta.columnMapping.{key}": value for key, value in mapped.items()}}
        for number, (name, kind) in enumerate(types.items(), 1)
        for mapped in [{"id": number, "physicalName": f"col-{name}"}]
    ]
    schema, settings = json.dumps({"type": "struct", "fields": fields}), {"delta.columnMapping.mode": mapping}
    return (
        {"protocol": {"minReaderVersion": 3, "readerFeatures": list(features)}},
        {"metaData": {"schemaString": schema, "partitionColumns": list(keys), "configuration": settings}},
    )


def add(file, uri=None, action="add", **more):
    return {action: {"path": uri or file.name, "partitionValues": {}, "size": file.stat().st_size, **more}}
