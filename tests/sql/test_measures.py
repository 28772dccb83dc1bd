"""Measures, and SQL on a frame's own columns. The right answers are Python's exact fractions."""

import math
import random
from decimal import Decimal
from fractions import Fraction

import pytest

from sql.engines import Query, on_both, scanned
from uniques.errors import UsageError
from uniques.sql.expression import read_on_frame
from uniques.sql.measures import read_measures

pytest.importorskip("pysail")

_chance = random.Random(1)
AMOUNTS = [None, "0", "0.1", "0.2", "-3", "19.99", "1000.50", "0.0000005", "123456789012.345"]
RECORDS = [
    {
        "city": str(city := _chance.randrange(12)),
        "weight": str(_chance.choice([1, 1, 2, 7, 50_000])),
        "amount": _chance.choice(AMOUNTS) if city else None,
        "fee": _chance.choice([None, "0.1", "0.7", "1234567.89"]),
        "c.paid": _chance.choice(["true", "false", None]),
        "at": f"2025-03-{_chance.randint(10, 28)} 09:00:00",
    }
    for _ in range(80)
]
DEFINITIONS = {
    "gmv": "sum(amount)",
    "each": "GMV / records",
    "again": "each * records",
    "mean": "avg(amount) FILTER (WHERE c.paid)",
    "spread": "max(amount) - min(amount)",
    "priced": "count(amount)",
    "share": "100 * count(*) FILTER (WHERE NOT c.paid) / count(*)",
    "fees": "sum(fee)",
    "triple": "sum(amount * 3)",
    "last": "max(at)",
    "nothing": "gmv / 0",
}
ROW = {"city": "string", "records": "bigint"}
MEASURES = read_measures(list(DEFINITIONS.items()), columns=ROW, time_column="at", type_of={"fee": "double"}.get)
CONDITIONS = {
    "City > 9": lambda city, records: int(city) > 9,
    "city = '1' OR records / 2 < 5": lambda city, records: city == "1" or records < 10,
}


def printed(number, places=12):
    if number is None:
        return None
    units = math.floor(abs(number) * 10**places + Fraction(1, 2)) * (1 if number > 0 else -1)
    return f"{Decimal(f'{units}e-{places}'):f}".rstrip("0").rstrip(".")


def expected(city):
    records = [record for record in RECORDS if record["city"] == city]

    def weights(test):
        return sum(int(record["weight"]) for record in records if test(record))

    def total(column, test=bool):
        terms = [Fraction(each[column]) * int(each["weight"]) for each in records if each[column] and test(each)]
        return sum(terms) if terms else None

    gmv, paid = total("amount"), total("amount", lambda record: record["c.paid"] == "true")
    amounts = [Fraction(record["amount"]) for record in records if record["amount"]]
    return [
        printed(gmv),
        printed(gmv and gmv / weights(bool), 6),
        printed(gmv, 6),
        printed(paid and paid / weights(lambda record: record["amount"] and record["c.paid"] == "true"), 6),
        printed(max(amounts) - min(amounts) if amounts else None),
        str(weights(lambda record: record["amount"])),
        printed(Fraction(100 * weights(lambda record: record["c.paid"] == "false"), weights(bool)), 6),
        printed(total("fee")),
        printed(gmv and gmv * 3),
        max(record["at"] for record in records),
        None,
        *(holds(city, weights(bool)) for holds in CONDITIONS.values()),
    ]


def grouped(dialect):
    parts = [part for each in MEASURES.aggregates for part in (each.argument, each.filter) if part]
    rows, columns = scanned(parts, RECORDS, handed={"fee": "double"})
    rows = [row | {"city": record["city"], "w": record["weight"]} for row, record in zip(rows, RECORDS, strict=True)]
    aggregates, operands = ["sum(w) AS records"], ["city", "CAST(w AS BIGINT) AS w"]
    for each in MEASURES.aggregates:
        argument, holds = (part and part.sql_for(dialect) for part in (each.argument, each.filter))
        operands.append(f"IF({holds or 'true'}, {argument or 1}, NULL) AS {each.name}")
        aggregates.append(f"{each.sql_for(each.name, 'w')} AS {each.name}")
    conditions = (read_on_frame(sql, option="--having", condition=True, columns=ROW) for sql in CONDITIONS)
    sqls = [each.sql_for(dialect) for each in (*(measure.text for measure in MEASURES.measures), *conditions)]
    return {"measures": Query(rows, [*columns, "city", "w"], ["city", *sqls], ("city", operands, aggregates))}


def test_both_engines_print_the_exact_digits(session):
    assert MEASURES.runs_on("sail")
    for dialect, found in on_both(session, grouped("spark"), grouped("sail")).items():
        assert [values for ddl, values in found["measures"] if ddl == "failed"] == []
        rows = {city: rest for city, *rest in zip(*(values for _, values in found["measures"]), strict=True)}
        assert rows == {record["city"]: expected(record["city"]) for record in RECORDS}, dialect


def test_an_aggregate_is_taken_once():
    found = read_measures([("a", "sum(x) + count(x)"), ("b", "AVG(x)")], columns=ROW).aggregates
    assert [(each.function, each.argument.uses[0].kind) for each in found if not each.rest_of] == [
        ("sum", "number"),
        ("count", "text"),
        # An average counts only the values that its sum can read.
        ("count", "number"),
    ]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("amount * 2", r"no column 'amount'.*as in sum\(amount\)"),
        ("count(DISTINCT a)", "use --metric"),
        ("sum(a, b)", "takes one value"),
        ("sum(*)", "takes one value"),
        ("sum(max(a))", r"max\(\) cannot be used"),
        ("median(a)", "only sum, avg, min, max and count"),
        ("sum(date(a))", "only numbers"),
        ("sum(a) FILTER (WHERE a + 1)", "not a condition"),
        ("sum(a", "is not a SQL value"),
    ],
)
def test_a_wrong_measure_is_refused_with_the_cause(sql, message):
    with pytest.raises(UsageError, match=f"^--measure m.*{message}"):
        read_measures([("m", sql)], columns=ROW)


def test_a_measure_needs_its_own_name_and_an_aggregate_needs_records():
    with pytest.raises(UsageError, match="has a column 'Records' already"):
        read_measures([("Records", "1")], columns=ROW)
    with pytest.raises(UsageError, match="has only city, records"):
        read_measures([("m", "sum(a)")], columns=ROW, has_records=False)
    with pytest.raises(UsageError, match=r"--having: no column 'town'\. The columns are: city, records"):
        read_on_frame("town = 'x'", option="--having", condition=True, columns=ROW)
