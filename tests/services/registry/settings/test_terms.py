import io
import json
import zipfile

import aiohttp
import grpc
import pytest
from google.protobuf.empty_pb2 import Empty

from arena_client.limits import MIB, Limits
from arena_common.database import open_pool
from arena_proto.v1.competition_pb2 import ChangeTermsRequest, ExtendDeadlineRequest
from arena_proto.v1.registry_pb2 import StaffRequest, SubmissionId, SubmissionRequest
from arena_scheduler.worker.attempt import Attempt
from tests.support.agents import FIRST
from tests.support.arena import one_line_error
from tests.support.data import edits, stored
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

PAST, FUTURE, LATER = "2020-03-14 23:59 America/New_York", "2998-01-01 12:00 UTC", "2999-06-07 08:09 +05:30"


@pytest.fixture(scope="module")
async def own_arena():
    async with empty_arena() as arena:
        yield arena


@pytest.fixture
async def arena(own_arena):
    yield own_arena
    await edits.forget_terms(own_arena)


async def change(arena, *, override=False, **values):
    request = ChangeTermsRequest(actor="operator", values=values, override=override)
    await arena.staff.competition.ChangeTerms(request)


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
    after = await late.start_run(second)
    assert (await late.get(f"rounds/{after}"))["budget"] == 1500
    assert (await early.get(f"rounds/{before}"))["budget"] == 2000

    changed = Limits(budget=1500, act_soft_seconds=0.25, upload_mib=7)
    async with open_pool(arena.settings, "scheduler") as pool:
        for run, refereed_under in ((before, Limits()), (after, changed)):
            heat = await stored.first_heat_id(arena, run)
            assert (await Attempt.begin(pool, heat)).limits == refereed_under
    smoke = await arena.as_worker.BeginSmokeTest(SubmissionId(id=(await late.upload())["id"]))
    assert Limits().changed(smoke.limits) == changed
    assert "7 MiB" in (await late.upload(b"PK\3\4" + bytes(8 * MIB), "big.zip"))["detail"]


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
    assert (await arena.staff.competition.GetTerms(Empty())).changed == []


async def extend(arena, handle, until, actor="operator"):
    request = ExtendDeadlineRequest(actor=actor, handle=handle, until=until)
    return await arena.staff.competition.ExtendDeadline(request)


async def test_the_deadline_ends_uploads_and_going_back_but_not_what_arrived_in_time(arena):
    student, first = await arena.entrant()
    surfer = await Surfer.signed_in(student)
    await change(arena, deadline=FUTURE)
    second = await student.upload(f"import subprocess\n{FIRST}")
    assert (
        'The deadline is <strong><time datetime="2998-01-01T12:00:59'
        in (await surfer.get("/submissions")).text
    )

    shown = arena.admin("settings", "set", f"deadline={PAST}", "--override").stdout
    assert "2020-03-14 23:59:59 America/New_York (2020-03-15 03:59:59 UTC), which has passed" in shown
    await arena.report_smoke_test(second["id"])
    assert not (await student.get(f"submissions/{second['id']}"))["active"]
    assert "Acknowledge the warnings" in (await surfer.get(f"/submissions/{second['id']}")).text
    assert (await student.post(f"submissions/{second['id']}/acknowledge"))["active"]
    for reply in (await student.upload(), await student.post(f"submissions/{first['id']}/activate")):
        assert (reply.status, "2020-03-14 23:59:59 America/New_York" in reply["detail"]) == (409, True)
    for path in ("/submissions", f"/submissions/{first['id']}"):
        text = (await surfer.get(path)).text
        assert ("deadline was" in text, 'type="file"' in text, "/activate" in text) == (True, False, False)
    await arena.staff.submissions.MarkRead(SubmissionRequest(actor="operator", id=second["id"]))
    assert (await student.post(f"submissions/{second['id']}/runs")).status == 202


async def test_an_extension_is_for_one_student_and_only_they_and_staff_see_it(arena):
    (student, first), other = await arena.entrant("Extended"), await arena.student()
    await change(arena, deadline=PAST, override=True)
    assert "(2999-06-07 02:39:59 UTC)" in arena.admin("settings", "extend", "extended", *LATER.split()).stdout
    assert [(await each.upload()).status for each in (student, other)] == [201, 409]
    assert (await student.post(f"submissions/{first['id']}/activate")).status == 200
    assert "Your extended deadline is" in (await (await Surfer.signed_in(student)).get("/submissions")).text
    public = [await arena.visitor.get("/docs?doc=rules"), await arena.visitor.get("competition")]
    for reply in (*public, await (await Surfer.signed_in(other)).get("/submissions")):
        assert ("2020-03-15T03:59:59" in reply.text, "2999-" in reply.text) == (True, False)
    assert arena.admin("settings", "show").stdout.splitlines()[-1].split()[:3] == [
        "Extended",
        "through",
        "2999-06-07",
    ]

    assert "--end stops the extension" in arena.admin("settings", "extend", "Extended", "--remove").stderr
    assert arena.admin_json("settings", "extend", "Extended", "--remove", "--override")["deadline"]["passed"]
    assert (await student.upload()).status == 409
    logged = await arena.sql(
        "SELECT action FROM audit_log WHERE details ->> 'handle' = 'Extended' ORDER BY id"
    )
    assert logged[-2:] == [("deadline.extend",), ("deadline.remove_extension",)]


async def test_an_extension_never_shortens_a_students_time(arena):
    student = await arena.student()
    with pytest.raises(grpc.aio.AioRpcError, match="no deadline to extend"):
        await extend(arena, student.handle, FUTURE)
    await change(arena, deadline=PAST, override=True)
    for handle, until, actor, words in [
        (student.handle, PAST, "operator", "give a later time"),
        (student.handle, "", "operator", "is empty"),
        (student.handle, None, "operator", "has no extension"),
        ("nobody", FUTURE, "operator", "No account"),
        (student.handle, FUTURE, student.handle, "Only staff"),
    ]:
        with pytest.raises(grpc.aio.AioRpcError, match=words):
            await extend(arena, handle, until, actor)
    with pytest.raises(grpc.aio.AioRpcError, match="Only staff"):
        await arena.staff.competition.ListExtensions(StaffRequest(actor=student.handle))
    await extend(arena, student.handle, "2021-01-01 00:00 UTC")
    assert (await student.upload()).status == 409
    await change(arena, deadline=FUTURE)
    assert (await student.upload()).status == 201


async def test_the_rules_page_gives_the_mix_and_the_scale(arena):
    assert "50% is your SAE" in (await arena.visitor.get("/docs?doc=rules")).text
    await change(arena, sae_weight="0.7", letters="Pass 42.5, Fail 0")
    rules = (await arena.visitor.get("/docs?doc=rules")).text
    assert all(words in rules for words in ("70% is your SAE", "30% is your share", "<td>Pass</td><td>42.5<"))
