"""The final reaches an added machine's envd by itself, and nothing else that it passes can read it."""

import json

import grpc
import pytest

from arena_common.net.rpc import open_channel
from arena_grading.record import sealed
from arena_proto.v1 import envd_pb2, envd_pb2_grpc, final_pb2_grpc
from arena_proto.v1.final_pb2 import HandOverRequest, StartFinalRequest
from tests.support.added_machines import added_machine
from tests.support.arena import eventually
from tests.support.data import edits, stored
from tests.support.data.finals import refusal
from tests.support.data.played_final import draw_small_final
from tests.support.spare_arenas import empty_arena


@pytest.fixture
async def arena():
    async with empty_arena() as arena:
        for handle in ("ada", "bo"):
            await arena.entrant(handle)
        await draw_small_final(arena)
        yield arena


async def start_final(arena):
    final = await arena.staff.final.StartFinal(StartFinalRequest(actor="operator", accept_sandbox=True))
    await edits.change_limits(arena, final.id, budget=4)
    return final.id


async def hand_overs(arena):
    rows = await arena.sql("SELECT details FROM audit_log WHERE action = 'final.hand_over' ORDER BY id")
    return [json.loads(details)["worker"] for (details,) in rows]


async def test_a_worker_gets_only_an_envelope_and_only_once_the_final_has_started(arena):
    request = HandOverRequest(worker="pod-1")
    async with open_channel(arena.settings, role="worker", to="scheduler") as channel:
        final = final_pb2_grpc.FinalStub(channel)
        assert "has not started" in await refusal(final.HandOverFinal(request))
        await start_final(arena)
        envelope = (await final.HandOverFinal(request)).SerializeToString()
    assert not [word for word in (b"environments", b"5a5a5a5a", b"......") if word in envelope]
    assert await hand_overs(arena) == ["pod-1"]
    assert "pod-1" in arena.admin("audit", "list", "--action", "final.hand_over").stdout

    digest = envd_pb2.FinalDigest(digest=sealed.read_sealed(arena.home.secret).digest)
    for role in ("worker", "sandboxd"):  # nor is there a way round the audit
        async with open_channel(arena.settings, role=role, to="envd") as channel:
            with pytest.raises(grpc.aio.AioRpcError, match="may not call"):
                await envd_pb2_grpc.EnvdStub(channel).WrapFinal(digest)


@pytest.mark.long
async def test_an_added_machine_plays_the_final_and_a_restarted_envd_is_sent_it_again(arena):
    final = await start_final(arena)
    async with added_machine(arena, "pod-1") as machine:
        await eventually(lambda: stored.trials(arena))
        await machine.stop("envd")
        assert await hand_overs(arena) == ["pod-1"]
        await machine.start("envd")
        await arena.staff.follow(final)
        assert not machine.settings.secret_dir.exists()
    assert [(each.id, each.status) for each in (await stored.rounds(arena)).values()] == [(final, "finished")]
    assert {heat.errors for heat in await stored.heats(arena)} == {0}
    assert await hand_overs(arena) == ["pod-1", "pod-1"]


@pytest.mark.long
async def test_staff_are_told_of_a_worker_that_cannot_reach_the_scheduler(arena):
    final = await start_final(arena)

    async def has_failed():
        return any(heat.last_error for heat in await stored.heats(arena))

    async with added_machine(arena, "pod-1", addresses={"registry": arena.settings.address("registry")}):
        await eventually(has_failed)
        shown = arena.admin("rounds", "show", final).stdout
    assert "pod-1 can't fetch the final; check its ARENA_ADDRESSES__SCHEDULER" in shown
    assert {heat.errors for heat in await stored.heats(arena)} == {0}
