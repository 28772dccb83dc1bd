"""URLs, by patterns that follow Java's `URI`, which Spark uses.

Sail's own `parse_url` follows browsers instead: it lowers the host, resolves `..` and escapes the path.
"""

import string

from uniques.sql.tree import quoted

_BAD_ESCAPE = r"%[0-9A-Fa-f]?(?:[^0-9A-Fa-f]|\z)"
_NO_URL = rf"""[\x00-\x1f\x7f-\x9f\p{{Z}}"<>\\^`{{|}}]|{_BAD_ESCAPE}|#[^#]*#"""

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]*"
_LABEL_END = r"(?:[A-Za-z0-9-]*[A-Za-z0-9])?"
_BYTE = r"0*(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[0-9][0-9]?)"
_HOST = (
    rf"(?:(?:[A-Za-z0-9]{_LABEL_END}\.){{1,127}}[A-Za-z]|[A-Za-z0-9]){_LABEL_END}\.?"
    rf"|(?:{_BYTE}\.){{3}}{_BYTE}|\[[0-9A-Fa-f.]*:[0-9A-Fa-f:.]+\]"
)
_USER, _PORT = r"[^/?#@\[\]]*", r"(?::[0-9]{0,9})?"
_AUTHORITY = rf"[^/?#\[\]]+|(?:{_USER}@)?\[[0-9A-Fa-f.]*:[0-9A-Fa-f:.]+\]{_PORT}"
_SEGMENTS, _REST = r"[^?#\[\]]*", r"(?:[?#].*)?\z"
_AFTER_AUTHORITY = rf"(?:/{_SEGMENTS})?{_REST}"
_TO_AUTHORITY = rf"^(?:{_SCHEME}:)?//"
# A path follows an authority, which may be empty; or starts with one slash; or is relative, with no colon to mislead.
_FROM_ROOT = rf"/(?:[^/?#\[\]]{_SEGMENTS})?"
_RELATIVE = rf"(?:[^:/?#\[\]]+(?:/{_SEGMENTS})?)?"
_TO_PATH_END = rf"^(?:(?:{_SCHEME}:)?(?://(?:{_AUTHORITY})?(?:/{_SEGMENTS})?|{_FROM_ROOT})|{_RELATIVE})"
_ONLY_SLASHES = rf"{_TO_AUTHORITY}\z"
_OPAQUE = rf"^{_SCHEME}:[^/#][^#]*"
_HIERARCHICAL = rf"{_TO_PATH_END}{_REST}"
_ANY_URL = rf"{_HIERARCHICAL}|{_OPAQUE}"
_BEFORE_PATH = rf"^(?:{_SCHEME}:)?(?://[^/?#]*)?"


# Most URLs are plain, and one look at them spares the slower patterns. Java is quickest with each character listed.
_ALPHANUMERIC = string.ascii_letters + string.digits
_SAFE = f"[{_ALPHANUMERIC}._~!$&'()*+,;=:@/?-]*"
_PLAIN_HOST = rf"(?:[{_ALPHANUMERIC}]+[.-]){{0,9}}[{_ALPHANUMERIC}]+\.[a-z]+"
_PLAIN_URL = rf"^(?:https?://{_PLAIN_HOST}/|/[{_ALPHANUMERIC}]){_SAFE}(?:%[0-9A-Fa-f]{{2}}{_SAFE}){{0,40}}\z"


def _part(part: str, layout: str) -> str:
    """The first group of `part`, in a URL that has this layout."""
    is_sound = f"#0 RLIKE {quoted(layout)} AND NOT (#0 RLIKE {quoted(f'{_NO_URL}|{_ONLY_SLASHES}')})"
    has_part = f"#0 RLIKE {quoted(part)} AND (#0 RLIKE {quoted(_PLAIN_URL)} OR {is_sound})"
    return f"IF({has_part}, regexp_extract(#0, {quoted(part)}, 1), NULL)"


_WITH_AUTHORITY = f"{_TO_AUTHORITY}(?:{_AUTHORITY}){_AFTER_AUTHORITY}"
_WITH_HOST = f"{_TO_AUTHORITY}(?:{_USER}@)?(?:{_HOST}){_PORT}{_AFTER_AUTHORITY}"
_QUERY = _part(r"^[^?#]*\?([^#]*)", _HIERARCHICAL)
_PARAMETER = "concat('(?:&|^)', #2, '=([^&]*)')"

FORMS = {
    "parse_url(text, 'protocol')": _part(f"^({_SCHEME}):", _ANY_URL),
    "parse_url(text, 'authority')": _part("^[^/]*//([^/?#]+)", _WITH_AUTHORITY),
    "parse_url(text, 'userinfo')": _part("^[^/]*//([^/?#@]*)@", _WITH_HOST),
    "parse_url(text, 'host')": _part(r"^[^/]*//(?:[^/?#@]*@)?(\[[^\]]*\]|[^/?#:]+)", _WITH_HOST),
    "parse_url(text, 'path')": _part(f"{_BEFORE_PATH}([^?#]*)", _HIERARCHICAL),
    "parse_url(text, 'file')": _part(f"{_BEFORE_PATH}([^#]*)", _HIERARCHICAL),
    "parse_url(text, 'query')": _QUERY,
    "parse_url(text, 'ref')": _part("#(.*)", _ANY_URL),
    "parse_url(text, 'query', text)": f"IF({_QUERY} RLIKE {_PARAMETER}, "
    f"regexp_extract({_QUERY}, {_PARAMETER}, 1), NULL)",
}
