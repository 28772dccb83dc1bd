"""Reads the command line. Nothing here loads Spark or Arrow."""

import argparse
import os
from collections.abc import Sequence
from typing import Any, NoReturn

from uniques import __version__
from uniques.errors import UsageError
from uniques.options import PATH_VALUES, flag, options_of, unknown_option
from uniques.runner import JOBS, find_job

_SECTIONS = {
    "Reading": "input",
    "Rules": "values",
    "Writing": "output",
    "Accounting": "output",
    "EngineOptions": "engine",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See: {self.prog} --help")


def overview() -> str:
    width = max(map(len, JOBS))
    jobs = [f"  {name:{width}}  {job.summary}\n  {'':{width}}    {job.example}" for name, job in JOBS.items()]
    return "\n".join(
        [
            "usage: uniques JOB INPUT... [-o DIR] [options]\n",
            "Exact distinct counts and de-duplication on Spark, with every record accounted for.\n",
            "jobs:",
            *jobs,
            "\n`uniques JOB --help` lists a job's options.",
            "Exit codes: 0 success, 1 bad data or a failed run, 2 wrong usage.",
        ]
    )


def parse(arguments: Sequence[str]) -> tuple[str, list[str], dict[str, Any]]:
    """The job, its paths and its options. Help is printed here, and exits."""
    if not arguments:
        raise UsageError(f"name a job: {', '.join(JOBS)}. See: uniques --help")
    job, *rest = arguments
    if job in ("-h", "--help", "help", "--version"):
        print(f"uniques {__version__}" if job == "--version" else overview())
        raise SystemExit(0)
    parser, groups = _parser(job), (JOBS[job].options, *JOBS[job].shared)
    literal = rest[rest.index("--") + 1 :] if "--" in rest else []
    found, unknown = parser.parse_known_intermixed_args(rest[: rest.index("--")] if "--" in rest else rest)
    if unknown:
        word = next((word for word in unknown if word.startswith("-")), unknown[0])
        raise unknown_option(job, word.partition("=")[0], *groups)
    given, known = vars(found), options_of(*groups)
    paths = given.pop("paths", []) + literal
    for name, value in given.items():
        if isinstance(value, list) and not known[name].repeats:
            if len(value) > 1 and name == "id":
                raise UsageError(
                    f"--id is given twice. For one id of several columns write --id {','.join(value)}; "
                    "for a count of each, give --metric."
                )
            if len(value) > 1 and known[name].value != "COLS":
                raise UsageError(f"{flag(name)} is given twice. Give it once.")
            given[name] = ",".join(value)
    return job, paths, given


def _parser(job: str) -> argparse.ArgumentParser:
    command = find_job(job)
    parser = _Parser(
        f"uniques {job}",
        usage=f"uniques {job} {command.paths} [options]",
        description=f"{command.summary}\n\nexample:\n  {command.example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    parser.add_argument("paths", nargs="*", help=argparse.SUPPRESS)
    sections = {title: parser.add_argument_group(title) for title in dict.fromkeys(_SECTIONS.values())}
    for name, option, section in (
        (name, option, parser if group is command.options else sections[_SECTIONS.get(group.__name__, "values")])
        for group in (command.options, *command.shared)
        for name, option in options_of(group).items()
    ):
        text = f"{option.help}: {', '.join(option.choices)}" if option.choices else option.help
        how: dict[str, Any] = {"action": "store_true"}
        if option.value:
            how = {
                "action": "append",
                "metavar": option.value,
                "type": str if option.value in PATH_VALUES else _as_utf8,
            }
        flags = ["-o", flag(name)] if flag(name) == "--output" else [flag(name)]
        section.add_argument(*flags, dest=name, help=text.replace("%", "%%"), **how)
    return parser


def _as_utf8(argument: str) -> str:
    """Under an ASCII locale, Python leaves the bytes of a Chinese column name undecoded."""
    return argument if argument.isprintable() else os.fsencode(argument).decode(errors="replace")
