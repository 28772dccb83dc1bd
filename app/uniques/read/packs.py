"""A task's tables on their way into Spark's cache: thousands of rows to one array, which is stored as one copy."""

from collections.abc import Iterator, Mapping

import pyarrow as pa

from uniques.read.task import ACCOUNTS, Tables

_PACK_ROWS, _PACK_BYTES, _PACKS_PER_BATCH = 4096, 128 << 10, 16


def packs_schema(schemas: Mapping[str, pa.Schema]) -> pa.Schema:
    """A column for each kind of table. Each row fills one of them."""
    packed = {kind: pa.list_(pa.struct(list(schema))) for kind, schema in schemas.items()}
    return pa.schema({**packed, ACCOUNTS: pa.string()})


def packs(schemas: Mapping[str, pa.Schema], tables: Tables) -> Iterator[pa.RecordBatch]:
    schema = packs_schema(schemas)
    for kind, table in tables:
        for values in table[0].chunks if kind == ACCOUNTS else _lists(schema.field(kind).type, table):
            arrays = [values if field.name == kind else pa.nulls(len(values), field.type) for field in schema]
            yield pa.RecordBatch.from_arrays(arrays, schema=schema)


def _lists(kind: pa.ListType, rows: pa.Table) -> Iterator[pa.ListArray]:
    step = max(1, min(_PACK_ROWS, len(rows) * _PACK_BYTES // max(1, rows.nbytes)))
    for start in range(0, len(rows), step * _PACKS_PER_BATCH):
        columns = [pa.concat_arrays(c.chunks) for c in rows.slice(start, step * _PACKS_PER_BATCH).columns]
        part = pa.StructArray.from_arrays(columns, fields=list(kind.value_type))
        yield pa.ListArray.from_arrays([*range(0, len(part), step), len(part)], part, kind)
