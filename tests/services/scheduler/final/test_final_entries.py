"""Who enters the final, with which upload, and what it waits for."""

import pytest

from arena_common.jobs import MAX_ERRORS
from arena_proto.v1.final_pb2 import FinalRequest, StartFinalRequest
from arena_proto.v1.people_pb2 import SetStaffRequest, StatusRequest
from arena_proto.v1.registry_pb2 import Entries, SubmissionId
from arena_scheduler.final import checks
from tests.support.agents import WARNED
from tests.support.data.finals import (
    FAR_AHEAD,
    STAFF,
    extend,
    import_roster,
    let_the_deadline_pass,
    mark_read,
    passed_upload,
    refusal,
    set_deadline,
)
from tests.support.data.looks import look_at_matches
from tests.support.data.played_final import draw_small_final
from tests.support.data.results import finish_league
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

START = StartFinalRequest(actor="operator")
OVERRIDE = StartFinalRequest(actor="operator", override=True)


@pytest.fixture
async def arena():
    async with empty_arena() as arena:
        await draw_small_final(arena)
        yield arena


async def entries(arena):
    return {
        each.handle: each.submission_id for each in (await arena.staff.final.PreviewFinal(OVERRIDE)).entrants
    }


async def test_it_waits_for_all_that_is_on_time_and_names_those_people_first(arena):
    students = {}
    for handle in ("ready", "extended", "slow", "unlucky", "warned", "unread"):
        students[handle], _ = await arena.entrant(handle)
    await arena.student("absent")
    slow = (await students["slow"].upload())["id"]
    unlucky = (await students["unlucky"].upload())["id"]
    for _ in range(MAX_ERRORS):
        await arena.as_worker.ReportSmokeError(await arena.as_worker.BeginSmokeTest(SubmissionId(id=unlucky)))
    warned = await passed_upload(arena, students["warned"], WARNED)
    failed = (await students["warned"].upload())["id"]  # a newer failure does not hide the one before it
    await arena.report_smoke_test(failed, passed=False)
    unread = await passed_upload(arena, students["unread"], WARNED)
    await students["unread"].post(f"submissions/{unread['id']}/acknowledge")
    await set_deadline(arena, "2999-03-14 23:59 UTC")
    await extend(arena, "extended")

    refused = arena.admin("final", "start", "--yes")
    assert (refused.returncode, refused.stdout) == (1, "")
    _, *waits, rest = refused.stderr.splitlines()
    assert [line.partition(". ")[0] for line in waits] == [
        "May still upload, by an extension: extended",
        f"Still being tested: slow (submission {slow})",
        f"The arena failed to test: unlucky (submission {unlucky})",
        f"Warnings not acknowledged: warned (submission {warned['id']})",
        f"Warnings not read: unread (submission {unread['id']})",
        "Everyone may upload through 2999-03-14 23:59:59 UTC",
    ]
    assert rest.startswith("Otherwise 1 student would enter, and 1 would not.")
    own = await students["warned"].get("final/entry")
    assert own["submission_id"] < warned["id"]
    assert f"Submission {warned['id']} has warnings; its owner must acknowledge them." in own["notes"]

    await let_the_deadline_pass(arena)
    newest = await passed_upload(arena, students["extended"])
    for still_waiting, settle in (
        ("unlucky", lambda: arena.admin_json("submissions", "retest", unlucky)),
        ("unread", lambda: arena.admin_json("submissions", "mark-read", unread["id"], warned["id"])),
    ):
        assert still_waiting in await refusal(arena.staff.final.StartFinal(START))
        settle()
    for number in (slow, unlucky):
        await arena.report_smoke_test(number)
    await students["warned"].post(f"submissions/{warned['id']}/acknowledge")
    assert "by an extension: extended." in await refusal(arena.staff.final.StartFinal(START))
    assert f"submission {newest['id']} late" in await refusal(extend(arena, "extended", None))
    assert arena.admin_json("settings", "extend", "extended", "--end")["deadline"]["passed"]

    started = arena.admin("final", "start", "--yes")
    assert started.returncode == 0, started.stderr
    assert f"warned enters with submission {warned['id']}. Submission {failed} failed" in started.stderr
    assert "Entrants: 6. Accounts with no upload: 1." in started.stderr
    due = {"extended": newest["id"], "slow": slow, "unlucky": unlucky, "warned": warned["id"]}
    for handle, number in (due | {"ready": 1, "unread": unread["id"]}).items():
        own = await students[handle].get("final/entry")
        assert (own["started"], own["submission_id"]) == (True, number)


async def test_after_the_deadline_is_moved_earlier_it_takes_what_was_active_then(arena):
    students, first = {}, {}
    for handle in ("sent-more", "went-back-in-time", "went-back-late"):
        students[handle], first[handle] = await arena.entrant(handle)
    second = {handle: await passed_upload(arena, students[handle]) for handle in students}
    await students["went-back-in-time"].post(f"submissions/{first['went-back-in-time']['id']}/activate")
    await let_the_deadline_pass(arena)
    deadline = (await arena.visitor.get("competition"))["deadline"]["local"]
    await set_deadline(arena, FAR_AHEAD)
    late = await passed_upload(arena, students["sent-more"])
    await passed_upload(arena, students["went-back-in-time"])
    await students["went-back-late"].post(f"submissions/{first['went-back-late']['id']}/activate")
    await arena.entrant("only-late")
    assert (await entries(arena))["sent-more"] == late["id"]

    assert "late, so the final would not" in await refusal(set_deadline(arena, deadline))
    arena.admin_json("settings", "set", f"deadline={deadline}", "--override")
    assert await entries(arena) == {
        "sent-more": second["sent-more"]["id"],
        "went-back-in-time": first["went-back-in-time"]["id"],
        "went-back-late": second["went-back-late"]["id"],
    }
    listed = (await students["sent-more"].get("submissions"))["submissions"]
    assert [each["late"] for each in listed] == [True, False, False]
    page = (await (await Surfer.signed_in(students["sent-more"])).get("/submissions")).text
    assert f"Submission {late['id']} arrived after the deadline." in page
    assert "passed, late" in arena.admin("submissions", "list", "--handle", "only-late").stdout
    assert "Left out: only-late. Submission" in arena.admin("final", "start", "--yes").stderr


@pytest.mark.parametrize("deadline", [None, FAR_AHEAD])
async def test_starting_ends_uploads_and_fixes_the_mix(arena, deadline):
    student, submission = await arena.entrant()
    if deadline:
        await set_deadline(arena, deadline)
    await arena.staff.final.StartFinal(OVERRIDE if deadline else START)
    for refused in (await student.upload(), await student.post(f"submissions/{submission['id']}/activate")):
        assert (refused.status, "The final started at" in refused["detail"]) == (409, True)
    assert not (await student.get(f"submissions/{submission['id']}"))["late"]
    assert "would not reopen uploads" in await refusal(set_deadline(arena, FAR_AHEAD))
    assert "was fixed at 0.5" in arena.admin("settings", "set", "sae_weight=1").stderr
    await extend(arena, student.handle)
    assert (await student.upload()).status == 201


async def test_only_students_enter_and_a_roster_says_who_they_are(arena):
    await arena.entrant("ada")
    outsider, _ = await arena.entrant("outsider")
    assistant = await arena.student("assistant", staff=True)
    await passed_upload(arena, assistant)
    await assistant.upload()  # nor does the final wait for staff's
    assert set(await entries(arena)) == {"ada", "outsider"}

    await import_roster(arena, "ada", "assistant", "mistyped")
    assert set(await entries(arena)) == {"ada"}
    assert "not on the class roster" in (await outsider.get("final/entry"))["notes"][0]
    assert "some students have no account: outsider" in await refusal(arena.staff.final.StartFinal(START))
    await arena.student("mistyped")
    arena.admin_json("accounts", "suspend", "ada")
    assert "On the roster, but suspended: ada" in await refusal(arena.staff.final.StartFinal(START))
    arena.admin_json("accounts", "approve", "ada")
    final = await arena.staff.final.StartFinal(START)
    assert final.progress.trials == final.progress.heats
    assert (await assistant.get("final/entry"))["submission_id"] is None


async def test_publishing_waits_for_what_has_changed_since_the_start(arena):
    students, uploads = {}, {}
    for handle in ("extended", "promoted", "silent", "suspended"):
        students[handle], uploads[handle] = await arena.entrant(handle)
        await mark_read(arena, uploads[handle])
    await passed_upload(arena, students["silent"], WARNED)

    def set_status(status):
        return arena.staff.people.SetStatus(
            StatusRequest(actor="operator", handles=["suspended"], status=status)
        )

    await set_status("suspended")
    await finish_league(arena, (await arena.staff.final.StartFinal(OVERRIDE)).id)
    assert (await arena.staff.final.GetFinal(STAFF)).unsettled == []  # staff chose not to wait for `silent`

    await extend(arena, "extended")
    newer = await passed_upload(arena, students["extended"])
    await set_status("approved")
    await arena.staff.people.SetStaff(SetStaffRequest(actor="operator", handles=["promoted"], staff=True))
    _, *lines, _ = (await refusal(arena.staff.final.PublishFinal(STAFF))).splitlines()
    assert [line.partition(". ")[0] for line in lines] == [
        "May still upload, by an extension: extended",
        f"On time, but not in the final: suspended (submission {uploads['suspended']['id']})",
        f"In the final with another upload than the rules now give: extended (submission {newer['id']})",
        f"In the final, but staff or not on the roster: promoted (submission {uploads['promoted']['id']})",
    ]
    own = await students["extended"].get("final/entry")
    assert own["submission_id"] == uploads["extended"]["id"]
    assert f"Submission {newer['id']} was in time, but is not in the final." in own["notes"][0]
    await look_at_matches(arena)
    published = await arena.staff.final.PublishFinal(FinalRequest(actor="operator", override=True))
    assert published.stage == "published"
    assert "The final is published" in (await students["extended"].upload())["detail"]
    assert "The final is published" in await refusal(extend(arena, "silent"))


async def test_staff_pass_over_one_person_and_still_hear_of_what_is_the_arenas_fault(arena, tmp_path):
    await mark_read(arena, (await arena.entrant("ada"))[1])
    await passed_upload(arena, await arena.student("silent"), WARNED)
    unlucky = (await (await arena.student("unlucky")).upload())["id"]
    for _ in range(MAX_ERRORS):
        await arena.as_worker.ReportSmokeError(await arena.as_worker.BeginSmokeTest(SubmissionId(id=unlucky)))
    refused = arena.admin("final", "start", "--yes", "--without", "SILENT").stderr
    assert ("unlucky" in refused, "silent" in refused) == (True, False)
    final = arena.admin_json("final", "start", "--yes", "--without", "silent", "--without", "unlucky")
    await finish_league(arena, final["id"])

    export = ("grades", "export", tmp_path / "grades.csv", "--allow-missing")
    assert "The arena failed to test: unlucky" in await refusal(arena.staff.final.PublishFinal(STAFF))
    assert "The arena failed to test: unlucky" in arena.admin(*export, "silent").stderr
    assert "silent has an on-time upload" in arena.admin(*export, "unlucky").stderr
    assert arena.admin_json(*export, "unlucky", "--allow-missing", "silent")["students"] == 3
    assert arena.admin_json("final", "publish", "--yes", "--without", "unlucky")["stage"] == "published"


def test_a_refusal_that_names_a_whole_class_fits_in_a_grpc_status():
    waits = [
        Entries.LeftOut(handle=f"{number:039}", cause=cause, submission_id=number)
        for cause in checks.WAITS
        for number in range(1, 1001)
    ]
    entrants = [Entries.Entrant(handle=each.handle, submission_id=1) for each in waits]
    playing = {each.handle: 2 for each in entrants[:500]}
    strays = [
        Entries.LeftOut(handle=handle, cause=cause)
        for handle in playing
        for cause in (Entries.LATE, Entries.STAFF)
    ]
    lines = checks.before_publishing(
        Entries(entrants=entrants, pending=waits, left_out=strays), playing, {}, []
    )
    assert all(" more. " in line for line in lines)
    assert (len(lines), len("\n".join(lines)) < 7500) == (11, True)
