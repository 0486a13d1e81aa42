"""Processes of a real `arena up` are killed and paused. Nothing is lost, doubled or blamed on an agent."""

import asyncio
import secrets
from contextlib import asynccontextmanager, suppress

import asyncpg
import psutil
import pytest

from arena_client.limits import Limits
from arena_ops.children import Service, running
from arena_ops.home import run_folder
from arena_ops.serve import SERVICES
from tests.support.agents import agent
from tests.support.arena import arena_up, child_named, eventually
from tests.support.data import stored
from tests.support.machine.sandboxes import best_backend
from tests.support.turmoil import ENTRANTS, HEATS, SHORT_LEASE, Turmoil, paused

pytestmark = pytest.mark.long

PROCESSES = (*SERVICES, "postgres")
THINKER = agent(
    "if self.turns == 1:\n"
    "    with open('/proc/self/comm', 'w') as name: name.write('thinking')\n"
    "    time.sleep(0.4)",
    top="import socket",
)


@pytest.fixture(scope="module")
async def turmoil(tmp_path_factory):
    async with arena_up(tmp_path_factory.mktemp("recovery"), **SHORT_LEASE) as arena:
        turmoil = Turmoil(arena)
        turmoil.entrants = await turmoil.enter(*ENTRANTS)
        await turmoil.shorten_leagues()
        calm = await turmoil.start_league()
        await turmoil.settle()
        turmoil.calm_games = await turmoil.league_games(calm)
        assert len(turmoil.calm_games) == HEATS * 6
        yield turmoil


async def heats_under_way(turmoil, rounds):
    """Starts another round if the last has ended."""

    async def running_heats():
        if not await stored.live_rounds(turmoil):
            rounds.append(await turmoil.start_league())
        return await stored.heats(turmoil, status="running")

    return await eventually(running_heats)


async def until_tested(turmoil, upload):
    await stored.until_an_upload(turmoil, upload, lambda each: each.status != "testing")


async def check_leagues(turmoil, rounds):
    await turmoil.settle()
    for round_id in rounds:
        assert await turmoil.league_games(round_id) == turmoil.calm_games


async def test_each_process_is_killed_during_an_upload_a_smoke_test_and_a_round(turmoil):
    student, rounds = await turmoil.arena.student(), []
    for name in PROCESSES:
        await heats_under_way(turmoil, rounds)
        upload = await turmoil.smoke_test_under_way(student)
        async with turmoil.upload_under_way(student):
            await heats_under_way(turmoil, rounds)
            [victim] = await turmoil.kill(name)
        await turmoil.restarted(name, victim)
        await until_tested(turmoil, upload)
    await check_leagues(turmoil, rounds)


async def test_all_are_killed_at_once_during_a_scored_run_which_is_spent_once(turmoil):
    student, submission = turmoil.entrants[0]
    run = await student.start_run(submission)
    await stored.until_a_heat_is(turmoil, run, "done")
    await turmoil.kill(*PROCESSES)
    await turmoil.settle()
    await turmoil.upload(await turmoil.arena.student())
    assert (await student.result(run))["status"] == "finished"
    assert (await student.get("quota"))["remaining"] == 2


@asynccontextmanager
async def another_machine(arena):
    """A worker with an envd and a sandboxd of its own, on the same queue."""
    with run_folder() as folder:
        wiring = {
            "run_dir": folder,
            "arena_id": secrets.token_hex(6),
            "addresses": {"registry": arena.settings.address("registry")},
            "sandbox": best_backend(),
            "lease_seconds": int(SHORT_LEASE["ARENA_LEASE_SECONDS"]),
        }
        settings = arena.settings.model_copy(update=wiring)
        services = [Service(name, settings, folder) for name in ("envd", "sandboxd", "worker")]
        async with running(*services, restart=False):
            yield


async def test_a_worker_paused_past_its_lease_is_replaced_and_returns_to_no_effect(turmoil):
    arena, rounds = turmoil.arena, []
    student, worker = await arena.student(), child_named(arena, "worker")
    upload = await turmoil.smoke_test_under_way(student)
    await heats_under_way(turmoil, rounds)

    # The worst moment: it is paused as it gets the round's lock, which every other worker needs.
    holder = await asyncpg.connect(arena.database_url)
    await holder.execute("BEGIN; SELECT FROM scheduler.rounds WHERE live FOR UPDATE")
    await turmoil.until("SELECT FROM pg_locks WHERE locktype = 'transactionid' AND NOT granted")
    worker.suspend()
    try:
        await holder.close()
        await turmoil.note_results()
        lost = {heat.id: heat.attempt for heat in await stored.heats(turmoil, status="running")}

        async def are_taken_over():
            return all(
                heat.attempt > lost[heat.id] for heat in await stored.heats(turmoil) if heat.id in lost
            )

        async with another_machine(arena):
            await eventually(are_taken_over)
            await until_tested(turmoil, upload)
            worker.resume()
            await check_leagues(turmoil, rounds)
    finally:
        worker.resume()
    assert (await student.submit("import socket\n" + ENTRANTS[0]))["status"] == "passed"
    assert child_named(arena, "worker") == worker


@pytest.mark.parametrize("name", ["sandboxd", "envd"])
async def test_a_stall_that_outlasts_a_move_is_not_held_against_the_agent(turmoil, name):
    async def is_thinking():
        with suppress(psutil.Error):
            return any(each.name() == "thinking" for each in turmoil.arena.process.children(recursive=True))

    await turmoil.upload(await turmoil.arena.student(), THINKER)
    await eventually(is_thinking)
    async with paused(child_named(turmoil.arena, name)):
        await asyncio.sleep(2 * Limits().act_soft_seconds)  # the stall itself
    await turmoil.settle()
