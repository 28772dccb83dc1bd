"""Which agents are crawlers or tools, by the list of the crawler-user-agents project."""

import json
import os
from functools import cache
from importlib.util import find_spec
from typing import Any
from urllib.parse import unquote_to_bytes

import numpy as np
import pyarrow as pa

from uniques.errors import UniquesError
from uniques.values.arrays import Flags, matches

_MAX_REMEMBERED, _MAX_REMEMBERED_BYTES = 100_000, 1000
# The same agents come in every block, and asking the list costs far more than reading a line.
_remembered: dict[bool, dict[bytes, bool]] = {False: {}, True: {}}
# A CDN puts its own agent in the place of every visitor's, so that says nothing about the visitor.
_CDN_AGENTS = {"Amazon CloudFront"}


def are_bots(agents: pa.Array, are_escaped: bool) -> Flags:
    """For distinct agents, as bytes. W3C logs escape them."""
    texts, known = agents.to_pylist(), _remembered[are_escaped]
    verdicts = [known.get(text) for text in texts]
    found = np.array(verdicts, bool)
    if new := [place for place, verdict in enumerate(verdicts) if verdict is None]:
        readings = [each for place in new for each in (_readings(texts[place]) if are_escaped else [texts[place]])]
        found[new] = matches(pa.array(readings, pa.binary()), _pattern()).reshape(len(new), -1).any(axis=1)
        if len(known) > _MAX_REMEMBERED:
            known.clear()
        known.update((texts[at], bool(found[at])) for at in new if len(texts[at]) <= _MAX_REMEMBERED_BYTES)
    return found


def _readings(agent: bytes) -> list[bytes]:
    """CloudFront writes %xx for many characters, some twice over. In IIS's logs a plus sign may be a space."""
    plain = unquote_to_bytes(unquote_to_bytes(agent)).replace(rb"\x20", b" ")
    return [plain, plain.replace(b"+", b" ")]


@cache
def _pattern() -> str:
    # Importing the package would fail on executors: it opens the list as a file, and there it is in a zip.
    spec: Any = find_spec("crawleruseragents")
    if spec is None:
        raise UniquesError("the column bot needs the list of crawlers. Run: pip install crawler-user-agents")
    crawlers = json.loads(spec.loader.get_data(os.path.join(os.path.dirname(spec.origin), "crawler-user-agents.json")))
    # RE2 merges neighbours that start alike, which makes the sorted list many times as fast.
    return "|".join(sorted({crawler["pattern"] for crawler in crawlers} - _CDN_AGENTS))
