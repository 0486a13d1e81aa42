"""The agents, `play_game` and `evaluate`."""

import pickle
import random
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from expanded_othello import BatchEnv, OthelloEnv, evaluate
from expanded_othello.agents import MCTSAgent, MinimaxAgent, RandomAgent, TextbookMCTSAgent


class PapersAgent:
    """Trusts its `player`, and wrecks the board that it is shown."""

    def __init__(self, player=1):
        self.player, self.first_turns = player, []

    def select_action(self, env):
        if env.turn < 2:
            self.first_turns.append(self.player)
        move = env.valid_moves(self.player)[0]
        env.board[:] = 0
        return move


class ArenaAgent:
    def __init__(self):
        self.boards = []

    def prepare(self, env_info):
        self.boards.append((env_info.rows, env_info["cols"], len(env_info.obstacles)))

    def act(self, obs, action_mask):
        assert (obs.dtype, action_mask.dtype, obs[0].size) == (np.float32, np.int8, action_mask.size)
        return action_mask.argmax()


class Stumbler(MinimaxAgent):
    def __init__(self, wrong_moves):
        super().__init__(seed=0)
        self.wrong_moves = list(wrong_moves)

    def select_action(self, env):
        return self.wrong_moves.pop() if self.wrong_moves else super().select_action(env)


@pytest.mark.parametrize("kind", [MCTSAgent, TextbookMCTSAgent, MinimaxAgent])
def test_the_searchers_beat_a_random_mover_whichever_way_k_points(kind):
    results = evaluate(kind(-1, seed=0), "random", [0, 7], n_games=10, seed=0)
    assert [result["win_rate"] >= 0.7 for result in results.values()] == [True, True]


def test_mcts_takes_the_papers_arguments():
    agent = MCTSAgent(-1, 7, 0.5, 3)
    assert (agent.player, agent.num_simulations, agent.exploration_weight, agent.rollout_depth) == (
        -1,
        7,
        0.5,
        3,
    )
    # Its one simulation tries the first move, so that is the most visited.
    assert MCTSAgent(1, num_simulations=1).select_action(OthelloEnv()) == (2, 4)


def test_an_agent_repeats_for_its_seed_or_for_pythons():
    def moves(agent):
        return [agent.select_action(OthelloEnv()) for _ in range(30)]

    seeded = RandomAgent(seed=3)
    assert moves(pickle.loads(pickle.dumps(seeded))) == moves(seeded) != moves(seeded)
    runs = []
    for _ in range(2):
        random.seed(0)
        runs.append(moves(RandomAgent()))
    assert runs[0] == runs[1]
    assert sorted(set(runs[0])) == OthelloEnv().valid_moves()


def test_evaluate_defaults_to_the_papers_mcts_on_every_preset():
    assert list(evaluate(ArenaAgent(), "random", n_games=1)) == list(range(56))
    results = evaluate(RandomAgent(seed=0), preset_ids=[42], seed=0)
    assert results == evaluate(RandomAgent(seed=0), "mcts", np.array([42]), 10, seed=0)
    assert list(results[42]) == ["win_rate", "draw_rate", "loss_rate"]
    assert sum(results[42].values()) == pytest.approx(1)
    assert results[42]["loss_rate"] >= 0.7


@pytest.mark.parametrize(
    ("name", "rival"),
    [
        ("mcts", MCTSAgent),
        ("paper-mcts-7", partial(MCTSAgent, num_simulations=7)),
        ("mcts-7", partial(TextbookMCTSAgent, num_simulations=7)),
        ("minimax-2", partial(MinimaxAgent, depth=2)),
    ],
)
def test_an_opponents_name_plays_as_its_agent_does(name, rival):
    def boards_met(opponent):
        boards = []
        random.seed(0)
        watcher = SimpleNamespace(act=lambda obs, mask: boards.append(obs.tobytes()) or mask.argmax())
        evaluate(watcher, opponent, [5], 2)
        return boards

    assert boards_met(name) == boards_met(rival()) != boards_met("random")


def test_an_agent_shown_a_batch_or_an_observation_is_told_what_it_takes():
    for shown in (BatchEnv(1), OthelloEnv().get_board()):
        with pytest.raises(TypeError, match=r"takes an environment.*snapshot"):
            RandomAgent().select_action(shown)


def test_both_kinds_of_agent_play_the_same_games_with_colours_alternating():
    papers, arenas = PapersAgent(), ArenaAgent()
    assert evaluate(papers, "random", [1, 46], 4, seed=2) == evaluate(arenas, "random", [46, 1], 4, seed=2)
    assert (papers.first_turns, papers.player) == ([1, -1] * 4, 1)
    assert arenas.boards == [(12, 10, 24), (8, 8, 4)]
    evaluate(arenas, papers, [42], 1, prepare=False)
    assert len(arenas.boards) == 2


def test_play_game_plays_on_and_starts_again_once_over():
    env, agent = OthelloEnv(6), PapersAgent()
    env.step(*env.valid_moves()[-1])
    assert env.play_game(agent, agent) == env.get_winner()
    assert (env.is_done(), agent.first_turns) == (True, [-1])
    env.play_game(agent, ArenaAgent())
    assert (env.is_done(), agent.first_turns) == (True, [-1, 1])


@pytest.mark.parametrize(("wrong_moves", "winner"), [([None], 0), ([(0, 0), (9, 9)], 0), ([None] * 3, -1)])
def test_an_illegal_move_never_pays(wrong_moves, winner):
    env = OthelloEnv(win_cond=-0.01, n_turns=len(wrong_moves))
    env.board[0, 0, 0] = 1  # so that black is not wiped out while it stumbles
    env.board[0, 7, 0] = env.board[1, 6, 0] = 1  # and always has a move to miss
    with pytest.warns(UserWarning, match="illegal move"):
        assert env.play_game(Stumbler(wrong_moves), ArenaAgent()) == winner
    assert (env.get_winner(), env.is_done()) == (1, len(wrong_moves) < 3)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"opponent": "MCTS"}, "'mcts', 'random' or an agent"),
        ({"opponent": "minimax-0"}, "depth must be a whole number from 1"),
        ({"n_games": 0}, "at least 1"),
        ({"preset_ids": [0, 56]}, "no preset 56"),
        ({"preset_ids": 3}, "must be a list of ids"),
        ({"agent": ArenaAgent}, r"ArenaAgent\(\), and not its class"),
        ({"agent": object()}, "has neither"),
        ({"agent": Stumbler([20])}, r"must return \(row, col\) or None, not 20"),
    ],
)
def test_a_wrong_call_is_named(arguments, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        evaluate(**{"agent": RandomAgent()} | arguments)
