"""`play_local`: practice games in the caller's own process, with no clocks, so that a debugger works."""

from __future__ import annotations

import operator
import random
import warnings
from typing import Any

from arena_client.engine import Position
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.play import agent_host, wire
from arena_client.play.opponents import OPPONENTS, ORACLE_NEEDS_K
from arena_client.play.random_mover import key_for_seed, random_game
from arena_client.play.referee import Outcome, RefereedAgent, Reply
from arena_client.play.smoke import illegal_problem
from arena_client.results import LocalResult


class DirectLink:
    """Calls an agent as the host would, but lets its exceptions through, with their traceback."""

    def __init__(self, agent: Any, numpy: Any) -> None:
        self._agent = agent
        self._numpy = numpy

    def prepare(self, environment: Environment, budget: int, timeout: float) -> Reply:
        rows, cols = environment.rows, environment.cols
        self._planes = memoryview(bytearray(4 * rows * cols))
        self._make_obs, self._make_mask = agent_host.observers(self._planes, rows, cols, self._numpy)
        return self._notify("prepare", agent_host.env_info(rows, cols, environment.obstacle_bytes, budget))

    def act(self, position: Position, timeout: float) -> Reply:
        self._planes[:] = wire.planes(position)
        action = self._agent.act(self._make_obs(), self._make_mask())
        try:
            return Reply(operator.index(action))
        except TypeError:
            return Reply(status=agent_host.NOT_AN_INTEGER)

    def observe_outcome(self, outcome: Outcome, timeout: float) -> Reply:
        return self._notify("observe_outcome", agent_host.AttrDict(outcome._asdict()))

    def freeze(self, timeout: float) -> Reply:
        return self._notify("freeze")

    def _notify(self, method: str, *arguments: agent_host.AttrDict) -> Reply:
        if hasattr(self._agent, method):
            getattr(self._agent, method)(*arguments)
        return Reply()


def play_local(
    agent: Any, environment: Environment, n_games: int = 200, seed: int = 0, opponent: Any = "random"
) -> LocalResult:
    """`opponent` is "random", "greedy", "oracle", another agent, or `agent` itself for self-play."""
    if isinstance(opponent, str):
        if opponent not in ("random", *OPPONENTS):
            raise ValueError(f'opponent is "random", "greedy", "oracle" or an agent, not {opponent!r}')
        if opponent == "oracle" and not environment.has_threshold:
            raise ValueError(ORACLE_NEEDS_K)
        opponent = (
            OPPONENTS[opponent](environment.rule_fields, environment.k, seed, environment.k_from)
            if opponent in OPPONENTS
            else None
        )
    for player in (agent, opponent):
        if isinstance(player, type):
            raise TypeError(f"pass an agent, as in {player.__name__}(), and not its class")
    numpy = seed_everything(seed)
    limits = Limits().changed({"budget": n_games})

    def seated(player: Any) -> RefereedAgent:
        refereed = RefereedAgent(DirectLink(player, numpy), environment, limits)
        refereed.prepare()
        return refereed

    me = seated(agent)
    if opponent is agent:
        games = [me.self_play() for _ in range(n_games)]
    else:
        rival, key = None if opponent is None else seated(opponent), key_for_seed(seed)
        games = [me.practise(random_game(key, 0, 0, number), rival) for number in range(n_games)]
    if me.usage.illegal_moves:
        warnings.warn(illegal_problem(me.usage), stacklevel=2)
    return LocalResult.of(games)


def seed_everything(seed: int) -> Any:
    """Returns numpy, or None where it is not installed."""
    random.seed(seed)
    try:
        import numpy
    except ImportError:
        return None
    numpy.random.seed(seed % 2**32)
    return numpy
