"""Asks an agent for a move, whether it is of the paper's kind or the arena's."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, Self

import numpy as np

import arena_engine
from expanded_othello.agents.base import Game
from expanded_othello.arguments import Mask, Move, Planes, whole_number


class CloneableGame(Game, Protocol):
    @property
    def board_height(self) -> int: ...
    def clone(self) -> Self: ...
    def get_board(self) -> Planes: ...


# Gives a move for the current player, which may be illegal, or None to pass.
Player = Callable[[CloneableGame], Move | None]


def player_of(agent: Any) -> Player:
    if isinstance(agent, type):
        raise TypeError(f"pass an agent, as in {agent.__name__}(), and not its class")
    if hasattr(agent, "select_action"):
        return lambda env: _select_action(agent, env)
    if hasattr(agent, "act"):
        return lambda env: _act(agent, env)
    raise TypeError(f"an agent has select_action(env) or act(obs, action_mask), and {agent!r} has neither")


def _select_action(agent: Any, env: CloneableGame) -> Move | None:
    with _playing_as(agent, env.current_player):
        move: Move | None = agent.select_action(env.clone())  # a search may leave its board in any state
    if move is not None and np.shape(move) != (2,):
        raise TypeError(f"select_action must return (row, col) or None, not {move!r}")
    return move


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


def mask_of(env: CloneableGame) -> Mask:
    mask = np.empty(env.board_height * env.board_width, np.int8)
    arena_engine.write_mask(env.position, mask)
    return mask


def _act(agent: Any, env: CloneableGame) -> Move | None:
    action = agent.act(env.get_board(), mask_of(env))
    return None if action is None else divmod(whole_number("the action from act", action), env.board_width)
