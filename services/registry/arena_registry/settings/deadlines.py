"""Parses a deadline as staff type it. Ambiguous times are refused."""

import difflib
import re
import zoneinfo
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import Self

from arena_proto.v1 import competition_pb2 as pb

EXAMPLE = "2027-03-14 23:59 America/New_York"
ZONES = "a zone such as America/New_York or Asia/Kolkata, UTC, or an offset such as +05:30"

_PARTS = re.compile(
    r"(?P<date>2\d{3}-\d\d-\d\d)(?:(?:T|\s+)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
    r"\s*(?P<zone>[a-z+-].{0,60})?",
    re.ASCII | re.IGNORECASE,
)
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class Deadline:
    last_second: datetime
    local: str

    @classmethod
    def from_json(cls, fields: dict[str, str]) -> Self:
        return cls(datetime.fromisoformat(fields["last_second"]), fields["local"])

    def as_json(self) -> dict[str, str]:
        return {"last_second": self.last_second.isoformat(), "local": self.local}

    def message(self, now: datetime) -> pb.Deadline:
        passed = now >= self.last_second + timedelta(seconds=1)
        message = pb.Deadline(local=self.local, passed=passed)
        message.last_second.FromDatetime(self.last_second.replace(microsecond=0))
        return message


def read_deadline(text: str) -> Deadline:
    """A time without seconds includes its whole minute: 23:59 lasts through 23:59:59."""
    if not text.strip():
        raise ValueError("The deadline is empty; to have none, use `arena admin settings reset deadline`.")
    parts = _PARTS.fullmatch(text.strip())
    if parts is None:
        raise ValueError(f'{text[:80]!r} can\'t be read as a deadline; write it like "{EXAMPLE}".')
    date, hour, minute, second, zone_name = parts.groups()
    if hour is None:
        raise ValueError(f'A date alone is not a deadline; add a time and a zone, as in "{date} 23:59 UTC".')
    if zone_name is None:
        raise ValueError(f"The deadline has no time zone; add {ZONES}.")
    if re.match(r"[ap]\.?m\b", zone_name, re.IGNORECASE):
        raise ValueError(f'Deadlines use the 24-hour clock, with no am or pm; write it like "{EXAMPLE}".')
    try:
        clock = datetime.fromisoformat(date).replace(
            hour=int(hour), minute=int(minute), second=int(second or 59)
        )
    except ValueError:
        raise ValueError(
            f"There is no such date or time as {date} {hour}:{minute}{f':{second}' if second else ''}; "
            "write year-month-day, and a time from 00:00 to 23:59."
        ) from None
    moment = clock.replace(tzinfo=_zone(zone_name))
    _refuse_a_change_of_clocks(moment)
    return Deadline(moment.astimezone(UTC), f"{clock} {moment.tzinfo}")


def _zone(name: str) -> tzinfo:
    if name.upper() in ("UTC", "Z"):
        return UTC
    if offset := _OFFSET.fullmatch(name):
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    if key := _places().get(name.lower()):
        return zoneinfo.ZoneInfo(key)
    if name.isalpha() and len(name) <= 4 and name.lower() not in _cities():
        raise ValueError(
            f"{name} is an abbreviation, and those can mean several zones or miss summer time; use {ZONES}."
        )
    close = difflib.get_close_matches(_city(name), _cities(), n=1, cutoff=0.8)
    fix = f"did you mean {_cities()[close[0]]}?" if close else f"use {ZONES}."
    raise ValueError(f"{name!r} is not a time zone that the arena takes; {fix}")


@cache
def _places() -> dict[str, str]:
    """Leaves out misleading zones: abbreviations such as EST, and Etc/GMT+5, which is behind UTC."""
    keys = sorted(zoneinfo.available_timezones())
    return {key.lower(): key for key in keys if "/" in key and not key.startswith("Etc/GMT")}


@cache
def _cities() -> dict[str, str]:
    return {_city(key): key for key in _places().values()}


def _city(zone_name: str) -> str:
    return zone_name.rpartition("/")[2].lower().replace(" ", "_")


def _refuse_a_change_of_clocks(moment: datetime) -> None:
    before, after = moment, moment.replace(fold=1)
    if before.utcoffset() == after.utcoffset():
        return
    clock = f"{moment:%Y-%m-%d %H:%M}"
    if before.timestamp() > after.timestamp():
        raise ValueError(
            f"{clock} never happens in {moment.tzinfo}, as the clocks skip it; choose another time."
        )
    raise ValueError(
        f"{clock} happens twice in {moment.tzinfo}, as the clocks go back; "
        f'write "{clock} {before:%z}" for the first, or "{clock} {after:%z}" for the second.'
    )
