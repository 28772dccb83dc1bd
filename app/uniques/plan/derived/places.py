"""`--geoip`: the country, province and city of each record's address."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from uniques.errors import UsageError
from uniques.fs.local import local_path
from uniques.options import as_path, matching, option
from uniques.plan.derived.kind import Derived, Step

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame

    from uniques.engines.engine import Engine


@dataclass(frozen=True)
class PlaceOptions:
    geoip: str | None = option("add country, province and city from this .mmdb database", "FILE", convert=as_path)
    ip: str | None = option("the column with the address for --geoip (default: client)", "COL")
    lang: str | None = option(
        "the language of the names from --geoip, such as zh-CN (default: English)",
        "LANG",
        convert=matching(r"[a-z]{2,3}(?:[-_][a-z]{2,4})?", "a language's code, such as zh-CN, de or en"),
    )


class Places(Derived):
    Options = PlaceOptions
    option = "--geoip"
    columns = ("country", "province", "city")

    def __init__(self, database: str, address: str, lang: str | None) -> None:
        self.database, self.reads, self.lang = database, [address], lang

    @classmethod
    def declared(cls, options: Any) -> Sequence[Derived]:
        if not options.geoip:
            if options.ip or options.lang:
                raise UsageError("--ip and --lang need --geoip FILE.mmdb.")
            return []
        from uniques.formats.mmdb import check_database

        check_database(path := local_path(options.geoip))
        return [cls(path, options.ip or "client", options.lang)]

    def add(self, rows: "DataFrame", step: Step, engine: "Engine") -> "DataFrame":
        from pyspark.sql.types import StringType, StructField, StructType

        added = [StructField(name, StringType()) for name in step.names.values()]
        function: Any = partial(_with_places, engine.share(self.database), self.lang, step.inputs[0].name, step.names)
        return rows.mapInArrow(function, StructType([*rows.schema, *added]))


def _with_places(
    path: Callable[[], str],
    lang: str | None,
    address: str,
    names: Mapping[str, str],
    batches: Iterator["pa.RecordBatch"],
) -> Iterator["pa.RecordBatch"]:
    import pyarrow as pa

    from uniques.formats.mmdb import PlaceFinder

    finder = PlaceFinder(path(), lang)
    for batch in filter(len, batches):
        found = dict(zip(Places.columns, finder.look_up(batch[address].cast(pa.string())), strict=True))
        yield pa.record_batch([*batch.columns, *map(found.get, names)], [*batch.schema.names, *names.values()])
