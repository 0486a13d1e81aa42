import random
import sys
from dataclasses import replace

import numpy
import pytest

from arena_client import play_local, preset
from arena_client.results import LocalResult

# Whoever places first ends the game, with four discs to one.
ONE_MOVE = replace(preset(0), turn_limit=1)


class Bare:
    def act(self, obs, action_mask):
        return random.choice([cell for cell, allowed in enumerate(action_mask) if allowed])


class Listener(Bare):
    """Moves illegally in `slips` turns, which come `after` so many sound ones."""

    def __init__(self, slips=0, after=0):
        self.slips = dict(enumerate([None, 10**30, -1][:slips], start=after + 1))
        self.turns, self.infos, self.outcomes = 0, [], []

    def prepare(self, env_info):
        self.infos.append(env_info)

    def act(self, obs, action_mask):
        self.shown = obs, action_mask
        self.turns += 1
        return self.slips[self.turns] if self.turns in self.slips else super().act(obs, action_mask)

    def observe_outcome(self, outcome):
        self.outcomes.append(outcome)

    def told(self, *names):
        return [tuple(outcome[name] for name in names) for outcome in self.outcomes]


@pytest.mark.parametrize("opponent", ["random", "greedy", Bare()], ids=["random", "greedy", "agent"])
def test_colours_alternate_with_feedback_after_each_game(opponent):
    agent = Listener()
    result = play_local(agent, ONE_MOVE, 3, opponent=opponent)
    assert result == LocalResult(pytest.approx(2 / 3), 0, pytest.approx((0.8 + 0.2 + 0.8) / 3))
    assert [(info.rows, info["interaction_budget"]) for info in agent.infos] == [(8, 3)]
    assert agent.told("winner", "my_color", "games_used") == [(1, 1, 1), (1, -1, 2), (1, 1, 3)]


def test_draws_are_counted():
    assert play_local(Bare(), replace(ONE_MOVE, k=0.8), 4) == LocalResult(0, 1, 0.5)


def test_another_agent_is_prepared_and_told_its_own_colour():
    rival = Listener()
    play_local(Bare(), ONE_MOVE, 2, opponent=rival)
    assert (len(rival.infos), rival.told("my_color")) == (1, [(-1,), (1,)])


def test_self_play_prepares_once_and_gives_one_outcome_a_game():
    agent = Listener()
    play_local(agent, ONE_MOVE, 2, opponent=agent)
    assert (len(agent.infos), agent.told("my_color", "games_used")) == (1, [(1, 1), (-1, 2)])


@pytest.mark.parametrize("opponent", ["random", "greedy", "oracle"])
def test_a_seed_repeats_exactly_for_random_and_numpy(opponent):
    class WithNumpy:
        def act(self, obs, action_mask):
            return numpy.random.choice(numpy.flatnonzero(action_mask))

    for kind in (Bare, WithNumpy):
        first, again, other = (play_local(kind(), preset(5), 6, seed, opponent) for seed in (-1, -1, 2**40))
        assert first == again != other


def test_arrays_with_numpy_and_lists_without(monkeypatch):
    arrays, lists = Listener(), Listener()
    play_local(arrays, preset(47), 1)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "numpy", None)
        play_local(lists, preset(47), 1)
    assert [(str(each.dtype), each.shape) for each in arrays.shown] == [
        ("float32", (3, 6, 8)),
        ("int8", (48,)),
    ]
    assert tuple(each.tolist() for each in arrays.shown) == lists.shown


def test_a_win_after_an_illegal_move_scores_a_draw_but_the_outcome_keeps_to_k():
    agent, rival = Listener(slips=1), Listener()
    with pytest.warns(UserWarning, match="did not return an integer"):
        result = play_local(agent, replace(ONE_MOVE, k=-0.01), 1, opponent=rival)
    assert (result.win_rate, result.draw_rate) == (0, 1)
    assert agent.told("winner", "black_discs", "white_discs") == [(1, 1, 4)]
    assert rival.told("winner") == [(1,)]


def test_a_forfeited_game_is_lost_and_gives_no_outcome():
    agent = Listener(slips=3, after=4)
    with pytest.warns(UserWarning, match="Illegal move"):
        result = play_local(agent, preset(7), 1)
    assert (result.win_rate, result.draw_rate, agent.outcomes) == (0, 0, [])


def test_an_exception_reaches_the_student():
    class Broken:
        def act(self, obs, action_mask):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        play_local(Broken(), preset(0), 1)


def test_an_unknown_opponent_is_told_the_known_ones():
    with pytest.raises(ValueError, match='"random", "greedy"'):
        play_local(Bare(), preset(0), opponent="gready")
