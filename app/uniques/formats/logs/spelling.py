"""One client has one spelling, whichever kind of socket it came through."""

import pyarrow as pa
import pyarrow.compute as pc

from uniques.values.arrays import may_hold

# A server that listens on IPv6 and IPv4 with one socket logs 192.0.2.1 as ::ffff:192.0.2.1.
# The group is the IPv4 address. Arrow, Python and Spark read this pattern alike.
MAPPED_IPV4 = r"^(?:::|(?:0{1,4}:){5})[fF]{4}:([0-9]{1,3}(?:\.[0-9]{1,3}){3})$"


def respelt_clients(clients: pa.Array) -> pa.Array:
    """Text or bytes without ports, as the column `client` spells them."""
    return pc.replace_substring_regex(clients, MAPPED_IPV4, r"\1") if may_hold(clients, b"fF") else clients
