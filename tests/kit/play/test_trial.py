from collections import Counter
from dataclasses import replace

import pytest

from arena_client.boards.presets import preset
from arena_client.offline.process_seat import local_seat
from arena_client.play.faults import Fault
from arena_client.play.games import Game, Usage
from arena_client.play.random_mover import RandomMover, key_for_seed, random_game
from arena_client.play.trial import Checkpoint, mean, run_trial, sae
from tests.support.play.hosts import agent_with, notes_of, write_agent
from tests.support.play.referees import GENEROUS, SMALL

KEY = key_for_seed(0)


class RecordingSeat:
    """Wins 11 games of a checkpoint, draws 3 and loses 6, or faults at the call numbered `faulty_call`."""

    def __init__(self, faulty_call=None):
        self.usage, self.calls, self.draws, self._faulty_call = Usage(), [], [], faulty_call

    def _record(self, call):
        if len(self.calls) == self._faulty_call:
            raise Fault("crash", "as planned")
        self.calls.append(call)

    async def prepare(self):
        self._record("prepare")

    async def self_play(self, games):
        self._record(games)

    async def freeze(self):
        self._record("freeze")

    async def play_random(self, games):
        self._record("evaluate")
        self.draws.append(games)
        results = [1] * 11 + [0] * 3 + [-1] * 6
        return [
            Game((), 0, 0, result * game.agent_color) for game, result in zip(games, results, strict=True)
        ]


async def test_the_order_of_a_trial():
    seat = RecordingSeat()
    trial = await run_trial(seat, 2000, KEY, 0)
    before_freeze = [0, "evaluate", 100, "evaluate", 400, "evaluate", 500, "evaluate", 1000]
    assert seat.calls == ["prepare", *before_freeze, "freeze", "evaluate"]
    assert trial.curve == tuple(Checkpoint(games, 11, 3, 6) for games in (0, 100, 500, 1000, 2000))
    assert [[game.agent_color for game in games] for games in seat.draws] == [[1, -1] * 10] * 5
    assert (trial.sae, trial.fault, list(map(len, trial.evaluations))) == (0.55, None, [20] * 5)


@pytest.mark.parametrize(("budget", "points"), [(1, [0, 0, 0, 0, 1]), (33, [0, 1, 8, 16, 33])])
async def test_any_budget_is_spent_exactly(budget, points):
    seat = RecordingSeat()
    trial = await run_trial(seat, budget, KEY, 0)
    assert [checkpoint.games for checkpoint in trial.curve] == points
    assert sum(call for call in seat.calls if isinstance(call, int)) == budget


async def test_entrants_share_a_stream_that_differs_by_round_heat_checkpoint_and_game():
    async def seeds(key, heat, budget=2000):
        seat = RecordingSeat()
        await run_trial(seat, budget, key, heat)
        return [game.seed for games in seat.draws for game in games]

    assert await seeds(KEY, 3) == await seeds(KEY, 3, budget=10)
    every = [seed for key in (KEY, key_for_seed(1)) for heat in range(28) for seed in await seeds(key, heat)]
    assert len(set(every)) == 2 * 28 * 100


def test_the_random_mover_is_even_handed_and_moves_on_through_its_stream():
    start = preset(0).rules.start()
    movers = [RandomMover(random_game(KEY, 0, 0, number).seed) for number in range(1600)]
    pairs = Counter((mover(start), mover(start)) for mover in movers)
    assert len(pairs) == 16
    assert 65 < min(pairs.values()) <= max(pairs.values()) < 135


@pytest.mark.parametrize(
    ("wins", "score"),
    [
        ((20, 20, 20, 20, 20), 1),
        ((0, 0, 0, 0, 0), 0),
        ((20, 0, 0, 0, 0), 0.1),
        ((0, 20, 0, 0, 0), 0.3),
        ((0, 0, 20, 0, 0), 0.3),
        ((0, 0, 0, 20, 0), 0.2),
        ((0, 0, 0, 0, 20), 0.1),
        ((8, 12, 15, 17, 19), 0.71),
    ],
)
def test_sae_weighs_wins_and_gives_nothing_for_draws(wins, score):
    assert sae([Checkpoint(0, won, 20 - won, 0) for won in wins], faulted=False) == score


def test_means_that_are_equal_on_paper_are_equal():
    assert mean([0.1, 0.2, 0.3]) == mean([0.3, 0.2, 0.1]) == 0.2


@pytest.mark.parametrize(("faulty_call", "checkpoints"), [(0, 0), (2, 0), (5, 2), (10, 4), (11, 4)])
async def test_a_fault_ends_the_trial_and_scores_0(faulty_call, checkpoints):
    seat = RecordingSeat(faulty_call)
    trial = await run_trial(seat, 2000, KEY, 0)
    assert (trial.sae, trial.fault.kind, len(trial.curve)) == (0, "crash", checkpoints)
    assert len(seat.calls) == faulty_call


async def test_later_games_leave_a_trials_usage_alone():
    seat = RecordingSeat()
    trial = await run_trial(seat, 2000, KEY, 0)
    seat.usage.moves += 1
    seat.usage.illegal["exception"] += 1
    assert trial.usage == Usage()


async def hosted_trial(entry, **limits):
    limits = replace(GENEROUS, budget=20, **limits)
    async with local_seat(entry, replace(SMALL, turn_limit=1), limits) as seat:
        return await run_trial(seat, limits.budget, KEY, 0)


async def test_what_a_real_agent_sees_of_a_trial(tmp_path):
    source = agent_with(
        prepare="note('prepare')",
        act="note('act'); return legal(mask)[0]",
        observe_outcome="note(outcome.games_used)",
        freeze="note('freeze')",
    )
    entry = write_agent(tmp_path, source)
    trial = await hosted_trial(entry)

    # A game is one placement, which black makes and wins by.
    evaluation = ["act"] * 10
    expected = ["prepare", *evaluation]
    for games_used in range(1, 21):
        expected += ["act", games_used] + (evaluation if games_used in (1, 5, 10) else [])
    assert notes_of(entry) == [*expected, "freeze", *evaluation]
    assert trial.curve == tuple(Checkpoint(games, 10, 0, 10) for games in (0, 1, 5, 10, 20))
    assert trial.usage.moves == 70


@pytest.mark.parametrize(
    ("source", "limits", "kind"),
    [
        ("import torch", {}, "load_error"),
        (agent_with(freeze="sys.exit()"), {}, "crash"),
        (agent_with(act="time.sleep(60)"), {"trial_seconds": 0.05}, "clock_exhausted"),
    ],
    ids=["load", "exit", "clock"],
)
async def test_a_real_agents_fault_scores_0(tmp_path, source, limits, kind):
    trial = await hosted_trial(write_agent(tmp_path, source), **limits)
    assert (trial.fault.kind, trial.sae) == (kind, 0)
