"""The ranges of addresses that `--trust-proxy` names. Nothing here loads Arrow."""

import re
from ipaddress import IPv4Network, IPv6Network, ip_network

Network = IPv4Network | IPv6Network

# Not `is_private`, which also holds ranges kept for other uses. Cloud load balancers use 100.64.0.0/10.
_PRIVATE = "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 ::1 fc00::/7 fe80::/10"


def networks(text: str) -> list[Network]:
    names = re.findall(r"[^\s,，;]+", re.sub(r"(?i)\bprivate\b", _PRIVATE, text))
    try:
        if names:
            return [ip_network(name, strict=False) for name in names]
    except ValueError:
        pass
    raise ValueError("give addresses, ranges such as 10.0.0.0/8, or the word private, with commas between")
