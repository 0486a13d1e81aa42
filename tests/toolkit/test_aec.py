"""The PettingZoo environment."""

import copy
import pickle

import numpy as np
import pytest
from pettingzoo.test import api_test, render_test, seed_test

from arena_client.environment import Environment
from expanded_othello import OthelloAECEnv, load_preset, make_env
from expanded_othello.agents import RandomAgent
from tests.support.reference import GAMES, board
from tests.support.toolkit import VARIANTS, arguments_of

AGENTS = {1: "black", -1: "white"}


def legal(env):
    return np.flatnonzero(env.last()[4]["action_mask"]).tolist()


def round_trip(value):
    return pickle.loads(pickle.dumps(value))


# The paper fixes the agents' names.
@pytest.mark.filterwarnings("error", "ignore:We recommend agents to be named")
@pytest.mark.parametrize("preset", [0, 25, 40, 55])
def test_passes_pettingzoos_own_tests(preset):
    api_test(load_preset(preset))
    seed_test(lambda: load_preset(preset))
    render_test(lambda render_mode: load_preset(preset, render_mode=render_mode))


def test_plays_every_reference_game():
    for game in GAMES:
        env = make_env(**arguments_of(game)) if game["preset"] is None else load_preset(game["preset"])
        env.reset()
        plies, rewards = iter(game["plies"]), {}
        for agent in env.agent_iter():
            obs, reward, terminated, truncated, _ = env.last()
            assert not truncated
            if terminated:
                rewards[agent], action = reward, None
                discs = [game["black"], game["white"]]
                assert obs.sum(axis=(1, 2))[:2].tolist() == (discs if agent == "black" else discs[::-1])
            else:
                mover, action, moves = next(plies)
                assert (agent, legal(env), reward) == (AGENTS[mover], moves, 0)
            env.step(action)
        assert next(plies, None) is None
        assert rewards == {"black": game["winner"], "white": -game["winner"]}


@pytest.mark.parametrize("variant", VARIANTS)
def test_observes_what_the_kits_engine_has(variant):
    rows, cols = variant["board_size"]
    cells = board(rows, cols, {row * cols + col for row, col in variant["obstacles"]})
    limit = variant["n_turns"] if variant["n_turns"] > 0 else None
    rules = Environment(
        "any", cells, 1, limit, variant["capture_through_obstacles"], variant["turn_rule"]
    ).rules
    env, position, chance = make_env(**variant), rules.start(), np.random.default_rng(0)
    while not position.is_over:
        obs = env.last()[0]
        sets = position.mover, position.other, rules.obstacles
        assert obs.reshape(3, -1).tolist() == [
            [one >> cell & 1 for cell in range(rows * cols)] for one in sets
        ]
        assert (env.agent_selection, legal(env)) == (AGENTS[position.player], position.moves())
        action = None if chance.random() < 0.1 else chance.choice(position.moves())
        env.step(action)
        position = position.lose_turn() if action is None else position.play(action)
    assert env.winner == position.winner(variant["win_cond"])


def test_the_arguments_come_in_the_papers_order():
    for make in (make_env, OthelloAECEnv):
        game = make((6, 8), [(0, 1)], 0.6, 10, "fewer_consecutive").snapshot()
        assert (game.board_size, game.obstacles) == ((6, 8), [(0, 1)])
        assert (game.win_cond, game.n_turns, game.turn_rule) == (0.6, 10, "fewer_consecutive")


@pytest.mark.parametrize("looks_first", [True, False])
def test_the_project_pages_loop(looks_first):
    env, steps = load_preset(42), 0
    obs, _ = env.reset()
    while env.agents:
        if looks_first:
            obs, reward, terminated, _, _ = env.last()
        env.step(obs["action_mask"].argmax())
        if not looks_first:
            obs, reward, terminated, _, _ = env.last()
        steps += 1
    env.step(0)
    assert (steps, terminated, env.snapshot().turn) == (10 + 2, True, 10)
    assert reward == env.winner * (1 if env.agent_selection == "black" else -1)


def test_none_passes():
    env = make_env(n_turns=1)
    before = env.observe("white")
    env.step(None)
    assert (env.agent_selection, legal(env), env.winner) == ("white", [19, 26, 37, 44], None)
    assert np.array_equal(env.last()[0], before)
    assert not env.infos["black"]["action_mask"].any()


@pytest.mark.parametrize("action", [0, 27, -1, -44, 64, 2**40, 2**70])
def test_an_illegal_action_leaves_the_position_as_it_is(action):
    env = make_env()
    env.step(action)
    assert (env.agent_selection, legal(env), env.last()[1:4]) == (
        "black",
        [20, 29, 34, 43],
        (0, False, False),
    )


@pytest.mark.parametrize("action", [np.uint8(20), np.array(20), np.array([20]), 20.0])
def test_an_action_may_be_anything_that_a_policy_returns(action):
    env = make_env()
    env.step(action)
    assert env.snapshot().board[0, 2, 4] == 1


@pytest.mark.parametrize("action", [(2, 4), "20", 20.5, np.array([2, 4]), float("nan")])
def test_what_is_no_action_is_refused(action):
    with pytest.raises(TypeError, match=r"row \* board_width \+ col"):
        make_env().step(action)


def test_an_observation_is_an_array_that_the_caller_owns():
    env = make_env()
    obs, info = env.reset()
    assert (obs.shape, obs.dtype, info["action_mask"].dtype) == ((3, 8, 8), np.float32, np.int8)
    assert {type(part) for part in (obs[0], obs["observation"], obs * 2, obs.sum(axis=0))} == {np.ndarray}
    assert type(obs.sum()) is np.float32
    twins = [obs.copy(), copy.copy(obs), copy.deepcopy(obs), round_trip(obs)]
    obs[:] = obs["action_mask"][:] = 0
    env.step(20)
    assert (obs.sum(), env.last()[0].sum()) == (0, 5)
    assert [(twin.sum(), twin["action_mask"].sum()) for twin in twins] == [(4, 4)] * 4
    with pytest.raises(KeyError, match="action_mask"):
        obs.transpose(0, 2, 1)["action_mask"]


@pytest.mark.parametrize("twin_of", [copy.deepcopy, round_trip])
def test_a_copy_plays_on_alone_and_alike(twin_of):
    env, agent = make_env(**VARIANTS[-1], render_mode="ansi"), RandomAgent(seed=1)
    while env.agents:
        twin, before = twin_of(env), env.render()
        row, col = agent.select_action(env) or (0, 0)
        twin.step(row * env.board_width + col)
        assert env.render() == before
        env.step(row * env.board_width + col)
        assert (twin.render(), twin.agents, twin.rewards) == (env.render(), env.agents, env.rewards)


def test_a_board_with_no_first_move_is_a_finished_game():
    env = make_env(4, [(1, 2), (2, 1)])
    assert (env.terminations, env.rewards) == ({"black": True, "white": True}, {"black": 1, "white": -1})


def test_render_prints_unless_told_otherwise(capsys):
    assert make_env().render() is None
    assert "Black to move" in capsys.readouterr().out
    with pytest.raises(ValueError, match="'rgb_array', not 'png'"):
        make_env(render_mode="png")


@pytest.mark.parametrize("preset", [-1, 56])
def test_a_preset_that_does_not_exist(preset):
    with pytest.raises(ValueError, match="from 0 to 55"):
        load_preset(preset)
