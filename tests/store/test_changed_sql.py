"""An older store takes no more loads if the SQL behind its ids means something else today."""

from datetime import datetime, timezone

import pytest

from uniques import DataError
from uniques.plan.columns import Context, plan_columns
from uniques.plan.request import Input
from uniques.plan.wanted import Wanted, numbered
from uniques.store.ingest.changed_sql import refuse_changed_sql
from uniques.store.table.manifest import Manifest


@pytest.mark.parametrize(
    ("columns", "has_changed"),
    [
        (["u=a / b"], True),
        (["e=unix_timestamp(t)", "u=concat(ip, e)"], True),
        (["u=a & 1 | b & 2"], True),
        ([r"u=regexp_extract(url, '(\d+)')"], True),
        ([r"u=regexp_extract(url, '/(\\d+)')"], False),
        (["u=floor(a / 10) || b", "unused=a / b"], False),
    ],
)
def test_only_sql_that_has_changed_and_makes_an_id_is_refused(columns, has_changed):
    given = Input.of([], Wanted(numbered("id", ["u"])), {"column": columns})
    planned = plan_columns(
        given, lambda _: None, Context(datetime.now(timezone.utc), type_in_engine=lambda *_: "string")
    )
    refuse_changed_sql(Manifest(), planned)
    if has_changed:
        with pytest.raises(DataError, match="into a new one"):
            refuse_changed_sql(Manifest(first_format=2), planned)
    else:
        refuse_changed_sql(Manifest(first_format=2), planned)
