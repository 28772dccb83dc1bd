"""The SQL that tests hold equal on the JVM and on Sail."""

from uniques.read.sql.resolve import Typed


def is_portable(node: Typed) -> bool:
    return False
