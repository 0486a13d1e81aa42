"""Checks before the final starts and before it is published, so that no student's work is left out.

Each check returns one line per cause, naming the people and the remedy.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from arena_client.boards.rule_words import counted
from arena_common.net.rpc import listed
from arena_proto.v1.registry_pb2 import Entries

MAX_NAMES_BYTES = 450  # on each of up to a dozen lines

# By cause: what the final waits for, and what staff can do about it.
WAITS = {
    Entries.EXTENSION: (
        "May still upload, by an extension",
        "Wait, or end it now with `arena admin settings extend HANDLE --end`.",
    ),
    Entries.TESTING: ("Still being tested", "Wait for the result."),
    Entries.ARENA_FAILED: ("The arena failed to test", "Run `arena admin submissions retest ID`."),
    Entries.UNACKNOWLEDGED: (
        "Warnings not acknowledged",
        "Ask them to acknowledge, which they can do after the deadline unless closed=yes.",
    ),
    Entries.UNREAD: ("Warnings not read", "Read each, and run `arena admin submissions mark-read ID`."),
    Entries.UNLINKED: (
        "Not on the roster, where some students have no account",
        "Run `arena admin roster link STUDENT HANDLE`, or `accounts suspend HANDLE` if it is no student.",
    ),
    Entries.SUSPENDED: (
        "On the roster, but suspended",
        "Run `arena admin accounts approve HANDLE`, or `accounts disqualify`.",
    ),
}
# These are not the arena's fault. If staff override one at the start, it doesn't block publishing.
RAISED_ONCE = (Entries.UNACKNOWLEDGED, Entries.UNLINKED, Entries.SUSPENDED)
NO_STUDENT = (Entries.STAFF, Entries.NOT_ON_ROSTER)


def wait_key(wait: Entries.LeftOut) -> list[Any]:
    return [wait.handle, wait.cause, wait.submission_id]


def before_start(entries: Entries) -> list[str]:
    return _wait_lines(entries.pending) + _deadline_lines(entries)


def the_rest(entries: Entries) -> str:
    waiting = {each.handle for each in entries.pending}
    ready = sum(each.handle not in waiting for each in entries.entrants)
    out = sum(each.handle not in waiting and each.cause != Entries.STAFF for each in entries.left_out)
    return f"Otherwise {counted(ready, 'student')} would enter, and {out} would not."


def before_publishing(
    entries: Entries,
    playing: Mapping[str, int],
    decided: Mapping[str, int | None],
    overridden: Sequence[list[Any]],
) -> list[str]:
    """`playing` has the final's entries, and `entries` has those that the rules select now.

    `decided` has what the rules selected when staff last changed each person's entry. `overridden` has the
    waits that staff overrode at the start.
    """
    lines = _wait_lines(
        wait
        for wait in entries.pending
        if not (wait.cause in RAISED_ONCE and wait_key(wait) in overridden)
        and playing.get(wait.handle) != wait.submission_id
    )
    lines += _deadline_lines(entries)
    due = [
        each
        for each in entries.entrants
        if each.submission_id not in (playing.get(each.handle), decided.get(each.handle))
    ]
    undue = [each for each in entries.left_out if each.handle in playing]
    for people, what, remedy in (
        (
            [each for each in due if each.handle not in playing],
            "On time, but not in the final",
            "Run `arena admin final admit HANDLE --reason TEXT`.",
        ),
        (
            [each for each in due if each.handle in playing],
            "In the final with another upload than the rules now give",
            "Run `arena admin final replace HANDLE --reason TEXT`.",
        ),
        (
            [each for each in undue if each.cause in NO_STUDENT],
            "In the final, but staff or not on the roster",
            "Run `arena admin roster link STUDENT HANDLE`, or `final withdraw HANDLE --reason TEXT`.",
        ),
        (
            [each for each in undue if each.cause == Entries.LATE and each.handle not in decided],
            "In the final with no upload that was in time",
            "Give an extension, or run `arena admin final withdraw HANDLE --reason TEXT`.",
        ),
    ):
        if people:
            lines.append(f"{what}: {_named(people)}. {remedy}")
    return lines


def without(entries: Entries, handles: Iterable[str]) -> Entries:
    """A copy of `entries` without the people whom staff have decided not to wait for."""
    passed_over, rest = {handle.lower() for handle in handles}, Entries()
    rest.CopyFrom(entries)
    for people in (rest.entrants, rest.left_out, rest.pending):
        for place in reversed(range(len(people))):
            if people[place].handle.lower() in passed_over:
                del people[place]
    return rest


def _deadline_lines(entries: Entries) -> list[str]:
    return (
        [f"Everyone may upload through {entries.open_until}. Wait until then."] if entries.open_until else []
    )


def _wait_lines(waits: Iterable[Entries.LeftOut]) -> list[str]:
    by_cause = defaultdict(list)
    for wait in waits:
        by_cause[wait.cause].append(wait)
    return [
        f"{what}: {_named(by_cause[cause])}. {remedy}"
        for cause, (what, remedy) in WAITS.items()
        if cause in by_cause
    ]


def _named(people: Iterable[Entries.LeftOut | Entries.Entrant]) -> str:
    names = (
        f"{each.handle} (submission {each.submission_id})" if each.submission_id else each.handle
        for each in people
    )
    return listed(names, ", ", MAX_NAMES_BYTES)
