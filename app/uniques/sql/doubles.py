"""Doubles take over from exact numbers in a record for which those have too few digits.

An exact number has 12 places. What is rounded off there could decide a comparison, or be multiplied up into the places
that are printed. So the SQL counts the places that a value needs, and past 12 works it out as Spark does on doubles.
"""

from dataclasses import replace

from uniques.sql.datatypes import BOOLEAN, DIGITS, DOUBLE, EXACT, EXACT_DDL, FLOAT, INTEGER, NULL, UNKNOWN, family, size
from uniques.sql.forms.exact import ENDLESS, PLACES, TOO_LARGE, TOO_SMALL, failure
from uniques.sql.tree import Constant, Read, Step, Typed

_ARITHMETIC = ("+", "-", "*", "negative")
_ROUNDINGS = ("round", "bround", "floor", "ceil")
# A small error in an argument can make a large one in the value of these.
_MAGNIFYING = ("*", "exact/", "%", "pmod", *_ROUNDINGS)
_CARRYING = (*_ARITHMETIC, *_MAGNIFYING, "abs", "positive", "case", "coalesce", "greatest", "least")
_COMPARISONS = ("=", "<>", "<=>", "<", "<=", ">", ">=", "between", "in")
# These take exact numbers and give none, so they can as well take doubles.
_ENDING = (*_COMPARISONS, "as double", "as float", "as boolean", "as integer", "div")
_NULL, _ZERO, _ENDLESS = Constant("NULL"), Constant("0E0", DOUBLE), Constant(str(ENDLESS), INTEGER)


def settled(node: Typed) -> Typed:
    """The same SQL, with doubles wherever rounding to 12 places could change its value."""
    if not isinstance(node, Step):
        return node
    if node.name in ("held", "in range"):
        return _checked(node)
    if node.name == "unrounded":
        return _unrounded(node.args[0])
    numbers = _exact_args(node)
    ends = node.name in _ENDING or (node.name == "cast" and (size(node.type) or (0, 0))[1] > PLACES)
    if ends or (node.name in _MAGNIFYING and _carries(node)):
        value = replace(node, args=tuple(map(_exactly, node.args)))
        rough = _on_doubles(node, node.type) if ends else _by_way_of_doubles(node)
        if any(map(_may_round, numbers)):
            value = Step("case", (_rounds(*numbers), rough, value), node.type)
        has_range = node.type in (BOOLEAN, DOUBLE) and any(map(_may_overflow, numbers))
        return Step("coalesce", (value, rough), node.type) if has_range else value
    if family(node.type) in ("list", "map", UNKNOWN):
        # Whatever is taken out of it again has only the 12 places.
        args = (held(arg, f"{node.name}()") if arg in numbers else arg for arg in node.args)
        node = replace(node, args=tuple(args))
    return replace(node, args=tuple(map(settled, node.args)))


def held(node: Typed, holder: str) -> Typed:
    """A number that is kept with 12 places. The run fails if it is too small for them, since it would pass for 0."""
    if node.type != EXACT or not _may_round(node):
        return node
    return Step("held", (node, Constant(failure(holder, TOO_SMALL, EXACT_DDL))), EXACT)


def in_range(node: Typed, holder: str) -> Typed:
    """The run fails where this overflows."""
    if not _may_overflow(node):
        return node
    return Step(
        "in range",
        (node, Constant(failure(holder, TOO_LARGE, "BIGINT" if node.type == INTEGER else EXACT_DDL))),
        node.type,
    )


def unrounded(node: Typed) -> Typed | None:
    """A double, or None if the exact value can neither be rounded nor overflow.

    It is the number itself where that has over 12 places, and else 0 or NULL. It is never NULL in an overflow.
    """
    is_needed = node.type == EXACT and (_may_round(node) or _may_overflow(node))
    return Step("unrounded", (node,), DOUBLE) if is_needed else None


def _by_way_of_doubles(step: Step) -> Step:
    # Numbers that were rounded are no whole millionths, so the shorter division serves.
    double = Step("/", tuple(map(_as_double, step.args)), DOUBLE) if step.name == "exact/" else _as_double(step)
    return Step("of double", (double,), EXACT)


def _unrounded(node: Typed) -> Typed:
    is_missing = Step("isnull", (_as_double(node, is_rough=True),), BOOLEAN)
    zero = Step("case", (is_missing, _NULL, _ZERO), DOUBLE) if _may_overflow(node) else _NULL
    return Step("case", (_rounds(node), _as_double(node), zero), DOUBLE) if _may_round(node) else zero


def _checked(step: Step) -> Typed:
    node, fail = step.args
    if step.name == "held":
        return replace(step, args=(settled(node), _rounds(node), _as_double(node), fail))
    return replace(step, args=(settled(node), _as_double(node, is_rough=True), fail))


def _exact_args(step: Step) -> list[Typed]:
    return [arg for arg in step.args if arg.type == EXACT]


def _carries(step: Step) -> bool:
    """Whether its value is exact, and is rounded wherever one of its arguments is."""
    return step.type == EXACT and step.name in _CARRYING and _kept_places(step) is None


def _kept_places(step: Step) -> Constant | None:
    """Those of a rounding, if it is sure to leave no more than we have."""
    match step:
        case Step("round" | "bround", [_]):
            return Constant("0", INTEGER)
        case Step("round" | "bround", [_, Constant(places)]) if int(places) <= PLACES:
            return Constant(str(max(int(places), 0)), INTEGER)
    return None


def _exactly(node: Typed) -> Typed:
    """With no test of its own, for where that of an outer step covers it."""
    if isinstance(node, Step) and node.name == "with rest":
        return node.args[0]
    if isinstance(node, Step) and _carries(node):
        return replace(node, args=tuple(map(_exactly, node.args)))
    return settled(node)


def _may_round(node: Typed) -> bool:
    match node:
        case Constant(digits):
            return len(digits.partition(".")[2].rstrip("0")) > PLACES
        case Step("as exact", [source]):
            _, places = size(source.type) or (0, ENDLESS)
            return family(source.type) not in (INTEGER, BOOLEAN, NULL) and places > PLACES
        case Step(name) if _carries(node):
            return name in ("*", "exact/") or any(map(_may_round, _exact_args(node)))
    return isinstance(node, Step) and node.name == "with rest"


def _may_overflow(node: Typed) -> bool:
    if not isinstance(node, Step) or node.type not in (EXACT, INTEGER):
        return False
    if node.name == "as exact" and (source := node.args[0]).type not in (INTEGER, BOOLEAN, NULL):
        digits, places = size(source.type) or (ENDLESS, 0)
        # The scan has rejected a text that is too large.
        return digits - places > 26 and not (isinstance(source, Read) and source.type == DIGITS)
    is_carried = node.name in (*_CARRYING, "as exact", "held")
    return node.name in (*_ARITHMETIC, "exact/") or (is_carried and any(map(_may_overflow, node.args)))


def _rounds(*numbers: Typed) -> Typed:
    """Whether any of them has more than 12 places. Some must be able to."""
    tests: list[Typed] = []
    for number in filter(_may_round, numbers):
        match number:
            case Step("with rest", [_, rest]):
                tests.append(Step("not", (Step("isnull", (rest,), BOOLEAN),), BOOLEAN))
            case Step(name) if _carries(number) and name not in ("*", "exact/"):
                tests.append(_rounds(*_exact_args(number)))
            case _:
                tests.append(Step(">", (_places(number), Constant(str(PLACES), INTEGER)), BOOLEAN))
    return Step("or", tuple(tests), BOOLEAN) if len(tests) > 1 else tests[0]


def _places(node: Typed) -> Typed:
    """How many a number could need, were it not rounded. It is never NULL."""
    match node:
        case Constant(digits):
            return Constant(str(len(digits.partition(".")[2].rstrip("0"))), INTEGER)
        case Step("as exact", [source]):
            is_whole = source.type in (INTEGER, BOOLEAN)
            return Constant("0", INTEGER) if is_whole else Step("places", (settled(source),), INTEGER)
        case Step("with rest", [number, rest]):
            return Step("case", (Step("isnull", (rest,), BOOLEAN), _places(number), _ENDLESS), INTEGER)
        case Step("exact/"):
            return _ENDLESS
        case Step("*", factors):
            return Step("places of product", tuple(map(_places, factors)), INTEGER)
        case Step() if _carries(node):
            each = tuple(map(_places, _exact_args(node)))
            return Step("greatest", each, INTEGER) if len(each) > 1 else each[0]
        case Step() if kept := _kept_places(node):
            return kept
    return Step("places", (settled(node),), INTEGER)


def _as_double(node: Typed, is_rough: bool = False) -> Typed:
    """The same steps on doubles. A rough one is quicker, and tells only whether there is a value."""
    match node:
        case Constant(digits, type_) if type_ in (EXACT, INTEGER):
            return Constant(f"{digits}E0", DOUBLE)
        case Step("as exact" | "held", [source, *_]) if source.type != BOOLEAN:
            return _as_double(source, is_rough)
        case Step("with rest", [number, rest]):
            return _as_double(number) if is_rough else Step("with rest", (_as_double(number), rest), DOUBLE)
        case Step(name, [number, *_], type_) if type_ == EXACT and name in _ROUNDINGS and is_rough:
            return _as_double(number, is_rough)
        case Step("floor" | "ceil", [number, *_], type_) if type_ == EXACT:
            # A double too large for an integer is whole already.
            whole = Step("as double", (_on_doubles(node, INTEGER),), DOUBLE)
            return Step("coalesce", (whole, _as_double(number)), DOUBLE)
        case Step(name, _, type_) if type_ == EXACT and name in _CARRYING:
            return _on_doubles(node, DOUBLE, is_rough)
        case Step(name, args) if name in _ARITHMETIC and {node.type, *(arg.type for arg in args)} == {INTEGER}:
            return Step(name, tuple(_as_double(arg) for arg in args), DOUBLE)
    value = settled(node)
    # As it is printed, so that 0.1 stays 0.1.
    value = Step("as text", (value,), DIGITS) if node.type == FLOAT else value
    return value if node.type == DOUBLE else Step("as double", (value,), DOUBLE)


def _on_doubles(step: Step, type_: str, is_rough: bool = False) -> Typed:
    args = tuple(_as_double(arg, is_rough) if arg.type == EXACT else settled(arg) for arg in step.args)
    return Step(("/" if is_rough else "quotient") if step.name == "exact/" else step.name, args, type_)
