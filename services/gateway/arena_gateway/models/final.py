from datetime import datetime
from typing import Literal

from pydantic import Field

from arena_gateway.models.base import Model


class Final(Model):
    stage: Literal["undrawn", "drawn", "published", "revealed"]
    environments: int
    commitment: str | None = Field(
        None, description="The SHA-256 of the environments, the round's key and a salt."
    )
    drawn_at: datetime | None = None
    sae_weight: float | None = Field(None, description="SAE's share of a grade, fixed when the final starts.")
    round_id: int | None = None
    games_hash: str | None = Field(None, description="The SHA-256 of the record of all games.")
    published_at: datetime | None = None
    revealed_at: datetime | None = None
