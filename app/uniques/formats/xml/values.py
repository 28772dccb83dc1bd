"""The values of XML rows. lxml decodes them, and loads no DTD and no entity to do so."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from lxml import etree

from uniques.values.arrays import Flags, matches, may_hold, replaced
from uniques.values.columns import fold
from uniques.values.text import decode

Named = Sequence[tuple[str, bytes | None]]

_ATTRIBUTE = re.compile(rb"""([^\s<>/="']+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_NEEDS_DECODING = r"[&<\t\r\n]"
# All that dumps use. The ampersand comes last, so that what it yields is not replaced again.
_USUAL_REFERENCES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&#xA;": "\n", "&#xD;": "\r", "&amp;": "&"}
_ONLY_USUAL = rf"\A(?:[^&<\t\r\n]|{'|'.join(_USUAL_REFERENCES)})*\z"

# A fault in one child element must not cost the others, so lxml gets a mark in its place: a Unicode noncharacter.
_MALFORMED, _UNDECODABLE = "\ufdd0", "\ufdd1"
_REFERENCE = re.compile(
    r"(?s)(?P<sound><!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|&(?:amp|lt|gt|quot|apos);)"
    r"|&(?:#x0*(?P<hex>[0-9a-fA-F]{1,6});|#0*(?P<decimal>[0-9]{1,7});)?"
)
_FORBIDDEN = re.compile("[\0-\b\v\f\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PREFIX = re.compile(r"<([A-Za-z_][\w.-]*):|\s([A-Za-z_][\w.-]*):[\w.-]+\s*=", re.ASCII)


class BadValue(ValueError):
    """A wanted value that is not well-formed."""


def attributes(tag: bytes) -> Named:
    """Each attribute's name, and its value as written."""
    return [(name.decode(errors="replace"), double or single) for name, double, single in _ATTRIBUTE.findall(tag)]


def children(content: bytes) -> Named:
    """Each child element's name and text; None for text that XML 1.0 cannot hold."""
    text = re.sub("[\udc80-\udcff]", _UNDECODABLE, content.decode(errors="surrogateescape"))
    text = _FORBIDDEN.sub(_MALFORMED, _REFERENCE.sub(_mark_if_unsound, text))
    # The root, which declares the prefixes, is not at hand.
    prefixes = {"".join(found) for found in _PREFIX.findall(text)} - {"xml", "xmlns"}
    declared = "".join(f' xmlns:{prefix}="urn:{prefix}"' for prefix in prefixes)
    row = _parse(f"<row{declared}>{text}</row>".encode())
    texts = (
        (str(child.tag).rpartition("}")[2], "".join(map(str, child.itertext()))) for child in row.iterchildren("*")
    )
    return [
        (name, None if _MALFORMED in text else text.encode().replace(_UNDECODABLE.encode(), b"\xff"))
        for name, text in texts
    ]


def pick(column: str, written: Named, inner: Named) -> bytes | None:
    """A row's value, from its attributes or else its children; None if it has none."""
    wanted = fold(column)
    found = [_attribute_text(value or b"") for name, value in written if fold(name) == wanted]
    found = found or [text for name, text in inner if fold(name) == wanted]
    if None in found or len(found) > 1:
        raise BadValue
    return found[0] if found else None


def attribute_texts(written: pa.Array) -> tuple[pa.Array, Flags]:
    """The values with their references replaced, and which of them are not well-formed."""
    bad = np.zeros(len(written), bool)
    encoded = matches(written, _NEEDS_DECODING) if may_hold(written, b"&<\t\r\n") else bad
    if not encoded.any():
        return written, bad
    texts = written
    for reference, character in _USUAL_REFERENCES.items():
        texts = pc.replace_substring(texts, reference, character)
    if (unusual := encoded & ~matches(written, _ONLY_USUAL)).any():
        found = [_attribute_text(value) for value in written.filter(pa.array(unusual)).to_pylist()]
        texts, bad[unusual] = replaced(texts, unusual, found), [text is None for text in found]
    return texts, bad


def _attribute_text(written: bytes) -> bytes | None:
    # Bytes that do not decode are passed on, to be reported as a matter of encoding.
    if not re.search(_NEEDS_DECODING.encode(), written) or decode(pa.array([written]))[1][0]:
        return written
    # A raw control character passes, as it does in a value that needs no decoding.
    pieces = re.split(rb"([\0-\x08\v\f\x0e-\x1f]|\xef\xbf[\xbe\xbf])", written.replace(b'"', b"&quot;"))
    try:
        pieces[::2] = [str(_parse(b'<a v="%s"/>' % piece).get("v")).encode() for piece in pieces[::2]]
    except BadValue:
        return None
    return b"".join(pieces)


def _parse(xml: bytes) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True, huge_tree=True)
    try:
        return etree.fromstring(xml, parser)
    except etree.XMLSyntaxError as error:
        raise BadValue from error


def _mark_if_unsound(found: re.Match[str]) -> str:
    code = int(found["hex"], 16) if found["hex"] else int(found["decimal"] or 0)
    return found[0] if found["sound"] or (code <= 0x10FFFF and not _FORBIDDEN.match(chr(code))) else _MALFORMED
