"""One game between two agents, of the paper's kind or the arena's."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

import arena_engine
from arena_client.engine import BLACK, DRAW, WHITE
from arena_client.limits import Limits
from expanded_othello.arguments import whole_number

if TYPE_CHECKING:
    from expanded_othello.env import OthelloEnv

# Makes one move in an environment whose current player has one, and says whether it was legal.
Player = Callable[["OthelloEnv"], bool]

LOSING_ILLEGAL_MOVES = Limits().illegal_moves


def player_of(agent: Any) -> Player:
    if isinstance(agent, type):
        raise TypeError(f"pass an agent, as in {agent.__name__}(), and not its class")
    if hasattr(agent, "select_action"):
        return lambda env: _select_action(agent, env)
    if hasattr(agent, "act"):
        return lambda env: _act(agent, env)
    raise TypeError(f"an agent has select_action(env) or act(obs, action_mask), and {agent!r} has neither")


def _select_action(agent: Any, env: "OthelloEnv") -> bool:
    with _playing_as(agent, env.current_player):
        move = agent.select_action(env.clone())  # a search may leave its board in any state
    if move is None:
        return False
    if np.shape(move) != (2,):
        raise TypeError(f"select_action must return (row, col) or None, not {move!r}")
    return env.step(*move)


@contextmanager
def _playing_as(agent: Any, color: int) -> Iterator[None]:
    """The paper's agents are made for one colour, their `player`, and `evaluate` gives them both."""
    if getattr(agent, "player", None) != -color:
        yield
        return
    agent.player = color
    try:
        yield
    finally:
        agent.player = -color


def _act(agent: Any, env: "OthelloEnv") -> bool:
    mask = np.empty(env.board_height * env.board_width, np.int8)
    arena_engine.write_mask(env.position, mask)
    action = agent.act(env.get_board(), mask)
    if action is None:
        return False
    return env.step(*divmod(whole_number("the action from act", action), env.board_width))


def play_out(env: "OthelloEnv", black: Player, white: Player) -> int:
    """The winner, with illegal moves treated as in the arena, where a lost turn must never pay."""
    illegal = {BLACK: 0, WHITE: 0}
    while not (position := env.position).is_over:
        color = env.current_player = position.player
        if (black if color == BLACK else white)(env):
            continue
        warnings.warn(
            "An agent chose an illegal move or passed with a move to make. That loses the turn and turns "
            f"a win into a draw, and {LOSING_ILLEGAL_MOVES} in one game lose it.",
            stacklevel=3,
        )
        illegal[color] += 1
        if illegal[color] == LOSING_ILLEGAL_MOVES:
            return DRAW if illegal[-color] else -color
        env.position = position.lose_turn()
    winner = env.get_winner()
    return DRAW if illegal.get(winner) else winner
