"""Assistants, each person's own credential, and tokens that staff issue or revoke."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from arena_proto.v1.final_pb2 import FinalRequest, StartFinalRequest
from tests.support.arena import Caller, another_gateway, cli, one_line_error
from tests.support.data import edits
from tests.support.data.finals import mark_read
from tests.support.data.played_final import draw_small_final
from tests.support.data.results import AGENTS_WORDS, finish_league
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena


@pytest.fixture(scope="module")
async def arena():
    async with empty_arena() as arena:
        yield arena


async def credential_of(person, folder):
    reply = await (await Surfer.signed_in(person)).post("/account/credential", name="desk")
    file = folder / f"{person.handle}.json"
    file.write_text(reply.text)
    return file


async def test_a_credential_alone_decides_who_signs_and_revoking_it_works_at_once(arena, tmp_path):
    assistant, student = await arena.student(assistant=True), await arena.student(approved=False)
    file = await credential_of(assistant, tmp_path)
    file.write_text(json.dumps(json.loads(file.read_text()) | {"handle": "operator"}), encoding="utf-16")

    def admin(*arguments):
        return cli("admin", *arguments, ARENA_CREDENTIAL=str(file), ARENA_STAFF="operator")

    assert admin("accounts", "approve", student.handle).returncode == 0
    entry = arena.admin_json("audit", "list", "--about", student.handle)["entries"][-1]
    assert (entry["action"], entry["actor"]) == ("account.approve", assistant.handle)
    assert "Only an instructor" in one_line_error(admin("accounts", "suspend", student.handle))
    assert "Only an instructor" in one_line_error(admin("settings", "set", "closed=yes"))
    assert "leave out" in one_line_error(admin("--as", "operator", "accounts", "list"), status=2)
    assert admin("rounds", "list").returncode == 0

    await assistant.request("DELETE", f"tokens/{(await assistant.get('tokens'))['tokens'][0]['id']}")
    for command in ("accounts", "rounds"):
        assert "revoked" in one_line_error(admin(command, "list"))


async def test_the_owner_saves_a_credential_and_a_damaged_one_is_explained(arena, tmp_path):
    file = tmp_path / "own.json"
    assert arena.admin("accounts", "credential", file).returncode == 0
    assert file.stat().st_mode & 0o077 == 0
    assert "operator" in cli("admin", "--credential", file, "accounts", "list").stdout
    another = ("admin", "--credential", file, "accounts", "credential", tmp_path / "another.json")
    assert "can't make another" in one_line_error(cli(*another))
    file.write_text(file.read_text()[:-20])
    assert "account page" in one_line_error(cli("admin", "--credential", file, "accounts", "list"), status=2)


async def test_a_token_that_staff_issued_lapses_with_all_that_was_made_from_it(arena):
    student = await arena.student()
    derived = await student.post("tokens", json={"name": "derived"})
    lapses = datetime.fromisoformat(derived["expires_at"])
    assert timedelta(days=29) < lapses - datetime.now(UTC) <= timedelta(days=30)
    await (await Surfer.signed_in(student)).post("/account", name="own")
    ends = {each["name"]: each["expires_at"] for each in (await student.get("tokens"))["tokens"]}
    assert ends == {
        "own": None,
        "derived": derived["expires_at"],
        "Issued by operator": derived["expires_at"],
    }
    teacher = await arena.student(staff=True)
    await teacher.post(f"staff/accounts/{teacher.handle}/token")
    assert [bool(each["expires_at"]) for each in (await teacher.get("tokens"))["tokens"]] == [True, True]
    await edits.expire_credentials(arena, student.handle)
    assert "lapsed" in (await student.get("me"))["detail"]


async def test_an_assistant_revokes_a_students_tokens_and_nobody_elses(arena):
    assistant, teacher, student = (
        await arena.student(assistant=True),
        await arena.student(staff=True),
        await arena.student(),
    )
    page = await Surfer.signed_in(student)
    assert (await assistant.post(f"staff/accounts/{teacher.handle}/revoke")).status == 403
    assert (await assistant.post(f"staff/accounts/{student.handle}/revoke")).status == 200
    assert [(await student.get("me")).status, (await page.get("/account")).status] == [401, 401]
    assert arena.admin("accounts", "revoke-tokens", assistant.handle).returncode == 0
    assert [(await each.get("me")).status for each in (assistant, teacher)] == [401, 200]


async def test_an_assistant_can_neither_end_a_suspension_nor_cancel_a_run(arena):
    assistant, (student, upload) = await arena.student(assistant=True), await arena.entrant()
    assert (await assistant.post(f"rounds/{await student.start_run(upload)}/cancel")).status == 403
    arena.admin("accounts", "suspend", student.handle)
    refused = arena.admin("--as", assistant.handle, "accounts", "approve", student.handle)
    assert "Only an instructor" in one_line_error(refused)


async def test_what_gives_away_the_finals_secret_is_kept_from_an_assistant(arena):
    assistant, teacher = await arena.student(assistant=True), await arena.student(staff=True)
    student, upload = await arena.entrant()
    await mark_read(arena, upload)
    await draw_small_final(arena)
    final = await arena.staff.final.StartFinal(StartFinalRequest(actor="operator"))
    await finish_league(arena, final.id, faults={(student.handle, 0): "crash"})
    output = f"staff/rounds/{final.id}/stderr?handle={student.handle}"
    assert AGENTS_WORDS in (await teacher.get(output)).text
    paths = (f"staff/rounds/{final.id}", output, f"rounds/{final.id}/games")
    assert [(await assistant.get(path)).status for path in paths] == [200, 403, 403]
    assert "Only an instructor" in one_line_error(
        arena.admin("--as", assistant.handle, "rounds", "games", final.id)
    )
    for step in (arena.staff.final.PublishFinal, arena.staff.final.RevealFinal):
        await step(FinalRequest(actor="operator"))
    assert (await assistant.get(output)).status == 200


async def test_a_misspelt_field_is_refused_and_not_ignored(arena):
    teacher = await arena.student(staff=True)
    reply = await teacher.post("staff/roster", json={"rows": [], "dryrun": True})
    assert (reply.status, "dryrun" in reply["detail"]) == (400, True)
    assert (
        await Caller(arena.url, token=teacher.token).post("staff/accounts", json={"handle": "a\0"})
    ).status == 400


async def test_two_arenas_on_one_host_keep_their_own_sessions(arena):
    """A browser sends each port all of the host's cookies, as this one jar does."""
    async with another_gateway(arena) as url:
        first, second = await arena.student(), await arena.student()
        here = await Surfer.signed_in(first)
        there = Surfer(url)
        link = second.sign_in_url.removeprefix(arena.url)
        await there.get(link)
        assert (await there.post(link)).status == 303
        alone, here.cookies = dict(here.cookies), here.cookies | there.cookies
        there.cookies = here.cookies
        assert second.handle in (await there.get("/account")).text
        assert first.handle in (await here.get("/account")).text

        there.cookies = alone  # as when an arena has moved to another port
        assert first.handle in (await there.get("/account")).text
