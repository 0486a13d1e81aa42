"""Checks the options of `arena benchmark` that go into its plan."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from arena_cli.offline.trials import choose_environments
from arena_client.boards.draw import draw_tier
from arena_client.environment import Environment
from arena_client.play.trial import RANDOM_OPPONENT
from arena_common.errors import UsageError, reraising
from arena_engine.opponents import PAPER_OPPONENT, opponent

MAX_GAMES = 10_000


def choose_games(games: int) -> int:
    if games % 2 or not 0 < games <= MAX_GAMES:
        raise UsageError(
            f"--games must be an even number from 2 to {MAX_GAMES}, half with each colour, not {games}."
        )
    return games


def choose_opponents(names: Sequence[str]) -> tuple[str, ...]:
    """The random mover comes first, since the trial ends with its games."""
    chosen = tuple(dict.fromkeys([RANDOM_OPPONENT, *(names or [PAPER_OPPONENT])]))
    for name in chosen[1:]:
        with reraising(ValueError, UsageError):
            opponent(name, 0)
    return chosen


def choose_tier(
    presets: Sequence[int], folder: Path | None, fresh: int | None, seed: int
) -> dict[int, Environment]:
    if fresh is None:
        return dict(sorted(choose_environments(presets, folder).items()))
    if presets or folder:
        raise UsageError("--fresh takes the place of --preset and --env-dir; give one or the other.")
    return dict(enumerate(draw_tier(hashlib.sha256(f"fresh {seed}".encode()).digest(), "fresh", size=fresh)))
