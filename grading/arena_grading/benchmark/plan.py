"""Everything that a benchmark's results depend on. A run continues only under the same plan."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena_client.boards.presets import PRESETS, condition_of
from arena_client.environment import Environment
from arena_client.limits import CHECKPOINT_PERCENTS, Limits
from arena_client.stamp import RELEASE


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
