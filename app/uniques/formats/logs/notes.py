"""What a run says about the proxies in its logs, from the parsers' tallies. Nothing here loads Arrow."""

from collections.abc import Mapping

# Estimates from a sample of each block: the lines whose client was read; of those, the ones from a private address
# that forwards for another; and the ones from a trusted proxy that names nobody.
CLIENTS, FORWARDING, NOT_FORWARDING = "log_clients", "log_private_forwarding", "log_trusted_not_forwarding"


def notes(tallies: Mapping[str, int]) -> list[str]:
    half = tallies.get(CLIENTS, 0) / 2
    if tallies.get(FORWARDING, 0) > half:
        return [
            "most clients are private addresses that forward for others, so client is a proxy and not the visitor. "
            "If those proxies are yours, give --trust-proxy private."
        ]
    if tallies.get(NOT_FORWARDING, 0) > half:
        return [
            "most requests come from a proxy in --trust-proxy with no X-Forwarded-For in the log, so client is still "
            "the proxy. Add that header to the server's format, or give --log-format if the log has it."
        ]
    return []
