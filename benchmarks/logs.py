"""Daily visitors from a seeded access log, beside GoAccess. Nothing else should run on the machine while it times.

Needs `goaccess` on the PATH, and `pip install maxminddb mmdb_writer`. Every run's answer is checked against the
numbers that the log was made from.
"""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from measure import Contender, compare, process
from mmdb_writer import MMDBWriter
from netaddr import IPSet

COMBINED = (
    '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"'
)
OTHER_PANELS = (
    "REQUESTS REQUESTS_STATIC NOT_FOUND HOSTS OS BROWSERS VISIT_TIMES VIRTUAL_HOSTS REFERRERS REFERRING_SITES "
    "KEYPHRASES STATUS_CODES REMOTE_USER CACHE_STATUS GEO_LOCATION ASN MIME_TYPE TLS_TYPE"
).split()
DAYS, CITIES, NETWORKS, AGENTS, LINES_A_VISITOR = 7, 2000, 1 << 14, 5000, 10
# Each visitor has one address, in 32.0.0.0/6, and one agent. So GoAccess, which counts pairs of them, agrees.
FIRST_ADDRESS, ADDRESS_BITS, NETWORK_BITS = 32 << 24, 26, 12
_CHUNK_LINES = 100_000


def workload(cache: Path, lines: int) -> Path:
    """Written on first use: the log, a database of places, and the right answers."""
    folder = cache / f"access-{lines}"
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        (draft / "log").mkdir(parents=True)
        # The same log under another name, for the contender that asks another question.
        (draft / "same-log").symlink_to("log")
        write_log(draft, lines)
        write_places(draft / "places.mmdb")
        draft.rename(folder)
    return folder


def write_log(folder: Path, lines: int) -> None:
    """Visitors come in no order, some far more often than others. One agent in ten is a crawler's."""
    rng, row = np.random.default_rng(7), np.arange(lines)
    visitors = (max(1, lines // LINES_A_VISITOR) * rng.random(lines) ** 2).astype(np.int64)
    seconds, addresses, agents = row * DAYS * 86_400 // lines, visitors * 0x9E3779B1 % (1 << ADDRESS_BITS), _agents()
    with (folder / "log" / "access.log").open("wb") as file:
        for start in range(0, lines, _CHUNK_LINES):
            part = slice(start, start + _CHUNK_LINES)
            text = _lines(FIRST_ADDRESS + addresses[part], seconds[part], agents.take(visitors[part] % AGENTS), rng)
            file.write(text.buffers()[2][: pc.sum(pc.binary_length(text)).as_py()])
    visits = pa.table(
        {
            "day": pa.array([f"2025-03-{day + 1:02d}" for day in range(DAYS)]).take(seconds // 86_400),
            "city": pa.array(map(_city, range(NETWORKS))).take(addresses >> NETWORK_BITS),
            "visitor": visitors,
        }
    )
    (folder / "by-day.tsv").write_text(_answer(visits, "day"))
    (folder / "by-city.tsv").write_text(_answer(visits.filter(visitors % AGENTS % 10 != 9), "day", "city"))


def _agents() -> pa.Array:
    browser = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{} Safari/537.36"
    crawler = "Mozilla/5.0 (compatible; Googlebot/{}; +http://www.google.com/bot.html)"
    return pa.array((crawler if n % 10 == 9 else browser).format(f"{100 + n % 30}.0.{n}.0") for n in range(AGENTS))


def _lines(addresses: Any, seconds: Any, agents: pa.Array, rng: np.random.Generator) -> pa.Array:
    count = len(addresses)
    client = _join(*(addresses >> shift & 255 for shift in (24, 16, 8, 0)), sep=".")
    day, hour, minute, second = (
        pc.ascii_lpad(_join(part), 2, "0")
        for part in (1 + seconds // 86_400, seconds // 3600 % 24, seconds // 60 % 60, seconds % 60)
    )
    time = _join(day, "/Mar/2025:", hour, ":", minute, ":", second, " +0000")
    request = _join("GET /goods/", rng.integers(10**5, size=count), "/details?tab=reviews HTTP/1.1")
    referer = pc.if_else(rng.random(count) < 0.4, "-", _join("https://store.example/list?page=", addresses % 100))
    status, size = rng.choice([200, 304, 404], count, p=[0.9, 0.07, 0.03]), rng.integers(10**5, size=count)
    return _join(client, " - - [", time, '] "', request, '" ', status, " ", size, ' "', referer, '" "', agents, '"\n')


def _join(*pieces: Any, sep: str = "") -> pa.Array:
    texts = (pa.array(piece).cast(pa.string()) if isinstance(piece, np.ndarray) else piece for piece in pieces)
    return pc.binary_join_element_wise(*texts, sep)


def _answer(visits: pa.Table, *groups: str) -> str:
    counts = visits.group_by(list(groups)).aggregate([("visitor", "count_distinct"), ("visitor", "count")])
    columns = (counts[name].to_pylist() for name in (*groups, "visitor_count_distinct", "visitor_count"))
    return "".join("\t".join(map(str, row)) + "\n" for row in sorted(zip(*columns, strict=True)))


def _city(network: int) -> str:
    return f"City {network % CITIES:04d}"


def write_places(path: Path) -> None:
    """Records are as large as GeoLite2's, with names in eight languages."""

    def named(name: str) -> dict[str, Any]:
        return {"names": dict.fromkeys(("de", "en", "es", "fr", "ja", "pt-BR", "ru", "zh-CN"), name)}

    writer = MMDBWriter(6, "Benchmark-City", ipv4_compatible=True)
    for city in range(CITIES):
        firsts = (FIRST_ADDRESS + (network << NETWORK_BITS) for network in range(city, NETWORKS, CITIES))
        ranges = IPSet(f"{'.'.join(map(str, first.to_bytes(4, 'big')))}/{32 - NETWORK_BITS}" for first in firsts)
        country = {"iso_code": "AQ", **named("Country")}
        record = {"city": named(_city(city)), "subdivisions": [named(f"Province {city % 50}")], "country": country}
        writer.insert_network(ranges, {**record, "continent": named("Continent"), "registered_country": country})
    writer.to_db_file(str(path))


def goaccess(log: Path) -> Callable[[Path], int]:
    options = ["--no-global-config", "--no-progress", "--log-format=COMBINED", "--4xx-to-unique-count"]
    options += [f"--ignore-panel={panel}" for panel in OTHER_PANELS]
    timed = process(lambda target: ["goaccess", log, *options, "-o", target / "report.json"])

    def run(target: Path) -> int:
        target.mkdir()
        peak = timed(target)
        days = json.loads((target / "report.json").read_text())["visitors"]["data"]
        rows = sorted((day["data"], day["visitors"]["count"], day["hits"]["count"]) for day in days)
        (target / "part-0").write_text("".join(f"{d[:4]}-{d[4:6]}-{d[6:]}\t{ids}\t{n}\n" for d, ids, n in rows))
        return peak

    return run


def ours(log: Path, *options: object) -> Callable[[Path], int]:
    command = [sys.executable, "-m", "uniques", "count", log, "--id", "client", "--every", "day", *options]
    return process(lambda target: [*command, "-o", target])


def checked(run: Callable[[Path], int], source: Path, answer: Path) -> Contender:
    def run_and_check(target: Path) -> int:
        peak = run(target)
        if "".join(part.read_text() for part in sorted(target.glob("part-*"))) != answer.read_text():
            raise SystemExit(f"an answer differs from {answer}")
        return peak

    return Contender(run_and_check, source)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--lines", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=Path(".cache/workloads"), help="holds the input: 2.4 GB")
    given = parser.parse_args()
    os.environ.pop("UNIQUES_ENGINE", None)
    folder = workload(given.cache.absolute(), given.lines)
    log, by_day = folder / "log" / "access.log", (folder / "log", folder / "by-day.tsv")
    by_city = ("--where", "NOT bot", "--geoip", folder / "places.mmdb", "--by", "city")
    contenders = {
        "uniques": checked(ours(log), *by_day),
        "GoAccess": checked(goaccess(log), *by_day),
        "with --log-format": checked(ours(log, "--log-format", COMBINED), *by_day),
        "by city, NOT bot": checked(ours(log, *by_city), folder / "same-log", folder / "by-city.tsv"),
    }
    figures = compare(contenders, given.rounds)
    print(f"daily visitors in {given.lines:,} lines (median of {given.rounds})")
    for name, found in figures.items():
        ratio = found.seconds / figures["uniques"].seconds
        print(f"  {name:24}{found.seconds:7.1f} s{ratio:7.2f} x{found.peak_gib:6.2f} GiB")


if __name__ == "__main__":
    main()
