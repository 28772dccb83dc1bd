"""Numbers. Sail sizes decimals by other rules than Spark, cuts a quotient short, and fails where Spark rounds."""

from uniques.sql.datatypes import DECIMAL, EXACT_DDL, family, size
from uniques.sql.decimals import MOST_DIGITS, holding_all
from uniques.sql.forms.exact import DIVIDEND, DIVISOR, sized, unless_small, whole_quotient
from uniques.sql.forms.guards import NOT_ZERO, ROOMY
from uniques.sql.tree import Step, spell_call

_ON_EQUAL_SIZES = ("=", "<>", "<=>", "<", "<=", ">", ">=", "between", "in", "case", "coalesce", "greatest", "least")
ON_TWO_DECIMALS = (*_ON_EQUAL_SIZES, "+", "-", "*", "/", "%")


def on_decimals(step: Step) -> str | None:
    """The form of a call on several of Spark's decimals. None if it is no such call, or Sail has too few digits."""
    types = [arg.type for arg in step.args if family(arg.type) == DECIMAL]
    if step.name not in ON_TWO_DECIMALS or not types or not (common := size(holding_all(types))):
        return None
    if step.name in _ON_EQUAL_SIZES:
        args = [sized(f"#{n}", *common) if family(arg.type) == DECIMAL else f"#{n}" for n, arg in enumerate(step.args)]
        return spell_call(step.name, args)
    sizes, result = [found for type_ in types if (found := size(type_))], size(step.type)
    if len(sizes) != 2 or not result:
        return None
    (digits, places), (other_digits, other_places) = sizes
    # Sail gives a quotient four places more than its dividend, and one more than Spark's is needed to round.
    widened = max(places, result[1] - 3)
    form, needed = {
        "*": ("(#0 * #1)", digits + other_digits),
        "/": (
            f"({sized('#0', digits - places + widened, widened)} / {NOT_ZERO})",
            digits - places + widened + 4 + other_places,
        ),
        "%": (f"(#0 % {NOT_ZERO})", common[0]),
    }.get(step.name, (f"(#0 {step.name} #1)", common[0] + 1))
    return form if needed <= MOST_DIGITS else None


def _as_exact(is_short: str) -> str:
    """Sail reads text as a decimal slowly, and with no exponent. Most numbers are whole millionths in a double."""
    double = "TRY_CAST(#0 AS DOUBLE)"
    millionths, printed = f"rint({double} * 1e6)", f"CAST({double} AS STRING)"
    sign, figures = f"IF({double} < 0, '-', '')", f"regexp_replace({printed}, '[-.]|e.*', '')"
    large = f"concat({sign}, rpad({figures}, TRY_CAST(split_part({printed}, 'e', 2) AS INT) + 1, '0'))"
    texts = ("CAST(#0 AS STRING)", printed, f"IF(abs({double}) BETWEEN 1e16 AND 1e26, {large}, NULL)", double)
    slow = f"coalesce({', '.join(f'TRY_CAST({text} AS {EXACT_DDL})' for text in texts)})"
    quick = sized(f"CAST(TRY_CAST({millionths} AS BIGINT) AS DECIMAL(19,0)) * 0.000001", 38, 12)
    return f"IF({is_short}abs({double}) < 1e9 AND {millionths} / 1e6 = {double}, {quick}, {slow})"


# The JVM rounds a double as it is printed, and Sail as it is stored: 0.285 is stored as 0.28499….
_ROUNDED_AS_PRINTED = f"TRY_CAST(round({sized('CAST(#0 AS STRING)', 38, 22)}, #1) AS STRING)"
# Sail takes a NaN with a minus sign, which infinity less infinity is, for the least number.
_NAN = "CAST('NaN' AS DOUBLE)"
_ROUNDED = f"IF(abs(#0) < 1e15, coalesce(CAST({_ROUNDED_AS_PRINTED} AS DOUBLE), round(#0, #1)), #0)"

FORMS = {
    "as exact(digits)": _as_exact("length(CAST(#0 AS STRING)) <= 15 AND "),
    "as exact(double)": unless_small(_as_exact("")),
    # The JVM casts a double as it is printed.
    "cast(double, unknown)": f"coalesce(TRY_CAST(CAST(#0 AS STRING) AS #1), TRY_CAST({_as_exact('')} AS #1))",
    # Slower on each value, but short, for where another form repeats it. Sail is slow to plan long SQL.
    "as exact briefly": f"coalesce({sized('CAST(#0 AS STRING)', 38, 12)}, {sized('#0', 38, 12)})",
    # Sail's own cast divides, and so can miss the nearest double.
    **{f"as double({type_})": "CAST(TRY_CAST(#0 AS STRING) AS DOUBLE)" for type_ in ("exact", "decimal")},
    **{f"as boolean({type_})": "(#0 <> 0)" for type_ in ("exact", "decimal")},
    "as exact(boolean)": "CAST(#0 AS INT)",
    "positive": "#0",
    "negative(decimal)": "(CAST(0 AS DECIMAL(1,0)) - #0)",
    "div(exact, exact)": f"TRY_CAST({whole_quotient(DIVIDEND, DIVISOR)} AS BIGINT)",
    "div(integer, integer)": f"TRY_CAST({whole_quotient(ROOMY, 'nullif(' + sized('#1', 20, 0) + ', 0)')} AS BIGINT)",
    "/(integer, integer)": f"(CAST(#0 AS DOUBLE) / CAST({NOT_ZERO} AS DOUBLE))",
    "%(integer, integer)": f"(#0 % IF(#1 = -1, 1, {NOT_ZERO}))",
    **{f"{sign}(double, double)": f"nanvl(#0 {sign} #1, {_NAN})" for sign in "+-*"},
    **{f"{sign}(double, double)": f"nanvl(#0 {sign} {NOT_ZERO}, {_NAN})" for sign in "/%"},
    "negative(double)": f"nanvl(0e0 - #0, {_NAN})",
    "round(double, integer)": _ROUNDED,
    "round(double)": _ROUNDED.replace("#1", "0"),
}
