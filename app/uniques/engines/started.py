"""A session that we started."""

from collections.abc import Callable
from typing import NamedTuple

from pyspark.sql import SparkSession

from uniques.errors import UniquesError


class NotPrivate(UniquesError):
    """A server could not be made ours alone, and was stopped before anybody had a session."""


class Started(NamedTuple):
    spark: SparkSession
    stop: Callable[[], None]
    # If not, the next run stops it and starts another.
    is_alive: Callable[[], bool] = lambda: True
