"""`--geoip`, against what was put into a database and against the library's own look-up."""

import random
import sys
from ipaddress import IPv4Address, IPv6Address
from unittest import mock

import maxminddb
import mmdb_writer
import pyarrow as pa
import pytest
from netaddr import IPSet

from uniques.errors import DataError, UsageError
from uniques.formats.mmdb import PlaceFinder, check_database

CHANGCHUN = {
    "country": {"iso_code": "CN"},
    "subdivisions": [{"names": {"en": "Jilin", "zh-CN": "吉林"}}, {"names": {"en": "Smaller"}}],
    "city": {"names": {"en": "Changchun", "zh-CN": "长春"}},
}
LONDON = {"country": {"iso_code": "GB"}, "city": {"names": {"en": "London"}}}


def database(folder, records, version=6):
    writer = mmdb_writer.MMDBWriter(version, "Test", ipv4_compatible=version == 6)
    for network, record in records.items():
        writer.insert_network(IPSet([network]), record)
    writer.to_db_file(str(folder / "places.mmdb"))
    return str(folder / "places.mmdb")


def look_up(places, *addresses):
    found = places.look_up(pa.array(addresses, pa.string()))
    return list(zip(*(column.to_pylist() for column in found), strict=True))


@pytest.mark.parametrize("lang", ["zh-CN", "zh_cn", "zh"])
def test_names_are_in_the_language_or_else_in_english(tmp_path, lang):
    places = PlaceFinder(database(tmp_path, {"192.0.2.0/25": CHANGCHUN, "2001:db8::/32": LONDON}), lang)
    assert look_up(places, "192.0.2.1", "2001:db8::1") == [("CN", "吉林", "长春"), ("GB", None, "London")]


@pytest.mark.parametrize("version", [4, 6])
def test_an_address_is_found_however_it_is_written_and_nothing_else_is(tmp_path, version):
    places = PlaceFinder(database(tmp_path, {"192.0.2.0/25": CHANGCHUN}, version))
    assert set(look_up(places, "192.0.2.1:80", "::ffff:192.0.2.1", "[::ffff:c000:201]:80")) == {
        ("CN", "Jilin", "Changchun")
    }
    unknown = ("192.0.2.128", "2001:db8::1", "192.0.2", "192.0.2.256", "::北", "a.example", "北京", "1\0", "", None)
    assert look_up(places, *unknown) == [(None, None, None)] * len(unknown)
    assert look_up(places) == []


@pytest.mark.parametrize("bits", [24, 28, 32])
def test_the_walk_through_the_tree_agrees_with_the_library(tmp_path, bits):
    rng = random.Random(bits)
    networks = [f"{n}.{rng.randrange(2) * 128}.0.0/{rng.randint(9, 12)}" for n in range(1, 200)]
    networks += [f"2001:{n:x}::/33" for n in range(50)]
    with mock.patch.object(mmdb_writer.TreeWriter, "_adjust_record_size", _of_size(bits)):
        path = database(tmp_path, {network: {"city": {"names": {"en": network}}} for network in networks})
    addresses = [str(IPv4Address(rng.getrandbits(32))) for _ in range(1000)]
    addresses += [str(IPv6Address(0x2001 << 112 | rng.getrandbits(102))) for _ in range(200)]
    with maxminddb.open_database(path) as reader:
        assert reader.metadata().record_size == bits
        expected = [record and record["city"]["names"]["en"] for record in map(reader.get, addresses)]
    assert len(set(expected)) > 100
    assert [city for _, _, city in look_up(PlaceFinder(path), *addresses)] == expected


def _of_size(bits):
    def adjust(writer):
        writer.record_size, writer.data_offset = bits, bits * 2 / 8 * writer._node_counter

    return adjust


def test_a_file_that_will_not_do_is_refused_with_the_cause(tmp_path):
    check_database(database(tmp_path, {"192.0.2.0/24": LONDON}))
    with mock.patch.dict(sys.modules, maxminddb=None), pytest.raises(UsageError, match=r"pip install '\.\[geoip\]'"):
        check_database(str(tmp_path / "places.mmdb"))
    with pytest.raises(DataError, match="has no places"):
        check_database(database(tmp_path, {"192.0.2.0/24": {"autonomous_system_number": 1}}))
    with pytest.raises(UsageError, match="No such file"):
        check_database(str(tmp_path / "absent.mmdb"))
    for content in (b"", b"\x1f\x8b packed"):
        (tmp_path / "bad.mmdb").write_bytes(content)
        with pytest.raises(DataError, match="no whole"):
            check_database(str(tmp_path / "bad.mmdb"))
