"""Works out expressions on the JVM and on Sail. Sail needs a process of its own, for which this file is the program."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from pyspark.sql import functions as F

from uniques.engines.options import EngineOptions
from uniques.engines.start import open_engine

IN_ONE_SELECT = 40


def evaluate(spark, expressions, rows):
    """The values of each expression, row by row. A row holds its columns as the scan would give them."""
    schema = ", ".join(f"{name} string" for name in rows[0])
    frame = spark.createDataFrame([tuple(row.values()) for row in rows], schema).coalesce(1)
    batches = [expressions[start : start + IN_ONE_SELECT] for start in range(0, len(expressions), IN_ONE_SELECT)]
    return [values for batch in batches for values in _select(frame, batch)]


def _select(frame, expressions):
    fields = [
        (F.col(use.column) == "true" if use.kind == "boolean" else F.col(use.column)).alias(use.name)
        for expression in expressions
        for use in expression.uses
    ]
    columns = [
        F.expr(expression.sql_for("spark")).alias(f"value{place}") for place, expression in enumerate(expressions)
    ]
    try:
        found = frame.select(*fields, F.lit(0)).select(*columns).collect()
    except Exception as error:
        if len(expressions) == 1:
            return [[f"failed: {str(error)[:200]}"]]
        half = len(expressions) // 2
        return _select(frame, expressions[:half]) + _select(frame, expressions[half:])
    return [list(values) for values in zip(*found, strict=True)]


def on_both(spark, tasks):
    """For each task, which is expressions and rows, its values on the JVM and on Sail."""
    with ThreadPoolExecutor() as pool:
        command, given = [sys.executable, __file__], pickle.dumps(tasks)
        sail = pool.submit(subprocess.run, command, input=given, stdout=subprocess.PIPE, check=True)
        on_jvm = [evaluate(spark, *task) for task in tasks]
        return list(zip(on_jvm, pickle.loads(sail.result().stdout), strict=True))


if __name__ == "__main__":
    tasks = pickle.load(sys.stdin.buffer)
    session = open_engine(EngineOptions(engine="sail"), None, input_bytes=0).spark
    session.conf.set("spark.sql.session.timeZone", "UTC")
    pickle.dump([evaluate(session, *task) for task in tasks], sys.stdout.buffer)
