"""The batched environment, against the single one."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import arena_engine
from expanded_othello import BatchEnv, OthelloEnv, make_env
from tests.support.toolkit import VARIANTS


def same(first, second):
    return all(np.array_equal(*pair) for pair in zip(first, second, strict=True))


@pytest.mark.parametrize("variant", [*VARIANTS, {"board_size": 4}, {"board_size": 16, "n_turns": 60}])
def test_equals_single_environments(variant):
    batch = BatchEnv(4, **variant, on_illegal="ignore", seed=0)
    singles, chance, finished = [make_env(**variant) for _ in range(4)], np.random.default_rng(0), 0
    step = batch.reset()
    for _ in range(80):
        actions = np.where(chance.random(4) < 0.1, chance.integers(-2, 300, 4), batch.random_actions())
        step = batch.step(actions)
        for game, (single, action) in enumerate(zip(singles, actions, strict=True)):
            agent, legal = single.agent_selection, action in single.position.moves()
            mover = single.current_player if legal else 0
            single.step(action)
            outcome = single.rewards[agent], single.terminations[agent], mover, single.winner or 0
            counts = single.position.counts() if single.terminations[agent] else (0, 0)
            if single.terminations[agent]:
                finished += 1
                single.reset()
            obs = single.last()[0]
            expected = obs, obs["action_mask"], single.current_player, *outcome, counts
            assert same([array[game] for array in step], expected)
    assert finished >= 4
    assert [str(batch.snapshot(game)) for game in range(4)] == [str(single.snapshot()) for single in singles]


def test_reset_starts_every_game_again():
    batch = BatchEnv.from_preset(3, 4, n_turns=1)
    first = batch.reset()
    assert [(array.shape, array.dtype.name) for array in first] == [
        ((3, 3, 12, 10), "float32"),
        ((3, 120), "int8"),
        ((3,), "int8"),
        ((3,), "float32"),
        ((3,), "bool"),
        ((3,), "int8"),
        ((3,), "int8"),
        ((3, 2), "int16"),
    ]
    assert not any(array.any() for array in first[3:])
    assert batch.step(batch.random_actions()).final_counts.tolist() == [[4, 1]] * 3
    longer = BatchEnv.from_preset(3, 4)
    longer.step(longer.random_actions())
    assert same(longer.reset(), first)


def test_one_illegal_action_moves_no_game():
    batch = BatchEnv(3)
    with pytest.raises(
        ValueError, match=r"action 4294967316 is illegal in game 2, which allows \[20, 29, 34, 43\]"
    ):
        batch.step([20, 29, 2**32 + 20])
    assert batch.step(np.array([20, 0, 29, 0, 34], np.uint8)[::2]).movers.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("actions", "error", "complaint"),
    [
        ([20], ValueError, r"shape \(2,\)"),
        ([[20], [20]], ValueError, r"not \(2, 1\)"),
        (20, ValueError, "one for each game"),
        ([20.0, 20.0], TypeError, "integers, not float64"),
        ([True, True], TypeError, "not bool"),
        ([20, None], TypeError, "not object"),
    ],
)
def test_actions_of_a_wrong_shape_or_type(actions, error, complaint):
    with pytest.raises(error, match=complaint):
        BatchEnv(2).step(actions)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"num_envs": 0}, "at least one game"),
        ({"num_envs": 1, "on_illegal": "pass"}, "'raise' or 'ignore'"),
        ({"num_envs": 1, "board_size": 4, "obstacles": [(1, 2), (2, 1)]}, "neither side has a first move"),
    ],
)
def test_a_batch_that_cannot_be(arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        BatchEnv(**arguments)


@pytest.mark.parametrize("reuse", [False, True])
def test_arrays_are_overwritten_only_on_request(reuse):
    batch = BatchEnv(2, reuse_arrays=reuse)
    first = batch.reset()
    second = batch.step([20, 20])
    assert [old is new for old, new in zip(first, second, strict=True)] == [reuse] * 8
    assert first.players.tolist() == ([-1, -1] if reuse else [1, 1])


def test_random_actions_are_uniform_and_follow_the_seed():
    batch = BatchEnv.from_preset(8000, 4, seed=5)
    masks, actions = batch.reset().masks, batch.random_actions()
    chosen, counts = np.unique(actions, return_counts=True)
    assert chosen.tolist() == np.flatnonzero(masks[0]).tolist()
    assert np.abs(counts - 2000).max() < 160  # four standard deviations
    assert not np.array_equal(batch.random_actions(), actions)
    batch.reset(seed=5)
    assert np.array_equal(batch.random_actions(), actions)


def play(batch, steps=30):
    return [batch.step(batch.random_actions()) for _ in range(steps)][-1]


def test_copies_play_on_alike_each_in_its_thread():
    batch = BatchEnv(50, **VARIANTS[-1], reuse_arrays=True, seed=0)
    play(batch)
    twins = [copy.deepcopy(batch), pickle.loads(pickle.dumps(batch))]
    with ThreadPoolExecutor() as pool:
        expected, *others = pool.map(play, [batch, *twins])
    assert all(same(other, expected) for other in others)


def test_the_engine_writes_only_into_arrays_that_fit():
    rules, arrays = OthelloEnv().rules, BatchEnv(2).reset()
    games = arena_engine.Batch((rules, rules))
    frozen = np.zeros((3, 8, 8), np.float32)
    frozen.flags.writeable = False
    for wrong in (np.zeros(191, np.float32), np.zeros(96), np.zeros(384, np.float32)[::2], frozen):
        with pytest.raises(ValueError, match=r"array|buffer"):
            arena_engine.write_planes(rules.start(), 1, wrong)
    for field in arrays._fields:
        with pytest.raises(ValueError, match="array must"):
            games.step(None, arrays._replace(**{field: getattr(arrays, field)[:1]}), True)
    with pytest.raises(ValueError, match="that game's rules"):
        games.put(0, OthelloEnv(16).position)
    with pytest.raises(IndexError, match="from 0 to 1"):
        games.get(2)
