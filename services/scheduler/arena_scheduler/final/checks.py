"""What the final waits for before it starts and before it is published, so that no work is left out.

Each check gives a line for each cause, with the people and the way forward.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from arena_client.rule_words import counted
from arena_proto.v1.registry_pb2 import Entries

MAX_NAMES_CHARACTERS = 450  # on one line, since gRPC refuses a status of over 8 kB

# What is waited for, and what staff can do.
WAITS = {
    Entries.EXTENSION: (
        "May still upload, by an extension",
        "Wait, or run `arena admin settings extend HANDLE --remove`.",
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
NO_STUDENT = (Entries.STAFF, Entries.NOT_ON_ROSTER)


def wait_key(wait: Entries.LeftOut) -> list[Any]:
    return [wait.handle, wait.cause, wait.submission_id]


def before_start(entries: Entries) -> list[str]:
    lines = _wait_lines(entries.pending)
    if entries.HasField("open_until"):
        lines.append(f"Everyone may upload through {entries.open_until}. Wait until then.")
    return lines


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
    """`playing` are the final's entries, and `entries` what the rules give now.

    `decided` has what the rules gave when staff last changed a person's entry, and `overridden` the waits
    that staff passed over at the start. Neither is asked about again, though an extension is.
    """
    lines = _wait_lines(
        wait
        for wait in entries.pending
        if wait.cause == Entries.EXTENSION
        or not (wait_key(wait) in overridden or playing.get(wait.handle) == wait.submission_id)
    )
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
            lines.append(f"{what}: {listed(map(_with_submission, people))}. {remedy}")
    return lines


def listed(names: Iterable[str]) -> str:
    shown: list[str] = []
    more = 0
    for name in names:
        if more or len(", ".join([*shown, name])) > MAX_NAMES_CHARACTERS:
            more += 1
        else:
            shown.append(name)
    return ", ".join(shown) + (f" and {more} more" if more else "")


def _wait_lines(waits: Iterable[Entries.LeftOut]) -> list[str]:
    by_cause = defaultdict(list)
    for wait in waits:
        by_cause[wait.cause].append(_with_submission(wait))
    return [
        f"{what}: {listed(by_cause[cause])}. {remedy}"
        for cause, (what, remedy) in WAITS.items()
        if cause in by_cause
    ]


def _with_submission(person: Entries.LeftOut | Entries.Entrant) -> str:
    return f"{person.handle} (submission {person.submission_id})" if person.submission_id else person.handle
