"""From the options of `arena benchmark` to its plan."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from arena_cli.offline.trials import choose_environments, choose_limits
from arena_client.boards.draw import draw_fresh
from arena_client.boards.objectives import OPEN, PAPER
from arena_client.boards.open_set import public_set
from arena_client.environment import Environment
from arena_client.limits import GAMES_PER_CHECKPOINT, Limits
from arena_client.play.trial import RANDOM_OPPONENT
from arena_common.errors import UsageError, reraising
from arena_engine.opponents import PAPER_OPPONENT, opponent
from arena_grading.benchmark.plan import usual_checkpoints
from arena_grading.benchmark.references import SEARCHER

MAX_GAMES, MAX_CHECKPOINTS = 10_000, 100
OPEN_CHECKPOINTS = (0, 1, 2, 4, 8, 16, 32, 64)


@dataclass(frozen=True)
class Defaults:
    """With no `opponents`, those of the checkpoints play the final games."""

    checkpoint_games: int
    checkpoint_opponents: tuple[str, ...]
    opponents: tuple[str, ...] = ()


DEFAULTS = {
    PAPER: Defaults(GAMES_PER_CHECKPOINT, (), (PAPER_OPPONENT,)),
    OPEN: Defaults(10, (SEARCHER,)),
}


def choose_games(games: int, flag: str = "--games") -> int:
    if games % 2 or not 0 < games <= MAX_GAMES:
        raise UsageError(
            f"{flag} must be an even number from 2 to {MAX_GAMES}, half with each colour, not {games}."
        )
    return games


def choose_opponents(names: Sequence[str]) -> tuple[str, ...]:
    """The random mover is always played, and first."""
    chosen = tuple(dict.fromkeys([RANDOM_OPPONENT, *names]))
    for name in chosen[1:]:
        with reraising(ValueError, UsageError):
            opponent(name, 0)
    return chosen


def choose_checkpoints(
    typed: str | None, budget: int | None, assignments: Sequence[str], suite: str, *, curve: bool
) -> tuple[tuple[int, ...], Limits]:
    """The last checkpoint is the budget."""
    limits = choose_limits(assignments, budget)
    has_budget = budget is not None or any(each.partition("=")[0].strip() == "budget" for each in assignments)
    if typed is not None:
        points = _read_checkpoints(typed)
        if has_budget and limits.budget != points[-1]:
            raise UsageError("The last of --checkpoints is the budget; leave the other one out.")
    elif suite == OPEN:
        last = limits.budget if has_budget else OPEN_CHECKPOINTS[-1]
        points = (*(each for each in OPEN_CHECKPOINTS if each < last), last)
    else:
        points = usual_checkpoints(limits.budget)
    with reraising(ValueError, UsageError):
        return points if curve else points[-1:], limits.changed({"budget": max(1, points[-1])})


def _read_checkpoints(typed: str) -> tuple[int, ...]:
    words = re.findall(r"[^,;\s]+", typed)
    points = [int(word) for word in words if re.fullmatch("0|[1-9][0-9]{0,6}", word)]
    if not 0 < len(points) == len(words) <= MAX_CHECKPOINTS or points != sorted(set(points)):
        raise UsageError(
            f"--checkpoints takes up to {MAX_CHECKPOINTS} rising numbers of games, with no thousands "
            f"separator, such as 0,10,100,1000, not {typed[:80]!r}."
        )
    return tuple(points)


def choose_tier(
    presets: Sequence[int], folders: Sequence[Path], fresh: int | None, seed: int, suite: str
) -> dict[int, Environment]:
    if fresh is None and suite == PAPER:
        return dict(sorted(choose_environments(presets, folders).items()))
    if presets or folders:
        flag = "--suite open" if fresh is None else "--fresh"
        raise UsageError(f"{flag} takes the place of --preset and --env-dir; give one or the other.")
    return dict(enumerate(public_set() if fresh is None else draw_fresh(fresh, seed, suite)))
