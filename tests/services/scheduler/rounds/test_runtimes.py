"""A round keeps to its sandboxes, and the final takes only fit ones."""

import asyncpg
import pytest

import arena_scheduler
from arena_client.boards.presets import preset
from arena_client.limits import Limits
from arena_client.screen.bundle import AgentCode, pack
from arena_common.settings import Settings
from arena_grading.play.errors import Interrupted
from arena_grading.play.runtimes import objections
from arena_ops.children import running
from arena_proto.v1.final_pb2 import ChangeEntryRequest, StartFinalRequest
from arena_proto.v1.sandboxd_pb2 import Runtime
from arena_proto.v1.scheduler_pb2 import RerunRequest, StartLeagueRequest
from arena_scheduler.tiers.store import record_runtime
from arena_scheduler.worker.attempt import Attempt
from tests.support.agents import FIRST
from tests.support.arena import arena_without_worker, eventually, shorten
from tests.support.data import edits, stored
from tests.support.data.finals import extend, passed_upload, refusal
from tests.support.data.played_final import draw_small_final, play_heats
from tests.support.data.results import finish_league
from tests.support.machine.forks import ForkedService
from tests.support.play.graders import forked_grader
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena


def runtime(**changes):
    docker = {"backend": "docker", "python": "3.11.7", "numpy": "2.2.6", "limits_enforced": True}
    return Runtime(**docker | changes)


DOCKER, BUBBLEWRAP, NEWER = runtime(), runtime(backend="bubblewrap"), runtime(python="3.13.5")
WATCHED = runtime(limits_enforced=False, limits_problem="nothing enforces memory; do this")


@pytest.fixture
async def arena():
    async with empty_arena() as arena:
        yield await with_two_entrants(arena)


@pytest.fixture
async def arena_to_alter(tmp_path):
    async with arena_without_worker(tmp_path) as arena:
        yield await with_two_entrants(arena)


async def with_two_entrants(arena):
    arena.pool = await arena.scheduler_pool()
    await shorten(arena, heats=2)
    arena.entries = {handle: await arena.entrant(handle) for handle in ("ada", "bo")}
    return arena


async def plays(arena, round_id, offered):
    heat = await stored.first_heat_id(arena, round_id)
    return await Attempt.begin(arena.pool, heat, offered) is not None


async def state(arena, round_id):
    return await arena.staff.rounds.GetRound(arena.staff.round_request(round_id))


async def start_league(arena):
    return (await arena.staff.rounds.StartLeague(StartLeagueRequest(actor="operator", tier="ladder"))).id


def audited(arena, action):
    return arena.admin("audit", "list", "--action", action, "--json").stdout


@pytest.mark.parametrize(
    ("offered", "kept", "said"),
    [
        (runtime(python="3.11.9", cores=8), DOCKER, None),
        (DOCKER, WATCHED, None),
        (BUBBLEWRAP, DOCKER, "start Docker"),
        (DOCKER, BUBBLEWRAP, "keeps to bubblewrap"),
        (NEWER, DOCKER, "Python 3.11.7"),
        (runtime(numpy="2.3.0"), DOCKER, "numpy 2.2.6"),
        (WATCHED, DOCKER, "do this"),
    ],
)
def test_which_sandboxes_may_go_on_with_a_round(offered, kept, said):
    causes = objections(offered, kept, must_be_fit=False)
    assert [said in cause for cause in causes] == ([True] if said else [])


async def test_a_round_and_its_rerun_wait_for_the_sandboxes_of_its_first_heat(arena):
    league = await start_league(arena)
    assert await plays(arena, league, DOCKER)
    assert not await plays(arena, league, BUBBLEWRAP)
    teacher = await Surfer.signed_in(await arena.student(staff=True))
    for shown in (
        arena.admin("rounds", "show", league).stdout,
        (await teacher.get(f"/staff/rounds/{league}")).text,
    ):
        assert "keeps to docker with Python 3.11.7 and numpy 2.2.6; start Docker" in shown
        assert f"arena admin rounds accept-sandbox {league}" in shown
    assert "waiting for its sandboxes" in arena.admin("rounds", "list").stdout
    assert [(heat.attempt, heat.errors) for heat in await stored.heats(arena)] == [(1, 0), (0, 0)]

    assert await plays(arena, league, DOCKER)
    assert not (await state(arena, league)).sandbox_wait
    assert "is not waiting" in await refusal(
        arena.staff.rounds.AcceptSandbox(arena.staff.round_request(league))
    )
    await finish_league(arena, league, faults={("ada", 0): "crash"})
    rerun = await arena.staff.rounds.Rerun(
        RerunRequest(actor="operator", id=league, entrant="ada", reason="why")
    )
    assert not await plays(arena, rerun.id, BUBBLEWRAP)
    assert await plays(arena, rerun.id, DOCKER)
    assert await plays(arena, await start_league(arena), BUBBLEWRAP)


async def test_a_real_worker_leaves_the_heats_until_staff_accept_its_sandboxes(arena):
    student, submission = arena.entries["ada"]
    run = await student.start_run(submission)
    await edits.change_limits(arena, run, budget=4, trial_seconds=300, memory_mib=512)
    assert await plays(arena, run, DOCKER)

    async def wait():
        return (await state(arena, run)).sandbox_wait

    settings = arena.settings.model_copy(update={"sandbox": "process"})
    async with running(
        *(ForkedService(name, settings, arena.home.logs) for name in ("sandboxd", "worker")), restart=False
    ):
        assert "they are process with" in await eventually(wait)
        assert (await state(arena, run)).progress.trials_done == 0
        assert arena.admin_json("rounds", "accept-sandbox", run)["sandbox"].startswith("process with")
        assert (await student.result(run))["status"] == "finished"
    assert "docker with Python 3.11.7" in audited(arena, "round.accept_sandbox")


async def test_a_heat_gets_no_seat_from_a_sandboxd_that_has_changed_since_it_began():
    code = AgentCode(pack({"agent.py": FIRST.encode()}), "agent.py")
    async with forked_grader(Settings(sandbox="process")) as grader, grader.cores(1) as core:
        with pytest.raises(Interrupted, match="other sandboxes"):
            async with grader.keeping_to(DOCKER).seat(code, preset(0), Limits(), core):
                pass


async def test_the_final_is_refused_unfit_sandboxes_unless_staff_accept_them(arena):
    await draw_small_final(arena)
    start = StartFinalRequest(actor="operator", override=True)
    for unfit, said in ((NEWER, "students are told 3.11; run `arena image build`"), (WATCHED, "do this")):
        await record_runtime(arena.pool, unfit)
        for call in (arena.staff.final.PreviewFinal, arena.staff.final.StartFinal):
            assert said in await refusal(call(start))
    final = arena.admin_json("final", "start", "--yes", "--accept-sandbox")["id"]
    assert "nothing enforces memory" in audited(arena, "final.accept_sandbox")
    assert await plays(arena, final, WATCHED)
    assert not await plays(arena, final, NEWER)


async def test_a_worker_holds_the_heats_of_the_final_and_of_a_new_entry(arena):
    await draw_small_final(arena)
    final = (await arena.staff.final.StartFinal(StartFinalRequest(actor="operator"))).id
    for unfit in (NEWER, WATCHED):
        assert not await plays(arena, final, unfit)
    assert "nothing enforces memory; do this" in arena.admin("final", "show").stdout
    assert await plays(arena, final, DOCKER)
    await play_heats(arena, final)

    late = await arena.student("late")
    await extend(arena, "late")
    await passed_upload(arena, late)
    admission = ChangeEntryRequest(actor="operator", handle="late", change="admitted", reason="ill")
    entry = (await arena.staff.final.ChangeEntry(admission)).id
    for other in (BUBBLEWRAP, WATCHED):
        assert not await plays(arena, entry, other)
    await arena.staff.rounds.AcceptSandbox(arena.staff.round_request(entry))
    assert not await plays(arena, entry, NEWER)
    assert await plays(arena, entry, WATCHED)


async def test_rounds_from_before_the_record_keep_to_what_a_worker_last_described(arena_to_alter):
    arena = arena_to_alter
    begun, queued = await start_league(arena), await start_league(arena)
    assert await plays(arena, begun, None)
    await draw_small_final(arena)
    final = (await arena.staff.final.StartFinal(StartFinalRequest(actor="operator"))).id
    await record_runtime(arena.pool, runtime(limits_enforced=False))
    owner = await asyncpg.connect(arena.database_url, server_settings={"search_path": "scheduler"})
    migration = (arena_scheduler.MIGRATIONS / "0004_runtime.sql").read_text()
    await owner.execute(
        f"DROP TABLE round_runtimes; {migration}\nGRANT ALL ON round_runtimes TO arena_scheduler"
    )
    await owner.close()
    assert [await plays(arena, begun, offered) for offered in (BUBBLEWRAP, DOCKER)] == [False, True]
    assert await plays(arena, queued, BUBBLEWRAP)
    assert [await plays(arena, final, offered) for offered in (WATCHED, BUBBLEWRAP)] == [False, True]
