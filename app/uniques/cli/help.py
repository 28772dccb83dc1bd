"""How help is laid out: the jobs under headings, and each job's options in sections."""

from typing import Any

from uniques.engines.options import EngineOptions
from uniques.formats.reading import Reading
from uniques.plan.derived.registry import OPTION_GROUPS
from uniques.plan.rules import Rules
from uniques.runner import JOBS
from uniques.write.options import Accounting, Writing

_GENERAL, _STORE, _HADOOP = "jobs on any input", "the store: load logs once, then ask", "the Hadoop programs"
_HADOOP_JOBS = ("uv", "product-kinds", "distinct-users", "user-count", "comments-per-user", "filter-count")
_OWN_SECTIONS = {
    "which records": ("where", "did", "never"),
    "more columns": ("metric", "measure", "new"),
    "derived columns": ("lookup", "each"),
    "which rows, and their order": ("totals", "having", "sort", "top"),
}
_SHARED_SECTIONS: dict[Any, str] = {
    **dict.fromkeys(OPTION_GROUPS, "derived columns"),
    Writing: "output",
    Accounting: "the ledger and checks",
    Reading: "how the input is written",
    Rules: "how values are read",
    EngineOptions: "engine",
}
SECTIONS = tuple(dict.fromkeys([*_OWN_SECTIONS, *_SHARED_SECTIONS.values()]))


def section_of(option: str, group: Any) -> str | None:
    """None for a job's main options, which come first."""
    own = (title for title, options in _OWN_SECTIONS.items() if option in options)
    return _SHARED_SECTIONS.get(group) or next(own, None)


def overview() -> str:
    width = max(map(len, JOBS))
    lines = [
        "usage: uniques JOB INPUT... [-o OUTPUT] [options] [@FILE]\n",
        "Exact distinct counts and de-duplication on Spark, with every record accounted for.",
    ]
    for heading in (_GENERAL, _STORE, _HADOOP):
        jobs = ((name, job) for name, job in JOBS.items() if _heading_of(name) == heading)
        lines += [
            f"\n{heading}:",
            *(f"  {name:{width}}  {job.summary}\n  {'':{width}}    {job.example}" for name, job in jobs),
        ]
    lines += [
        "\n`uniques JOB --help` lists a job's options. @FILE stands for the arguments in FILE.",
        "Exit codes: 0 success, 1 bad data or a failed run, 2 wrong usage, 3 a failed check or --require.",
    ]
    return "\n".join(lines)


def _heading_of(job: str) -> str:
    return _HADOOP if job in _HADOOP_JOBS else _STORE if JOBS[job].paths.startswith("STORE") else _GENERAL
