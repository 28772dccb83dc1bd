"""Turns an engine's failure, with its pages of stack, into a few lines."""

import re
import tempfile
from collections.abc import Mapping

from uniques.errors import DataError, UniquesError, UsageError

_OUR_ERRORS = {kind.__name__: kind for kind in (UniquesError, DataError, UsageError)}
_CURES = {
    "OutOfMemoryError": "Give it more with --memory, or with spark-submit's --driver-memory and --executor-memory.",
    "Resources exhausted": "Give it more with --memory.",
    "No space left": "Free some space for the output, or in {temporary}. $TMPDIR or spark.local.dir moves the latter.",
    "PYTHON_VERSION_MISMATCH": "Give driver and executors the same minor version of Python, with PYSPARK_PYTHON.",
}
_SEE_MORE = "--debug shows the whole traceback."


def is_engine_failure(error: BaseException) -> bool:
    return type(error).__module__.partition(".")[0] in ("py4j", "pyspark", "grpc")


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
    if cure := next((cure for sign, cure in _CURES.items() if sign in text), None):
        return UniquesError(f"the run failed: {cause}\n{cure.format(temporary=tempfile.gettempdir())}")
    if tables:
        return DataError(f"{', '.join(dict.fromkeys(tables.values()))}: reading failed: {cause}\n{_SEE_MORE}")
    return UniquesError(f"the run failed: {cause}\n{_SEE_MORE}")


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


def _text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        # The text of a Java exception is fetched from the JVM, which may be gone.
        return "the JVM has stopped"
