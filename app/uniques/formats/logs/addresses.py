"""IP addresses in columns: without their ports, as numbers, and within ranges."""

import socket
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.logs.networks import Network
from uniques.values.arrays import Bytes, Flags, may_hold

# IPv4 addresses are kept as IPv6 ones with this start, which is also how a server on both kinds may log them.
_MAPPED = bytes(10) + b"\xff\xff"
_NO_ADDRESS = bytes(16)
# Without brackets, the end of an IPv6 address is a port only if it is too long, or one group too many.
_WITH_PORT = r"^(?:\[([^\]]*)\](?::\d*)?|([^:]+):\d+|(.*:.*):\d{5}|((?:[^:]+:){7}[^:]+|.*:[\d.]+\.\d+):\d+)$"


def bare(values: pa.Array) -> pa.Array:
    """Addresses or host names without port and brackets."""
    if not may_hold(values, b":["):
        return values
    encoded = values.dictionary_encode()
    return pc.replace_substring_regex(encoded.dictionary, _WITH_PORT, r"\1\2\3\4").take(encoded.indices)


@dataclass(frozen=True)
class Addresses:
    """Sixteen bytes for each value, all zero where it is no address."""

    octets: Bytes

    @classmethod
    def parse(cls, values: pa.Array) -> "Addresses":
        """The cost is for each value, so give distinct ones."""
        packed = b"".join(map(_packed, values.cast(pa.binary()).fill_null(b"").to_pylist()))
        return cls(np.frombuffer(packed, np.uint8).reshape(-1, 16))

    @property
    def valid(self) -> Flags:
        halves = self.octets.view(">u8")
        found: Flags = (halves[:, 0] | halves[:, 1]) != 0
        return found

    @property
    def is_ipv4(self) -> Flags:
        halves = self.octets.view(">u8")
        found: Flags = (halves[:, 0] == 0) & (halves[:, 1] >> np.uint64(32) == 0xFFFF)
        return found

    def within(self, ranges: Sequence[Network]) -> Flags:
        high, low = self.octets.view(">u8").astype(np.uint64).T
        found = np.zeros(len(high), bool)
        for network in ranges:
            first = np.frombuffer((_MAPPED + network.network_address.packed)[-16:], ">u8")
            mask = np.frombuffer(network.netmask.packed.rjust(16, b"\xff"), ">u8")
            found |= (high & mask[0] == first[0]) & (low & mask[1] == first[1])
        return found & self.valid


def _packed(value: bytes) -> bytes:
    text = value.decode("latin-1")
    try:
        if ":" in text:
            return socket.inet_pton(socket.AF_INET6, text.partition("%")[0])
        return _MAPPED + socket.inet_pton(socket.AF_INET, text)
    except (OSError, ValueError):
        return _NO_ADDRESS
