"""Writes a table of the session's catalog."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from pyspark.sql import DataFrame

from uniques.engines.engine import Engine
from uniques.engines.scratch import process_folder
from uniques.engines.spark.hive import PARTITIONED, details_of, from_catalog, is_known, quoted_name, tables_behind
from uniques.errors import UniquesError, UsageError

_COPY_ENDING = "_uniques_next"


class CatalogTable:
    def __init__(self, engine: Engine, name: str) -> None:
        """`name` is `db.name`, as the user wrote it."""
        self.engine, self.name, self.shown = engine, name, f"table:{name}"
        if not engine.has_connectors:
            raise UsageError(f"-o {self.shown} needs Spark's catalog. Use --engine spark.")
        self._quoted, self._copy = quoted_name(name, self.shown), quoted_name(name + _COPY_ENDING, self.shown)

    def exists(self) -> bool:
        return is_known(self.engine, self._quoted)

    def is_temporary(self) -> bool:
        """A session that was started for another run keeps its tables in this process's temporary folder."""
        return process_folder().name in str(self.engine.spark.conf.get("spark.sql.warehouse.dir", ""))

    def locations(self) -> list[str]:
        behind = tables_behind(self.engine, self._quoted) if self.exists() else ()
        return [unquote(details["Location"]) for _, details in behind if details["Location"]]

    def refuse_unless_writable(self) -> None:
        catalog, database = self.engine.spark.catalog, self.name.rpartition(".")[0]
        if database and not catalog.databaseExists(quoted_name(database, self.shown)):
            raise UsageError(f"{self.shown}: the catalog has no database {database}. Make it with CREATE DATABASE.")
        if not self.exists():
            return
        details = details_of(self.engine, self._quoted)
        if not details["Provider"]:
            raise UsageError(f"{self.shown} is a view. Write to a table.")
        if details["Provider"].lower() == "hive" and details[PARTITIONED]:
            raise UsageError(
                f"{self.shown} is a partitioned table in Hive's own format, in which old partitions would stay. "
                "Write to a table that is made with USING parquet, or has no partitions."
            )
        if catalog.tableExists(self._copy):
            raise UniquesError(f"another run is writing {self.shown}, or was stopped. If it was, {self._cure}")

    def read(self) -> DataFrame:
        self.engine.spark.catalog.refreshTable(self._quoted)
        return from_catalog(self.engine, self.name, self.shown)[0]

    def create(self, rows: DataFrame) -> None:
        rows.write.saveAsTable(self._quoted)

    @contextmanager
    def replacing(self, rows: DataFrame) -> Iterator[Callable[[], None]]:
        """Gives the function that puts these rows in the place of the table's.

        Spark empties a plain table before it writes. So the rows are first saved as a second table, which stays if
        the replacing is cut short.
        """
        spark, is_only_copy = self.engine.spark, False

        def replace() -> None:
            nonlocal is_only_copy
            is_only_copy = True
            try:
                with self.engine.setting("spark.sql.sources.partitionOverwriteMode", "static"):
                    spark.table(self._copy).write.insertInto(self._quoted, overwrite=True)
            except Exception as error:
                cause = str(error).partition("\n")[0][:300]
                raise UniquesError(f"{self.shown} could not be written ({cause}). Once it can, {self._cure}") from error
            is_only_copy = False

        rows.write.format("parquet").saveAsTable(self._copy)
        try:
            yield replace
        finally:
            if not is_only_copy:
                spark.sql(f"DROP TABLE {self._copy}")

    @property
    def _cure(self) -> str:
        return f"finish with: INSERT OVERWRITE {self._quoted} TABLE {self._copy}; DROP TABLE {self._copy}"
