import asyncio
import re

import pytest

from tests.support.arena import Caller
from tests.support.data import stored
from tests.support.site.web import Surfer


async def test_me_answers_an_unapproved_account_which_can_revoke_but_not_create(still_arena):
    student = await still_arena.student(approved=False)
    me = await student.get("me")
    assert (me["handle"], me["status"], me["github_login"]) == (student.handle, "pending", None)
    assert (await student.post("tokens", json={"name": "early"})).status == 403
    [token] = (await student.get("tokens"))["tokens"]
    assert token["name"] == "Issued by operator"
    assert (await student.request("DELETE", f"tokens/{token['id']}")).status == 204
    assert (await student.get("me")).status == 401


async def test_a_token_is_shown_once_notes_its_use_and_ends_when_its_owner_revokes_it(still_arena):
    student, staff = await still_arena.student(), await still_arena.student(staff=True)
    made = await student.post("tokens", json={"name": " my  laptop "})
    assert (made.status, made["name"], made["last_used_at"]) == (201, "my laptop", None)
    script, path = Caller(still_arena.url, token=made["token"]), f"tokens/{made['id']}"
    assert (await staff.request("DELETE", path)).status == 404
    assert (await script.get("me"))["handle"] == student.handle
    listed = await student.get("tokens")
    assert listed["tokens"][0]["last_used_at"] >= made["created_at"]
    assert made["token"] not in listed.text + await stored.credentials_and_audit_log(still_arena)
    assert [(await student.request("DELETE", path)).status for _ in range(2)] == [204, 404]
    assert (await script.get("me")).status == 401
    actions = await still_arena.sql(
        "SELECT action FROM audit_log WHERE actor = $1 ORDER BY id", student.handle
    )
    assert actions == [("token.create",), ("token.revoke",)]


async def test_a_sign_in_link_is_not_revoked_as_a_token(still_arena):
    student = await still_arena.student()
    [link] = [
        each.id for each in await stored.credentials(still_arena, student.handle) if each.kind == "link"
    ]
    assert (await student.request("DELETE", f"tokens/{link}")).status == 404


async def test_the_cap_holds_under_a_rush_and_the_list_is_paged(still_arena):
    student = await still_arena.student()
    replies = await asyncio.gather(*(student.post("tokens", json={"name": f"t{n}"}) for n in range(25)))
    assert sorted(reply.status for reply in replies) == [201] * 19 + [409] * 6
    last = await student.get("tokens?page=3&per_page=8")
    assert last["page"] == {"number": 3, "size": 8, "total": 20, "next": None}
    assert (len(last["tokens"]), last["tokens"][-1]["name"]) == (4, "Issued by operator")


@pytest.mark.parametrize("name", ["", "  ", "a\0", "\ud800", "\u202eevil", "x" * 61, 7, None])
async def test_a_bad_name_is_refused(still_arena, name):
    assert (await (await still_arena.student()).post("tokens", json={"name": name})).status == 400


async def test_the_page_makes_a_token_once_keeps_its_name_as_text_and_revokes_it(still_arena):
    student, name = await still_arena.student(), '"><b>x</b>'
    surfer = await Surfer.signed_in(student)
    assert (await surfer.post("/account", name=name, csrf="0")).status == 403
    made = await surfer.post("/account", name=name)
    [secret] = re.findall(r"arena_[0-9a-f]{48}", made.text)
    reloaded = await surfer.post("/account", name=name)
    assert (reloaded.status, "You have a token called" in reloaded.text) == (409, True)
    assert "<b>" not in made.text + reloaded.text
    assert secret not in reloaded.text
    assert (await surfer.post("/account")).status == 400
    revoke = re.search(r"/account/tokens/\d+/revoke", made.text)[0]
    assert (await surfer.post(revoke, csrf="0")).status == 403
    assert (await surfer.post(revoke)).status == 303
    assert (await Caller(still_arena.url, token=secret).get("me")).status == 401
