"""What each job takes, and its help. Nothing here loads Spark or Arrow."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from typing import Any

from uniques.errors import UsageError
from uniques.formats.reading import Reading
from uniques.options import Option, as_columns, as_day, as_path, as_texts, flag, matching, option, parse
from uniques.spark.options import EngineOptions
from uniques.values.rules import PERIODS


@dataclass(frozen=True)
class Options(Reading, EngineOptions):
    id: tuple[str, ...] = option("the columns that make an id: names or positions", "COLS", (), convert=as_columns)
    by: tuple[str, ...] = option("the columns to group by", "COLS", (), convert=as_columns)
    time: str | None = option("the column that holds the time", "COL")
    every: str | None = option("count by period", "PERIOD", choices=PERIODS)
    totals: bool = option("put first in each period a row for all groups together")
    approx: bool = option("estimate with a sketch; the ledger states the error bound")
    key: tuple[str, ...] = option("compare these columns, not whole lines", "COLS", (), convert=as_columns)
    keep: str | None = option(
        "the record that survives: first (default), last or latest:COL",
        "WHICH",
        convert=matching(r"first|last|latest:.*\S.*", "first, last or latest:COL"),
    )
    keep_order: bool = option("keep lines in input order, not sorted")
    duplicates: str | None = option("save the records that did not survive", "DIR", convert=as_path)
    where: str | None = option("keep the records for which this Spark SQL condition holds", "SQL")
    api: str = option("the Spark API that computes the answer", "API", "dataframe", choices=("dataframe", "rdd"))

    replace: bool = option("let a changed file take the place of the loaded one")
    add: bool = option("count a file that looks like a changed one beside the loaded one")
    from_: str | None = option("the first day", "DAY", convert=as_day)
    to: str | None = option("the last day", "DAY", convert=as_day)
    rolling: int | None = option(
        "for each day, count the N days that end on it",
        "N",
        convert=lambda v: int(matching(r"0*[1-9][0-9]{0,4}", "a number of days, from 1 to 99999")(v)),
    )
    new: bool = option("add a column of the ids that are seen for the first time")
    before: str | None = option("drop the days before this one, but for each id's first", "DAY", convert=as_day)
    # `forget --id` takes values, which may hold commas.
    id_: tuple[str, ...] = option(
        "an id to erase; one of several columns as a CSV row", "VALUE", (), repeats=True, convert=as_texts
    )

    null: tuple[str, ...] = option(
        "one more text that means a missing value", "TEXT", (), repeats=True, convert=as_texts
    )
    tz: str | None = option("convert epochs and times with an offset to this zone", "ZONE")
    time_format: str | None = option("how times are written, in strftime codes", "CODES")
    max_rejects: str | None = option(
        "fail above this many rejected records, or this share of a file",
        "N|P%",
        convert=matching(r"[0-9]+|(100|[0-9]?[0-9](\.[0-9]+)?)%", "a count such as 10, or a share such as 2%"),
    )

    output: str | None = option("write the result to this folder (default: standard output)", "DIR", convert=as_path)
    # `report -o` takes a file.
    output_: str | None = option("write the page to this file", "FILE", convert=as_path)
    output_format: str | None = option("how to write it", "NAME", choices=("tsv", "csv", "jsonl", "parquet"))
    overwrite: bool = option("replace an earlier result")
    ledger: str | None = option("also save the ledger here, as JSON", "FILE", convert=as_path)
    rejects: str | None = option("save every rejected record, with its place and reason", "DIR", convert=as_path)


OPTIONS: dict[str, Option] = {option.name: option.metadata["option"] for option in fields(Options) if option.metadata}


def parse_options(given: Mapping[str, Any]) -> Options:
    return parse(Options, given)


INPUT = (*(f.name for f in fields(Reading) if f.metadata), "null", "tz", "time_format", "max_rejects")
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
