"""A column of Python objects that need not be of one type, as pandas and SQLite allow."""

from collections.abc import Sequence

import pyarrow as pa

from uniques.values.typed import spelt


def spelt_objects(values: Sequence[object]) -> pa.Array:
    """As text. Each value is spelt as in a column of its own type, so 7, 7.0 and "7" are one id."""
    if set(map(type, values)) <= {str, type(None)}:
        return pa.array(values, pa.string())
    places: dict[object, list[int]] = {}
    for place, value in enumerate(values):
        # Arrow would give one zone, or none, to all the times of an array.
        places.setdefault((type(value), getattr(value, "tzinfo", None) is None), []).append(place)
    texts: list[str | None] = [None] * len(values)
    for alike in places.values():
        for place, text in zip(alike, _spelt([values[place] for place in alike]), strict=True):
            texts[place] = text
    return pa.array(texts, pa.string())


def _spelt(alike: list[object]) -> list[str | None]:
    try:
        return list(spelt(pa.array(alike, from_pandas=True), "", lists_as_json=True).view(pa.string()).to_pylist())
    except (pa.ArrowException, OverflowError):
        return [str(value) for value in alike]
