"""The module paths, constructor and keywords that programs for the paper's toolkit use."""

import pytest

import expanded_othello
from expanded_othello import OthelloEnv, wrappers
from expanded_othello.agents.mcts import MCTSAgent
from expanded_othello.agents.random import RandomAgent
from expanded_othello.evaluate import evaluate
from expanded_othello.presets import PRESETS, load_preset
from expanded_othello.wrappers.aec import OthelloAECEnv


def test_their_modules_hold_the_same_things():
    assert (evaluate, load_preset) == (expanded_othello.evaluate, expanded_othello.load_preset)
    assert OthelloAECEnv is wrappers.OthelloAECEnv is expanded_othello.OthelloAECEnv
    assert load_preset(index=22).snapshot().win_cond == PRESETS[22]["win_cond"]


def test_the_pettingzoo_environment_wraps_a_plain_one():
    plain = OthelloEnv((4, 6), [(0, 1)], win_cond=0.4, n_turns=5)
    env = OthelloAECEnv(plain)
    env.reset()
    assert env.snapshot().environment == plain.environment
    with pytest.raises(TypeError, match="its own rules"):
        OthelloAECEnv(plain, win_cond=0.6)


def test_their_keywords():
    env = OthelloEnv()
    assert (env.is_valid_move(x=2, y=4), env.is_valid_move(x=2, y=3)) == (True, False)
    assert (env.step(x=2, y=4), env.board[0, 2, 4]) == (True, 1)
    with pytest.raises(TypeError, match="the same argument"):
        env.step(x=2, row=2, y=3)
    assert env.play_game(agent_black=RandomAgent(seed=0), agent_white=MCTSAgent(-1, seed=0)) == -1


def test_consecutive_count_says_that_a_second_move_is_due():
    env, agent, counts = OthelloEnv(6, turn_rule="fewer_consecutive"), RandomAgent(seed=0), set()
    while move := agent.select_action(env):
        mover = env.current_player
        env.step(*move)
        assert env.consecutive_count == (env.current_player == mover)
        counts.add(env.consecutive_count)
    assert counts == {0, 1}
