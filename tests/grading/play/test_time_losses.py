"""What was lost on time while a core ran slowly is played again, and staff see and can re-run the rest."""

import itertools

import pytest

from arena_client.limits import Limits
from arena_client.play.games import OUT_OF_TIME, Game
from arena_client.play.random_mover import random_game
from arena_client.play.smoke import smoke_test
from arena_common.database import open_pool
from arena_common.settings import Settings
from arena_grading.play.smoke.run import run_smoke_test
from arena_grading.play.timing import MAX_REPLAYS, MachineSpeed, Timing
from arena_proto.v1.scheduler_pb2 import RerunRequest, StartLeagueRequest
from arena_proto.v1.wire_pb2 import Conditions
from arena_scheduler.worker.attempt import Attempt
from tests.support.agents import FIRST, agent
from tests.support.arena import shorten
from tests.support.data import stored
from tests.support.data.finals import refusal
from tests.support.data.results import finish_league
from tests.support.machine.sandboxes import best_backend
from tests.support.play.fairness import BURN, SMALL_BOARD, TINY_BOARD, TinyHeat, code, game_between, in_league
from tests.support.play.graders import forked_grader
from tests.support.site.web import Surfer
from tests.support.spare_arenas import empty_arena

# It computes for enough of a 0.4 s call that a slow core matters, and never answers.
OVERRUN = "burn(0.16); time.sleep(9)"


def conditions(slowdown, cpu_seconds=0, probes=10):
    return Conditions(probes=probes, probe_seconds=probes * slowdown * 1e-5, cpu_seconds=cpu_seconds)


@pytest.mark.parametrize(
    ("slowdown", "cpu_seconds", "disturbed"),
    [(1.5, 3, True), (1.1, 3, False), (0.7, 3, False), (1.5, 0.1, False)],
    ids=["a slow core", "a little slow", "a fast core", "a sleeper on a slow core"],
)
def test_a_core_disturbs_an_agent_that_computes_while_it_is_slower_than_usual(
    slowdown, cpu_seconds, disturbed
):
    speed, during = MachineSpeed(), conditions(slowdown, cpu_seconds)
    speed.note(Conditions(), conditions(1, probes=100))
    speed.note(Conditions(), during)
    timing = speed.timing(OUT_OF_TIME, Conditions(), during, clock_seconds=3)
    assert (timing.disturbed, timing.slowdown) == (disturbed, pytest.approx(slowdown, rel=0.02))


def test_a_machine_that_is_always_slow_disturbs_nobody():
    speed = MachineSpeed()
    speed.note(Conditions(), conditions(2.7, 3))
    assert not speed.timing(OUT_OF_TIME, Conditions(), conditions(2.7, 3), clock_seconds=3).disturbed


@pytest.fixture(scope="module")
async def grader():
    async with forked_grader(Settings(sandbox=best_backend())) as grader:
        yield grader


@pytest.fixture
def slow_cores(grader, monkeypatch):
    """No test can slow a core, so the machine is said to be usually five times as fast as it measures."""
    monkeypatch.setattr(grader.speed, "_usual", lambda usual=grader.speed._usual: usual() / 5)


class Hurried(TinyHeat):
    limits = Limits(budget=1, trial_seconds=30, pairing_seconds=0.2, call_hard_seconds=0.4)

    def losses(self):
        return [(timing.loss, replayed) for _, _, timing, replayed in self.timings if timing.loss]


@pytest.mark.usefixtures("slow_cores")
@pytest.mark.parametrize(
    ("source", "loss", "games", "fault"),
    [
        (agent(OVERRUN, top=BURN), "call_timeout", 1, "call_timeout"),
        (in_league(OVERRUN), "call_timeout", 1, "call_timeout"),
        (in_league("burn(0.09); time.sleep(0.12)"), OUT_OF_TIME, 2, None),
    ],
    ids=["in its trial", "in a league game", "by the league clock"],
)
async def test_a_loss_on_a_slow_core_is_played_again_a_bounded_number_of_times(
    grader, source, loss, games, fault
):
    heat = await Hurried(late=source, other=FIRST).play(grader)
    assert heat.losses() == ([(loss, True)] * MAX_REPLAYS + [(loss, False)]) * games
    assert ((heat.faults["late"] and heat.faults["late"].kind), heat.faults["other"]) == (fault, None)


@pytest.mark.usefixtures("slow_cores")
async def test_a_game_cut_short_goes_on_from_its_position_with_the_lost_time_back(grader):
    class Heat(Hurried):
        limits = Limits(budget=1, pairing_seconds=0.5)

    gambler = in_league(
        "if obs[:2].sum() > 8 and not hasattr(self, 'gave_up'):\n"
        "        self.gave_up = burn(0.6)\n"
        "    os.write(2, b'%d ' % obs[:2].sum())"
    )
    heat = await Heat(late=gambler, other=FIRST).play(grader)
    [games] = heat.pairings.values()
    assert heat.losses() == [(OUT_OF_TIME, True)]
    assert [game.actions for game in games] == [game_between(min, min, TINY_BOARD)] * 2
    assert 0 < games[0].black_seconds < 0.5
    discs = list(map(int, heat.records["late"].stderr.head.split()))
    assert sum(later < earlier for earlier, later in itertools.pairwise(discs)) == 1  # two games began


@pytest.mark.usefixtures("slow_cores")
async def test_the_games_that_a_trial_had_finished_stand_when_it_is_played_again(grader):
    class Heat(Hurried):
        tries = iter([agent("return -1", freeze=OVERRUN, top=BURN), FIRST])

        async def download(self, number):
            return code(next(self.tries))

    heat = await Heat(late=None).play(grader)
    assert heat.losses() == [("call_timeout", True)]
    assert [checkpoint.losses == 20 for checkpoint in heat.trials["late"].curve] == [True] * 4 + [False]
    trial = heat.trials["late"]  # `arena verify` requires its count to cover the games that were kept
    kept = sum(game.black_illegal + game.white_illegal for games in trial.evaluations for game in games)
    assert trial.usage.illegal_moves >= kept > 0


@pytest.mark.usefixtures("slow_cores")
async def test_a_turn_that_was_lost_before_a_game_was_resumed_is_on_record(grader):
    class Heat(Hurried):
        limits = Limits(budget=1, pairing_seconds=1, act_soft_seconds=0.5)

    late = in_league(
        "self.late = getattr(self, 'late', 0) + 1\n    if self.late <= 2: burn(0.3); time.sleep(0.3)"
    )
    heat = await Heat(late=late, other=FIRST).play(grader)
    assert heat.losses() == [(OUT_OF_TIME, True), ("too_slow", False)]
    assert heat.pairings["late", "other"][0].black_illegal == 1


@pytest.mark.usefixtures("slow_cores")
@pytest.mark.parametrize(
    ("act", "ending", "positions_shown_twice"),
    [
        ("burn(0.3 * (self.turns == 4))", "played_out", 1),
        ("if self.turns > 3: burn(0.12); time.sleep(0.14)", OUT_OF_TIME, MAX_REPLAYS),
    ],
)
async def test_a_game_against_the_arenas_opponent_is_resumed_and_earns_no_new_trial(
    grader, act, ending, positions_shown_twice
):
    source, draws = code(agent(act, top=BURN)), [random_game(bytes(16), 0, 0, 0)]
    async with grader.cores(1) as core, grader.seat(source, SMALL_BOARD, Limits(), core) as seat:
        await seat.prepare()
        [game] = await seat.play_random(draws, game_seconds=0.25)
    position, own_turns = SMALL_BOARD.rules.start(), ending == OUT_OF_TIME
    for action in game.actions:
        own_turns += position.player == draws[0].agent_color
        position = position.play(action)
    assert (game.ending, seat.usage.moves - own_turns) == (ending, positions_shown_twice)
    assert not seat.earns_a_new_trial(0)


@pytest.mark.usefixtures("slow_cores")
async def test_computing_on_a_slow_core_does_not_excuse_a_later_sleep(grader):
    late = agent("burn(0.001 * (self.turns < 200))", freeze="time.sleep(1)", top=BURN)
    heat = await Hurried(late=late).play(grader)
    assert heat.losses() == [("call_timeout", False)]


@pytest.mark.usefixtures("slow_cores")
async def test_a_sleeper_earns_no_second_try_even_on_a_slow_core(grader):
    heat = await Hurried(
        trial=agent("time.sleep(1)"), league=in_league("time.sleep(0.12)"), other=FIRST
    ).play(grader)
    assert heat.losses() == [("call_timeout", False), (OUT_OF_TIME, False), (OUT_OF_TIME, False)]


@pytest.mark.usefixtures("slow_cores")
async def test_a_lost_turn_buys_no_second_draw_of_a_finished_trial(grader):
    class Heat(Hurried):
        limits = Limits(budget=1, act_soft_seconds=0.5)

    act = "if self.turns == 1: burn(0.3); time.sleep(0.3)"
    heat = await Heat(late=agent(act, top=BURN)).play(grader)
    assert heat.losses() == [("too_slow", False)]


@pytest.mark.usefixtures("slow_cores")
@pytest.mark.parametrize(("act", "tries"), [(OVERRUN, 1 + MAX_REPLAYS), ("time.sleep(9)", 1)])
async def test_a_smoke_test_that_failed_on_a_slow_core_is_run_again(grader, monkeypatch, act, tries):
    runs = []

    def on_one_board(*arguments, **options):
        runs.append(arguments)
        return smoke_test(*arguments, presets=[5], **options)

    monkeypatch.setattr("arena_grading.play.smoke.run.smoke_test", on_one_board)
    report = await run_smoke_test(grader, code(agent(act, top=BURN)), Limits(call_hard_seconds=0.4))
    assert (report.boards[0].fault, len(runs)) == ("call_timeout", tries)


async def test_staff_see_a_game_lost_on_time_and_rerun_only_that_pairing():
    async with empty_arena() as arena:
        await shorten(arena, heats=2)
        for handle in ("ada", "bo", "cy"):
            await arena.entrant(handle)
        league = await arena.staff.rounds.StartLeague(StartLeagueRequest(actor="operator", tier="ladder"))
        heat = await stored.first_heat_id(arena, league.id)
        async with open_pool(arena.settings, "scheduler") as pool:
            attempt = await Attempt.begin(pool, heat)
            for replayed in (True, True, False):
                await attempt.save_timing("ada", "bo", Timing(OUT_OF_TIME, 1.5, 1.6, True), replayed=replayed)
            lost = Game((), 2, 2, -1, OUT_OF_TIME, black_seconds=3.1, white_seconds=0.1)
            await attempt.save_pairings({("ada", "bo"): (lost, Game((), 20, 16, 1))})
        await finish_league(arena, league.id)

        async def games():
            listed = arena.staff.rounds.ListGames(arena.staff.round_request(league.id))
            return {(each.environment, each.black, each.white): each.game async for each in listed}

        shown, before = arena.admin_json("rounds", "show", league.id), await games()
        [loss] = shown["time_losses"]
        assert (loss["handle"], loss["kind"], loss["slowdown"], loss["disturbed"]) == (
            "ada",
            OUT_OF_TIME,
            1.6,
            True,
        )
        assert (shown["machine"]["replays"], shown["machine"]["excused_seconds"]) == (2, 4.5)
        assert "disturbed" in arena.admin("rounds", "show", league.id).stdout
        staff = await Surfer.signed_in(await arena.student(staff=True))
        assert "1 out_of_time" in (await staff.get(f"/staff/rounds/{league.id}")).text

        def rerun(handle):
            return arena.staff.rounds.Rerun(
                RerunRequest(actor="operator", id=league.id, entrant=handle, reason="load")
            )

        assert "no fault or loss on time" in await refusal(rerun("bo"))
        await finish_league(arena, (await rerun("ada")).id, faults={("ada", 0): "crash"})
        assert await games() == before  # a new fault would cost far more than the lost game did
        await finish_league(arena, (await rerun("ada")).id)
        after = await games()
        assert after.keys() == before.keys()
        assert {frozenset(place[1:]) for place in after if after[place] != before[place]} == {
            frozenset(("ada", "bo"))
        }
        assert arena.admin_json("rounds", "show", league.id)["time_losses"] == []
        assert "out_of_time</span>" in (await staff.get(f"/staff/rounds/{league.id}")).text
