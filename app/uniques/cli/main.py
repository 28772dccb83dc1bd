"""The entry point of `uniques`, `python -m uniques` and spark-submit."""

import gc
import logging
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from uniques.cli.arguments import parse
from uniques.errors import UniquesError

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class _Stopped(BaseException):
    """A signal asked the run to stop."""


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    debug, signals, code = "--debug" in arguments, _stop_on_signals(), 1
    try:
        job, paths, options = parse(arguments)
        if not debug:
            logging.disable()
            warnings.simplefilter("ignore")
        # Imported only now: help and usage errors load neither Spark nor Arrow.
        with _never_collected():
            from uniques.cli.execute import execute  # noqa: PLC0415

        _say(execute(job, paths, options))
        code = 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 128 + signal.SIGPIPE
    except (Exception, _Stopped) as error:
        # A signal in the middle of a call to Spark can come out as any error.
        code = 128 + signals[0] if signals else _report(error, debug)
    finally:
        if session := sys.modules.get("uniques.spark.start"):
            with suppress(_Stopped):
                session.stop_own_sessions(went_well=code == 0)
    return code


@contextmanager
def _never_collected() -> Iterator[None]:
    """Modules last as long as the process, so searching them for garbage, now and at exit, only takes time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _stop_on_signals() -> list[int]:
    """The signals that have come. The first one unwinds the run, so that it tidies up after itself."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise _Stopped

    for number in _STOP_SIGNALS:
        # Under nohup, a hang-up stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    return received


def _report(error: BaseException, debug: bool) -> int:
    if debug:
        _say("".join(traceback.format_exception(error)).splitlines())
    if isinstance(error, UniquesError):
        _say(f"uniques: {error}".split("\n"))
        return error.exit_code
    if isinstance(error, ModuleNotFoundError):
        _say([f"uniques: {sys.executable} lacks the module {error.name}. Install it, or set PYSPARK_PYTHON."])
    else:
        _say([f"uniques: the run failed: {type(error).__name__}: {error}"[:500], "--debug shows the whole traceback."])
    return 1


def _say(lines: Sequence[str]) -> None:
    from uniques.cli.terminal import printable  # noqa: PLC0415

    text = "".join(f"{printable(line)}\n" for line in lines).encode(errors="surrogateescape")
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        with suppress(Exception):
            from uniques.spark.start import write_to_launcher_stderr  # noqa: PLC0415

            write_to_launcher_stderr(text)
            return
    with suppress(OSError):
        sys.stderr.buffer.write(text)
        sys.stderr.buffer.flush()
