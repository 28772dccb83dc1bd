"""Reads the command line. Nothing here loads Spark or Arrow."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from uniques import __version__
from uniques.cli.help import SECTIONS, overview, section_of
from uniques.cli.saved import expanded
from uniques.errors import UsageError
from uniques.options import PATH_VALUES, Option, flag, options_of, unknown_option
from uniques.runner import JOBS, find_job

_NAMED_JOBS = 5


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See: {self.prog} --help")


def parse(arguments: Sequence[str]) -> tuple[str, list[str], dict[str, Any]]:
    """The job, its paths and its options. Help is printed here, and exits."""
    if not (arguments := expanded(arguments, _is_next_literal)):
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
        raise _unknown(job, word.partition("=")[0])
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


def _flags(job: str) -> dict[str, Option]:
    known = options_of(JOBS[job].options, *JOBS[job].shared)
    flags = {flag(name): option for name, option in known.items()}
    return flags | ({"-o": flags["--output"]} if "--output" in flags else {})


def _is_next_literal(before: Sequence[str]) -> bool:
    """An option's value is never a file of arguments: logs have columns such as @timestamp."""
    last = _flags(before[0]).get(before[-1]) if before and before[0] in JOBS else None
    return "--" in before or bool(last and last.value)


def _unknown(job: str, word: str) -> UsageError:
    said = str(unknown_option(job, word, JOBS[job].options, *JOBS[job].shared))
    if others := [other for other in JOBS if word in _flags(other)]:
        owners = ", ".join(others[:_NAMED_JOBS]) + " and others" * bool(others[_NAMED_JOBS:])
        said = f"{job} has no option {word}, which is for {owners}."
    return UsageError(f"{said} See: uniques {job} --help")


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
    sections = {title: parser.add_argument_group(title) for title in SECTIONS}
    for name, option, section in (
        (name, option, sections.get(section_of(name, group) or "", parser))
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
    return argument if argument.isprintable() else argument.encode(errors="surrogateescape").decode(errors="replace")
