"""Work in threads of this process that stops soon after a failure or a signal."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from typing import TypeVar

Item = TypeVar("Item")


def in_threads(works: Sequence[Iterator[Item]], threads: int) -> list[Item]:
    """All that the iterators give, in their order. Each can be stopped between two items."""
    stop = threading.Event()

    def drained(work: Iterator[Item]) -> list[Item]:
        try:
            return list(takewhile(lambda _: not stop.is_set(), work))
        except BaseException:
            stop.set()
            raise

    pool = ThreadPoolExecutor(threads)
    try:
        return [item for items in pool.map(drained, works) for item in items]
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
