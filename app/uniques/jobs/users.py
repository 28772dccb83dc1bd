"""The users of a Stack Exchange dump: who they are, how many, and how many rows each has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from uniques.jobs.job import ApiOption, Call, Request, job
from uniques.options import as_columns, option, where_option
from uniques.plan.wanted import Wanted, names, numbered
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
def distinct_users(call: Call, options: UserOptions) -> Request:
    """Each user of a Stack Exchange dump file, once."""

    def users(rows: "Records", user: Sequence[str]) -> Answer:
        from uniques.transforms.distinct import distinct_rows

        once = distinct_rows(rows.by_range(user), user, options.api)
        return rows.answer(once.toDF(*distinct_names(options.id)))

    return _on_rows(call, options, users)


@job(UserOptions, "uniques user-count examples/Comments.xml")
def user_count(call: Call, options: UserOptions) -> Request:
    """The number of users in a Stack Exchange dump file."""

    def count(rows: "Records", user: Sequence[str]) -> Answer:
        from uniques.transforms.count_distinct import count_distinct, count_distinct_on_rdd

        counted = (count_distinct_on_rdd if options.api == "rdd" else count_distinct)(rows.frame, user, [])
        return rows.answer(counted.selectExpr("'Total:' AS label", UNIQUES), chart=Chart(UNIQUES))

    return _on_rows(call, options, count)


@job(UserOptions, "uniques comments-per-user examples/Comments.xml")
def comments_per_user(call: Call, options: UserOptions) -> Request:
    """Rows for each user of a Stack Exchange dump file."""

    def counts(rows: "Records", user: Sequence[str]) -> Answer:
        from uniques.transforms.filter_count import count_records

        counted = count_records(rows.by_range(user), by=user, api=options.api)
        return rows.answer(counted.toDF(*distinct_names(options.id, [RECORDS])), chart=Chart(RECORDS))

    return _on_rows(call, options, counts)


def _on_rows(call: Call, options: UserOptions, answer: Callable[["Records", Sequence[str]], Answer]) -> Request:
    """`answer` takes the rows that name a user, and the columns that do."""
    user = numbered("id", options.id)
    rows = call.of("xml-rows", site_table="Comments.xml").input(Wanted(user, (names(user),), options.where))
    return Request(lambda run: answer(run.read(rows), names(user)), [rows], options.needs)
