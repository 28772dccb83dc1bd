"""Like app/submit.py, for many command lines in one application: many_jobs.py JSON_LINE...

A command that fails does not stop the others; the exit code is the number of those that did.
"""

import json
import sys

from pyspark.sql import SparkSession

from uniques.cli.main import main

if __name__ == "__main__":
    spark = SparkSession.builder.getOrCreate()
    spark.sparkContext.setLogLevel("WARN")
    failed = sum(main(json.loads(line)) != 0 for line in sys.argv[1:])
    spark.stop()
    raise SystemExit(failed)
