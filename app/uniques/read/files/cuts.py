"""Reads files until every cut, and every guess about how a file is written, is proven.

Large files are cut at line ends, which usually end records. Where one does not, the file is read again, whole.
A file whose style of quotes turns out to be another than its start suggested is read again in that style.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from uniques.errors import DataError, UniquesError
from uniques.formats.delimited.rereading import Inquiry
from uniques.read.account import Account
from uniques.read.audit import Audit, add_up
from uniques.read.files.splits import Cut

Rows = TypeVar("Rows")
# Whether the file with this index can be read in parts.
Inspect = Callable[[int], Cut | None]
# By a file's index and a member's place in it: the fields of `Reading` that are changed for it.
Amendments = Mapping[tuple[int, int], Mapping[str, Any]]


def with_proven_cuts(
    paths: Sequence[str], inspect: Inspect, read: Callable[[Inspect, Amendments], tuple[Rows, Iterable[Account]]]
) -> tuple[Rows, Audit]:
    """What the last call of `read` gave. Raises if a file is at fault."""
    inspect_once = cache(inspect)
    read_whole: set[int] = set()
    inquiries: dict[tuple[int, int], Inquiry] = defaultdict(Inquiry)
    while True:
        amendments = {member: each.amendments for member, each in inquiries.items() if each.amendments}
        rows, found = read(lambda index: None if index in read_whole else inspect_once(index), amendments)
        accounts = sorted(found, key=lambda account: account.split)
        audit = add_up(accounts)
        if not (audit.miscut or _any_was_misread(accounts, inquiries)):
            break
        read_whole.update(audit.miscut, (file for (file, _), each in inquiries.items() if each.needs_one_task))
    if unread := set(range(len(paths))) - {file.file for file in audit.files}:
        raise UniquesError(f"{paths[min(unread)]}: Spark passed it over. Give it a plainer name.")
    return rows, audit


def _any_was_misread(accounts: Sequence[Account], inquiries: dict[tuple[int, int], Inquiry]) -> bool:
    by_member, misread = defaultdict(list), False
    for account in accounts:
        if account.shape.signs:
            by_member[account.file, account.order].append(account)
    for member, parts in by_member.items():
        try:
            misread |= inquiries[member].calls_for_another_reading([part.shape for part in parts])
        except DataError as error:
            raise DataError(f"{parts[0].path}: {error}") from None
    return misread
