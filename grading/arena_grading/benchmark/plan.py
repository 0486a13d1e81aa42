"""Everything that a benchmark's results depend on. A run continues only under the same plan."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from arena_cli.offline.trials import choose_environments
from arena_client.boards.draw import draw_tier
from arena_client.boards.presets import PRESETS, condition_of
from arena_client.environment import Environment
from arena_client.limits import CHECKPOINT_PERCENTS, Limits
from arena_client.play.trial import RANDOM_OPPONENT
from arena_client.stamp import RELEASE
from arena_common.errors import UsageError
from arena_engine.opponents import PAPER_OPPONENT, opponent

MAX_GAMES = 10_000


@dataclass(frozen=True)
class Plan:
    """`environments` are by heat number, and `games` is for each of them and each opponent."""

    agent_sha256: str
    packages: str | None
    seed: int
    limits: Limits
    games: int
    opponents: tuple[str, ...]
    curve: bool
    fresh: bool
    environments: dict[int, Environment]
    release: str = RELEASE

    @property
    def percents(self) -> Sequence[int]:
        return CHECKPOINT_PERCENTS if self.curve else CHECKPOINT_PERCENTS[-1:]

    def condition(self, heat: int) -> str:
        """An environment that the user wrote may be like none of the paper's, so it stands alone."""
        environment = self.environments[heat]
        return condition_of(environment) if self.fresh or heat < len(PRESETS) else environment.id

    def differences(self, now: "Plan") -> list[str]:
        was, wanted = self._in_words(), now._in_words()
        found = [f"{name} was {was[name]} and is {wanted[name]}" for name in was if was[name] != wanted[name]]
        if self.environments != now.environments and not (self.fresh and self.seed != now.seed):
            found.append("the environments (--preset, --env-dir, --fresh) are others")
        return found

    def _in_words(self) -> dict[str, object]:
        return {
            "the agent's content hash": self.agent_sha256[:16],
            "--packages": self.packages or "not given",
            "--seed": self.seed,
            **{f"the limit {name}": value for name, value in self.limits.as_dict().items()},
            "--games": self.games,
            "--opponent": ", ".join(self.opponents),
            "--no-curve": "not given" if self.curve else "given",
            "the arena's version": self.release,
        }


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
        try:
            opponent(name, 0)
        except ValueError as error:
            raise UsageError(str(error)) from error
    return chosen


def choose_tier(
    presets: Sequence[int], folder: Path | None, fresh: int | None, seed: int
) -> dict[int, Environment]:
    if fresh is None:
        return dict(sorted(choose_environments(presets, folder).items()))
    if presets or folder:
        raise UsageError("--fresh takes the place of --preset and --env-dir; give one or the other.")
    return dict(enumerate(draw_tier(hashlib.sha256(f"fresh {seed}".encode()).digest(), "fresh", size=fresh)))
