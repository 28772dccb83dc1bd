"""What each job takes, and its help. Nothing here loads Spark or Arrow."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from uniques.errors import UsageError
from uniques.options import Options, flag, parse_options

INPUT = ("format", "sep", "header", "encoding", "member", "null", "tz", "time_format", "max_rejects")
OUTPUT = ("output", "output_format", "overwrite", "ledger", "rejects")
ENGINE = ("engine", "master", "remote", "memory", "conf", "partitions", "debug")
_COUNTING = ("id", "by", "time", "every", "totals", "approx", "where")
_RANGE = ("from_", "to", "where")
_FROM_STORE = ("output", "output_format", "overwrite", *ENGINE)


@dataclass(frozen=True)
class Command:
    summary: str
    example: str
    own: tuple[str, ...]
    needs: tuple[str, ...] = ()
    # As in help: each word is one path, and a last word with dots is one or more.
    paths: str = "INPUT..."
    shared: tuple[str, ...] = (*INPUT, *OUTPUT, *ENGINE)

    @property
    def options(self) -> tuple[str, ...]:
        return (*self.own, *self.shared)


COMMANDS = {
    "count": Command(
        "distinct ids and records (UV and PV), by any columns and period",
        "uniques count examples/orders.csv --id customer --by city --time ordered --every month --totals",
        _COUNTING,
        needs=("id",),
    ),
    "distinct": Command(
        "the distinct values of some columns",
        "uniques distinct examples/access.log --format access-log --id path --where 'status >= 400'",
        ("id", "where"),
        needs=("id",),
    ),
    "dedup": Command(
        "each line once; with --key, one record for each key",
        "uniques dedup examples/visits",
        ("key", "keep", "keep_order", "duplicates", "where", "api"),
    ),
    "uv": Command(
        "distinct visitors for each city, in track logs", "uniques uv examples/track.log", (*_COUNTING, "api")
    ),
    "product-kinds": Command(
        "distinct products for each province, in market prices",
        "uniques product-kinds examples/products.txt",
        (*_COUNTING, "api"),
    ),
    "distinct-users": Command(
        "each user of a Stack Exchange dump file, once",
        "uniques distinct-users examples/Comments.xml",
        ("id", "where", "api"),
    ),
    "user-count": Command(
        "the number of users in a Stack Exchange dump file",
        "uniques user-count examples/Comments.xml",
        ("id", "where", "api"),
    ),
    "comments-per-user": Command(
        "rows for each user of a Stack Exchange dump file",
        "uniques comments-per-user examples/Comments.xml",
        ("id", "where", "api"),
    ),
    "filter-count": Command(
        "rows for each value of key,value lines whose key is all digits",
        "uniques filter-count examples/citations.txt",
        ("where", "api"),
    ),
    "load": Command(
        "add logs to a store, which keeps each day's distinct ids; known files are skipped",
        "uniques load shop examples/orders.csv --id customer --by city --time ordered",
        ("id", "by", "time", "where", "replace", "add"),
        paths="STORE INPUT...",
    ),
    "query": Command(
        "uniques and records from a store, for any range, period or rolling window",
        "uniques query shop --by city --every month --totals",
        ("by", "every", "rolling", "new", "totals", *_RANGE),
        paths="STORE",
        shared=_FROM_STORE,
    ),
    "retention": Command(
        "how many of each period's first-time ids came back; by week, unless --every says otherwise",
        "uniques retention shop --every month",
        ("every", *_RANGE),
        paths="STORE",
        shared=_FROM_STORE,
    ),
    "overlap": Command(
        "the ids that each two groups of a store share",
        "uniques overlap shop --by city",
        ("by", *_RANGE),
        needs=("by",),
        paths="STORE",
        shared=_FROM_STORE,
    ),
    "history": Command(
        "each change to a store: its files, its ledger and the days that it changed",
        "uniques history shop",
        (),
        paths="STORE",
        shared=_FROM_STORE,
    ),
    "unload": Command(
        "take loaded files' records out of a store",
        "uniques unload shop examples/orders.csv",
        ("member",),
        paths="STORE FILE...",
        shared=_FROM_STORE,
    ),
    "forget": Command(
        "erase an id and its visits from a store, and skip it in later loads",
        "uniques forget shop --id c1",
        ("id_",),
        needs=("id_",),
        paths="STORE",
        shared=ENGINE,
    ),
    "compact": Command(
        "merge a store's small files; with --before, drop old days",
        "uniques compact shop",
        ("before",),
        paths="STORE",
        shared=ENGINE,
    ),
    "report": Command(
        "one page of charts from a store, which opens offline",
        "uniques report shop -o shop.html",
        ("output_", "overwrite"),
        needs=("output_",),
        paths="STORE",
        shared=ENGINE,
    ),
}


def find_command(job: str) -> Command:
    if job not in COMMANDS:
        raise UsageError(f"no job {job!r}.{_guess(job, list(COMMANDS))} The jobs are: {', '.join(COMMANDS)}.")
    return COMMANDS[job]


def unknown_option(job: str, given: str) -> UsageError:
    flags = [flag(name) for name in COMMANDS[job].options]
    return UsageError(f"{job} has no option {given}.{_guess(given, flags)} Its options are: {' '.join(flags)}.")


def check_call(job: str, paths: Sequence[str], given: Mapping[str, Any]) -> Options:
    """The options of a call that is complete, and names nothing that the job lacks."""
    command = find_command(job)
    # `from` is a keyword, so its option is `from_`; both spellings are taken.
    given = {f"{name}_" if f"{name}_" in command.options else name: value for name, value in given.items()}
    for name in given:
        if name not in command.options:
            raise unknown_option(job, flag(name))
    words = len(command.paths.split())
    if len(paths) < words or (len(paths) > words and not command.paths.endswith("...")) or "" in paths:
        raise UsageError(f"{job} takes {command.paths}, as in: {command.example}")
    options = parse_options(given)
    for name in command.needs:
        if not getattr(options, name):
            raise UsageError(f"{job} needs {flag(name)}, as in: {command.example}")
    if options.output_format == "parquet" and not options.output:
        raise UsageError("--output-format parquet needs -o DIR.")
    if options.engine:
        return options
    try:
        return replace(options, engine=parse_options({"engine": os.environ.get("UNIQUES_ENGINE") or None}).engine)
    except UsageError as error:
        raise UsageError(f"UNIQUES_ENGINE, the default of {error}") from None


def _guess(given: str, known: list[str]) -> str:
    close = get_close_matches(given, known, 1, 0.75)
    return f" Did you mean {close[0]}?" if close else ""
