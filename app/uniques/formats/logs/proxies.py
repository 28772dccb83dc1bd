"""Finds the visitor behind proxies, in the chain of addresses that ends with the server's own peer."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.logs.addresses import Addresses, bare
from uniques.formats.logs.networks import Network
from uniques.values.arrays import Flags, from_flags, from_numbers, lengths, may_hold


def last_address(chains: pa.Array) -> pa.Array:
    return bare(pc.replace_substring_regex(chains, "^.*,[ +]*", "") if may_hold(chains, b",") else chains)


def are_within(values: pa.Array, ranges: Sequence[Network]) -> Flags:
    return _parsed(values).within(ranges)


def first_untrusted(chains: pa.Array, trusted: Sequence[Network]) -> pa.Array:
    """The right-most address that is no trusted proxy; the left-most, if all are.

    What stands left of that address may be a visitor's invention. So the search also ends at anything that is no
    address, such as `unknown`, and then gives the proxy that reported it.
    """
    encoded = chains.dictionary_encode()
    if not len(encoded.dictionary):
        return chains
    # The dash in front is no address, so it ends the search in a chain of trusted proxies.
    spaced = pc.replace_substring(encoded.dictionary, " ", ",")
    lists = pc.split_pattern(pc.binary_replace_slice(spaced, 0, 0, "-,"), ",")
    filled = lengths(lists.flatten()) > 0
    hops = bare(lists.flatten().filter(from_flags(filled)))
    edges = np.concatenate([[0], np.cumsum(filled)])[lists.offsets.to_numpy()]
    addresses = _parsed(hops)
    ends_search = np.where(addresses.within(trusted), -1, np.arange(len(hops)))
    found = np.maximum.reduceat(ends_search, edges[:-1])
    found = np.minimum(found + ~addresses.valid[found], edges[1:] - 1)
    return hops.take(from_numbers(found)).take(encoded.indices)


def _parsed(values: pa.Array) -> Addresses:
    encoded = values.fill_null(b"").dictionary_encode()
    # nginx writes `unix:` for a proxy on its own machine that comes through a socket file.
    distinct = pc.if_else(pc.equal(encoded.dictionary, b"unix:"), b"127.0.0.1", encoded.dictionary)
    return Addresses(Addresses.parse(distinct).octets[encoded.indices.to_numpy()])
