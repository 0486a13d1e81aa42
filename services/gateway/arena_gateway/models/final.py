from datetime import datetime
from typing import Literal

from pydantic import Field

from arena_gateway.models.base import Model


class EntryChange(Model):
    alias: str
    change: Literal["admitted", "replaced", "withdrawn"]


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
    entry_changes: list[EntryChange] = Field(
        description="What staff changed after the start, once published."
    )
    bundle_is_for_staff: bool = Field(False, description="It names handles, so only staff can download it.")
    replays_are_for_staff: bool = Field(False, description="Their order would give handles away.")


class OwnEntry(Model):
    started: bool
    submission_id: int | None = Field(None, description="The upload that will play in the final, or did.")
    notes: list[str] = Field(description="Why that is not your newest upload, and what is waited for.")
    alias: str | None = Field(None, description="Your name in the final's standings, replays and bundle.")
    shows_handle: bool


class NameChoice(Model):
    show_handle: bool = Field(
        description="Whether the standings and replays have your handle for your alias."
    )
