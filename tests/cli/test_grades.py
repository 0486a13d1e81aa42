import csv
import io
from decimal import Decimal

import pytest

from arena_common.errors import ArenaError, UsageError
from arena_grading.scoring import gradebooks
from arena_grading.scoring.grades import Grading, uncredited
from arena_proto.v1.competition_pb2 import ChangeTermsRequest, Letter
from arena_proto.v1.final_pb2 import DisqualifyRequest, FinalRequest, StartFinalRequest
from arena_proto.v1.people_pb2 import ImportRosterRequest, Roster, RosterStudent
from arena_proto.v1.registry_pb2 import Account, SubmissionRequest
from arena_proto.v1.scheduler_pb2 import Standing
from tests.support.arena import one_line_error
from tests.support.data.finals import refusal
from tests.support.data.looks import copying_report, look_at_matches
from tests.support.data.played_final import ENVIRONMENTS, draw_small_final
from tests.support.data.results import finish_league
from tests.support.spare_arenas import empty_arena

LETTERS = [Letter(name="A", lowest=70), Letter(name="B", lowest=55.1), Letter(name="F", lowest=0)]
ACCOUNTS = [
    *(Account(handle=handle, status="approved") for handle in ("zoe", "guest", "idle")),
    Account(handle="cheat", status="disqualified"),
    Account(handle="waiting", status="pending"),
    Account(handle="operator", status="approved", staff=True),
]
ROSTER = [
    RosterStudent(
        student_id="007", name="Zoë, 李", email="z@example.edu", username="z1", account=ACCOUNTS[0]
    ),
    RosterStudent(student_id="008", name="=1+1", username="c1", section="@B", account=ACCOUNTS[3]),
    RosterStudent(student_id="009", username="n1"),
]
GRADING = Grading(
    [
        Standing(rank=1, handle="zoe", sae=0.6995, points=28),
        Standing(rank=2, handle="guest", sae=0.4, points=12),
    ],
    environments=20,
    sae_weight=0.2,
    letters=LETTERS,
)
GRADES = GRADING.grades(ROSTER, ACCOUNTS)


def read(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize(
    ("weight", "sae", "points", "score", "letter"),
    [
        (0.3, 0.7, 28, "70.00", "A"),
        (0.2, 0.69975, 28, "70.00", "A"),  # 69.995
        (0.2, 0.6995, 28, "69.99", "B"),
        (1, 0.551, 0, "55.10", "B"),
        (0, 0.9, 0.5, "1.25", "F"),
        (0.5, 1, 40, "100.00", "A"),
    ],
)
def test_the_letter_goes_by_the_score_as_it_is_shown(weight, sae, points, score, letter):
    standing = Standing(sae=sae, points=points)
    grading = Grading([standing, Standing()], 20, weight, LETTERS)
    assert (str(grading.score(standing)), grading.letter(grading.score(standing))) == (score, letter)


def test_the_standings_rounding_of_sae_does_not_tip_a_score():
    standing = Standing(sae=round(2 / 600, 9))
    assert Grading([standing, Standing()], 3, 0.015, LETTERS).score(standing) == Decimal("0.01")  # 0.005


def test_a_lone_entrant_is_scored_by_sae():
    standing = Standing(sae=0.625)
    assert Grading([standing], 20, 0.2, LETTERS).score(standing) == Decimal("62.5")


def test_plain_csv_has_every_roster_student_and_then_the_other_entrants():
    assert [",".join(row) for row in read(gradebooks.plain(GRADES, GRADING))[1:]] == [
        "007,Zoë, 李,z@example.edu,z1,,zoe,yes,graded,1,0.6995,28.0,40,69.99,B,,,69.99,0,0.0,,,,,",
        "008,'=1+1,,c1,'@B,cheat,yes,disqualified,,,,,0.0,F,,,0.0,0,0.0,,,,,",
        "009,,,n1,,,yes,no entry,,,,,0.0,F,,,0.0,0,0.0,,,,,",
        ",,,,,guest,no,graded,2,0.4,12.0,40,32.0,F,,,32.0,0,0.0,,,,,",
    ]


def test_without_a_roster_the_class_is_the_accounts_and_no_gradebook_can_be_made():
    grades = GRADING.grades([], ACCOUNTS)
    assert [(each.handle, each.status) for each in grades] == [
        *(("cheat", "disqualified"), ("guest", "graded"), ("idle", "no entry"), ("zoe", "graded"))
    ]
    with pytest.raises(ArenaError, match="roster import"):
        gradebooks.canvas(grades, "Arena", Decimal(100))


def test_canvas_gets_the_roster_with_points_that_stay_below_the_boundary():
    assert read(gradebooks.canvas(GRADES, "Arena", Decimal(10))) == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Arena"],
        ["Points Possible", "", "", "", "", "10"],
        ["Zoë, 李", "", "007", "z1", "", "6.999"],
        ["'=1+1", "", "008", "c1", "'@B", "0"],
        ["009", "", "009", "n1", "", "0"],
    ]


def test_moodle_gets_the_roster_by_a_field_that_every_student_has():
    assert read(gradebooks.moodle(GRADES, "Arena", Decimal(100), "username")) == [
        ["Username", "Full name", "Arena", "Arena (feedback)"],
        ["z1", "Zoë, 李", "69.99", "B"],
        ["c1", "'=1+1", "0", "disqualified"],
        ["n1", "", "0", "no entry"],
    ]
    with pytest.raises(ArenaError, match=r"008 .* no email"):
        gradebooks.moodle(GRADES, "Arena", Decimal(100), "email")


@pytest.mark.parametrize(
    ("student", "in_moodle"),
    [
        (RosterStudent(student_id="5", id_kind="moodle_id"), "User ID"),
        (RosterStudent(student_id="z@example.edu", id_kind="email", email="z@example.edu"), "Email address"),
    ],
)
def test_a_stand_in_is_never_exported_as_the_schools_id(student, in_moodle):
    grades = GRADING.grades([student], [])
    rows = read(gradebooks.moodle(grades, "Arena", Decimal(100), None))
    assert [row[0] for row in rows] == [in_moodle, student.student_id]
    with pytest.raises(ArenaError, match="no idnumber"):
        gradebooks.moodle(grades, "Arena", Decimal(100), "idnumber")
    with pytest.raises(ArenaError, match="that Canvas knows"):
        gradebooks.canvas(grades, "Arena", Decimal(100))


def test_work_that_earns_no_student_a_grade_is_found():
    guest, idle = ACCOUNTS[1:3]

    def found(students, outsiders):
        uploaders = ["zoe", "guest", "idle", "cheat", "operator"]
        roster = Roster(students=students, not_on_roster=outsiders, with_on_time_upload=uploaders)
        return list(uncredited(GRADING.grades(students, ACCOUNTS), roster, ACCOUNTS))

    assert found(ROSTER, [guest, idle]) == ["guest", "idle"]
    assert found(ROSTER[:2], [guest, idle]) == ["guest"]
    assert found([RosterStudent(student_id="1", account=each) for each in (guest, idle)], []) == ["idle"]
    assert found([], ACCOUNTS[:5]) == ["idle"]


@pytest.mark.parametrize("title", ["Arena Final Score", "Current Points", "Section", "", "=A1", "a\nb"])
def test_a_title_that_canvas_would_lose_is_refused(title):
    with pytest.raises(UsageError, match="--assignment"):
        gradebooks.check_title(title, for_canvas=True)


@pytest.mark.parametrize("points", ["0", "-1", "nan", "1e9", ""])
def test_points_possible_are_a_positive_number(points):
    with pytest.raises(UsageError, match="--points"):
        gradebooks.read_points(points)


async def test_grades_come_from_the_finished_final_with_the_mix_that_it_started_with(tmp_path):
    async with empty_arena() as arena:
        for handle in ("best", "guest", "cheat"):
            _, submission = await arena.entrant(handle)
            await arena.staff.submissions.MarkRead(SubmissionRequest(actor="operator", id=submission["id"]))
        await draw_small_final(arena)
        change = arena.staff.competition.ChangeTerms
        await change(ChangeTermsRequest(actor="operator", values={"sae_weight": "0.25"}))
        final = await arena.staff.final.StartFinal(StartFinalRequest(actor="operator"))
        assert "fixed at 0.25" in await refusal(
            change(ChangeTermsRequest(actor="operator", reset=["sae_weight"]))
        )
        assert "25% is your SAE" in (await arena.visitor.get("/docs?doc=rules")).text
        assert "fixed at 0.25" in one_line_error(arena.admin("settings", "set", "sae_weight=0.9"))
        assert "once it has finished" in one_line_error(arena.admin("grades", "show"))
        assert arena.admin("rounds", "list").stdout.splitlines()[-1].split()[:2] == [str(final.id), "final"]

        await finish_league(arena, final.id, {"best": 0.9})
        await arena.staff.final.Disqualify(
            DisqualifyRequest(actor="operator", handle="cheat", reason="Copied.")
        )
        best = (await arena.staff.rounds.GetRound(arena.staff.round_request(final.id))).standings[0]
        shown = arena.admin("grades", "show")
        assert "not published" in shown.stderr
        rows = {words[0]: words for line in shown.stdout.splitlines() if (words := line.split())}
        expected = 25 * best.sae + 75 * best.points / (2 * len(ENVIRONMENTS))
        assert float(rows["best"][3]) == pytest.approx(expected, abs=0.0051)
        assert " ".join(rows["best"][6:8]) == best.alias
        assert rows["cheat"] == ["cheat", "0.00", "F", "disqualified"]

        file = tmp_path / "grades.csv"
        file.write_text("last year's")
        refused = arena.admin("grades", "export", file)
        assert (refused.returncode, "--force" in refused.stderr, file.read_text()) == (1, True, "last year's")
        assert arena.admin_json("grades", "export", file, "--force")["students"] == 3
        assert [row[5] for row in read(file.read_bytes())] == ["handle", "best", "cheat", "guest"]

        roster = ImportRosterRequest(actor="operator")
        for student_id, handle in (("01", "best"), ("02", "cheat"), ("03", "")):
            roster.rows.add(student=RosterStudent(student_id=student_id, name="Zoë", handle=handle))
        await arena.staff.people.ImportRoster(roster)
        assert "not on the roster: guest" in arena.admin("grades", "export", file, "--force").stderr
        early = ("grades", "export", tmp_path / "early.csv", "--format", "moodle", "--allow-missing", "guest")
        await copying_report(arena)
        assert "Nobody has looked at these possible copies" in arena.admin(*early).stderr
        await look_at_matches(arena)
        assert arena.admin_json(*early)["students"] == 3
        await arena.staff.final.PublishFinal(FinalRequest(actor="operator", override=True))
        for form in ("csv", "moodle"):
            export = ("grades", "export", tmp_path / "moodle.csv", "--format", form)
            words = one_line_error(arena.admin(*export, "--allow-missing", "best"))
            assert all(each in words for each in ("guest was in the final", "roster link", "--allow-missing"))
            assert not (tmp_path / "moodle.csv").exists()
        exported = arena.admin(*export, "--allow-missing", "Guest", "--raw")
        assert ("not on the roster: guest" in exported.stdout, exported.stderr) == (True, "")
        assert read((tmp_path / "moodle.csv").read_bytes())[1:] == [
            ["01", "Zoë", f"{float(rows['best'][3]):g}", rows["best"][4]],
            ["02", "Zoë", "0", "disqualified"],
            ["03", "Zoë", "0", "no entry"],
        ]
