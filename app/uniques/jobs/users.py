"""The users of a Stack Exchange dump: who they are, how many, and how many rows each has."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from uniques.jobs.job import ApiOption, Run, job
from uniques.options import as_columns, option, where_option
from uniques.read.wanted import Wanted, names, numbered
from uniques.values.columns import distinct_names
from uniques.values.rules import RECORDS, UNIQUES
from uniques.write.answer import Answer, Chart

if TYPE_CHECKING:
    from uniques.read.records import Records


@dataclass(frozen=True)
class UserOptions(ApiOption):
    id: tuple[str, ...] = option(
        "the attribute that names a user (default: UserId)", "COLS", ("UserId",), convert=as_columns
    )
    where: str | None = where_option()


@job(UserOptions, "uniques distinct-users examples/Comments.xml")
def distinct_users(run: Run, options: UserOptions) -> Answer:
    """Each user of a Stack Exchange dump file, once."""
    from uniques.transforms.distinct import distinct_rows

    rows, user = _read(run, options)
    users = distinct_rows(rows.by_range(user), user, options.api)
    return rows.answer(users.toDF(*distinct_names(options.id)))


@job(UserOptions, "uniques user-count examples/Comments.xml")
def user_count(run: Run, options: UserOptions) -> Answer:
    """The number of users in a Stack Exchange dump file."""
    from uniques.transforms.count_distinct import Grouping, count_distinct

    rows, user = _read(run, options)
    count = count_distinct(rows.frame, Grouping(user), options.api)
    return rows.answer(count.selectExpr("'Total:' AS label", UNIQUES), chart=Chart(UNIQUES))


@job(UserOptions, "uniques comments-per-user examples/Comments.xml")
def comments_per_user(run: Run, options: UserOptions) -> Answer:
    """Rows for each user of a Stack Exchange dump file."""
    from uniques.transforms.filter_count import count_records

    rows, user = _read(run, options)
    counts = count_records(rows.by_range(user), by=user, api=options.api)
    return rows.answer(counts.toDF(*distinct_names(options.id, [RECORDS])), chart=Chart(RECORDS))


def _read(run: Run, options: UserOptions) -> tuple["Records", tuple[str, ...]]:
    user = numbered("id", options.id)
    return run.of("xml-rows", site_table="Comments.xml").read(Wanted(user, (names(user),), options.where)), names(user)
