import json
from urllib.parse import urlsplit

from arena_proto.v1.final_pb2 import StartFinalRequest
from tests.support.agents import ROOT
from tests.support.arena import Caller, arena_without_worker, cli, eventually, one_line_error
from tests.support.campus.canvas import Canvas
from tests.support.campus.course import OPERATOR, connect, sign_up
from tests.support.campus.lms import lms_stand_in
from tests.support.data.finals import mark_read, passed_upload
from tests.support.data.looks import copying_report
from tests.support.data.played_final import draw_small_final
from tests.support.site.web import Surfer

# Long enough to match, and unlike the reference agents.
ORIGINAL = (
    (ROOT / "tests" / "support" / "data" / "results.py").read_text().partition("async def finish_run")[2]
)
CODE = (
    "class Agent:\n    def act(self, obs, mask):\n        return int(mask.argmax())\n\nasync def finish_run"
    + ORIGINAL
)


async def has_text(surfer, path, text):
    return text in (await surfer.get(path)).text


async def test_next_term_has_the_staff_and_settings_new_boards_and_this_terms_entries_to_compare_with(
    tmp_path,
):
    old, new = tmp_path / "old", tmp_path / "new"
    async with arena_without_worker(old) as arena:
        await arena.student("tam", assistant=True)
        upload = await passed_upload(arena, await arena.student("last-years"), CODE)
        arena.admin_json(
            "settings",
            "set",
            "course_name=Fall 2026",
            "late_days=2",
            "deadline=2026-01-01 12:00 UTC",
            "closed=yes",
            "--override",
        )
        async with lms_stand_in(Canvas, arena.url) as canvas:
            await connect(arena, canvas)
            await sign_up(canvas, canvas.teacher, "teacher")
        keys = (await arena.visitor.get("/lti/jwks")).json
        (old / "arena.toml").write_text("uploads_per_hour = 7\n")
        ladder = (await arena.visitor.get("envs"))["ladder"]
        assert "not an empty folder" in one_line_error(cli("next-term", tmp_path, "--home", old))
    started = cli("next-term", new, "--home", old, "--course-name", "Spring 2027", "--json")
    assert started.returncode == 0, started.stderr
    link = urlsplit(json.loads(started.stdout)["sign_in_urls"]["tam"]).path

    async with arena_without_worker(new) as arena:
        assert {
            each["handle"]: each["role"] for each in arena.admin_json("accounts", "list")["accounts"]
        } == {"operator": "instructor", "tam": "assistant", "teacher": "instructor"}
        setup = await arena.staff.lti.GetLtiSetup(OPERATOR)
        assert (setup.platform.issuer, setup.HasField("course")) == (canvas.url, False)
        assert (setup.staff_ids, (await arena.visitor.get("/lti/jwks")).json) == (
            [canvas.teacher.user_id],
            keys,
        )
        terms = await arena.visitor.get("competition")
        assert [terms[name] for name in ("course_name", "late_days", "deadline", "closed")] == [
            "Spring 2027",
            2,
            None,
            False,
        ]
        assert arena.settings.uploads_per_hour == 7
        assert (await arena.visitor.get("envs"))["ladder"] != ladder
        assistant = await Surfer.signed_in(Caller(arena.url, sign_in_url=link))

        copy = await passed_upload(arena, await arena.student("copier"), CODE)
        await mark_read(arena, copy)
        await eventually(lambda: has_text(assistant, "/staff/copying?active=yes", "earlier-fall-2026"))
        await draw_small_final(arena)
        await arena.staff.final.StartFinal(StartFinalRequest(actor="operator"))
        [match] = (await copying_report(arena)).matches
        assert (match.first.name, match.second.name, match.waiting) == (
            "copier",
            f"earlier-fall-2026-{upload['id']}",
            True,
        )
        sides = await assistant.get(f"/staff/copying/{copy['id']}?other={match.second.name}")
        assert sides.text.count("finish_run") >= 2
