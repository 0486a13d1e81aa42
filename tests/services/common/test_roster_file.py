import itertools

import pytest

from arena_common.errors import UsageError
from arena_common.roster_file import read_links, read_roster

PLAIN = "Student ID,Name,GitHub\n007,Élève One,first\n0120,Student Two,\n"
STUDENTS = [
    {"student_id": "007", "name": "Élève One", "github_login": "first"},
    {"student_id": "0120", "name": "Student Two"},
]
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (12)
,,,,,Manual Posting
    Points Possible,,,,,10.00
"One, Student",4711,007,s1,Lab A,9.00
"Student, Test",4712,,0a1b2c,Lab A,
"""
MOODLE = """\
"First name","Last name","ID number",Institution,Department,"Email address","Course total (Real)"
Student,One,007,,,s1@example.edu,-
"""


def students(data, **chosen):
    return list(read_roster(data.encode() if isinstance(data, str) else data, chosen).students.values())


@pytest.mark.parametrize(
    "data",
    [
        *(PLAIN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")),
        *(PLAIN.replace(",", delimiter) for delimiter in (";", "\t", " , ")),
        *(PLAIN.replace("\n", ending) for ending in ("\r\n", "\r", ",,\n,,,\n")),
        PLAIN + "\x1a",
        "sep=;\n" + PLAIN.replace(",", ";"),
        "Class list, spring\nID\n\n" + PLAIN + "\nTotal,2\nExported on: 1 March\n",
        f"```csv\n{PLAIN}```\n",
        PLAIN + "Student ID,Name,GitHub\n",
        PLAIN.replace("Student ID,Name,GitHub", "STUDENT_NO.,full name,What is your GitHub username?"),
        *(PLAIN.replace("007", form) for form in ('="007"', '"=""007"""', "'007", "\xa0007\u200b")),
        *(
            PLAIN.replace("first", form)
            for form in ("@first", "https://github.com/first/", "GitHub.com/first?tab=x")
        ),
        *(PLAIN.replace("Two,", f"Two,{form}") for form in ("n/a", "-", "no account yet")),
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(data):
    assert students(data) == STUDENTS


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *itertools.product(
            ["NGUYỄN VĂN ĐỨC", "李明", "김민준", "Иван Петров"], ["utf-8", "utf-8-sig", "utf-16"]
        ),
        *itertools.product(["ÉLODIE CÔTÉ", "Þór O\u2019Brien", "Šárka"], ["utf-8", "utf-16-le", "cp1252"]),
    ],
)
def test_a_name_in_any_script_is_read_as_written(name, encoding, rows):
    text = "Student ID,Name\n" + "".join(f"{number},{name}\n" for number in range(rows))
    assert [student["name"] for student in students(text.encode(encoding))] == [name] * rows


def test_a_pasted_zero_width_space_does_not_change_the_encoding():
    assert students("id;name\n1;Zoë\u200b\n")[0]["name"] == "Zoë"


def test_the_exports_of_canvas_and_moodle():
    assert students(CANVAS) == [
        {
            "student_id": "007",
            "canvas_id": "4711",
            "name": "One, Student",
            "username": "s1",
            "section": "Lab A",
        }
    ]
    assert students(MOODLE) == [{"student_id": "007", "name": "Student One", "email": "s1@example.edu"}]


@pytest.mark.parametrize(
    "title",
    ["GitHub (12)", "GitHub username (12)", "Lab 0: GitHub", "Handle (12)", "Student ID (12)", "Name (12)"],
)
def test_an_assignment_of_canvas_is_never_taken_for_a_field(title):
    assert students(CANVAS.replace("Quiz (12)", title).replace("9.00", "late")) == students(CANVAS)


@pytest.mark.parametrize(
    ("title", "mark"),
    [("Assignment: GitHub (Feedback)", "good"), ("GitHub (Punkte)", "9"), ("GitHub setup", "complete")],
)
def test_nor_is_another_gradebooks(title, mark):
    assert students(MOODLE.replace("Course total (Real)", title).replace(",-", f",{mark}")) == students(
        MOODLE
    )


def test_logins_are_found_beside_an_assignment_which_no_flag_makes_logins():
    both = CANVAS.replace("Quiz (12)", "GitHub (12),GitHub").replace("9.00", "9,first")
    assert (
        students(both)[0]["github_login"]
        == students(both, github_login="GitHub")[0]["github_login"]
        == "first"
    )
    with pytest.raises(UsageError, match="an assignment's grades"):
        students(CANVAS, github_login="Quiz")


@pytest.mark.parametrize(
    ("data", "chosen", "student_id", "kind"),
    [
        ("ID,Name\n5,One\n", {}, "5", None),
        (CANVAS.replace("007", ""), {}, "4711", "canvas_id"),
        (CANVAS.replace("007", "") + "Two,4713,008,s2,,\n", {}, "4711", "canvas_id"),
        (CANVAS, {"student_id": "ID"}, "4711", "canvas_id"),
        (CANVAS, {"student_id": "SIS Login ID"}, "s1", "username"),
        (MOODLE, {"student_id": "Email address"}, "s1@example.edu", "email"),
        ("id,username,idnumber\n5,s1,\n", {}, "5", "moodle_id"),
        ("id,username,idnumber\n5,s1,007\n", {}, "007", None),
    ],
)
def test_a_stand_in_for_the_schools_id_is_known_as_one(data, chosen, student_id, kind):
    first = students(data, **chosen)[0]
    assert (first["student_id"], first.get("id_kind")) == (student_id, kind)


@pytest.mark.parametrize(
    ("data", "student"),
    [
        ("Student ID,Handle\n007,otter\n008,\n009,n/a\n", "007"),
        ("Timestamp;Email Address;Arena handle\n1/2/2027;s1@example.edu;@otter\n", "s1@example.edu"),
        ("Student,Handle\ns1,otter\n", "s1"),
        ("Student,ID,SIS Login ID,Handle\nOne,4711,s1,otter\n", "s1"),
    ],
)
def test_a_file_of_links(data, student):
    assert read_links(data.encode()) == [(student, "otter")]


@pytest.mark.parametrize(
    ("data", "words"),
    [("Name,Handle\nOne,otter\n", "needs a header"), ("Email,Handle\n,otter\n", "Line 2"), ("", "empty")],
)
def test_a_file_of_links_in_doubt_is_refused(data, words):
    with pytest.raises(UsageError, match=words):
        read_links(data.encode())


def test_canvass_points_row_is_known_in_any_order_of_columns():
    assert students("GitHub (12),ID,Student\n10.00,,Points Possible\n9.00,4711,One\n") == [
        {"student_id": "4711", "canvas_id": "4711", "id_kind": "canvas_id", "name": "One"}
    ]


def test_columns_can_be_named():
    assert students("Matrikel;Login\n01;s1\n", student_id="matrikel", handle="Login") == [
        {"student_id": "01", "handle": "s1", "username": "s1"}
    ]
    with pytest.raises(UsageError, match="No column is called 'Kurs'"):
        students(PLAIN, section="Kurs")


def test_what_is_left_out_is_noted():
    assert read_roster((PLAIN + "3,Three,not yet\nTotal,3\n").encode(), {}).notes == [
        "Line 4: 'not yet' is not a GitHub login, and is left out.",
        "Line 5 is not a student, and is left out: 'Total'.",
    ]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        *(
            (PLAIN.replace("0120", form), "Line 3 .* as a number")
            for form in ("1.23E+08", '"1,23E+08"', "120.0")
        ),
        (PLAIN.replace("0120", ""), "Line 3 has no student id"),
        (PLAIN.replace("Élève One", '"Élève One'), "Line 2 has a quote"),
        (PLAIN.replace("Élève One", "One, Élève"), "Line 2 has more cells"),
        (PLAIN.replace("Name", "GitHub"), "Two columns are called 'GitHub'"),
        (PLAIN.partition("\n")[2], "No column is called 'Student ID'.*--id-column"),
        (b"PK\x03\x04\x14\x00", "workbook"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "not text"),
        (b"", "empty"),
    ],
)
def test_a_file_in_doubt_is_refused_with_the_cause(data, words):
    with pytest.raises(UsageError, match=words):
        students(data)
