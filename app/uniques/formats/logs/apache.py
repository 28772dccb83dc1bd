"""Apache's `LogFormat` directives, as the nginx variables that hold the same. Nothing here loads Arrow."""

import re

from uniques.formats.logs.apache_times import TimePiece, add_piece, with_pieces_named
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


def apache_parts(text: str) -> list[str | Variable]:
    parts: list[str | Variable | TimePiece] = []
    has_address = any(found[3] == "a" and not found[2] for found in _DIRECTIVE.finditer(text))
    end = 0
    for found in _DIRECTIVE.finditer(text):
        modifiers, argument, letter = found.groups("")
        parts.append(text[end : found.start()])
        end = found.end()
        if letter == "%":
            parts.append("%")
        elif letter == "t" and (strftime := re.sub("^(begin|end):?", "", argument)):
            add_piece(parts, strftime)
        elif letter == "t":
            parts += ["[", variable("time_local"), "]"]
        elif letter == "h" and not argument and has_address:
            # %a is the visitor's address, while %h may be a proxy's, or a name.
            parts.append(variable("remote_host"))
        elif letter == "s" and ">" not in modifiers and "%>s" in text:
            parts.append(variable("first_status"))
        elif argument and letter in _PREFIXES:
            parts.append(variable(_PREFIXES[letter] + argument.lower().replace("-", "_")))
        elif name := _NAMES.get(f"{{{argument}}}{letter}") or _NAMES.get(letter):
            parts.append(Variable(name, _KINDS[letter]) if letter in _KINDS else variable(name))
        else:
            raise ValueError(f"Apache has no directive {found[0]}")
    return with_pieces_named([*parts, text[end:]])
