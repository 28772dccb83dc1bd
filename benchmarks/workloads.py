"""Seeded inputs shaped like the real files: `python benchmarks/workloads.py KIND ROWS FOLDER`."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

STANDARD_ROWS = {
    "track": 4_000_000,
    "comments": 5_000_000,
    "products": 15_000_000,
    "visits": 30_000_000,
    "citations": 16_500_000,
}
_AROUND = {
    "comments": (b'<?xml version="1.0" encoding="utf-8"?>\n<comments>\n', b"</comments>\n"),
    "citations": (b'"CITING","CITED"\n', b""),
}
_CHUNK_ROWS = 100_000


@dataclass(frozen=True)
class Workload:
    kind: str
    rows: int
    files: int = 8
    # The share of visitors who live in the largest city, in percent.
    largest_city: int = 25

    def folder(self, cache: Path) -> Path:
        """Written on first use."""
        folder = cache / f"{self.kind}-{self.rows}-{self.files}-{self.largest_city}"
        if not folder.exists():
            draft = folder.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            self.write(draft)
            draft.rename(folder)
        return folder

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        rng, (head, tail) = np.random.default_rng(7), _AROUND.get(self.kind, (b"", b""))
        for part in range(self.files):
            first, end = (self.rows * number // self.files for number in (part, part + 1))
            with (folder / f"part{part:04d}.{'xml' if self.kind == 'comments' else 'txt'}").open("wb") as file:
                file.write(head)
                for start in range(first, end, _CHUNK_ROWS):
                    lines = _join(_KINDS[self.kind](self, np.arange(start, min(end, start + _CHUNK_ROWS)), rng), "\n")
                    file.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])
                file.write(tail)


def _join(*pieces: Any, sep: str = "") -> pa.Array:
    texts = (pa.array(piece).cast(pa.string()) if isinstance(piece, np.ndarray) else piece for piece in pieces)
    return pc.binary_join_element_wise(*texts, sep)


def _padded(numbers: Any, width: int) -> pa.Array:
    return pc.ascii_lpad(_join(numbers), width, "0")


def _guids(visitors: Any) -> pa.Array:
    """A UUID that looks random and is the same for each visitor."""
    halves = visitors.astype(np.uint64)[:, None] * np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
    digits = np.frombuffer((halves ^ halves >> np.uint64(29)).tobytes().hex().upper().encode(), np.uint8)
    dashed = np.ascontiguousarray(np.insert(digits.reshape(-1, 32), [8, 12, 16, 20], ord("-"), axis=1))
    return pa.array(dashed.view("S36").ravel()).cast(pa.string())


def _track(workload: Workload, row: Any, rng: np.random.Generator) -> pa.Array:
    """86 fields and about 630 bytes; three views a visitor over 28 days; one guid in 200 is blank."""
    visitor = rng.integers(max(1, workload.rows // 3), size=len(row))
    city = np.where(visitor % 100 < workload.largest_city, 1, visitor % 331)
    day, hour, minute = (_padded(part, 2) for part in (1 + row * 28 // workload.rows, row % 24, row % 60))
    item = rng.integers(10**7, size=len(row))
    fields = {
        1: 120_000_000_000_000_000 + row,
        2: _join("https://store.example/goods/", item, "?from=", row, "&slot=", visitor, "&tag=ab12" * 12),
        3: _join("https://find.example/q/%E8%8B%B9%E6%9E%9C?page=", row, "&sort=price" * 6),
        5: "3",
        6: pc.if_else(row % 200 == 0, "", _guids(visitor)),
        11: _padded(visitor, 32),
        14: _join("198.18", visitor % 256, row % 256, sep="."),
        18: _join("2015-08-", day, " ", hour, ":", minute, ":00"),
        24: city % 31,
        25: city,
        30: "Mozilla/5.0 (X11; Linux x86_64; rv:40.0) Gecko/20100101 Firefox/40.0 Shopping/7.3.1 NetType/WIFI zh-CN",
        31: "Linux",
        38: "广东省",
        42: "深圳市",
        86: "1440000000000",
    }
    return _join(*(fields.get(position, "") for position in range(1, 87)), sep="\t")


def _comments(workload: Workload, row: Any, rng: np.random.Generator) -> pa.Array:
    """A few users write most comments; one in 50 has no user."""
    sentence = "A &quot;set&quot; keeps each value once, so its size is the answer; it&apos;s quick on small files. "
    user = (rng.random(len(row)) ** 3 * workload.rows / 8).astype(np.int64)
    author = pc.if_else(row % 50 == 0, 'UserDisplayName="guest"', _join('UserId="', user, '"'))
    start = _join('  <row Id="', row, '" PostId="', row // 3, '" Score="0" Text="')
    end = _join(
        '" CreationDate="2013-05-0', 1 + row % 9, 'T08:09:10.111" ', author, ' ContentLicense="CC BY-SA 4.0" />'
    )
    return _join(start, pc.if_else(row % 2 == 0, sentence, sentence * 2), end)


def _products(_: Workload, row: Any, rng: np.random.Generator) -> pa.Array:
    """31 provinces, each with some hundred products."""
    province, cents = rng.integers(31, size=len(row)), rng.integers(2000, size=len(row))
    product, price = _join("水果", rng.integers(40 + 9 * province)), _join(cents // 100, ".", _padded(cents % 100, 2))
    date, market = _join("2014/1/", rng.integers(1, 29, len(row))), _join("第", province, "果蔬批发交易市场")
    return _join(product, price, date, market, _join("省", province), _join("市", province), sep="\t")


def _visits(workload: Workload, row: Any, rng: np.random.Generator) -> pa.Array:
    """Each line occurs three times on average."""
    visit = rng.integers(max(1, workload.rows // 3), size=len(row))
    return _join("2014-10-", 1 + visit % 28, " ", _join("10", visit >> 16, visit >> 8 & 255, visit & 255, sep="."))


def _citations(workload: Workload, row: Any, rng: np.random.Generator) -> pa.Array:
    """Each patent cites eight, and is cited five times on average."""
    return _join(4_000_000 + row // 8, 1_000_000 + rng.integers(max(1, workload.rows // 5), size=len(row)), sep=",")


_KINDS: dict[str, Callable[[Workload, Any, np.random.Generator], pa.Array]] = {
    "track": _track,
    "comments": _comments,
    "products": _products,
    "visits": _visits,
    "citations": _citations,
}

if __name__ == "__main__":
    Workload(sys.argv[1], int(sys.argv[2])).write(Path(sys.argv[3]))
