"""The values of one XML row. lxml decodes them, and loads no DTD and no entity to do so."""

import re

from lxml import etree

ATTRIBUTE = rb"""([^\s<>/="']+)\s*=\s*(?:"([^"]*)"|'([^']*)')"""
# XML 1.0 forbids references to control characters and surrogates, but real dumps hold them in free text.
_REFERENCE = re.compile(rb"&#(?:x0*([0-9a-fA-F]{1,6})|0*([0-9]{1,7}));")
_UNREADABLE = "\ufdd0"


class BadValue(ValueError):
    """A wanted value that is not well-formed."""


def _parse(xml: bytes) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True, huge_tree=True)
    try:
        return etree.fromstring(xml, parser)
    except etree.XMLSyntaxError as error:
        raise BadValue from error


def attribute_text(written: bytes) -> bytes:
    return str(_parse(b'<a v="' + written.replace(b'"', b"&quot;") + b'"/>').get("v")).encode()


def attributes(tag: bytes) -> list[tuple[str, bytes]]:
    """Each attribute's name, and its value as written."""
    found = re.findall(ATTRIBUTE, tag)
    return [(name.decode(errors="replace"), double or single) for name, double, single in found]


def children(content: bytes) -> list[tuple[str, bytes | None]]:
    """Each child element's name and text; None for text that XML 1.0 cannot hold."""
    text = _REFERENCE.sub(_mask_forbidden, content).decode(errors="surrogateescape")
    row = _parse(b"<row>" + re.sub("[\udc80-\udcff]", _UNREADABLE, text).encode() + b"</row>")
    texts = ((etree.QName(child).localname, "".join(map(str, child.itertext()))) for child in row.iterchildren("*"))
    return [(name, None if _UNREADABLE in text else text.encode()) for name, text in texts]


def _mask_forbidden(reference: re.Match[bytes]) -> bytes:
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    allowed = code in (9, 10, 13) or 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE or 0x10000 <= code <= 0x10FFFF
    return reference[0] if allowed else _UNREADABLE.encode()
