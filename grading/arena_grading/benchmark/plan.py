"""Everything that a benchmark's results depend on. A run continues only under the same plan."""

from dataclasses import dataclass
from typing import NamedTuple

from arena_client.boards.conditions import condition_of
from arena_client.boards.objectives import OPEN
from arena_client.boards.presets import PRESETS
from arena_client.environment import Environment
from arena_client.limits import CHECKPOINT_PERCENTS, GAMES_PER_CHECKPOINT, Limits, games_before
from arena_client.stamp import RELEASE


def usual_checkpoints(budget: int) -> tuple[int, ...]:
    return tuple(games_before(percent, budget) for percent in CHECKPOINT_PERCENTS)


class Job(NamedTuple):
    """One new agent in one environment. A `told` agent is given the objective and skips self-play."""

    heat: int
    seed: int
    told: bool = False

    @property
    def name(self) -> str:
        return f"{self.heat:03}-seed{self.seed}{'-told' if self.told else ''}"


@dataclass(frozen=True)
class Plan:
    """`environments` are by heat number. Each count of games is for one job and one opponent."""

    agent_sha256: str
    packages: str | None
    seeds: tuple[int, ...]
    limits: Limits
    checkpoints: tuple[int, ...]
    checkpoint_games: int
    checkpoint_opponents: tuple[str, ...]
    games: int
    opponents: tuple[str, ...]
    tell: bool
    suite: str
    fresh: bool
    environments: dict[int, Environment]
    release: str = RELEASE

    @property
    def jobs(self) -> list[Job]:
        kinds = (False, True) if self.tell else (False,)
        return [Job(heat, seed, told) for told in kinds for heat in self.environments for seed in self.seeds]

    @property
    def is_open(self) -> bool:
        return self.suite == OPEN

    @property
    def has_sae(self) -> bool:
        usual = usual_checkpoints(self.limits.budget), GAMES_PER_CHECKPOINT
        return (self.checkpoints, self.checkpoint_games) == usual

    def checkpoints_of(self, job: Job) -> tuple[int, ...]:
        return (0,) if job.told else self.checkpoints

    def condition(self, heat: int) -> str:
        """A user's own environment may match none of the paper's conditions, so it is its own condition."""
        environment = self.environments[heat]
        if self.is_open:
            return environment.share_of.capitalize()
        return condition_of(environment) if self.fresh or heat < len(PRESETS) else environment.id

    def differences(self, now: "Plan") -> list[str]:
        was, wanted = self._in_words(), now._in_words()
        found = [f"{name} was {was[name]} and is {wanted[name]}" for name in was if was[name] != wanted[name]]
        if self.environments != now.environments and not (self.fresh and self.seeds[0] != now.seeds[0]):
            found.append("the environments (--preset, --env-dir, --fresh, --suite) are others")
        return found

    def _in_words(self) -> dict[str, object]:
        return {
            "the agent's content hash": self.agent_sha256[:16],
            "--packages": self.packages or "not given",
            "--seed": self.seeds[0],
            "--seeds": len(self.seeds),
            **{f"the limit {name}": value for name, value in self.limits.as_dict().items()},
            "the list of checkpoints": ",".join(map(str, self.checkpoints)),
            "--checkpoint-games": self.checkpoint_games,
            "--checkpoint-opponent": ", ".join(self.checkpoint_opponents),
            "--games": self.games,
            "--opponent": ", ".join(self.opponents),
            "--tell": "given" if self.tell else "not given",
            "the arena's version": self.release,
        }
