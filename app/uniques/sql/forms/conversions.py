"""Changes of type. The scan checks and tidies a column's text; that of a function is checked here."""

from uniques.sql.datatypes import EXACT_DDL
from uniques.sql.forms.exact import unless_small
from uniques.sql.tree import quoted

_HALF_WIDTH = "translate(trim(#0), '０１２３４５６７８９．，－＋', '0123456789.,-+')"
_NUMBER = quoted(
    r"(?i)^[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]{1,3})?"
    r"|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,8}(?:\.[0-9]*)?|inf|infinity)\z"
)
_OFFSET = quoted(r"(:[0-9.]+) ?(?:Z|UTC|[+-][0-9]{2}(?::?[0-9]{2})?)\z")
# Spark would take any run of digits for a year.
_DASHED = "IF(#0 RLIKE '^[0-9]{4}([-/]|$)', replace(#0, '/', '-'), NULL)"
_AS_WRITTEN = f"TRY_CAST(regexp_replace({_DASHED}, {_OFFSET}, '$1') AS TIMESTAMP)"
_INSTANT = f"TRY_CAST(IF(#0 RLIKE {_OFFSET}, {_DASHED}, NULL) AS TIMESTAMP)"

FORMS = {
    "as text": "TRY_CAST(#0 AS STRING)",
    "as text(exact)": r"regexp_replace(TRY_CAST(#0 AS STRING), '\\.?0+$', '')",
    "as boolean": "TRY_CAST(#0 AS BOOLEAN)",
    "as integer": "TRY_CAST(#0 AS BIGINT)",
    "as digits": f"IF({_HALF_WIDTH} RLIKE {_NUMBER}, replace({_HALF_WIDTH}, ',', ''), NULL)",
    "as decimal": "#0",
    "as exact": f"TRY_CAST(#0 AS {EXACT_DDL})",
    "as exact(double)": unless_small(f"TRY_CAST(#0 AS {EXACT_DDL})"),
    # As it is printed, so that 0.1 stays 0.1.
    "as exact(float)": f"TRY_CAST(CAST(#0 AS STRING) AS {EXACT_DDL})",
    "as float": "TRY_CAST(#0 AS FLOAT)",
    "as double": "TRY_CAST(#0 AS DOUBLE)",
    "as date": "TRY_CAST(#0 AS DATE)",
    "as timestamp": "TRY_CAST(#0 AS TIMESTAMP)",
    "as timestamp(text)": _AS_WRITTEN,
    # The second argument is the run's zone.
    "as timestamp(text, text)": f"coalesce(from_utc_timestamp({_INSTANT}, #1), {_AS_WRITTEN})",
    "as instant": _INSTANT,
}
