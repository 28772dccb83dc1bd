"""Values in the types of a table that exists."""

from datetime import date, datetime, timezone
from decimal import Decimal

import pyarrow as pa
import pytest

from uniques.values.fitting import Misfit, fit

CLOCK, INSTANT = pa.timestamp("us"), pa.timestamp("us", "UTC")


@pytest.mark.parametrize(
    ("given", "kind", "held"),
    [
        (Decimal("20.000"), pa.int32(), 20),
        (Decimal("19.990"), pa.string(), "19.99"),
        (Decimal("1234567.333333333333"), pa.float64(), 1234567.333333333333),
        ("12.50", pa.decimal128(4, 2), Decimal("12.5")),
        (1e-7, pa.decimal128(9, 8), Decimal("0.0000001")),
        (True, pa.int64(), 1),
        ([1, 2], pa.list_(pa.int8()), [1, 2]),
        ("2025-W01", pa.date32(), date(2024, 12, 30)),
        ("2025-03", pa.date32(), date(2025, 3, 1)),
        ("2025-03-01T09", CLOCK, datetime(2025, 3, 1, 9)),
        (datetime(2025, 10, 26, 3), INSTANT, datetime(2025, 10, 26, 2, tzinfo=timezone.utc)),
        (datetime(2025, 7, 1, 3, tzinfo=timezone.utc), CLOCK, datetime(2025, 7, 1, 5)),
    ],
)
def test_a_value_stays_the_same(given, kind, held):
    assert fit(pa.array([None, given]), kind, "Europe/Berlin").to_pylist() == [None, held]


@pytest.mark.parametrize(
    ("given", "kind"),
    [
        (Decimal("19.99"), pa.int32()),
        (19.99, pa.decimal128(9, 1)),
        (300, pa.int8()),
        (2, pa.bool_()),
        (2**53 + 1, pa.float64()),
        (Decimal("1234567.89"), pa.float32()),
        ("007", pa.int64()),
        ("007", pa.float64()),
        ("(all)", pa.date32()),
        ([1.5], pa.list_(pa.int8())),
        ("2025-03-01T09", pa.date32()),
        ("2025-03-01 09:00:00.0000001", CLOCK),
        (datetime(2025, 10, 26, 2, 30), INSTANT),
        (datetime(2025, 3, 30, 2, 30), INSTANT),
    ],
)
def test_a_value_that_would_change_is_refused(given, kind):
    with pytest.raises(Misfit, match="cannot hold"):
        fit(pa.array([None, given]), kind, "Europe/Berlin")
