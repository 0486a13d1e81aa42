"""Matches a new file's rows to the roster's students even if ids changed, and keeps fields that it omits."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from arena_registry.roster.matching import Student

# What the school knows a person by, besides their id.
SCHOOL_FIELDS = ("lti_id", "canvas_id", "username", "email")
PERSONAL_FIELDS = (*SCHOOL_FIELDS, "github_login", "handle")

Key = Callable[[Student], str]

# The most reliable first.
_SURE_KEYS: list[Key] = [
    lambda each: each.lti_id,
    lambda each: each.canvas_id,
    lambda each: f"{each.id_kind} {each.student_id}",
]
_LIKELY_KEYS: list[Key] = [
    lambda each: f"{each.id_kind} {each.student_id.lstrip('0')}",
    lambda each: each.username,
    lambda each: each.email,
    lambda each: each.github_login,
    lambda each: each.handle,
    # One of the two files may not have said that its ids are Canvas's.
    lambda each: each.canvas_id or each.student_id,
]


def recognise(rows: Sequence[Student], old: Sequence[Student]) -> list[Student | None]:
    """For each row, the matching student in the old roster, or None."""
    found: dict[int, int] = {}
    for key in (*_SURE_KEYS, *_LIKELY_KEYS):
        known = _unique(old, key, found.values())
        for value, place in _unique(rows, key, found).items():
            if value in known and (key in _SURE_KEYS or not _differ(rows[place], old[known[value]])):
                found[place] = known[value]
    return [old[found[place]] if place in found else None for place in range(len(rows))]


def merge(rows: Sequence[Student], known: Sequence[Student | None]) -> list[Student]:
    """Each row with its old account, and the old value of any field that is empty or lost leading zeros."""
    given = {(field, getattr(row, field).lower()) for row in rows for field in PERSONAL_FIELDS}

    def merged(row: Student, was: Student) -> Student:
        kept = {}
        for field in ("name", "section", *PERSONAL_FIELDS):
            old, new = getattr(was, field), getattr(row, field)
            if (not new or lost_zeros(old, new)) and (field, old.lower()) not in given:
                kept[field] = old
        if _keeps_id(row, was):
            kept |= {"student_id": was.student_id, "id_kind": was.id_kind}
        return replace(row, **kept, account=was.account)

    return [merged(row, was) if was else row for row, was in zip(rows, known, strict=True)]


def lost_zeros(old: str, new: str) -> bool:
    return len(new) < len(old) and new.rjust(len(old), "0") == old


def _keeps_id(row: Student, was: Student) -> bool:
    """Keeps the school's id if the new row has only a substitute, such as a Canvas id or an email address."""
    if lost_zeros(was.student_id, row.student_id):
        return True
    if row.id_kind:
        return row.id_kind != was.id_kind and row.student_id != was.student_id
    return row.student_id == was.canvas_id and not row.canvas_id


def _unique(students: Sequence[Student], key: Key, taken: Iterable[int]) -> dict[str, int]:
    """Maps each key that is unique among the students not yet `taken` to that student's index."""
    places = defaultdict(list)
    for place in set(range(len(students))) - set(taken):
        places[key(students[place]).lower()].append(place)
    return {value: each[0] for value, each in places.items() if value and len(each) == 1}


def _differ(first: Student, second: Student) -> bool:
    pairs = (
        [getattr(each, field).lower().lstrip("0") for each in (first, second)] for field in SCHOOL_FIELDS
    )
    return any(one and other and one != other for one, other in pairs)
