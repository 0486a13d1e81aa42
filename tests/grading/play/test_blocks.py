"""A heat whose trained agents don't all fit in memory."""

import itertools
from collections import Counter
from dataclasses import replace

import pytest

from arena_client.limits import MIB, Limits
from arena_common.settings import Settings
from arena_grading.play.errors import NoRoom
from arena_grading.play.league_games import LeagueGames
from arena_grading.play.trained_agents import TrainedAgents
from arena_sandboxd.usable_cores import usable_cores
from tests.support.agents import FIRST, agent
from tests.support.machine.sandboxes import best_backend
from tests.support.play.fairness import TinyHeat
from tests.support.play.graders import forked_grader

# Each holds about 50 MiB, so a heat has room for two.
BALLAST = "ballast = b'x' * (40 << 20)"
HEAT_MIB, AGENT_MIB = 125, 90


def player(number, **more):
    choice = f"moves = mask.nonzero()[0]\nreturn int(moves[({number} + self.info.rows) % len(moves)])"
    return agent(choice, **more)


class WatchedHeat(TinyHeat):
    limits = Limits(budget=1, memory_mib=AGENT_MIB)

    def __init__(self, **sources):
        super().__init__(**sources)
        self.trainings, self.saves = Counter(), Counter()

    async def download(self, number):
        self.trainings[list(self.sources)[number]] += 1
        return await super().download(number)

    async def save_trial(self, handle, trial, record):
        self.saves[handle] += 1
        await super().save_trial(handle, trial, record)

    async def save_pairings(self, pairings):
        self.saves.update(list(pairings))
        await super().save_pairings(pairings)

    @property
    def games(self):
        return {
            pair: [(game.actions, game.winner) for game in games] for pair, games in self.pairings.items()
        }


def grader_on(cores):
    return forked_grader(
        Settings(sandbox=best_backend(), cores=usable_cores(None)[:cores], league_memory_mib=HEAT_MIB)
    )


@pytest.fixture(scope="module")
async def grader():
    """On one core, who is in which block does not depend on timing."""
    async with grader_on(1) as grader:
        yield grader


@pytest.fixture
def held_mib(monkeypatch):
    """What the heat's agents held, by their last pauses, as each pairing began."""
    seen, play = [], LeagueGames.play_pairing

    async def note_and_play(heat, *arguments):
        seen.append(heat._trained.memory_bytes / MIB)
        await play(heat, *arguments)

    monkeypatch.setattr(LeagueGames, "play_pairing", note_and_play)
    return seen


@pytest.fixture(scope="module")
async def whole(grader):
    """Five light agents, which all fit."""
    return await WatchedHeat(**{name: player(number) for number, name in enumerate("abcde")}).play(grader)


async def test_blocks_give_the_same_games_and_each_trial_once(grader, whole, held_mib):
    heavy = {name: player(number, top=BALLAST) for number, name in enumerate("abcde")}
    blocks = await WatchedHeat(**heavy).play(grader)
    assert whole.trainings == dict.fromkeys("abcde", 1)
    assert blocks.trainings == {"a": 1, "b": 1, "c": 2, "d": 2, "e": 2}
    assert (blocks.games, blocks.saves) == (whole.games, whole.saves)
    assert len({str(games) for games in whole.games.values()}) == 10
    assert set(blocks.saves.values()) == {1}
    assert {name: trial.curve for name, trial in blocks.trials.items()} == {
        name: trial.curve for name, trial in whole.trials.items()
    }
    assert HEAT_MIB < max(held_mib) < HEAT_MIB + AGENT_MIB


async def test_on_two_cores_the_games_are_the_same_also_in_blocks_and_with_seeded_chance(
    grader, whole, held_mib
):
    choice = "moves = mask.nonzero()[0]\nreturn int(moves[chance.randrange(len(moves))])"
    seeded = {name: agent(choice, top=f"import random\nchance = random.Random({name!r})") for name in "abcde"}
    heavy = {name: player(number, top=BALLAST) for number, name in enumerate("abcde")}
    on_one = [await WatchedHeat(**seeded).play(grader), whole]
    async with grader_on(2) as two_cores:
        on_two = [await WatchedHeat(**sources).play(two_cores) for sources in (seeded, heavy)]
    assert [(heat.games, heat.saves) for heat in on_two] == [(heat.games, heat.saves) for heat in on_one]
    trainings = on_two[1].trainings
    assert 5 < trainings.total() <= 8  # as on one core: none is sent away before it has played
    assert max(held_mib) <= HEAT_MIB + 2 * AGENT_MIB


def in_the_league(statement, **more):
    """Runs it at each league move. After `freeze` a trial has 20 games, each begun with few discs."""
    count = "self.games += self.frozen and obs[:2].sum() <= 5"
    return agent(f"{count}\nif self.games > 20:\n    {statement}", prepare="self.games = 0", **more)


async def test_those_that_fault_are_not_trained_again_and_the_rest_all_meet(grader):
    sources = {name: player(number, top=BALLAST) for number, name in enumerate("abcde")}
    sources |= {"c": in_the_league("os._exit(1)", top=BALLAST), "d": agent(freeze="os._exit(1)")}
    heat = await WatchedHeat(**sources).play(grader)
    assert set(heat.pairings) == {("a", "b"), ("a", "e"), ("b", "e")}
    assert (heat.trials["c"].fault, heat.faults["c"].kind, heat.faults["d"].kind) == (None, "crash", "crash")
    assert set(heat.trainings.values()) == {1}


async def test_one_that_faults_with_no_block_to_meet_is_not_trained_again(grader):
    class Resumed(WatchedHeat):
        async def unplayed_pairs(self, entrants):
            return sorted(set(await super().unplayed_pairs(entrants)) - {("a", "d"), ("b", "d")})

    sources = {name: player(number, top=BALLAST) for number, name in enumerate("abcde")}
    heat = await Resumed(**sources | {"d": agent(freeze="os._exit(1)")}).play(grader)
    assert (heat.trainings["d"], heat.faults["d"].kind) == (1, "crash")


async def test_the_order_of_the_games_follows_the_ledger_and_so_tells_nothing_of_handles(grader):
    orders = []
    for handles in ("abcd", "cadb"):
        heat = await TinyHeat(**dict.fromkeys(handles, FIRST)).play(grader)
        orders.append([tuple(map(handles.index, pair)) for pair in heat.pairings])
    assert orders[0] == orders[1]


@pytest.mark.parametrize(("failures", "fault"), [(2, None), (3, "crash")])
async def test_one_that_has_passed_its_trial_gets_three_tries_when_it_is_trained_again(
    grader, failures, fault
):
    class Resumed(WatchedHeat):
        async def entrants(self):
            return [replace(each, has_trial=True) for each in await super().entrants()]

        async def download(self, number):
            self.sources["a"] = agent(freeze="os._exit(1)") if self.trainings["a"] < failures else FIRST
            return await super().download(number)

    heat = await Resumed(a=None, b=FIRST).play(grader)
    assert (heat.trainings["a"], heat.faults["a"] and heat.faults["a"].kind) == (3, fault)
    assert (heat.trials, len(heat.pairings)) == ({}, fault is None)


async def test_every_other_heat_trains_its_entrants_in_reverse(grader):
    heat = WatchedHeat(a=player(0), b=player(1))
    heat.position = 1
    assert list((await heat.play(grader)).trainings) == ["b", "a"]


async def test_agents_that_grow_in_their_games_are_sent_away_and_trained_again(grader, held_mib):
    grower = in_the_league("self.ballast = getattr(self, 'ballast', None) or b'x' * (55 << 20)")
    heat = await WatchedHeat(**dict.fromkeys("abcd", grower)).play(grader)
    assert (len(heat.pairings), set(heat.faults.values())) == (6, {None})
    assert max(heat.trainings.values()) > 1
    assert max(held_mib) <= HEAT_MIB + AGENT_MIB


async def test_league_games_come_after_freeze_and_give_no_feedback(grader):
    teller = agent(observe="print('outcome', flush=True)", freeze="print('freeze', flush=True)")
    heat = await TinyHeat(a=teller, b=teller).play(grader)
    assert [game.ending for game in heat.pairings["a", "b"]] == ["played_out"] * 2
    assert [record.stderr.head.split() for record in heat.records.values()] == [[b"outcome", b"freeze"]] * 2


async def test_a_heat_ends_where_the_two_that_fit_first_have_already_met(grader, monkeypatch):
    class Resumed(TinyHeat):
        async def unplayed_pairs(self, entrants):
            return [("ada", "cy"), ("bo", "cy")]

    trainings, train = itertools.count(), TrainedAgents.train

    async def where_two_fit(agents, entrant, **options):
        assert next(trainings) < 10, "the heat makes no progress"
        if len(agents.seats) == 2:
            raise NoRoom("The disk is full.")
        return await train(agents, entrant, **options)

    monkeypatch.setattr(TrainedAgents, "train", where_two_fit)
    heat = await Resumed(ada=FIRST, bo=FIRST, cy=FIRST).play(grader)
    assert set(heat.pairings) == {("ada", "cy"), ("bo", "cy")}
