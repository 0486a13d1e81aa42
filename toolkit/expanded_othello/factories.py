"""`make_env`, which does not import PettingZoo until it is called."""

from typing import TYPE_CHECKING

from expanded_othello.arguments import BoardSize, Obstacles

if TYPE_CHECKING:
    from expanded_othello.wrappers.aec import OthelloAECEnv


def make_env(
    board_size: BoardSize = 8,
    obstacles: Obstacles = None,
    win_cond: float = 1.01,
    n_turns: int | None = -1,
    turn_rule: str = "default",
    *,
    capture_through_obstacles: bool = False,
    share_of: str = "discs",
    k_from: float = 0.5,
    render_mode: str | None = None,
) -> "OthelloAECEnv":
    """`win_cond` is K, and `n_turns` the turn limit."""
    from expanded_othello.wrappers.aec import OthelloAECEnv

    return OthelloAECEnv(
        board_size,
        obstacles,
        win_cond,
        n_turns,
        turn_rule,
        capture_through_obstacles=capture_through_obstacles,
        share_of=share_of,
        k_from=k_from,
        render_mode=render_mode,
    )
