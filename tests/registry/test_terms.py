import io
import json
import zipfile

import aiohttp
import pytest

from arena_proto.v1.competition_pb2 import ChangeTermsRequest
from tests.support.arena import arena_without_worker, one_line_error
from tests.support.web import Surfer


@pytest.fixture(scope="module")
async def own_arena(tmp_path_factory):
    async with arena_without_worker(tmp_path_factory.mktemp("terms")) as arena:
        yield arena


@pytest.fixture
async def arena(own_arena):
    yield own_arena
    await own_arena.sql("DELETE FROM registry.terms")


async def change(arena, **values):
    await arena.staff.competition.ChangeTerms(ChangeTermsRequest(actor="operator", values=values))


async def test_the_announcement_is_on_every_page_as_text_until_it_is_reset(arena):
    arena.admin_json("settings", "set", "announcement=<b>Round 2</b> is at 5 = five")
    for path in ("/", "/envs", "/nowhere"):
        assert "&lt;b&gt;Round 2&lt;/b&gt; is at 5 = five" in (await arena.visitor.get(path)).text
    assert (await arena.visitor.get("competition"))["announcement"] == "<b>Round 2</b> is at 5 = five"
    assert arena.admin_json("settings", "reset", "announcement")["changed"] == []
    assert "Round 2" not in (await arena.visitor.get("/")).text
    assert (
        await arena.sql("SELECT actor FROM audit_log WHERE action = 'settings.change'") == [("operator",)] * 2
    )


async def test_the_docs_the_kit_and_new_rounds_follow_a_limit_and_a_started_round_keeps_its_own(arena):
    (early, first), (late, second) = await arena.entrant(), await arena.entrant()
    before, version = await early.start_run(first), (await arena.visitor.get("/kit/version")).text
    await change(arena, budget="1500", act_soft_seconds="0.25", upload_mib="7", runs_per_week="9")

    rules = (await arena.visitor.get("/docs?doc=rules")).text
    assert all(f"<td>{value}" in rules for value in ("1,500 games", "0.25<", "9 scored runs", "512<"))
    assert "<td>7 MiB as sent" in (await arena.visitor.get("/docs?doc=uploads")).text
    async with aiohttp.request(
        "GET", f"{arena.url}/kit", headers={"Authorization": f"Bearer {late.token}"}
    ) as kit:
        stamp = json.loads(
            zipfile.ZipFile(io.BytesIO(await kit.read())).read("client/arena_client/arena.json")
        )
    assert (stamp["limits"]["budget"], stamp["version"] == version.strip()) == (1500, False)
    assert (await late.get("quota"))["remaining"] == 9
    assert (await late.get(f"rounds/{await late.start_run(second)}"))["budget"] == 1500
    assert (await early.get(f"rounds/{before}"))["budget"] == 2000


async def test_a_closed_competition_freezes_every_entry(arena):
    student, submission = await arena.entrant()
    await change(arena, closed="yes")
    replies = [await student.upload()]
    replies += [
        await student.post(f"submissions/{submission['id']}/{verb}")
        for verb in ("runs", "activate", "acknowledge")
    ]
    assert [(reply.status, "closed" in reply["detail"]) for reply in replies] == [(409, True)] * 4
    assert 'type="file"' not in (await (await Surfer.signed_in(student)).get("/submissions")).text


@pytest.mark.parametrize(
    ("pair", "words"),
    [
        ("budgt=5", "did you mean budget?"),
        ("budget=lots", "a whole number from 1"),
        ("runs_per_week=-1", "from 0 to"),
        ("closed=maybe", "yes or no"),
        ("announcement", "NAME=VALUE"),
    ],
)
async def test_a_bad_setting_names_the_fix_and_changes_nothing(arena, pair, words):
    assert words in one_line_error(arena.admin("settings", "set", "tmp_mib=1", pair), status=2)
    assert await arena.sql("SELECT * FROM registry.terms") == []
