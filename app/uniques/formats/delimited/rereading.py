"""Decides, from the signs of a whole file, whether it was read right or must be read again."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from uniques.formats.delimited.styles import settled, styles_read
from uniques.formats.delimited.totals import DOUBTFUL_TOTALS, TOTALS
from uniques.formats.records import Shape


@dataclass
class Inquiry:
    """Follows one file through its readings."""

    # The fields of `Reading` that its next reading changes.
    amendments: dict[str, Any] = field(default_factory=dict)
    signs: dict[str, int] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)

    def calls_for_another_reading(self, parts: Sequence[Shape]) -> bool:
        """`parts` cover the file. Raises if it fits no style of quotes, or two."""
        signs: Counter[str] = Counter()
        for part in parts:
            signs.update(part.signs)
        if styles := styles_read(signs):
            # Where the parts guessed differently, no style has been tried on all of the file.
            style = styles[0]
            if len(styles) == 1:
                self.signs = dict(+signs) | self.signs
                for part in parts:
                    self.examples = part.examples | self.examples
                style = settled(self.signs, self.examples)
            if styles != [style]:
                self.amendments["tried_quote"] = style
                return True
        if signs[TOTALS] and signs[DOUBTFUL_TOTALS] and not self.needs_one_task:
            self.amendments["has_subtotals"] = True
            return True
        return False

    @property
    def needs_one_task(self) -> bool:
        """Subtotals are known by the sums of the rows above them."""
        return "has_subtotals" in self.amendments
