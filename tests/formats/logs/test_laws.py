"""The laws of laws.py, on seeded input."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formats.logs import laws


def heaps(*pieces, most):
    return st.lists(st.sampled_from([piece.encode() for piece in pieces]), max_size=most).map(b"".join)


forgeries = heaps(
    *('"', '" "', "\\", " ", "\t", "|", ",", "[", "] ", "-", "é", "\n", " uid=x", " 404 7 "),
    *("198.51.100.66", ", 198.51.100.66 - - ", " - ", "[01/Jan/1999:00:00:00 +0000] ", "01/Jan/1999:00:00:00 +0000"),
    *('"GET /forged HTTP/1.1"', "Mozilla/5.0", "http://r/"),
    most=5,
)


@pytest.mark.parametrize("server", laws.SERVERS, ids=range(len(laws.SERVERS)))
@settings(max_examples=6)
@given(sent=st.fixed_dictionaries(dict.fromkeys(laws.WRITTEN, forgeries)))
def test_a_visitor_can_neither_move_a_field_nor_forge_one(server, sent):
    all_read = laws.a_visitor_moves_nothing(server, sent)
    # The usual layouts lose a line only to a user name that imitates a list of addresses.
    if server.format.endswith('"$http_x_forwarded_for"') and b"," not in sent["remote_user"]:
        assert all_read


@settings(max_examples=20)
@given(
    heaps(' "-"', ' "a \\" b"', ' "::2"', '"', " ", "5", "\n", most=12),
    st.sampled_from(laws.COLUMNS),
    st.integers(1, 40),
    st.integers(1, 5),
)
def test_a_field_depends_neither_on_the_others_nor_on_the_cuts(end, column, block, tasks):
    line = b'::1 - - [t] "GET / HTTP/1.1" 200 5'
    laws.fields_stand_alone(line + b"\n" + line + end, column, block, tasks, format="access-log")
