"""Every kind of database, in one row each, and the one way to connect."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

from uniques.databases.address import Address
from uniques.databases.database import Database
from uniques.databases.mysql import MySql
from uniques.databases.postgresql import PostgreSql
from uniques.databases.sqlite import Sqlite
from uniques.errors import DataError, UsageError

# By the URL's scheme, which is also the name of the extra that has the driver.
KINDS: dict[str, type[Database]] = {
    "sqlite": Sqlite,
    "postgresql": PostgreSql,
    "mysql": MySql,
}


@contextmanager
def connected(address: Address, may_write: bool = False) -> Iterator[Database]:
    """Inside, a failure of the driver or the server is a short error of ours."""
    kind = KINDS[address.kind]
    try:
        driver = import_module(kind.driver)
    except ImportError:
        extra = f"pip install '.[{address.kind}]' in the project's folder"
        raise UsageError(f"{address.shown} needs the extra: {extra}.") from None
    try:
        database = kind(address, may_write)
        try:
            yield database
        finally:
            # The connection may be lost, and the first failure is the one to report.
            with suppress(driver.Error):
                database.close()
    except driver.Error as error:
        # Its later lines may quote a record.
        cause = str(error.args[-1] if error.args else "").partition("\n")[0].rstrip(".") or "the connection was lost"
        raise DataError(f"{address.shown}: {cause[:500]}.") from None
