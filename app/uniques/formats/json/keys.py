"""Finds a column among a JSON object's keys. Names ignore letter case, but `id` and `Id` are two keys."""

from collections.abc import Iterator, Sequence
from typing import Any

from uniques.errors import DataError
from uniques.formats.records import NeedsWholeFile
from uniques.values.columns import fold
from uniques.values.rules import WHITE_SPACE

Path = tuple[str, ...]


class Key:
    """One wanted column, and the spelling that it has in this file: the user's own if there is that, else the only."""

    def __init__(self, column: str, first_records: Sequence[dict[str, Any]]) -> None:
        self.column, self.path, self.resumed = column, tuple(column.split(".")), False
        each = [{_spelling(path) for path, _ in _find(record, column)} for record in first_records]
        spellings = sorted(set().union(*each))
        self.spelling = column if column in spellings else next(iter(spellings), None)
        self.is_known_from_head = self.spelling is not None
        if self.spelling != column and len(spellings) > 1:
            raise DataError(f"its records have the keys {' and '.join(map(repr, spellings))}. Name one as it is spelt.")
        # Keys that stand beside the wanted one in a record are other columns.
        self.others = set().union(*(found for found in each if column in found)) - {column}

    @property
    def resumable(self) -> bool:
        return self.is_known_from_head or self.spelling in (None, self.column)

    def find(self, record: dict[str, Any]) -> tuple[Path, Any] | None:
        """The path of keys and the value, or None if the record has no such key."""
        if self.spelling == self.column and (value := _at(record, self.path)) is not None:
            return self.path, value
        found = [(_spelling(path), path, value) for path, value in _find(record, self.column)]
        spellings = {spelling for spelling, _, _ in found} - self.others
        if not spellings:
            return None
        if self.spelling is None:
            if self.resumed and self.column not in spellings:
                raise NeedsWholeFile
            self.spelling = self.column if self.column in spellings else min(spellings)
        rivals = spellings - {self.spelling}
        if rivals and (self.column in rivals or self.spelling not in spellings):
            raise DataError(
                f"its records have both {self.spelling!r} and {min(rivals)!r}, which may be one column or two. "
                "Spell them alike, or give them different names."
            )
        own = [(path, value) for spelling, path, value in found if spelling == self.spelling]
        return next((each for each in own if each[1] is not None), own[0])


def _spelling(path: Path) -> str:
    return ".".join(key.strip(WHITE_SPACE) for key in path)


def _at(value: Any, path: Path) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _find(record: Any, column: str) -> Iterator[tuple[Path, Any]]:
    """Each value under a path of keys that spells the column in any case. A key may itself hold dots."""
    if not isinstance(record, dict):
        return
    wanted, whole = fold(column), []
    for key, value in record.items():
        name = fold(key)
        if name == wanted:
            whole.append(((key,), value))
        elif wanted.startswith(name + "."):
            rest = column.split(".", name.count(".") + 1)[-1]
            yield from (((key, *path), inner) for path, inner in _find(value, rest))
    yield from whole


def leaves(record: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in record.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key
