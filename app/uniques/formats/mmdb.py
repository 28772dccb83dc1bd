"""The country, province and city of addresses, from a MaxMind DB file."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from ipaddress import ip_address
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from uniques.errors import DataError, UsageError
from uniques.formats.logs.addresses import Addresses, bare
from uniques.values.arrays import Bytes, Ints, from_numbers

Place = tuple[str | None, str | None, str | None]
_NOWHERE: Place = (None, None, None)
_SAMPLED_RECORDS = 1000


class PlaceFinder:
    def __init__(self, path: str, lang: str | None = None) -> None:
        self.path, self.lang = path, (lang or "en").lower().replace("_", "-")
        self._known: dict[int, Place] = {}

    def look_up(self, addresses: pa.Array) -> list[pa.Array]:
        """The country, province and city for each trimmed text. They are null where the database has none."""
        encoded = addresses.dictionary_encode()
        distinct = Addresses.parse(bare(encoded.dictionary))
        with _faults_named(self.path):
            leaves, first, index = np.unique(self._tree.leaves(distinct), return_index=True, return_inverse=True)
            found = [
                self._known.get(leaf) or self._read(leaf, distinct.octets[row])
                for leaf, row in zip(leaves.tolist(), first.tolist(), strict=True)
            ]
        rows = from_numbers(index).take(encoded.indices)
        return [pa.array([place[part] for place in found], pa.string()).take(rows) for part in range(len(_NOWHERE))]

    @cached_property
    def _reader(self) -> Any:
        return _library().open_database(self.path)

    @cached_property
    def _tree(self) -> "_SearchTree":
        return _SearchTree(self.path, self._reader.metadata())

    def _read(self, leaf: int, octets: Bytes) -> Place:
        if leaf == self._tree.node_count:
            return _NOWHERE
        address = ip_address(octets.tobytes())
        self._known[leaf] = _place(self._reader.get(getattr(address, "ipv4_mapped", None) or address), self.lang)
        return self._known[leaf]


class _SearchTree:
    """Finds which addresses share a record, for a whole column at once.

    The library takes some microseconds to decode a record, so it is asked once for each record and not for each
    address. The file starts with a binary tree over an address's bits. A node is two numbers: below `node_count` they
    are nodes, above it records, and `node_count` itself means that there is none.
    """

    def __init__(self, path: str, metadata: Any) -> None:
        self.node_count: int = metadata.node_count
        self.record_bits: int = metadata.record_size
        self.has_ipv6: bool = metadata.ip_version == 6
        node_bytes, file = self.record_bits // 4, np.memmap(path, mode="r")
        # Four bytes from any place. A node's numbers are in its first four and its last four.
        self.node_bytes, self.words = node_bytes, np.ndarray(self.node_count * node_bytes - 3, ">u4", file, 0, 1)
        # IPv4 addresses lie below 96 zero bits. Their first two bytes are walked once, for all.
        root = self._walk(np.zeros(1, np.int64), np.zeros((1, 12 * self.has_ipv6), np.uint8))
        starts = np.arange(1 << 16, dtype=">u2").view(np.uint8).reshape(-1, 2)
        self.after_two_bytes = self._walk(root.repeat(len(starts)), starts)

    def leaves(self, addresses: Addresses) -> Ints:
        found = np.full(len(addresses.octets), self.node_count)
        ipv4 = addresses.is_ipv4
        octets = addresses.octets[ipv4, 12:]
        found[ipv4] = self._walk(self.after_two_bytes[octets[:, 0].astype(np.int64) << 8 | octets[:, 1]], octets[:, 2:])
        if self.has_ipv6:
            ipv6 = addresses.valid & ~ipv4
            octets = addresses.octets[ipv6]
            found[ipv6] = self._walk(np.zeros(len(octets), np.int64), octets)
        return found

    def _walk(self, nodes: Ints, octets: Bytes) -> Ints:
        """Takes each node down by the bits of its row, in place."""
        inner = np.arange(len(nodes))
        for bits in np.unpackbits(octets, axis=1).T:
            if not len(inner := inner[nodes[inner] < self.node_count]):
                break
            is_right = bits[inner].astype(np.int64)
            word = self.words[nodes[inner] * self.node_bytes + is_right * (self.node_bytes - 4)].astype(np.int64)
            # With 28 bits, the highest four of the left number come after the other 24.
            left = word >> 8 | (word & 0xF0) << 20 if self.record_bits == 28 else word >> (32 - self.record_bits)
            nodes[inner] = np.where(is_right, word & ((1 << self.record_bits) - 1), left)
        return nodes


def check_database(path: str) -> None:
    """Fails with the cause, before any task starts, unless the file is a database of places."""
    with _faults_named(path), _library().open_database(path) as reader:
        kind = reader.metadata().database_type
        if not any(_place(record, "en") != _NOWHERE for _, record in islice(reader, _SAMPLED_RECORDS)):
            raise DataError(
                f"--geoip {path}: this database ({kind}) has no places in GeoIP2's layout. "
                "Give a City or Country database, such as GeoLite2-City.mmdb or DB-IP's."
            )


def _place(record: Any, lang: str) -> Place:
    def part(*keys: str | int) -> Any:
        found = record
        try:
            for key in keys:
                found = found[key]
        except (LookupError, TypeError):
            return None
        return found

    def name(*keys: str | int) -> str | None:
        names = {code.lower(): text for code, text in (part(*keys, "names") or {}).items()}
        same_language = (text for code, text in sorted(names.items()) if code.split("-")[0] == lang)
        found: str | None = names.get(lang) or next(same_language, None) or names.get("en")
        return found

    return part("country", "iso_code"), name("subdivisions", 0), name("city")


def _library() -> Any:
    try:
        import maxminddb  # noqa: PLC0415 - it is an extra
    except ImportError:
        raise UsageError("--geoip needs maxminddb. In the project's folder, run: pip install '.[geoip]'") from None
    return maxminddb


@contextmanager
def _faults_named(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"--geoip {path}: {error.strerror or 'it cannot be read'}.") from None
    except (_library().InvalidDatabaseError, ValueError) as error:
        raise DataError(
            f"--geoip {path}: it is no whole .mmdb database. Unpack it if it is an archive, or download it again."
        ) from error
