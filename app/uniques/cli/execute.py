"""Runs one job for the command line, and shows its rows."""

import sys
from collections.abc import Iterator

from uniques.cli.terminal import lines_of, progress, table
from uniques.commands import Options
from uniques.context import Context
from uniques.runner import JOBS
from uniques.write.answer import Answer
from uniques.write.deliver import deliver


def execute(job: str, paths: list[str], options: Options) -> list[str]:
    """Returns the lines for standard error."""
    with Context(paths, options, only_run=True) as context:
        with progress(sys.stderr.buffer, lambda: context.started.progress() if context.started else None):
            answer = JOBS[job](context)
            text = deliver(context, answer, as_text=not options.output_)
        if sys.stdout.isatty() and not (options.output or options.output_):
            text = (f"{line}\n".encode() for line in _for_terminal(answer, options, text))
        # Under `python -u`, `sys.stdout.buffer` may write only a part of what it is given.
        with open(sys.stdout.fileno(), "wb", closefd=False) as stdout:
            stdout.writelines(text)
        # Of the store's commands, only a load with something new reads files.
        return [*(answer.ledger.summary() if answer.ledger.files else ()), *answer.notes]


def _for_terminal(answer: Answer, options: Options, text: Iterator[bytes]) -> Iterator[str]:
    if answer.verbatim or options.output_format not in (None, "tsv"):
        return lines_of(text)
    return table(answer.frame.dtypes, lines_of(text))
