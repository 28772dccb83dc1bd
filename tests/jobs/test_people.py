"""Sessions, and people who are known at first only by their device, against plain Python."""

import csv
import random
from collections import Counter, defaultdict, namedtuple
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

import uniques
from support import rows, text_of, totals

pytestmark = pytest.mark.slow

Event = namedtuple("Event", "user site device page at")
GAP, BERLIN = timedelta(minutes=30), ZoneInfo("Europe/Berlin")
TICK = timedelta(microseconds=1)
PAUSES = [timedelta(0), timedelta(0), timedelta(seconds=1.5), GAP - TICK, GAP, GAP, GAP + TICK, 3 * GAP]


def made_events():
    """All around a midnight and the start of summer time. Devices are shared, and some are spelt as users are."""
    chance, found = random.Random(5), []
    for number in range(150):
        at = datetime(2025, 3, 29, 22, tzinfo=timezone.utc) + timedelta(minutes=chance.randrange(180))
        devices = [f"u{chance.randrange(170)}", f"d{chance.randrange(200)}", None]
        for _ in range(900 if number == 0 else chance.randint(1, 9)):
            at += chance.choice(PAUSES[:3] if number == 0 else PAUSES)
            user, site = chance.choice([(f"u{number}", "a"), (f"u{number}", None), (None, "a"), *[(None, None)] * 2])
            event = Event(user, site, chance.choice(devices), chance.choice(["/a", "/b", "/乙", None]), at)
            found += [event] * chance.choice([1, 1, 1, 2])
    chance.shuffle(found)
    return found


EVENTS = made_events()


def clock(at):
    local = at.astimezone(BERLIN)
    return f"{local:%Y-%m-%d %H:%M:%S}" + f".{local:%f}".rstrip("0").rstrip(".")


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("people") / "events.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([Event._fields, *(event._replace(at=clock(event.at)) for event in EVENTS)])
    return path


def missing_last(values):
    return [(value is None, value or "") for value in values]


def missing_first(values):
    return [(value is not None, value or "") for value in values]


def people(columns, anonymous=False):
    """Each event that has a person, with that person, and whether it was linked."""
    ids = [tuple(getattr(event, column) for column in columns) for event in EVENTS]
    votes = defaultdict(Counter)
    for event, own in zip(EVENTS, ids, strict=True):
        if any(own):
            votes[event.device][own] += 1
    for event, own in zip(EVENTS, ids, strict=True):
        if any(own):
            yield event, own, False
        elif anonymous and event.device:
            tally = votes[event.device]
            alone = (f"(device) {event.device}", *own[1:])
            yield event, min(tally, key=lambda one: (-tally[one], missing_last(one)), default=alone), bool(tally)


def cut(found):
    timelines, sessions = defaultdict(list), []
    for event, person, _ in found:
        timelines[person].append(event)
    for person, events in timelines.items():
        events.sort(key=lambda event: (event.at, missing_last([event.page])))
        for before, event in zip([None, *events], events, strict=False):
            if before is None or event.at - before.at > GAP:
                sessions.append((person, []))
            sessions[-1][1].append(event)
    return sessions


def figures(sessions):
    sizes = [len(events) for _, events in sessions]
    spent = sum((events[-1].at - events[0].at) // TICK for _, events in sessions)
    return len({person for person, _ in sessions}), len(sizes), sum(sizes), sizes.count(1), Decimal(spent) / 10**6


def by_day_and_page(sessions):
    days = defaultdict(lambda: defaultdict(list))
    for person, events in sessions:
        days[clock(events[0].at)[:10]][events[0].page].append((person, events))
    for day, pages in sorted(days.items()):
        yield day, "(all)", *figures([session for some in pages.values() for session in some])
        for page in sorted(pages, key=lambda page: missing_first([page])):
            yield day, page, *figures(pages[page])


def listed(sessions):
    in_order = sorted(sessions, key=lambda session: (missing_first(session[0]), session[1][0].at))
    return [(*who, its[0].page, clock(its[0].at), clock(its[-1].at), len(its)) for who, its in in_order]


TIMED = {"time": "at", "tz": "Europe/Berlin"}


def test_sessions_by_day_and_entry_page(spark, log):
    expected = list(by_day_and_page(cut(people(["user", "site"]))))
    options = {"id": "user,site", "by": "page", "every": "day", "totals": True, "partitions": 2}
    result = uniques.run("sessions", log, spark=spark, **options, **TIMED)
    assert rows(result) == expected
    assert result.frame.columns == ["period", "page", "uniques", "sessions", "records", "bounces", "seconds"]
    assert totals(result.ledger)["kept"] == sum(row[4] for row in expected if row[1] == "(all)")


def test_listed_sessions_of_people_in_a_segment(spark, log):
    everyone = list(people(["user", "site"], anonymous=True))
    members = {person for event, person, _ in everyone if event.page == "/a"}
    kept = [each for each in everyone if each[1] in members and each[0].page in ("/b", "/乙")]
    options = {"id": "user,site", "anonymous": "device", "by": "page", "did": "page = '/a'", "where": "page <> '/a'"}
    result = uniques.run("sessions", log, spark=spark, list=True, partitions=2, **options, **TIMED)
    assert rows(result) == listed(cut(kept))
    assert any(row[0].startswith("(device) u") for row in rows(result) if row[0])
    assert result.ledger.linked == sum(is_linked for *_, is_linked in kept)
    lost = {"missing_id": len(EVENTS) - len(everyone), "filtered": len(everyone) - len(kept)}
    assert totals(result.ledger) == {"kept": len(kept), "header": 1, **lost}


def test_measures_on_sessions_print_exactly(spark, write, tmp_path):
    events = "u,t,page\na,10:00:00,/x\na,10:00:01.5,/y\nb,10:00:00,/x\nc,10:00:00,/y\nd,10:00:00,/z\nd,10:00:10,/z\n"
    path = write("a.csv", events.replace(",10:", ",2025-03-01 10:"))
    options = {"measure": {"rate": "bounces / sessions", "stay": "seconds / sessions"}, "sort": "stay:desc", "top": 2}
    uniques.run("sessions", path, spark=spark, id="u", time="t", by="page", output=tmp_path / "out", **options)
    assert text_of(tmp_path / "out") == "/z\t1\t1\t2\t0\t10\t0\t10\n/x\t2\t2\t3\t1\t1.5\t0.5\t0.75\n"


def test_no_records_are_no_sessions(spark, log):
    assert rows(uniques.run("sessions", log, spark=spark, id="user", where="page = '/none'", **TIMED)) == [(0,) * 5]


def test_a_device_is_judged_before_where(spark, log):
    kept = [each for each in people(["user"], anonymous=True) if each[0].page == "/a"]
    on_site = {person for event, person, _ in kept if event.site}
    options = {"id": "user", "anonymous": "device", "where": "page = '/a'", "metric": "n=user WHERE site = 'a'"}
    result = uniques.run("count", log, spark=spark, **options)
    assert rows(result) == [(len({person for _, person, _ in kept}), len(kept), len(on_site))]
    assert result.ledger.linked == sum(is_linked for *_, is_linked in kept)
    assert totals(result.ledger)["kept"] == len(kept)


def test_a_funnel_goes_on_after_logging_in(spark, write):
    path = write(
        "a.csv", "u,d,e,t\n,d1,view,2025-03-01\nann,d1,buy,2025-03-02\n,d2,view,2025-03-01\nd2,,buy,2025-03-02\n"
    )
    steps = ["e = 'view'", "e = 'buy'"]
    assert rows(uniques.run("funnel", path, spark=spark, id="u", anonymous="d", time="t", step=steps)) == [
        (1, 2),
        (2, 1),
    ]


@pytest.mark.parametrize(
    ("job", "options", "said"),
    [
        ("sessions", {"gap": "30"}, "such as 30m"),
        ("sessions", {"list": True, "every": "day"}, "--every is for counts"),
        ("sessions", {"list": True, "measure": "a=records"}, "--measure is for counts"),
        ("sessions", {"measure": "a=sum(amount)", "time": "at"}, "--measure a"),
        ("sessions", {}, "needs --time"),
        ("sessions", {"time": "at", "anonymous": "cookie"}, "no column 'cookie'"),
        ("count", {"anonymous": "USER"}, "in --id too"),
        ("count", {"anonymous": "device,site"}, "one column"),
        ("load", {"anonymous": "device"}, "a later record could change who an earlier one was"),
    ],
)
def test_mistakes(spark, log, tmp_path, job, options, said):
    with pytest.raises(uniques.UsageError, match=said):
        uniques.run(job, *[tmp_path / "store"] * (job == "load"), log, spark=spark, id="user", **options)


def test_frequency_counts_each_persons_devices(spark, log):
    devices = defaultdict(set)
    for event, person, _ in people(["user"], anonymous=True):
        devices[person] |= {event.device} - {None}
    result = uniques.run("frequency", log, spark=spark, id="user", anonymous="device", of="device")
    assert [row for row in rows(result) if row[0]] == sorted(Counter(filter(None, map(len, devices.values()))).items())


def test_a_frame_gives_the_same_sessions(spark, log):
    frame = spark.read.csv(str(log), header=True)
    kept = cut(each for each in people(["user"], anonymous=True) if each[0].page)
    options = {"ids": "user", "by": "page", "anonymous": "device", **TIMED}
    counts = uniques.sessions(frame, every="day", totals=True, where=frame["page"].isNotNull(), **options)
    assert list(map(tuple, counts.collect())) == list(by_day_and_page(kept))
    each = uniques.sessions(frame, listed=True, where="page IS NOT NULL", **options)
    assert list(map(tuple, each.collect())) == listed(kept)
