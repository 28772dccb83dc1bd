"""Finds the columns that a user names."""

from collections import Counter
from collections.abc import Callable, Sequence

from uniques.errors import UnknownColumn, UsageError
from uniques.values.rules import WHITE_SPACE

_SEE_DESCRIBE = "`uniques describe INPUT` shows what they hold."


def fold(name: str) -> str:
    return name.strip(WHITE_SPACE).casefold()


def is_position(column: str) -> bool:
    return column.isascii() and column.isdigit() and len(column) < 10


def unknown_column(column: str, names: Sequence[str], hint: str = "") -> UsageError:
    listed = ", ".join(name[:40] for name in names[:100])
    message = f"no column {column!r}. The columns are: {listed}.{' ' + hint if hint else ''} {_SEE_DESCRIBE}"
    return UnknownColumn(message, column)


def find_column(column: str, names: Sequence[str]) -> int:
    """The index of a name, or of a position counted from 1."""
    found = [index for index, name in enumerate(names) if fold(name) == fold(column)]
    if len(found) > 1:
        exact = [index for index in found if names[index].strip(WHITE_SPACE) == column]
        if len(exact) != 1:
            places = " and ".join(str(index + 1) for index in found)
            raise UsageError(f"columns {places} are each named {column!r}. Give its position instead, with --header.")
        found = exact
    if found:
        return found[0]
    if is_position(column) and 1 <= int(column) <= len(names):
        return int(column) - 1
    raise unknown_column(column, names)


def column_finder(names: Sequence[str]) -> Callable[[str], int]:
    """`find_column` for these names. Asking it for each of thousands takes a time in step with their number."""
    counts, places = Counter(map(fold, names)), {fold(name): index for index, name in enumerate(names)}
    return lambda column: places[fold(column)] if counts[fold(column)] == 1 else find_column(column, names)


def distinct_names(names: Sequence[str], fixed: Sequence[str] = ()) -> list[str]:
    """The names, then the fixed ones. A name that is taken gets an underscore, as Parquet and JSON need."""
    chosen: list[str] = []
    for name in names:
        free = name
        while fold(free) in map(fold, (*chosen, *fixed)):
            free += "_"
        chosen.append(free)
    return [*chosen, *fixed]
