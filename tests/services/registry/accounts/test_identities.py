"""Downloading and erasing a student's data, after a term in which they did a bit of everything."""

import io
import json
import re
import zipfile

import aiohttp
import asyncpg
import pytest

from arena_proto.v1.final_pb2 import FinalRequest, StartFinalRequest
from tests.support.agents import agent
from tests.support.arena import cli, one_line_error, shorten
from tests.support.data.dumps import whole_database
from tests.support.data.finals import mark_read
from tests.support.data.looks import look_at_matches
from tests.support.data.played_final import draw_small_final, fetch_bundle, play_heats
from tests.support.data.results import AGENTS_WORDS, finish_run, play_league
from tests.support.spare_arenas import empty_arena

HANDLE, CODE = "Vanisher", agent(top="OWN_WORD = 'quokka'")
ROW = {
    "student_id": "S770077",
    "name": "Quill, Xanthe",
    "email": "xq@example.edu",
    "username": "xq77",
    "handle": HANDLE,
}
TRACES = re.compile(
    "vanisher|quill|xanthe|xq@|xq77|S770077|gh-xq|424242|quokka|my-own-file|private-words", re.IGNORECASE
)
LOG = "SELECT id, at, action FROM audit_log ORDER BY id"


async def ok(call):
    reply = await call
    assert reply.status < 300, reply.text
    return reply.json


@pytest.fixture(scope="module")
async def arena():
    async with empty_arena() as arena:
        await shorten(arena, heats=2)
        arena.teacher, arena.leaver = await arena.student(staff=True), await arena.student(HANDLE)
        teacher, leaver = arena.teacher, arena.leaver
        # One classmate's handle is a word that the log uses.
        others = [await arena.entrant(handle) for handle in ("reason", "ada")]
        rows = [ROW, *({"student_id": f"id{n}", "handle": each.handle} for n, (each, _) in enumerate(others))]
        await ok(teacher.post("staff/roster", json={"rows": [{"student": row} for row in rows]}))
        rows[0] = ROW | {"section": "B"}
        await ok(teacher.post("staff/roster", json={"rows": [{"student": row} for row in rows]}))
        await arena.sql(
            "UPDATE registry.accounts SET github_id = 424242, github_login = 'gh-xq' WHERE handle = $1",
            HANDLE,
        )
        await ok(leaver.post("tokens", json={"name": "private-words"}))
        await leaver.upload("def broken(:", "my-own-file.py")
        arena.upload = upload = (await leaver.upload(CODE, "my-own-file.py")).json
        await arena.report_smoke_test(upload["id"])
        notes = f"staff/uploads/{upload['id']}/notes"
        await ok(teacher.post(notes, json={"text": "Staff's own private-words."}))
        await ok(teacher.post(notes, json={"text": "Why?", "question": True}))
        await ok(
            teacher.post(
                f"staff/uploads/{others[1][1]['id']}/notes", json={"text": "Sat by Xanthe Quill (vanisher)."}
            )
        )
        await finish_run(arena, await leaver.start_run(upload), faults={0: "crash"})
        await play_league(arena, faults={(HANDLE, 1): "crash"})
        for each in (upload, *(each for _, each in others)):
            await mark_read(arena, each)
        await draw_small_final(arena)
        await play_heats(arena, (await arena.staff.final.StartFinal(StartFinalRequest(actor="operator"))).id)
        await look_at_matches(arena)
        await ok(leaver.post("final/entry", json={"show_handle": True}))
        for handle, reason in ((HANDLE, "private-words"), ("ada", "Worked with xq@example.edu.")):
            await ok(
                teacher.post(
                    "staff/grades/adjustments", json={"handle": handle, "score": "66.66", "reason": reason}
                )
            )
        yield arena


async def own_files(student):
    headers = {"Authorization": f"Bearer {student.token}"}
    async with aiohttp.request("GET", f"{student.url}/api/v1/me/data", headers=headers) as reply:
        archive = zipfile.ZipFile(io.BytesIO(await reply.read()))
    return {name: archive.read(name) for name in archive.namelist()}


async def test_a_student_downloads_their_own_data_and_nothing_that_is_kept_from_them(arena, tmp_path):
    files = await own_files(arena.leaver)
    account, results = json.loads(files["account.json"]), json.loads(files["results.json"])
    assert (account["roster"]["email"], account["account"]["github_login"]) == (ROW["email"], "gh-xq")
    assert account["uploads"][-1]["questions_and_answers"][0]["text"] == "Why?"
    assert (
        zipfile.ZipFile(io.BytesIO(files[f"uploads/{arena.upload['id']}.zip"])).read("agent.py").decode()
        == CODE
    )
    assert [(each["kind"], len(each["trials"])) for each in results["rounds"]] == [
        ("scored", 2),
        ("league", 2),
    ]
    text = (files["account.json"] + files["results.json"]).decode()
    assert [
        each
        for each in (AGENTS_WORDS, "Staff's own", "66.66", "adjust", '"ada"', "secret_sha")
        if each in text
    ] == []
    assert "grade.json" not in files

    await ok(arena.teacher.post("staff/grades/release"))
    await ok(arena.leaver.post("grade/regrades", json={"text": "private-words"}))
    await ok(
        arena.teacher.post(
            "staff/statuses", json={"handles": [HANDLE], "status": "suspended", "reason": "private-words"}
        )
    )
    assert json.loads((await own_files(arena.leaver))["grade.json"])["score"] == 66.66
    assert arena.admin("accounts", "data", "vanisher", tmp_path / "data.zip").returncode == 0
    assert zipfile.ZipFile(tmp_path / "data.zip").namelist() == list(await own_files(arena.leaver))


async def test_erasure_leaves_no_trace_and_changes_nobody_elses_grade(arena, tmp_path):
    assert "--yes" in one_line_error(arena.admin("accounts", "erase", HANDLE))
    assert "once it is published" in one_line_error(arena.admin("accounts", "erase", HANDLE, "--yes"))
    assert "is staff" in one_line_error(arena.admin("accounts", "erase", "operator", "--yes"))
    for step in (arena.staff.final.PublishFinal, arena.staff.final.RevealFinal):
        await step(FinalRequest(actor="operator"))

    def grades():
        return [
            each | {"adjustment": ""}
            for each in arena.admin_json("grades", "show")["grades"]
            if each["handle"] != HANDLE
        ]

    before, log = grades(), await arena.sql(LOG)
    assert len({each.lower() for each in TRACES.findall(await whole_database(arena))}) == 11
    erased = arena.admin_json("accounts", "erase", "vanisher", "--yes")
    assert [row for row in (await whole_database(arena)).splitlines() if TRACES.search(row)] == []
    assert "Backups" in erased["out_of_reach"][0]
    assert (grades(), (await arena.sql(LOG))[:-1]) == (before, log)
    assert (await arena.leaver.get("me")).status == 401
    assert (
        arena.admin_json("grades", "export", tmp_path / "grades.csv", "--format", "canvas")["students"] == 2
    )
    assert [row["student"]["student_id"] for row in arena.admin_json("class", "list")["rows"]] == [
        "id0",
        "id1",
    ]
    assert erased["pseudonym"] not in (await arena.visitor.get("leaderboard")).text
    for path in (
        "staff/overview",
        "staff/copying",
        "staff/rounds/preview",
        "leaderboard/head-to-head?round=2",
    ):
        await ok(arena.teacher.get(path))
    (tmp_path / "bundle.zip").write_bytes(await fetch_bundle(arena))
    assert json.loads(cli("verify", tmp_path / "bundle.zip", "--json").stdout)["verified"]


async def test_the_log_still_cannot_be_rewritten_even_by_its_owner(arena):
    pretend = json.dumps({"handle": "ada", "pseudonym": "erased-00000000", "student_ids": [], "names": []})
    for statement in (
        "UPDATE audit_log SET actor = 'someone'",
        "DELETE FROM audit_log",
        "TRUNCATE audit_log",
        f"SELECT erase_from_log('{pretend}')",
    ):
        with pytest.raises(asyncpg.InsufficientPrivilegeError, match="append-only"):
            await arena.sql(statement)


async def test_a_student_who_has_left_the_roster_is_erased_too_and_a_short_handle_spoils_no_words(arena):
    await arena.student("a")
    rows = [{"student": {"student_id": name}} for name in ("id0", "id1")]
    for roster in ([*rows, {"student": {"student_id": "S99", "handle": "a"}}], rows):
        await ok(arena.teacher.post("staff/roster", json={"rows": roster, "override": True}))
    arena.admin_json("settings", "set", "announcement=Give a cheer for S99", "letters=a 50, F 0")
    pseudonym = arena.admin_json("accounts", "erase", "a", "--yes")["pseudonym"]
    assert "S99" not in await whole_database(arena)
    [entry] = arena.admin_json("audit", "list", "--action", "settings", "--limit", 1)["entries"]
    values = entry["details"]["values"]
    assert (values["announcement"], values["letters"][0]["name"]) == (f"Give a cheer for {pseudonym}", "a")
