import time

import pytest

from formats.harness import read, refusal
from uniques.errors import UsageError
from uniques.values.times import check_time_format, time_zone


def times(*texts, kind="time", **options):
    """Each text as it is read, or None for `bad_time`."""
    found = read(
        "n\tt\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts)),
        f"n,t={kind}",
        max_rejects="100%",
        **options,
    )
    assert {reason for _, _, reason, _ in found.rejects} <= {"bad_time"}
    by_place = dict(found.rows)
    return [value and str(value).removesuffix(".000000") for value in map(by_place.get, map(str, range(len(texts))))]


@pytest.mark.parametrize(
    "text",
    [
        *("2014-10-03", "2014-10-3", "2014/10/3", "2014.10.03", "20141003", "2014年10月3日", "２０１４－１０－０３"),
        *("2014年10月3日 星期五", "3 Oct 2014", "03-OCT-2014", "Friday, October 3rd, 2014", "2014-W40-5", "2014-276"),
    ],
)
def test_dates_are_read_without_being_told(text):
    assert times(text) == ["2014-10-03 00:00:00"]


@pytest.mark.parametrize(
    "text",
    [
        *("2014-10-03T21:30:05", "2014-10-03 21:30:05Z", "2014-10-03t21:30:05-07:00", "20141003T213005+0800"),
        *("20141003213005", "2014/10/3 9:30:05 PM", "2014年10月3日 下午9点30分5秒", "[03/Oct/2014:21:30:05 -0700]"),
        *(
            "1412371805",
            "1412371805000",
            "1412371805000.0",
            "1412371805000000",
            "1412371805000000000",
            "Fri, 03 Oct 2014 21:30:05 GMT",
            "Fri Oct  3 21:30:05 2014",
        ),
        *("2014-10-03 21:30:05 +0800 CST", "2014-10-03T21:30:05+08:00[Asia/Shanghai]", "Oct. 3, 2014, 9:30:05 p.m."),
    ],
)
def test_the_clock_is_as_written_and_utc_for_epochs(text):
    assert times(text) == ["2014-10-03 21:30:05"]


def test_the_number_of_digits_says_what_a_number_is():
    found = times(*("14121111111111111111"[:n] for n in range(1, 21)), kind="day")
    assert {length: day for length, day in enumerate(found, 1) if day} == {
        **dict.fromkeys((8, 14, 17), "1412-11-11"),
        **dict.fromkeys((9, 12), "1974-06-23"),
        **dict.fromkeys((10, 13, 16, 19), "2014-09-30"),
    }


@pytest.mark.parametrize(
    ("text", "pattern", "as_epoch"),
    [("2014100309", "%Y%m%d%H", "2033-10-28"), ("201410030930", "%Y%m%d%H%M", "1976-05-20")],
)
def test_a_compact_time_that_is_also_an_epoch_is_refused_until_it_is_named(text, pattern, as_epoch):
    assert f"--time-format '{pattern}'" in refusal(f"t\n{text}\n2014-10-03\n", "t=day")
    assert times(text, kind="hour", time_format=pattern) == ["2014-10-03T09"]
    assert times(text, "2014-10-03", kind="day", time_format="%s") == [as_epoch, None]


def test_epochs_of_which_some_look_compact_are_epochs():
    assert set(times(*map(str, range(2014100300, 2014100500)), kind="day")) == {"2033-10-28"}


def test_long_numbers_rank_as_numbers():
    found = read("at\n2014100309\n1412371805000000001\n", "at=rank")
    assert found.values == [{"time": None, "number": number} for number in ("2014100309", "1412371805000000001")]


def test_what_is_no_time_is_rejected():
    texts = ["2014-02-30", "2014-13-01", "2015-366", "2014-W53-1", "2014-10-03 25:00", "1412345", "2014", "-1", "soon"]
    texts += ["0000-00-00 00:00:00", "2014-10-03 09:30 CST", "3 Okt 2014", "\\N", ""]
    assert times(*texts, kind="day") == [None] * len(texts)


def test_twelve_o_clock_and_leap_seconds_stay_in_their_day():
    found = times("2014/10/3 12:05 AM", "2014/10/3 12:05 PM", "2016-12-31T23:59:60Z", kind="hour")
    assert found == ["2014-10-03T00", "2014-10-03T12", "2016-12-31T23"]


@pytest.mark.parametrize("text", ["03/10/2014", "3.10.2014 09:30", "25-10-2014", "3/10/14"])
def test_an_ambiguous_date_fails_the_run(text):
    message = refusal(f"u,t\na,2014-10-03\nb,{text}\n", "t=day")
    assert message.startswith("a.csv:") and text in message and "--time-format" in message


def test_time_format_says_how_to_read_it():
    assert times("03/10/2014", "31/02/2014", kind="day", time_format="%d/%m/%Y") == ["2014-10-03", None]
    assert times("03/10/2014", kind="day", time_format="%m/%d/%Y") == ["2014-03-10"]
    assert times("03/10/2014 23:00 -0100", time_format="%d/%m/%Y %H:%M %z", tz="UTC") == ["2014-10-04 00:00:00"]


def test_tz_converts_offsets_and_epochs_only():
    texts = ("2025-03-01T17:00:00Z", "1740848400", "01/Mar/2025:10:00:00 -0700", "2025-03-01 17:00:00")
    assert times(*texts, kind="day") == ["2025-03-01"] * 4
    assert times(*texts, kind="day", tz="Asia/Shanghai") == ["2025-03-02"] * 3 + ["2025-03-01"]


def test_tz_follows_daylight_saving():
    found = times("2025-03-09T06:59:59Z", "2025-03-09T07:00:00Z", kind="hour", tz="America/New_York")
    assert found == ["2025-03-09T01", "2025-03-09T03"]


def test_the_machines_zone_never_matters(monkeypatch):
    monkeypatch.setenv("TZ", "America/Denver")
    time.tzset()
    try:
        assert times("1412294400", "2014-10-03T00:00:00Z", kind="hour") == ["2014-10-03T00"] * 2
        named = times("3.10.2014 23 UTC", "3.10.2014 23 MDT", kind="day", time_format="%d.%m.%Y %H %Z", tz="+08:00")
        assert named == ["2014-10-04", None]
    finally:
        monkeypatch.undo()
        time.tzset()


def test_periods_print_as_specified_with_the_iso_year_for_weeks():
    labels = [times("2024-12-31 09:05", kind=kind)[0] for kind in ("hour", "day", "week", "month")]
    assert labels == ["2024-12-31T09", "2024-12-31", "2025-W01", "2024-12"]
    assert times("2021-01-03", "2020-W53-7", kind="week") == ["2020-W53"] * 2


def test_a_rank_is_an_instant_or_a_number():
    found = read("at\n2014-10-03T08:00+08:00\n10\n", "at=rank")
    assert found.values == [{"time": 1412294400_000000, "number": None}, {"time": None, "number": "10"}]


@pytest.mark.parametrize(
    ("check", "value"), [(time_zone, "Mars/Base"), (time_zone, "../x"), (check_time_format, "%H:%M")]
)
def test_a_wrong_zone_or_format_is_wrong_usage(check, value):
    with pytest.raises(UsageError, match=value):
        check(value)
