"""Takes structs, lists and maps apart, and puts them together again around other values."""

from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa

Change = Callable[[pa.Array], pa.Array]


def inner_fields(kind: pa.DataType) -> list[pa.Field]:
    """A struct's fields, a map's key and value, or a list's element."""
    if isinstance(kind, pa.BaseExtensionType):
        return inner_fields(kind.storage_type)
    if pa.types.is_map(kind):
        return [kind.key_field, kind.item_field]
    return [kind.field(index) for index in range(kind.num_fields)]


def innermost(field: pa.Field) -> Iterator[pa.Field]:
    """The fields of single values in this one, depth first."""
    if not (inner := inner_fields(field.type)):
        yield field
    for each in inner:
        yield from innermost(each)


def with_inner(
    values: pa.Array, change: Callable[[list[pa.Array]], Sequence[pa.Array]], names: Sequence[str] | None = None
) -> pa.Array:
    """`change` gets an array for each of the `inner_fields`. A struct may get other fields, with these names."""
    if isinstance(values.type, pa.BaseExtensionType):
        values = values.storage
    kind, missing = values.type, values.is_null()
    if pa.types.is_struct(kind):
        return pa.StructArray.from_arrays(change(values.flatten()), names or [f.name for f in kind], mask=missing)
    # Arrow takes no mask beside the offsets of a slice.
    values = pa.concat_arrays([values if pa.types.is_map(kind) else values.cast(pa.list_(kind.value_field))])
    if pa.types.is_map(kind):
        return pa.MapArray.from_arrays(values.offsets, *change([values.keys, values.items]), mask=missing)
    return pa.ListArray.from_arrays(values.offsets, *change([values.values]), mask=missing)


def changed(values: pa.Array, changes: Sequence[Change | None]) -> pa.Array:
    """There is an entry in `changes` for each of the `innermost` fields."""
    left = iter(changes)

    def walk(values: pa.Array) -> pa.Array:
        if inner_fields(values.type):
            return with_inner(values, lambda inner: [walk(each) for each in inner])
        change = next(left)
        return change(values) if change else values

    return walk(values) if any(changes) else values
