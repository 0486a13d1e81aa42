import pytest

from arena_client.play.faults import Fault
from arena_client.play.games import Usage
from arena_client.play.trial import Checkpoint, Trial
from arena_common.database import open_pool
from arena_grading.play.errors import Outdated
from arena_scheduler.rounds.lifecycle import enqueue_unplayed
from arena_scheduler.worker.attempt import Attempt
from tests.support.data import stored

CURVE = tuple(Checkpoint(games, wins, 0, 20 - wins) for games, wins in enumerate((2, 10, 10, 20, 20)))
TRIAL = Trial(CURVE, (), Usage(moves=7), 1.0, None)


@pytest.fixture
async def pool(still_arena):
    async with open_pool(still_arena.settings, "scheduler") as pool:
        yield pool


@pytest.fixture
async def run(still_arena):
    """A student, the id of the student's queued run, and its heats."""
    student, submission = await still_arena.entrant()
    run = await student.start_run(submission)
    return student, run, await stored.heat_ids(still_arena, run)


async def test_a_worker_that_comes_back_from_the_dead_changes_nothing(pool, run):
    student, run, heats = run
    stale, current = await Attempt.begin(pool, heats[0]), await Attempt.begin(pool, heats[0])
    for write in (stale.save_trial(student.handle, TRIAL, None), stale.finish(), stale.abandon(error=True)):
        with pytest.raises(Outdated):
            await write
    assert (await student.get(f"rounds/{run}"))["progress"]["trials_done"] == 0

    await current.save_trial(student.handle, TRIAL, None)
    await current.finish()
    progress = (await student.get(f"rounds/{run}"))["progress"]
    assert progress == {"heats": 28, "heats_done": 1, "trials": 28, "trials_done": 1}
    assert await Attempt.begin(pool, heats[0]) is None


async def test_cancelling_outdates_the_attempt_and_no_other_begins(pool, run):
    student, run, heats = run
    attempt = await Attempt.begin(pool, heats[0])
    assert (await student.get(f"rounds/{run}"))["status"] == "running"
    await student.post(f"rounds/{run}/cancel")
    with pytest.raises(Outdated):
        await attempt.check()
    assert await Attempt.begin(pool, heats[1]) is None


async def test_interruptions_are_free_and_three_errors_fail_the_run_with_a_refund(pool, run):
    student, run, heats = run
    for error in (False, False, False, False, True, True):
        await (await Attempt.begin(pool, heats[0])).abandon(error=error)
    assert ((await student.get(f"rounds/{run}"))["status"], (await student.get("quota"))["remaining"]) == (
        "running",
        2,
    )
    await (await Attempt.begin(pool, heats[0])).abandon(error=True)
    assert ((await student.get(f"rounds/{run}"))["status"], (await student.get("quota"))["remaining"]) == (
        "failed",
        3,
    )


async def test_a_faulted_trial_scores_nothing_and_stays_in_the_average(pool, run):
    student, run, heats = run
    faulted = Trial(CURVE[:2], (), Usage(), 1.0, Fault("crash", "what the agent said"))
    for heat in heats:
        attempt = await Attempt.begin(pool, heat)
        await attempt.save_trial(student.handle, faulted if attempt.position < 7 else TRIAL, None)
        await attempt.finish()
    score = (await student.result(run))["score"]
    assert [(trial["sae"], trial["fault"]) for trial in score["environments"]] == [(0, "crash")] * 7 + [
        (0.61, None)
    ] * 21
    assert (score["sae"], score["zero_shot"]) == (0.4575, 0.075)


async def test_a_job_that_a_stale_worker_deleted_is_put_back_once(still_arena, pool, run):
    keys = [f"heat:{heat}" for heat in run[2]]
    await still_arena.sql("DELETE FROM pgqueuer WHERE dedupe_key = $1", keys[0])
    async with pool.acquire() as connection:
        await enqueue_unplayed(connection)
    assert await still_arena.sql("SELECT count(*) FROM pgqueuer WHERE dedupe_key = ANY($1)", keys) == [(28,)]


async def test_each_round_has_its_own_key(still_arena, run):
    student, submission = await still_arena.entrant()
    ids = [run[1], await student.start_run(submission)]
    rounds = await stored.rounds(still_arena)
    assert [len(key) for key in {rounds[each].mover_key for each in ids}] == [16, 16]
