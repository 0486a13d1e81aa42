"""Real workers whose measured speed the test controls."""

import pytest

from arena_proto.v1.registry_pb2 import StaffRequest
from tests.support.added_machines import added_machine, scheduler_metrics
from tests.support.agents import agent
from tests.support.arena import arena_without_worker, eventually, shorten
from tests.support.data import stored
from tests.support.turmoil import ENTRANTS, Turmoil

pytestmark = pytest.mark.long

HEATS = 4
QUICK = {"lease_seconds": 8}  # so that heartbeats are frequent


@pytest.fixture(scope="module")
async def turmoil(tmp_path_factory):
    async with arena_without_worker(tmp_path_factory.mktemp("speeds"), limits={"budget": 4}) as arena:
        turmoil = Turmoil(arena)
        await shorten(arena, "practice", HEATS)
        await shorten(arena, "ladder", HEATS)
        async with added_machine(arena, "home", speed=1):
            turmoil.entrants = await turmoil.enter(*ENTRANTS)
            calm = await turmoil.start_league()
            await turmoil.settle()
        turmoil.calm_games = await turmoil.league_games(calm)
        assert len(turmoil.calm_games) == HEATS * 6
        yield turmoil


async def listed(arena):
    found = await arena.staff.rounds.ListWorkers(StaffRequest(actor="operator"))
    return {worker.name: worker for worker in found.workers}


def played_by(machine, queue):
    """How many trials its log has, of jobs from that queue."""
    lines = (machine.folder / "worker.log").read_text().splitlines()
    return sum("trial_ended" in line and f'"{queue}:' in line for line in lines)


async def half_played(turmoil):
    begun = {trial.heat_id for trial in await stored.trials(turmoil)}
    return {heat.id for heat in await stored.heats(turmoil) if heat.id in begun and heat.status != "done"}


async def test_half_played_heats_wait_for_their_own_speed_and_the_games_are_the_same(turmoil):
    arena = turmoil.arena
    async with added_machine(arena, "home", speed=1) as home:
        league = await turmoil.start_league()
        while True:  # a heat may end just as its worker stops
            await eventually(lambda: half_played(turmoil))
            await home.stop("worker")
            if begun := await half_played(turmoil):
                break
            await home.start("worker")

    async def progress():
        return [(heat.status, heat.attempt) for heat in await stored.heats(turmoil) if heat.id in begun]

    async def the_rest_are_done():
        return all(heat.status == "done" for heat in await stored.heats(turmoil) if heat.id not in begun)

    assert await listed(arena) == {}
    before = await progress()

    async with added_machine(arena, "fast", speed=3, **QUICK):
        await eventually(the_rest_are_done)
        assert await progress() == before
        assert "with the speed of home (1.00)" in arena.admin("rounds", "show", league).stdout

        # Home's equal comes up in a spell so slow that it seems another kind of machine.
        async with added_machine(arena, "twin", speed=0.6, **QUICK) as twin:
            assert (await arena.staff.rounds.GetRound(arena.staff.round_request(league))).waits_for_speed
            twin.pretend(1 / 1.4)
            await turmoil.settle()
    assert await turmoil.league_games(league) == turmoil.calm_games


async def test_unlike_workers_share_a_league_round_but_not_scored_runs(turmoil):
    arena = turmoil.arena

    async def both_are_counted():
        return (await scheduler_metrics(arena))["arena_workers"] == 2

    async with added_machine(arena, "home", speed=1, **QUICK) as home:
        (first, upload), *others = turmoil.entrants
        await first.result(await first.start_run(upload))
        async with added_machine(arena, "fast", speed=3, **QUICK) as fast:
            await eventually(both_are_counted)
            assert {name: each.plays_runs for name, each in (await listed(arena)).items()} == {
                "home": True,
                "fast": False,
            }
            for student, upload in others:
                await student.start_run(upload)
            league = await turmoil.start_league()
            await turmoil.settle()
            assert (played_by(home, "heat"), played_by(fast, "heat")) == (HEATS * len(ENTRANTS), 0)
            assert played_by(fast, "league_heat") > 0
    assert await turmoil.league_games(league) == turmoil.calm_games


async def test_a_worker_reports_its_real_speed_its_load_and_a_missing_envd(turmoil):
    arena = turmoil.arena

    async def has(condition):
        return condition((await listed(arena))["real"])

    async with added_machine(arena, "real", **QUICK) as machine:
        assert await has(lambda worker: worker.live and worker.speed > 0 and not worker.jobs)
        await turmoil.upload(await arena.student(), agent(top="import socket", prepare="time.sleep(20)"))
        await eventually(lambda: has(lambda worker: (worker.jobs, worker.busy_cores) == (1, 1)))
        await machine.stop("envd")
        await eventually(lambda: has(lambda worker: worker.state == "no envd"))
        machine.services["worker"].process.kill()
        await eventually(lambda: has(lambda worker: worker.state == "silent"))
