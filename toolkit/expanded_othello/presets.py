"""The kit's 56 presets and the open suite, in the form that the paper's programs expect."""

from typing import Any

from arena_client.boards import presets
from arena_client.boards.draw import draw_fresh
from arena_client.boards.objectives import OPEN
from arena_client.boards.open_set import public_set
from arena_client.environment import Environment
from expanded_othello.arguments import NO_LIMIT, whole_number


def preset_arguments(preset_id: int) -> dict[str, Any]:
    """The keyword arguments that make any of the environments play this preset."""
    return _arguments(presets.preset(whole_number("a preset's id", preset_id)))


def open_suite(fresh: int | None = None, seed: int = 0) -> list[dict[str, Any]]:
    """The keyword arguments for each environment of the public set, or of so many `fresh` ones."""
    environments = public_set() if fresh is None else draw_fresh(fresh, seed, OPEN)
    return [_arguments(each) | {"share_of": each.share_of, "k_from": each.k_from} for each in environments]


def _arguments(environment: Environment) -> dict[str, Any]:
    return {
        "board_size": (environment.rows, environment.cols),
        "obstacles": environment.obstacles,
        "win_cond": environment.k,
        "n_turns": environment.turn_limit or NO_LIMIT,
        "turn_rule": environment.turn_rule,
    }


_NAMES = [f"{layout} | {condition.name}" for condition in presets.CONDITIONS for layout in presets.LAYOUTS]

PRESETS: list[dict[str, Any]] = [
    {"id": number, "name": name, **preset_arguments(number)} for number, name in enumerate(_NAMES)
]
