"""Finds where pieces of XML markup end, in a block that may stop in the middle of one."""

import re

from uniques.errors import DataError

_NAME = rb"""[^\s<>/="'!?]+"""
_ATTRIBUTES = rb"""(?:\s+%s\s*=\s*(?:"[^"]*"|'[^']*'))*""" % _NAME
_TAG = re.compile(rb"<(?P<closing>/?)(?P<name>%s)(?P<attributes>%s)\s*(?P<empty>/?)>" % (_NAME, _ATTRIBUTES))
_UNFINISHED = re.compile(
    rb"""<(?:!.{0,8}|/?(?:%s%s(?:\s+%s\s*(?:=\s*(?:"[^"]*|'[^']*)?)?|\s*/?))?)\Z""" % (_NAME, _ATTRIBUTES, _NAME)
)
_ROW_EDGE = re.compile(rb"<!\[CDATA\[|<!--|<\?|(?i:<row[\s/>]|</row\s*>)")
_DOCTYPE = re.compile(rb"<!DOCTYPE[^\[<>]*(?:\[[^\]]*\]\s*)?>")
_CLOSERS = {b"<!--": b"-->", b"<![CDATA[": b"]]>", b"<?": b"?>"}


class NeedMore(Exception):
    """The block ends inside a piece of markup."""


def past_aside(data: bytes, start: int) -> int | None:
    """The end of the comment, declaration, CDATA section or DOCTYPE at `start`, if one stands there."""
    for opener, closer in _CLOSERS.items():
        if data.startswith(opener, start):
            if (found := data.find(closer, start + len(opener))) < 0:
                raise NeedMore
            return found + len(closer)
    if not data.startswith(b"<!DOCTYPE", start):
        return None
    doctype = _DOCTYPE.match(data, start)
    if data.find(b"<!ENTITY", start, doctype.end() if doctype else None) >= 0:
        raise DataError("its XML declares entities (<!ENTITY>), which are refused. Remove the DOCTYPE.")
    if not doctype:
        raise NeedMore
    return doctype.end()


def tag_at(data: bytes, start: int, last: bool) -> re.Match[bytes] | None:
    """The tag at `start`, or None if it is damaged."""
    tag = _TAG.match(data, start)
    if not tag and not last and _UNFINISHED.match(data, start):
        raise NeedMore
    return tag


def closing_row_tag(data: bytes, position: int, last: bool) -> re.Match[bytes] | None:
    """The next `</row>`, or None if another row starts first."""
    while edge := _ROW_EDGE.search(data, position):
        if (end := past_aside(data, edge.start())) is None:
            return edge if edge[0].startswith(b"</") else None
        position = end
    if not last:
        raise NeedMore
    return None


def next_sound_piece(data: bytes, position: int, parent: bytes) -> int:
    """Where reading goes on after damage: at the next row, or at the end of the enclosing element."""
    found = re.compile(rb"<(?i:row)[\s/>]|</" + re.escape(parent) + rb"\s*>").search(data, position)
    if not found:
        raise NeedMore
    return found.start()
