"""A small term, as the staff manual has it, through the real command."""

import asyncio
import csv
import json
from functools import partial

import pytest

from arena_client.boards.draw import draw_tier
from arena_grading.record import sealed
from tests.support.agents import LAST, TEMPLATE, WARNED
from tests.support.arena import Caller, arena_up, cli, shorten
from tests.support.data.finals import let_the_deadline_pass
from tests.support.data.looks import look_at_matches
from tests.support.machine.sandboxes import final_flags
from tests.support.site.web import Surfer

pytestmark = pytest.mark.long

FINAL_BOARDS = 3  # each costs a trial for every entrant

ROSTER = """Games 101;;

STUDENT ID;Name;Handle
0001;Première Élève;first
0002;=Second Student;second
0003;Third Student;copier
0004;Absent Student;
"""
CODE = {"first": TEMPLATE.read_text(), "second": WARNED, "copier": LAST, "guest": LAST}
PUBLIC = (
    "/",
    "/envs",
    "/final",
    "/docs",
    "/leaderboard",
    "/leaderboard/head-to-head",
    "/leaderboard/conditions",
)


async def run(*arguments):
    result = await asyncio.to_thread(cli, *arguments, "--json")
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


async def pages(surfer, paths):
    replies = {path: await surfer.get(path) for path in paths}
    assert {path: reply.status for path, reply in replies.items()} == dict.fromkeys(paths, 200)
    return {path: reply.text for path, reply in replies.items()}


async def test_a_term_from_roster_to_a_restored_backup(tmp_path, monkeypatch):
    home, backup, bundle = tmp_path / "home", tmp_path / "term.zip", tmp_path / "bundle.zip"

    async def admin(*arguments):
        return await run("admin", "--home", home, *arguments)

    async def refusal(*arguments):
        result = await asyncio.to_thread(cli, "admin", "--home", home, *arguments)
        assert (result.returncode, result.stdout) == (1, ""), result.stderr
        return result.stderr

    async with arena_up(home, forked=True) as arena:
        await shorten(arena, heats=2)
        students = {handle: await arena.student(handle, approved=handle == "guest") for handle in CODE}
        (tmp_path / "class.csv").write_text(ROSTER, encoding="utf-16")
        await admin("roster", "import", tmp_path / "class.csv", "--approve")
        uploads = {handle: await students[handle].submit(code) for handle, code in CODE.items()}
        await students["second"].post(f"submissions/{uploads['second']['id']}/acknowledge")

        assert [each["handle"] for each in (await admin("rounds", "preview"))["left_out"]] == ["second"]
        assert "import socket" in json.dumps(await admin("submissions", "read", uploads["second"]["id"]))
        await admin("submissions", "mark-read", uploads["second"]["id"])
        league = await admin("rounds", "start", "--publish")
        assert {row["handle"] for row in league["standings"]} == set(CODE)

        monkeypatch.setattr(sealed, "draw_tier", partial(draw_tier, size=FINAL_BOARDS))
        sealed.seal(arena.home.secret, [], variants=False)  # envd keeps a tier that it finds sealed
        await admin("final", "draw")
        assert "final start" in await refusal("final", "publish")
        commitment = (await arena.visitor.get("final"))["commitment"]
        await let_the_deadline_pass(arena)
        assert (await students["first"].upload()).status == 409
        assert "no account: guest" in await refusal("final", "start", "--yes", *final_flags())
        await admin("accounts", "suspend", "guest")
        final = await admin("final", "start", "--roster-only", "--yes", "--follow", *final_flags())
        assert {row["handle"] for row in final["standings"]} == {"first", "second", "copier"}

        assert "(first)" in await refusal("final", "publish", "--yes")
        assert "by first" in await refusal("final", "publish")
        await admin("accounts", "disqualify", "copier", "--reason", "copied")
        await admin("submissions", "mark-read", uploads["first"]["id"])
        await look_at_matches(arena)
        assert "Not yet" in await refusal("final", "reveal")
        assert "add --yes" in await refusal("final", "publish")
        await admin("final", "publish", "--yes")
        assert "add --yes" in await refusal("final", "reveal")
        games_hash = (await arena.visitor.get("final"))["games_hash"]
        standings = (await arena.visitor.get("leaderboard"))["standings"]
        assert sum(row["points"] for row in standings) == 2 * FINAL_BOARDS

        await admin("final", "reveal", "--yes")
        await admin("final", "bundle", bundle)
        assert "never overwritten" in await refusal("final", "bundle", bundle)
        verdict = await run("verify", bundle, "--commitment", commitment, "--games-hash", games_hash)
        assert verdict["verified"]
        assert [(row["handle"], row["points"]) for row in verdict["standings"]] == [
            (row["handle"], row["points"]) for row in standings
        ]

        await admin("grades", "export", tmp_path / "grades.csv", "--allow-missing", "guest")
        with (tmp_path / "grades.csv").open(encoding="utf-8-sig") as file:
            grades = {row["student_id"]: row for row in csv.DictReader(file)}
        [first] = [row for row in standings if row["handle"] == grades["0001"]["alias"]]
        assert float(grades["0001"]["score"]) == pytest.approx(
            50 * (first["sae"] + first["points"] / (2 * FINAL_BOARDS)), abs=0.006
        )
        assert (grades["0001"]["name"], grades["0002"]["name"]) == ("Première Élève", "'=Second Student")
        assert [grades[number]["status"] for number in ("0003", "0004")] == ["disqualified", "no entry"]

        surfer = await Surfer.signed_in(students["first"])
        [(game,)] = await arena.sql(
            "SELECT max(id) FROM scheduler.games WHERE 'copier' NOT IN (black, white)"
        )
        paths = [*PUBLIC, f"/leaderboard?round={league['id']}", f"/games/{game}", "/submissions", "/runs"]
        paths += [f"/submissions/{uploads['first']['id']}", "/final/bundle.zip"]
        before = await pages(surfer, paths)
        await run("backup", backup, "--home", home)
        log = await admin("audit", "list", "--limit", "1000")
        for action in (
            "roster.import",
            "submission.mark_read",
            "final.start",
            "final.publish",
            "final.reveal",
        ):
            assert action in json.dumps(log)

    await run("restore", backup, "--home", tmp_path / "restored")
    async with arena_up(tmp_path / "restored", forked=True) as restored:
        surfer.url = restored.url
        assert await pages(surfer, paths) == before
        assert (await Caller(restored.url, token=students["first"].token).get("me"))["handle"] == "first"
        assert await run("admin", "--home", restored.home.path, "audit", "list", "--limit", "1000") == log
