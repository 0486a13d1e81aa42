"""The worker with a real envd and sandboxd that have the relay between them."""

import asyncio
import os
import signal
from contextlib import asynccontextmanager
from dataclasses import replace

import grpc
import psutil
import pytest

from arena_client import preset
from arena_client.limits import Limits
from arena_client.offline.process_seat import local_seat
from arena_client.play.faults import Fault
from arena_client.play.trial import run_trial
from arena_common.net.certificates import issue_certificates
from arena_common.settings import Settings
from arena_grading.play.grader import open_grader
from arena_grading.play.sandbox import Sandbox
from arena_ops.children import running
from arena_ops.home import run_folder
from arena_scheduler.worker.outages import is_interruption
from tests.grading.play.test_grader import (
    EVERY_DESCRIPTOR,
    FAULTS,
    KEY,
    LIMITS,
    NARROW_BAND,
    code,
    moves_of,
    trial_of,
)
from tests.support.agents import FIRST, LAST, TEMPLATE, agent
from tests.support.arena import eventually
from tests.support.machine.forks import ForkedService
from tests.support.machine.sandboxes import best_backend
from tests.support.machine.two_hosts import ip, two_hosts
from tests.support.play.fairness import game_between
from tests.support.play.relays import open_proxy

ONE_MOVE = replace(preset(5), turn_limit=1)
HUGE_FRAME = ("protocol_error", agent(EVERY_DESCRIPTOR.format(r"os.write(fd, b'\x7f' * 50_000_000)")), {})


@pytest.fixture(scope="module")
async def services():
    with run_folder() as folder:
        settings = Settings(
            sandbox=best_backend(),
            relay_address="127.0.0.1:0",
            run_dir=folder,
            tls_dir=folder / "tls",
            arena_id=folder.name,
        )
        issue_certificates(settings.tls_dir)
        envd, sandboxd = (ForkedService(name, settings, folder) for name in ("envd", "sandboxd"))
        async with running(envd, sandboxd, restart=False), open_grader(settings) as grader:
            yield grader, sandboxd


@pytest.fixture
def grader(services):
    return services[0]


@pytest.fixture
async def proxy(monkeypatch):
    """Sends envd to the relay by way of a proxy."""
    start = Sandbox.start

    async def start_and_redirect(*arguments, **options):
        started = await start(*arguments, **options)
        proxy.target, started.relay.address = started.relay.address, proxy.address
        return started

    monkeypatch.setattr(Sandbox, "start", start_and_redirect)
    async with open_proxy() as proxy:
        yield proxy


@asynccontextmanager
async def prepared(grader, source, limits=LIMITS):
    async with grader.cores(1) as core, grader.seat(code(source), ONE_MOVE, limits, core) as seat:
        await seat.prepare()
        yield seat


async def check_interrupted(call, seat):
    with pytest.raises(grpc.aio.AioRpcError, match="lost sandboxd's relay") as caught:
        await call
    assert is_interruption(caught.value)
    assert (seat.fault, seat.usage.illegal_moves) == (None, 0)


async def check_same_games_as_the_kits(grader):
    limits = Limits(budget=20)
    async with local_seat(TEMPLATE, NARROW_BAND, limits) as seat:
        at_home = await run_trial(seat, limits.budget, KEY, 0)
    relayed = await trial_of(grader, TEMPLATE.read_text(), NARROW_BAND, limits)
    assert (relayed.fault, relayed.curve, moves_of(relayed)) == (None, at_home.curve, moves_of(at_home))


async def test_a_relayed_trial_has_the_same_games_as_the_kits(grader):
    await check_same_games_as_the_kits(grader)


@pytest.mark.parametrize(
    ("kind", "source", "changes"), [*FAULTS, HUGE_FRAME], ids=[*(fault[0] for fault in FAULTS), "huge_frame"]
)
async def test_each_fault_gets_its_kind(grader, kind, source, changes):
    trial = await trial_of(grader, source, limits=LIMITS.changed(changes))
    assert (trial.fault.kind, trial.sae) == (kind, 0)


async def test_an_agent_that_ended_between_two_calls_has_crashed(grader):
    # The host calls `play` as soon as it has answered `prepare`.
    source = agent(prepare="sys._getframe(2).f_locals['self'].play = lambda *_: os._exit(7)")
    async with prepared(grader, source) as seat:
        await seat.sandbox.ended
        with pytest.raises(Fault, match=r"crash: .* status 7"):
            await seat.self_play(1)


async def test_two_relayed_agents_play_after_a_pause(grader):
    async with (
        grader.cores(2) as cores,
        grader.seat(code(FIRST), preset(5), LIMITS, cores) as one,
        grader.seat(code(LAST), preset(5), LIMITS, cores) as other,
    ):
        for seat, core in ((one, cores.numbers[0]), (other, cores.numbers[-1])):
            await seat.prepare()
            await seat.sandbox.pause()
            await seat.sandbox.run_on(core)
        game = await one.play_black_against(other, cores)
    assert game.actions == game_between(min, max, preset(5))


async def test_a_slow_network_costs_the_agent_nothing(grader, proxy):
    limits = LIMITS.changed({"act_soft_seconds": 1, "call_hard_seconds": 1, "trial_seconds": 1})
    async with prepared(grader, FIRST, limits) as seat:
        proxy.delays = [0.7, 0.7]  # the move's request, and its reply
        await seat.self_play(1)
    assert (proxy.delays, seat.fault, seat.usage.moves, seat.usage.illegal_moves) == ([], None, 1, 0)


async def test_a_slow_agent_is_still_too_slow(grader):
    async with prepared(grader, agent("time.sleep(0.1)"), LIMITS.changed({"act_soft_seconds": 0.05})) as seat:
        await seat.self_play(1)
    assert seat.usage.illegal["too_slow"] == seat.usage.moves > 0


@pytest.mark.parametrize("moment", ["between calls", "in a call"])
async def test_a_cut_connection_is_an_interruption(grader, proxy, moment):
    async with prepared(grader, agent("time.sleep(60)"), LIMITS.changed({"call_hard_seconds": 100})) as seat:
        if moment == "between calls":
            proxy.cut()
        proxy.carried.clear()
        call = asyncio.create_task(seat.self_play(1))
        if moment == "in a call":
            await proxy.carried.wait()
            proxy.cut()
        await check_interrupted(call, seat)
    assert (await trial_of(grader, FIRST, ONE_MOVE)).fault is None


async def test_a_relay_that_stands_still_in_a_call_is_an_interruption(services):
    grader, sandboxd = services
    source = agent(
        "ctypes.CDLL(None).prctl(SET_NAME, b'thinking'); sigtimedwait([SIGUSR1], 60)",
        top="import ctypes; from signal import *; SET_NAME = 15; pthread_sigmask(SIG_BLOCK, [SIGUSR1])",
    )

    def thinker():
        children = psutil.Process(sandboxd.process.pid).children(recursive=True)
        return next((child for child in children if child.name() == "thinking"), None)

    async def has_stopped():
        threads = psutil.Process(sandboxd.process.pid).threads()
        return {psutil.Process(thread.id).status() for thread in threads} == {psutil.STATUS_STOPPED}

    async with prepared(grader, source, LIMITS.changed({"call_hard_seconds": 100})) as seat:
        call = asyncio.create_task(seat.self_play(1))
        while not (process := await asyncio.to_thread(thinker)):
            assert not call.done()
        sandboxd.process.send_signal(signal.SIGSTOP)
        try:
            await eventually(has_stopped)
            process.send_signal(signal.SIGUSR1)
            await asyncio.sleep(1.1)  # the standstill, which is longer than the soft limit
        finally:
            sandboxd.process.send_signal(signal.SIGCONT)
        await check_interrupted(call, seat)


@pytest.mark.long
async def test_envd_and_sandboxd_on_different_hosts():
    async with two_hosts() as hosts:
        assert os.listdir(hosts.sandboxes_as_envd_sees_them) == []
        await check_same_games_as_the_kits(hosts.grader)
        hung = await trial_of(
            hosts.grader, agent("time.sleep(60)"), limits=LIMITS.changed({"call_hard_seconds": 0.2})
        )
        assert hung.fault.kind == "call_timeout"
        ip("-n", hosts.envds_namespace, "link", "delete", "cable")
        with pytest.raises(grpc.aio.AioRpcError, match="lost sandboxd's relay") as caught:
            await trial_of(hosts.grader, FIRST)
        assert is_interruption(caught.value)
