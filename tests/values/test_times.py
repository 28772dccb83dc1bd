import random
import subprocess
import sys
import time
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

import uniques
from formats.harness import read, refusal
from uniques.errors import DataError, UsageError
from uniques.values.clock import check_time_format, time_zone
from uniques.values.times import parse_times, stamps_as_times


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


@pytest.mark.parametrize(("tasks", "block"), [(1, None), (1, 300), (5, None), (3, 100)])
@pytest.mark.parametrize("order", [1, -1])
def test_whether_numbers_are_epochs_is_judged_on_the_whole_file(tasks, block, order):
    def file(doubtful, sure):
        return "t\n" + "".join((["2014100309\n"] * doubtful + ["1412371805\n"] * sure)[::order])

    days = read(file(100, 100), "t=day", tasks=tasks, block=block).values
    assert days == (["2033-10-28"] * 100 + ["2014-10-03"] * 100)[::order]
    assert "--time-format '%Y%m%d%H'" in refusal(file(101, 100), "t=day", tasks=tasks, block=block)


def test_one_columns_or_files_epochs_do_not_vouch_for_anothers():
    assert "column 'b'" in refusal("a,b\n1412371805,2014100309\n1412371805,\n", "a=time,b=time")
    assert refusal({"a.csv": "t\n1412371805\n1412371806\n", "b.csv": "t\n2014100309\n"}, "t=day").startswith("b.csv")


@pytest.mark.parametrize("time", ["t", "computed"])
def test_a_job_fails_on_numbers_that_may_be_dates(spark, tmp_path, time):
    (tmp_path / "a.csv").write_text("u,t\na,2014100309\n")
    with pytest.raises(DataError, match="--time-format"):
        uniques.run("count", tmp_path / "a.csv", id="u", column="computed=trim(t)", time=time, every="day")


def moments(count, years=300):
    pick = random.Random(count).randrange
    return [datetime(1969, 1, 1) + timedelta(seconds=pick(years * 365 * 86_400)) for _ in range(count)]


def microseconds(moment):
    return (moment.replace(tzinfo=None) - datetime(1970, 1, 1)) // timedelta(microseconds=1)


@pytest.mark.parametrize("repeats", [1, 9])
def test_a_column_may_mix_spellings_and_gaps(repeats):
    spellings = ["{0:%Y-%m-%dT%H:%M:%S}Z", "{0.year}/{0.month}/{0.day} {0.hour}:{0:%M:%S}", "{0:%d/%b/%Y:%X} +08:00"]
    spellings += [
        "{0:%A, %B} {0.day}, {0:%Y %I:%M:%S %p}",
        "{0:%Y年%m月%d日 %H点%M分%S秒}",
        "{0:%G-W%V-%uT%X}",
        "{0:%Y-%jT%X}",
    ]
    for chosen in (spellings, *zip(spellings)):
        right = [moment if n % 11 else None for n, moment in enumerate(moments(150)) for _ in range(repeats)]
        texts = [moment and chosen[moment.second % len(chosen)].format(moment) for moment in right]
        found = parse_times(pa.array(["cut off", *texts])[1:])
        walls = [wall if valid else None for wall, valid in zip(found.wall, found.valid, strict=True)]
        assert walls == [moment and microseconds(moment) for moment in right]


@pytest.mark.parametrize(
    "pattern",
    ["%d/%m/%Y %H:%M", "%m/%d/%y %I:%M:%S %p", "%Y%m%d%H%M", "%a %d %b %Y %H%M%S.%f%z", "%Y %j", "20%y.%m.%d"],
)
def test_a_pattern_reads_what_strptime_reads(pattern):
    def by_python(text):
        try:
            return microseconds(datetime.strptime(text, pattern))
        except ValueError:
            return None

    texts = [moment.replace(tzinfo=timezone.utc).strftime(pattern) for moment in moments(200)]
    texts += [text.replace("0", "", 1) for text in texts] + [text.replace("2", "3", 1) for text in texts]
    found = parse_times(pa.array(texts), None, pattern)
    for text, wall, valid in zip(texts, found.wall, found.valid, strict=True):
        # A few more are read: an hour such as 13 PM, or a leap second.
        assert (wall if valid else None) == by_python(text) or (valid and not by_python(text) and "%I" in pattern)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Australia/Lord_Howe", "Africa/Monrovia", "Asia/Shanghai"])
def test_zones_agree_with_python(zone):
    changes = [datetime(2025, 3, 30, 1), datetime(2025, 4, 5, 15), datetime(1972, 1, 7, 0, 44, 30)]
    for chosen in (moments(300), *([each + timedelta(seconds=n) for n in (-1, 0, 1)] for each in changes)):
        instants = [moment.replace(tzinfo=timezone.utc) for moment in chosen]
        found = stamps_as_times(pa.array(instants, pa.timestamp("s", "UTC")), zone)
        assert found.wall.tolist() == [microseconds(each.astimezone(ZoneInfo(zone))) for each in instants]


def test_a_typed_time_outside_the_calendar_is_none():
    assert stamps_as_times(pa.array([1 << 61, 0, None], pa.timestamp("ms")), None).valid.tolist() == [0, 1, 0]
    assert stamps_as_times(pa.array([213_503_983, -1], pa.date32()), None).valid.tolist() == [0, 1]


def test_options_load_no_arrow_and_times_no_pandas():
    program = """
import sys
from uniques.options import parse
from uniques.plan.rules import Rules
parse(Rules, {"tz": "Asia/Shanghai", "time_format": "%d/%m/%Y"})
assert "pyarrow" not in sys.modules
from uniques.values import arrays, periods, times
for texts in (["2014-10-03"], ["3 Oct 2014", "1412371805", "soon"]):
    periods.period_labels(times.parse_times(arrays.from_texts(texts), "Asia/Shanghai"), "day")
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_long_numbers_rank_as_numbers():
    found = read("at\n2014100309\n1412371805000000001\n", "at=rank")
    assert found.values == [
        {"time": None, "number": number, "rest": None} for number in ("2014100309", "1412371805000000001")
    ]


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
    assert found.values == [
        {"time": 1412294400_000000, "number": None, "rest": None},
        {"time": None, "number": "10", "rest": None},
    ]


@pytest.mark.parametrize(
    ("check", "value"), [(time_zone, "Mars/Base"), (time_zone, "../x"), (check_time_format, "%H:%M")]
)
def test_a_wrong_zone_or_format_is_wrong_usage(check, value):
    with pytest.raises(UsageError, match=value):
        check(value)
