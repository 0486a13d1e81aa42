import io
import json
import zipfile

import aiohttp

from arena_client.limits import Limits
from arena_gateway.kit import build_kit
from tests.support.kit import LADDER
from tests.support.site.web import Surfer


async def test_an_approved_student_gets_the_kit_stamped_for_this_arena(still_arena):
    student = await still_arena.student()
    async with aiohttp.request(
        "GET", f"{still_arena.url}/kit", headers={"Authorization": f"Bearer {student.token}"}
    ) as reply:
        kit = zipfile.ZipFile(io.BytesIO(await reply.read()))
    assert {name.partition("/")[0] for name in kit.namelist()} == {"client"}
    assert not [name for name in kit.namelist() if "__pycache__" in name]
    stamp = json.loads(kit.read("client/arena_client/arena.json"))
    version = (await still_arena.visitor.get("/kit/version")).text
    assert kit.read("client/KIT_VERSION").decode() == version == f"{stamp['version']}\n"
    assert (stamp["url"], stamp["limits"]) == (still_arena.url, Limits().as_dict())
    assert stamp["ladder"] == (await still_arena.visitor.get("envs"))["ladder"]


async def test_a_signed_in_browser_gets_it_too(still_arena):
    reply = await (await Surfer.signed_in(await still_arena.student())).get("/kit")
    assert (reply.status, reply.headers["Content-Type"]) == (200, "application/zip")


async def test_a_visitor_and_an_unapproved_account_are_told_why_not(still_arena):
    visitor, pending = (
        await still_arena.visitor.get("/kit"),
        await (await still_arena.student(approved=False)).get("/kit"),
    )
    assert (visitor.status, "sign in first" in visitor.text) == (401, True)
    assert (pending.status, "not approved" in pending.text) == (403, True)


def test_the_version_follows_the_limits_and_the_ladder_but_not_the_address():
    version = build_kit("http://one", Limits(), LADDER).version
    assert build_kit("http://other", Limits(), LADDER).version == version
    assert build_kit("http://one", Limits(trial_seconds=600), LADDER).version != version
    assert build_kit("http://one", Limits(), LADDER[:1]).version != version
