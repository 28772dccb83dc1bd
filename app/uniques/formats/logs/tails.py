"""The quoted fields behind an access log's size. The line does not name them, so only their values can."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.formats.logs.variables import IP, QUOTED_TEXT
from uniques.values.arrays import Flags, flags, matches

_TAIL = (
    rf'\] +"{QUOTED_TEXT}" +\S+ +\S+ +"(?P<first>{QUOTED_TEXT})" +"(?P<second>{QUOTED_TEXT})"'
    rf'(?P<rest>(?: +"(?P<third>{QUOTED_TEXT})")?.*)'
)
_URL = r"^[a-z][a-z0-9+.-]*://"
_PRODUCT = r"^[A-Za-z][\w !-]*/v?\d"
_NOTHING = r"^-?$"
_ENDS_IN_ADDRESS = r"(?:^|[, ])(?:\d+\.\d+\.\d+\.\d+(?::\d+)?|\[?[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*(?:\]:?\d*)?)$"
# A private address with a port is the server behind a proxy, not a visitor in front of it.
_UPSTREAM = r"(?:^|[, ])(?:10|127|172\.(?:1[6-9]|2\d|3[01])|192\.168)\.[\d.]+:\d+$"


class Tails:
    """Of the lines that have two quoted fields or more."""

    def __init__(self, lines: pa.Array) -> None:
        groups = pc.extract_regex(lines, _TAIL)
        self.present = flags(groups.is_valid())
        self.first, self.second, self.third, self.rest = map(groups.field, ("first", "second", "third", "rest"))
        self.counts = 2 + pc.count_substring_regex(self.rest, f'"{QUOTED_TEXT}"').fill_null(0).to_numpy()

    def usual_count(self) -> int:
        counts = Counter(self.counts[self.present].tolist())
        return max(sorted(counts), key=counts.__getitem__, default=2)

    def are_shifted(self, count: int) -> bool:
        """Whether the first two of that many fields are something other than referer and agent."""
        which = self.present & (self.counts == count)
        sure, likely = self.signs_of_shift()
        telling = ~matches(self.second, _NOTHING) | matches(self.third, _ENDS_IN_ADDRESS)
        in_place = int((which & ~sure & ~likely & telling).sum())
        return bool((which & sure).sum() > in_place or ((which & likely).any() and not in_place))

    def signs_of_shift(self) -> tuple[Flags, Flags]:
        """Lines with an agent or a referer out of place; and lines with no agent, but text where none would be."""
        has_third, no_agent = self.counts > 2, ~matches(self.second, _PRODUCT)
        odd_first = ~matches(self.first, f"{_URL}|{_NOTHING}")
        wordy_third = matches(self.third, "^[A-Za-z]") & ~matches(self.third, _ENDS_IN_ADDRESS)
        sure = no_agent & (
            matches(self.first, _PRODUCT)
            | matches(self.rest, '"Mozilla/')
            | matches(self.second, f"^{IP}(?:, *{IP})*$")
            | (matches(self.second, _URL) & (has_third | odd_first))
        )
        likely = matches(self.second, _NOTHING) & has_third & (odd_first | wordy_third)
        return self.present & sure, self.present & likely

    def third_is_forwarded_for(self, count: int) -> bool:
        which = self.present & (self.counts == count)
        addresses = which & matches(self.third, _ENDS_IN_ADDRESS) & ~matches(self.third, _UPSTREAM)
        others = which & ~addresses & ~matches(self.rest, '^ +"-?"')
        return bool(count > 2 and addresses.sum() >= others.sum())


def look_shifted(lines: pa.Array) -> Flags:
    found: Flags = np.logical_or(*Tails(lines).signs_of_shift())
    return found
