from pydantic import Field

from arena_gateway.models.base import Model


class Environment(Model):
    id: str
    board: list[str]
    k: float
    turn_limit: int | None = None
    capture_through_obstacles: bool
    turn_rule: str


class Environments(Model):
    practice: list[Environment]
    ladder: list[Environment]
    final: list[Environment] = Field(description="Empty until staff reveal the final.")


class Terms(Model):
    announcement: str
    closed: bool = Field(
        description="A closed competition takes no uploads or runs, and its replays are open."
    )
    limits: dict[str, int | float]
    runs_per_week: int
