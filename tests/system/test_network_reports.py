"""Who gets the ladder's network, and what people are told of it. Nothing here touches a firewall."""

import asyncio
from contextlib import asynccontextmanager
from ipaddress import IPv4Address

import pytest

from arena_client.limits import Limits
from arena_client.offline.process_seat import LocalSeat
from arena_client.play.referee import Reply
from arena_client.play.smoke import smoke_test
from arena_common.database import open_pool
from arena_common.service import in_background
from arena_grading.play import runtime_watch
from arena_ops.arena import describe_runtime
from arena_proto.v1.final_pb2 import StartFinalRequest
from arena_proto.v1.sandboxd_pb2 import DescribeRequest, Runtime
from arena_proto.v1.scheduler_pb2 import StartLeagueRequest
from arena_sandboxd.network.firewall import host_resolvers
from arena_scheduler.tiers.store import record_runtime
from arena_scheduler.worker.attempt import Attempt
from tests.kit.play.test_smoke import Pretender
from tests.services.sandboxd.harness import fresh_settings, serving
from tests.support.data import stored
from tests.support.data.played_final import draw_small_final
from tests.support.machine.sandboxes import require_backend
from tests.support.spare_arenas import empty_arena

DOCKER = {"backend": "docker", "isolated": True, "python": "3.11.7", "numpy": "2.2.6", "cores": 2}
DOCKER["limits_enforced"] = True
OFF, ON, LOST = (
    Runtime(**DOCKER),
    Runtime(**DOCKER, network=True),
    Runtime(**DOCKER, network_problem="nft broke"),
)


def test_resolvers_are_the_ipv4_ones_off_loopback(tmp_path):
    (tmp_path / "stub").write_bytes(b"# caf\xe9\nnameserver 127.0.0.53\n#nameserver 10.0.0.9\nnameserver\n")
    (tmp_path / "real").write_text("nameserver fe80::1%eth0\nnameserver\t10.0.0.2# ours\nnameserver }\n")
    files = [tmp_path / name for name in ("stub", "absent", "real")]
    assert host_resolvers(files) == [IPv4Address("10.0.0.2")]


async def test_bubblewrap_gives_no_network_and_says_why():
    require_backend("bubblewrap")
    with fresh_settings(sandbox="bubblewrap", ladder_network=True) as settings:
        async with serving(settings) as sandboxd:
            runtime = await sandboxd.stub.Describe(DescribeRequest())
            interfaces = await sandboxd.told_by("import socket; tell(socket.if_nameindex())", network=True)
    assert (runtime.network, interfaces) == (False, [[1, "lo"]])
    assert "NO NETWORK, though ladder_network is on: only Docker" in describe_runtime(runtime)


async def test_the_rules_page_states_the_network_and_only_open_tiers_ask_for_it():
    async with empty_arena() as arena, open_pool(arena.settings, "scheduler") as pool:
        phrases = ["they reach the public internet", "sandbox with no network", "so the ladder has none"]
        for runtime, expected in ((ON, phrases[:1]), (OFF, phrases[1:2]), (LOST, phrases[1:])):
            await record_runtime(pool, runtime)
            page = (await arena.visitor.get("/docs?doc=rules")).text
            assert [phrase for phrase in [*phrases, LOST.network_problem] if phrase in page] == expected

        student, submission = await arena.entrant()
        heat = await stored.first_heat_id(arena, await student.start_run(submission))
        assert (await Attempt.begin(pool, heat)).network

        for tier, has_network in (("practice", True), ("hidden", False)):
            request = StartLeagueRequest(actor="operator", tier=tier, dry_run=True)
            dry_run = await arena.staff.rounds.StartLeague(request)
            heat = await stored.first_heat_id(arena, dry_run.id)
            assert (await Attempt.begin(pool, heat)).network is has_network

        await draw_small_final(arena)
        final = await arena.staff.final.StartFinal(StartFinalRequest(actor="operator", override=True))
        heat = await stored.first_heat_id(arena, final.id)
        assert not (await Attempt.begin(pool, heat)).network


async def test_each_change_of_runtime_is_told_once_and_outlasts_an_outage(monkeypatch):
    monkeypatch.setattr(runtime_watch, "SECONDS", 0)
    answers, told, done = [ON, LOST, LOST, LOST, ON], [], asyncio.Event()

    async def describe():
        if not answers:
            done.set()
        return answers.pop(0) if answers else ON

    async def tell(runtime):
        told.append(runtime)
        if len(told) == 1:
            raise ConnectionRefusedError

    async with in_background(runtime_watch.watch_runtime(describe, ON, tell)):
        await done.wait()
    assert told == [LOST, LOST, ON]


def seats(**habits):
    @asynccontextmanager
    async def open_seat(environment):
        yield LocalSeat(Pretender(**habits), environment, Limits())

    return open_seat


@pytest.mark.parametrize(
    ("offline", "said"),
    [({}, []), ({"seconds": 0.5}, ["Too slow"]), ({"slip": Reply(action=-7)}, ["Illegal"])],
)
async def test_the_game_without_a_network_only_warns(offline, said):
    report = await smoke_test(seats(), Limits(), open_offline_seat=seats(**offline))
    assert (report.passed, len(report.boards)) == (True, 5)
    for warning, words in zip(report.warnings, said, strict=True):
        assert warning.startswith(f"In a game with no network, as in the final: {words}")
