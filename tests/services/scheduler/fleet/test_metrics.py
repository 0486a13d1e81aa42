from arena_proto.v1.scheduler_pb2 import StartLeagueRequest
from arena_scheduler.worker.attempt import Attempt
from tests.support.added_machines import scheduler_metrics
from tests.support.arena import eventually, shorten
from tests.support.data import stored
from tests.support.spare_arenas import empty_arena


async def until_the_depth_is(arena, **counts):
    expected = {
        f'arena_queue_jobs{{queue="{queue}",state="{state}"}}': counts.get(f"{queue}_{state}", 0)
        for queue in ("smoke_test", "heat", "league_heat", "match_heat", "friendly_heat")
        for state in ("waiting", "running")
    }

    async def is_published():
        return expected.items() <= (await scheduler_metrics(arena)).items()

    await eventually(is_published, pause=0.3)


async def test_the_queues_depth_is_published_with_no_worker():
    async with empty_arena() as arena:
        await shorten(arena, heats=3)
        student, submission = await arena.entrant()
        await arena.sql("DELETE FROM pgqueuer")  # as the worker that reported its smoke test would
        league = await arena.staff.rounds.StartLeague(StartLeagueRequest(actor="operator", tier="ladder"))
        heat = await stored.first_heat_id(arena, league.id)
        await Attempt.begin(await arena.scheduler_pool(), heat)
        await student.start_run(submission)
        await student.upload()
        others = {"smoke_test_waiting": 1, "heat_waiting": 3}
        await until_the_depth_is(arena, league_heat_waiting=2, league_heat_running=1, **others)
        await arena.staff.rounds.CancelRound(arena.staff.round_request(league.id))
        await until_the_depth_is(arena, **others)
