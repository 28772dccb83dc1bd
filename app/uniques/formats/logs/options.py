"""What the user has said about web logs. Nothing here loads Arrow."""

from dataclasses import dataclass
from typing import Any

from uniques.formats.logs.language import parse_format
from uniques.formats.logs.networks import networks
from uniques.options import as_texts, option


def _log_format(text: Any) -> str:
    parse_format(str(text))
    return str(text)


def _trusted(value: Any) -> str:
    """One spelling for one set of ranges, so that a store can compare them."""
    return ",".join(sorted({str(network) for network in networks(",".join(as_texts(value)))}))


@dataclass(frozen=True)
class LogReading:
    log_format: str | None = option(
        "the log's nginx log_format or Apache LogFormat, as it stands in the configuration", "TEXT", convert=_log_format
    )
    trust_proxy: str | None = option(
        "believe X-Forwarded-For from these addresses or CIDR ranges, or from all private ones: private",
        "NETS",
        convert=_trusted,
    )
