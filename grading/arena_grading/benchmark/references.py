"""What a learning curve in the open suite is measured against."""

from collections.abc import Sequence
from typing import Any

from arena_client.boards.draw import open_objectives
from arena_client.boards.objectives import Objective
from arena_client.boards.observer import Observer
from arena_client.environment import Environment
from arena_client.play.games import PLAYED_OUT, Game, Tally
from arena_client.play.random_mover import RandomGame, RandomMover
from arena_client.play.trial import RANDOM_OPPONENT
from arena_client.report.replays import last_position
from arena_engine.environments import native_rules
from arena_engine.opponents import opponent

SEARCHER = "mcts-1000"


def certainty(environment: Environment, self_play: Sequence[Game], checkpoints: Sequence[int]) -> list[float]:
    """At each checkpoint, the probability that an ideal observer of the games assigns to the true objective.

    The observer knows the board, the turn limit and how the suite draws, so its posterior is exact.
    """
    observer = Observer(open_objectives(environment))
    found, seen = [], 0
    for trained in checkpoints:
        for game in self_play[seen:trained]:
            if game.ending == PLAYED_OUT:
                observer.see(last_position(environment, game), game.winner)
        seen = trained
        found.append(round(observer.chance(Objective.of(environment)), 9))
    return found


def searcher(environment: Environment, against: str, draws: Sequence[RandomGame]) -> Tally:
    """How SEARCHER, which is told the objective, does in the agent's place."""
    start, results = native_rules(environment).start(), []
    for draw in draws:
        own_seed, other_seed = int.from_bytes(draw.seed[8:16]), int.from_bytes(draw.seed[:8])
        own: Any = opponent(SEARCHER, own_seed)
        other: Any = RandomMover(draw.seed) if against == RANDOM_OPPONENT else opponent(against, other_seed)
        position = start
        while not position.is_over:
            position = position.play((own if position.player == draw.agent_color else other)(position))
        results.append(position.winner() * draw.agent_color)
    return Tally.of(results)
