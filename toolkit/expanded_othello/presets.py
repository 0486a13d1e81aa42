"""The kit's 56 presets, in the form that the paper's programs expect."""

from typing import Any

from arena_client.boards import presets
from expanded_othello.arguments import NO_LIMIT, whole_number


def preset_arguments(preset_id: int) -> dict[str, Any]:
    """The keyword arguments that make any of the environments play this preset."""
    environment = presets.preset(whole_number("a preset's id", preset_id))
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
