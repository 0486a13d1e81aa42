import zoneinfo
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena_grading.scoring.scales import read_letters, read_sae_weight
from arena_registry.settings import deadlines
from arena_registry.settings.deadlines import read_deadline


@pytest.mark.parametrize(
    ("text", "utc", "local"),
    [
        ("2027-03-14 23:59 America/New_York", "2027-03-15 03:59:59", "2027-03-14 23:59:59 America/New_York"),
        ("2027-03-13 9:00 america/new_york", "2027-03-13 14:00:59", "2027-03-13 09:00:59 America/New_York"),
        ("2027-03-14T17:00:00Z", "2027-03-14 17:00:00", "2027-03-14 17:00:00 UTC"),
        ("2027-03-14 23:59+05:30", "2027-03-14 18:29:59", "2027-03-14 23:59:59 UTC+05:30"),
        ("2027-03-14 23:59 -0330", "2027-03-15 03:29:59", "2027-03-14 23:59:59 UTC-03:30"),
        ("2027-03-14 23:59 UTC-12", "2027-03-15 11:59:59", "2027-03-14 23:59:59 UTC-12:00"),
    ],
)
def test_a_deadline_is_read_in_its_zone(text, utc, local):
    deadline = read_deadline(text)
    assert (deadline.last_second, deadline.local) == (datetime.fromisoformat(f"{utc}Z"), local)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "settings reset deadline"),
        ("03/04/2027 23:59 UTC", "write it like"),
        ("9999-12-31 23:59 -12", "write it like"),
        ("2027-03-14", "A date alone"),
        ("2027-03-14 Europe/Paris", "A date alone"),
        ("2027-03-14 23:59", "no time zone"),
        ("2027-03-14 23:59 EST", "abbreviation"),
        ("2027-03-14 23:59 IST", "abbreviation"),
        ("2027-03-14 11:59 pm UTC", "24-hour"),
        ("2027-03-14 23:59 New York", "did you mean America/New_York"),
        ("2027-03-14 23:59 Etc/GMT+5", "not a time zone"),
        ("2027-03-14 23:59 +25:00", "not a time zone"),
        ("2027-02-30 23:59 UTC", "no such date"),
        ("2027-03-14 24:00 UTC", "00:00 to 23:59"),
        ("2027-03-14 02:30 America/New_York", "never happens"),
        ("2027-11-07 01:30 America/New_York", '01:30 -0400" for the first, or "2027-11-07 01:30 -0500"'),
    ],
)
def test_a_deadline_that_is_not_one_moment_is_refused_with_the_fix(text, words):
    with pytest.raises(ValueError, match=words):
        read_deadline(text)


def test_the_whole_last_minute_is_in_time():
    deadline, midnight = read_deadline("2027-03-14 23:59 UTC"), datetime(2027, 3, 15, tzinfo=UTC)
    assert not deadline.message(midnight - timedelta(microseconds=1)).passed
    assert deadline.message(midnight).passed


def test_zones_are_known_without_the_systems_database():
    zoneinfo.reset_tzpath([])
    zoneinfo.ZoneInfo.clear_cache()
    deadlines._places.cache_clear()
    try:
        assert read_deadline("2027-07-01 12:00 Europe/Berlin").last_second.hour == 10
    finally:
        zoneinfo.reset_tzpath()


@given(st.sampled_from(["", "2027-03-14 ", "2027-03-14 23:59 "]), st.text())
def test_whatever_is_accepted_is_echoed_in_a_form_that_means_the_same(start, rest):
    with suppress(ValueError):
        deadline = read_deadline(start + rest)
        assert read_deadline(deadline.local) == deadline


def test_a_scale_may_have_signs_words_and_numbers_for_letters():
    letters = read_letters("A+ 97.25, A- 90%,1.3 80, sehr gut 70, F 0,")
    assert [tuple(each.values()) for each in letters] == [
        *(("A+", 97.25), ("A-", 90), ("1.3", 80), ("sehr gut", 70), ("F", 0))
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "write the scale like"),
        ("A 101, F 0", "from 0 to 100"),
        ("A nan, F 0", "write the scale like"),
        ("=A 90, F 0", "write the scale like"),
        ("A 90 B 80 F 0", "commas"),
        ("A 90, B 80", "under 80 would have no letter"),
        ("A 80, B 80, F 0", "B must start below A"),
        ("A 90, A 80, F 0", "A twice"),
    ],
)
def test_a_bad_scale_is_refused_with_the_fix(text, words):
    with pytest.raises(ValueError, match=words):
        read_letters(text)


@pytest.mark.parametrize("text", ["", "50", "1.01", "-0.1", "nan", "0,5"])
def test_the_weight_is_from_0_to_1(text):
    with pytest.raises(ValueError, match="from 0 to 1"):
        read_sae_weight(text)
