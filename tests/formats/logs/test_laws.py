"""The laws of laws.py, on seeded input."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formats.logs import laws
from formats.logs.samples import hit, log
from uniques.formats.logs import matching
from uniques.formats.logs.hollow import HollowAttempt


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


@pytest.mark.parametrize("columns", ["client,time,agent", "referer", "status,path,forwarded_for"])
def test_the_shortcut_for_quoted_values_changes_nothing(columns, monkeypatch):
    pick, lines = random.Random(5), []
    for _ in range(1500):
        line = list(hit(tail=' "http://r/" "F/1 (a)" "::2"', user="jo")[:-1])
        for place in pick.sample(range(len(line)), pick.randrange(3)):
            line[place] = pick.choice(['"', '""', "\\", '\\"', " ", "", '" "'])
        lines.append("".join(line)[: pick.choice([None] * 8 + [-1, -6])] + "\n")
    taken, run = [], HollowAttempt.run
    monkeypatch.setattr(HollowAttempt, "run", lambda *given: taken.append(run(*given)) or taken[-1])
    found = log("".join(lines), columns, format="access-log")
    assert 300 < taken[-1][1].sum() < 1200
    monkeypatch.setattr(matching, "_shortcuts", lambda *_: [])
    without = log("".join(lines), columns, format="access-log")
    assert (found.rows, found.rejects) == (without.rows, without.rejects)
