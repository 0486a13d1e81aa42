"""Reads a class list as spreadsheets, Canvas and Moodle save it. Where it would have to guess, it stops."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from arena_common.errors import UsageError
from arena_common.files import decode_text
from arena_proto.v1.people_pb2 import ImportRosterRequest

MAX_STUDENTS = 5000
HEADER_WITHIN = 50  # rows
DELIMITERS = ",;\t|"

# The best title comes first: Canvas's "ID" is its own number, and its "SIS User ID" is the school's.
TITLES = {
    "student_id": "student id, student number, student no, student id number, sis user id, sis id, "
    "id number, matriculation number, matric number, matric no, registration number, roll number, roll no, "
    "university id, org defined id, sid, uid, id",
    "canvas_id": "canvas id, canvas user id",
    "github_login": "github login, github username, github user name, github user, github handle, "
    "github id, github account, github name, github url, github profile, github link, github",
    "handle": "handle, arena handle",
    "name": "name, full name, student name, student",
    "first_name": "first name, given name, given names, forename, first",
    "last_name": "last name, surname, family name, last",
    "email": "email, email address, student email, mail",
    "username": "username, sis login id, login id, net id, login",
    "section": "section, sections, class section, group, groups",
}
# The fields whose column staff may name.
CHOOSABLE = {
    "student_id": "Student id",
    "github_login": "GitHub login",
    "handle": "Handle",
    "name": "Name",
    "email": "Email",
    "username": "Username",
    "section": "Section",
}
ACCOUNT_FIELDS = {"handle": "handle", "github_login": "GitHub login"}
SAVE_AS_CSV = 'in your spreadsheet, save it as "CSV UTF-8"'

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a"))
_GITHUB = re.compile(
    r"(?:(?:https?://)?(?:www\.)?github\.com/([\w-]{1,39})(?:[/?#].*)?|@?([\w-]{1,39}))", re.A | re.I
)
_PLACEHOLDER = re.compile(r"[-?.\u2013\u2014]+|#?n/?a|nan|none|null|tb[ad]", re.I)
# 1.23E+08, 1234.0, 1,234,567 or a formula's error
_MANGLED = re.compile(
    r"\d([.,]\d+)?e\+\d+|\d[.,]\d+e\d+|[\d,.]+[.,]0{1,2}|\d{1,3}(,\d{3})+|#+|#[a-z/0]+[!?]", re.I
)
_NO_STUDENT = re.compile(r"student, test|test student|(grand )?totals?\b[\W\d]*(students)?", re.I)
# Canvas ends an assignment's title with its number, and Moodle with how the grade is shown.
_CANVAS_ASSIGNMENT = re.compile(r"\(\d+\)$")
_MOODLE_ASSIGNMENT = re.compile(r"\((real|percentage|letter|feedback)\)$|^(assignment|quiz): ", re.I)
_MARK = re.compile(r"[\d.,/ ]+%?|[a-f][+-]?|ex|(in)?complete|pass|fail|yes|no|done|missing", re.I)

Record = tuple[int, list[str]]  # with the line that it starts on


@dataclass
class RosterFile:
    # The title of the column that each field came from.
    columns: dict[str, str]
    # The fields of a RosterStudent, by line.
    students: dict[int, dict[str, str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def rows(self) -> list[ImportRosterRequest.Row]:
        return [ImportRosterRequest.Row(line=line, student=fields) for line, fields in self.students.items()]  # type: ignore[arg-type]


def read_roster(data: bytes, chosen: Mapping[str, str]) -> RosterFile:
    """`chosen` gives a column's title for those fields that are not to be found by TITLES."""
    titles = {name: [chosen[name]] if name in chosen else usual.split(", ") for name, usual in TITLES.items()}
    keys = {name: [_key(title) for title in each] for name, each in titles.items()}
    delimiter, header, records = _table(_text(data), keys, chosen)
    places = _places(header, records, keys, chosen)
    roster = RosterFile({name: header[place] for name, place in places.items()})
    id_kind = _id_kind(header, places)
    for line, cells in records:
        if any(cells[len(header) :]):
            raise UsageError(
                f"Line {line} has more cells than the header; quote a cell that was split, or add a title."
            )
        if any("\n" in cell and cell.count(delimiter) >= len(header) - 1 > 0 for cell in cells):
            raise UsageError(f"Line {line} has a quote that swallows the rows after it; close or remove it.")
        values = {name: _cell(cells, place) for name, place in places.items()}
        if not any(values.values()) or _key(values["student_id"]) == _key(roster.columns["student_id"]):
            continue
        if remark := _remark(cells, values["student_id"]):
            roster.notes.append(f"Line {line} is not a student, and is left out: {remark[:60]!r}.")
        else:
            roster.students[line] = _student(line, {**values, "id_kind": id_kind}, roster)
    if len(roster.students) > MAX_STUDENTS:
        raise UsageError(f"The file has more than {MAX_STUDENTS} students; export only this course's.")
    return roster


def read_links(data: bytes) -> list[tuple[str, str]]:
    """Each row's student, by id or else username or email, and its handle. A row with none is left out."""
    names = ("student_id", "username", "email")
    keys = {
        name: [_key(title) for title in TITLES[name].split(", ")] for name in (*names, "canvas_id", "handle")
    }
    student_keys = [*(key for name in names for key in keys[name]), "student"]
    _, header, records = _table(
        _text(data), {"student_id": [*student_keys, *keys["handle"]], "handle": keys["handle"]}, {}
    )
    places = _places(header, records, {**keys, "student": ["student"]}, {})
    handle_place = places.pop("handle", None)
    if handle_place is None or not places:
        raise UsageError(
            "The file needs a header with `Handle`, and with `Student ID`, `Username` or `Email`; add one."
        )
    # Canvas's or Moodle's own number for one student could be the school's id for another.
    if _id_kind(header, places) and places.keys() & {"username", "email"}:
        del places["student_id"]
    places.pop("canvas_id", None)
    links = []
    for line, cells in records:
        handle = _cell(cells, handle_place).removeprefix("@")
        student = next(filter(None, (_cell(cells, place) for place in places.values())), "")
        if not handle or _PLACEHOLDER.fullmatch(handle) or cells == header or _remark(cells, student):
            continue
        if not student:
            raise UsageError(f"Line {line} has a handle and no student; fill it in, or delete the row.")
        links.append((student, handle))
    if not links:
        raise UsageError("No row of the file has a handle; add them under its header.")
    return links


def _text(data: bytes) -> str:
    if data.startswith(_WORKBOOK_STARTS):
        raise UsageError(f"The file is a workbook (.xlsx, .xls or .ods) or a zip, not text; {SAVE_AS_CSV}.")
    try:
        text = decode_text(data)
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(f"The file is not text in UTF-8, UTF-16 or Windows-1252; {SAVE_AS_CSV}.")
    return text.translate(_INVISIBLE)


def _table(
    text: str, keys: Mapping[str, list[str]], chosen: Mapping[str, str]
) -> tuple[str, list[str], list[Record]]:
    """The header is the row, under any delimiter, with an id column and the most titles that are known."""
    declared = re.match(r'\s*"?sep=(.)', text, re.I)
    candidates = [
        (sum(not set(map(_key, cells)).isdisjoint(each) for each in keys.values()), line, delimiter, cells)
        for delimiter in (declared[1] if declared else DELIMITERS)
        for _, (line, cells) in zip(range(HEADER_WITHIN), _records(text, delimiter), strict=False)
    ]
    headers = [each for each in candidates if not set(map(_key, each[-1])).isdisjoint(keys["student_id"])]
    if not candidates:
        raise UsageError(
            "The file is empty; it needs a header such as `student id,github`, and a row a student."
        )
    *_, start, delimiter, header = max(
        headers or candidates, key=lambda each: (each[0], len(each[-1]), -each[1])
    )
    if not headers:
        raise _no_column(chosen.get("student_id", "Student ID"), header, "--id-column")
    records = [(line, cells) for line, cells in _records(text, delimiter) if line > start]
    return delimiter, header, records


def _records(text: str, delimiter: str) -> Iterator[Record]:
    reader, line = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, [cell.strip(" \t\xa0") for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(
            f"Line {line} can't be read ({error}); look for a quote that is never closed."
        ) from error


def _places(
    header: list[str], records: list[Record], keys: Mapping[str, list[str]], chosen: Mapping[str, str]
) -> dict[str, int]:
    found, places = [_key(title) for title in header], {}
    points = next((cells for _, cells in records if _is_points_row(cells)), [])
    from_canvas = bool(points) or not {"sisuserid", "sisloginid"}.isdisjoint(found)
    assignments = {
        place
        for place, title in enumerate(header)
        if _MOODLE_ASSIGNMENT.search(title)
        or (from_canvas and _CANVAS_ASSIGNMENT.search(title))
        or _MARK.fullmatch(_cell(points, place))
    }
    for name, wanted in keys.items():
        if name == "canvas_id" and from_canvas:
            wanted = [*wanted, "id"]
        options = [place for key in wanted for place, title in enumerate(found) if title == key]
        if name in chosen and options and assignments.issuperset(options):
            raise UsageError(f"The column {header[options[0]]!r} has an assignment's grades; name another.")
        options = [place for place in options if place not in assignments]
        if name == "github_login" and name not in chosen:
            options = _login_columns(options, found, assignments, records)
        if name in chosen and not options:
            raise _no_column(chosen[name], header, "its flag")
        filled = [place for place in options if any(_cell(cells, place) for _, cells in records)]
        if sum(found[place] == found[filled[0]] for place in filled) > 1:
            raise UsageError(f"Two columns are called {header[filled[0]]!r}; rename or delete one.")
        if options:
            places[name] = (filled or options)[0]
    return places


def _login_columns(
    usual: list[int], found: list[str], assignments: set[int], records: list[Record]
) -> list[int]:
    """Those with a usual title, or else the one that mentions GitHub, as a form's question does."""

    def has_marks(place: int) -> bool:
        values = [_cell(cells, place) for _, cells in records]
        given = [value for value in values if value and not _PLACEHOLDER.fullmatch(value)]
        return sum(bool(_MARK.fullmatch(value)) for value in given) > len(given) / 2

    if usual := [place for place in usual if not has_marks(place)]:
        return usual
    mentions = [
        place
        for place, title in enumerate(found)
        if "github" in title and place not in assignments and not has_marks(place)
    ]
    if len(mentions) > 1:
        raise UsageError("Several columns mention GitHub; name the one with logins in --github-column.")
    return mentions


def _id_kind(header: list[str], places: Mapping[str, int]) -> str:
    """What stands in for the school's id, if anything does. An export has to know."""
    place, titles = places.get("student_id"), [_key(title) for title in header]
    if place is None or titles[place] in {_key(each) for each in TITLES["student_id"].split(", ")} - {"id"}:
        return ""
    for kind in ("canvas_id", "username", "email"):
        if places.get(kind) == place:
            return kind
    # Moodle's list of users has its own number as "id", and the school's as "idnumber".
    return "moodle_id" if titles[place] == "id" and "idnumber" in titles else ""


def _no_column(title: str, header: list[str], flag: str) -> UsageError:
    titles = ", ".join(repr(each[:40]) for each in header[:20])
    return UsageError(
        f"No column is called {title!r}; the header seems to be {titles}. "
        f"Give the right title in {flag}, or add a header row."
    )


def _key(title: str) -> str:
    """A title without its case, spaces, punctuation and (remarks)."""
    return re.sub(r"\(.*\)|[\W_]", "", title.casefold().replace("#", "no")) or title


def _cell(cells: list[str], place: int) -> str:
    text = " ".join(unicodedata.normalize("NFC", cells[place]).split()) if place < len(cells) else ""
    # ="007" and '007 are how a spreadsheet is told that a number is text.
    text = re.sub(r"""^="(.*)"$|^'(?=[\d@])""", r"\1", text).strip()
    return "".join(character for character in text if unicodedata.category(character) != "Cc")


def _is_points_row(cells: list[str]) -> bool:
    return "pointspossible" in map(_key, cells)


def _remark(cells: list[str], student_id: str) -> str | None:
    """The words of a row that is a total, a footnote, or Canvas's points or test student."""
    if _is_points_row(cells):
        return "Points Possible"
    first, *others = filter(None, cells)
    is_footnote = (
        not others and first == cells[0] and re.search(r"^\W+$|^#+ |: |[a-z]{2} .* ", first) and student_id
    )
    return first if is_footnote or _NO_STUDENT.fullmatch(first) else None


def _student(line: int, values: dict[str, str], roster: RosterFile) -> dict[str, str]:
    if not values["student_id"] and values.get("canvas_id"):  # someone who was added to the course by hand
        values |= {"student_id": values["canvas_id"], "id_kind": "canvas_id"}
    student_id = values["student_id"]
    if not student_id or _PLACEHOLDER.fullmatch(student_id):
        raise UsageError(
            f"Line {line} has no student id under {roster.columns['student_id']!r}; "
            "fill it in, delete the row, or name another column in --id-column."
        )
    if mangled := next(filter(_MANGLED.fullmatch, (student_id, values.get("canvas_id", ""))), None):
        raise UsageError(
            f"Line {line} has the id {mangled}, which a spreadsheet has rewritten as a number; "
            "export the list afresh, and keep that column as text."
        )
    full_name = f"{values.pop('first_name', '')} {values.pop('last_name', '')}".strip()
    if "first_name" in roster.columns or not values.get("name"):
        values["name"] = full_name or values.get("name", "")
    elif full_name and full_name not in values["name"]:  # "Name" beside "Surname" is the first name
        values["name"] += f" {full_name}"
    for name, words in ACCOUNT_FIELDS.items():
        if given := values.get(name):
            match = None if _PLACEHOLDER.fullmatch(given) else _GITHUB.fullmatch(given)
            values[name] = match[1] or match[2] if match else ""
            if not match:
                roster.notes.append(f"Line {line}: {given[:60]!r} is not a {words}, and is left out.")
    return {name: value for name, value in values.items() if value}
