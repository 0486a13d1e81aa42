"""With two busy processes on every core, an agent gets the verdict that it gets on an idle machine.

Agents measure their work in CPU time, so a core's speed changes no verdict here.
"""

import json
import sys
from contextlib import suppress

import pytest

from arena_client.limits import Limits
from arena_client.play.faults import Fault
from arena_client.play.games import OUT_OF_TIME, PLAYED_OUT
from arena_common.settings import Settings
from arena_grading.play.smoke.run import run_smoke_test
from arena_ops.temporary_grader import temporary_grader
from tests.support.agents import agent
from tests.support.arena import cli
from tests.support.machine.busy import busy_cores
from tests.support.machine.sandboxes import TEST_IMAGE, best_backend, require_backend
from tests.support.play.fairness import BURN, SMALL_BOARD, HeatInMemory, code, in_league

pytestmark = [pytest.mark.long, pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's counters")]

PACE = 0.002
TOP = f"import threading\n{BURN}"
IN_A_THREAD = "thread = threading.Thread(target=burn, args=({},))\nthread.start()"
IN_A_CHILD = "if not (child := os.fork()):\n    burn({})\n    os._exit(0)\nos.waitpid(child, 0)"
AGENTS = {
    "at 70%": (f"burn({0.7 * PACE})", True),
    "at 50%, in a thread": (IN_A_THREAD.format(0.5 * PACE) + "\nthread.join()", True),
    "at twice the pace": (f"burn({2 * PACE})", False),
    "sleeping": (f"time.sleep({2 * PACE})", False),
    "computing and then sleeping": (f"burn({0.7 * PACE})\ntime.sleep({0.7 * PACE})", False),
    "in a thread that it waits for": (IN_A_THREAD.format(2 * PACE) + "\nthread.join()", False),
    "in threads that it leaves running": (IN_A_THREAD.format(2 * PACE), False),
    "in children": (IN_A_CHILD.format(2 * PACE), False),
}


@pytest.fixture(
    scope="module", params=["bubblewrap", "docker", pytest.param("relayed", marks=pytest.mark.extra)]
)
async def grader(request):
    backend = best_backend() if request.param == "relayed" else request.param
    require_backend(backend)
    relay = "127.0.0.1:0" if request.param == "relayed" else None
    async with temporary_grader(
        Settings(sandbox=backend, grader_image=TEST_IMAGE, relay_address=relay)
    ) as grader:
        yield grader


async def test_only_its_own_time_runs_down_an_agents_clock(grader):
    """Two games of a trial's self-play, with the clock that their moves are allowed."""
    limits, verdicts = Limits(trial_seconds=2 * 32 * PACE, processes=200), {}
    for name, (act, _) in AGENTS.items():
        async with (
            grader.cores(1) as core,
            grader.seat(code(agent(act, top=TOP)), SMALL_BOARD, limits, core) as seat,
        ):
            await seat.prepare()
            with busy_cores(cores=core.numbers):
                try:
                    await seat.self_play(2)
                except Fault as fault:
                    verdicts[name] = fault.kind
    assert verdicts == {name: "clock_exhausted" for name, (_, passes) in AGENTS.items() if not passes}


@pytest.mark.parametrize(
    ("work", "fault"),
    [
        ("burn(0.7)", None),
        (IN_A_THREAD.format(0.7) + "\nthread.join()", None),
        ("burn(1.3)", "call_timeout"),
        (IN_A_THREAD.format(1.3) + "\nthread.join()", "call_timeout"),
    ],
    ids=["70%", "70% in a thread", "130%", "130% in a thread"],
)
async def test_a_call_is_extended_by_what_others_took(grader, work, fault):
    source = agent(top=TOP, prepare=work)
    async with (
        grader.cores(1) as core,
        grader.seat(code(source), SMALL_BOARD, Limits(start_seconds=1), core) as seat,
    ):
        with busy_cores(cores=core.numbers), suppress(Fault):
            await seat.prepare()
    assert (seat.fault and seat.fault.kind) == fault


async def test_an_agent_cannot_starve_itself(grader):
    lowers = "os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))\nbefore = os.nice(0)\n"
    source = agent(
        prepare=lowers + "assert (os.nice(19), os.sched_getscheduler(0)) == (before, os.SCHED_OTHER)"
    )
    async with grader.cores(1) as core, grader.seat(code(source), SMALL_BOARD, Limits(), core) as seat:
        await seat.prepare()
    assert seat.fault is None


@pytest.fixture(scope="module")
async def plain_grader():
    async with temporary_grader(Settings(sandbox=best_backend())) as grader:
        yield grader


async def test_league_games_go_by_the_agents_own_time(plain_grader):
    def using(share):
        """Of the league clock."""
        return in_league(f"burn({share * 0.3 / 16})")

    class Heat(HeatInMemory):
        limits = Limits(budget=1, pairing_seconds=0.3)

    sources = {"honest": using(0.7), "slow": using(2.5), "quick": using(0)}
    with busy_cores():
        heat = await Heat(**sources).play(plain_grader)
    assert [game.ending for game in heat.pairings["honest", "quick"]] == [PLAYED_OUT] * 2
    assert [(game.ending, game.winner) for game in heat.pairings["slow", "quick"]] == [
        (OUT_OF_TIME, -1),
        (OUT_OF_TIME, 1),
    ]


@pytest.mark.parametrize(
    ("act", "passes"), [("burn(0.7 * self.pace)", True), ("time.sleep(2 * self.pace)", False)]
)
async def test_the_smoke_test_goes_by_the_agents_own_time(plain_grader, act, passes):
    source = agent(act, top=BURN, prepare=f"self.pace = {Limits().pace(1)} / (info.rows * info.cols)")
    with busy_cores():
        assert (await run_smoke_test(plain_grader, code(source), Limits())).passed == passes


def test_arena_score_goes_by_the_agents_own_time(tmp_path):
    pace = 0.0005
    (tmp_path / "agent.py").write_text(agent(f"burn({0.7 * pace})", top=BURN))
    clock = f"trial_seconds={pace * (4 * 32 + 100 * 16)}"  # for the moves that it makes
    with busy_cores():
        scored = cli(
            *("score", tmp_path / "agent.py", "--preset", 5, "--budget", 4, "--limit", clock),
            *("--sandbox", best_backend(), "--json"),
        )
    assert json.loads(scored.stdout)["environments"][0]["fault"] is None
