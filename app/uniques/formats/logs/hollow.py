"""A shortcut for lines whose long values are in quotes, as the request, the referer and the agent usually are.

A pattern that captures is slow for every byte. So the quoted values are cut out by the places of their quotes, and the
pattern reads only the hollow line that is left: `192.0.2.1 - - [01/Mar/2025:10:00:00 +0000] "" 200 5 "" ""`.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.logs.language import Layout
from uniques.formats.logs.patterns import Patterns
from uniques.values.arrays import Flags, content, content_starts, flags, from_numbers, matches, slices


@dataclass(frozen=True)
class HollowAttempt:
    # For the whole of a hollow line, with a group for each wanted variable that has no quotes.
    pattern: str
    places: tuple[tuple[str, int], ...]
    # How many quoted values a line has, and which of them each of the other wanted variables is.
    count: int
    quoted: tuple[tuple[str, int], ...]

    @classmethod
    def of(cls, layout: Layout, wanted: Collection[str]) -> "HollowAttempt | None":
        """None unless any text may stand between each pair of the layout's quotes, and the job reads past the first."""
        patterns = Patterns(layout, wanted)
        texts = patterns.quoted_texts()
        quotes = sum(part.count('"') for part in layout.parts if isinstance(part, str))
        if layout.unless or not texts or quotes != 2 * len(texts) or patterns.last_wanted <= texts[0]:
            return None
        quoted = {name: texts.index(place) for name, place in patterns.places.items() if place in texts}
        bare = Patterns(layout, [name for name in wanted if name not in quoted], to_the_end=True)
        pattern = bare.quick()
        return cls(pattern, tuple(bare.places.items()), len(texts), tuple(quoted.items())) if pattern else None

    def run(self, lines: pa.Array) -> tuple[dict[str, pa.Array], Flags, Flags]:
        """The values, and twice which lines fit: each of those can be read in one way alone."""
        data, starts = content(lines), content_starts(lines)
        quotes = np.flatnonzero(data == ord('"'))
        firsts = np.searchsorted(quotes, np.append(starts, len(data)))
        fits = np.diff(firsts) == 2 * self.count
        escaped = quotes[data.take(quotes - 1, mode="clip") == ord("\\")]
        fits[np.searchsorted(starts, escaped, "right") - 1] = False
        if not fits.any():
            return {}, fits, fits
        # Each line's start, its quotes and its end. A line that does not fit is made empty.
        edges = np.empty((len(lines), 2 * self.count + 2), np.int64)
        edges[:, 0], edges[:, -1] = starts, np.append(starts[1:], len(data))
        edges[:, 1:-1] = quotes.take(firsts[:-1, None] + np.arange(2 * self.count), mode="clip")
        edges[:, 1:-1:2] += 1
        edges[~fits] = starts[~fits, None]

        pieces = slices(data.data, edges[:, 0::2].ravel(), edges[:, 1::2].ravel())
        each_line = from_numbers(np.arange(0, len(pieces) + 1, self.count + 1, dtype=np.int32))
        hollow = pc.binary_join(pa.ListArray.from_arrays(each_line, pieces), b"")
        values = {name: slices(data.data, edges[:, 2 * n + 1], edges[:, 2 * n + 2]) for name, n in self.quoted}
        if self.places:
            groups = pc.extract_regex(hollow, self.pattern)
            values |= {name: groups.field(f"v{place}") for name, place in self.places}
        fits &= flags(groups.is_valid()) if self.places else matches(hollow, self.pattern)
        return values, fits, fits
