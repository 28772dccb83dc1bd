"""The columns that all logs share, and how each is made from whichever variables a log has."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.logs.addresses import bare
from uniques.formats.logs.apache_times import FORMATTED_TIME, LATER_PIECES
from uniques.formats.logs.bots import are_bots
from uniques.formats.logs.networks import Network
from uniques.formats.logs.proxies import first_untrusted, last_address
from uniques.formats.logs.spelling import respelt_clients
from uniques.values.arrays import flags, from_flags, from_numbers, lengths, matches, may_hold, without

_FORWARDED = ("http_x_forwarded_for", "proxy_add_x_forwarded_for", "x-forwarded-for", "cs(x-forwarded-for)")
# The variables that a column can come from, best first: nginx's names, then W3C's.
_SOURCES = {
    "client": ("remote_addr", "realip_remote_addr", "c-ip", *_FORWARDED),
    "time": ("time_local", "time_iso8601", FORMATTED_TIME, "msec", "date", "date-local"),
    "method": ("request_method", "request", "proxy_request", "cs-method"),
    "path": ("request", "proxy_request", "request_uri", "uri", "document_uri", "cs-uri-stem", "cs-uri"),
    "status": ("status", "sc-status", "c-status"),
    "bytes": ("body_bytes_sent", "bytes_sent", "sc-bytes"),
    "referer": ("http_referer", "cs(referer)", "cs(referrer)"),
    "agent": ("http_user_agent", "cs(user-agent)"),
    "host": ("host", "http_host", "server_name", "proxy_request", "x-host-header", "cs-host", "cs(host)"),
    "forwarded_for": _FORWARDED,
    "bot": ("http_user_agent", "cs(user-agent)"),
}
SHARED = tuple(_SOURCES)
# The second variable of a value that is written as two.
_SECOND: dict[str, tuple[str, ...]] = {
    "date": ("time",),
    "date-local": ("time-local",),
    "cs-uri-stem": ("cs-uri-query",),
}
_SECOND |= dict.fromkeys(("uri", "document_uri"), ("args", "query_string"))
_REQUEST = r"^(?P<method>[A-Za-z][A-Za-z_-]*) (?P<path>.*?)(?: HTTP/[0-9.]+)?$"
# A load balancer logs the whole URL.
_PROXY_REQUEST = (
    r"^(?P<method>[A-Za-z][A-Za-z_-]*) (?:[a-z0-9]+://(?P<host>[^/?* ]*))?(?P<path>.*?)(?: HTTP/[0-9.]+| -)?$"
)
_TRUTHS = pa.array([b"false", b"true"])


@dataclass(frozen=True)
class Recipe:
    variables: tuple[str, ...]
    # Takes the values of those variables.
    make: Callable[..., pa.Array]


def column_names(variables: Sequence[str]) -> list[str]:
    """The shared columns that these variables give, then each variable that none of those stands for."""
    recipes = {column: found for column in SHARED if (found := recipe(column, variables))}
    hidden = {name for found in recipes.values() for name in found.variables} | set(SHARED)
    return [*recipes, *(name for name in dict.fromkeys(variables) if name not in hidden)]


def recipe(column: str, variables: Collection[str], trusted: Sequence[Network] = ()) -> Recipe | None:
    """None if a log with these variables has no such column."""
    source = _first(_SOURCES.get(column, (column,)), variables)
    peer, forwarded = _first(_SOURCES["client"], variables), _first(_FORWARDED, variables)
    if column == "forwarded_for" and peer == ("remote_addr",):
        return Recipe(peer + forwarded, _list_or_header)
    if not source:
        return None
    name = source[0]
    if column == "client" and trusted:
        return Recipe(tuple(dict.fromkeys(forwarded + peer)), partial(_behind_proxies, trusted))
    if column in ("method", "path", "host") and name in ("request", "proxy_request"):
        return Recipe(source, partial(_from_request, _REQUEST if name == "request" else _PROXY_REQUEST, column))
    if column == "time" and name == FORMATTED_TIME and (pieces := [each for each in LATER_PIECES if each in variables]):
        return Recipe((name, *pieces), partial(_from_pieces, pieces))
    if column in ("time", "path") and (second := _first(_SECOND.get(name, ()), variables)):
        zone = b"Z" if name == "date" else b""
        return Recipe(source + second, _with_query if column == "path" else partial(_date_and_time, zone))
    if column == "bot":
        return Recipe(source, partial(_bot, name != "http_user_agent"))
    return Recipe(source, _MAKERS.get(column, _without_dashes))


def _first(names: Sequence[str], variables: Collection[str]) -> tuple[str, ...]:
    return tuple(name for name in names if name in variables)[:1]


def _without_dashes(values: pa.Array) -> pa.Array:
    return without(values, flags(pc.equal(values, b"-"))) if (lengths(values) == 1).any() else values


def _as_written(values: pa.Array) -> pa.Array:
    return values


def _client(values: pa.Array) -> pa.Array:
    return _without_dashes(respelt_clients(last_address(values)))


def _host(values: pa.Array) -> pa.Array:
    return _without_dashes(bare(values))


_MAKERS = {"client": _client, "host": _host, "referer": _as_written, "agent": _as_written}


def _list_or_header(peer: pa.Array, header: pa.Array | None = None) -> pa.Array:
    lists = without(peer, ~matches(peer, ",")) if may_hold(peer, b",") else pa.nulls(len(peer), pa.binary())
    return lists if header is None else pc.coalesce(lists, _without_dashes(header))


def _behind_proxies(trusted: Sequence[Network], *parts: pa.Array) -> pa.Array:
    # A peer that is left empty must still take its place at the chain's end.
    peer = pc.if_else(pc.equal(parts[-1], b""), b"-", parts[-1])
    chains = pc.binary_join_element_wise(*(_with_spaces(part.fill_null(b"")) for part in parts[:-1]), peer, b",")
    return _without_dashes(respelt_clients(first_untrusted(chains, trusted)))


def _with_spaces(values: pa.Array) -> pa.Array:
    """IIS writes a space as a plus sign, and CloudFront encodes it, sometimes twice."""
    return pc.replace_substring_regex(values, r"\+|%(?:25)?20|\\x20", " ") if may_hold(values, b"+%\\") else values


def _from_request(pattern: str, column: str, requests: pa.Array) -> pa.Array:
    encoded = requests.dictionary_encode()
    groups = pc.extract_regex(encoded.dictionary, pattern)
    found = without(groups.field(column), flags(groups.is_null()))
    return (_host if column == "host" else _without_dashes)(found).take(encoded.indices)


def _with_query(paths: pa.Array, queries: pa.Array) -> pa.Array:
    paths, queries = _without_dashes(paths), _without_dashes(pc.replace_substring_regex(queries, r"^\?", ""))
    joined = pc.binary_join_element_wise(paths, without(queries, lengths(queries) == 0), b"?")
    return pc.coalesce(joined, paths)


def _date_and_time(zone: bytes, dates: pa.Array, clocks: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(_without_dashes(dates), b"T", _without_dashes(clocks), zone, b"")


def _from_pieces(names: Sequence[str], time: pa.Array, *pieces: pa.Array) -> pa.Array:
    for name, piece in zip(names, pieces, strict=True):
        joined = pc.binary_join_element_wise(time, piece, LATER_PIECES[name].encode())
        # No other name of a zone fixes an offset.
        time = pc.if_else(from_flags(matches(piece, "^(?:UTC|GMT)$")), joined, time) if name == "time_zone" else joined
    return time


def _bot(are_escaped: bool, agents: pa.Array) -> pa.Array:
    encoded = agents.fill_null(b"").dictionary_encode()
    found = are_bots(encoded.dictionary, are_escaped)
    return _TRUTHS.take(from_numbers(found.astype(np.int8)[encoded.indices.to_numpy()]))
