"""Spark's Python daemon, for a local session of our own, without the archives that Spark puts on its path.

They hold no bytecode, so PySpark would be compiled anew for every session, and their index read again for every task.
The tasks run in the driver's Python, which has the same PySpark installed.
"""

import os
import runpy
import sys

if __name__ == "__main__":
    for path in [
        path for path in sys.path if os.path.basename(path).startswith(("pyspark.zip", "py4j-", "spark-core"))
    ]:
        sys.path.remove(path)
        sys.path_importer_cache.pop(path, None)
    runpy.run_module("pyspark.daemon", run_name="__main__")
