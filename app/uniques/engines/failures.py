"""Turns an engine's failure, with its pages of stack, into a few lines."""

import errno
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from uniques.errors import DataError, UniquesError, UnknownColumn, UsageError

_OUR_ERRORS = {kind.__name__: kind for kind in (UniquesError, DataError, UsageError, UnknownColumn)}
_NO_SPACE = "No space left"
# A failure inside an engine reaches us as text alone, so these are signs to look for in it.
_CURES = {
    "OutOfMemoryError": "Give it more with --memory, or with spark-submit's --driver-memory and --executor-memory.",
    _NO_SPACE: "Free some space for the output, or in {temporary}. $TMPDIR or spark.local.dir moves the latter.",
    "PYTHON_VERSION_MISMATCH": "Give driver and executors the same minor version of Python, with PYSPARK_PYTHON.",
}
_SEE_MORE = "--debug shows the whole traceback."


class EngineGaveUp(UniquesError):
    """A failure of the engine itself. If that was Sail, Spark may not have it."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason


def is_engine_failure(error: BaseException) -> bool:
    return type(error).__module__.partition(".")[0] in ("py4j", "pyspark", "grpc")


@contextmanager
def plain_failures() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if failure := in_plain_words(error):
            raise failure from error
        raise


def in_plain_words(error: BaseException, tables: Mapping[str, str] | None = None) -> UniquesError | None:
    """A short error in place of a failure of the engine or the system. Any other gives None."""
    if isinstance(error, ConnectionRefusedError):
        return UniquesError("Spark has stopped, most often for lack of memory. Give it more with --memory.")
    if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
        said = f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
        return UniquesError(f"{said} {_cure(_NO_SPACE)}" if error.errno == errno.ENOSPC else said)
    return explain(error, tables) if is_engine_failure(error) else None


def explain(error: BaseException, tables: Mapping[str, str] | None = None) -> UniquesError:
    """`tables` are those of `Engine.tables`. Their files are opened late, and a failure may not say whose they are."""
    text = _text_of(error)
    if ours := re.findall(r"uniques\.errors\.(\w+): (.*)", text):
        kind, message = ours[-1]
        return _OUR_ERRORS.get(kind, UniquesError)(message)
    if lacking := re.findall(r"No module named '(\w+)|(\w+) >= [\d.]+ must be installed", text):
        return UniquesError(
            f"the Python that runs Spark's tasks lacks {''.join(lacking[-1]).lower()}. Install pyarrow, pandas and "
            "lxml on every executor, or ship a Python that has them with --archives and PYSPARK_PYTHON."
        )
    cause = cause_of(error, tables or {})
    if re.search("Resources exhausted|Failed to allocate additional|Not enough memory to continue", text):
        cure = "Give it more with --memory, or use --engine spark."
        return EngineGaveUp(f"the run failed: {cause}\n{cure}", "Sail ran out of memory")
    if sign := next((sign for sign in _CURES if sign in text), None):
        return UniquesError(f"the run failed: {cause}\n{_cure(sign)}")
    if tables:
        return DataError(f"{', '.join(dict.fromkeys(tables.values()))}: reading failed: {cause}\n{_SEE_MORE}")
    return EngineGaveUp(f"the run failed: {cause}\n{_SEE_MORE}", f"Sail failed: {cause}")


def cause_of(error: BaseException, tables: Mapping[str, str]) -> str:
    """The line that names the file that could not be read, or else the deepest cause."""
    text = _text_of(error)
    for given, shown in tables.items():
        # Sail leaves out the first slash of some paths.
        text = text.replace(given.lstrip("/"), shown.lstrip("/"))
    causes = re.findall(r"\[FAILED_READ_FILE[\w.]*\] (.*)", text) or re.findall(
        r"^(?:Caused by: |: )?((?:\w+\.)*\w*(?:Error|Exception): .*)", text, re.MULTILINE
    )
    return str(causes[-1] if causes else next(iter(text.strip().splitlines()), type(error).__name__))[:500]


def _cure(sign: str) -> str:
    return _CURES[sign].format(temporary=tempfile.gettempdir())


def _text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        # The text of a Java exception is fetched from the JVM, which may be gone.
        return "the JVM has stopped"
