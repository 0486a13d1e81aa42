import json
import pickle

import numpy as np
import pytest

from arena_client.boards.draw import open_objectives
from arena_client.boards.objectives import Objective
from expanded_othello import PRESETS, BatchEnv


def assert_each_plays_by_its_own_rules(batch, steps):
    environments = [batch.snapshot(index).environment for index in range(batch.num_envs)]
    games, ended = [each.rules.start() for each in environments], 0
    batch.reset(seed=0)
    for _ in range(steps):
        step = batch.step(actions := batch.random_actions())
        for index, environment in enumerate(environments):
            games[index] = games[index].play(actions[index])
            assert step.dones[index] == games[index].is_over
            if games[index].is_over:
                assert step.winners[index] == environment.winner(games[index])
                games[index], ended = environment.rules.start(), ended + 1
            assert np.flatnonzero(step.masks[index]).tolist() == games[index].moves()
    assert ended >= batch.num_envs
    return environments


def test_a_list_gives_each_game_its_value():
    batch = BatchEnv(3, 4, win_cond=np.array([0.6, 0.4, 1.01]), n_turns=[None, 6, 9], share_of="edges")
    found = assert_each_plays_by_its_own_rules(pickle.loads(pickle.dumps(batch)), 40)
    assert [(each.k, each.turn_limit) for each in found] == [(0.6, None), (0.4, 6), (1.01, 9)]


def test_the_open_suite_gives_objectives_that_fit_the_board_and_repeat_for_a_seed():
    batch, again = (BatchEnv.from_open_suite(4, 6, [(0, 0)], seed=5) for _ in range(2))
    found = assert_each_plays_by_its_own_rules(batch, 32)
    assert found == [again.snapshot(index).environment for index in range(4)]
    assert len(set(found)) == 4
    assert Objective.of(found[0]) in open_objectives(found[0])[found[0].share_of]


def test_a_folders_environments_are_taken_in_turn(tmp_path):
    def write(name, board, **fields):
        (tmp_path / name).mkdir()
        (tmp_path / name / "metadata.json").write_text(json.dumps({"id": name, "board": board, **fields}))

    write("a", ["...."] * 4, k=0.8, k_from=0.6)
    write("b", ["#...", "....", "....", "...#"], k=-0.01, share_of="top")
    found = assert_each_plays_by_its_own_rules(BatchEnv.from_folder(3, tmp_path), 20)
    assert [(each.k_from, len(each.obstacles)) for each in found] == [(0.6, 0), (0.5, 2), (0.6, 0)]
    write("c", ["....."] * 4, k=1)
    with pytest.raises(ValueError, match=r"one size of board, not \[\(4, 4\), \(4, 5\)\]"):
        BatchEnv.from_folder(3, tmp_path)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: BatchEnv(3, win_cond=[0.6, 0.4]), "one for each of the 3 games, not 2"),
        (lambda: BatchEnv.from_tasks(1, [{}, {}]), "1 to 1 tasks, not 2"),
        (lambda: BatchEnv.from_tasks(1, [{}], win_cond=0.6), "put it in each task"),
    ],
)
def test_what_would_be_left_out_is_refused(make, words):
    with pytest.raises((ValueError, TypeError), match=words):
        make()


def test_tasks_may_be_presets_and_a_seed_may_be_numpys():
    assert BatchEnv.from_tasks(4, PRESETS[:22:21]).snapshot(3).win_cond == 0.6
    drawn = [BatchEnv.from_open_suite(4, 6, seed=seed).snapshot(3).win_cond for seed in (3, np.int64(3))]
    assert drawn[0] == drawn[1]
