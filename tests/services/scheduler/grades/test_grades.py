"""One finished final, and what staff and students then do about its grades. The tests run in order."""

import csv
import io
from datetime import timedelta
from types import SimpleNamespace

import pytest

from arena_proto.v1.final_pb2 import StartFinalRequest
from tests.support.arena import one_line_error
from tests.support.data import edits
from tests.support.data.finals import mark_read, passed_upload
from tests.support.data.looks import look_at_matches
from tests.support.data.played_final import draw_small_final
from tests.support.data.results import finish_league
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

SKILLS = {"best": 1, "late": 0.7, "weak": 0.1}
SECTIONS = {"best": "A", "late": "A", "weak": "B", "idle": "B"}


async def ok(call):
    reply = await call
    assert reply.status < 300, reply.text
    return reply.json


@pytest.fixture(scope="module")
async def term():
    """`late` uploads 30 hours after the deadline, and `idle` never."""
    async with empty_arena() as arena:
        term = SimpleNamespace(arena=arena, **{handle: await arena.student(handle) for handle in SECTIONS})
        term.teacher, term.assistant = await arena.student(staff=True), await arena.student(assistant=True)
        rows = [
            {"student": {"student_id": f"0{name}", "handle": name, "section": SECTIONS[name]}}
            for name in SECTIONS
        ]
        await ok(term.teacher.post("staff/roster", json={"rows": rows}))
        term.uploads = {handle: await passed_upload(arena, getattr(term, handle)) for handle in SKILLS}
        for handle, upload in term.uploads.items():
            await mark_read(arena, upload)
            age = timedelta(hours=90) if handle == "late" else timedelta(days=9)
            await edits.age_uploads(arena, age, upload["id"])
        [(now,)] = await arena.sql("SELECT now()")
        deadline = f"{now - timedelta(hours=120):%Y-%m-%d %H:%M} UTC"
        values = {"deadline": deadline, "late_days": "3", "late_penalty": "7.5"}
        await ok(term.teacher.post("staff/settings", json={"values": values, "override": True}))
        await draw_small_final(arena)
        term.final = await arena.staff.final.StartFinal(StartFinalRequest(actor="operator"))
        await finish_league(arena, term.final.id, SKILLS)
        yield term


async def sheet(term):
    return {each["handle"]: each for each in (await ok(term.assistant.get("staff/grades")))["grades"]}


async def exported(term, **options):
    reply = await ok(term.teacher.post("staff/grades/export", json=options))
    return list(csv.reader(io.StringIO(reply["content"])))[1:]


async def test_no_student_sees_a_grade_until_it_is_settled_and_released(term):
    page, score = await Surfer.signed_in(term.best), f"{(await sheet(term))['best']['score']:.2f}"
    for _ in range(2):
        assert (await term.best.get("grade")).status == 403
        assert (await term.best.post("grade/regrades", json={"text": "Why?"})).status == 403
        assert score not in (await page.get("/grade")).text
        assert "--yes" in one_line_error(term.arena.admin("grades", "release"))
        assert "possible copies" in term.arena.admin("grades", "release", "--yes").stderr
    await look_at_matches(term.arena)
    term.arena.admin_json("submissions", "ask", term.uploads["weak"]["id"], "Is it yours?")
    assert "need an answer" in term.arena.admin("grades", "release", "--yes").stderr
    await mark_read(term.arena, term.uploads["weak"])
    assert term.arena.admin("grades", "release", "--yes").returncode == 0

    own, text = await ok(term.best.get("grade")), (await page.get("/grade")).text
    assert (f"{own['score']:.2f}", own["submission_id"]) == (score, term.uploads["best"]["id"])
    assert own["score_low"] < own["score"] < own["score_high"]
    assert own["best_rank"] <= own["rank"] <= own["worst_rank"]
    assert all(each in text for each in (score, own["alias"], f"Submission {own['submission_id']}"))
    assert not [each for each in ("weak", "0late") if each in text + str(own)]
    assert [(await term.idle.get("grade"))[name] for name in ("score", "status")] == [0, "no entry"]
    assert (await term.assistant.get("grade")).status == 404

    assert term.arena.admin("grades", "withhold").returncode == 0
    assert (await term.best.get("grade")).status == 403
    await ok(term.teacher.post("staff/grades/release"))


async def test_each_late_day_that_has_begun_costs_the_penalty_until_an_extension_excuses_it(term):
    own = await ok(term.late.get("grade"))
    assert (own["days_late"], own["penalty"], own["score"]) == (2, 15, pytest.approx(own["earned"] - 15))
    [(then,)] = await term.arena.sql("SELECT now() - interval '100 hours'")
    await ok(term.assistant.post("staff/extensions/late", json={"until": f"{then:%Y-%m-%d %H:%M} UTC"}))
    assert (await term.late.get("grade"))["penalty"] == 7.5
    assert "would cost points" in (await term.assistant.post("staff/extensions/late"))["detail"]


async def test_an_adjustment_reaches_the_student_the_exports_and_the_log_and_can_be_undone(term):
    before, adjust = await sheet(term), ("grades", "adjust", "IDLE", "--reason", "Sent by mail <in time>.")
    assert "from 0 to 100" in one_line_error(term.arena.admin(*adjust, "--score", "101"), status=2)
    assert term.arena.admin(*adjust, "--score", "61.5").stdout == "idle has 61.50, which is B.\n"
    assert [(await term.idle.get("grade"))[name] for name in ("score", "letter", "earned")] == [61.5, "B", 0]
    assert "by mail &lt;in time&gt;" in (await (await Surfer.signed_in(term.idle)).get("/grade")).text
    assert (await exported(term, format="moodle", raw=True))[-1] == ["0idle", "", "61.5", "B"]
    [entry] = (await ok(term.teacher.get("staff/log?action=grade.adjust&since=2020-01-01")))["items"]
    assert (entry["actor"], "by mail" in entry["details"]) == ("operator", True)
    assert term.arena.admin(*adjust, "--remove").returncode == 0
    assert await sheet(term) == before


async def test_a_gradebook_gets_scores_that_keep_their_letters_and_a_section_gets_its_own(term):
    await ok(
        term.teacher.post(
            "staff/grades/adjustments", json={"handle": "best", "score": "74.78", "reason": "Test."}
        )
    )
    assert (await sheet(term))["best"]["letter"] == "A"
    for options, earned in (
        ({}, "94.96"),
        ({"scale": "A 90, B 80, C 70, D 60, F 0"}, "91.59"),
        ({"raw": True}, "74.78"),
    ):
        _, best, *others = await exported(term, format="canvas", section="a", **options)
        assert (best[2], best[-1], [row[2] for row in others]) == ("0best", earned, ["0late"])
    generous = await exported(term, format="moodle", scale="A 90, B 80, C 70, D 60, F 50, Z 0")
    assert generous[-1] == ["0idle", "", "0", "no entry"]
    assert "it has A; B" in (await term.teacher.post("staff/grades/export", json={"section": "C"}))["detail"]


async def test_a_regrade_is_asked_for_once_at_a_time_and_an_assistant_answers_it(term):
    [asked] = (await ok(term.weak.post("grade/regrades", json={"text": "Wrong upload?\r\nPlease look."})))[
        "regrades"
    ]
    assert (await term.weak.post("grade/regrades", json={"text": "Again."})).status == 409
    assert (await term.best.post("grade/regrades", json={"text": "\x1b[2J"})).status == 400
    assert "    Wrong upload?\n    Please look." in term.arena.admin("grades", "regrades").stdout
    answer = f"staff/regrades/{asked['id']}"
    await ok(term.assistant.post(answer, json={"answer": "It was the right one."}))
    assert (await term.teacher.post(answer, json={"answer": "Other words."})).status == 409
    assert (await term.weak.get("grade"))["regrades"][0]["answer"] == "It was the right one."
    assert (await term.best.get("grade"))["regrades"] == []


async def test_reference_agents_set_the_scale_and_count_for_nobody(term):
    before = await sheet(term)
    scale = ("grades", "scale", "A template + 10, B template, C random + 1, F 0")
    assert "grades references" in one_line_error(term.arena.admin(*scale), status=2)
    of_a_student = {"names": [str(term.uploads["best"]["id"])]}
    assert (await term.teacher.post("staff/grades/references", json=of_a_student)).status == 409

    played = term.arena.admin_json("grades", "references")
    skills = SKILLS | {"reference template": 0.5, "reference random": 0}
    await finish_league(term.arena, played["id"], skills, faults={("best", 0): "crash"})
    assert await sheet(term) == before
    found = term.arena.admin_json(*scale)
    template, random = found["references"]
    assert (template["name"], template["letter"], random["letter"]) == ("template", "B", "F")
    assert [each["lowest"] for each in found["letters"]] == pytest.approx(
        [template["score"] + 10, template["score"], random["score"] + 1, 0]
    )
    assert (await term.best.get(f"rounds/{played['id']}")).status == 404


async def test_a_disqualification_overrides_an_earlier_adjustment_and_its_student_sees_the_zero(term):
    await ok(term.teacher.post("staff/accounts/best/disqualify", json={"reason": "Copied."}))
    own = await ok(term.best.get("grade"))
    assert (own["score"], own["status"], own["adjustment"], "Copied" in str(own)) == (
        0,
        "disqualified",
        "",
        False,
    )


async def test_after_publication_no_deadline_moves_a_grade(term):
    await ok(term.teacher.post("staff/final/publish"))
    before = await sheet(term)
    assert (await term.assistant.post("staff/extensions/late", json={"override": True})).status == 409
    await ok(term.teacher.post("staff/settings", json={"reset": ["late_days", "deadline"]}))
    assert (await sheet(term), before["late"]["penalty"]) == (before, 7.5)
