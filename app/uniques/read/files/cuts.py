"""Reads files until every cut is proven.

Large files are cut at line ends, which usually end records. Where one does not, the file is read again, whole.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TypeVar

from uniques.errors import UniquesError
from uniques.read.account import Account
from uniques.read.audit import Audit, add_up
from uniques.read.files.splits import Cut

Rows = TypeVar("Rows")
# Whether the file with this index can be read in parts.
Inspect = Callable[[int], Cut | None]


def with_proven_cuts(
    paths: Sequence[str], inspect: Inspect, read: Callable[[Inspect], tuple[Rows, Iterable[Account]]]
) -> tuple[Rows, Audit]:
    """What the last call of `read` gave. Raises if a file is at fault."""
    inspect_once = cache(inspect)
    read_whole: set[int] = set()
    while True:
        rows, accounts = read(lambda index: None if index in read_whole else inspect_once(index))
        audit = add_up(accounts)
        if not audit.miscut:
            break
        read_whole.update(audit.miscut)
    if unread := set(range(len(paths))) - {file.file for file in audit.files}:
        raise UniquesError(f"{paths[min(unread)]}: Spark passed it over. Give it a plainer name.")
    return rows, audit
