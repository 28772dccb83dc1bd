"""The entry point of `uniques`, `python -m uniques` and spark-submit."""

import logging
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Sequence

from uniques.cli.arguments import parse
from uniques.cli.terminal import Terminal, printable, say
from uniques.errors import UniquesError
from uniques.passwords import without_password
from uniques.runner import run_job

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SECONDS_TO_TIDY = 20


class _Stopped(BaseException):
    """A signal asked the run to stop."""


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    # A run has no linear algebra, and these threads of numpy's would spin on every core while it starts.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    debug, signals = "--debug" in arguments, _stop_on_signals()
    try:
        job, paths, options = parse(arguments)
        if not (debug := debug or "debug" in options):
            logging.disable()
            warnings.simplefilter("ignore")
        # PySpark would load it, if installed, only to learn the terminal's width.
        sys.modules.setdefault("IPython", None)  # type: ignore[arg-type]
        if isinstance(plan := run_job(job, paths, options, console=Terminal()), str):
            print("\n".join(map(printable, plan.split("\n"))))
        return 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (Exception, _Stopped) as error:
        signal.setitimer(signal.ITIMER_REAL, 0)
        # A signal in the middle of a call to Spark can come out as any error.
        return 128 + signals[0] if signals else _report(error, debug)


def _stop_on_signals() -> list[int]:
    """The signals that have come. The first one unwinds the run, so that it tidies up after itself."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            # Tidying up calls into the engine, which may be too busy to answer. Each such wait is cut short.
            signal.signal(signal.SIGALRM, give_up)
            signal.setitimer(signal.ITIMER_REAL, _SECONDS_TO_TIDY, _SECONDS_TO_TIDY / 5)
            raise _Stopped

    def give_up(*_: object) -> None:
        raise _Stopped

    for number in _STOP_SIGNALS:
        # Under nohup, a hang-up stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    return received


def _report(error: BaseException, debug: bool) -> int:
    if debug:
        say(without_password("".join(traceback.format_exception(error))).splitlines())
    if isinstance(error, UniquesError):
        say(f"uniques: {error}".split("\n"))
        return error.exit_code
    if isinstance(error, ModuleNotFoundError):
        say([f"uniques: {sys.executable} lacks the module {error.name}. Install it, or set PYSPARK_PYTHON."])
    else:
        cause = without_password(f"{type(error).__name__}: {error}")
        say([f"uniques: the run failed: {cause}"[:500], "--debug shows the whole traceback."])
    return 1
