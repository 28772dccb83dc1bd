"""Turns an engine's failure, with its pages of stack, into a few lines."""

import re

from uniques.errors import UniquesError

_CURES = {
    "OutOfMemoryError": "Give it more with --memory, or with spark-submit's --driver-memory and --executor-memory.",
    "Resources exhausted": "Give it more with --memory.",
    "No space left": "Free some space there. Spark's own files go to $TMPDIR, or to spark.local.dir.",
    "PYTHON_VERSION_MISMATCH": "Give driver and executors the same minor version of Python, with PYSPARK_PYTHON.",
    "CAST_INVALID_INPUT": "In --where, try_cast gives NULL for such a value.",
}


def is_engine_failure(error: BaseException) -> bool:
    return type(error).__module__.partition(".")[0] in ("py4j", "pyspark", "grpc")


def explain(error: BaseException) -> UniquesError:
    try:
        text = str(error)
    except Exception:
        # The text of a Java exception is fetched from the JVM, which may be gone.
        text = "the JVM has stopped"
    if ours := re.findall(r"uniques\.errors\.\w+: (.*)", text):
        return UniquesError(ours[-1])
    if lacking := re.findall(r"No module named '(\w+)|(\w+) >= [\d.]+ must be installed", text):
        return UniquesError(
            f"the Python that runs Spark's tasks lacks {''.join(lacking[-1]).lower()}. Install pyarrow, pandas and "
            "lxml on every executor, or ship a Python that has them with --archives and PYSPARK_PYTHON."
        )
    causes = re.findall(r"^(?:Caused by: |: )?((?:\w+\.)*\w*(?:Error|Exception): .*)", text, re.MULTILINE)
    cause = causes[-1] if causes else next(iter(text.strip().splitlines()), type(error).__name__)
    cure = next((cure for sign, cure in _CURES.items() if sign in text), "--debug shows the whole traceback.")
    return UniquesError(f"the run failed: {cause[:400]}\n{cure}")
