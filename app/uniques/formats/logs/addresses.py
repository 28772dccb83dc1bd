"""IP addresses in columns: without their ports, as numbers, and within ranges."""

import socket
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.logs.networks import Network
from uniques.values.arrays import Bytes, Flags, flags, from_flags, matches, may_hold

# IPv4 addresses are kept as IPv6 ones with this start, which is also how a server on both kinds may log them.
_MAPPED = bytes(10) + b"\xff\xff"
_NO_ADDRESS = bytes(16)
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = rf"^{_OCTET}(?:\.{_OCTET}){{3}}$"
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
        """IPv6 addresses are read one by one, so give distinct values."""
        octets, texts = np.zeros((len(values), 16), np.uint8), values.cast(pa.binary())
        ipv4 = matches(texts, _IPV4)
        numbers = pc.split_pattern(texts.filter(from_flags(ipv4)), ".").flatten().cast(pa.uint8())
        octets[ipv4, 10:12], octets[ipv4, 12:] = 0xFF, numbers.to_numpy().reshape(-1, 4)
        if not ipv4.all():
            ipv6 = flags(pc.match_substring(texts, ":"))
            packed = b"".join(map(_packed, texts.filter(from_flags(ipv6)).to_pylist()))
            octets[ipv6] = np.frombuffer(packed, np.uint8).reshape(-1, 16)
        return cls(octets)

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
    try:
        return socket.inet_pton(socket.AF_INET6, value.decode().partition("%")[0])
    except (OSError, ValueError):
        return _NO_ADDRESS
