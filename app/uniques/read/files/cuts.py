"""Reads the input until every cut is proven, and then judges the accounts.

Cuts are made at line ends, in the hope that they are record ends. A file that belies it is read again, whole.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TypeVar

from uniques.errors import UniquesError
from uniques.formats.opening import Cuttable
from uniques.read.account import Account
from uniques.read.audit import Audit, add_up, check_columns_occur, check_rejects
from uniques.read.columns import Extract
from uniques.read.files.splits import Split

Rows = TypeVar("Rows")
# Whether the file with this index can be read in parts.
Inspect = Callable[[int], Cuttable | None]


def settle(
    paths: Sequence[str],
    extract: Extract,
    inspect: Inspect,
    read: Callable[[Inspect], tuple[Rows, Iterable[Account], Sequence[Split]]],
) -> tuple[Rows, Audit]:
    """What the last call of `read` gave. Raises if a file is at fault, or has too many rejects."""
    inspect_once = cache(inspect)
    read_whole: set[int] = set()
    while True:
        rows, accounts, splits = read(lambda index: None if index in read_whole else inspect_once(index))
        audit = add_up(accounts, splits)
        if not audit.miscut:
            break
        read_whole.update(audit.miscut)

    if unread := set(range(len(paths))) - {file.file for file in audit.files}:
        raise UniquesError(f"{paths[min(unread)]}: Spark passed it over. Give it a plainer name.")
    check_rejects(audit.files, extract.max_rejects)
    if extract.columns_must_occur:
        check_columns_occur(audit.files, extract.columns)
    return rows, audit
