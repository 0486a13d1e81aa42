import copy
import importlib.util
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from expanded_othello import OthelloEnv
from expanded_othello.agents import MinimaxAgent, RandomAgent
from tests.support.agents import ROOT

NAME = "expanded_othello:ExpandedOthello-v0"


def first_legal(info):
    return info["action_mask"].argmax(axis=-1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"preset": 47, "opponent": "mcts-10", "color": "white"}])
def test_it_passes_gymnasiums_checks(options):
    check_env(gymnasium.make(NAME, **options).unwrapped)


@pytest.mark.parametrize("color", ["black", "white"])
def test_a_game_against_an_agent_is_the_one_that_play_game_gives(color):
    class FirstLegal:
        def act(self, obs, mask):
            return mask.argmax()

    rules, rival = (
        {"board_size": 6, "win_cond": -0.01, "turn_rule": "fewer_consecutive"},
        MinimaxAgent(seed=1),
    )
    env, plain = (
        gymnasium.make(NAME, opponent=copy.deepcopy(rival), color=color, **rules),
        OthelloEnv(**rules),
    )
    (obs, info), rewards, over = env.reset(), [], False
    while not over:
        obs, reward, over, _, info = env.step(first_legal(info))
        rewards.append(reward)
    winner = plain.play_game(*(FirstLegal(), rival)[:: info["color"]])
    assert (rewards[-1], any(rewards[:-1]), winner != 0) == (winner * info["color"], False, True)
    assert (obs[:2] == plain.board[:2][:: info["color"]]).all()


@pytest.mark.parametrize("opponent", ["random", "minimax-1"])
def test_a_vector_judges_each_game_by_its_own_rules_and_starts_it_again_a_step_later(opponent):
    bands = np.array([1.01, -0.01] * 4)
    envs = gymnasium.make_vec(NAME, 8, opponent=opponent, board_size=4, win_cond=bands)
    (obs, info), ended, colors, results = envs.reset(seed=0), np.zeros(8, bool), set(), []
    for _ in range(40):
        obs, rewards, terminated, truncated, info = envs.step(first_legal(info))
        assert obs in envs.observation_space
        own, theirs = obs[:, 0].sum(axis=(1, 2)), obs[:, 1].sum(axis=(1, 2))
        assert (rewards == terminated * np.sign(own - theirs) * np.sign(bands)).all()
        assert ((own + theirs)[ended] == 4 + (info["color"][ended] == -1)).all()
        assert (info["action_mask"][terminated].all(), truncated.any()) == (True, False)
        ended, colors = terminated, colors | set(info["color"].tolist())
        results += rewards[terminated].tolist()
    assert (colors, {1, -1} <= set(results)) == ({1, -1}, True)


def test_a_seed_repeats_a_vector():
    def played(seed):
        envs = gymnasium.make_vec(NAME, 16)
        return envs.step(first_legal(envs.reset(seed=seed)[1]))[0].tobytes()

    assert played(1) == played(1) != played(2)


def test_an_illegal_move_loses_at_once():
    env, envs = gymnasium.make(NAME), gymnasium.make_vec(NAME, 2, color="black")
    env.reset()
    assert env.step(0)[1:3] == (-1, True)
    envs.reset()
    _, rewards, terminated, _, _ = envs.step([20, 0])
    assert (rewards.tolist(), terminated.tolist()) == ([0, -1], [False, True])


@pytest.mark.parametrize(
    ("options", "words"), [({"color": "red"}, "color is"), ({"opponent": "x"}, "mcts-N")]
)
def test_a_wrong_keyword_is_named(options, words):
    for make in (gymnasium.make, gymnasium.make_vec):
        with pytest.raises(ValueError, match=words):
            make(NAME, **options)


@pytest.mark.long
@pytest.mark.skipif(not importlib.util.find_spec("sb3_contrib"), reason="sb3-contrib is not installed")
def test_maskable_ppo_learns_with_no_glue():
    example = ROOT / "toolkit/examples/maskable_ppo.py"
    before, after = map(float, subprocess.check_output([sys.executable, example]).split())
    assert after > before + 0.4


def first_moves(info):
    return info["action_mask"].argmax(axis=1)


@pytest.mark.parametrize("forfeits", [False, True])
def test_a_vector_env_that_is_saved_at_any_step_goes_on_alike(forfeits):
    envs = gymnasium.make_vec("ExpandedOthello-v0", 6, board_size=4)
    _, info = envs.reset(seed=0)
    ended = 0
    for number in range(20):
        actions = first_moves(info) * (not forfeits or number % 3 != 1)
        restored = pickle.loads(pickle.dumps(envs))
        *arrays, info = envs.step(actions)
        assert all(map(np.array_equal, arrays, restored.step(actions)))
        ended += arrays[2].sum()
    assert ended > 6


@pytest.mark.parametrize("opponent", ["random", "minimax-1"])
def test_a_reset_mask_starts_only_those_games_again(opponent):
    envs = gymnasium.make_vec("ExpandedOthello-v0", 3, opponent=opponent, color="black")
    before, *_, info = envs.step(first_moves(envs.reset(seed=[1, 2, 3])[1]))
    after, _ = envs.reset(options={"reset_mask": np.array([False, True, False])})
    assert np.array_equal(after[::2], before[::2])
    actions = np.where([False, True, False], 20, first_moves(info))
    assert envs.step(actions)[0].sum(axis=(1, 2, 3)).tolist() == [8, 6, 8]


def test_gymnasiums_own_options_are_honoured_or_refused_with_the_reason():
    envs = gymnasium.make_vec("ExpandedOthello-v0", 2, max_episode_steps=1, autoreset_mode="SameStep")
    *_, truncated, info = envs.step(first_moves(envs.reset(seed=0)[1]))
    assert (truncated.all(), "final_obs" in info) == (True, True)
    with pytest.raises(gymnasium.error.ResetNeeded):
        gymnasium.make_vec("ExpandedOthello-v0", 2).step([20, 20])
    with pytest.raises(TypeError, match="one game has one win_cond"):
        gymnasium.make_vec("ExpandedOthello-v0", 2, vectorization_mode="sync", win_cond=[0.6, 0.4])


def test_the_seed_also_fixes_a_ready_made_opponent_that_has_none():
    check_env(gymnasium.make("ExpandedOthello-v0", opponent=RandomAgent(), color="white").unwrapped)
