"""An agent's results against one opponent, preset by preset."""

import random
from collections.abc import Iterable
from typing import Any

from arena_client.boards import presets
from arena_client.engine import BLACK, WHITE
from arena_client.limits import Limits
from arena_client.play.games import Tally
from expanded_othello.agents.named import named_agent
from expanded_othello.arguments import whole_number
from expanded_othello.env import OthelloEnv
from expanded_othello.presets import PRESETS, preset_arguments


def evaluate(
    agent: object,
    opponent: object = "mcts",
    preset_ids: Iterable[int] | None = range(len(PRESETS)),
    n_games: int = 10,
    *,
    seed: int | None = None,
    prepare: bool = True,
) -> dict[int, dict[str, float]]:
    """The agent is black in the first game of each preset, and gets no feedback.

    `opponent` is an agent, or a name, whose play `seed` fixes: "mcts" (the paper's MCTS-100), "random", or
    one that `arena benchmark` takes, such as "minimax-3". One of the arena's agents has its `prepare` called
    before each preset; `prepare=False` keeps what it has learnt.
    """
    n_games = whole_number("n_games", n_games)
    if n_games < 1:
        raise ValueError(f"n_games must be at least 1, not {n_games}")
    preset_ids = range(len(PRESETS)) if preset_ids is None else preset_ids
    if not isinstance(preset_ids, Iterable):
        raise TypeError(f"preset_ids must be a list of ids, such as [0, 22], not {preset_ids!r}")
    # A wrong id is refused before any game is played.
    envs = [(int(number), OthelloEnv(**preset_arguments(number))) for number in preset_ids]

    results = {}
    for number, env in envs:
        rival = named_agent(opponent, _seed_for(seed, number)) if isinstance(opponent, str) else opponent
        if prepare:
            _prepare(agent, number)
            _prepare(rival, number)
        tally = Tally.of(_outcome(env, agent, rival, (BLACK, WHITE)[game % 2]) for game in range(n_games))
        results[number] = {
            "win_rate": tally.wins / n_games,
            "draw_rate": tally.draws / n_games,
            "loss_rate": tally.losses / n_games,
        }
    return results


def _seed_for(seed: int | None, preset_id: int) -> int | None:
    """The opponent's play in one preset does not depend on which others were asked for."""
    return None if seed is None else random.Random(f"{seed}/{preset_id}").getrandbits(63)


def _prepare(agent: Any, preset_id: int) -> None:
    if hasattr(agent, "act") and hasattr(agent, "prepare") and not isinstance(agent, type):
        preset = presets.preset(preset_id)
        board = {"rows": preset.rows, "cols": preset.cols, "obstacles": preset.obstacles}
        agent.prepare(_EnvInfo(board, interaction_budget=Limits().budget, env_index=0, n_envs=1))


class _EnvInfo(dict[str, Any]):
    """As in the arena, each field is both a key and an attribute."""

    def __init__(self, *fields: Any, **more: Any) -> None:
        super().__init__(*fields, **more)
        self.__dict__ = self


def _outcome(env: OthelloEnv, agent: object, rival: object, color: int) -> int:
    env.reset()
    return color * (env.play_game(agent, rival) if color == BLACK else env.play_game(rival, agent))
