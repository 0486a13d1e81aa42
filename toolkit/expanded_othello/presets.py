"""The kit's 56 presets and the open suite, in the form that the paper's programs expect."""

from typing import TYPE_CHECKING, Any

from arena_client.boards import presets
from arena_client.boards.draw import draw_fresh
from arena_client.boards.objectives import OPEN
from arena_client.boards.open_set import public_set
from arena_client.environment import Environment
from expanded_othello.arguments import NO_LIMIT, also_named, whole_number
from expanded_othello.factories import make_env

if TYPE_CHECKING:
    from expanded_othello.wrappers.aec import OthelloAECEnv


@also_named(index="preset_id")
def load_preset(preset_id: int, **options: Any) -> "OthelloAECEnv":
    """`options` are arguments of `make_env`, and replace the preset's."""
    return make_env(**preset_arguments(preset_id) | options)


def with_preset(preset_id: int | None, options: dict[str, Any]) -> dict[str, Any]:
    return options if preset_id is None else preset_arguments(preset_id) | options


def preset_arguments(preset_id: int) -> dict[str, Any]:
    """The keyword arguments that make any of the environments play this preset."""
    return _arguments(presets.preset(whole_number("a preset's id", preset_id)))


def open_suite(fresh: int | None = None, seed: int = 0) -> list[dict[str, Any]]:
    """The keyword arguments for each environment of the public set, or of so many `fresh` ones."""
    environments = public_set() if fresh is None else draw_fresh(fresh, seed, OPEN)
    return list(map(all_arguments, environments))


def all_arguments(environment: Environment) -> dict[str, Any]:
    names = ("capture_through_obstacles", "share_of", "k_from")
    return _arguments(environment) | {name: getattr(environment, name) for name in names}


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
