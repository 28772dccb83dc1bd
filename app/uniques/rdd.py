"""The classic patterns for people who hold RDDs. Values are compared as they are: trim them first."""

from uniques.transforms.count_distinct import count_distinct_by_key
from uniques.transforms.distinct import distinct
from uniques.transforms.filter_count import filter_then_count

__all__ = ["count_distinct_by_key", "distinct", "filter_then_count"]
