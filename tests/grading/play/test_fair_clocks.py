"""Who is on which core, and when. The agents note the times, so a noisy machine changes nothing."""

import asyncio
import sys
import textwrap
import time
from collections import Counter, defaultdict

import pytest

from arena_client.limits import Limits
from arena_common.net import rpc
from arena_common.settings import Settings
from arena_grading.play import league_games
from arena_grading.play.league_games import LeagueGames
from arena_grading.play.sandbox import Sandbox
from arena_grading.play.seat import RemoteSeat
from arena_sandboxd.usable_cores import usable_cores
from tests.support.agents import FIRST, LAST, agent
from tests.support.machine.needs import missing
from tests.support.machine.sandboxes import TEST_IMAGE, best_backend, require_backend
from tests.support.play.fairness import (
    SMALL_BOARD,
    SPINNER,
    THINKER,
    THREAD_SPINNER,
    TINY_BOARD,
    HeatInMemory,
    TinyHeat,
    code,
    cores_filled,
    game_between,
    in_league,
)
from tests.support.play.graders import forked_grader

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs pinning")

CORES = usable_cores(None)


@pytest.fixture(scope="module")
async def one_core():
    async with forked_grader(Settings(sandbox=best_backend(), cores=CORES[-1:])) as grader:
        yield grader


def intrusions(heat, spinner, thinker):
    """The moments at which the spinner ran on the thinker's core, during one of the thinker's moves."""
    moves, moments = heat.spans(thinker), heat.spans(spinner)
    assert moves
    assert moments
    return [
        moment
        for moment, _, core in moments
        if any(since < moment < until and core == its_core for since, until, its_core in moves)
    ]


@pytest.mark.parametrize("backend", [pytest.param("docker", marks=pytest.mark.long), "bubblewrap"])
async def test_a_spinner_is_never_on_the_core_of_an_opponent_or_of_anyone_it_waits_for(backend):
    require_backend(backend)
    if len(CORES) < 2:
        missing("This needs two cores.")
    async with forked_grader(Settings(sandbox=backend, grader_image=TEST_IMAGE, cores=CORES[:2])) as grader:
        heat = await HeatInMemory(before=THINKER, spinner=SPINNER, after=THINKER).play(grader)
    assert (len(heat.pairings), set(heat.faults.values())) == (3, {None})
    assert intrusions(heat, "spinner", "before") == intrusions(heat, "spinner", "after") == []


WAKER = """
import ctypes, signal, struct
def wake_me():
    libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
    if libc.timer_create(1, struct.pack("Pii48x", 0, signal.SIGCONT, 0), ctypes.byref(timer)) == 0:
        libc.timer_settime(timer, 0, struct.pack("4l", 0, 200_000, 0, 200_000), None)
wake_me()
"""
# From its third move in the league, a child sends it SIGCONT without a pause.
WAKING_CHILD = """
self.league_moves += self.games > 20
if self.league_moves == 3 and not os.fork():
    until = time.monotonic() + 120
    while time.monotonic() < until:
        os.kill(os.getppid(), 18)
        time.sleep(0.0002)
    os._exit(0)
"""


@pytest.mark.parametrize("backend", [pytest.param("docker", marks=pytest.mark.long), "bubblewrap"])
async def test_the_side_that_waits_on_a_shared_core_can_not_wake_itself(backend, monkeypatch):
    require_backend(backend)
    pauses, pause = Counter(), Sandbox.pause

    async def count_and_pause(sandbox):
        pauses[sandbox] += sandbox.core is not None
        await pause(sandbox)

    monkeypatch.setattr(Sandbox, "pause", count_and_pause)
    with_a_child = THREAD_SPINNER.replace("self.games = 0", "self.games = self.league_moves = 0").replace(
        "        if self.frozen and obs",
        f"{textwrap.indent(WAKING_CHILD, ' ' * 8)}        if self.frozen and obs",
    )
    async with forked_grader(Settings(sandbox=backend, grader_image=TEST_IMAGE, cores=CORES[:1])) as grader:
        by_timer = await HeatInMemory(thinker=THINKER, spinner=WAKER + THREAD_SPINNER).play(grader)
        assert list(pauses.values()) == [2, 2]  # after its trial and its pairing: the keeper did the rest
        by_child = await HeatInMemory(thinker=THINKER, spinner=with_a_child).play(grader)
        assert max(pauses.values()) > 20
    for heat in by_timer, by_child:
        assert (set(heat.faults.values()), intrusions(heat, "spinner", "thinker")) == ({None}, [])
        games = [game.actions for game in heat.pairings["thinker", "spinner"]]
        assert games == [game_between(min, min, SMALL_BOARD)] * 2


async def test_a_heat_has_a_trial_and_then_a_game_on_each_core_at_once(monkeypatch):
    if len(CORES) < 2:
        missing("This needs two cores.")
    cores_of = defaultdict(set)

    def needs_company(owner, name, core_of):
        """The first call goes on only once a second has begun."""
        real, company = getattr(owner, name), asyncio.Event()

        async def call(*arguments):
            cores_of[name].add(core_of(*arguments))
            if len(cores_of[name]) == 2:
                company.set()
            await asyncio.wait_for(company.wait(), 60)
            return await real(*arguments)

        monkeypatch.setattr(owner, name, call)

    needs_company(RemoteSeat, "prepare", lambda seat: seat.sandbox.core)
    needs_company(RemoteSeat, "play_black_against", lambda _, __, cores, ___: cores.numbers[0])
    async with forked_grader(Settings(sandbox=best_backend(), cores=CORES[:2])) as grader:
        heat = await TinyHeat(**dict.fromkeys("abcd", FIRST)).play(grader)
    assert (len(heat.pairings), list(cores_of.values())) == (6, [set(CORES[:2])] * 2)


async def test_the_wait_for_a_smoke_test_is_on_nobodys_clock(one_core):
    slow_to_start = code(agent(prepare="time.sleep(1)"))
    async with cores_filled(one_core, agent("time.sleep(0.002)"), games=20) as ([seat], [training]):
        began = time.monotonic()
        async with one_core.cores(1, urgent=True) as core:
            paused_at = time.monotonic()
            async with one_core.seat(slow_to_start, SMALL_BOARD, Limits(), core) as guest:
                await guest.prepare()
            pause = time.monotonic() - paused_at
        assert not training.done()
        await training
        assert (seat.fault, seat.usage.illegal_moves) == (None, 0)
        assert seat.usage.seconds < time.monotonic() - began - pause


@pytest.mark.parametrize("step", ["download", "save_trial"])
async def test_a_heat_that_waits_for_the_registry_or_the_database_holds_no_core(one_core, step):
    heat, stuck, answered = TinyHeat(alone=FIRST), asyncio.Event(), asyncio.Event()
    at_once = getattr(heat, step)

    async def slowly(*arguments):
        stuck.set()
        await answered.wait()
        return await at_once(*arguments)

    setattr(heat, step, slowly)
    playing = asyncio.create_task(heat.play(one_core))
    await stuck.wait()
    async with one_core.cores(1, urgent=True):
        assert not playing.done()
    answered.set()
    assert (await playing).faults == {"alone": None}


async def test_games_go_on_while_the_database_is_slow_and_none_is_lost(one_core, monkeypatch):
    heat, all_played, played = TinyHeat(a=FIRST, b=FIRST, c=FIRST), asyncio.Event(), []
    save, play = heat.save_pairings, LeagueGames.play_pairing

    async def slowly(pairings):
        await all_played.wait()
        await save(pairings)

    async def play_and_count(games, *arguments):
        played.append(await play(games, *arguments))
        if len(played) == 3:
            all_played.set()

    monkeypatch.setattr(league_games, "SAVE_EVERY_SECONDS", 0.001)
    monkeypatch.setattr(LeagueGames, "play_pairing", play_and_count)
    heat.save_pairings = slowly
    assert len((await heat.play(one_core)).pairings) == 3


async def test_on_one_core_a_spinner_is_paused_for_each_of_its_opponents_moves(one_core):
    heat = await HeatInMemory(thinker=THINKER, spinner=SPINNER).play(one_core)
    assert (len(heat.pairings), set(heat.faults.values())) == (1, {None})
    assert intrusions(heat, "spinner", "thinker") == []


async def test_a_core_is_given_up_in_the_midst_of_a_game_which_then_goes_on(one_core):
    slow = agent("if self.turns < 10:\n    time.sleep(0.2)")
    async with cores_filled(one_core, slow, games=1) as ([seat], [training]):
        await one_core.runtime()  # by its answer, the game has been asked for
        async with one_core.cores(1, urgent=True):
            assert (seat.sandbox.core, seat.usage.moves) == (None, 0)
        await training
        assert (seat.fault, seat.usage.illegal_moves) == (None, 0)
        assert seat.usage.moves > 10


async def test_a_game_may_outlast_the_deadline_of_an_ordinary_call(one_core, monkeypatch):
    """A slow agent's game does, and a missed deadline is an interruption, which is retried without end."""
    monkeypatch.setattr(rpc, "DEFAULT_DEADLINE_SECONDS", 1e-6)
    heat = await TinyHeat(first=FIRST, last=LAST).play(one_core)
    assert (len(heat.pairings), set(heat.faults.values())) == (1, {None})


@pytest.mark.parametrize("count", [1, 2])
async def test_games_are_the_same_however_often_the_cores_are_taken(count):
    slow = in_league("time.sleep(0.015)")
    async with forked_grader(Settings(sandbox=best_backend(), cores=CORES[:count])) as grader:
        playing = asyncio.create_task(TinyHeat(first=slow, last=LAST).play(grader))
        while not playing.done():
            async with grader.cores(1, urgent=True):
                await grader.runtime()
            await asyncio.wait([playing], timeout=0.02)
    heat = await playing
    assert set(heat.faults.values()) == {None}
    games = [game.actions for game in heat.pairings["first", "last"]]
    assert games == [game_between(min, max, TINY_BOARD), game_between(max, min, TINY_BOARD)]
