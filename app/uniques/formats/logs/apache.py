"""Apache's `LogFormat` directives, as the nginx variables that hold the same. Nothing here loads Arrow."""

import re

from uniques.formats.logs.variables import NUMBER, TOKEN, Kind, Variable, variable

# A directive may have conditions on the status, and < or > for the first or the final request of a redirection.
_DIRECTIVE = re.compile(r"%([<>!,\d]*)(?:\{([^}]*)\})?[<>]?(\^[A-Za-z]{2}|[A-Za-z%])")
_NAMES = {
    "a": "remote_addr",
    "{c}a": "realip_remote_addr",
    "A": "server_addr",
    "b": "body_bytes_sent",
    "B": "body_bytes_sent",
    "D": "request_time_us",
    "f": "request_filename",
    "h": "remote_addr",
    "{c}h": "realip_remote_addr",
    "H": "server_protocol",
    "I": "request_length",
    "k": "connection_requests",
    "l": "remote_ident",
    "L": "request_id",
    "m": "request_method",
    "O": "bytes_sent",
    "p": "server_port",
    "{remote}p": "remote_port",
    "P": "pid",
    "q": "query_string",
    "r": "request",
    "R": "handler",
    "s": "status",
    "S": "bytes_transferred",
    "T": "request_time",
    "{ms}T": "request_time_ms",
    "{us}T": "request_time_us",
    "u": "remote_user",
    "U": "uri",
    "v": "server_name",
    "V": "host",
    "X": "connection_status",
    "^FB": "first_byte_time_us",
}
# For directives whose argument is a name: headers, cookies, trailers, notes, and the environment.
_PREFIXES = {"i": "http_", "o": "sent_http_", "C": "cookie_", "^ti": "trailer_", "^to": "sent_trailer_"}
_PREFIXES |= dict.fromkeys("enxc", "")
_KINDS = {"b": Kind(r"\d+|-"), "S": NUMBER, "^FB": NUMBER, "R": TOKEN}
_TIME_CODES = {"YGs": r"\d+", "CdHIjmMSuUVwWyg": r"\d\d?\d?", "ekl": r" ?\d\d?", "aAbBhpPZ": "[A-Za-z]+"}
_TIME_CODES |= {"z": r"[+-]\d{4}", "F": r"\d{4}-\d\d-\d\d", "TX": r"\d\d:\d\d:\d\d", "R": r"\d\d:\d\d"}
_TIME_CODES |= {"Dx": r"\d\d/\d\d/\d\d"}
_TIME = "time_formatted"


def apache_parts(text: str) -> list[str | Variable]:
    parts: list[str | Variable] = []
    end = 0
    for found in _DIRECTIVE.finditer(text):
        modifiers, argument, letter = found.groups("")
        parts.append(text[end : found.start()])
        end = found.end()
        if letter == "%":
            parts.append("%")
        elif letter == "t":
            _add_time(parts, re.sub("^(begin|end):?", "", argument))
        elif letter == "s" and ">" not in modifiers and "%>s" in text:
            parts.append(variable("first_status"))
        elif argument and letter in _PREFIXES:
            parts.append(variable(_PREFIXES[letter] + argument.lower().replace("-", "_")))
        elif name := _NAMES.get(f"{{{argument}}}{letter}") or _NAMES.get(letter):
            parts.append(Variable(name, _KINDS[letter]) if letter in _KINDS else variable(name))
        else:
            raise ValueError(f"Apache has no directive {found[0]}")
    return [*parts, text[end:]]


def _add_time(parts: list[str | Variable], strftime: str) -> None:
    if not strftime:
        parts += ["[", variable("time_local"), "]"]
        return
    pattern = r"\d+" if re.fullmatch(r"[mu]?sec(_frac)?", strftime) else re.sub(r"(?s)%?.", _time_pattern, strftime)
    # One time is often written in pieces, as in %{%F %T}t.%{msec_frac}t
    before, between = parts[-2] if len(parts) > 1 else "", parts[-1]
    if isinstance(before, Variable) and before.name == _TIME and between in ("", " ", ".", ",", ":", "T"):
        pattern = before.kind.pattern + re.escape(str(between)) + pattern
        del parts[-2:]
    parts.append(Variable(_TIME, Kind(pattern)))


def _time_pattern(found: re.Match[str]) -> str:
    if len(found[0]) == 1:
        return "".join(rf"\x{byte:02x}" for byte in found[0].encode())
    for codes, pattern in _TIME_CODES.items():
        if found[0][1] in codes:
            return pattern
    raise ValueError(f"the time code {found[0]} cannot be read")
