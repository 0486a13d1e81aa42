import pytest

from arena_cli.admin.roster_file import read_roster
from arena_common.errors import UsageError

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


def test_the_exports_of_canvas_and_moodle():
    assert students(CANVAS) == [
        {"student_id": "007", "name": "One, Student", "username": "s1", "section": "Lab A"}
    ]
    assert students(MOODLE) == [{"student_id": "007", "name": "Student One", "email": "s1@example.edu"}]
    assert not read_roster(CANVAS.encode(), {}).names_accounts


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
        (b"\x89PNG\x81\x00", "not text"),
        (b"", "empty"),
    ],
)
def test_a_file_in_doubt_is_refused_with_the_cause(data, words):
    with pytest.raises(UsageError, match=words):
        students(data)
