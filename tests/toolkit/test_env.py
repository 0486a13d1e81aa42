"""OthelloEnv, as the paper's programs use it."""

import copy
import pickle

import numpy as np
import pytest

from arena_client.boards import presets
from expanded_othello import PRESETS, OthelloEnv
from expanded_othello.agents import RandomAgent
from tests.support.reference import GAMES
from tests.support.toolkit import VARIANTS, arguments_of

OPENING = [(2, 4), (3, 5), (4, 2), (5, 3)]


def test_plays_every_reference_game_with_a_caller_who_passes():
    passes = 0
    for game in GAMES:
        env = OthelloEnv(**arguments_of(game))
        for turn, (mover, action, legal) in enumerate(game["plies"]):
            assert not env.is_done()
            if not env.valid_moves():
                env.current_player = -env.current_player
                passes += 1
            moves = [divmod(cell, game["cols"]) for cell in legal]
            assert (env.current_player, env.turn, env.valid_moves()) == (mover, turn, moves)
            assert env.step(*divmod(action, game["cols"])) is True
        assert env.is_done()
        assert env.board.sum(axis=(1, 2)).tolist() == [game["black"], game["white"], len(game["obstacles"])]
        assert env.get_winner() == game["winner"]
    assert len(GAMES) == 180
    assert passes


def test_the_arguments_come_in_the_papers_order():
    env = OthelloEnv((6, 8), [(0, 1)], "fewer_consecutive", 0.6, 10)
    assert (env.board_height, env.board_width, env.obstacles) == (6, 8, [(0, 1)])
    assert (env.turn_rule, env.win_cond, env.n_turns) == ("fewer_consecutive", 0.6, 10)


def test_the_presets_are_the_kits():
    assert PRESETS[22] == {
        "id": 22,
        "name": "No Corners | Majority<60%",
        "board_size": (8, 8),
        "obstacles": [(0, 0), (0, 7), (7, 0), (7, 7)],
        "win_cond": 0.6,
        "n_turns": -1,
        "turn_rule": "default",
    }
    assert [preset["id"] for preset in PRESETS] == list(range(len(presets.PRESETS)))
    for game in GAMES:
        if game["preset"] is not None:
            assert arguments_of(game).items() <= PRESETS[game["preset"]].items()


def test_board_is_by_colour_and_get_board_is_the_movers_copy():
    env = OthelloEnv(obstacles=[(0, 0)])
    held = env.board
    env.step(2, 4)
    assert held is env.board
    assert env.board.sum(axis=(1, 2)).tolist() == [4, 1, 1]
    view = env.get_board()
    assert (view.dtype, view.sum(axis=(1, 2)).tolist()) == (np.float32, [1, 4, 1])
    view[:] = 0
    assert env.board.any()
    assert np.array_equal(env.reset(), OthelloEnv(obstacles=[(0, 0)]).board)
    assert (env.turn, env.current_player) == (0, 1)


@pytest.mark.parametrize("move", [(0, 0), (3, 3), (1, 12), (3, -4), (-6, 4), (8, 0), (10**30, 0)])
def test_an_illegal_move_changes_nothing(move):
    env = OthelloEnv()
    assert not env.is_valid_move(*move)
    assert env.step(*move) is False
    assert (env.valid_moves(), env.current_player, env.turn) == (OPENING, 1, 0)


def test_either_side_can_be_asked_about_or_given_the_turn():
    env = OthelloEnv()
    assert env.valid_moves(-1) == [(2, 3), (3, 2), (4, 5), (5, 4)]
    assert env.is_valid_move(2, 3, player=-1)
    assert not env.is_valid_move(2, 3)
    env.current_player = np.int8(-1)
    assert env.step(np.int64(2), np.int8(3))
    assert (env.current_player, env.board[1].sum()) == (1, 4)


def test_a_written_board_is_the_position():
    env = OthelloEnv(4)
    env.board[:] = 0
    env.board[0, 0, 0] = env.board[1, 0, 1] = 1
    assert (env.valid_moves(), env.valid_moves(-1), env.is_done()) == ([(0, 2)], [], False)
    env.current_player = -1
    assert env.step(0, 2) is False
    assert RandomAgent(-1).select_action(env) is None
    env.board[2, 0, 2] = 1
    assert env.is_done()
    env.capture_through_obstacles = True
    assert env.valid_moves(1) == [(0, 3)]


def test_a_board_can_be_replaced_by_any_array_of_its_shape():
    env = OthelloEnv()
    env.board = env.board.astype(int)[[1, 0, 2]]
    assert env.step(2, 3)
    with pytest.raises(ValueError, match=r"shape \(3, 8, 8\)"):
        env.board = np.zeros((8, 8))


def test_two_discs_on_one_cell_are_named():
    env = OthelloEnv()
    env.board[0, 3, 4] = 1
    with pytest.raises(ValueError, match=r"both a black and a white disc at \(3, 4\)"):
        env.valid_moves()


def test_the_turn_limit_ends_the_game_but_a_search_may_look_past_it():
    env = OthelloEnv(n_turns=1)
    env.step(2, 4)
    assert (env.is_done(), env.get_winner(), RandomAgent().select_action(env)) == (True, 1, None)
    assert env.get_next_state(*env.valid_moves()[0]).turn == 2
    env.turn = 0
    assert not env.is_done()


@pytest.mark.parametrize(
    ("k", "black", "white", "winner"),
    [
        (0.4, 24, 36, 0),
        (0.4, 25, 35, 1),
        (np.float32(0.6), 36, 24, 0),
        (np.float32(0.6), 35, 25, 1),
        (2 / 3, 40, 20, 0),
        (2 / 3, 39, 20, 1),
        (1 / 3, 40, 20, 0),
        (0.5, 31, 30, 0),
        (100, 64, 0, 1),
        (-np.inf, 64, 0, -1),
    ],
)
def test_a_share_of_exactly_k_draws(k, black, white, winner):
    env = OthelloEnv(win_cond=k)
    env.board[:] = 0
    env.board[0].flat[:black] = env.board[1].flat[black : black + white] = 1
    assert env.get_winner() == winner


@pytest.mark.parametrize("twin_of", [OthelloEnv.clone, copy.copy, copy.deepcopy, pickle.dumps])
def test_a_copy_plays_on_alone_and_alike(twin_of):
    env, agent = OthelloEnv(**VARIANTS[-1]), RandomAgent(seed=1)
    while not env.is_done():
        twin = twin_of(env)
        twin = pickle.loads(twin) if isinstance(twin, bytes) else twin
        move, before = agent.select_action(env), str(env)
        if move is None:
            env.current_player *= -1
            continue
        twin.step(*move)
        after = env.get_next_state(*move)
        assert str(env) == before
        env.step(*move)
        assert str(env) == str(twin) == str(after)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"board_size": 3}, "4 to 16 rows and columns, not 3x3"),
        ({"board_size": (8, 8, 8)}, r"a whole number or \(rows, cols\)"),
        ({"board_size": "8"}, r"a whole number or \(rows, cols\)"),
        ({"obstacles": [(0, 8)]}, r"\(0, 8\) is off the 8x8 board"),
        ({"obstacles": [(-1, 0)]}, "off the 8x8 board"),
        ({"obstacles": (0, 1)}, r"obstacles is \(row, col\), not 0"),
        ({"win_cond": "0.6"}, "win_cond must be a number"),
        ({"win_cond": float("nan")}, "win_cond must be a number"),
        ({"n_turns": 2.5}, "n_turns must be a whole number"),
        ({"turn_rule": "fewer"}, "'default' or 'fewer_consecutive'"),
    ],
)
def test_a_wrong_argument_is_named(arguments, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        OthelloEnv(**arguments)


def test_a_player_is_black_or_white():
    env = OthelloEnv(np.int64(6), np.array([[0, 0], [5, 5]]))
    with pytest.raises(ValueError, match=r"1 \(black\) or -1 \(white\)"):
        env.current_player = 0
    with pytest.raises(ValueError, match=r"1 \(black\) or -1 \(white\)"):
        env.valid_moves(2)


def test_the_text_and_the_picture_show_the_same_cells():
    env = OthelloEnv((4, 5), [(0, 4)])
    assert env.render("ansi").splitlines() == [
        "    0  1  2  3  4",
        " 0  .  .  *  .  #",
        " 1  .  X  O  *  .",
        " 2  *  O  X  .  .",
        " 3  .  *  .  .  .",
        "Black (X) 2, white (O) 2. Black to move.",
    ]
    picture = env.render("rgb_array")
    assert (picture.shape, picture.dtype) == ((4 * 48, 5 * 48, 3), np.uint8)
    marks = [mark for line in str(env).splitlines()[1:-1] for mark in line.split()[1:]]
    looks = [picture[row * 48 :, col * 48 :][:48, :48].tobytes() for row, col in np.ndindex(4, 5)]
    assert len(set(zip(marks, looks, strict=True))) == len(set(looks)) == len(set(marks)) == 5
    assert picture[72, 72].max() < 40
    assert picture[72, 120].min() > 220
