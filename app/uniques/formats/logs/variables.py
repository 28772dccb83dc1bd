"""What each of a log format's variables can hold, as patterns for RE2. Nothing here loads Arrow."""

import re
from dataclasses import dataclass

# These stand in a pattern for what a visitor writes: any text, and text without spaces.
ANY_TEXT, ANY_WORD = "<text>", "<word>"


@dataclass(frozen=True)
class Kind:
    pattern: str
    # A narrower pattern for the usual value, such as one address where a list may stand.
    usual: str | None = None
    # A narrower pattern for a place between two texts of a visitor's, where a stray dash must not pass for the value.
    between_texts: str | None = None
    # Whether a value may come in quotes that are no part of it.
    may_be_quoted: bool = False

    @property
    def is_open(self) -> bool:
        """Whether a visitor can put the format's own separators into it."""
        return ANY_TEXT in self.pattern or ANY_WORD in self.pattern


@dataclass(frozen=True)
class Variable:
    name: str
    kind: Kind


QUOTED_TEXT = r'(?:[^"\\]|\\.)*'
IP = r"\[?[0-9A-Fa-f]*[.:][0-9A-Fa-f:.]*[0-9A-Fa-f:]\]?(?::\d+)?"
_OFFSET = r"[+-]\d\d:?\d\d"
LOCAL_TIME = rf"\d\d?/[A-Za-z]{{3}}/\d{{4}}:\d\d:\d\d:\d\d(?: {_OFFSET}|\.\d+(?: {_OFFSET})?)"
ISO_TIME = rf"\d{{4}}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|{_OFFSET})?"
# An address, a host's name, or whatever replaced them to make the log anonymous.
NAME = r'[^\x00- ",|;]+'
_NUMBER = r"[-\d][\d.]*"

TEXT, WORD = Kind(ANY_TEXT), Kind(ANY_WORD)
TOKEN, NUMBER = Kind(NAME), Kind(_NUMBER)
# A proxy adds an address to whatever the visitor has sent.
FORWARDED = Kind(rf"(?:{ANY_TEXT}, *)?(?:{IP}|-)", rf"{IP}|-")


def _for_each_upstream(pattern: str) -> Kind:
    return Kind(rf"{pattern}(?:(?:, | : ){pattern})*", pattern)


# By the pattern that a name fits. Any other variable may be a visitor's text.
_KINDS = {
    r"remote_(addr|host)": Kind(rf"(?:{IP}, *)*{NAME}", NAME),
    r"(realip_remote|server|proxy_protocol)_addr|hostname|scheme|request_id|pipe": TOKEN,
    r"server_name": Kind(f"(?:{NAME})?"),
    r"ssl_(protocol|cipher)|upstream_cache_status|connection_status": Kind(r"[\w.+-]+"),
    # With no digit first and no colon, so that an address one field too early cannot pass for it.
    r"remote_ident": Kind(r'-|[A-Za-z_][^\s":]*'),
    r"(first_)?status": Kind(r"\d{3}|-", between_texts=r"\d{3}"),
    r"(body_)?bytes_sent|request_length": Kind(r"\d+|-", between_texts=r"\d+"),
    r"msec|request_time(_[mu]s)?|(remote|server)_port|pid|connection(_requests|_time)?|gzip_ratio": NUMBER,
    r"time_local": Kind(LOCAL_TIME),
    r"time_iso8601": Kind(ISO_TIME),
    r"request_method": Kind(r"[A-Za-z_-]*"),
    r"server_protocol": Kind(r"(?:[A-Z]+/[\d.]+|-)?"),
    r"host|request_uri|args|query_string|arg_\w+": WORD,
    r"upstream_addr": _for_each_upstream(NAME),
    r"upstream_(status|\w+_time|response_length|bytes_\w+)": _for_each_upstream(_NUMBER),
    r"(http|proxy_add)_x_forwarded_for": FORWARDED,
}


def variable(name: str) -> Variable:
    return Variable(name, next((kind for names, kind in _KINDS.items() if re.fullmatch(names, name)), TEXT))
