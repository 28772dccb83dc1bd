"""An input's own options, which follow its name: `ali.csv?encoding=gb18030&sheet=March`. Nothing here loads Arrow."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from uniques.errors import UsageError
from uniques.formats.reading import Reading
from uniques.fs.local import local_path
from uniques.options import as_columns, flag, guess, options_of, parse
from uniques.passwords import DATABASE_SCHEME
from uniques.plan.rules import Rules

How = TypeVar("How", bound=Reading | Rules)
# Pairs of an option and its value, sorted.
Own = tuple[tuple[str, Any], ...]

_OPTIONS = options_of(Reading, Rules)
_ID_OPTIONS = ("id", "key")
# They hold for all the paths of an input, or for none.
_OF_WHOLE_INPUT = ("tz", "max_rejects")
_SWITCHES = "|".join(name for name, each in _OPTIONS.items() if each.value is None)
_NAMES = "|".join(name.replace("_", "[-_]") for name in (*_OPTIONS, *_ID_OPTIONS))
_START = re.compile(rf"\?(?=(?:{_NAMES})=|(?:{_SWITCHES})(?:&|\Z))")
# Any other `&` is part of a value, as in `sheet=R&D`.
_BETWEEN = re.compile(rf"&(?=[a-z][a-z_-]*=|(?:{_SWITCHES})(?:&|\Z))")


def without_options(path: Any) -> Any:
    return _split(path)[0]


def own_id(path: Any) -> tuple[Any, tuple[str, ...]]:
    """The path without its `id` or `key`, and the columns that this names."""
    name, pairs = _split(path)
    ids = [value for option, value in pairs if option in _ID_OPTIONS]
    if not ids:
        return path, ()
    if ids[1:] or "" in (part.strip() for part in re.split("[,，]", ids[0])):
        raise UsageError(f"{path}: give one id or key, with commas between its columns.")
    others = "&".join(f"{option}={value}" for option, value in pairs if option not in _ID_OPTIONS)
    return f"{name}?{others}" if others else name, as_columns(ids[0])


def own_options(paths: Sequence[Any]) -> tuple[Own, list[Own]]:
    """The options that all the paths have, and the others of each."""
    each = [_checked(path) for path in paths]
    shared = tuple(pair for pair in (each[0] if each else ()) if all(pair in own for own in each))
    rest = [tuple(pair for pair in own if pair not in shared) for own in each]
    for name in (name for own in rest for name, _ in own if name in _OF_WHOLE_INPUT):
        raise UsageError(f"these files are read as one input, which has one {flag(name)}. Give that in place of ?.")
    return shared, rest


def with_own(how: How, own: Own) -> How:
    """An own option takes the place of the run's, but one that repeats adds to it."""
    given = vars(how)
    values: Any = {
        name: (*given[name], *value) if _OPTIONS[name].repeats else value for name, value in own if name in given
    }
    return replace(how, **values) if values else how


def own_format(paths: Sequence[Any]) -> str | None:
    """That of the first path that names one."""
    return next((value.lower() for path in paths for name, value in _split(path)[1] if name == "format"), None)


def _split(path: Any) -> tuple[Any, list[tuple[str, str]]]:
    if not isinstance(path, str) or not (start := _START.search(path)):
        return path, []
    if re.match(DATABASE_SCHEME, path) or os.path.lexists(local_path(path)):
        return path, []
    pairs = (part.partition("=") for part in _BETWEEN.split(path[start.end() :]))
    return path[: start.start()], [(name.replace("-", "_"), value if sign else "true") for name, sign, value in pairs]


def _checked(path: Any) -> Own:
    name, pairs = _split(path)
    try:
        if pairs and not name:
            raise UsageError("the path before ? is empty.")
        given = _as_keywords(pairs)
        groups = [parse(Reading, given), parse(Rules, given)]
    except UsageError as error:
        raise error.saying(f"{path}: {error}") from None
    return tuple((each, getattr(group, each)) for each in sorted(given) for group in groups if hasattr(group, each))


def _as_keywords(pairs: Collection[tuple[str, str]]) -> Mapping[str, Any]:
    given: dict[str, Any] = {}
    for name, value in pairs:
        word = flag(name).lstrip("-")
        if name in _ID_OPTIONS:
            raise UsageError(f"an input has its own {name} only in --against and compare. Give --{name}.")
        if name == "normalize":
            raise UsageError("ids are compared in one spelling throughout a run. Give --normalize.")
        if name not in _OPTIONS:
            words = [flag(each).lstrip("-") for each in _OPTIONS if each != "normalize"]
            raise UsageError(f"an input has no option {word}.{guess(word, words)} It may have: {', '.join(words)}.")
        if _OPTIONS[name].repeats:
            given.setdefault(name, []).append(value)
        elif name in given:
            raise UsageError(f"{word} is given twice. Give it once.")
        elif _OPTIONS[name].value is None:
            if value.lower() not in ("true", "yes", "1", "false", "no", "0"):
                raise UsageError(f"{word} is true or false.")
            given[name] = value.lower() in ("true", "yes", "1")
        else:
            given[name] = value
    return given
