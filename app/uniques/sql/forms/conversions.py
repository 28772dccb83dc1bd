"""Changes of type inside an expression. Columns are converted by the scan; these serve what SQL has worked out."""

from uniques.sql.datatypes import DECIMAL_DDL
from uniques.sql.tree import quoted

_HALF_WIDTH = "translate(trim(#0), '０１２３４５６７８９．，－＋', '0123456789.,-+')"
# Sail reads no exponent as a decimal, so such a number goes through a double, which holds it up to 15 digits.
_PLAIN = quoted(r"^[+-]?(?:(?:[0-9]{1,26}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,8})(?:\.[0-9]*)?|\.[0-9]+)\z")
_WITH_EXPONENT = quoted(r"^[+-]?[0-9](?:\.[0-9]*)?[eE](?:-[0-9]{1,2}|\+?(?:0?[0-9]|1[0-4]))\z")


def _decimal_of_double(double: str) -> str:
    """As the double is printed, so that 0.1 stays 0.1."""
    return f"coalesce(TRY_CAST(CAST({double} AS STRING) AS {DECIMAL_DDL}), TRY_CAST({double} AS {DECIMAL_DDL}))"


_OFFSET = quoted(r"(:[0-9.]+) ?(?:Z|UTC|[+-][0-9]{2}(?::?[0-9]{2})?)\z")
# Spark would take any run of digits for a year.
_DASHED = "IF(#0 RLIKE '^[0-9]{4}([-/]|$)', replace(#0, '/', '-'), NULL)"
_AS_WRITTEN = f"TRY_CAST(regexp_replace({_DASHED}, {_OFFSET}, '$1') AS TIMESTAMP)"

FORMS = {
    "as text": "TRY_CAST(#0 AS STRING)",
    "as text(decimal)": r"regexp_replace(TRY_CAST(#0 AS STRING), '\\.?0+$', '')",
    "as boolean": "TRY_CAST(#0 AS BOOLEAN)",
    "as boolean(decimal)": "(#0 <> 0)",
    "as integer": "TRY_CAST(#0 AS BIGINT)",
    # Every decimal step is cast to the one size as it is written.
    "as decimal": "#0",
    "as decimal(boolean)": "CAST(#0 AS INT)",
    "as decimal(double)": _decimal_of_double("#0"),
    "as decimal(text)": f"CASE WHEN {_HALF_WIDTH} RLIKE {_PLAIN} "
    f"THEN TRY_CAST(replace({_HALF_WIDTH}, ',', '') AS {DECIMAL_DDL}) "
    f"WHEN #0 RLIKE {_WITH_EXPONENT} THEN {_decimal_of_double('TRY_CAST(#0 AS DOUBLE)')} END",
    "as wide": "#0",
    "as double": "TRY_CAST(#0 AS DOUBLE)",
    # Sail's own cast divides, and so can miss the nearest double.
    "as double(decimal)": "CAST(TRY_CAST(#0 AS STRING) AS DOUBLE)",
    "as double(text)": f"TRY_CAST(CASE WHEN {_HALF_WIDTH} RLIKE {_PLAIN} THEN replace({_HALF_WIDTH}, ',', '') "
    "WHEN #0 RLIKE '(?i)^[+-]?([0-9.]+e[+-]?[0-9]+|inf|infinity)$' THEN #0 END AS DOUBLE)",
    "as date": "TRY_CAST(#0 AS DATE)",
    "as timestamp": "TRY_CAST(#0 AS TIMESTAMP)",
    "as timestamp(text)": _AS_WRITTEN,
    # The second argument is the run's zone.
    "as timestamp(text, text)": f"IF(#0 RLIKE {_OFFSET}, from_utc_timestamp(TRY_CAST({_DASHED} AS TIMESTAMP), #1), "
    f"{_AS_WRITTEN})",
}
