"""Which machine may play what, and what staff see. tests/system/test_mixed_speeds.py has real workers."""

import asyncio
import json
import uuid
from datetime import timedelta

import pytest
from pgqueuer.ports.repository import EntrypointExecutionParameter

from arena_common.estimates import estimate_lines
from arena_common.jobs import LEAGUE_HEAT
from arena_common.net.messages import to_dict
from arena_proto.v1.registry_pb2 import StaffRequest
from arena_proto.v1.sandboxd_pb2 import Runtime
from arena_proto.v1.scheduler_pb2 import EstimateRequest, RerunRequest, StartLeagueRequest
from arena_scheduler.fleet import speeds, workers
from arena_scheduler.rounds import runtimes
from arena_scheduler.worker.attempt import Attempt
from arena_scheduler.worker.queue import WorkerQueue
from tests.support.arena import shorten
from tests.support.data import stored
from tests.support.data.finals import refusal
from tests.support.data.results import save_trial
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

HOUR = timedelta(hours=1)


def runtime(backend="docker", cores=2):
    return Runtime(
        backend=backend, python="3.11.7", numpy="2.2.6", cores=cores, league_memory_mib=1000 * cores
    )


@pytest.fixture
async def arena():
    async with empty_arena() as arena:
        arena.pool = await arena.scheduler_pool()
        await shorten(arena, heats=2)
        arena.entries = {handle: await arena.entrant(handle) for handle in ("ada", "bo")}
        yield arena


async def beat(arena, name, speed, *, lease=HOUR, lacks=None, **sandboxes):
    """Of a worker on a machine of the same name."""
    await workers.sql.note_machine(arena.pool, machine=name, name=name, speed=speed)
    row = {"name": name, "machine": name, "runtime": to_dict(runtime(**sandboxes)), "lacks": lacks}
    number = uuid.uuid5(uuid.NAMESPACE_DNS, name)
    await workers.sql.beat(arena.pool, id=number, busy_cores=1, jobs=3, lease=lease, **row)


async def go_silent(arena, name):
    await arena.sql("UPDATE scheduler.workers SET silent_at = now() WHERE name = $1", name)


async def start_league(arena):
    league = await arena.staff.rounds.StartLeague(StartLeagueRequest(actor="operator", tier="ladder"))
    return league.id, await stored.heat_ids(arena, league.id)


async def start_run(arena, handle):
    student, submission = arena.entries[handle]
    run = await student.start_run(submission)
    return run, await stored.heat_ids(arena, run)


def begin(arena, heat, machine):
    return Attempt.begin(arena.pool, heat, runtime(), machine)


async def state(arena, round_id):
    return await arena.staff.rounds.GetRound(arena.staff.round_request(round_id))


async def test_a_heat_keeps_to_the_speed_of_its_first_trial_until_staff_accept_another(arena):
    league, (first, second) = await start_league(arena)
    assert "No worker is running" in (await state(arena, league)).worker_wait
    accept = arena.staff.round_request(league)
    assert "is not waiting" in await refusal(arena.staff.rounds.AcceptSpeed(accept))
    for name, speed in (("slow", 1), ("twin", 1.4), ("fast", 2.5)):
        await beat(arena, name, speed)
    assert await begin(arena, first, "fast")  # and it stores nothing
    await save_trial(await begin(arena, first, "slow"), "ada", 0.5)
    assert await speeds.heats_for_others(arena.pool, "fast") == [first]
    assert not await begin(arena, first, "fast")
    assert await begin(arena, first, "twin")
    assert await begin(arena, second, "fast")
    await go_silent(arena, "slow")
    assert not (await state(arena, league)).HasField("worker_wait")

    await go_silent(arena, "twin")
    teacher = await Surfer.signed_in(await arena.student(staff=True))
    for shown in (
        arena.admin("rounds", "show", league).stdout,
        (await teacher.get(f"/staff/rounds/{league}")).text,
    ):
        assert "1 heat waiting for a machine with the speed of slow (1.00)" in shown
        assert f"arena admin rounds accept-speed {league}" in shown
    assert "waits for a machine of the right speed" in (await teacher.get("/staff")).text
    assert "worker_wait" not in arena.admin_json("rounds", "accept-speed", league)
    [(details,)] = await arena.sql("SELECT details FROM audit_log WHERE action = 'round.accept_speed'")
    assert json.loads(details) == {"id": league, "heats": 1, "before": [1], "after": [2.5]}
    await save_trial(await begin(arena, first, "fast"), "bo", 0.5)
    assert not await begin(arena, first, "slow")


async def test_a_rerun_has_the_speed_of_each_original_heat(arena):
    league, heats = await start_league(arena)
    for heat, (name, speed) in zip(heats, (("slow", 1), ("fast", 2)), strict=True):
        await beat(arena, name, speed)
        attempt = await begin(arena, heat, name)
        await save_trial(attempt, "ada", 0.5, "clock_exhausted")
        await save_trial(attempt, "bo", 0.5)
        await attempt.finish()
    rerun = await arena.staff.rounds.Rerun(
        RerunRequest(actor="operator", id=league, entrant="ada", reason="why")
    )
    twins = await stored.heat_ids(arena, rerun.id)
    admitted = [[bool(await begin(arena, heat, name)) for name in ("slow", "fast")] for heat in twins]
    assert admitted == [[True, False], [False, True]]


async def test_all_scored_runs_keep_to_one_speed_and_smoke_tests_prefer_it(arena):
    await beat(arena, "home", 1)
    await beat(arena, "rented", 2)
    (_, adas), (run, bos) = await start_run(arena, "ada"), await start_run(arena, "bo")
    assert await speeds.may_smoke_test(arena.pool, "rented")
    assert await begin(arena, adas[0], "home")
    assert sorted(await speeds.heats_for_others(arena.pool, "rented")) == adas + bos
    assert not await begin(arena, bos[0], "rented")
    assert [await speeds.may_smoke_test(arena.pool, name) for name in ("home", "rented")] == [True, False]

    await go_silent(arena, "home")
    assert await speeds.may_smoke_test(arena.pool, "rented")
    assert "Scored runs wait for a machine with the speed of home" in (await state(arena, run)).worker_wait
    assert "home" not in (await arena.entries["bo"][0].get(f"rounds/{run}")).text
    await arena.staff.rounds.AcceptSpeed(arena.staff.round_request(run))
    assert await begin(arena, bos[0], "rented")
    assert not await begin(arena, adas[1], "home")


async def test_drift_never_parts_a_machine_from_itself_or_for_long_from_its_twin(arena):
    _, (heat, _) = await start_league(arena)
    await beat(arena, "one", 0.5)  # in a very slow spell
    await beat(arena, "twin", 1)
    await save_trial(await begin(arena, heat, "one"), "ada", 0.5)
    for speed in (1, 0.3):
        await beat(arena, "one", speed)
        assert await begin(arena, heat, "one")
        assert await begin(arena, heat, "twin")


async def test_a_worker_leaves_a_round_to_one_that_has_its_sandboxes(arena):
    _, heats = await start_league(arena)
    await beat(arena, "home", 1)
    await beat(arena, "pod", 1, backend="bubblewrap")
    await save_trial(await begin(arena, heats[0], "home"), "ada", 0.5)
    assert await runtimes.heats_for_others(arena.pool, runtime()) == []
    assert sorted(await runtimes.heats_for_others(arena.pool, runtime("bubblewrap"))) == heats
    # It must take a heat that nobody else can play, so that staff are told.
    await go_silent(arena, "home")
    assert await runtimes.heats_for_others(arena.pool, runtime("bubblewrap")) == []
    await beat(arena, "fast", 3)
    assert await runtimes.heats_for_others(arena.pool, runtime("bubblewrap")) == heats[1:]


async def test_the_queue_passes_over_others_jobs_and_keeps_its_slots_and_leases(arena):
    await shorten(arena, "practice", heats=3)
    await arena.staff.rounds.StartLeague(StartLeagueRequest(actor="operator", tier="practice"))
    jobs = await arena.sql("SELECT payload FROM pgqueuer WHERE entrypoint = $1 ORDER BY id", LEAGUE_HEAT)
    theirs, *ours = (int(payload) for (payload,) in jobs)

    async def for_others():
        return [theirs]

    async def take(manager, slots, lease=HOUR):
        taken = await WorkerQueue(arena.pool, asyncio.Event(), for_others=for_others).dequeue(
            batch_size=1,
            entrypoints={LEAGUE_HEAT: EntrypointExecutionParameter(concurrency_limit=0)},
            queue_manager_id=uuid.UUID(int=manager),
            global_concurrency_limit=slots,
            heartbeat_timeout=lease,
        )
        return [int(job.payload) for job in taken]

    assert [await take(1, slots) for slots in (1, 1, 5, 5)] == [ours[:1], [], ours[1:], []]
    assert await take(2, 5, lease=timedelta(0)) == ours[:1]


async def test_staff_see_the_workers_and_the_estimate_counts_the_live_ones(arena):
    assert "No worker is running" in arena.admin("workers", "list").stdout
    await beat(arena, "<b>large", 1.25, cores=8)
    await beat(arena, "small", 1)
    await beat(arena, "lost", 1, lease=timedelta(0))
    await beat(arena, "lame", 1, lacks="envd")
    listed = arena.admin_json("workers", "list")["workers"]
    assert [(each["name"], each["state"], each["cores"], each["speed"]) for each in listed] == [
        ("<b>large", "live", 8, 1.25),
        ("small", "live", 2, 1),
        ("lame", "no envd", 2, 1),
        ("lost", "silent", 2, 1),
    ]
    assert "1.25" in arena.admin("workers", "list").stdout
    page = await (await Surfer.signed_in(await arena.student(assistant=True))).get("/staff/workers")
    assert "&lt;b&gt;large" in page.text
    assert "2 <small>of 10</small>" in page.text

    entries = await arena.staff.rounds.PreviewLeague(StaffRequest(actor="operator"))
    request = EstimateRequest(actor="operator", entrants=entries.entrants, tier="ladder")
    assert (
        "Time on 10 cores of 2 workers" in estimate_lines(await arena.staff.rounds.EstimateRound(request))[1]
    )
