"""Practice games in this process, with feedback after each one and no clocks."""

from __future__ import annotations

import operator
import random
from dataclasses import dataclass
from typing import Any

from arena_client import agent_host, referee, wire
from arena_client.engine import BLACK, Position, count_cells
from arena_client.environment import Environment
from arena_client.limits import Limits
from arena_client.random_mover import RandomMover, key_for_seed, random_game
from arena_client.referee import Outcome, RefereedAgent, Reply


@dataclass(frozen=True)
class LocalResult:
    """`mean_disc_ratio` is the agent's mean share of the discs at the end."""

    win_rate: float
    draw_rate: float
    mean_disc_ratio: float


class DirectLink:
    """Calls an agent as the host would, but lets its exceptions through, with their traceback."""

    def __init__(self, agent: Any, numpy: Any) -> None:
        self._agent = agent
        self._numpy = numpy

    def prepare(self, environment: Environment, budget: int, timeout: float) -> Reply:
        rows, cols = environment.rows, environment.cols
        self._planes = memoryview(bytearray(4 * rows * cols))
        self._observe = agent_host.observer(self._planes, rows, cols, self._numpy)
        return self._notify(
            "prepare", agent_host.env_info(rows, cols, wire.obstacle_bytes(environment), budget)
        )

    def act(self, position: Position, timeout: float) -> Reply:
        self._planes[:] = wire.planes(position)
        action = self._agent.act(*self._observe())
        try:
            return Reply(operator.index(action))
        except TypeError:
            return Reply(status=agent_host.NOT_AN_INTEGER)

    def observe_outcome(self, outcome: Outcome, timeout: float) -> Reply:
        return self._notify("observe_outcome", agent_host.Record(outcome._asdict()))

    def freeze(self, timeout: float) -> Reply:
        return self._notify("freeze")

    def _notify(self, method: str, *arguments: agent_host.Record) -> Reply:
        if hasattr(self._agent, method):
            getattr(self._agent, method)(*arguments)
        return Reply()


def greedy(position: Position) -> int:
    flips = position.rules.flips
    return max(
        position.moves(), key=lambda action: count_cells(flips(position.mover, position.other, action))
    )


def play_local(
    agent: Any, environment: Environment, n_games: int = 200, seed: int = 0, opponent: Any = "random"
) -> LocalResult:
    """`opponent` is "random", "greedy", another agent, or `agent` itself for self-play."""
    if isinstance(opponent, str) and opponent not in ("random", "greedy"):
        raise ValueError(f'opponent is "random", "greedy" or an agent, not {opponent!r}')
    numpy = _seed_everything(seed)
    limits = Limits().changed({"budget": n_games})
    me = RefereedAgent(DirectLink(agent, numpy), environment, limits)
    me.prepare()
    rival = None
    if not isinstance(opponent, str) and opponent is not agent:
        rival = RefereedAgent(DirectLink(opponent, numpy), environment, limits)
        rival.prepare()

    results, shares = [], []
    for number in range(n_games):
        draw = random_game(key_for_seed(seed), 0, 0, number)
        color = draw.agent_color
        if opponent is agent:
            game = me.self_play()
        else:
            other: referee.Player = rival or (greedy if opponent == "greedy" else RandomMover(draw.seed))
            game = referee.play_out(environment, *((me, other) if color == BLACK else (other, me)))
            me.observe(game, color)
            if rival:
                rival.observe(game, -color)
            game = referee.scored(game)  # only now, since an outcome must never contradict K
        results.append(game.winner * color)
        mine = game.black_discs if color == BLACK else game.white_discs
        shares.append(mine / max(1, game.black_discs + game.white_discs))
    return LocalResult(results.count(1) / n_games, results.count(0) / n_games, sum(shares) / n_games)


def _seed_everything(seed: int) -> Any:
    """Returns numpy, or None where it is not installed."""
    random.seed(seed)
    try:
        import numpy
    except ImportError:
        return None
    numpy.random.seed(seed % 2**32)
    return numpy
