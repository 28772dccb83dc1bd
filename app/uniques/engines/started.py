"""A session that we started."""

from collections.abc import Callable
from typing import NamedTuple

from pyspark.sql import SparkSession


class Started(NamedTuple):
    spark: SparkSession
    stop: Callable[[], None]
    # If not, the next run stops it and starts another.
    is_alive: Callable[[], bool] = lambda: True
