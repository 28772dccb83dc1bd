"""What a name alone says about a file or folder."""

import os
import re
from urllib.parse import unquote

from uniques.passwords import DATABASE_SCHEME

# Dot files, and the markers and unfinished output of Hadoop, Hive, Impala, Spark, Databricks and S3's tools.
_HOUSEKEEPING = re.compile(
    r"\..*|_SUCCESS|_ledger\.json|_temporary|_(?:task_)?tmp\..*|_tmp_space\.db|_(?:started|committed)_(?:vacuum)?\d+"
    r"|_impala_insert_staging|_SCRATCH[\d.].*|_DYN[\d.].*|__magic(?:_job-.*)?|.*\._COPYING_|.*_\$folder\$"
    # AWS writes these among a load balancer's logs, to see that it may.
    r"|ELB[A-Za-z]+LogTestFile",
    re.DOTALL,
)
NO_PARTITION_VALUE = "__HIVE_DEFAULT_PARTITION__"
# What Hive escapes in the name of a folder.
_ESCAPED = re.compile(r"""[\x00-\x1f\x7f"#%'*/:=?\\{\[\]^]""")
# A scheme and a host, as in hdfs://name-node:8020.
ROOT = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:(?://[^/]*|(?=/))")
CATALOG_PREFIX = "table:"


def is_plainly_local(path: str) -> bool:
    """Whatever the default file system is."""
    is_stream = path == "-" or path.startswith(("/dev/std", "/dev/fd/"))
    return is_stream or path.startswith("file:/") or bool(ROOT.match(path) and os.path.lexists(path))


def is_in_catalog(path: str) -> bool:
    return path.startswith(CATALOG_PREFIX) and not os.path.lexists(path)


def is_in_database(path: str) -> bool:
    return bool(re.match(DATABASE_SCHEME, path))


def is_housekeeping(name: str) -> bool:
    """Names that are passed over inside folders and archives."""
    return _HOUSEKEEPING.fullmatch(name) is not None


def as_partition(folder: str) -> tuple[str, str | None] | None:
    """The column and value that a folder named `key=value` stands for."""
    key, equals, value = folder.partition("=")
    return (unquote(key), None if value == NO_PARTITION_VALUE else unquote(value)) if key and equals else None


def partition_name(key: str, value: str | None) -> str:
    """The folder that `as_partition` reads back. As in Hive, empty text is a missing value."""

    def escaped(text: str, pattern: re.Pattern[str] = _ESCAPED) -> str:
        return pattern.sub(lambda found: f"%{ord(found[0]):02X}", text)

    name = f"{escaped(key)}={escaped(value) if value else NO_PARTITION_VALUE}"
    is_mistaken = value == NO_PARTITION_VALUE or is_housekeeping(name)
    return escaped(name, re.compile("[._]")) if is_mistaken else name
