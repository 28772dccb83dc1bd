"""Which agents are crawlers or tools, by the list of the crawler-user-agents project."""

import json
import os
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
import pyarrow as pa

from uniques.errors import UniquesError
from uniques.values.arrays import Flags, matches

_MAX_REMEMBERED, _MAX_REMEMBERED_BYTES = 100_000, 1000
# The same agents come in every block, and asking the list costs far more than reading a line.
_remembered: dict[bytes, bool] = {}


def are_bots(agents: pa.Array) -> Flags:
    """For distinct agents, as bytes."""
    texts = agents.to_pylist()
    verdicts = [_remembered.get(text) for text in texts]
    found = np.array(verdicts, bool)
    if new := [place for place, verdict in enumerate(verdicts) if verdict is None]:
        found[new] = matches(agents.take(new), _pattern())
        if len(_remembered) > _MAX_REMEMBERED:
            _remembered.clear()
        _remembered.update((texts[at], bool(found[at])) for at in new if len(texts[at]) <= _MAX_REMEMBERED_BYTES)
    return found


@cache
def _pattern() -> str:
    # Importing the package would fail on executors: it opens the list as a file, and there it is in a zip.
    spec: Any = find_spec("crawleruseragents")
    if spec is None:
        raise UniquesError("the column bot needs the list of crawlers. Run: pip install crawler-user-agents")
    crawlers = json.loads(spec.loader.get_data(os.path.join(os.path.dirname(spec.origin), "crawler-user-agents.json")))
    # RE2 merges neighbours that start alike, which makes the sorted list many times as fast.
    return "|".join(sorted(crawler["pattern"] for crawler in crawlers))
