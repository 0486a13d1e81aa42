"""A machine's worker, envd and sandboxd are stopped or killed in mid-round. It costs nobody anything."""

import asyncio
import itertools
import signal
from contextlib import suppress

import psutil
import pytest

from tests.support.added_machines import SERVICES, added_machine
from tests.support.agents import agent
from tests.support.arena import arena_without_worker, shorten
from tests.support.data import stored
from tests.support.turmoil import ENTRANTS, Turmoil

pytestmark = pytest.mark.long

HEATS = 2
NEVER = 3600  # so a job that is back on the queue was put there, and did not outlive its lease
SLOW_TO_START = agent(top="import socket", prepare="time.sleep(2)")
_ALL_PUT_BACK = """
    SELECT WHERE NOT EXISTS (SELECT FROM pgqueuer WHERE status = 'picked')
             AND NOT EXISTS (SELECT FROM scheduler.heats WHERE status = 'running')"""


@pytest.fixture(scope="module")
async def turmoil(tmp_path_factory):
    async with arena_without_worker(tmp_path_factory.mktemp("drain"), limits={"budget": 4}) as arena:
        turmoil = Turmoil(arena)
        await shorten(arena, "practice", HEATS)
        async with added_machine(arena):
            await turmoil.enter(*ENTRANTS)
            calm = await turmoil.start_league()
            await turmoil.settle()
        turmoil.calm_games = await turmoil.league_games(calm)
        assert len(turmoil.calm_games) == HEATS * 6
        turmoil.student = await arena.student()
        yield turmoil


async def get_busy(turmoil, rounds):
    """Returns when a smoke test is under way, and a heat has stored something new and is not over."""
    if not await turmoil.is_testing():
        await turmoil.upload(turmoil.student, SLOW_TO_START)
    before = await stored.last_game_id(turmoil)
    while not (await stored.last_game_id(turmoil) > before and await stored.heats(turmoil, status="running")):
        if not await stored.live_rounds(turmoil):
            rounds.append(await turmoil.start_league())
        await asyncio.sleep(0.05)
    await turmoil.note_results()


async def check(turmoil, rounds, *, by_signal):
    await turmoil.settle()
    assert not [
        heat for heat in await stored.heats(turmoil) if heat.errors or (by_signal and heat.lost_attempts)
    ]
    assert not [upload for upload in await stored.uploads(turmoil) if upload.smoke_errors]
    for round_id in rounds:
        assert await turmoil.league_games(round_id) == turmoil.calm_games


async def test_sigterm_in_any_order_puts_the_jobs_back_and_counts_for_nothing(turmoil):
    rounds = []
    async with added_machine(turmoil.arena, lease_seconds=NEVER) as machine:
        for order in itertools.permutations(SERVICES):
            await get_busy(turmoil, rounds)
            for name in order:
                assert await machine.stop(name) == [0]
                await turmoil.until(_ALL_PUT_BACK)
            await machine.start()

        await get_busy(turmoil, rounds)
        assert await machine.stop() == [0, 0, 0]
        assert await turmoil.sql(_ALL_PUT_BACK)
        await machine.start()

        await get_busy(turmoil, rounds)
        signal_everything(machine, signal.SIGTERM)
        await machine.stop()
        assert await turmoil.sql(_ALL_PUT_BACK)
        await machine.start()
        await check(turmoil, rounds, by_signal=True)


def signal_everything(machine, number):
    """The agents too, as when the machine shuts down."""
    services = [psutil.Process(service.process.pid) for service in machine.services.values()]
    for process in (*services, *(child for each in services for child in each.children(recursive=True))):
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


async def test_a_machine_that_is_killed_changes_no_result(turmoil):
    rounds = []
    async with added_machine(turmoil.arena, lease_seconds=4) as machine:
        for name in ("envd", "sandboxd"):
            await get_busy(turmoil, rounds)
            machine.services[name].process.kill()
            await turmoil.until(_ALL_PUT_BACK)
            await machine.stop(name)
            await machine.start(name)
        await get_busy(turmoil, rounds)
        signal_everything(machine, signal.SIGKILL)
        await machine.stop()
        await machine.start()
        await check(turmoil, rounds, by_signal=False)
